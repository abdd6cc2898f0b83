"""How to get the evidence of a recording that a report had no room for."""

import shlex
from typing import NamedTuple

from judder.messages import Reader


class Command(NamedTuple):
    """The page shows the ``lead``, and then puts a ``recording_argument`` between ``before`` and ``after``."""

    lead: str
    before: str
    after: str


EXPLAIN_COMMAND = Command(
    "For this one, explain it alone, with the same options and what its manifest states:",
    "judder explain ",
    " --report one.html",
)


def evidence_command(model_name: str | None, reader: Reader) -> Command:
    """``model_name`` is that of its file, if it has one."""
    if reader is Reader.COMMAND_LINE:
        model = shlex.quote(model_name) if model_name else "MODEL"
        lead = "For this one, score the same DATA with the same options, and name it:"
        return Command(lead, f"judder score {model} DATA ", " --report one.html")
    model = repr(model_name) if model_name else "model"
    lead = "For this one, report on it alone, with the same options and what its manifest states:"
    return Command(lead, f"judder.write_report({model}, ", ", 'one.html')")


def recording_argument(name: str, reader: Reader) -> str:
    return f"--only={shlex.quote(name)}" if reader is Reader.COMMAND_LINE else repr(name)
