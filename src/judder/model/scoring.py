"""Scoring recordings into a table."""

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from judder.data import Recording
from judder.errors import InputError
from judder.model.sampling import check_length
from judder.model.stream import Stream
from judder.model.verdicts import BAD_SHARE, Verdicts, joined, reduce_windows
from judder.model.windower import Batch
from judder.progress import track

if TYPE_CHECKING:
    from judder.model.model import Model

_TAGS = ("label", "asset", "recording", "rpm", "load", "temperature", "program")


def judged_batches(model: "Model", recording: Recording) -> Iterator[tuple[Batch, Verdicts]]:
    """A recording's windows with their verdicts, a block at a time."""
    recording = model.inputs.select(recording)
    stream = Stream(model, recording, recording.tags)
    check_length(recording, model.inputs)
    return stream.batches(recording)


def score_recordings(model: "Model", recordings: Sequence[Recording], *, windows: bool) -> pd.DataFrame:
    """A row for each recording or window. One that cannot be read gets a row too, and costs the others nothing."""
    results = [_score(model, recording, windows) for recording in track(recordings, "Scoring")]
    counts = [len(verdicts["status"]) for verdicts, _ in results]
    names = ["start_s", "end_s", "score", "limit", "status", "fault"]
    names += [f"p_{label}" for label in model.labels]
    names = list(dict.fromkeys(names + [name for verdicts, _ in results for name in verdicts]))
    table = pd.DataFrame(
        {
            name: np.concatenate([v.get(name, np.full(n, np.nan)) for (v, _), n in zip(results, counts, strict=True)])
            for name in sorted(names, key=lambda name: name in ("reason", "position"))
        }
    )
    owners = np.repeat(np.arange(len(recordings)), counts)
    table.insert(0, "path", np.array([recording.name for recording in recordings], object)[owners])
    given = pd.DataFrame([given for _, given in results]).iloc[owners].reset_index(drop=True)
    for name in given:
        free = name
        while free in table or str(free).startswith(("p_", "share_")) or (free != name and free in given):
            free = f"input_{free}"
        table[free] = given[name]
    return table


def _score(model: "Model", recording: Recording, windows: bool) -> tuple[Verdicts, dict[str, Any]]:
    """The verdicts, and what the user said about the recording."""
    tags = recording.tags
    given = {name: getattr(tags, name) for name in (*_TAGS, "time") if getattr(tags, name) is not None}
    recording, gapped = model.inputs.select(recording), ""
    try:
        given |= {"time": recording.time} if recording.time else {}
        gapped = _gapped(model, recording)
        verdicts = joined([verdicts for _, verdicts in judged_batches(model, recording)])
    except InputError as error:
        status = "bad_signal" if gapped else "unreadable"
        return _one_row({"status": status, "fault": "", "reason": gapped or str(error)}), given | tags.extra
    for notice in recording.notices:
        logging.getLogger("judder").info("%s: %s", recording.name, notice)
    if not windows:
        verdict = reduce_windows(model, verdicts) | {"start_s": recording.start_s, "end_s": recording.end_s}
        if gapped and verdict["status"] != "anomalous":
            verdict |= {"status": "bad_signal", "fault": "", "reason": gapped}
        verdicts = _one_row(verdict)
    return verdicts, given | tags.extra


def _gapped(model: "Model", recording: Recording) -> str:
    """Names the channels of the model that miss too many values."""
    ours = {channel.name for channel in model.inputs.used}
    shares = {name: share for name, share in recording.missing.items() if name in ours or not model.inputs.named}
    return ", ".join(f"{name} has gaps ({share:.0%} missing)" for name, share in shares.items() if share > BAD_SHARE)


def _one_row(verdict: dict[str, Any]) -> Verdicts:
    return {name: np.array([value], object if isinstance(value, str) else float) for name, value in verdict.items()}
