"""A recorder that sends one buffer again and again."""

import json
from pathlib import Path

import numpy as np
import pytest

from judder.live import Monitor


def pushed(model, samples, packet=777, **given):
    with Monitor(model) as monitor:
        packets = np.split(samples, range(packet, samples.shape[1], packet), axis=1)
        return [verdict for one in packets for verdict in monitor.push(one, **given)]


@pytest.mark.parametrize("length", [100, 2000, 4096, 19_999, 53_001])
def test_a_block_of_any_length_is_noticed(joint, length):
    # Scoring is beside the point here, and a seam may well be anomalous.
    samples = np.tile(joint.healthy[:, :length], max(6, 60_000 // length))
    last = pushed(joint.model, samples, **joint.running)[-1]
    assert last.reason_code == "frozen" or (last.status == "anomalous" and "frozen" in last.reason_fields["caveats"])
    assert "the same samples come again and again" in last.reason


def test_the_signal_is_good_again_with_fresh_samples(joint):
    samples = np.hstack([np.tile(joint.healthy[:, :4000], 10), joint.healthy[:, 4000:24_000]])
    assert [one.status for one in pushed(joint.model, samples, **joint.running)] == 2 * ["bad_signal"] + ["healthy"]


def test_a_frozen_fault_stays_anomalous(joint):
    verdicts = pushed(joint.model, np.tile(joint.worn[:, :4000], 10), **joint.running)
    assert [verdict.status for verdict in verdicts] == 2 * ["anomalous"]


@pytest.mark.parametrize("length", [2000, 20_000])
def test_each_packet_twice_is_not_frozen(joint, length):
    twice = np.repeat(joint.healthy[:, :40_000].reshape(-1, length), 2, axis=0).reshape(1, -1)
    assert {verdict.status for verdict in pushed(joint.model, twice, length, **joint.running)} == {"healthy"}


@pytest.mark.parametrize("noise_steps", [0, 0.15, 0.5, 2])
def test_a_coarse_sensor_at_a_standstill_is_not_frozen(joint, noise_steps):
    steps = np.random.default_rng(0).normal(0, noise_steps, (1, 200_000)).round()
    assert {one.status for one in pushed(joint.model, steps * joint.healthy.std() / 100, rpm=0)} == {"idle"}


@pytest.mark.parametrize("has_model", [True, False])
def test_a_frozen_stream_is_not_learned(joint, has_model):
    Path("models").mkdir()
    block = joint.worn[:, :4000]
    with Monitor("models", store="history.db", learn_s=60, like=joint.model if has_model else None) as monitor:
        for _ in range(50):
            monitor.push(block, sample_rate=2000, channels=["axial"], **joint.running)
        assert monitor.states["machine"].learning.count == 0


def test_the_same_samples_under_new_names_are_frozen_from_the_third_on(run, write, joint):
    codes = []
    for day, start in enumerate([0, 0, 0, 0, 8000], 1):
        write(Path(f"in/2025-03-0{day}_12-00-00.npz"), joint.healthy[:, start : start + 8000])
        done = run("monitor", joint.path, "in", "--once", "--settle", 0, "--verdicts", "--store", "history.db")
        codes += [json.loads(line)["reason_code"] for line in done.out.splitlines()]
    assert codes == ["", "", "frozen", "frozen", ""]
