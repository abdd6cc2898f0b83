"""A saved model's verdicts rest on its file, and on no constant but those that docs/model-file.md lists."""

import dataclasses
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import judder
from judder.assessors.orders.assessor import Orders
from judder.model import archive
from judder.simulation import record, robot_log

TESTS = Path(__file__).parents[1]
RELEASED = sorted((TESTS / "formats").glob("*/*.judder"))


def listed_modules():
    section = (TESTS.parent / "docs/model-file.md").read_text(encoding="utf-8").split("| Module | Defines |")[1]
    first_cells = re.findall(r"^\|(.*?)\|", section, re.MULTILINE)
    return re.findall(r"`([\w.]+)`", " ".join(first_cells))


def released_recordings(path):
    if path.parent.name == "1":
        samples = np.load(path.parent / "samples.npy")
        return [judder.Recording(samples, sample_rate=2000, channels=["axial", "current"], rpm=1500, load=60)]
    if path.parent.name == "3":
        listed = pd.read_csv(path.parent / "cases.csv", index_col="path").query("model == @path.stem")
        given = listed[["sample_rate", "rpm"]]
        return [judder.read(path.parent / name, **row.dropna()) for name, row in given.iterrows()]
    given = pd.read_csv(path.parent / "verdicts.csv").query("model == @path.stem")[["rpm", "load"]].iloc[0].dropna()
    rate = judder.load(path).inputs.sample_rate
    return [judder.Recording(pd.read_parquet(path.with_suffix(".parquet")), sample_rate=rate, **given)]


def spoiled(recording):
    """With a wrong unit, swapped channels, hum, a spike, a dead sensor, clipping, and at rest."""
    x, spike, dead = recording.samples(), recording.samples().copy(), recording.samples().copy()
    spike[0, 5000], dead[0] = 200, 0
    hum = np.sin(2 * np.pi * 50 * np.arange(x.shape[1]) / recording.sample_rate)
    given = {"channels": [one.name for one in recording.channels], "units": [one.unit for one in recording.channels]}
    return [
        judder.Recording(samples, sample_rate=recording.sample_rate, rpm=recording.tags.rpm, **given)
        for samples in (x * 9.80665, x[::-1], x + hum, spike, dead, x.clip(-0.05, 0.05), x / 100)
    ]


def fresh_models():
    """Each with recordings to score. Between them they have every assessor."""

    def motor(state, seed, **settings):
        return record("motor", state, seed=seed, duration_s=2, **settings)

    model = judder.fit([motor(state, seed) for state in ("healthy", "outer") for seed in range(4)])
    faults = [motor(state, 9) for state in ("outer", "inner", "unbalance")]
    yield "motor", model, [*faults, motor("healthy", 9, rpm=1100), *spoiled(motor("healthy", 9))]

    for view, motion, channels in (("ByAngle", "swings", ["position"]), ("ByRidges", "strokes", [])):
        settings = {"motion": motion, "duration_s": 20, "extra_channels": channels}
        model = judder.fit([record("rv-reducer", seed=seed, **settings) for seed in range(4)])
        assert type(model.judge[Orders].view).__name__ == view
        yield view, model, [record("rv-reducer", state, seed=9, **settings) for state in ("healthy", "pin")]

    def work(seed, middle=1.0):
        gains = np.tile(np.repeat([0.1, 2, 1, middle, 1, 2], 2048), 2)
        return judder.Recording(gains * np.random.default_rng(seed).normal(size=len(gains)), sample_rate=2000)

    model = judder.fit([work(seed) for seed in range(4)], window=512)
    assert type(model.judge[Orders].view).__name__ == "ByPhase"
    yield "ByPhase", model, [work(8), work(9, middle=2)]

    model = judder.fit([robot_log(program=n, motion="sweeps", duration_s=25, sample_rate=100) for n in range(3)])
    logs = [
        robot_log(state, program=9, duration_s=15, payload_kg=2) for state in ("friction-2", "backlash-3", "ripple-1")
    ]
    frozen = logs[0].to_frame().assign(**{"current_2 [A]": 1.0})
    yield "robot", model, [*logs, judder.Recording(frozen)]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """The path of each model, and the recordings for it."""
    folder = tmp_path_factory.mktemp("models")
    found = {f"{path.parent.name}/{path.stem}": (path, released_recordings(path)) for path in RELEASED}
    # These have an alarm band in orders. The first look places it, and is no part of the file.
    del found["3/auto"], found["3/deep"], found["3/provisional"]
    for name, model, recordings in fresh_models():
        model.save(folder / f"{name}.judder")
        found[name] = folder / f"{name}.judder", recordings
    return found


@pytest.fixture(scope="module")
def scores(cases):
    """Each model's table of recordings, and of windows."""
    return {
        name: [judder.load(path).score(recordings, windows=windows) for windows in (False, True)]
        for name, (path, recordings) in cases.items()
    }


def differences(cases, scores, folder, factor, spared):
    """The models and columns whose values change with the constants."""
    (folder / "cases").write_bytes(pickle.dumps(cases))
    program = Path(__file__).with_name("with_changed_constants.py")
    subprocess.run([sys.executable, program, folder / "cases", folder / "out", str(factor), *spared], check=True)
    changed, found = pickle.loads((folder / "out").read_bytes()), set()
    for name in cases:
        for before, after in zip(scores[name], changed[name], strict=True):
            for column in {"status", "severity", "fault", "joint"}.intersection(before):
                if not before[column].equals(after[column]):
                    found.add((name, column))
            for column in ("score", "limit"):
                # The size of a batch is a constant too, and moves the rounding of float32.
                if not np.allclose(before[column], after[column], rtol=1e-4, atol=0, equal_nan=True):
                    found.add((name, column))
    return found


@pytest.mark.parametrize("factor", [0.4, 2.5])
def test_no_unlisted_constant_decides_a_saved_models_verdict(cases, scores, tmp_path, factor):
    assert differences(cases, scores, tmp_path, factor, listed_modules()) == set()


def test_a_constant_that_does_decide_is_noticed(cases, scores, tmp_path):
    spared = [module for module in listed_modules() if module != "model.migrations"]
    assert ("2/robot", "score") in differences({"2/robot": cases["2/robot"]}, scores, tmp_path, 1.2, spared)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_migrated_file_relies_on_no_default(path, monkeypatch):
    class_named, missing = archive.class_named, set()

    def checking(name):
        def build(**fields):
            missing.update((name, field.name) for field in dataclasses.fields(kind) if field.name not in fields)
            return kind(**fields)

        kind = class_named(name)
        return build

    monkeypatch.setattr(archive, "class_named", checking)
    assert judder.load(path).judge.assessors
    assert sorted(missing) == []
