"""What is told to people travels as codes and fields. ``judder.wording`` puts it into words for each reader."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any, ClassVar, Self


class Reader(Enum):
    """Who is told. A remedy names a keyword in Python, a flag on the command line, and a button on a page."""

    PYTHON = "python"
    COMMAND_LINE = "command_line"
    PAGE = "page"


class Worded:
    """A value that can be put into words. ``str`` gives those for a Python user.

    Such a user holds the values of every layer, so this is the one call that goes up to ``judder.wording``. Nothing
    that decides may read its result.
    """

    wording: ClassVar[str]
    """Where the function lives that takes the value and a Reader."""

    def worded(self, reader: Reader = Reader.PYTHON) -> str:
        return _function(self.wording)(self, reader)

    def __str__(self) -> str:
        return self.worded()


@cache
def _function(path: str) -> Callable[[Any, Reader], str]:
    return resolve_name(path)


@dataclass(frozen=True, init=False)
class Remedy(Worded):
    """What to do about a problem, where that depends on the reader. Its codes are the keys of ``wording.remedies``."""

    wording: ClassVar[str] = "judder.wording.remedies:remedy_text"
    code: str
    fields: tuple[tuple[str, str | float], ...]

    def __init__(self, code: str, **fields: str | float) -> None:
        vars(self).update(code=code, fields=tuple(fields.items()))


@dataclass(frozen=True, init=False)
class Message(Worded):
    """Sentences that are the same for every reader, and remedies that are not."""

    wording: ClassVar[str] = "judder.wording.remedies:message_text"
    parts: tuple[str | Remedy, ...]

    def __init__(self, *parts: "str | Remedy | Message") -> None:
        flat: list[str | Remedy] = []
        for part in parts:
            flat.extend(part.parts if isinstance(part, Message) else [part])
        vars(self).update(parts=tuple(flat))

    def without_folders(self) -> "Message":
        """With only the file's name in each ``about_file`` part, for a page that is passed around."""
        return Message(*map(_without_folder, self.parts))

    def as_json(self) -> list[Any]:
        return [part if isinstance(part, str) else {"remedy": part.code, **dict(part.fields)} for part in self.parts]

    @classmethod
    def from_json(cls, parts: Iterable[Any]) -> Self:
        return cls(*(part if isinstance(part, str) else _remedy(**part) for part in parts))


def _without_folder(part: str | Remedy) -> str | Remedy:
    if isinstance(part, Remedy) and part.code == "about_file":
        return Remedy(part.code, path=PurePath(str(dict(part.fields)["path"])).name)
    return part


def _remedy(remedy: str, **fields: str | float) -> Remedy:
    return Remedy(remedy, **fields)


def logged_text(record: logging.LogRecord, reader: Reader) -> str:
    """A notice, with the arguments that have codes put into this reader's words."""
    if not isinstance(record.args, tuple) or not record.args:
        return record.getMessage()
    return (record.msg % tuple(one.worded(reader) if isinstance(one, Worded) else one for one in record.args)).rstrip()
