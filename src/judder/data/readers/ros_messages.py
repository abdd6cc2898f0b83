"""Tables from ROS messages, whether a bag or a text export holds them."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from judder.data.limits import check_channels
from judder.data.readers.base import Table, Values
from judder.errors import InputError
from judder.spill import Spill

JOINT_FIELDS = ("position", "velocity", "effort")
_BLOCK_ROWS = 4096


class _Rows:
    """The rows of one table. All but the last few wait in a temporary file."""

    def __init__(self, width: int) -> None:
        self._spill, self._spilled = Spill(width, np.float64), 0
        self._latest = np.empty((width, _BLOCK_ROWS))
        self.count = 0

    def append(self, row: Sequence[float]) -> None:
        if self.count - self._spilled == _BLOCK_ROWS:
            if not self._spill.append(self._latest):
                raise InputError("there is no room for its samples in the temporary folder. Free some space there.")
            self._spilled = self.count
        self._latest[:, self.count - self._spilled] = row
        self.count += 1

    def read(self, start: int, stop: int) -> Iterator[Values]:
        yield from self._spill.read(start, stop)
        first, last = max(start - self._spilled, 0), min(stop, self.count) - self._spilled
        if first < last:
            yield self._latest[:, first:last]


class Messages:
    """Sorts messages into a table for each topic and, within a topic, for each set of joints.

    A ``JointState`` may list its joints in any order, and an arm and its gripper may take turns on one topic.
    """

    def __init__(self) -> None:
        self._joints: dict[tuple[str, frozenset[str]], tuple[list[str], _Rows]] = {}
        self._accelerations: dict[str, _Rows] = {}
        self._columns = 0

    def add_joint_state(self, topic: str, time_s: float, names: list[str], fields: Sequence[Sequence[float]]) -> None:
        """``fields`` are the ``JOINT_FIELDS``. One that lacks a value for each name is missing."""
        key = topic, frozenset(names)
        if not names or len(key[1]) < len(names):
            return
        if key not in self._joints:
            self._joints[key] = names, self._new_rows(len(JOINT_FIELDS) * len(names))
        known, rows = self._joints[key]
        order = [names.index(name) for name in known]
        row = [time_s]
        for values in fields:
            row += [values[place] for place in order] if len(values) == len(names) else [math.nan] * len(names)
        rows.append(row)

    def add_acceleration(self, topic: str, time_s: float, x: float, y: float, z: float) -> None:
        if topic not in self._accelerations:
            self._accelerations[topic] = self._new_rows(3)
        self._accelerations[topic].append((time_s, x, y, z))

    def tables(self, time: datetime | None = None) -> list[Table]:
        """With the channel names that PlotJuggler gives. ``time`` stands in where the stamps are no dates."""
        tables = []
        for (topic, _), (joints, rows) in self._joints.items():
            table = _table([f"{topic}/{joint}/{field}" for field in JOINT_FIELDS for joint in joints], None, rows, time)
            has_effort = np.isfinite(next(rows.read(0, _BLOCK_ROWS))[-len(joints) :]).any()
            table.weight = len(joints) if has_effort else len(joints) / 2
            tables.append(table)
        for topic, rows in self._accelerations.items():
            tables.append(_table([f"{topic}/linear_acceleration/{axis}" for axis in "xyz"], "m/s²", rows, time))
        return tables

    def joint_names(self) -> list[list[str]]:
        """Those of the first ``tables``, in the order of their columns."""
        return [names for names, _ in self._joints.values()]

    def _new_rows(self, signals: int) -> _Rows:
        self._columns += signals
        check_channels(self._columns)
        return _Rows(1 + signals)


def _table(names: list[str], unit: str | None, rows: _Rows, time: datetime | None) -> Table:
    return Table(["time", *names], ["s", *[unit] * len(names)], rows.read, rows.count, time=time, time_first=True)
