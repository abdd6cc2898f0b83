"""What healthy machines show too is no suspect, and what cannot be rated gets no zone. All signals are planted."""

import numpy as np
import pytest
from scipy import signal

import judder
from judder.live.intake.opinion import opinion_on
from judder.machines import Bearing, Machine
from judder.messages import Reader
from judder.verdicts.caveats import Doubt
from judder.wording.opinion import opinion

RATE, SHAFT_HZ = 12_000, 24.3
TIME = np.arange(4 * RATE) / RATE
BEARING = Machine(components=[Bearing(name="b", orders={"inner": 4.92, "outer": 3.08, "ball": 4.1, "cage": 0.385})])


def tone(hz, mm_s):
    """The acceleration in g of a line with this RMS velocity."""
    return mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * TIME + hz)


def ringing(times=(), sizes=14):
    """Noise and impacts through one resonance."""
    rng = np.random.default_rng(0)
    force = rng.standard_normal(len(TIME))
    force[(np.asarray(times) * RATE).astype(int)] += sizes
    return 0.1 * signal.lfilter(*signal.iirpeak(3000, 8, fs=RATE), force) + 0.02 * rng.standard_normal(len(TIME))


def every(hz):
    return np.arange(1, int(3.98 * hz)) / hz


def shaft(harmonics=4):
    return sum(tone(order * SHAFT_HZ, 0.5 / order**2) for order in range(1, harmonics + 1))


def looked_at(samples, rpm=60 * SHAFT_HZ, **known):
    return judder.evidence_for(judder.Recording(samples, sample_rate=RATE, rpm=rpm, units="g"), **known)


def doubts(evidence):
    return {caveat.doubt: dict(caveat.fields) for caveat in evidence.doubts}


@pytest.mark.parametrize(("order", "suspect"), [(6, ""), (6.4, "bearing")])
def test_vane_pass_is_in_step_though_the_speed_is_stated_a_little_low(order, suspect):
    evidence = looked_at(ringing(every(order * SHAFT_HZ)) + shaft(harmonics=1), rpm=60 * SHAFT_HZ / 1.02)
    assert (evidence.speed_from, evidence.suspect) == ("stated", suspect)
    assert [line.clear for line in evidence.fault_lines] == [bool(suspect)]
    assert suspect or doubts(evidence)[Doubt.IMPACTS_IN_STEP]["times"] == 6


@pytest.mark.parametrize(("order", "size", "suspect"), [(3.58, 4.5, ""), (3.58, 14, "bearing"), (4.08, 14, "bearing")])
def test_a_faint_family_is_told_of_but_names_nothing(order, size, suspect):
    evidence = looked_at(ringing(every(order * SHAFT_HZ), size) + shaft())
    assert (evidence.suspect, Doubt.FAINT_IMPACTS in doubts(evidence)) == (suspect, not suspect)
    assert evidence.fault_lines[0].order == pytest.approx(order, rel=2e-3)


@pytest.mark.parametrize(("swell", "suspect"), [(0.15, "bearing"), (0.9, "inner")])
def test_only_strong_sidebands_name_the_inner_race(swell, suspect):
    times = every(8.6 * SHAFT_HZ)
    evidence = looked_at(ringing(times, 30 * (1 + swell * np.cos(2 * np.pi * SHAFT_HZ * times))) + shaft())
    assert (evidence.suspect, evidence.lines["sidebands"][0]) == (suspect, 6)


def test_an_inner_races_sidebands_count_towards_its_strength():
    times = every(8.6 * SHAFT_HZ)
    in_load_zone = np.cos(2 * np.pi * SHAFT_HZ * times).clip(0) ** 2
    assert looked_at(ringing(times, 10 * in_load_zone) + shaft()).suspect == "inner"


@pytest.mark.parametrize(("hz", "suspect"), [(100, ""), (99.4, "misalignment")])
def test_twice_the_mains_frequency_is_told_from_2x(hz, suspect):
    evidence = looked_at(ringing() + tone(49.7, 1) + tone(hz, 6), rpm=2982)
    assert evidence.suspect == suspect
    assert suspect or doubts(evidence)[Doubt.ELECTRICAL_LINE] == pytest.approx(
        {"frequency_hz": 100, "mm_s": 6}, rel=0.05
    )


