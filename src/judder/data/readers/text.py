"""Delimited text."""

from pathlib import Path

import pandas as pd

from judder.data.readers.arrow import frame_table
from judder.data.readers.base import Table


def read_tables(path: Path) -> list[Table]:
    return [frame_table(pd.read_csv(path))]
