"""The samples around an alarm, and those that are kept to learn from."""

import json
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from judder.assessors.batches import judge_all
from judder.data import ReadOptions, Recording, Tags
from judder.data.readers.memory import Memory
from judder.fleet.watched import LoadedModel
from judder.live.intake.payload import frames
from judder.model.stream import StreamHeader
from judder.signal.speeds import SAME_SPEED
from judder.times import local_time
from judder.verdicts.status import Status
from judder.verdicts.verdict import stated
from judder.windows.inputs import Inputs

MOST_VALUES = 1 << 20
LONGEST_S = 30.0


@dataclass(frozen=True, eq=False)
class Waveform:
    """Gap-free samples as they came, with the model that judged them."""

    samples: np.ndarray
    time_s: float
    header: StreamHeader
    tags: Tags
    loaded: LoadedModel | None

    @classmethod
    def in_recording(cls, recording: Recording, time_s: float, loaded: LoadedModel | None) -> Self:
        """The part around the worst window of a selected recording, whose file begins at ``time_s``."""
        if loaded is None:
            return cls.opening(recording, time_s)
        rate, worst_s = recording.require_rate(), _worst_first(judge_all(loaded.model.judge, recording).columns())[0]
        segment = next(s for s in recording.segments if s.end_s(rate) > worst_s)
        length_s = kept_length(len(recording.channels), rate, loaded) / rate
        start_s = max(segment.start_s, min(worst_s - length_s / 2, segment.end_s(rate) - length_s))
        samples = recording.part(start_s, min(start_s + length_s, segment.end_s(rate))).samples()
        header = StreamHeader(recording.name, rate, recording.channels, recording.named)
        return cls(samples, time_s + start_s, header, recording.tags, loaded)

    @classmethod
    def opening(cls, recording: Recording, time_s: float) -> Self:
        """The start of the longest gap-free part of a recording that has no model."""
        rate, segment = recording.require_rate(), max(recording.segments, key=lambda one: one.stop - one.start)
        end_s = min(segment.start_s + MOST_VALUES // len(recording.channels) / rate, segment.end_s(rate))
        header = StreamHeader(recording.name, rate, recording.channels, recording.named)
        return cls(
            recording.part(segment.start_s, end_s).samples(), time_s + segment.start_s, header, recording.tags, None
        )

    def within(self, start_s: float, end_s: float, most_values: int) -> Self | None:
        """What lies between two times, cut to its middle if that is too long. None if that cannot be judged."""
        rate, window_s = self.header.sample_rate, self.loaded.model.inputs.window_s if self.loaded else 0
        first, stop = (np.clip(round((at - self.time_s) * rate), 0, self.samples.shape[1]) for at in (start_s, end_s))
        length = min(stop - first, max(most_values // len(self.samples), math.ceil(2 * window_s * rate)))
        first += (stop - first - length) // 2
        part = replace(self, samples=self.samples[:, first : first + length], time_s=self.time_s + first / rate)
        return part if length >= max(round(window_s * rate), 1) else None

    def stored(self) -> tuple[str, bytes]:
        """The header as JSON, and the samples."""
        return json.dumps(self._described()), self.samples.astype("<f4").T.tobytes()

    def _described(self) -> dict[str, Any]:
        return {
            "time_s": self.time_s,
            "sample_rate": self.header.sample_rate,
            "channels": [channel.name for channel in self.header.channels],
            "units": [channel.unit for channel in self.header.channels],
            "named": self.header.named,
            "conditions": stated(self.tags),
            "machine": str(self.tags.machine.absolute()) if self.tags.machine else None,
            "class": self.tags.machine_class,
        }

    def recording(self, name: str) -> Recording:
        text, samples = self.stored()
        return stored_recording(self.tags.asset, name, json.loads(text), samples)


@dataclass(frozen=True, eq=False)
class KeptReadings(Waveform):
    """The readings of one verdict. They need not be evenly spaced, so each has its time from ``time_s``."""

    offsets_s: np.ndarray

    def within(self, start_s: float, end_s: float, most_values: int) -> Self:
        most = max(most_values // len(self.samples), 1)
        return replace(self, samples=self.samples[:, :most], offsets_s=self.offsets_s[:most])

    def _described(self) -> dict[str, Any]:
        return super()._described() | {"offsets_s": self.offsets_s.round(3).tolist()}


def stored_recording(asset: str | None, name: str, header: dict[str, Any], samples: bytes) -> Recording:
    """A waveform as the store holds it. Its time is added to the ``name``."""
    time, values = local_time(header["time_s"]), frames(samples, "float32", len(header["channels"]))
    name, tags = f"{name} of {time:%Y-%m-%d %H:%M:%S}", _tags_in(header) | {"asset": asset, "time": time}
    channels = header["channels"] if header["named"] else None
    if "offsets_s" in header:
        return _of_readings(Memory(values, channels, header["units"]), header["sample_rate"], name, tags)
    return Recording(
        values, sample_rate=header["sample_rate"], channels=channels, units=header["units"], name=name, **tags
    )


def with_names_of(inputs: Inputs, stored: Recording) -> Recording:
    """A stream's unnamed channels get the names that the model, and so its alarms, call them by."""
    if stored.named or not inputs.named:
        return stored
    stored = inputs.select(stored)
    names, units = [one.name for one in stored.channels], [one.unit for one in stored.channels]
    for row, ours in zip(inputs.wire(stored).rows, inputs.used, strict=True):
        names[row] = ours.name
    rate, tags = stored.require_rate(), vars(stored.tags)
    return Recording(stored.samples(), sample_rate=rate, channels=names, units=units, name=stored.name, **tags)


def readings_table(asset: str, excerpts: Sequence[tuple[dict[str, Any], bytes]]) -> Recording:
    """Stored readings as one table, in the order of time. A channel that an excerpt lacks has empty cells."""
    alike: dict[tuple[str, ...], list[np.ndarray]] = {}
    for header, samples in excerpts:
        pairs = zip(header["channels"], header["units"], strict=True)
        headings = tuple(f"{name} [{unit}]" if unit else name for name, unit in pairs)
        times_s = header["time_s"] + np.array(header["offsets_s"])
        alike.setdefault(headings, []).append(np.vstack([times_s, frames(samples, "float32", len(headings))]))
    parts = [pd.DataFrame(np.hstack(blocks).T, columns=["time", *headings]) for headings, blocks in alike.items()]
    table = pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)
    table["time"] = pd.to_datetime(table["time"], unit="s", utc=True)
    return _of_readings(Memory(table, None, None), None, asset, _tags_in(excerpts[-1][0]) | {"asset": asset})


def _of_readings(values: Memory, sample_rate: float | None, name: str, tags: dict[str, Any]) -> Recording:
    recording = Recording.in_file(values, ReadOptions(sample_rate, readings=True), name=name)
    recording.tags = Tags.of(**tags)
    return recording


def _tags_in(header: dict[str, Any]) -> dict[str, Any]:
    machine = header["machine"]
    known = {"machine": machine if machine and Path(machine).is_file() else None, "machine_class": header.get("class")}
    return known | header["conditions"]


def kept_length(channels: int, sample_rate: float, loaded: LoadedModel) -> int:
    """How many samples of each channel are kept: never fewer than the model can judge."""
    windows = math.ceil(2 * loaded.model.inputs.window_s * sample_rate)
    return max(windows, min(MOST_VALUES // channels, round(LONGEST_S * sample_rate)))


def _worst_first(windows: dict[str, np.ndarray]) -> np.ndarray:
    """The middles of the windows: anomalous ones first, and the highest score first."""
    order = np.lexsort((-np.nan_to_num(windows["score"]), windows["status"] != Status.ANOMALOUS))
    return (windows["start_s"] + windows["end_s"])[order] / 2


class Piece(NamedTuple):
    start_s: float
    samples: np.ndarray
    tags: Tags
    run: int
    """Pieces with the same number follow each other without a gap."""


class SampleBuffer:
    """The latest samples of a stream."""

    def __init__(self, sample_rate: float) -> None:
        self._rate, self._length = sample_rate, 0
        self._pieces: deque[Piece] = deque()

    def add(self, piece: Piece, keep: int) -> None:
        """Append a piece, and forget all but about ``keep`` samples before it."""
        while self._pieces and self._length - self._pieces[0].samples.shape[1] >= keep:
            self._length -= self._pieces.popleft().samples.shape[1]
        self._pieces.append(piece)
        self._length += piece.samples.shape[1]

    def clear(self) -> None:
        self._pieces.clear()
        self._length = 0

    def around_worst(self, windows: dict[str, np.ndarray], length: int) -> Piece | None:
        """At most ``length`` samples around the worst window still in the buffer, with no gap or change of speed."""
        for at_s in _worst_first(windows):
            for index, piece in enumerate(self._pieces):
                if 0 <= at_s - piece.start_s < piece.samples.shape[1] / self._rate:
                    run = self._steady_run(index)
                    samples = np.hstack([one.samples for one in run])
                    middle = round((at_s - run[0].start_s) * self._rate)
                    start = max(0, min(middle - length // 2, samples.shape[1] - length))
                    start_s = run[0].start_s + start / self._rate
                    return piece._replace(start_s=start_s, samples=samples[:, start : start + length])
        return None

    def _steady_run(self, index: int) -> list[Piece]:
        """The pieces around one that join it with no gap and no change of speed."""
        pieces = list(self._pieces)
        run, rpm = pieces[index].run, pieces[index].tags.rpm or 0

        def steady(piece: Piece) -> bool:
            return piece.run == run and math.isclose(piece.tags.rpm or 0, rpm, rel_tol=SAME_SPEED)

        before = list(takewhile(steady, reversed(pieces[:index])))
        return [*reversed(before), *takewhile(steady, pieces[index:])]
