"""One remedy, as each reader would carry it out."""

from typing import NamedTuple

from judder.messages import Reader


class Terms(NamedTuple):
    """Templates for ``str.format``. That of a page is empty where its reader can do nothing about it."""

    command_line: str
    python: str
    page: str = ""

    def of(self, reader: Reader) -> str:
        return getattr(self, reader.value)
