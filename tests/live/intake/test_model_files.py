"""One asset's model file cannot be loaded."""

import json
import shutil
from pathlib import Path

import pytest

import judder
from judder.fleet.watched import LoadedModel, WatchedFleet
from judder.live import Monitor

CUT_SHORT = b"PK\x03\x04 and no more"


@pytest.fixture
def models(joint):
    (folder := Path("models")).mkdir()
    shutil.copy(joint.path, folder / "good.judder")
    (folder / "bad.judder").write_bytes(CUT_SHORT)
    return folder


@pytest.fixture
def incoming(write, joint):
    for asset in ("good", "bad"):
        write(Path(f"in/{asset}/run.npz"), joint.healthy[:, :8000])
    return "in"


@pytest.mark.parametrize("options", [[], ["--learn", "1h"]])
def test_it_stops_only_its_asset_is_told_once_and_is_caught_up_when_mended(run, models, incoming, joint, options):
    def watched():
        done = run("monitor", models, incoming, "--once", "--settle", 0, "--verdicts", "--store", "h.db", *options)
        return {(line["event"], line["asset"]): line for line in map(json.loads, done.out.splitlines())}

    first = watched()
    assert first.keys() == {("bad_model", "bad"), ("verdict", "good"), ("loss", None)}
    assert "bad.judder is not a Judder model" in first["bad_model", "bad"]["text"]
    assert watched().keys() == {("loss", None)}
    shutil.copy(joint.path, models / "bad.judder")
    assert watched().keys() == {("model_restored", "bad"), ("verdict", "bad")}


def test_score_judges_the_other_assets(models, incoming):
    verdicts = judder.load(models).score(incoming).set_index("asset")
    assert verdicts["status"].to_dict() == {"bad": "unreadable", "good": "healthy"}
    assert "bad.judder is not a Judder model" in verdicts["reason"]["bad"]


def test_samples_of_no_asset_do_not_go_to_the_only_model_that_loaded(models):
    assert WatchedFleet(models).default_asset == ""


@pytest.mark.parametrize("name", ["new", "NEW"])
def test_a_file_that_comes_while_its_asset_is_learned_is_not_overwritten(models, joint, name):
    fleet = WatchedFleet(models, learn_s=60)
    (models / f"{name}.judder").write_bytes(CUT_SHORT)
    fleet.add("new", LoadedModel.of(joint.model))
    assert [path.read_bytes() for path in models.iterdir() if path.stem.lower() == "new"] == [CUT_SHORT]
    assert fleet.is_stopped("new")


def test_a_running_monitor_keeps_the_model_it_had_and_learns_once_a_bad_file_is_removed(models, joint, monkeypatch):
    monkeypatch.setattr("judder.live.monitor._TICK_S", 0)
    events, samples = [], joint.healthy[:, :20_000]
    with Monitor(models, on_event=events.append, learn_s=60) as monitor:
        assert monitor.push(samples, asset="bad") == []
        (models / "bad.judder").replace(models / "good.judder")
        monitor.tick()
        assert [verdict.status for verdict in monitor.push(samples, asset="good")] == ["healthy"]
        assert len(monitor.push(samples, asset="bad", sample_rate=2000, channels=["axial"])) == 1
    told = [(event["event"], event["asset"]) for event in events if event["event"] not in ("loss", "opinion")]
    assert told == [("bad_model", "bad"), ("model_restored", "bad"), ("bad_model", "good"), ("learning", "bad")]