def test_multiples_of_the_cage_rate_do_not_replace_the_stated_speed():
    cage_hz = 0.385 * SHAFT_HZ
    times = every(8 * cage_hz)
    balls = np.resize(np.random.default_rng(1).uniform(6, 22, 8), len(times))
    series = sum(0.02 * np.sin(2 * np.pi * order * cage_hz * TIME + order) for order in range(1, 33))
    evidence = looked_at(ringing(times, balls) + series + tone(SHAFT_HZ, 0.2), machine=BEARING)
    assert (evidence.suspect, evidence.rpm) == ("outer", pytest.approx(60 * SHAFT_HZ, rel=0.02))


@pytest.mark.parametrize("machine", [None, BEARING])
@pytest.mark.parametrize("rpm", [None, 1458, 2300, 3100])
def test_slow_impacts_are_not_taken_for_one_of_their_harmonics(rpm, machine):
    evidence = looked_at(ringing(every(10), 60), rpm=rpm, machine=machine)
    assert (evidence.suspect, evidence.unnamed_hz) == ("", pytest.approx(10, abs=0.1))


@pytest.mark.parametrize(("count", "is_told"), [(60, True), (1, False)])
def test_impacts_without_a_rate_are_told_of_but_one_knock_is_not(count, is_told):
    times = np.random.default_rng(1).uniform(0.1, 3.9, count)
    evidence = looked_at(ringing(times, 300 / count**0.4) + shaft())
    assert (evidence.suspect, evidence.worst["kurtosis"] > 7) == ("", True)
    assert (opinion(evidence, Reader.PYTHON).headline == "Impacts, source unknown") == is_told


@pytest.mark.parametrize(("rpm", "mm_s"), [(300, 13), (900, 5)])
def test_below_600_rpm_the_velocity_starts_at_2_hz(rpm, mm_s):
    evidence = looked_at(ringing() / 10 + tone(5, 12) + tone(15, 5), rpm=rpm, machine_class="group-2-rigid")
    assert evidence.worst["velocity_rms_mm_s"] == pytest.approx(mm_s, rel=0.02)


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (np.zeros_like, Doubt.DEAD_SIGNAL),
        (lambda samples: samples.clip(-0.15, 0.15), Doubt.CLIPPED_SIGNAL),
        (lambda samples: samples[:180], Doubt.SHORT_SIGNAL),
    ],
)
def test_a_faulty_signal_gets_no_zone_and_no_advice_on_the_machine(spoil, doubt):
    evidence = looked_at(spoil(ringing() + tone(SHAFT_HZ, 12)), machine_class="class-1")
    assert (evidence.zone, evidence.suspect, evidence.doubts[0].doubt) == ("", "", doubt)
    assert opinion(evidence, Reader.PYTHON).headline == "The signal cannot be rated"


def test_clipping_hides_no_danger_from_a_monitor():
    samples = (ringing() + tone(SHAFT_HZ, 12)).clip(-0.15, 0.15)
    recording = judder.Recording(samples, sample_rate=RATE, units="g", machine_class="class-1")
    assert opinion_on(recording).severity == "danger"


@pytest.mark.parametrize("samples", [tone(100, 6), np.round(tone(SHAFT_HZ, 6), 2), [tone(SHAFT_HZ, 6), 0 * TIME]])
def test_a_pure_tone_a_coarse_sensor_and_one_dead_axis_keep_their_zone(samples):
    assert looked_at(samples, machine_class="class-1").zone == "D"


def test_a_current_is_not_asked_for_its_unit():
    current = judder.Recording(tone(50, 100) + ringing(), sample_rate=RATE, units="A", rpm=1455)
    assert doubts(judder.evidence_for(current)).keys() & {Doubt.NO_UNIT, Doubt.NO_VIBRATION} == {Doubt.NO_VIBRATION}
