"""The demo's folder, in which it replaces only what it wrote itself and nobody has changed since."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from judder.errors import InputError
from judder.messages import Remedy

_LEDGER, _HEADING = ".judder-demo", "The SHA-256 of each file that the demo wrote here, and may replace."
_ENTRY = re.compile(r"[0-9a-f]{64}  .+")


@contextmanager
def filling(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder, whose ``names`` take their places in ``folder`` if the block ends without an error."""
    try:
        _earlier_files(folder, names)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=folder) as temporary:
            work = Path(temporary)
            yield work
            for path in _earlier_files(folder, names):
                path.unlink()
            written = _files(work, names)
            (folder / _LEDGER).write_text("\n".join([_HEADING, *(_entry(path, work) for path in written)]), "utf-8")
            for path in written:
                target = folder / path.relative_to(work)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write the demo to {folder}: {error.strerror}. Choose another folder.") from error


def _files(folder: Path, names: Sequence[str]) -> list[Path]:
    return [path for name in names for path in (folder / name, *(folder / name).rglob("*")) if path.is_file()]


def _entry(path: Path, folder: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(folder).as_posix()}"


def _earlier_files(folder: Path, names: Sequence[str]) -> list[Path]:
    """What an earlier demo left. Anything else under these names is refused."""
    ledger, files = folder / _LEDGER, _files(folder, names)
    ours = ledger.read_text("utf-8", "replace").splitlines()[1:] if ledger.is_file() else []
    foreign = next((path for path in files if _entry(path, folder) not in ours), None)
    if ledger.is_file() and not (ours and all(map(_ENTRY.fullmatch, ours))):
        foreign = ledger
    if foreign:
        raise InputError(
            f"{foreign} was not written by the demo, or has changed since.", Remedy("move_or_choose_folder")
        )
    return files
