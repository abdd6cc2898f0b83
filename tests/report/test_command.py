import re
import shlex

import pandas as pd
import pytest
import soundfile

from judder.model import scoring


@pytest.fixture
def saved(detector, pump, tmp_path):
    detector.save(tmp_path / "pump.judder")
    soundfile.write(tmp_path / "worn.wav", pump.samples(1), 4000, "FLOAT")
    return tmp_path / "pump.judder", tmp_path / "worn.wav"


def test_the_command_reports_despite_bad_files_and_gives_away_no_folder(run, words, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.wav").write_bytes(b"RIFF....WAVE")
    (tmp_path / "list.csv").write_text("path,rpm,machine\nworn.wav,600,gone.toml\ncut.wav,,\nlost.wav,,\n")
    assert run("score", saved[0], "list.csv", "--windows", "--report", "out.html").code == 2
    text = words(tmp_path / "out.html")
    assert all(part in text for part in ("1 anomalous 2 unreadable", "cut.wav", "lost.wav", "gone.toml"))
    assert tmp_path.name not in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_the_report_never_replaces_an_input(run, saved, tmp_path):
    model, recording = saved[0].rename(tmp_path / "model.html"), saved[1]
    for target in (model, recording):
        before = target.read_bytes()
        assert run("score", model, recording, "--report", target).code == 2
        assert target.read_bytes() == before


def test_with_a_report_it_scores_once_and_prints_the_summary(run, saved, pump, tmp_path, monkeypatch):
    judge, calls = scoring.judge_together, []
    monkeypatch.setattr(scoring, "judge_together", lambda model, batch: calls.extend(batch) or judge(model, batch))
    options = ["--rpm", 600, "--machine", pump.machine, "--windows", "--report", tmp_path / "out.html"]
    done = run("score", *saved, *options)
    assert len(calls) == 1
    assert done.out.startswith("Possible damage to the outer race, at the danger level but not yet confirmed\n")
    assert "Inspect the outer race" in done.out
    assert "start_s" not in done.out
    assert run("score", *saved, *options, "-o", tmp_path / "windows.csv").code == 0
    assert len(pd.read_csv(tmp_path / "windows.csv")) >= 8000 // 1024


def test_the_report_names_its_model_date_and_zone(run, words, saved, tmp_path):
    before = pd.Timestamp.now()
    run("score", *saved, "--rpm", 600, "--report", tmp_path / "out.html")
    made = re.search(r"Made on (\S+ \S+) (.*?) with pump.judder", words(tmp_path / "out.html"))
    assert before.floor("min") <= pd.Timestamp(made[1]) <= pd.Timestamp.now()
    assert made[2].startswith(before.to_pydatetime().astimezone().tzname())


def test_only_picks_a_recording_by_its_name(run, saved, pump, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("-new one.wav", pump.samples(), 4000, "FLOAT")
    (tmp_path / "list.csv").write_text("path,rpm\nworn.wav,600\n-new one.wav,600\n")
    assert run("score", saved[0], "list.csv", *shlex.split("--only='-new one.wav'"), "-o", "out.csv").code == 0
    assert pd.read_csv("out.csv")["status"].tolist() == ["healthy"]
    refused = run("score", saved[0], "list.csv", "--only", "other.wav")
    assert (refused.code, "worn.wav" in refused.err) == (2, True)
