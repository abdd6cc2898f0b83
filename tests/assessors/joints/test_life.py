"""A joint that wears out, from the monitor's first warning to its replacement."""

import re
from pathlib import Path

import pandas as pd
import pytest

import judder
from judder.errors import InputError
from judder.live import Feedback, Monitor
from judder.model.relearning import relearn
from judder.report.health import write_report

START = pd.Timestamp("2026-03-01", tz="UTC")


def push(monitor, later, day, percent):
    log = later("friction-3", severity=percent / 30, program=20 + day % 3, seed=day).drop(columns="time")
    time = START + pd.Timedelta(days=day)
    monitor.push(log.to_numpy().T, asset="cell", time=time.to_pydatetime(), sample_rate=60, channels=list(log))


def test_a_joint_goes_through_warning_and_danger_with_its_trend_and_forecast(robot, later, tmp_path):
    httpx = pytest.importorskip("httpx")
    from judder.web.app import serving

    store, events = tmp_path / "history.db", []
    with Monitor(robot, store=store, on_event=events.append, silent_after_s=1e9) as monitor:
        for day in range(13):
            push(monitor, later, day, max(day - 4, 0) * 8)
        assert [event["event"] for event in events if event["event"] in ("alarm", "danger")] == ["alarm"]
        # At 8 % a day, the last 36 % take four or five days.
        (forecast,) = judder.forecast(store).itertuples()
        assert forecast.hours_left_low < 4.5 * 24 < forecast.hours_left_high
        assert "friction of joint 3" in forecast.basis
        with serving(Path(store)) as address:
            page = httpx.get(f"{address.rstrip('/')}/asset/trend", params={"name": "cell"}, timeout=90).text
        assert re.search("danger is expected.*friction of joint 3", page, re.DOTALL)
        assert "Friction of each joint" in page
        for day in range(13, 16):
            push(monitor, later, day, 130)
        assert [event["event"] for event in events if event["event"] in ("alarm", "danger")] == ["alarm", "danger"]
    with pytest.raises(InputError, match="looks like damage"):
        Feedback(store, "cell").normal()


def test_feedback_teaches_a_joint(robot, later, tmp_path):
    store = tmp_path / "history.db"
    with Monitor(robot, store=store, silent_after_s=1e9) as monitor:
        for day in range(4):
            push(monitor, later, day, 35)
    feedback, worn = Feedback(store, "cell"), later("friction-3", severity=35 / 30, program=25)
    feedback.fault("dry grease")
    assert feedback.model().score(worn)["fault"][0] == "dry grease"
    feedback.normal()
    assert feedback.model().score(worn)["status"][0] == "healthy"


def test_a_new_baseline_follows_a_replacement_only_if_the_wear_has_gone(robot, later):
    alarm = [judder.Recording(later("friction-3", severity=2))]

    def logs(state):
        return [judder.Recording(later(state, severity=2, program=program, motion="sweeps")) for program in range(3)]

    with pytest.raises(InputError, match="still there"):
        relearn(robot, logs("friction-3"), alarm)
    assert relearn(robot, logs("healthy"), alarm).verdict(alarm[0]).joint == "3"


def test_every_worn_joint_is_explained_and_drawn(robot, later, tmp_path):
    logs = [later("friction-2+ripple-5"), later()]
    worn, healthy = judder.explain(logs, model=robot).itertuples()
    named = {f"{worn.suspect} of {worn.component}", worn.also}
    assert named == {"friction of joint 2", "ripple of joint 5"}
    assert (healthy.suspect, healthy.status) == ("", "healthy")
    assert "Fit a model" in judder.explain(logs[0])["error"][0]
    assert re.search("joints (2, 5|5, 2)", write_report(robot, logs[:1], tmp_path / "robot.html").headline)
    page = (tmp_path / "robot.html").read_text(encoding="utf-8")
    assert all(f"Joint {joint}: friction against speed" in page for joint in "25")


def test_evaluate_holds_out_whole_logs(healthy_logs, later):
    logs = [judder.Recording(log, label="healthy") for log in healthy_logs]
    worn = judder.Recording(later("friction-3", severity=2)[list(healthy_logs[0])], label="worn")
    detection = judder.evaluate([*logs, worn], folds=2).detection
    assert list(detection.folds["train_logs"]) == [2, 2]
    assert detection.summary[["auroc", "false_alarms", "detected"]].iloc[0].tolist() == [1, 0, 1]
