"""A labelled set of simulated recordings, in memory or as a folder with a manifest."""

from collections.abc import Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from judder.data import Recording, find_recordings
from judder.errors import InputError
from judder.files import replacing
from judder.progress import track
from judder.simulation.recording import record, rig_named, severities


def simulate(
    rig: str,
    output: str | PathLike[str] | None = None,
    *,
    states: Sequence[str] | None = None,
    units: int | Sequence[int] = 3,
    loads: Sequence[float] | None = None,
    repeats: int = 1,
    seed: int = 0,
    **settings: Any,
) -> list[Recording]:
    """Record every state of every unit at every load, ``repeats`` times. ``settings`` go to :func:`record`.

    ``units`` is how many, or their numbers. As each unit is seen in each state, nothing about a unit predicts a label.
    With ``output``, the recordings go into that folder, one subfolder a label, with manifest.csv and machine.toml.
    """
    setup = rig_named(rig)
    states = states or setup.states
    for state in states:
        severities(setup, state, 1.0)
    numbers = range(1, units + 1) if isinstance(units, int) else units
    plan = list(dict.fromkeys(product(states, numbers, loads or setup.loads, range(repeats))))
    if not plan:
        raise InputError(f"units and repeats must be at least 1; got {units} and {repeats}.")
    recordings = (
        # Repeats lie far apart, so that sets made with neighbouring seeds share no recording.
        record(rig, state, unit=unit, load=load, seed=seed + 1000 * repeat, **settings)
        for state, unit, load, repeat in track(plan, "Simulating")
    )
    if output is None:
        return list(recordings)

    folder = Path(output)
    _check_is_ours(folder)
    manifest = pd.DataFrame([_write(recording, folder) for recording in recordings])
    with replacing(folder / "machine.toml") as temporary:
        temporary.write_bytes(setup.machine_path.read_bytes())
    with replacing(folder / "manifest.csv") as temporary:
        manifest.to_csv(temporary, index=False)
    return find_recordings(folder / "manifest.csv")


def _check_is_ours(folder: Path) -> None:
    """An earlier simulation may be replaced, but never a manifest or machine file that someone wrote."""
    for name in ("manifest.csv", "machine.toml"):
        path = folder / name
        if path.is_file() and b"simulated" not in path.read_bytes().partition(b"\n")[0]:
            raise InputError(f"{path} exists and is not from a simulation. Choose another folder.")


def _write(recording: Recording, folder: Path) -> dict[str, object]:
    """Write one recording, and return its row of the manifest."""
    tags, samples = recording.tags, recording.samples()
    columns = {"time [s]": np.arange(samples.shape[1]) / recording.require_rate()}
    columns |= {f"{c.name} [{c.unit}]": row for c, row in zip(recording.channels, samples, strict=True)}
    path = f"{tags.label}/{recording.name}.parquet"
    with replacing(folder / path) as temporary:
        pd.DataFrame(columns).to_parquet(
            temporary, compression="zstd", use_dictionary=False, use_byte_stream_split=True
        )
    known = {"label": tags.label, "asset": tags.asset, "rpm": tags.rpm, "load": tags.load}
    return {"path": path, **known, "sample_rate": recording.sample_rate, "machine": "machine.toml", **tags.extra}
