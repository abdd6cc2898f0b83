"""One module per file format, each with ``read_tables(path) -> list[Table]``."""

import importlib
from contextlib import suppress
from pathlib import Path

from judder import entry_points
from judder.data.readers.base import Table
from judder.entry_points import Group
from judder.errors import InputError

READERS = {
    "judder.data.readers.text.delimited": (".csv", ".tsv", ".txt", ".dat", ".asc", ".prn", ".lvm", ".gz", ".zip"),
    "judder.data.readers.audio": (".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff"),
    "judder.data.readers.npy": (".npy", ".npz"),
    "judder.data.readers.parquet": (".parquet", ".pq"),
    "judder.data.readers.mat": (".mat",),
    "judder.data.readers.hdf5": (".h5", ".hdf5", ".hdf"),
    "judder.data.readers.tdms": (".tdms",),
    "judder.data.readers.uff": (".uff", ".unv", ".uff58"),
    "judder.data.readers.mdf": (".mf4", ".mdf"),
    "judder.data.readers.excel": (".xlsx", ".xlsm", ".xls"),
    "judder.data.readers.bag": (".bag", ".db3", ".mcap"),
}
READER_OF_SUFFIX = {suffix: module for module, suffixes in READERS.items() for suffix in suffixes}
# These start as text with numbers in it, which would pass for samples.
_LIKE_TEXT = {b"|CF,": "an imc FAMOS file", b"DIAEXTENDED": "the header of a DIAdem DAT data set"}


def plugin_for(suffix: str) -> str | None:
    """The name of the plug-in that reads files with this lower-case extension, if Judder has no reader of its own."""
    name = suffix.removeprefix(".")
    return name if suffix not in READER_OF_SUFFIX and name in entry_points.installed(Group.READERS) else None


def is_bag_folder(path: Path) -> bool:
    """Whether it is what ``ros2 bag record`` writes, which is one recording."""
    with suppress(OSError):
        if (path / "metadata.yaml").is_file():
            return any({".db3", ".mcap"} & {*file.suffixes} for file in path.iterdir())
    return False


def read_tables(path: Path, encoding: str | None = None) -> list[Table]:
    """The tables in a file. An unknown extension means delimited text, as loggers name that as they please."""
    if is_bag_folder(path):
        return list(importlib.import_module(READER_OF_SUFFIX[".bag"]).read_tables(path))
    if not path.is_file():
        raise InputError("there is no such file. Check the path.")
    with path.open("rb", buffering=0) as file:
        start = file.read(32)
    if not start:
        raise InputError("the file is empty. Export or copy it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, and not the data. Fetch that with git lfs pull.")
    if plugin := plugin_for(path.suffix.lower()):
        return list(entry_points.load(Group.READERS, plugin)(path))
    for signature, kind in _LIKE_TEXT.items():
        if start.startswith(signature):
            raise InputError(f"it is {kind}, which Judder does not read. Export it as CSV, TDMS or MAT.")
    text = READER_OF_SUFFIX[".csv"]
    module = READER_OF_SUFFIX.get(path.suffix.lower(), text)
    # Instruments name text .xls, so that a double click opens it in Excel.
    if module == READER_OF_SUFFIX[".xls"] and not start.startswith((b"PK", b"\xd0\xcf")):
        module = text
    reader = importlib.import_module(module)
    tables: list[Table] = reader.read_tables(path, encoding) if module == text else reader.read_tables(path)
    return tables
