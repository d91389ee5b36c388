import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import racegp

PACKAGE = Path(racegp.__file__).parent
CALLER = (
    "from racegp.jit import kernel\nfrom racegp.callee import factor\n@kernel\ndef scaled(x): return factor() * x\n"
)
CALLEE = "from racegp.jit import inline\n@inline\ndef factor(): return {}\n"


@pytest.fixture
def package(tmp_path):
    """A racegp that has the real cache and two tiny kernels."""
    folder = tmp_path / "racegp"
    folder.mkdir()
    for name in ("jit.py", "sources.py"):
        shutil.copy(PACKAGE / name, folder)
    for name, source in (("__init__", ""), ("caller", CALLER), ("callee", CALLEE.format(2)), ("bystander", "")):
        (folder / f"{name}.py").write_text(source)
    return folder


def start(package, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in ("RACEGP_CACHE", "XDG_CACHE_HOME")}
    command = [sys.executable, "-c", "from racegp.caller import scaled; print(scaled(21))"]
    environment = inherited | {name: str(value) for name, value in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=package.parent, env=environment, **pipes)


def finish(process):
    """The kernel's result, and whether the process said that it was compiling."""
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return int(out), "compiling" in errors


def test_two_processes_share_a_cold_cache_which_an_edit_to_a_callee_outdates(package, tmp_path):
    cache = tmp_path / "cache"
    results, announced = zip(*map(finish, [start(package, RACEGP_CACHE=cache) for _ in range(2)]), strict=True)
    assert results == (42, 42) and any(announced)
    assert finish(start(package, RACEGP_CACHE=cache)) == (42, False)
    (package / "callee.py").write_text(CALLEE.format(10))
    assert finish(start(package, RACEGP_CACHE=cache)) == (210, True)


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="the home folder is found otherwise")
@pytest.mark.parametrize("spare_folder", [True, False])
def test_kernels_run_when_home_cannot_be_written(package, tmp_path, spare_folder):
    home, spare = tmp_path / "home", tmp_path / f"racegp-{os.getuid()}"
    # Nobody can make a folder in a file, whereas root ignores permissions.
    for blocked in [home] if spare_folder else [home, spare]:
        blocked.touch()
    assert finish(start(package, HOME=home, TMPDIR=tmp_path)) == (42, True)
    assert bool(list(tmp_path.rglob("*.nbc"))) == spare_folder
    assert not list(package.rglob("*.nbc"))


def test_a_digest_follows_imports_and_nothing_else(package):
    def digest_after(name, source):
        (package / name).write_bytes(source.encode())
        return runpy.run_path(str(package / "sources.py"))["source_digest"]("racegp.caller")

    original = digest_after("bystander.py", "")
    assert digest_after("bystander.py", "x = 1") == original
    assert digest_after("caller.py", CALLER.replace("\n", "\r\n")) == original
    assert digest_after("callee.py", CALLEE.format(3)) != original
    indirect = digest_after("callee.py", "from racegp import (\n    bystander,\n)\n")
    assert digest_after("bystander.py", "from racegp.caller import scaled") != indirect
