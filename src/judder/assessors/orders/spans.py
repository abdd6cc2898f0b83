"""Reading whole recordings as the analysis spans over which strokes are compared."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from judder.assessors.batches import judged_batches
from judder.assessors.judge import Judge
from judder.assessors.orders.history import TracedWindow, is_due, runs_of, traced_windows
from judder.assessors.orders.settings import Settings
from judder.assessors.orders.view import SpanAverage, View
from judder.assessors.screen.assessor import Screen
from judder.data import Recording
from judder.data.channels import listing
from judder.messages import Remedy
from judder.progress import track

CHANCE_SIGMAS = 3.0
"""An analysis searches so many places that a healthy span is taken to reach at least this many standard deviations."""
_MOST_SPANS = 24


class AnalysisSpan(NamedTuple):
    recording: Recording
    analyses: list[SpanAverage]
    """The last is of the whole span."""


def sampled_spans(
    judge: Judge, recordings: Sequence[Recording], view: View, sensors: np.ndarray, span: int
) -> list[tuple[Recording, list[TracedWindow]]]:
    """The first spans in which the drive runs, of recordings spread over all."""

    def spans_of(recording: Recording) -> Iterator[list[TracedWindow]]:
        batches = judged_batches(judge.only(Screen), recording)
        every = (one for windows, found in batches for one in traced_windows(view, sensors, windows, found.assessments))
        while own := list(islice(every, span)):
            if 2 * len(own) >= span and any(one.usable for one in own):
                yield own

    chosen = recordings[:: math.ceil(len(recordings) / _MOST_SPANS) or 1]
    return [
        (recording, own)
        for recording in track(chosen, "Comparing strokes")
        for own in islice(spans_of(recording), _MOST_SPANS // len(chosen))
    ]


def analysed_spans(
    view: View, found: list[tuple[Recording, list[TracedWindow]]], span: int, settings: Settings
) -> list[AnalysisSpan]:
    """Each span is analysed as often as in scoring, as its worst analysis decides there."""
    spans = []
    for recording, own in found:
        ends = [end for end in range(1, len(own) + 1) if end == len(own) or is_due(end, span, settings.analyses)]
        each_runs = filter(None, (runs_of(own[:end], settings.gap_share) for end in ends))
        if measured := list(filter(None, map(view.measure, each_runs))):
            spans.append(AnalysisSpan(recording, measured))
    return spans


def tell_unlike(recordings: Iterable[Recording], remedy: Remedy) -> None:
    """Warn of any recordings that were given as healthy and are not used."""
    if names := sorted({one.name for one in recordings}):
        message = "Left out of the comparison of strokes, as unlike the other healthy recordings: %s. %s"
        logging.getLogger("judder").warning(message, listing(names), remedy)
