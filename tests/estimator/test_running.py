"""Stopping a fit, watching it, and starting from nothing."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import racegp
from racegp import RaceRegressor

X = np.random.default_rng(0).uniform(1, 5, (300, 4))
y = X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(0, 0.3, 300)
ENDLESS = 10**12
needs_alarms = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs alarms")


@contextmanager
def raising_soon(exception):
    def ring(*_):
        raise exception

    previous = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def warmed(method="anneal", **parameters):
    model = RaceRegressor(method, max_evaluations=500, random_state=0, **parameters).fit(X[:50, :3], y[:50])
    return model.set_params(max_evaluations=ENDLESS)


@needs_alarms
@pytest.mark.parametrize(("method", "jobs"), [("anneal", 1), ("anneal", 2), ("ar2", 1), ("apgp", 2)])
def test_ctrl_c_keeps_the_best_so_far_and_a_second_fit_works(method, jobs):
    model = warmed(method, n_jobs=jobs)
    with raising_soon(KeyboardInterrupt), pytest.warns(UserWarning, match="interrupted"):
        model.fit(X, y)
    assert model.interrupted_
    assert model.score(X, y) > 0.5
    assert not model.set_params(max_evaluations=2000).fit(X, y).interrupted_


@needs_alarms
def test_an_alarm_is_raised_again_once_the_model_is_kept():
    model = warmed()
    with raising_soon(TimeoutError), pytest.raises(TimeoutError):
        model.fit(X, y)
    assert model.score(X, y) > 0.5


def test_max_time_ends_an_endless_search():
    model = warmed(max_time=0.3).fit(X, y)
    assert 0 < model.n_evaluations_ < ENDLESS
    assert not model.interrupted_
    assert model.score(X, y) > 0.5


def test_two_workers_find_the_same_formula():
    one, two = (RaceRegressor(n_jobs=jobs, max_evaluations=20_000, random_state=3).fit(X, y) for jobs in (1, 2))
    assert one.sympy() == two.sympy()


def test_a_progress_bar_only_on_request(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    model = warmed().set_params(max_evaluations=2000)
    capsys.readouterr()
    model.fit(X, y)
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=True).fit(X, y)
    assert "Searching" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("racegp", ["numpy"]),
        ("racegp.model.printing, racegp.model.exports", ["pandas", "sklearn", "sympy"]),
        ("racegp.fitting, racegp.model.storage", ["sklearn", "sympy"]),
    ],
)
def test_imports_stay_light(module, absent):
    script = f"import sys, {module}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.slow
def test_two_first_fits_from_a_read_only_install_and_home(tmp_path):
    install, home = tmp_path / "install", tmp_path / "home"
    shutil.copytree(Path(racegp.__file__).parent, install / "racegp", ignore=shutil.ignore_patterns("__pycache__"))
    home.touch()  # nothing can be made under a file, even by root
    (tmp_path / "tmp").mkdir()
    folders = [install, *(path for path in install.rglob("*") if path.is_dir())]
    environment = {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(tmp_path / "tmp"), "PYTHONPATH": str(install)}
    script = "import racegp; model = racegp.RaceRegressor(random_state=0)\n"
    script += "print(model.fit([[x] for x in range(30)], range(3, 63, 2)).text())"

    def start():
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, cwd=tmp_path, **pipes)

    try:
        for folder in folders:
            folder.chmod(0o555)
        outputs, messages = zip(*[process.communicate() for process in [start(), start()]], strict=True)
        assert outputs == ("2*x0 + 3\n",) * 2
        assert "compiling" in "".join(messages)
        assert start().communicate() == ("2*x0 + 3\n", "")
    finally:
        for folder in folders:
            folder.chmod(0o755)
