"""The one error that users are meant to see."""

import importlib
from types import ModuleType

from judder.messages import Message, Reader, Remedy, Worded


class InputError(Worded, ValueError):
    """Bad input, and a ``ValueError``. The message names the file, the cause and the remedy. Commands exit with 2."""

    def __init__(self, *parts: str | Remedy | Message) -> None:
        super().__init__(*parts)
        self.message = Message(*parts)

    def worded(self, reader: Reader = Reader.PYTHON) -> str:
        """Put the message into words.

        Parameters
        ----------
        reader : Reader
            Whose terms the remedies take: keywords for Python, or flags for the command line.

        Returns
        -------
        str
            The whole message.
        """
        return self.message.worded(reader)


class MissingExtraError(InputError):
    """An optional library is not installed."""


def require(module: str, *, extra: str, purpose: str | Remedy) -> ModuleType:
    """Import a library that comes with an extra, or say what to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            purpose, f'needs {error.name}, which is not installed. Run: pip install "judder[{extra}]"'
        ) from error
