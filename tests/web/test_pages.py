"""What the dashboard says of an asset. These need no browser."""

import html
import re
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import judder
from judder.data import Tags
from judder.errors import InputError
from judder.live import Feedback, Monitor
from judder.live.intake.packets import Loss, Packet
from judder.live.store import history, learning
from judder.messages import Message, Remedy
from judder.model.stream import header_for
from judder.prognosis.pace import FOR_FILES
from judder.simulation import record
from judder.times import utc_time
from judder.verdicts.events import LossKind
from judder.verdicts.findings import NOTHING, Finding, Reason
from judder.verdicts.verdict import Verdict

testclient = pytest.importorskip("fastapi.testclient")
pytest.importorskip("uvicorn")

from judder.web.app import create_app  # noqa: E402

START_S = 1_577_836_800  # 2020-01-01 00:00 UTC
HEALTHY = {"finding": NOTHING, "score": 0.5}
BAD = {"finding": Finding(Reason.ABOVE_LIMIT), "score": 14.0, "severity": "warning"}
QUIET, DEAD = {"finding": Finding(Reason.QUIET)}, {"finding": Finding(Reason.DEAD, {"sensors": ["ch1"]})}


@pytest.fixture
def site(joint):
    """``give`` stores hourly verdicts on an asset, and ``text`` is what an address shows."""
    with (
        Monitor(joint.model, store="history.db", persistence=FOR_FILES, silent_after_s=1e6) as monitor,
        testclient.TestClient(create_app(Path("history.db")), "http://localhost") as client,
    ):

        def give(asset, *verdicts):
            for fields in verdicts:
                end_s = getattr(monitor.store.asset_state(asset), "end_s", None)
                began = utc_time(end_s + 3599 if end_s else START_S)
                verdict = Verdict(
                    path="run.csv", end_s=1.0, limit=1.0, asset=asset, time=began, model="model", **fields
                )
                monitor._ledger.keep(verdict, FOR_FILES, lambda: None, 0)

        def text(address):
            page = client.get(address)
            assert page.status_code == 200
            bare = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page.text, flags=re.S)
            return " ".join(html.unescape(bare).split())

        def names(address="/fleet"):
            return re.findall(r"<strong>(.*?)</strong>", client.get(address).text)

        def act(action, asset, **body):
            return client.post(f"/api/asset/feedback?name={asset}", json={"action": action, **body}).status_code

        def entry(asset):
            return int(re.search(r'name="entry" value="(\d+)"', client.get(f"/asset/finding?name={asset}").text)[1])

        yield SimpleNamespace(monitor=monitor, client=client, give=give, text=text, names=names, act=act, entry=entry)


@pytest.fixture
def zone(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("needs to set the time zone")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "IST-5:30")
        time.tzset()
        yield "UTC+05:30"
    time.tzset()


@pytest.mark.parametrize(
    ("later", "now"),
    [
        (QUIET, "Now: the machine is quiet"),
        (DEAD, "Now: ch1 is dead"),
        (HEALTHY, "Now: the latest verdict is healthy"),
    ],
)
def test_an_alarm_keeps_its_own_reason_with_the_present_condition_beside_it(site, later, now):
    site.give("pump", *3 * [BAD | {"fault": "inner"}], later)
    page = site.text("/asset?name=pump")
    assert f"Raised by: score above the limit, health index 14 {now}" in page
    assert "Likely fault: inner (3 of 3 recordings)" in page
    assert re.search(f"Likely fault: inner .*{now}", site.text("/fleet"))


def test_a_high_score_is_near_the_top_before_it_is_an_alarm(site):
    site.give("alarmed", *3 * [BAD | {"score": 2.0}])
    site.give("blind", *3 * [DEAD])
    site.give("calm", HEALTHY)
    site.give("just over", HEALTHY, BAD | {"score": 1.1})
    site.give("sudden", *10 * [HEALTHY], BAD, BAD, QUIET)
    site.give("unsure", {"finding": Finding(Reason.NEW_REGIME)})
    assert site.names() == ["alarmed", "sudden", "just over", "blind", "unsure", "calm"]
    assert "just over unconfirmed 1.1 Now: 1 of the last 2 verdicts are anomalous" in site.text("/fleet")


