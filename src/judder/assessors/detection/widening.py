"""How much a move from the conditions of training raises healthy scores, and so widens the limit."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from judder.assessors.conditions import NAMES, SPEEDS, Departure, KnownConditions
from judder.assessors.detection.settings import Settings
from judder.assessors.limits import TINY, Limit
from judder.verdicts.findings import NOTHING, Finding, Reason, significant
from judder.windows.conditions import Conditions

REGIME = "regime"
"""Stands for whatever set the training recordings apart, when nothing stated did."""


@dataclass(frozen=True)
class Move:
    """Leaving out one level of ``condition``, a ``gap`` from the nearest other, gave healthy scores up to ``score``."""

    condition: str
    gap: float
    between: bool
    """Whether there were other levels on both sides of it."""
    score: float = math.nan


class Bounds(NamedTuple):
    """Per window: healthy up to ``clear``, anomalous above ``limit``, and unfamiliar in between, with this finding."""

    clear: np.ndarray
    limit: np.ndarray
    findings: np.ndarray
    moved: np.ndarray


@dataclass(frozen=True)
class Widening:
    """The moves that were measured in training."""

    moves: tuple[Move, ...]
    extrapolates: bool
    """Whether the detector's healthy scores stay within ``far`` times its limit under conditions that never varied."""

    def bounds(self, conditions: Conditions, known: KnownConditions, limit: Limit, settings: Settings) -> Bounds:
        """Each condition's distance from training adds to the spread of the log score, and so widens the limit.

        What it adds grows with the root of the distance, as tones leave their bands at once and the spectrum's shape
        follows slowly. The factor is regressed on the moves that were measured.
        """
        count, departures = len(conditions), known.departures(conditions)
        if any(move.condition == REGIME for move in self.moves):
            departures.append(Departure(REGIME, np.full(count, np.nan), np.zeros(count, bool)))
        if departures:
            bounds = self._widened(conditions, departures, limit, settings)
        else:
            clear, alarm = np.full((2, count), limit.value)
            bounds = Bounds(clear, alarm, np.full(count, NOTHING), np.zeros(count, bool))
        if (conditions.changing != "").any():
            for name in {"program", "rpm"} & {*known.numbers, *known.names}:
                rows = conditions.changing == name
                bounds.clear[rows], bounds.limit[rows], bounds.moved[rows] = -np.inf, np.inf, True
                bounds.findings[rows] = Finding(Reason.CHANGING, {"condition": name})
        return bounds

    def _widened(self, conditions: Conditions, departures: list[Departure], limit: Limit, settings: Settings) -> Bounds:
        count, base = len(conditions), math.log(limit.value / limit.usual)
        findings, (moved, too_far) = np.full(count, NOTHING), np.zeros((2, count), bool)
        # The variance that stated and unstated conditions add to the log score, and the least factor on the limit.
        stated, unstated, least_factor = np.zeros((3, count))
        for name, distance, beyond in departures:
            moves = [move for move in self.moves if move.condition == name]
            away, not_given = distance > 0, np.isnan(distance)
            if not (away.any() or (moves and not_given.any())):
                continue
            if moves:
                rises = np.sqrt([max(math.log(max(move.score / limit.usual, 1)) ** 2 - base**2, 0) for move in moves])
                roots = np.array([math.sqrt(move.gap) * (settings.between if move.between else 1) for move in moves])
                slope = rises @ roots / (roots @ roots)
                stated += (slope * np.where(beyond, 1, settings.between)) ** 2 * np.nan_to_num(distance)
                unstated += not_given * rises.max() ** 2
                findings[not_given & ~moved] = _not_given(name)
                too_far |= beyond & (distance > settings.trusted_beyond * max(move.gap for move in moves))
                least_factor = np.maximum(least_factor, beyond * settings.far)
            else:
                factor = settings.far_speed if name in SPEEDS else settings.far
                least_factor[away] = np.maximum(least_factor[away], factor if self.extrapolates else np.inf)
            for row in np.flatnonzero(beyond if moves else away):
                findings[row] = _new_condition(name, conditions[name][row])
            moved |= away
        widenings = np.sqrt(base**2 + np.array([stated * ~too_far, stated + unstated])) - base
        clear, widened = limit.value * np.exp(np.minimum(widenings, -math.log(TINY)))
        return Bounds(clear, np.maximum(widened, least_factor * limit.value), findings, moved)


def _not_given(name: str) -> Finding:
    return Finding(Reason.NEW_REGIME) if name == REGIME else Finding(Reason.NOT_GIVEN, {"condition": name})


def _new_condition(name: str, value: float) -> Finding:
    shown = str(value) if name in NAMES else significant(value, 4)
    return Finding(Reason.NEW_CONDITION, {"condition": name, "value": shown})
