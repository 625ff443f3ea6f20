"""get_data offline, from its cache, and from a server on loopback."""

import functools
import hashlib
import http.server
import socket
import threading

import pandas as pd
import pytest

from automl.errors import InputError
from automl.reading import datasets
from automl.reading.datasets import dataset_names, get_data

CONTENT = b"a,Class\n1,0\n2,1\n"


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and a mirror that refuses connections."""
    monkeypatch.setenv("AUTOML_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AUTOML_DATA_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "cache"


@pytest.fixture
def mirror(cache, tmp_path, monkeypatch):
    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        monkeypatch.setenv("AUTOML_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        yield tmp_path
        server.shutdown()
        thread.join()


def test_offline_tables_have_their_listed_target(cache, capsys):
    index = get_data(verbose=False)
    assert index["dataset"].tolist() == dataset_names()
    for row in index[index["origin"].str.contains("offline")].itertuples():
        assert get_data(row.dataset, verbose=False)[row.target].nunique() >= 2
    assert not cache.exists()
    assert capsys.readouterr().out == ""


def test_loans_are_seeded_imbalanced_and_called_synthetic(capsys):
    loans = get_data("loans")
    pd.testing.assert_frame_equal(loans, get_data("loans"))
    assert 0.05 < (loans["status"] == "default").mean() < 0.15
    assert "synthetic" in capsys.readouterr().out


def test_a_file_in_the_cache_wins(cache):
    cache.mkdir()
    for name in ("iris", "diabetes", "mine"):
        (cache / f"{name}.csv").write_bytes(CONTENT)
        assert get_data(name).shape == (2, 2)


def test_a_pinned_checksum_is_verified(mirror, cache, monkeypatch):
    (mirror / "diabetes.csv").write_bytes(CONTENT)
    with pytest.raises(InputError, match="checksum"):
        get_data("diabetes")
    assert not cache.exists()
    monkeypatch.setitem(datasets._SHA256, "diabetes", hashlib.sha256(CONTENT).hexdigest())
    assert get_data("diabetes").shape == (2, 2)
    (mirror / "diabetes.csv").unlink()
    assert get_data("diabetes").shape == (2, 2)


def test_every_download_is_checked_so_that_one_cut_short_is_never_kept(mirror, cache):
    index = get_data(verbose=False)
    for name in index.loc[index["origin"].str.contains("download"), "dataset"]:
        (mirror / f"{name}.csv").write_bytes(CONTENT)
        with pytest.raises(InputError, match="cut short"):
            get_data(name)
    assert not cache.exists()


def test_a_missing_file_or_a_web_page_is_not_cached(mirror, cache):
    (mirror / "blood.csv").write_text("<html>Sign in</html>")
    for name, message in [("blood", "checksum"), ("glass", "404")]:
        with pytest.raises(InputError, match=message):
            get_data(name)
    assert not cache.exists()


def test_offline_and_mistyped():
    with pytest.raises(InputError, match=r"offline.*loans"):
        get_data("diabetes")
    with pytest.raises(InputError, match="Did you mean 'diabetes'"):
        get_data("diabetis")
