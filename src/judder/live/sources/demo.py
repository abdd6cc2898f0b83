"""A simulated robot with six joints: one wears out, and the sensor of another falls silent."""

import time
from itertools import count
from pathlib import Path

from judder.data import Tags
from judder.live.intake.packets import Packet
from judder.live.intake.stretches import STRETCH_S
from judder.live.sources.source import Source, waiting
from judder.model.fitting import fit
from judder.model.stream import StreamHeader
from judder.progress import track
from judder.simulation import record

JOINTS = {f"joint{asset}": asset for asset in range(1, 7)}
WORN, UNPLUGGED = "joint3", "joint5"
SILENT_AFTER_S = 2 * STRETCH_S
_RIG, _WINDOW, _TRAINING_RUNS = "rv-reducer", 4000, 8
_STEPS, _STEP_S = 144, 1200.0
_WEAR_BEGINS, _UNPLUGGED_AT = 50, 100


def fit_joints(folder: Path) -> None:
    """A model of each joint while it is healthy."""
    for joint, asset in track(JOINTS.items(), "Learning each joint"):
        healthy = [record(_RIG, asset=asset, seed=seed) for seed in range(_TRAINING_RUNS)]
        fit(healthy, window=_WINDOW).save(folder / f"{joint}.judder")


def packets(step_wait_s: float = 0.25) -> Source:
    """Replay two days in under a minute, with a stretch from each joint every 20 minutes. Then go on in real time."""
    began_s = time.time() - _STEPS * _STEP_S
    for step in count():
        severity = 0.2 * 10 ** ((min(step, _STEPS) - _WEAR_BEGINS) / (_STEPS - _WEAR_BEGINS))
        time_s = began_s + step * _STEP_S if step < _STEPS else time.time() - STRETCH_S
        for joint, asset in JOINTS.items():
            if joint != UNPLUGGED or step < _UNPLUGGED_AT:
                state = "planet" if joint == WORN and step >= _WEAR_BEGINS else "healthy"
                run = record(
                    _RIG, state, severity=severity, asset=asset, seed=_TRAINING_RUNS + step, duration_s=STRETCH_S
                )
                header = StreamHeader("simulator", run.require_rate(), run.channels, named=True)
                # Each is a separate recording, so all get sequence number 0 and none is joined to the last.
                yield Packet(joint, run.samples(), time_s, header, Tags(rpm=run.tags.rpm, load=run.tags.load), 0)
        yield from waiting(step_wait_s if step < _STEPS else STRETCH_S)
