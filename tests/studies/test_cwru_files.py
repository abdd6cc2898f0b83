import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from judder.data import find_recordings
from judder.errors import InputError
from judder.studies.cwru_files import find_cwru

NUMBERS = [first + load for first in (97, 105, 118, 130, 169, 185, 197, 209, 222, 234) for load in range(4)]


@pytest.fixture
def originals(tmp_path):
    folder = tmp_path / "originals"
    folder.mkdir()
    for number in NUMBERS:
        held = [98, 99] if number == 99 else [number]
        variables = {f"X{n:03}_{end}_time": n + np.sin(np.arange(600.0))[:, None] for n in held for end in ("DE", "FE")}
        savemat(folder / f"{number}.mat", variables)
    return folder


@pytest.fixture
def server(originals, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=originals)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{http.server_port}", asked=asked)
        http.shutdown()


def test_the_manifest_leads_to_each_files_own_recording(server, tmp_path, run):
    assert run("download", "cwru", "-o", tmp_path / "cwru", "--url", server.url).code == 0

    recordings = find_recordings(tmp_path / "cwru")
    assert [round(float(r.samples().mean())) for r in recordings] == NUMBERS
    assert {r.tags.label for r in recordings if r.sample_rate == 48_000} == {"healthy"}


@pytest.mark.parametrize("content", [None, b"<html>Moved</html>"])
def test_a_failed_download_keeps_no_bad_file_and_goes_on_from_there(server, originals, tmp_path, run, content):
    broken, folder = originals / "105.mat", tmp_path / "cwru"
    good = broken.read_bytes()
    broken.write_bytes(content) if content else broken.unlink()

    failed = run("download", "cwru", "-o", folder, "--url", server.url)

    assert (failed.code, "105.mat" in failed.err) == (2, True)
    assert sorted(path.name for path in folder.iterdir()) == ["100.mat", "97.mat", "98.mat", "99.mat"]
    broken.write_bytes(good)
    assert run("download", "cwru", "-o", folder, "--url", server.url).code == 0
    assert server.asked.count("/97.mat") == 1


def test_someone_elses_manifest_is_not_replaced(server, tmp_path, run):
    (tmp_path / "manifest.csv").write_text("path\nmine.wav\n")

    assert run("download", "cwru", "-o", tmp_path, "--url", server.url).code == 2
    assert (tmp_path / "manifest.csv").read_text() == "path\nmine.wav\n"


def test_a_folder_may_lack_files_but_not_a_class(originals):
    (originals / "100.mat").rename(originals / "100_partial.mat")
    for number in (105, 106, 107):
        (originals / f"{number}.mat").unlink()
    assert len(find_cwru(originals)) == 37

    (originals / "108.mat").unlink()
    with pytest.raises(InputError, match=r"inner_7.*download command"):
        find_cwru(originals)


def test_the_catalogue_agrees_with_the_real_files(shared):
    expected = pd.read_csv(shared / "data/cwru/manifest.csv")[["path", "label", "sample_rate", "load"]]

    found = {(r.path.name, r.tags.label, r.sample_rate, r.tags.load) for r in find_cwru(shared / "data/cwru")}

    assert found == set(expected.itertuples(index=False, name=None))
