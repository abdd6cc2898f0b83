"""Measuring what a move to new operating conditions costs, by leaving out each level of a condition in turn."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from judder.assessors.conditions import NAMES, KnownConditions
from judder.assessors.detection.settings import Settings
from judder.assessors.detection.widening import Allowance
from judder.assessors.limits import Limit
from judder.windows.conditions import Conditions
from judder.windows.splits import FOLDS

_MOST_LEVELS = FOLDS - 1
_BETWEEN = 0.6
"""Between two levels, the log score rises by this share of what the same distance beyond them brings."""


class Move(NamedTuple):
    """Leaving out one level of ``condition``, a ``gap`` from the nearest other, gave healthy scores up to ``score``."""

    condition: str
    gap: float
    between: bool
    """Whether there were other levels on both sides of it."""
    score: float = math.nan


def planned_moves(known: KnownConditions, conditions: Conditions) -> Iterator[tuple[Move, np.ndarray]]:
    """For each condition that varied, a few moves to measure, and the windows to leave out for each."""
    for name, tolerance in zip(known.numbers, known.tolerances.max(axis=0), strict=True):
        stated = np.isfinite(conditions[name])
        values, levels = conditions[name][stated], np.full(len(stated), -1)
        steps = np.unique(np.round(values / tolerance), return_inverse=True)[1]
        own = steps * min(_MOST_LEVELS, steps.max() + 1) // (steps.max() + 1)
        levels[stated] = own
        if not own.any():
            continue
        for level in range(own.max() + 1):
            gap = float(np.abs(np.median(values[own == level]) - values[own != level]).min())
            if gap > tolerance:
                yield Move(name, gap, between=bool(0 < level < own.max())), levels == level
    for name, seen in known.names.items():
        if len(seen) > 1:
            for one in seen[:_MOST_LEVELS]:
                yield Move(name, 1.0, between=name == "asset"), conditions[name] == one


def allowances_from(moves: Sequence[Move], limit: Limit, settings: Settings) -> tuple[Allowance, ...]:
    """The rise grows with the root of the distance, as tones leave their bands at once and the rest follows slowly."""
    base, found = math.log(limit.value / limit.usual), []
    for name in dict.fromkeys(move.condition for move in moves):
        own = [move for move in moves if move.condition == name]
        rises = np.sqrt([max(math.log(max(move.score / limit.usual, 1)) ** 2 - base**2, 0) for move in own])
        roots = np.array([math.sqrt(move.gap) * (_BETWEEN if move.between else 1) for move in own])
        slope = float(rises @ roots / (roots @ roots))
        allowance = Allowance(
            name,
            between=(_BETWEEN * slope) ** 2,
            beyond=slope**2,
            not_given=float(rises.max()) ** 2,
            trusted=max(move.gap for move in own) / 2,
            least_factor=settings.far if name in NAMES else 1.0,
            checks=max(len(own) - 2, 0),
        )
        found.append(allowance)
    return tuple(found)
