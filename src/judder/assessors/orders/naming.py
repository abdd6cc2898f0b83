"""What new lines say of the learned faults, as log odds for the classifier.

With a machine file, a fault is known by the parts whose lines it has. That holds on any assembly of the machine. Its
pattern, which also holds the strength of each line in each band, is in part the assembly's own. It tells faults with
the same lines apart, and those whose lines no part has.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import log_expit

from judder.assessors.orders.settings import Settings
from judder.assessors.orders.view import Excess
from judder.data.labels import HEALTHY

Parts = Mapping[str, tuple[str, ...]]
"""The parts whose lines each label has."""


def label_odds(
    excess: Excess, patterns: Mapping[str, np.ndarray], parts: Parts, settings: Settings, *, limit: float
) -> dict[str, float]:
    """A match rules out the rest. With none, only a plainly different fault is spoken against."""
    odds = dict.fromkeys([*patterns, *parts], 0.0)
    fits = {label: _fit(own, excess, settings) for label, own in parts.items()}
    odds |= {label: fit for label, fit in fits.items() if fit < settings.least_fit}
    # A name raises no alarm, so a part's clear lines may give one while the search for any family is below its limit.
    stands_out = excess.sigmas > limit
    if not (stands_out or max(excess.parts.values(), default=0) > settings.clear_part_sigmas):
        return odds
    cosines = {label: float(pattern @ excess.pattern) for label, pattern in patterns.items()}
    for label in cosines.keys() - parts.keys():
        if stands_out and not settings.unlike_pattern <= cosines[label] <= settings.same_pattern:
            odds[label] = settings.pattern_odds * (cosines[label] - settings.same_pattern)
    # The clearest of a recording's analyses is the one that decides.
    match_odds = settings.parts_odds * excess.sigmas / limit
    for label, fit in fits.items():
        if fit >= settings.least_fit:
            # A fault that was only inferred has no pattern, and yields to a learned one with the same parts.
            best = max(cosines.get(other, -1) for other in parts if parts[other] == parts[label])
            behind = (best - cosines.get(label, -1)) / max(1 - best, 1e-3)
            odds[label] = match_odds + fit - settings.tie_odds * behind
    if max(odds.values(), default=0) > 0:
        return {label: value if value > 0 else settings.ruled_out for label, value in odds.items()}
    return odds


def parts_in(found: list[Excess], settings: Settings) -> tuple[str, ...]:
    """The parts whose lines are in most of these analyses."""
    margins = [_margins(excess, settings.learned_part_sigmas, settings.part_share) for excess in found]
    return tuple(part for part in sorted(margins[0]) if np.median([one[part] for one in margins]) > 0)


def with_compounds(parts: Parts) -> Parts:
    """With the faults that the classifier infers, as ``pin`` follows from ``planet`` and ``planet+pin``."""
    from judder.methods.classifiers.compounds import find_compounds

    every = sorted({part for own in parts.values() for part in own})
    present = np.array([[part in own for part in every] for own in ((), *parts.values())], float)
    compounds = find_compounds([HEALTHY, *parts])
    inferred = zip(compounds.unseen, compounds.mixes @ present > 0.5, strict=True)
    return {**parts, **{label: tuple(np.array(every)[own].tolist()) for label, own in inferred if own.any()}}


def _margins(excess: Excess, least_sigmas: float, share: float) -> dict[str, float]:
    """By how many standard deviations each part's lines are present. Strong lines leak into those of other parts."""
    least = max(least_sigmas, share * max(excess.parts.values(), default=0))
    return {part: sigmas - least for part, sigmas in excess.parts.items()}


def _fit(own: tuple[str, ...], excess: Excess, settings: Settings) -> float:
    """The log of the chance that these parts' lines are present, and no other's."""
    margins = _margins(excess, settings.part_sigmas, settings.part_share)
    agreement = np.array([margin if part in own else -margin for part, margin in margins.items()])
    return float(log_expit(settings.part_odds * agreement).sum())
