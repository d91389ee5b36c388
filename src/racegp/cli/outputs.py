"""Checks on the files that a command will write, made before any work is done."""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from racegp.errors import RaceError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    taken = [(path, "an input") for path in inputs]
    for output in filter(None, outputs):
        real = Path(os.path.realpath(output))
        try:
            for path, role in taken:
                if real == Path(os.path.realpath(path)) or (real.exists() and path.exists() and real.samefile(path)):
                    raise RaceError(f"Cannot write {output}: it is also {role} of this command.")
            if real.exists() and not real.is_file():
                raise RaceError(f"Cannot write {output}: it is {'a folder' if real.is_dir() else 'not a plain file'}.")
            if not real.parent.is_dir():
                raise RaceError(f"Cannot write {output}: there is no folder {output.parent}.")
            if not os.access(real.parent, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
                raise RaceError(f"Cannot write {output}: permission denied.")
        except OSError as error:
            raise RaceError(f"Cannot write {output}: {error.strerror}.") from error
        taken.append((output, "another output"))


def unused_name(path: Path) -> Path:
    """`path`, or a name beside it if it is taken: what an interrupted run found must not replace a finished result."""
    names = (path.with_stem(f"{path.stem}.interrupted{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists()) if path.exists() else path