def test_a_silent_sensor_has_a_time_and_no_index_and_times_have_their_zone(site, zone):
    site.give("fan", HEALTHY, HEALTHY)
    site.monitor._silence._raise("fan", "waveform", 60)
    assert f"fan silent Now: nothing is arriving 2020-01-01 06:30 {zone}" in site.text("/fleet")
    page = site.text("/asset?name=fan")
    assert re.findall(r"\d{4}-\d\d-\d\d [\d:]+ (\S+)", page) == 3 * [zone]
    assert f"Time ({zone})" in site.client.get("/asset/trend?name=fan").text


def test_joints_candidates_and_forecasts_reach_the_fleet(site, until):
    worn = Finding(Reason.JOINT_FRICTION, {"joint": "2", "percent": 40})
    joint = {"finding": worn, "measures": {"joint": "2", "friction_change_2": 40.0}}
    site.give("robot", *3 * [BAD | joint])
    site.give("mill", *3 * [BAD | {"fault": "unknown", "measures": {"candidates": "inner;outer"}}])
    site.give("press", *(BAD | {"rise_db": 1 + hour / 4} for hour in range(13)))
    until(lambda: re.search(r"Act by 20\S+ .*danger is expected around .* \(90 % interval", site.text("/fleet")))
    assert all(said in site.text("/fleet") for said in ("friction of joint 2 is up 40 %", "one of inner or outer"))
    assert "Friction change of joint 2 (%)" in site.text("/asset/trend?name=robot")
    assert site.names("/fleet?search=OUTER") == ["mill"]


def test_an_acknowledged_alarm_asks_again_when_it_becomes_a_danger(site):
    site.give("pump", *3 * [BAD])
    assert [site.act("acknowledge", "pump", note=note) for note in ("mine", "", "also seen")] == 3 * [204]
    page = site.text("/asset?name=pump")
    assert (
        "Alarm, acknowledged" in page,
        page.count("acknowledged by anonymous · mine"),
        "noted by anonymous · also seen" in page,
    ) == (
        True,
        1,
        True,
    )
    site.give("pump", *2 * [BAD | {"severity": "danger", "rise_db": 9.0}])
    assert re.search(
        "Danger (?!, ack).*9 dB louder · In alarm since.*Act now.*Acknowledge alarm", site.text("/asset?name=pump")
    )
    site.act("acknowledge", "pump")
    assert "Danger, acknowledged" in site.text("/asset?name=pump")


def test_one_repair_is_not_recorded_twice(site):
    site.give("pump", *3 * [BAD])
    assert [site.act("repair", "pump") for _ in range(2)] == [204, 409]


def test_an_alarm_that_a_sink_refuses_is_marked_in_its_row(site):
    site.monitor.store.queue_for(["pager"])
    site.give("pump", *3 * [BAD])
    assert "Alarm not delivered" not in site.text("/fleet")
    site.monitor.store.not_delivered("pager", "HTTP 500")
    assert "Alarm not delivered" in site.text("/fleet")


def test_a_large_fleet_comes_in_pages_and_is_searched_as_a_whole(site, monkeypatch):
    monkeypatch.setattr("judder.web.fleet.PAGE_ROWS", 2)
    for number in range(5):
        site.give(f"line{number % 2} pump{number}", BAD if number == 3 else HEALTHY)
    pages = [site.names(f"/fleet?page={page}") for page in (1, 2, 3, 99)]
    assert (pages[0], list(map(len, pages))) == (["line1 pump3", "line0 pump0"], [2, 2, 1, 1])
    assert site.names("/fleet?search=pump+LINE1&state=healthy") == ["line1 pump1"]
    assert "No asset matches" in site.text("/fleet?state=danger")


def test_the_next_step_follows_the_reason_and_suits_a_monitor(site):
    site.give("blind", *3 * [DEAD])
    site.give("scaled", *3 * [{"finding": Finding(Reason.WRONG_UNIT, {"factor": 1e3})}])
    assert "Check the sensor's cable, connector and power supply. " in site.text("/asset?name=blind")
    assert "or the unit in the monitor's settings" in site.text("/asset?name=scaled")


def test_no_page_shows_a_flag(site):
    problem = Message("run.csv has no rate.", Remedy("state_stream_rate"))
    site.give("pump", *3 * [{"finding": Finding.unreadable(InputError(problem))}])
    site.monitor.take(Loss(LossKind.MALFORMED, problem=problem))
    site.monitor.flush()
    fleet, asset = site.text("/fleet"), site.text("/asset?name=pump")
    assert [page.count("run.csv has no rate.") for page in (fleet, asset)] == [2, 2]
    assert "--" not in fleet + asset
    assert "--sample-rate" in site.monitor.store.sql("SELECT reason FROM verdicts")[0][0]


