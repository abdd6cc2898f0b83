"""Model files and a store of each released format, made from simulated data. They must always open and say the same."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import judder
from judder.live import Feedback
from judder.live.store import Store, history
from judder.live.store.told import told_s
from judder.live.store.visits import visits_of
from judder.messages import Reader
from judder.verdicts.events import ACTIONS, Event
from judder.verdicts.findings import Finding, Reason

FOLDER, SECOND, THIRD = (Path(__file__).parent / number for number in "123")
POINT = "line1/pump/drive-end"


@pytest.mark.parametrize("windows", [True, False])
@pytest.mark.parametrize("name", ["auto", "lines", "deep", "svdd"])
def test_a_model_gives_the_same_verdicts(name, windows):
    samples = np.load(FOLDER / "samples.npy")
    recording = judder.Recording(samples, sample_rate=2000, channels=["axial", "current"], rpm=1500, load=60)
    found = judder.load(FOLDER / f"{name}.judder").score(recording, windows=windows)
    check_verdicts(found, FOLDER, name, windows)


@pytest.mark.parametrize("windows", [True, False])
@pytest.mark.parametrize("name", ["auto", "lines", "deep", "svdd", "angle", "phase", "cycle", "robot"])
def test_a_model_of_format_2_gives_the_same_verdicts(name, windows):
    model, samples = judder.load(SECOND / f"{name}.judder"), pd.read_parquet(SECOND / f"{name}.parquet")
    given = pd.read_csv(SECOND / "verdicts.csv").query("model == @name")[["rpm", "load"]].iloc[0].dropna()
    recording = judder.Recording(samples, sample_rate=model.inputs.sample_rate, **given)
    check_verdicts(model.score(recording, windows=windows), SECOND, name, windows)


@pytest.mark.parametrize("case", pd.read_csv(THIRD / "cases.csv").to_dict("records"), ids=lambda case: case["path"])
def test_a_model_of_format_3_gives_the_same_verdicts(case):
    """``mixed`` has all three modalities, and a monitor learned ``provisional`` from two visits."""
    model, path = judder.load(THIRD / f"{case['model']}.judder"), THIRD / case["path"]
    given = {name: case[name] for name in ("sample_rate", "rpm") if pd.notna(case[name])}
    released = pd.read_csv(THIRD / "verdicts.csv", dtype={"joint": str})
    for windows in (True, False):
        expected = released[(released["case"] == path.stem) & (released["windows"] == windows)]
        check_columns(model.score(path, windows=windows, **given), expected.drop(columns=["case", "windows"]))


def test_a_store_of_schema_3_opens_whole(tmp_path):
    before = rows(path := shutil.copy(THIRD / "history.db", tmp_path))
    with Store(path) as store:
        records = store.asset_states()
        assert [visit.time.astimezone(UTC).month for visit in visits_of(store, POINT)] == [1, 2, 3]
        assert len(store.queued("webhook")) == 2
        assert told_s(store, "webhook", records[POINT].alarm_id)
    after = rows(path)
    for table, old in before.items():
        assert [new[: len(row)] for row, new in zip(old, after[table], strict=True)] == old
    for name, standing in before["assets"]:
        old, new = json.loads(standing), json.loads(records[name].model_dump_json(by_alias=True))
        assert {field: new[field] for field in old} == old
    assert [kept.model.verdict(kept.recording).status for kept in history.alarm_waveforms(path)] == ["anomalous"] * 2
    feedback = Feedback(path, "fan")
    statuses = [feedback.model().verdict(THIRD / "mixed-readings.parquet").status]
    feedback.undo()
    statuses.append(feedback.model().verdict(THIRD / "mixed-readings.parquet").status)
    assert statuses == ["healthy", "anomalous"]


def test_a_store_of_schema_3_is_served_to_its_users(tmp_path):
    """Ann's token is all zeros. Bo's is all ones, and was revoked."""
    testclient = pytest.importorskip("fastapi.testclient")
    from judder.web.app import create_app

    path = Path(shutil.copy(THIRD / "history.db", tmp_path))
    ann, bo = ({"Authorization": f"Bearer judder_{digit * 64}"} for digit in "01")
    with testclient.TestClient(create_app(path), "http://localhost", headers=ann) as client:
        assert client.get("/api/user", headers=bo).status_code == 401
        assert client.get("/api/user").json() == {"name": "ann", "role": "operator"}
        assets, events, verdicts = (
            client.get(f"/api/{route}").json()["items"]
            for route in ("assets", "events?order=oldest", "asset/verdicts?name=fan")
        )
    states = {asset["name"]: asset["state"] for asset in assets}
    assert states == {"fan": "undecided", POINT: "danger", "new": "learning"}
    assert [verdict["reason_code"] for verdict in verdicts] == ["unusual_reading"] * 12 + [""] * 12
    assert [event["id"] for event in events] == [json.loads(row[3])["id"] for row in rows(path)["events"]]
    actions = [(event["event"], event["user"], event["note"]) for event in events[-2:]]
    assert actions == [("marked_normal", "ann", "a new filter"), ("acknowledged", "ann", "seen")]


def test_a_store_of_schema_2_opens_whole(tmp_path):
    path = shutil.copy(SECOND / "history.db", tmp_path)
    with Store(path) as store:
        assert (store.asset_state("joint").overall, store.asset_state("new").learning.count) == ("danger", 3)
        assert history.verdicts(store, "joint")["severity"].tolist()[-4:] == ["warning", "danger", "danger", "danger"]
        events = [stored.event for stored in history.events(store, "joint", 9)]
        assert {"learned", "alarm", "danger", "fault_named"} <= {event.kind for event in events}
    assert history.alarm_waveforms(path)[0].recording.sample_rate == 2000
    feedback = Feedback(path, "joint")
    assert feedback.model().labels == ("healthy", "planet")
    feedback.undo()
    assert feedback.model().labels == ()


def check_verdicts(found, folder, name, windows):
    expected = pd.read_csv(folder / "verdicts.csv", dtype={"joint": str})
    expected = expected.query("model == @name and windows == @windows")
    check_columns(found, expected.drop(columns=["model", "windows"]))


def check_columns(found, expected):
    expected = expected.dropna(axis=1, how="all")
    assert len(expected) == len(found) > 0
    for column, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[column], values, rtol=5e-3, atol=1e-4, err_msg=column)
        elif column == "reason":
            # The releases said no more than "score above the limit". Today's sentence goes on to name the band.
            for old, new in zip(values.fillna(""), found["reason_code"], strict=True):
                assert (new == "above_limit") == old.startswith("score above the limit")
            unnamed = found[column].str.replace(r"(?<=^score above the limit): .*?(Hz|changed)", "", regex=True)
            assert unnamed.tolist() == values.fillna("").tolist()
        else:
            assert found[column].tolist() == values.fillna("").tolist()


def test_a_store_opens_whole(tmp_path, run):
    path = shutil.copy(FOLDER / "history.db", tmp_path)
    with Store(path) as store:
        verdicts, [stored] = history.verdicts(store, "joint"), history.events(store, "joint", 10)
        assert store.asset_state("joint").overall == "alarm"
        assert store.acknowledge("joint", "seen", "ann")
        assert len(store.queued("webhook")) == 2
    assert verdicts["status"].tolist() == ["healthy"] * 4 + ["anomalous"] * 3
    assert verdicts["reason_code"].tolist() == [""] * 4 + ["above_limit"] * 3
    event = stored.event.as_json(Reader.PYTHON)
    assert (event["reason"], event["reason_code"]) == ("score above the limit", "above_limit")
    assert (event["event"], event["fault"], event["time"]) == ("alarm", "planet", "2027-01-15T08:00:02.560000+00:00")
    [kept] = history.alarm_waveforms(path)
    assert kept.recording.sample_rate == 2000
    assert run("explain", path, "-o", tmp_path / "why.csv").code == 0
    assert pd.read_csv(tmp_path / "why.csv")["status"].tolist() == ["anomalous"]


def test_a_model_gains_the_fixes_that_need_no_refit():
    """The samples begin healthy, and then have a fault."""
    model, samples = judder.load(FOLDER / "auto.judder"), np.load(FOLDER / "samples.npy")
    healthy, louder = samples[:, :1280] * np.float32([[9.80665], [1]]), samples[:, 2560:] * np.float32([[5], [1]])
    rail = np.abs(samples[0, :1280]).max()
    louder[0] = louder[0].clip(-rail, rail)
    given = {"sample_rate": 2000, "channels": ["axial", "current"], "rpm": 1500, "load": 60}
    verdicts = model.score([judder.Recording(x, **given) for x in (healthy, louder)])
    assert verdicts["status"].tolist() == ["bad_signal", "anomalous"]
    assert "m/s² for g" in verdicts["reason"][0]
    assert "axial is clipped" in verdicts["reason"][1]


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


@pytest.mark.parametrize("folder", [FOLDER, SECOND])
def test_every_row_of_a_store_survives_its_migration_and_gains_its_codes(tmp_path, folder):
    before = rows(path := shutil.copy(folder / "history.db", tmp_path))
    with Store(path) as store:
        assert store.sql("PRAGMA user_version")[0][0] == 3
        reasons = set(map(tuple, store.sql("SELECT reason, reason_code, reason_fields FROM verdicts")))
    after = rows(path)
    for table in before.keys() - {"sqlite_sequence", "assets", "events"}:
        assert [new[: len(row)] for row, new in zip(before[table], after[table], strict=True)] == before[table]
    expected = {("", "", ""), ("score above the limit", "above_limit", "")}
    if folder == SECOND:
        expected.add(("no model yet; nothing stands out", "no_model", '{"zone": "", "suspect": ""}'))
    assert reasons == expected
    for old, new in zip(before["events"], after["events"], strict=True):
        assert (old[:3], old[4:]) == (new[:3], new[4:])
        body, told = json.loads(old[3]), Event.from_json(json.loads(new[3])).as_json(Reader.COMMAND_LINE)
        gained = {"reason_code", "reason_fields"} if "reason" in body else set()
        gained |= {"user"} if body["event"] in ACTIONS else set()
        assert folder == FOLDER or told.keys() == body.keys() | gained
        # The sentence has the time in this computer's zone.
        assert {key: told[key] for key in body} | {"text": ""} == body | {"text": ""}


def test_an_assets_record_of_schema_2_survives_and_repeats_no_opinion(tmp_path):
    old = {name: json.loads(text) for name, text in rows(shutil.copy(SECOND / "history.db", tmp_path))["assets"]}
    with Store(tmp_path / "history.db") as store:
        records = store.asset_states()
    new = json.loads(records["joint"].model_dump_json(by_alias=True))
    assert new["alarm"].pop("raising_db") == []
    assert {name: new[name] for name in old["joint"]} == old["joint"]
    assert not records["new"].learning.is_news(Finding(Reason.NO_MODEL, {"zone": "", "suspect": ""}))
    assert len(set(records["new"].learning.opinions)) == 1


def test_an_assets_record_of_schema_1_survives_with_its_repair(tmp_path):
    path = shutil.copy(FOLDER / "history.db", tmp_path)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE assets SET standing = json_set(standing, '$.repaired_s', 1799999000.5)")
    old = json.loads(rows(path)["assets"][0][1])
    with Store(path) as store:
        new = json.loads(store.asset_state("joint").model_dump_json(by_alias=True))
        assert history.verdicts(store, "joint")["severity"].tolist() == [""] * 4 + ["warning"] * 3
    assert new["alarm"]["warning"] == old["troubles"].pop("alarm")
    assert {name: new[name] for name in old} == old
    assert [row[2:4] for row in rows(path)["feedback"]] == [("repaired", 1799999000.5)]


def test_an_old_model_measures_the_rise_from_its_spectra():
    model, samples = judder.load(FOLDER / "auto.judder"), np.load(FOLDER / "samples.npy")
    given = {"sample_rate": 2000, "channels": ["axial", "current"], "rpm": 1500, "load": 60}
    table = model.score([judder.Recording(samples * gain, **given) for gain in (1, 4)], windows=True)
    plain, loud = np.split(table["rise_db"].to_numpy(), 2)
    assert np.nanmin(np.abs(plain)) < 1
    assert np.nanmedian(loud - plain) == pytest.approx(12.04, abs=0.01)
