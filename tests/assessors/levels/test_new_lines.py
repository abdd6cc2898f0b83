"""A motor's faults are too fine for a window, and are found in the whole recording. Tones are planted in noise."""

import numpy as np
import pytest

import judder
from judder.assessors.levels.assessor import Levels
from judder.live import Monitor

RATE, SECONDS, SHAFT_HZ = 2560, 6, 24.5
MOTOR = 'rpm = 1470\n[[component]]\ntype = "induction-motor"\nname = "motor"\npoles = 4\nsupply_hz = 50\n'
RUNNING = {SHAFT_HZ: 0.8, 2 * SHAFT_HZ: 0.4, 3 * SHAFT_HZ: 0.2, 100: 0.3}
# At a slip of 2 %, the pole pass is 2 Hz.
BROKEN_BAR = {harmonic * SHAFT_HZ + side: 0.1 for harmonic in (1, 2) for side in (-2, 2)}


def samples(seed, more=()):
    chance, time_s = np.random.default_rng(seed), np.arange(RATE * SECONDS) / RATE
    signal, load = chance.normal(0, 0.004, len(time_s)), 0.7 + 0.15 * (seed % 5)
    for hz, mm_s in (RUNNING | dict(more)).items():
        signal += load * mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * (hz * time_s + chance.uniform()))
    return signal


def take(seed, more=(), **tags):
    return judder.Recording(samples(seed, more), sample_rate=RATE, units="g", rpm=1470, **tags)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("motor")
    (folder / "machine.toml").write_text(MOTOR)
    judder.fit([take(seed, machine=folder / "machine.toml") for seed in range(5)], window=1024).save(
        folder / "m.judder"
    )
    return judder.load(folder / "m.judder")


def test_a_clear_line_that_the_baseline_lacks_is_an_alarm(model):
    assert model.verdict(take(7)).status == "healthy"
    verdict = model.verdict(take(12, BROKEN_BAR))
    assert (verdict.status, verdict.severity, verdict.finding.fields["suspect"]) == (
        "anomalous",
        "warning",
        "rotor-bar",
    )
    assert verdict.score < verdict.limit


def test_a_stream_gets_the_same(model):
    with Monitor(model, stretch_s=SECONDS) as monitor:
        pieces = (samples(7)[None], samples(12, BROKEN_BAR)[None])
        verdicts = [one for piece in pieces for one in monitor.push(piece, sample_rate=RATE, rpm=1470)]
        verdicts += monitor.flush()
    assert [verdict.finding.fields.get("suspect") for verdict in verdicts] == [None, "rotor-bar"]


@pytest.mark.parametrize("teach", [judder.Model.update, judder.Model.calibrate])
def test_it_is_learned_only_by_force_and_hides_no_other_fault_then(model, teach):
    with pytest.raises(judder.InputError, match="rotor bars"):
        teach(model, take(12, BROKEN_BAR))
    forced = teach(model, take(12, BROKEN_BAR), force=True)
    assert forced.verdict(take(17, BROKEN_BAR)).status == "healthy"
    assert forced.verdict(take(17, BROKEN_BAR | {100: 5})).status == "anomalous"


def test_every_line_of_a_forced_recording_is_learned(model):
    both = BROKEN_BAR | {100: 5}
    forced = model.update(take(12, both), force=True)
    assert {line.suspect for line in forced.judge[Levels].lines} >= {"rotor-bar", "stator"}


def test_a_stream_gets_no_all_clear_once_its_machine_file_is_broken(model, tmp_path):
    (file := tmp_path / "machine.toml").write_text(MOTOR)
    with Monitor(model, stretch_s=SECONDS) as monitor:
        verdicts = monitor.push(samples(7)[None], sample_rate=RATE, rpm=1470, machine=file)
        file.write_text(MOTOR + "clas = 1")
        verdicts += monitor.push(samples(12)[None], sample_rate=RATE, rpm=1470, machine=file) + monitor.flush()
    assert [verdict.status for verdict in verdicts] == ["healthy", "unreadable"]
