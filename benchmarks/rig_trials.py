"""What to learn and what to judge on each rig: under the same conditions, between the learned ones, and beyond them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Trial(NamedTuple):
    """``learn`` and ``judge`` are rows of a manifest."""

    rig: str
    kind: str
    learn: pd.DataFrame
    judge: pd.DataFrame
    window: int | None = None


def trials(data: Path) -> Iterator[Trial]:
    """DATA holds motor-rig, gearbox, cwru, ball-screw, run-to-failure and rigs/*, each with a manifest.csv."""
    for manifest in sorted(data.glob("rigs/*/manifest.csv")):
        yield from _listed(manifest.parent)
    fan, sound = _rows(data / "rigs/cooling-fan"), _rows(data / "rigs/motor-sound")
    for speeds in ([950, 1330], [1330, 1710], [855, 1330, 1900]):
        yield from _moved("cooling-fan", fan, "rpm", speeds)
    for speeds in ([600, 1200], [1200, 1800], [900, 1200]):
        yield from _moved("motor-sound", sound, "rpm", speeds)

    motor = _rows(data / "motor-rig")
    yield _halves("motor-rig", motor, 1.2)
    for rows in (motor, motor[motor["load"] == 0], motor[motor["load"] == 11]):
        for speeds in ([600, 1800], [600, 1200], [1200, 1800]):
            yield from _moved("motor-rig", rows, "rpm", speeds, 4096)

    gearbox = _rows(data / "gearbox")
    yield _halves("gearbox", gearbox, 2.4)
    for loads in ([0, 40, 80], [0, 80], [20, 60], [0, 20, 40]):
        yield from _moved("gearbox", gearbox, "load", loads)

    # The healthy files have four times the rate of the faulty ones, which only a model of both would hide.
    cwru = _rows(data / "cwru").query("label == 'healthy'").drop(columns="machine")
    yield _halves("cwru", cwru, 1.2)
    for loads in ([0, 3], [0, 2], [1, 3], [1, 2, 3]):
        yield from _moved("cwru", cwru, "load", loads)

    screw = _rows(data / "ball-screw").query("label == 'healthy' or run == 10")
    for takes in (2, 6):
        early = screw["run"] <= takes
        yield Trial("ball-screw", "same", screw[early], screw[screw["run"] > 6], 324)
    for loads in ([-40, 40], [20, 40]):
        yield from _moved("ball-screw", screw, "load", loads, 324)

    life = _rows(data / "run-to-failure").sort_values("time")
    for takes in (2, 20):
        yield Trial("run-to-failure", "same", life[: 3 * takes : 3], life[60::8])


def _rows(folder: Path) -> pd.DataFrame:
    """Without the assets' names, which give their faults away."""
    rows = pd.read_csv(folder / "manifest.csv").drop(columns="asset", errors="ignore")
    return rows.assign(path=[str((folder / name).resolve()) for name in rows["path"]])


def _listed(folder: Path) -> Iterator[Trial]:
    """A column such as ``trial between 1`` says ``learn`` or ``judge`` of each row."""
    rows = _rows(folder)
    for column in rows.filter(regex="^trial "):
        yield Trial(folder.name, column.split()[1], rows[rows[column] == "learn"], rows[rows[column] == "judge"])


def _halves(rig: str, rows: pd.DataFrame, split_s: float) -> Trial:
    return Trial(rig, "same", rows[rows["label"] == "healthy"].assign(end_s=split_s), rows.assign(start_s=split_s))


def _moved(
    rig: str, rows: pd.DataFrame, condition: str, levels: list[float], window: int | None = None
) -> Iterator[Trial]:
    learned, inside = rows[condition].isin(levels), rows[condition].between(min(levels), max(levels))
    for kind, judged in (("between", inside & ~learned), ("beyond", ~inside)):
        if judged.any():
            yield Trial(rig, kind, rows[learned & (rows["label"] == "healthy")], rows[judged], window)
