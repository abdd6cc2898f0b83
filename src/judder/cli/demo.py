"""``judder demo``."""

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judder.cli.printing import print_line

if TYPE_CHECKING:
    from judder.wording.summary import Summary

_MOST_FACTS = 3


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for its recordings, models and reports.")
    ] = Path("judder-demo"),
) -> None:
    """See each job on simulated recordings, from a first look to a warning that becomes danger.

    A second run replaces the files of the first, but stops if you have changed one.
    """
    from judder.studies.demo import CHAPTERS, MODEL, Chapter, run_demo

    def tell(chapter: Chapter, summary: "Summary") -> None:
        print_line(f"\n{CHAPTERS.index(chapter) + 1} of {len(CHAPTERS)}. {chapter.title}")
        _paragraph(chapter.truth, "  Simulated: ")
        _paragraph(f"{summary.headline}.", "  Found:     ")
        for fact in summary.facts[:_MOST_FACTS]:
            _paragraph(fact, " " * 13)

    print_line("All of these recordings are simulated, so they say nothing about real machines.")
    run_demo(output, tell)
    print_line("\nTry next:")
    for arguments in [
        ["explain", output / "motor"],
        ["score", output / "roller-screw" / MODEL, output / "roller-screw" / "history"],
        ["fit", output / "joint" / "train", "-o", output / "mine.judder"],
        ["score", output / "mine.judder", output / "joint" / "test"],
    ]:
        print_line("  " + shlex.join(["judder", *map(str, arguments)]))
    print_line("\n  ".join(["\nOpen the reports:", *(str(output / chapter.page) for chapter in CHAPTERS)]))


def _paragraph(text: str, lead: str) -> None:
    indent = " " * len(lead)
    print_line(textwrap.fill(text, 80, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False))