def test_a_stored_sentence_that_has_no_code_is_still_shown(site):
    site.give("blind", *3 * [DEAD])
    site.monitor.store.sql("UPDATE verdicts SET reason = 'the sensor sulks', reason_code = NULL, reason_fields = ''")
    assert "Now: the sensor sulks Check the sensor" in site.text("/asset?name=blind")
    assert "Nothing has been judged" in site.text("/asset/trend?name=blind")


def test_a_corrected_machine_file_names_the_part_of_an_earlier_alarm(joint, until):
    right = judder.machines.as_machine(record("rv-reducer").tags.machine)
    model, file = replace(joint.model, machine=None), Path("joint.toml")
    header = header_for(model.inputs, "test", None, None, None)
    with (
        Monitor(model, store="history.db", persistence=FOR_FILES) as monitor,
        testclient.TestClient(create_app(Path("history.db")), "http://localhost") as client,
    ):

        def push(seconds, machine):
            tags = Tags(machine=machine, **joint.running)
            monitor.take(Packet("a", joint.worn[:, : 2000 * seconds], np.nan, header, tags))

        push(30, None)
        assert "Give one in the monitor&#39;s settings" in client.get("/asset/evidence?name=a").text
        file.write_text("[[component]]\nname = 'gears'\ntype = 'gear-pair'\npinion_teeth = 20\ngear_teeth = 40")
        push(10, file)
        wrong = client.get("/asset/evidence?name=a")
        assert [said in wrong.text for said in ("Give one", "planet gears", "Envelope spectrum")] == [
            False,
            False,
            True,
        ]
        file.write_text("[[component]")
        assert "is not a machine file" in client.get("/asset/evidence?name=a").text
        file.write_text(record("rv-reducer").tags.machine.read_text())
        assert "planet gears" in client.get(f"/asset/evidence?name=a&shown={wrong.headers['version']}").text
        until(lambda: "planet gears" in client.get("/fleet").text)
    with Monitor(joint.model, store="history.db") as monitor:
        file.unlink()
        monitor.push(joint.worn[:, :20_000], asset="a", **joint.running)
    assert judder.machines.Machine.model_validate(judder.live.alarm_waveforms("history.db")[0].model.machine) == right


def test_the_evidence_is_the_worst_of_the_alarm_beside_healthy_samples_at_its_speed(site, joint):
    def push(state, severity, rpm, seed):
        run = record("rv-reducer", state, severity=severity, rpm=rpm, seed=seed, duration_s=10)
        site.monitor.push(run.samples(), asset="a", time=START_S + 3600 * seed, sequence=0, rpm=rpm, load=60)
        return run.samples()

    healthy = [push("healthy", 1, 400, seed) for seed in (10, 11)]
    worn = [push("planet", severity, 400, 12 + seed) for seed, severity in enumerate((1.5, 1.5, 1.5, 4, 4))]
    [kept] = learning.excerpts(site.monitor.store, "a", learning.HEALTHY)
    np.testing.assert_array_equal(kept.samples(), healthy[0])
    [query] = re.findall(r'href="waveform\?([^"]+)"', site.client.get("/asset/evidence?name=a").text)
    # These samples state no unit, so all are taken to be in that of training.
    analysis = site.text(f"/analysis?{html.unescape(query)}")
    assert "Velocity spectrum, healthy" in analysis
    # Nor do they state names, so the page has those that the alarm uses.
    assert "ch1" not in analysis
    assert joint.model.inputs.sensors[0].name in analysis
    for address, expected in {html.unescape(query): worn[3], query.partition("&")[0]: worn[2]}.items():
        Path("alarm.csv").write_bytes(site.client.get(f"/waveform?{address}").content)
        np.testing.assert_array_equal(judder.read("alarm.csv").samples(), expected)


def test_each_kind_of_feedback_shows_and_is_undone(site, joint):
    site.monitor.push(joint.worn[:, :80_000], asset="a", **joint.running)
    assert re.findall("<(button|input)", site.client.get("/asset/state?name=a").text) == ["button", "button"]
    assert site.act("fault", "a", fault="chipped tooth") == 204
    assert "Confirmed: chipped tooth" in site.text("/asset?name=a")
    assert re.search("Undo the fault's name Entered 20.* · chipped tooth", site.text("/asset/finding?name=a"))
    assert site.act("replaced", "a", note="by Ann") == 204
    assert "Learning its baseline: 0% of 24 hours" in site.text("/asset?name=a")
    assert re.search("was replaced had failed.*Undo the replacement.*by Ann", site.text("/asset/finding?name=a"))
    assert site.act("undo", "a", entry=site.entry("a")) == 204
    assert re.search("Undo the fault's name.*chipped tooth", site.text("/asset/finding?name=a"))
    assert site.act("undo", "a", entry=site.entry("a")) == 204
    assert "Undo" not in site.text("/asset/finding?name=a")
    assert ("Confirmed" in site.text("/fleet"), site.names("/fleet?state=alarm")) == (False, ["a"])


