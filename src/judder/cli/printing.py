"""Tables on stdout; notices, progress and errors on stderr. Users' text is never read as markup."""

import logging
import math
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from judder.messages import Reader, logged_text
from judder.progress import shown_on
from judder.verdicts.status import Status

if TYPE_CHECKING:
    import pandas as pd

# Rich takes a millisecond a row.
_MOST_STYLED_ROWS = 300
_STYLES: dict[str, str] = {Status.HEALTHY: "green", Status.ANOMALOUS: "bold red", Status.IDLE: "dim"}
_STYLES |= dict.fromkeys((Status.BAD_SIGNAL, Status.UNREADABLE, Status.UNFAMILIAR), "yellow")


def _plain(text: str) -> str:
    """A file name could hold terminal control codes."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def complain(message: str) -> None:
    print(_plain(f"Error: {message}"), file=sys.stderr)


def print_line(text: str) -> None:
    print(_plain(text), flush=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time because a progress bar replaces it.
        print(_plain(logged_text(record, Reader.COMMAND_LINE)), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notices, and its progress bars if stderr is a terminal."""
    logger, handler = logging.getLogger("judder"), _Notices()
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            stack.enter_context(shown_on(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)))
        yield


def print_trends(verdicts: "pd.DataFrame") -> None:
    """A line on stderr for each asset with verdicts at several times."""
    if len(verdicts) > 1 and "time" in verdicts:
        from judder.prognosis.trend import trends

        for asset, trend in trends(verdicts).items():
            logging.getLogger("judder").info("Trend%s: %s", f" of {asset}" if asset else "", trend.summary)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return "" if value is None or str(value) in ("<NA>", "NaT") else _plain(str(value))


def print_table(frame: "pd.DataFrame", title: str | None = None) -> None:
    """Print a table for reading. Cells wrap in a terminal, and stay on one line in a pipe."""
    if len(frame) > _MOST_STYLED_ROWS:
        print(
            *filter(None, [title]),
            frame.astype(object).map(_cell).rename(columns=_cell).to_string(index=False),
            sep="\n",
        )
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(title) if title else None, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
    for name, dtype in frame.dtypes.items():
        table.add_column(Text(_cell(name)), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        cells = zip(frame.columns, map(_cell, row), strict=True)
        table.add_row(*(Text(text, _STYLES.get(text, "") if name == "status" else "") for name, text in cells))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
