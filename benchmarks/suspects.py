"""The parts that explain names in real recordings, against their labels.

python benchmarks/suspects.py DATA TASKS
"""

import logging
import sys
from pathlib import Path

import pandas as pd

import judder
from judder.machines import Bearing, Machine

#: The recordings state no geometry, so this is assumed: a bearing of 8 balls.
MOTOR = Machine(components=[Bearing(name="rig", orders={"inner": 4.95, "outer": 3.05, "ball": 3.98, "cage": 0.381})])


def listed(manifest: Path) -> pd.DataFrame:
    table = pd.read_csv(manifest).drop(columns=["machine", "start_s", "end_s"], errors="ignore")
    return table.assign(path=[str(manifest.parent / path) for path in table["path"]])


def cwru_fan_end(tasks: Path) -> pd.DataFrame:
    bearings = pd.concat(listed(tasks / f"new-bearing-cwru/00/{side}.csv") for side in ("train", "test"))
    return bearings[bearings["channels"].str.contains("FE") & (bearings["label"] != "healthy")]


def main(data: Path, tasks: Path) -> None:
    sets = {"motor": (listed(data / "motor-rig/manifest.csv"), MOTOR)}
    sets["run to failure"] = listed(data / "run-to-failure/manifest.csv"), data / "run-to-failure/machine.toml"
    for end, table in {"DE": listed(data / "cwru/manifest.csv"), "FE": cwru_fan_end(tasks)}.items():
        machine = data / f"cwru/{end}.toml"
        sets |= {f"cwru {end}": (table, machine), f"cwru {end}, first second": (table.assign(end_s=1), machine)}
        sets |= {f"cwru {end}, rpm x {k}": (table.assign(rpm=k * table["rpm"]), machine) for k in (0.98, 1.02)}
    for name, (table, machine) in sets.items():
        found = judder.explain(table, machine=machine)
        counts = pd.crosstab(found["label"].str.split("_").str[0], found["suspect"].replace("", "none"))
        print(name, counts.rename_axis(index=None, columns=None).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    logging.getLogger("judder").setLevel(logging.ERROR)
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
