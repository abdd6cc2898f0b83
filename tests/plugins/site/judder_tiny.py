"""A plug-in with one of each thing that a package can add. Its entry points are in the folder beside it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from judder.machines import Line
from judder.plugins import Channel, Component, Detector, Packet, Scorer, SourceKind, StreamHeader, Table, slicing

RATE = 4000


@dataclass(frozen=True, eq=False)
class LevelRatio:
    healthy: np.ndarray
    power: float

    def __call__(self, x, windows):
        return (x.std(axis=2) / self.healthy).max(axis=1, keepdims=True) ** self.power


class Loudness(Detector):
    refit_per_fold = True

    def __init__(self, *, power=2.0):
        self.power = power

    def _fit(self, windows):
        return Scorer((LevelRatio(windows.samples.std(axis=2).mean(axis=0), self.power),))


def read_tiny(path):
    """Two channels of float32, one after the other."""
    samples = np.fromfile(path, "<f4").reshape(2, -1)
    return [Table(["x", "y"], ["g", "g"], slicing(samples), samples.shape[1], RATE, only_signals=True)]


class Chain(Component):
    type: Literal["chain"] = "chain"
    teeth: int
    links: int

    def own_lines(self):
        return [Line("link", "chain link", self.teeth / self.links, "f z/n", fault=True)]


def _noise(options, fleet, store):
    """``tiny://5`` sends 100 s of noise with that RMS."""
    level, rng = float(options.address.removeprefix("tiny://")), np.random.default_rng(0)
    header = StreamHeader("tiny", RATE, [Channel("x", "g"), Channel("y", "g")], named=True)
    for second in range(100):
        yield Packet("pump", rng.normal(0, level, (2, RATE)).astype(np.float32), 1.7e9 + second, header)


SOURCE = SourceKind(_noise, lambda options: "noise")
