"""What a recording says about its own shaft speed. Speeds are multiples of the one that its stretches assume."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judder.machines import Line
from judder.physics.cage import cage_order
from judder.physics.harmonics import peak_near
from judder.physics.spectra import OVERSAMPLE, StretchSpectra
from judder.physics.unlisted import MOTOR_SLIP
from judder.signal.spectra import power
from judder.signal.speed import HARMONICS, Fit, fit_speeds, local_median
from judder.signal.speeds import SPEED_RANGE, STATED_SPEED_TOLERANCE

#: Other speeds are looked at too, to notice that the stated one is far off.
AROUND_STATED = (0.4, 2.5)
#: In Hz, for when no speed is stated: 180 to 7,200 rpm.
ANY_SPEED = (3.0, 120.0)
#: 13 dB on average, which the chance alignments of a spectrum crowded with lines seldom reach.
_LEAST_SUPPORT = 3.0
_SHARE_OF_BEST = 0.7
_MOST_CANDIDATES, _MOST_TRIALS = 3, 20_000


@dataclass(frozen=True)
class ShaftSpeed:
    #: The speed that fits best within SPEED_RANGE, and whether the signal leaves little doubt about it.
    factor: float = 1.0
    supported: bool = False
    #: The speeds that the signal supports, in or out of that range; the best first.
    candidates: tuple[float, ...] = ()
    #: Where a line in the spectrum lies that is near enough the stated speed to be 1X, with or without harmonics.
    once: float | None = None


def mesh_orders(lines: Sequence[Line]) -> list[float]:
    return [line.order for line in lines if line.part == "mesh" and not line.slips]


def find_speed(spectra: Sequence[StretchSpectra], meshes: Sequence[float], among: tuple[float, float]) -> ShaftSpeed:
    """From the harmonics that these stretches have in common."""
    trials = _trials(spectra, meshes, *among)
    weights = [one.stretch.turns for one in spectra]
    score, support = np.average([_fit(one, trials, meshes) for one in spectra], axis=0, weights=weights)
    near = np.flatnonzero(np.abs(np.log(trials)) <= np.log(SPEED_RANGE))
    once = _line_at_stated(spectra[0]) if len(near) else None
    # A gear's sidebands can make such a series too, but there the mesh gives the speed.
    if len(near) and not meshes and (cage := cage_order(spectra)):
        support = np.where(_of_cage(trials, cage, once), 0, support)

    def polished(factor: float) -> float:
        return float(factor if meshes else np.average([_top_of_1x(one, factor) for one in spectra], weights=weights))

    least, candidates = max(_LEAST_SUPPORT, _SHARE_OF_BEST * support.max() if len(near) else 0), list[float]()
    left = np.where(support >= least, score, 0)
    while left.any() and len(candidates) < _MOST_CANDIDATES:
        candidates.append(polished(trials[left.argmax()]))
        left[np.abs(trials / trials[left.argmax()] - 1) < 2 * STATED_SPEED_TOLERANCE] = 0
    if not len(near):
        return ShaftSpeed(candidates=tuple(candidates))
    best = near[_middle_of_best(score[near] + score.max() * (support[near] >= least))]
    return ShaftSpeed(polished(trials[best]), bool(support[best] >= least), tuple(candidates), once)


def follow_speed(spectra: StretchSpectra, meshes: Sequence[float], last: float) -> float:
    """The speed of one stretch, which may have drifted from the ``last``."""
    trials = _trials([spectra], meshes, last * (1 - STATED_SPEED_TOLERANCE), last * (1 + STATED_SPEED_TOLERANCE))
    fit = _fit(spectra, trials, meshes)
    best = _middle_of_best(fit.score)
    return float(trials[best]) if fit.support[best] >= _LEAST_SUPPORT else last


def speed_from_line(order: float, modulated: Sequence[bool], lines: Sequence[Line]) -> float | None:
    """The speed at which a family is a fault line, if only one line, or a few close together, can be it.

    ``modulated`` says for each line whether the family is modulated as it would be if it were that line. If not,
    it is no damage that rotates through a bearing's load zone.
    """
    fitting = [line for line, shown in zip(lines, modulated, strict=True) if shown]
    fitting = fitting or [line for line in lines if line.part not in ("inner", "ball")]
    speeds = [order / line.order for line in fitting]
    speeds = [speed for speed in speeds if 1 / SPEED_RANGE <= speed <= SPEED_RANGE]
    if not speeds or max(speeds) / min(speeds) > 1 + 2 * STATED_SPEED_TOLERANCE:
        return None
    return min(speeds, key=lambda speed: abs(speed - 1))


def _trials(spectra: Sequence[StretchSpectra], meshes: Sequence[float], low: float, high: float) -> np.ndarray:
    """So close that the highest harmonic moves by one bin from each to the next."""
    bins = OVERSAMPLE * max(one.stretch.turns for one in spectra) * (low * high) ** 0.5
    count = np.log(high / low) * bins * max(HARMONICS, 2 * max(meshes, default=0))
    return np.geomspace(low, high, int(np.clip(count, 3, _MOST_TRIALS)))


def _fit(spectra: StretchSpectra, trials: np.ndarray, meshes: Sequence[float]) -> Fit:
    bins = trials * OVERSAMPLE * spectra.stretch.turns
    return fit_speeds(spectra.spectrum, spectra.depth[:, 0], bins, cell=OVERSAMPLE, meshes=meshes)


def _of_cage(trials: np.ndarray, cage: float, once: float | None) -> np.ndarray:
    """Which trials are multiples of the cage's rate, and so no rivals to the stated speed."""
    multiples = trials / cage
    # Without a line at the stated speed, the slow series may be the shaft's own, and stays a candidate.
    whole = np.rint(multiples).clip(1 if once else 2)
    return (np.abs(multiples / whole - 1) < STATED_SPEED_TOLERANCE) & (np.abs(trials - 1) > MOTOR_SLIP)


def _line_at_stated(spectra: StretchSpectra) -> float | None:
    per_factor = OVERSAMPLE * spectra.stretch.turns
    at = _peak(spectra, per_factor, max(MOTOR_SLIP * per_factor, OVERSAMPLE - 1))
    return at and at / per_factor


def _top_of_1x(spectra: StretchSpectra, factor: float) -> float:
    """Where 1X is clear, its own peak is the best measure: a bearing's lines may lie beside the higher harmonics."""
    per_factor = OVERSAMPLE * spectra.stretch.turns
    at = _peak(spectra, round(factor * per_factor), OVERSAMPLE - 1)
    return at / per_factor if at else factor


def _peak(spectra: StretchSpectra, at: float, reach: float) -> float | None:
    """The bin of a clear line within ``reach`` of the bin ``at``, if there is one."""
    powers = power(spectra.spectrum)
    if not OVERSAMPLE < at < powers.shape[1] - OVERSAMPLE - 1:
        return None
    ratios = powers / (local_median(powers, cell=OVERSAMPLE)[:, [round(at)]] + 1e-37)
    return peak_near(ratios.mean(axis=0, dtype=float) + 1, at - reach, at + reach, least=np.exp(_LEAST_SUPPORT))


def _middle_of_best(score: np.ndarray) -> int:
    """Neighbouring speeds tie where their lines reach the highest prominence that counts."""
    best = np.flatnonzero(score >= score.max() - 1e-6)
    return int(best[len(best) // 2])
