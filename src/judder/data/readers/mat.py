"""MATLAB files, through SciPy. Version 7.3 is HDF5, and goes to that reader."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from judder.data.limits import check_loadable, check_tree
from judder.data.readers.base import Table
from judder.data.readers.tree import Place, Tree

_COMPRESSED = 15


def read_tables(path: Path) -> list[Table]:
    with path.open("rb") as file:
        version = matlab.matfile_version(file)[0]
        if version == 2:
            from judder.data.readers import hdf5

            return hdf5.read_tables(path)
        size = path.stat().st_size
        check_loadable(size, size)
        if version == 1:
            check_loadable(sum(_unpacked_sizes(path)), size)
        with warnings.catch_warnings(action="ignore"):
            variables = matlab.loadmat(file)
    tree = Tree(".")
    visited = count()

    def walk(place: Place, value: Any) -> None:
        check_tree(depth=len(place), items=next(visited))
        if isinstance(value, matlab.MatlabOpaque):
            tree.unusable.append("it has a MATLAB object, such as a table or timetable, which only MATLAB can open")
        elif not isinstance(value, np.ndarray) or isinstance(value, matlab.MatlabFunction):
            return
        elif value.dtype == object and value.size > 1 and all(_is_text(item) for item in value.flat):
            tree.add_setting(place[:-1], place[-1], [item.item() for item in value.flat])
        elif value.dtype.names or value.dtype == object:
            for i, item in enumerate(value.ravel(order="F"), start=1):
                here = place if value.size == 1 else (*place[:-1], f"{place[-1]}({i})")
                for name in value.dtype.names or ():
                    walk((*here, name), item[name])
                if not value.dtype.names:
                    walk((*here, "cell"), item)
        else:
            tree.add(place, value)

    for name, value in variables.items():
        if not name.startswith("__"):
            walk((name,), value)
    return tree.tables()


def _is_text(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind == "U" and item.size == 1


def _unpacked_sizes(path: Path) -> Iterator[int]:
    """The size that each compressed variable declares, which SciPy would allocate unasked."""
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(128).endswith(b"IM") else ">II")
        while len(header := file.read(tag.size)) == tag.size:
            kind, size = tag.unpack(header)
            following = file.tell() + size
            if kind == _COMPRESSED:
                size = tag.unpack(zlib.decompressobj().decompress(file.read(4096), tag.size))[1]
            yield size
            file.seek(following)
