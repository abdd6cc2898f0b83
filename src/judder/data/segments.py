"""Gap-free stretches of a recording."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Segment(NamedTuple):
    """Rows ``start`` up to ``stop`` of the file. The first is ``start_s`` from the file's start, gaps counted."""

    start: int
    stop: int
    start_s: float

    def end_s(self, sample_rate: float) -> float:
        return self.start_s + (self.stop - self.start) / sample_rate

    def rows(self, start: int, stop: int, sample_rate: float | None) -> "Segment":
        """The part between two rows. Without a rate, only the time of the first row is known."""
        skipped = start - self.start
        return Segment(start, stop, self.start_s + (skipped / (sample_rate or math.nan) if skipped else 0.0))


def without_rows(
    segments: Sequence[Segment], holes: Iterable[tuple[int, int]], sample_rate: float | None
) -> list[Segment]:
    """What is left when ranges of rows, which may overlap, are taken out."""
    pending = sorted(holes, reverse=True)
    kept = []
    row = 0
    for segment in segments:
        row = max(row, segment.start)
        while pending and pending[-1][0] < segment.stop:
            start, stop = pending.pop()
            if start > row:
                kept.append(segment.rows(row, start, sample_rate))
            row = max(row, stop)
        if row < segment.stop:
            kept.append(segment.rows(row, segment.stop, sample_rate))
    return kept


def within(segments: Sequence[Segment], spans_s: Sequence[tuple[float, float]], sample_rate: float) -> list[Segment]:
    """The samples inside any of the spans, which are in order. A span holds its start but not its end."""

    def row_at(segment: Segment, time_s: float) -> int:
        # The allowance keeps 1.2 s at 20 kHz on row 24,000, whichever way the product was rounded.
        offset = (time_s - segment.start_s) * sample_rate - 1e-3
        return segment.start + math.ceil(min(max(offset, 0), segment.stop - segment.start))

    kept = []
    i = j = 0
    while i < len(segments) and j < len(spans_s):
        start, stop = (row_at(segments[i], time_s) for time_s in spans_s[j])
        if stop > start:
            kept.append(segments[i].rows(start, stop, sample_rate))
        if segments[i].end_s(sample_rate) <= spans_s[j][1]:
            i += 1
        else:
            j += 1
    return kept
