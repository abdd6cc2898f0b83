"""Each rule that decides a verdict, by what a user would see without it.

The scores and probabilities are planted: a window's mean says what the method gives for it.
"""

import numpy as np
import pytest

import judder
from judder.methods.base import Classifier, Detector
from judder.scorers import Scorer

WINDOW, LABELS = 64, ("healthy", "pit", "wear")


class PlantedDetector(Detector):
    """The score is the exponential of the first channel's mean."""

    refit_per_fold = True

    def _fit(self, windows):
        return Scorer((lambda x, windows: np.exp(x[:, :1].mean(axis=2, dtype=float)),))


class PlantedClassifier(Classifier):
    """The other channels' means are the log odds of each label, and the log of the novelty distance."""

    refit_per_fold = True

    def _fit(self, windows, codes):
        def output(x, windows):
            odds = np.exp(x[:, 1:].mean(axis=2, dtype=float))
            return np.column_stack([odds[:, :3] / odds[:, :3].sum(axis=1, keepdims=True), odds[:, 3]])

        return Scorer((output,))


def planted(seed, *means, count=40, **tags):
    """A recording whose windows have these means, channel by channel."""
    noise = np.random.default_rng(seed).standard_normal((len(means), count, WINDOW))
    levels = np.array([np.broadcast_to(mean, count) for mean in means])[..., None]
    samples = noise - noise.mean(axis=2, keepdims=True) + levels
    return judder.Recording(samples.reshape(len(means), -1), sample_rate=1000, units="mm", name=f"r{seed}", **tags)


def running(seed, shift=0.0, count=40, between=0.0, within=0.2, **tags):
    rng = np.random.default_rng(seed + 10_000)
    return planted(seed, shift + between * rng.normal() + within * rng.normal(size=count), count=count, **tags)


def detector(recordings, **options):
    return judder.fit(recordings, detector=PlantedDetector(), window=WINDOW, **options)


def flagged(model, recordings, **how):
    return (model.score(recordings, **how)["status"] == "anomalous").mean()


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_false_alarms_are_near_the_rate_and_not_above_it(rate):
    model = detector([running(seed, between=0.1, within=0.3) for seed in range(60)], false_alarm_rate=rate)
    found = flagged(model, [running(seed, between=0.1, within=0.3) for seed in range(100, 400)], windows=True)
    assert rate / 5 < found <= rate


def test_a_short_baseline_allows_for_another_days_drift():
    model = detector([running(0, count=1500, within=0.02)])
    assert flagged(model, running(1, 0.1, within=0.02), windows=True) <= 0.05
    assert flagged(model, running(2, 0.6, within=0.02)) == 1
    assert flagged(model, running(2, 0.7, within=0.02), windows=True) == 1


def test_a_small_rise_that_lasts_is_an_alarm_though_no_window_is():
    model = detector([running(seed, within=0.3) for seed in range(20)])
    raised = running(50, 0.55, within=0.01)
    assert flagged(model, raised, windows=True) == 0
    assert (flagged(model, raised), flagged(model, running(51, 0.1, within=0.01))) == (1, 0)


def labelled(seed, label, margin=12.0, noise=1.0, novelty=0.0, score=None, count=40, **tags):
    """``margin`` is the log odds of ``label`` over the others."""
    rng = np.random.default_rng(seed + 10_000)
    odds = [margin * (label == other) + noise * rng.normal(size=count) for other in LABELS]
    score = (0 if label == "healthy" else 3) if score is None else score
    spread = 0.1 * rng.normal(size=(2, count)) * min(noise, 1)
    return planted(seed, score + spread[0], *odds, novelty + spread[1], count=count, label=label, **tags)


def diagnoser(**how):
    data = [labelled(seed, LABELS[seed % 3], load=10, count=100, **how) for seed in range(15)]
    return judder.fit(data, detector=PlantedDetector(), classifier=PlantedClassifier(), window=WINDOW)


@pytest.fixture(scope="module")
def model():
    return diagnoser()


def verdict(model, recording):
    return tuple(model.score(recording).iloc[0][["status", "fault"]])


def test_the_classifier_raises_an_alarm_on_a_learned_fault_that_the_detector_misses(model):
    missed = labelled(50, "pit", score=0, noise=0)
    assert flagged(model, missed, windows=True) == 1
    assert verdict(model, missed) == ("anomalous", "pit")
    assert verdict(model, labelled(51, "pit", score=0, noise=0, novelty=3)) == ("healthy", "")


def test_windows_too_unsure_to_alarm_do_so_together(model):
    unsure = labelled(50, "pit", score=0, noise=0, margin=4)
    assert flagged(model, unsure, windows=True) == 0
    assert verdict(model, unsure) == ("anomalous", "pit")


def test_windows_too_unsure_to_name_a_fault_name_it_together(model):
    unsure = labelled(50, "wear", noise=0, margin=1.5)
    assert set(model.score(unsure, windows=True)["fault"]) == {"unknown"}
    assert verdict(model, unsure) == ("anomalous", "wear")


def test_at_a_new_load_a_fault_may_look_stranger(model):
    def names(**how):
        recordings = [labelled(50, "pit", noise=0, load=load, **how) for load in (10, 30)]
        return [set(model.score(recording, windows=True)["fault"]) for recording in recordings]

    assert names(novelty=0.9) == [{"unknown"}, {"pit"}]
    assert names(novelty=2.5) == [{"unknown"}, {"unknown"}]


def test_the_false_alarm_rate_governs_the_classifiers_alarms_too(model):
    doubtful = labelled(50, "pit", score=0, noise=0, margin=4)
    assert flagged(model.calibrate(false_alarm_rate=1e-6), doubtful) == 0
    assert flagged(model.calibrate(false_alarm_rate=0.25), doubtful, windows=True) == 1


def test_labels_that_cannot_be_ruled_out_are_listed(model):
    torn, strange = (planted(50, 3, 0, 12.2, 12, novelty, load=10) for novelty in (0, 3))
    for windows in (True, False):
        verdicts = model.score([torn, strange, labelled(51, "pit"), labelled(52, "healthy")], windows=windows)
        found = verdicts[["fault", "candidates"]]
        assert found.drop_duplicates().values.tolist() == [
            ["unknown", "pit;wear"],
            ["unknown", ""],
            ["pit", ""],
            ["", ""],
        ]


def test_an_overconfident_classifier_gets_probabilities_that_match_how_often_it_is_right():
    model = diagnoser(margin=12, noise=10)
    verdicts = model.score(
        [labelled(50 + n, label, noise=10, count=300) for n, label in enumerate(LABELS)], windows=True
    )
    chances = verdicts.filter(regex="^p_")
    right = (chances.idxmax(axis=1).str[2:] == verdicts["label"]).mean()
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.06)
