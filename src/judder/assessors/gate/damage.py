"""Which of the recordings given to ``fit`` as healthy show damage beside the rest.

Several alike faulty ones vouch for each other before a detector, but not here.
"""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from judder.assessors.defaults import LASTING_SHARE
from judder.assessors.gate.lines import has_line, line_finding, shares_line
from judder.assessors.levels.indicators import WindowIndicators, indicated_channels, velocity_scorer
from judder.assessors.levels.rating import Level, Rating, worst_db
from judder.assessors.levels.settings import Settings
from judder.assessors.screen.run_state import sustained
from judder.assessors.sensors import tells_motion
from judder.assessors.teaching import KnownLine
from judder.data.visits import are_visits, first_visit
from judder.physics.fault_lines import FaultLine
from judder.signal.robust import robust_sigma
from judder.verdicts.findings import Finding
from judder.windows.splits import rows_by
from judder.windows.windows import Windows

_FEWEST_PEERS = 3
_MOST_REPRESENTATIVES, _MOST_EXAMINED = 16, 256
_ALIKE_SIGMAS = 3.0
"""Two recordings are alike if no feature differs by more than this many times its scatter within a recording."""


class Peers:
    """The healthy recordings, numbered from 0, each beside those that ran under the same stated conditions."""

    def __init__(
        self,
        healthy: Windows,
        strata: np.ndarray,
        features: np.ndarray,
        lines_of_owner: Callable[[int], Sequence[FaultLine]],
    ) -> None:
        self.rows = rows_by(healthy.spans.recording)
        self._healthy, self._features, self._lines_of_owner = healthy, features, cache(lines_of_owner)
        self._strata = np.array([strata[rows[0]] for rows in self.rows])
        power = np.square(healthy.quality.rms[:, tells_motion(healthy.inputs.sensors)].astype(float))
        self._power = np.array([power[rows].mean(axis=0) for rows in self.rows]) + 1e-30
        self._loudest = np.array([power[rows].max(axis=0) for rows in self.rows]) + 1e-30
        self._sustained = np.array([sustained(power[rows], healthy.spans.take(rows)) for rows in self.rows])
        kurtosis = healthy.quality.kurtosis[:, tells_motion(healthy.inputs.sensors)]
        self._kurtosis = np.maximum([np.median(kurtosis[rows], axis=0) for rows in self.rows], 1)
        self._examined: set[int] = set()

    def lines(self, number: int) -> Sequence[FaultLine]:
        assert self._healthy.owners is not None
        self._examined.add(number)
        return self._lines_of_owner(int(self._healthy.owners[self.rows[number][0]]))

    def level(self, number: int, reference: np.ndarray) -> Level:
        """Over the usual one of the ``reference`` recordings."""
        power, kurtosis = (
            np.quantile(one[reference], 0.5, axis=0, method="lower") for one in (self._power, self._kurtosis)
        )
        impulsive = (self._kurtosis[number] >= Settings.impacts * kurtosis).any()
        return Level(float(worst_db(self._power[[number]] / power)[0]), impulsive=bool(impulsive))

    def stratum_of(self, number: int) -> np.ndarray:
        return np.flatnonzero(self._strata == self._strata[number])

    def too_loud(self) -> Iterator[tuple[int, Finding]]:
        """Those at the danger level over their peers, as a whole or in a part. A loud part that many have is normal."""
        rating = Rating(Settings())
        for peers in rows_by(self._strata):
            reference = self._reference(peers, rating)
            if not len(reference):
                continue
            loudest = np.quantile(self._loudest[reference], 1 - LASTING_SHARE, axis=0, method="nearest")
            parts_db = worst_db(self._sustained / loudest)
            # Only a recording that is louder than the quietest by the lesser of the danger levels can be in danger.
            rises_db = np.maximum(worst_db(self._power[peers] / self._power[peers].min(axis=0)), parts_db[peers])
            for number in peers[rises_db >= rating.settings.impacts_db].tolist():
                if finding := rating.finding(self.level(number, reference)) or rating.finding(Level(parts_db[number])):
                    yield number, finding

    def in_zone_d(self, danger_mm_s: float) -> Iterator[tuple[int, Finding]]:
        """Those whose velocity is past this."""
        healthy, settings = self._healthy, Settings(danger_mm_s=danger_mm_s)
        channels, factors = indicated_channels(healthy.inputs.sensors)
        scorer = velocity_scorer(healthy.inputs, channels, (), settings) if danger_mm_s < np.inf else None
        if scorer is None:
            return
        indicators = WindowIndicators.of(healthy, channels, factors, scorer(healthy.samples, healthy), settings)
        rating = Rating(settings)
        for number, rows in enumerate(self.rows):
            if finding := rating.finding(Level(velocity_mm_s=indicators.velocity_mm_s(rows))):
                yield number, finding

    def _reference(self, peers: np.ndarray, rating: Rating) -> np.ndarray:
        """The peers that show the usual level; none if they are too few to.

        A machine that is visited, or that rose to the danger level and stayed there, is judged by how it began.
        """
        times = np.array([self._healthy.spans.time[self.rows[number][0]] for number in peers])
        in_order = peers[np.argsort(times, kind="stable")]
        if are_visits(times):
            return peers[first_visit(times)]
        if len(peers) < 2 * _FEWEST_PEERS or not np.isfinite(times).all() or np.ptp(times) == 0:
            return peers if len(peers) >= _FEWEST_PEERS else peers[:0]
        first, later_half = in_order[:_FEWEST_PEERS], in_order[len(peers) // 2 :]
        return first if all(rating.finding(self.level(number, first)) for number in later_half) else peers

    def with_own_lines(self, among: list[int]) -> Iterator[tuple[int, Finding]]:
        """Those with a clear line that many of the others lack. All are examined only if a few differ."""
        chosen = self._representatives(among) if among else []
        if all(shares_line(self.lines(other), line) for one in chosen for line in self._clear(one) for other in chosen):
            return
        chosen = sorted({*chosen, *among[:: math.ceil(len(among) / _MOST_EXAMINED)]})
        findings = {}
        for number in chosen:
            for line in reversed(self._clear(number)):
                # A tone grows with the speed, so only the same conditions can show it to be new.
                others = chosen if line.is_impacts else np.intersect1d(chosen, self.stratum_of(number))
                if np.mean([not shares_line(self.lines(other), line) for other in others]) >= LASTING_SHARE:
                    findings[number] = line_finding(line)
        for number in among:
            nearest = number if number in chosen else chosen[int(self._distances(number)[chosen].argmin())]
            if nearest in findings:
                yield number, findings[nearest]

    def shared_lines(self, learned: list[int]) -> tuple[KnownLine, ...]:
        """The lines of the learned recordings that were examined. The user is told of one that is clear."""
        found = [line for number in learned if number in self._examined for line in self.lines(number)]
        known: list[KnownLine] = []
        for line in sorted(found, key=lambda line: not line.clear):
            if has_line(known, line):
                continue
            known.append(KnownLine.of(line))
            if line.clear:
                logging.getLogger("judder").warning(
                    "The healthy recordings share a sign of damage: %s. It is learned as normal, so have it checked.",
                    line_finding(line),
                )
        return tuple(known)

    def _clear(self, number: int) -> list[FaultLine]:
        return [line for line in self.lines(number) if line.clear]

    def _representatives(self, among: list[int]) -> list[int]:
        """A few, so that each of the others is like one of them. Each is the furthest from those before it."""
        chosen = among[:1]
        nearest = self._distances(among[0])[among]
        while len(chosen) < _MOST_REPRESENTATIVES and nearest.max() > _ALIKE_SIGMAS:
            chosen.append(among[int(nearest.argmax())])
            nearest = np.minimum(nearest, self._distances(chosen[-1])[among])
        return chosen

    def _distances(self, number: int) -> np.ndarray:
        """From one recording to each: the largest difference of a feature."""
        return np.abs(self._places - self._places[number]).max(axis=1)

    @cached_property
    def _places(self) -> np.ndarray:
        """Each recording's mean features, in units of their scatter within a recording."""
        features = np.nan_to_num(self._features)
        means = np.array([features[rows].mean(axis=0) for rows in self.rows])
        within = np.sqrt(np.mean([features[rows].var(axis=0) for rows in self.rows], axis=0))
        # With one window a recording there is no such scatter, and that between the recordings stands in.
        scatter = np.where(within > 0, within, robust_sigma(means, axis=0))
        return means / np.where(scatter > 0, scatter, np.inf)