def test_a_typed_fault_name_is_learned_or_refused_and_never_dropped(site, joint):
    site.monitor.push(joint.worn[:, :80_000], asset="a", **joint.running)
    answers = [site.act(action, "a", fault="pitting", note="seen") for action in ("note", "normal", "acknowledge")]
    assert [*answers, site.act("repair", "a", fault="healthy")] == 4 * [409]
    assert site.monitor.store.asset_state("a").overall == "alarm"
    assert site.act("failed", "a", fault="pitting") == 204
    assert Feedback("history.db", "a").model().labels == ("healthy", "pitting")
    assert history.life_ends(site.monitor.store, "a")["failed"].tolist() == [True]


def test_a_refusal_gives_its_evidence_in_plain_words_and_only_damage_can_be_overruled(site, joint):
    site.monitor.push(joint.worn[:, :80_000], asset="a", **joint.running)
    refused = site.client.post("/api/asset/feedback?name=a", json={"action": "normal"})
    assert re.fullmatch(
        "The samples of the last alarm: [^#]*planet gears.*looks like damage.*its name.", refused.json()["detail"]
    )
    assert (refused.status_code, refused.json()["may_overrule"]) == (409, True)
    assert site.act("normal", "a", overrule=True) == 204
    assert re.search("Overruled, and learned as healthy: [^.]*", site.text("/asset?name=a"))
    assert "A sign of damage was overruled" in site.text("/fleet")
    refused = site.client.post("/api/asset/feedback?name=a", json={"action": "fault", "fault": "pitting"})
    assert re.fullmatch(
        "The samples of the last alarm: the model finds that healthy.*“Undo” first.", refused.json()["detail"]
    )
    assert not refused.json()["may_overrule"]


def test_undo_does_not_take_back_a_colleagues_later_entry(site):
    site.give("pump", *3 * [BAD])
    site.act("repair", "pump")
    mine = site.entry("pump")
    site.act("replaced", "pump")
    assert [site.act("undo", "pump", entry=mine), site.act("undo", "pump")] == [409, 409]
    assert site.monitor.store.asset_state("pump").overall == "learning"


def test_a_bad_signal_at_the_danger_level_looks_urgent(site):
    site.give("alarmed", *3 * [BAD])
    site.give("blind", *3 * [DEAD])
    site.give("loud", *3 * [{"finding": Finding(Reason.CLIPPED, {"sensors": ["ch1"]}), "severity": "danger"}])
    assert site.names() == ["loud", "alarmed", "blind"]
    assert re.findall(r'class="row ([^"]*)" href', site.client.get("/fleet").text) == [
        "anomalous danger",
        "anomalous",
        "bad_signal",
    ]
    page = site.client.get("/asset?name=loud").text
    assert '<h2 class="state anomalous danger">Bad signal, at the danger level' in page
    assert '<span class="badge anomalous danger">bad signal' in page


@pytest.mark.parametrize("months", [0, 6])
def test_a_page_has_one_offset_from_utc_on_either_side_of_a_change_of_clocks(site, zone, monkeypatch, months):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    monkeypatch.setitem(globals(), "START_S", START_S + months * 30 * 86_400)
    time.tzset()
    site.give("pump", *3 * [HEALTHY], *4 * [BAD])
    page, trend = site.text("/asset?name=pump"), site.text("/asset/trend?name=pump")
    assert len(set(re.findall(r"UTC[+-][\d:]{5}", page + trend))) == 1
    assert re.search(r"Since (\S+) (\S+)", page).groups() == re.search(r"began on (\S+) at (\S+)", trend).groups()


def test_a_silent_assets_date_to_act_by_passes(site, until):
    site.give("press", *(BAD | {"rise_db": 1 + hour / 4} for hour in range(13)))
    with site.monitor.store.changing("press") as state:
        state.silent = True
    until(lambda: "90 % interval" in site.text("/fleet"))
    assert "Action was due by 2020-01-01" in site.text("/fleet")
    assert "danger was expected around" in site.text("/asset/trend?name=press")
