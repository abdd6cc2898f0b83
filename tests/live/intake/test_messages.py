"""The payload, and the inbox in which messages wait."""

import json
import struct
import tracemalloc
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judder import InputError
from judder.data import ReadOptions
from judder.live import Monitor, encode
from judder.live.intake.packets import Loss
from judder.live.intake.payload import MAX_BYTES, decode
from judder.live.sources.mqtt import Inbox

HEADER = {
    "asset": "j1",
    "time": "2025-03-01T01:00:00+01:00",
    "sequence": 7,
    "sample_rate": 2000,
    "channels": ["x", "y"],
}
SAMPLES = [[1, 2, 3], [4, 5, 6]]
TIME = datetime(2025, 3, 1, tzinfo=UTC)


def message(**changes):
    return json.dumps(HEADER | {"samples": SAMPLES} | changes).encode()


@pytest.mark.parametrize(
    "payload",
    [
        message(),
        message(time=TIME.timestamp(), a_later_field=1),
        json.dumps(HEADER, indent=1).encode() + b"\0" + struct.pack("<6f", 1, 4, 2, 5, 3, 6),
        message(samples=None, format="int16", scale=0.5) + b"\0" + struct.pack("<6h", 2, 8, 4, 10, 6, 12),
        encode(SAMPLES, **HEADER | {"time": TIME}),
    ],
)
def test_each_spelling_gives_the_same_packet(payload):
    packet = decode(payload, "topic", 0, ReadOptions())
    assert (packet.asset, packet.time_s, packet.sequence) == ("j1", TIME.timestamp(), 7)
    assert packet.samples.tolist() == SAMPLES


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "JSON"),
        (b"[" * 10_000, "JSON"),
        (message(version=2), "version"),
        (message(asset="a\nb"), "asset"),
        (message(asset="a" * 101), "asset"),
        (message(time="2025-03-01T00:00:00"), "timezone"),
        (message(time="9999-01-01T00:00:00Z"), "1970"),
        (message(sample_rate=0), "sample_rate"),
        (message(rpm=float("nan")), "rpm"),
        (message(units=["g"]), "units"),
        (message(channels=["x", "x"]), "differ"),
        (message(samples=[[1, 2], [3]]), "one length"),
        (message(samples=[[], []]), "empty"),
        (message(samples=None), "either"),
        (message(samples=None) + b"\0" + bytes(12), "one length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_message_says_what_is_wrong(payload, cause):
    with pytest.raises(InputError, match=cause):
        decode(payload, "topic", 0, ReadOptions())


NUMBERS = st.sampled_from([0, -1, 1e-3, 2000, 2001.5, 3000, 1e5, 1e12, 1e308, 7e9])
CHANGES = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(("time", "sample_rate", "rpm", "load", "temperature", "scale"), NUMBERS)
    | {
        "sequence": st.integers(0, 3),
        "program": st.text(max_size=3),
        "units": st.sampled_from([["V"], [None], ["mg"]]),
    },
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(changes=st.lists(CHANGES, min_size=1, max_size=6))
def test_after_any_odd_messages_another_asset_is_still_judged(joint, changes):
    header, inbox = HEADER | {"channels": ["axial"], "time": TIME}, Inbox(ReadOptions())
    for change in changes:
        inbox.put(encode(joint.worn[:, :4000], **header | change), "topic")
    with Monitor(joint.model, stretch_s=1) as monitor:
        for item in iter(iter(inbox).__next__, None):
            monitor.take(item)
            if not inbox.waiting_bytes:
                break
        assert monitor.push(joint.healthy[:, :2000], asset="other")[-1].status == "healthy"


def test_under_overload_memory_stays_bounded_and_every_message_is_accounted_for():
    inbox, samples = Inbox(ReadOptions(), most_bytes=1 << 20), np.zeros((2, 1000))
    tracemalloc.start()
    for number in range(2000):
        inbox.put(encode(samples, **HEADER | {"sequence": number}), "topic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    inbox.put(bytes(MAX_BYTES + 1), "topic")
    overload, oversized, *packets = iter(iter(inbox).__next__, None)
    assert peak < 2 << 20
    assert (overload.kind, oversized) == ("overload", Loss("oversized", 1))
    assert [packet.sequence for packet in packets] == list(range(overload.amount, 2000))


def test_each_asset_has_room_for_what_it_sends_while_the_others_are_scored():
    inbox, samples = Inbox(ReadOptions(), most_bytes=1 << 16), np.zeros((2, 1000))
    items = iter(inbox)
    for count in (1, 240):
        for asset in "abc" * count:
            inbox.put(encode(samples, **HEADER | {"asset": asset}), "topic")
        assert [next(items).asset for _ in range(3 * count)] == list("abc" * count)


@pytest.mark.parametrize("option", ["--sensitivity", "--sample-rate", "--asset"])
def test_options_that_messages_would_ignore_are_refused(run, joint, option):
    result = run("monitor", joint.path, "mqtt://", option, 100)
    assert (result.code, f"{option} does not apply" in result.err) == (2, True)


def test_a_message_takes_the_speed_and_machine_that_it_does_not_state():
    fields = {"asset": "a", "time": 1e9, "sequence": 0, "sample_rate": 100, "channels": ["x"]}
    inbox = Inbox(ReadOptions(rpm=300, machine="drive.toml"))
    for rpm in (None, 0, 50):
        inbox.put(encode([[1.0]], **fields, rpm=rpm), "mqtt")
    tags = [packet.tags for packet in iter(iter(inbox).__next__, None)]
    assert [(one.rpm, one.machine.name) for one in tags] == [(rpm, "drive.toml") for rpm in (300, 0, 50)]
