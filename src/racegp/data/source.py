"""A file's bytes, unpacked, within the limits on size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path

from racegp.errors import RaceError

MAX_BYTES = 2**31 - 1
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_EXPANSION = 100  # real tables shrink by 3 to 20 times
ANY_EXPANSION_BELOW = 100 * 2**20

_UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, RuntimeError)


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS or rows * columns > max_cells:
        raise RaceError(
            f"it spans {rows:,} rows by {columns:,} columns. "
            f"The limits are {MAX_COLUMNS:,} columns and {max_cells:,} cells."
        )


def unpacked_limit(packed: int) -> int:
    return min(MAX_BYTES, max(ANY_EXPANSION_BELOW, MAX_EXPANSION * packed))


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > unpacked_limit(packed):
        raise RaceError(
            f"it expands to over {unpacked_limit(packed) // 2**20:,} MB. "
            f"The limits are {MAX_EXPANSION} times the compressed size, and 2 GB."
        )


def read_bytes(path: Path) -> bytes:
    """The content of a file, or of the one table in a compressed file. A workbook stays packed."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RaceError("it is larger than the limit of 2 GB.")
        with path.open("rb") as file:
            content = file.read() if path.is_file() else file.read(MAX_BYTES + 1)  # a pipe has no size to check
    except OSError as error:
        raise RaceError(f"{(error.strerror or str(error)).lower()}.") from error
    check_expansion(len(content), len(content))
    try:
        return _unpacked(content)
    except _DAMAGE as error:
        raise RaceError(f"the compressed data is damaged or locked ({error}).") from error


def _unpacked(content: bytes) -> bytes:
    if content.startswith(b"PK\x03\x04"):
        return _unzipped(content)
    for magic, unpack in _UNPACKERS.items():
        if content.startswith(magic):
            whole = io.BytesIO()
            with unpack(io.BytesIO(content)) as stream:  # type: ignore[operator]
                while block := stream.read(2**22):
                    whole.write(block)
                    check_expansion(len(content), whole.tell())
            return whole.getvalue()
    return content


def _unzipped(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_expansion(len(content), sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if "[Content_Types].xml" in names or "mimetype" in names:
            return content
        if len(names) != 1:
            raise RaceError(f"the archive holds {len(names)} files. Unpack it and name the table.")
        with archive.open(names[0]) as member:
            return member.read(archive.getinfo(names[0]).file_size)
