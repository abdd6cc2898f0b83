"""What was read from each file, and what looks wrong with it."""

from typing import Any

import numpy as np

from judder.data.channels import listing
from judder.data.discovery.finding import Data, find_recordings
from judder.data.options import ReadOptions
from judder.data.readings.kinds import CONDITIONS, JUDGED, kind_of
from judder.data.readings.log import holds_readings, read_log
from judder.data.recording import BLOCK_SIZE, Recording
from judder.data.roles import assign_roles
from judder.data.units import sensor_kind
from judder.errors import InputError
from judder.keywords import takes
from judder.messages import Message, Reader, Remedy
from judder.progress import track
from judder.signal.quality import CLIPPED_SAMPLES, CLIPPED_SHARE, measure_quality
from judder.signal.windows import sliding_windows

_WINDOW = 4096
_FEWEST_LEVELS = 8
# A coarse converter repeats values, so only a long run of one is a sign.
_STUCK_SHARE = 0.1


@takes(ReadOptions)
def inspect(data: Data, **options: Any) -> list[dict[str, Any]]:
    """Show what is read from each file, and what looks wrong with it.

    Parameters
    ----------
    data : path, DataFrame, Recording, or a list of these
        Files, folders, glob patterns, manifests or recordings.
    **options
        How files are read: the options of ``judder.read``, such as ``sample_rate`` and ``channels``.

    Returns
    -------
    list of dict
        For each recording: ``path``, ``sample_rate`` in Hz, ``n_samples``, ``notices``, and ``channels`` with their
        ``name``, ``unit``, ``mean`` and ``std``. A file that cannot be read has the reason under ``error``.
    """
    return inspect_for(Reader.PYTHON, data, ReadOptions(**options))


def inspect_for(reader: Reader, data: Data, options: ReadOptions) -> list[dict[str, Any]]:
    """As ``inspect``, with notices and errors in this reader's words."""
    entries = []
    for recording in track(find_recordings(data, options), "Reading"):
        try:
            entries.append(_describe_readings(recording) if holds_readings(recording) else _describe(recording, reader))
        except InputError as error:
            empty: dict[str, Any] = {"sample_rate": None, "n_samples": 0, "channels": [], "notices": []}
            entries.append({"path": recording.name, **empty, "error": error.worded(reader)})
    return entries


def _describe_readings(recording: Recording) -> dict[str, Any]:
    log = read_log(recording)
    channels, unjudged, empty = [], [], []
    for channel, values in zip(log.channels, log.values[:, log.in_use], strict=True):
        known, kind = values[np.isfinite(values)], kind_of(channel, values)
        mean, std = (float(known.mean()), float(known.std())) if len(known) else (None, None)
        channels.append({"name": channel.name, "unit": channel.unit, "mean": mean, "std": std, "kind": kind.value})
        if kind not in JUDGED + CONDITIONS:
            unjudged.append(f"{channel.name} ({kind})")
        if len(known) < len(values):
            empty.append(f"{len(values) - len(known):,} in {channel.name}")
    notices = ["Each row is a reading, and not a sample of a waveform."]
    notices += [f"Not judged: {listing(unjudged)}."] if unjudged else []
    notices += [f"Empty cells take the last value for a while: {listing(empty)}."] if empty else []
    return {
        "path": recording.name,
        "sample_rate": 1 / log.step_s if log.step_s > 0 else None,
        "n_samples": int(log.in_use.sum()),
        "channels": channels,
        "notices": notices,
    }


def _measure(samples: np.ndarray) -> np.ndarray:
    """Per channel: the number of samples, their mean, variance and extremes, and how many are clipped and stuck."""
    count, length = samples.shape[1], min(_WINDOW, samples.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        shares = measure_quality(sliding_windows(samples, length=length, stride=length)).stuck
    stuck = np.where(shares >= _STUCK_SHARE, shares, 0).sum(axis=0) * length
    levels = samples.mean(axis=1, dtype=float), samples.var(axis=1, dtype=float), samples.min(1), samples.max(1)
    return np.array([np.full(len(samples), count), *levels, list(map(_piled_at_extremes, samples)), stuck])


def _piled_at_extremes(samples: np.ndarray) -> int:
    """Count clipped samples: those at an extreme far commoner than the next value, unlike a tone or a coarse ADC."""
    if np.count_nonzero((samples == samples.min()) | (samples == samples.max())) < CLIPPED_SAMPLES:
        return 0
    counts = np.unique(samples, return_counts=True)[1]
    if len(counts) < _FEWEST_LEVELS:
        return 0
    return sum(int(counts[end]) for end, inner in ((0, 1), (-1, -2)) if counts[end] > 3 * counts[inner])


def _describe(recording: Recording, reader: Reader) -> dict[str, Any]:
    size = max(_WINDOW, 4 * BLOCK_SIZE // len(recording.channels) // _WINDOW * _WINDOW)
    blocks = [_measure(block.samples) for block in recording.blocks(size)]
    counts, means, variances, lows, highs, clipped, stuck = np.stack(blocks, axis=1)
    lows, highs, clipped, stuck = lows.min(axis=0), highs.max(axis=0), clipped.sum(axis=0), stuck.sum(axis=0)
    overall = np.average(means, axis=0, weights=counts)
    stds = np.sqrt(np.average(variances + (means - overall) ** 2, axis=0, weights=counts)) * (highs > lows)
    roles, notices, count = assign_roles(recording.channels), recording.notice_messages, recording.n_samples
    for channel, *measured in zip(recording.channels, lows, highs, clipped, stuck, strict=True):
        sign = _sign_of_trouble(count, *measured)
        if sign and channel.name not in roles and sensor_kind(channel) != "temperature":
            notices.append(Message(f"{channel.name} {sign}."))
    if recording.sample_rate is None:
        notices.append(Message("No sample rate is stated.", Remedy("give_rate_of_file")))
    return {
        "path": recording.name,
        "sample_rate": recording.sample_rate,
        "n_samples": count,
        "channels": [
            {"name": channel.name, "unit": channel.unit, "mean": float(mean), "std": float(std)}
            for channel, mean, std in zip(recording.channels, overall, stds, strict=True)
        ],
        "notices": [notice.worded(reader) for notice in notices],
    }


def _sign_of_trouble(count: int, low: float, high: float, clipped: float, stuck: float) -> str | None:
    if high == low:
        return f"looks dead: every sample is {low:g}" if count > 1 else None
    if clipped >= max(CLIPPED_SAMPLES, CLIPPED_SHARE * count):
        return f"looks clipped: {clipped / count:.1%} of its samples are at the end of its range"
    return f"looks stuck: it holds one value for about {stuck:,.0f} samples" if stuck else None
