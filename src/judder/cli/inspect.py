"""``judder inspect``."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import pandas as pd
import typer

from judder.cli.options import Data
from judder.cli.printing import complain, print_table
from judder.cli.reading import reading
from judder.data import ReadOptions
from judder.data.inspection import inspect


@reading
def command(
    data: Data,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list with one entry per recording.")] = False,
    *,
    read: ReadOptions,
) -> None:
    """Show what is read from each file, and what looks wrong with it."""
    entries = inspect(data, **asdict(read))
    readable = [entry for entry in entries if "error" not in entry]
    if as_json:
        print(json.dumps(entries, indent=2))
    elif readable:
        print_table(pd.DataFrame([row for entry in readable for row in _rows(entry)], dtype=object))
        notices = [(entry["path"], notice) for entry in readable for notice in entry["notices"]]
        if notices:
            print()
            print_table(pd.DataFrame(notices, columns=["path", "notice"]))
    for entry in entries:
        if "error" in entry:
            complain(entry["error"])
    if len(readable) < len(entries):
        raise typer.Exit(2)


def _rows(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """A row per channel, of which the first also describes the recording."""
    rate, count = entry["sample_rate"], entry["n_samples"]
    whole = {"path": entry["path"], "Hz": rate and f"{rate:.6g}", "samples": count, "seconds": rate and count / rate}
    return [
        (dict.fromkeys(whole) if i else whole)
        | {"channel": channel["name"]}
        | {k: channel[k] for k in ("unit", "mean", "std")}
        for i, channel in enumerate(entry["channels"])
    ]
