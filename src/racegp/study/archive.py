"""The container of cells and of prepared data: an .npz file whose member `info` is JSON. Reading runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from racegp.errors import RaceError
from racegp.files import replacing

VERSION = 1


def write_archive(path: Path, info: Mapping[str, Any], arrays: Mapping[str, Any], compress: bool = True) -> None:
    text = json.dumps({"version": VERSION, **info}, default=lambda number: number.item()).encode()
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as scratch:
        path.parent.mkdir(parents=True, exist_ok=True)
        # numpy's own writer compresses at a level that takes longer than many searches.
        with zipfile.ZipFile(scratch, "w", method, compresslevel=1) as archive:
            for name, array in {**arrays, "info": np.frombuffer(text, np.uint8)}.items():
                with archive.open(f"{name}.npy", "w", force_zip64=not compress) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, Any]]]:
    """Yield the info, and the arrays, each of which is read when it is asked for."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            info = json.loads(arrays["info"].tobytes())
            if info["version"] > VERSION:
                raise RaceError(f"{path} was written by a newer racegp. Upgrade to read it.")
            yield info, arrays
    except RaceError:
        raise
    except OSError as error:
        raise RaceError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise RaceError(f"{path} is truncated or damaged. Delete it and run the study again.") from error
