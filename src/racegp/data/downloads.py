"""Finding the files in manifest.toml: in the folder RACEGP_DATA, in the cache, or on the network."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from racegp.errors import RaceError

PMLB_SUFFIX = ".tsv.gz"


class Remote(NamedTuple):
    url: str
    sha256: str


@cache
def manifest() -> dict[str, Remote]:
    """By file name."""
    listed = tomllib.loads(Path(__file__).with_name("manifest.toml").read_text("utf-8"))
    tables = {
        name + PMLB_SUFFIX: Remote(f"{listed['pmlb']['url']}/{name}/{name}{PMLB_SUFFIX}", sha256)
        for name, sha256 in listed["pmlb"]["sha256"].items()
    }
    return {name: Remote(**remote) for name, remote in listed["files"].items()} | tables


def fetch(name: str) -> Path:
    """The path of a file whose hash has been checked."""
    import pooch

    remote, own = manifest()[name], os.environ.get("RACEGP_DATA")
    if own and (path := Path(own, name).expanduser()).exists():
        if pooch.file_hash(str(path)) != remote.sha256:
            raise RaceError(f"{path} has the wrong SHA-256: it should be {remote.sha256}. Get it from {remote.url}")
        return path
    folder = Path(os.environ.get("RACEGP_CACHE") or platformdirs.user_cache_dir("racegp"), "data")
    advice = f"Put {name}, from {remote.url}, in {own or folder}, or in a folder that RACEGP_DATA names."
    try:
        return Path(pooch.retrieve(remote.url, f"sha256:{remote.sha256}", name, folder))
    except OSError as error:  # the errors of `requests` are among these
        raise RaceError(f"Cannot download {name} ({error.strerror or type(error).__name__}). {advice}") from error
    except ValueError as error:
        raise RaceError(f"The download of {name} has the wrong SHA-256, and was discarded. {advice}") from error
