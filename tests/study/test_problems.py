import hashlib
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from study.studies import CURVE, plan_of, write_table

from racegp.data import downloads
from racegp.data.problems import generate
from racegp.errors import RaceError
from racegp.study.archive import open_archive
from racegp.study.prepare import prepare
from racegp.study.splits import draw_sample

CONTENT = b"a table"


def sample_of(problem, seed=0):
    plan = plan_of(problems=[problem])
    (name,) = plan.problems
    prepare(plan, name)
    with open_archive(plan.data_path(name)) as (_, data):
        return draw_sample(dict(data), plan.problems[name].split, seed)


@pytest.fixture
def server(monkeypatch):
    """Serves the file `t.tsv`, as the only one in the manifest."""
    Path("served").mkdir()
    Path("served/t.tsv").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")) as http:
        remote = downloads.Remote(f"http://127.0.0.1:{http.server_port}/t.tsv", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(downloads, "manifest", lambda: {"t.tsv": remote})
        monkeypatch.setenv("RACEGP_CACHE", str(Path("cache").resolve()))
        monkeypatch.setenv("RACEGP_DATA", str(Path("own").resolve()))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_a_file_is_downloaded_once(server):
    assert downloads.fetch("t.tsv").read_bytes() == CONTENT
    Path("served/t.tsv").unlink()
    assert downloads.fetch("t.tsv").read_bytes() == CONTENT


def test_a_download_with_the_wrong_hash_is_named_and_not_kept(server):
    Path("served/t.tsv").write_bytes(b"another")
    with pytest.raises(RaceError, match=r"t\.tsv has the wrong SHA-256"):
        downloads.fetch("t.tsv")
    assert not list(Path("cache/data").iterdir())


def test_without_a_network_the_error_says_which_file_to_put_where(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(RaceError, match=rf"Put t\.tsv, from http.* in {Path('own').resolve()}"):
        downloads.fetch("t.tsv")
    Path("own").mkdir()
    Path("own/t.tsv").write_bytes(b"another")
    with pytest.raises(RaceError, match=r"own/t\.tsv has the wrong SHA-256"):
        downloads.fetch("t.tsv")
    Path("own/t.tsv").write_bytes(CONTENT)
    assert downloads.fetch("t.tsv") == Path("own/t.tsv").resolve()


@pytest.mark.skipif("RACEGP_DATA" not in os.environ, reason="needs the real tables")
@pytest.mark.parametrize(
    ("name", "rows", "columns", "mean"),
    [("boston", 506, 13, 22.53), ("concrete", 1030, 8, 35.82), ("1027_ESL", 488, 4, 5.23)],
)
def test_public_tables_are_read_whole(name, rows, columns, mean):
    train, test, *_ = sample_of(name)
    assert (len(train.target) + len(test.target), train.inputs.shape[1]) == (rows, columns)
    assert len(test.target) == round(rows / 5)
    assert np.concatenate([train.target, test.target]).mean() == pytest.approx(mean, abs=0.01)


def test_the_gudermannian_undoes_its_problem():
    data = generate("gudermannian", 100, 0.0)
    assert np.arctan(np.sinh(data.target)) == pytest.approx(data.inputs[:, 0])


def test_a_split_has_the_rows_asked_for_and_follows_the_seed():
    first, again, other = (sample_of(CURVE, seed) for seed in (0, 0, 1))
    assert (len(first.train.target), len(first.test.target)) == (60, 20)
    assert not set(first.train.target) & set(first.test.target)
    assert list(first.test.target) == list(again.test.target) != list(other.test.target)


@pytest.mark.parametrize("rows", [101, 102, 104, 14_000])
def test_the_srbench_split_is_scikit_learns(rows):
    data = generate("pagie1", rows, 0.0)
    split = {"rule": "srbench", "test_share": 0.25, "ordered": False}
    train, test, *_ = draw_sample({"inputs": data.inputs, "target": data.target}, split, 23654)
    table = np.column_stack([data.inputs, data.target])
    fitted, tested = train_test_split(table, train_size=0.75, random_state=23654)
    scaler = StandardScaler().fit(fitted[:10_000])
    np.testing.assert_allclose(np.column_stack(train), scaler.transform(fitted[:10_000]), atol=1e-12)
    np.testing.assert_allclose(np.column_stack(test), scaler.transform(tested), atol=1e-12)


def test_groups_and_order_govern_the_split():
    write_table("table.csv")
    table = {"path": "table.csv", "target": "y"}
    grouped = sample_of(table | {"group": "batch"})
    assert grouped.train.inputs.shape == (32, 2)
    assert set(np.unique(grouped.groups, return_counts=True)[1]) == {4}
    ordered = sample_of(table | {"ordered": True})
    assert ordered.ordered and ordered.train.inputs[:, 2].max() < ordered.test.inputs[:, 2].min()


def test_test_rows_have_no_say_in_what_fills_a_gap():
    cells = ["1.5", "2.5", "", "3.5", "1.5", "2.5", "3.5", "NA", "4.5", "5.5"]
    Path("table.csv").write_text("a,y\n" + "\n".join(f"{cell},{row / 3}" for row, cell in enumerate(cells)))
    sample = sample_of({"path": "table.csv", "target": "y", "ordered": True})
    assert list(sample.train.inputs[[2, 7], 0]) == [2.5, 2.5]  # the median of all rows is 3
    assert "2 missing values filled with the training rows' median" in "".join(
        prepare(plan_of(problems=[{"path": "table.csv", "target": "y"}]), "table")
    )
