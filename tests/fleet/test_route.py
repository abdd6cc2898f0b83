"""An analyst's route, from the folders to the report."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import judder
from judder import Recording
from judder.data import ReadOptions
from judder.fleet.assets import find_with_assets
from judder.fleet.route.points import judged_points
from judder.prognosis.visited_point import Measurement, VisitedPoint
from judder.simulation import simulate_plant
from judder.simulation.plant.folders import record_visit
from judder.verdicts.cause import Sign
from judder.verdicts.findings import Finding, Reason
from judder.verdicts.verdict import Verdict
from judder.workers import Workers

RATE = 4096
PUMP = """class = "group-2-rigid"
rpm = 1500
[[component]]
type = "bearing"
name = "bearings"
rolling_elements = 9
element_diameter = 7.94
pitch_diameter = 39.04
"""


def vibration(seed, gain=1.0, tone_mm_s=0.5):
    """Two seconds in g, with the scatter of a hand-held sensor. The tone is at 7X, and names no fault."""
    rng, time_s = np.random.default_rng(seed), np.arange(2 * RATE) / RATE
    tones = sum(
        mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * time_s + rng.uniform(0, 6))
        for hz, mm_s in ((25, 0.3), (50, 0.1), (175, tone_mm_s))
    )
    return gain * 10 ** (rng.uniform(-1, 1) / 20) * (tones + 0.01 * rng.standard_normal(len(time_s)))


def visit(folder, month, samples, channel="radial [g]", suffix="", **more):
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"time [s]": np.arange(len(samples)) / RATE, channel: samples, **more}).to_parquet(
        folder / f"2026-{month:02}-05{suffix}.parquet"
    )


def machine(plant, name, gains, seed=0, file=PUMP, **shape):
    for month, gain in enumerate(gains, 1):
        visit(plant / name / "drive-end", month, vibration(100 * seed + month, gain, **shape))
    (plant / name / "machine.toml").write_text(file)


def line(plant, name="pump"):
    return judder.route(plant).set_index("machine").loc[name]


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([1], ("learning", "first", "none")),
        ([1, 1, 1], ("healthy", "similar", "provisional")),
        ([12], ("danger", "first", "none")),
        ([1, 4], ("unconfirmed", "new", "none")),
        ([1, 4, 4], ("alarm", "similar", "none")),
        ([1, 1, 4], ("danger", "new", "provisional")),
        ([1, 1, 4, 1], ("danger", "better", "provisional")),
        ([1, 1, 4, 1, 1], ("healthy", "better", "provisional")),
        ([1, 1, 0], ("bad_signal", "similar", "provisional")),
        ([0], ("bad_signal", "first", "none")),
        # Each step of 1.4 dB is within a visit's scatter, and the baseline must not follow them.
        (1.17 ** np.arange(9), ("danger", "similar", "provisional")),
    ],
)
def test_a_machine_is_judged_from_its_first_visit(tmp_path, gains, expected):
    machine(tmp_path, "pump", gains)
    assert tuple(line(tmp_path)[["state", "change", "baseline"]]) == expected


def test_zone_c_is_a_warning_even_once_it_is_learned(tmp_path):
    machine(tmp_path, "pump", [1, 1, 1], tone_mm_s=3.5)
    found = line(tmp_path)
    assert (found["state"], found["zone"], found["baseline"]) == ("alarm", "C", "provisional")
    assert "zone C" in found["finding"]


def test_sisters_judge_a_first_visit_and_a_date_vouches_for_it(tmp_path):
    for seed, gain in enumerate([1, 1.2, 0.9]):
        machine(tmp_path, f"sister{seed}", [gain], seed)
    machine(tmp_path, "pump", [3], seed=5)
    machine(tmp_path, "other", [3], seed=6, file=PUMP.replace("= 9", "= 11"))
    table = judder.route(tmp_path).set_index("machine")
    assert table["state"].to_dict() == dict.fromkeys(table.index, "learning") | {"pump": "unconfirmed"}
    assert "over that of its loudest sister" in table["finding"]["pump"]
    (tmp_path / "pump/machine.toml").write_text("baseline_from = 2026-01-01\n" + PUMP)
    assert line(tmp_path)["state"] == "learning"


def test_a_repair_starts_a_new_baseline_but_hides_no_zone(tmp_path):
    machine(tmp_path, "pump", [1, 1, 3, 3, 3], file="baseline_from = 2026-03-01\n" + PUMP)
    assert line(tmp_path)["state"] == "healthy"
    machine(tmp_path, "pump", [1, 1, 12, 12, 12], file="baseline_from = 2026-03-01\n" + PUMP)
    assert line(tmp_path)["state"] == "danger"


def test_a_repair_ends_no_alarm_until_it_is_measured(tmp_path):
    machine(tmp_path, "pump", [1, 1, 12], file="baseline_from = 2027-03-01\n" + PUMP)
    assert line(tmp_path)["state"] == "danger"


@pytest.mark.parametrize("place", [("de", "_{}"), ("de/{}", "")], ids=["files", "folders"])
def test_each_direction_has_its_own_baseline(tmp_path, place):
    for seed, (direction, gains) in enumerate({"H": [1, 1, 1], "axial": [0.25, 0.25, 1]}.items()):
        folder, suffix = (one.format(direction) for one in place)
        for month, gain in enumerate(gains, 1):
            visit(tmp_path / "pump" / folder, month, vibration(10 * seed + month, gain), suffix=suffix)
    (tmp_path / "pump/machine.toml").write_text(PUMP)
    assert tuple(line(tmp_path)[["state", "point"]]) == ("danger", "de A")


def test_points_are_not_compared_with_each_other(tmp_path):
    for point, gain in (("inner", 1), ("outer", 3.5)):
        for month in (1, 2, 3):
            visit(tmp_path / "pump" / point, month, vibration(month, gain))
    (tmp_path / "pump/machine.toml").write_text(PUMP)
    assert line(tmp_path)["state"] == "healthy"
    assert set(judder.route(tmp_path / "pump")["state"]) == {"healthy"}


@pytest.mark.parametrize(
    ("gains", "state"), [([0, 0, 1, 1, 1], "healthy"), ([0, 0, 0], "idle"), ([12, 0, 0], "danger")]
)
def test_a_stopped_machine_is_no_baseline_and_ends_no_alarm(tmp_path, gains, state):
    machine(tmp_path, "pump", gains)
    for month in np.flatnonzero(np.equal(gains, 0)) + 1:
        visit(tmp_path / "pump/drive-end", month, np.random.default_rng(month).normal(0, 0.001, 2 * RATE))
    assert line(tmp_path)["state"] == state


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        ([1], [1, 1, 1], "healthy"),
        ([1, 1], [1, 1, 1], "healthy"),
        ([1, 1], [1, 1, 4], "danger"),
        # A fault that comes with the new sensor, or before it, is not learned.
        ([1, 1], [3, 3, 3], "alarm"),
        ([1, 1, 4], [1, 1, 1], "danger"),
    ],
)
def test_a_new_sensor_gets_a_new_baseline(tmp_path, before, after, state):
    machine(tmp_path, "pump", before)
    for month, gain in enumerate(after, len(before) + 1):
        visit(tmp_path / "pump/drive-end", month, 9.81 * vibration(month, gain), "channel 1 [m/s2]")
    assert line(tmp_path)["state"] == state


def test_a_new_speed_gets_a_new_baseline(tmp_path):
    for month, rpm in enumerate([1500, 1500, 1000, 1000, 1000], 1):
        visit(tmp_path / "pump/drive-end", month, vibration(month), **{"speed [rpm]": rpm})
    found = line(tmp_path)
    assert (found["state"], found["unchecked"]) == (
        "healthy",
        "With no components in a machine file, parts cannot be named.",
    )


def test_a_first_visit_that_may_be_a_standstill_hides_no_jump_and_gets_its_remedy(tmp_path):
    for name, gains in {"pump": [1, 6, 6], "rough": [1, 3.4, 3.4]}.items():
        machine(tmp_path, name, gains, file="rpm = 1500")
    found = judder.route(tmp_path).set_index("machine")
    assert set(found["state"]) == {"alarm"}
    assert "stood still at its visits before 2026-02-05, set baseline_from" in found["action"]["pump"]
    assert "baseline_from" not in found["action"]["rough"]


@pytest.mark.parametrize(("gains", "learned"), [([1, 1, 12, 12, 12], 2), ([12] * 5, 4)])
def test_a_baseline_does_not_grow_while_another_point_shows_new_damage(tmp_path, gains, learned):
    machine(tmp_path, "pump", gains)
    for month in range(1, 6):
        visit(tmp_path / "pump/free-end", month, vibration(50 + month))
    points = judged_points(find_with_assets(tmp_path, ReadOptions()), 0.01, Workers())
    assert next(one for one in points if one.asset == "pump/free-end").latest.learned_from == learned


def test_a_machine_that_was_visited_once_is_missed(tmp_path):
    machine(tmp_path, "pump", [1])
    visit(tmp_path / "fan/drive-end", 6, vibration(1))
    assert line(tmp_path)["state"] == "silent"


def test_one_fault_hides_no_other_at_its_point(tmp_path):
    time_s = np.arange(8 * RATE) / (4 * RATE)
    since_s = time_s % (1 / (25 * 3.585))
    impacts = 0.15 * np.exp(-900 * since_s) * np.sin(2 * np.pi * 2800 * since_s)
    shaft = sum(g * np.sin(2 * np.pi * 25 * order * time_s) for order, g in ((1, 0.14), (2, 0.005), (3, 0.005)))
    samples = impacts + shaft + np.random.default_rng(0).normal(0, 0.01, len(time_s))
    (tmp_path / "pump/de").mkdir(parents=True)
    pd.DataFrame({"time [s]": time_s, "radial [g]": samples}).to_parquet(tmp_path / "pump/de/2026-01-05.parquet")
    (tmp_path / "pump/machine.toml").write_text(PUMP)
    finding = line(tmp_path)["finding"]
    assert "unbalance" in finding
    assert "outer race" in finding


def test_two_faults_that_take_turns_to_lead_are_both_likely():
    signs, verdict = (Sign(("outer",), True), Sign(("unbalance",), True)), Verdict(Finding(Reason.FAULT_LINE))
    recording, times = Recording(vibration(0), sample_rate=RATE), pd.to_datetime(["2026-01-05", "2026-02-05"])
    visits = [
        Measurement(recording, time, verdict, signs=signs[::way]) for time, way in zip(times, (1, -1), strict=True)
    ]
    suspects = VisitedPoint("pump", tuple(visits)).cause.suspects
    assert {one.sign.names[0]: one.confidence for one in suspects} == {"outer": "likely", "unbalance": "likely"}


def test_visits_at_two_unstated_loads_become_a_baseline(tmp_path):
    machine(tmp_path, "pump", [1] * 5)
    for month, hz in enumerate([450, 1130, 450, 1130, 450], 1):
        whine = 0.08 * np.sin(2 * np.pi * hz * np.arange(2 * RATE) / RATE)
        visit(tmp_path / "pump/drive-end", month, vibration(hz) + whine)
    assert line(tmp_path)["state"] == "healthy"


def test_a_sound_recording_of_the_same_visit_hides_nothing(tmp_path):
    machine(tmp_path, "pump", [1, 1, 4])
    for name in ("b", "c", "d"):
        shutil.copy(
            tmp_path / "pump/drive-end/2026-02-05.parquet", tmp_path / f"pump/drive-end/2026-03-05{name}.parquet"
        )
    assert line(tmp_path)["state"] == "danger"


def test_what_cannot_be_judged_is_never_healthy(tmp_path):
    machine(tmp_path, "pump", [1, 1, 1])
    machine(tmp_path, "fan", [1] * 7, seed=1)
    (tmp_path / "fan/drive-end/2026-08-05.parquet").write_bytes(b"cut short")
    table = judder.route(tmp_path).set_index("machine")
    assert table["state"].to_dict() == {"pump": "silent", "fan": "bad_signal"}
    assert table["finding"]["pump"] == "drive-end: not recorded since 2026-03-05"
    assert str(tmp_path) not in table["finding"]["fan"]


def test_a_recording_with_no_date_is_refused_by_name(tmp_path):
    machine(tmp_path, "pump", [1, 1])
    (tmp_path / "pump/drive-end/2026-02-05.parquet").rename(tmp_path / "pump/drive-end/latest.parquet")
    with pytest.raises(judder.InputError, match=r"No date is known for .*latest\.parquet"):
        judder.route(tmp_path)


def test_fit_widens_its_limit_for_visits_and_learns_no_jump():
    def fitted(days, gains):
        times = pd.Timestamp("2026-01-05") + pd.to_timedelta(days, "D")
        pairs = enumerate(zip(times, gains, strict=True))
        return judder.fit([Recording(vibration(n, gain), sample_rate=RATE, time=time) for n, (time, gain) in pairs])

    later = Recording(vibration(9, 4), sample_rate=RATE)
    assert fitted([0, 30], [1, 1]).verdict(later).limit > 1.5 * fitted([0, 1], [1, 1]).verdict(later).limit
    assert fitted([0, 30, 60], [1, 4, 4]).verdict(later).severity == "danger"


def test_the_monitor_learns_from_two_visits_and_a_danger_waits_for_no_third(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine(tmp_path / "plant", "pump", [1, 1, 1, 4])
    done = run("monitor", tmp_path / "models", tmp_path / "plant", "--once", "--settle", 0, "--learn", "1d")
    events = {event["event"]: event for event in map(json.loads, done.out.splitlines())}
    assert events["learned"]["reason_code"] == "provisional"
    assert events["danger"]["time"].startswith("2026-04-05")


def test_the_command_keeps_names_as_text(tmp_path, run):
    machine(tmp_path / "plant", "=1+1 &amp; co", [1, 12])
    done = run("route", tmp_path / "plant", "-o", tmp_path / "route.csv", "--report", tmp_path / "route.html")
    assert "1 of 1 machine needs attention" in done.out
    assert pd.read_csv(tmp_path / "route.csv")["machine"].tolist() == ["'=1+1 &amp; co"]
    page = (tmp_path / "route.html").read_text(encoding="utf-8")
    assert "=1+1 &amp;amp; co" in page
    assert "<li>drive-end: the vibration is in zone D" in page
    assert str(tmp_path) not in page


def test_the_simulated_plant_has_each_fault_at_its_machine_and_no_other(tmp_path, monkeypatch):
    def only_those_kept(machine, visit, *, duration_s, seed):
        if visit in (1, 2, 12):
            return record_visit(machine, visit, duration_s=duration_s, seed=seed)
        return np.zeros((len(machine.places), 1))

    monkeypatch.setattr("judder.simulation.plant.folders.record_visit", only_those_kept)
    truth = simulate_plant(tmp_path, points=2).set_index("machine")
    for path in tmp_path.glob("*/*/*/*-2025-*"):
        if path.stem.split("-")[2] not in ("01", "02", "12"):
            path.unlink()
    found = judder.route(tmp_path).set_index("machine")
    assert set(found.index[found["state"] != "healthy"]) == set(truth.index)
    assert found["point"][truth.index].to_dict() == truth["point"].to_dict()
    assert found["suspect"][truth.index].to_dict() == truth["fault"].to_dict()
    assert not found["finding"].drop(truth.index).any()
    assert list(found["state"][:3]) == ["danger"] * 3


def test_a_monitor_neither_learns_a_stopped_machine_nor_lets_it_end_a_danger(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine(tmp_path / "plant", "pump", [12])
    for month in (2, 3, 4):
        visit(tmp_path / "plant/pump/drive-end", month, 0.001 * np.random.default_rng(month).standard_normal(2 * RATE))
    done = run("monitor", "models", "plant", "--once", "--settle", 0, "--learn", "1d")
    events = {event["event"] for event in map(json.loads, done.out.splitlines())}
    assert events & {"danger", "recovered", "learned"} == {"danger"}
