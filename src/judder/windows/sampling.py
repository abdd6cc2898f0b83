"""A seeded, bounded sample of windows from any amount of recordings."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judder.data import Recording
from judder.data.identity import distinct_names
from judder.progress import track
from judder.times import with_zone
from judder.windows.conditions import Conditions, fault_orders
from judder.windows.inputs import Inputs
from judder.windows.splits import Spans
from judder.windows.windower import Windower, check_length
from judder.windows.windows import Windows

MAX_BYTES = 96 << 20


def collect(
    recordings: Sequence[Recording],
    labels: Sequence[str],
    inputs: Inputs,
    *,
    wanted: int = 2000,
    most_overlap: int = 8,
    stride: int | None = None,
    max_bytes: int = MAX_BYTES,
    seed: int = 0,
) -> Windows:
    """Cut labelled recordings into about ``wanted`` windows, as far as overlap and ``max_bytes`` allow.

    Where there are too many, the labels with the most are thinned first. A ``stride`` that is given is kept.
    """
    recordings = [inputs.select(recording) for recording in recordings]
    for recording in recordings:
        check_length(recording, inputs)
    lengths = np.array([recording.duration_s * inputs.sample_rate for recording in recordings])
    room = 2 * wanted if stride is None else math.inf
    room = min(room, max(64, max_bytes // (4 * inputs.window * len(inputs.sensors))))
    stride = stride or _stride(lengths.sum(), inputs.window, min(wanted, room), most_overlap)
    counts = pd.Series(np.maximum(lengths - inputs.window, 0) // stride + 1).groupby(list(labels)).sum()
    shares = (_fair_share(counts.to_numpy(), room) / counts).clip(upper=1)
    samples = np.empty((int((shares * counts).sum()) + len(counts) + 1, len(inputs.sensors), inputs.window), np.float32)
    # Evenly spaced with a random start, so that the count is known beforehand and no stretch is missed.
    rng = np.random.default_rng(seed)
    owed = {label: rng.random() for label in counts.index}
    orders = [fault_orders(recording.tags.machine) for recording in recordings]
    lines = list(dict.fromkeys(name for own in orders for name in own))
    pieces, owners = [], list[int]()
    for index, (recording, label) in enumerate(zip(track(recordings, "Reading"), labels, strict=True)):
        stated = Conditions.stated(recording.tags, orders[index]).with_orders(lines)
        for batch in Windower(inputs, recording, stated, stride).batches(recording):
            due = np.floor(owed[label] + shares[label] * np.arange(len(batch) + 1))
            owed[label] = (owed[label] + shares[label] * len(batch)) % 1
            kept = np.flatnonzero(np.diff(due))[: len(samples) - len(owners)]
            samples[len(owners) : len(owners) + len(kept)] = batch.samples[kept]
            owners += [index] * len(kept)
            # The samples are gathered in place, or they would be in memory twice.
            pieces.append(replace(batch, samples=batch.samples[..., :0], joints=None).take(kept))
    numbers, names = np.array(owners), np.array(distinct_names(recordings), object)
    windows = replace(Windows.concatenate(pieces), samples=samples[: len(owners)], labels=np.array(labels)[numbers])
    return replace(windows, spans=_spans(windows, recordings, numbers), names=names[numbers], owners=numbers)


def _stride(total: float, window: int, wanted: float, most_overlap: int) -> int:
    """The window divided by a power of two, so that the windows which scoring would cut are among those cut."""
    overlap = 1
    while overlap < most_overlap and window % (2 * overlap) == 0 and total / window * overlap * 1.5 < wanted:
        overlap *= 2
    return window // overlap


def _fair_share(counts: np.ndarray, room: float) -> float:
    """The largest cap on each count under which they fit in ``room``."""
    for done, count in enumerate(np.sort(counts)):
        if count > (share := room / (len(counts) - done)):
            return share
        room -= count
    return math.inf


def _spans(windows: Windows, recordings: Sequence[Recording], index: np.ndarray) -> Spans:
    """Rows of one file, and copies of it, are one source; sources tied by a ``recording`` tag are one recording."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def tied(*keys: tuple[np.ndarray, Sequence[object] | np.ndarray]) -> np.ndarray:
        pairs = [(owners, pd.Series(owners).groupby(key).transform("first").to_numpy()) for owners, key in keys]
        ends = tuple(np.concatenate(side) for side in zip(*pairs, strict=True))
        graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(recordings),) * 2)
        return connected_components(graph, directed=False)[1][index].astype(int)

    varied = (windows.quality.stuck == 0).any(axis=1)
    # Padding and dropouts are the same in any file.
    same_data = index[varied], windows.fingerprints()[varied]
    every = np.arange(len(recordings))
    same_file = every, pd.factorize(np.array([r.source for r in recordings], object))[0]
    same_tag = every, [f"tag {r.tags.recording}" if r.tags.recording else str(i) for i, r in enumerate(recordings)]
    times = np.array([with_zone(r.time).timestamp() if r.time else np.nan for r in recordings])
    source, recording = tied(same_file, same_data), tied(same_file, same_data, same_tag)
    return replace(windows.spans, source=source, recording=recording, time=times[index])
