"""The latest windows of one source, over which strokes are compared. They are its analysis span."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from judder.assessors.assessment import Earlier
from judder.assessors.orders.view import Excess, Run, View
from judder.assessors.screen.assessor import Screening
from judder.verdicts.status import JUDGED
from judder.windows.windows import Windows


class TracedWindow(NamedTuple):
    """What is remembered of one window."""

    trace: Any
    usable: bool
    start_s: float
    end_s: float


def traced_windows(view: View, sensors: np.ndarray, windows: Windows, earlier: Earlier) -> Iterator[TracedWindow]:
    """A window is usable if it is running and familiar, and its sensors work."""
    usable = ~earlier[Screening].caveats.astype(bool)
    for assessment in earlier.values():
        usable &= [finding.status in JUDGED for finding in assessment.findings]
    traces = view.trace(windows.samples[:, sensors], windows.motion)
    return map(TracedWindow, traces, usable.tolist(), windows.spans.start_s.tolist(), windows.spans.end_s.tolist())


def runs_of(span: Iterable[TracedWindow], gap_share: float) -> list[Run]:
    """Cut at the gaps, without the runs that have no usable window."""
    traces, usable, start_s, end_s = zip(*span, strict=True)
    gaps_s = np.abs(np.subtract(start_s[1:], end_s[:-1]))
    after_gap = np.flatnonzero(gaps_s > gap_share * (end_s[0] - start_s[0])) + 1
    edges = [0, *after_gap.tolist(), len(traces)]
    return [Run(traces[a:b], np.array(usable[a:b])) for a, b in pairwise(edges) if any(usable[a:b])]


def is_due(count: int, span: int, analyses: int) -> bool:
    """Whether to analyse again after so many windows. One analysis falls on the end of the first whole span."""
    hop = math.ceil(span / analyses)
    return (count - span) % hop == 0 and 2 * count >= hop


@dataclass(eq=False)
class History:
    """The latest span of one source, and what the last analysis of it found."""

    windows: deque[TracedWindow]
    count: int = 0
    excess: Excess | None = None

    def add(self, window: TracedWindow) -> None:
        """It starts afresh when time goes back, and after a gap that is longer than a span."""
        if self.windows:
            gap = (window.start_s - self.windows[-1].end_s) / (window.end_s - window.start_s)
            if not -0.5 < gap < (self.windows.maxlen or 0):
                self.windows.clear()
                self.count, self.excess = 0, None
        self.windows.append(window)
        self.count += 1
