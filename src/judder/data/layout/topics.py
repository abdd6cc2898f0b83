"""Tables in which several topics share a time column, and each row fills the columns of only some."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from judder.data.channels import Channel
from judder.data.layout.columns import ColumnGroup
from judder.data.readers.base import Table, Values, trimmed
from judder.data.roles import joint_signal


def split_topics(table: Table, head: Values, columns: ColumnGroup) -> list[Table]:
    """A table for each set of columns that are filled together; none if the rows are all one record's.

    Parameters
    ----------
    table : Table
        As the reader gave it.
    head : array of shape (columns, n)
        Its first rows.
    columns : ColumnGroup
        What those rows show of its clock and its signals.

    Returns
    -------
    list of Table
        Each has the columns that every row fills, its own columns, and only its own rows.
    """
    filled = np.isfinite(head[: len(table.names)])
    always = np.asarray(filled.all(axis=1))
    if not columns.clock or always[columns.signals].any():
        return []
    topics: list[list[int]] = []
    for column in np.flatnonzero(~always).tolist():
        if topic := next((one for one in topics if _together(filled[one[0]], filled[column])), None):
            topic.append(column)
        else:
            topics.append([column])
    rows = [filled[topic].any(axis=0) for topic in topics]
    if max(own.sum() for own in rows) == np.any(rows, axis=0).sum():
        return []
    shared = np.flatnonzero(always).tolist()

    def read(topic: list[int], start: int, stop: int) -> Iterator[Values]:
        blocks = table.read(0, sys.maxsize)
        return trimmed(
            (block[shared + topic][:, np.isfinite(block[topic]).any(axis=0)] for block in blocks), start, stop
        )

    tables = []
    for topic, own in zip(topics, rows, strict=True):
        names, units = [table.names[i] for i in shared + topic], [table.units[i] for i in shared + topic]
        signals = [found.signal for name in names if (found := joint_signal(Channel(name)))]
        weight = 2 * signals.count("position") or float(own.mean())
        own_rows = partial(read, topic)
        tables.append(replace(table, names=names, units=units, read=own_rows, n_rows=None, texts=[], weight=weight))
    return tables


def _together(one: Values, other: Values) -> bool:
    """Whether two columns are filled in mostly the same rows."""
    return bool(2 * np.sum(one & other) >= np.sum(one | other) > np.sum(one ^ other) or not (one.any() or other.any()))
