import numpy as np
import pytest

import judder
from judder.live import Feedback, Monitor
from judder.live.store import Store, baselines, history


def test_rises_over_another_baseline_are_kept_apart(tmp_path):
    chance, path, clock = np.random.default_rng(0), tmp_path / "store.db", [1e9]
    model = judder.fit([judder.Recording(row, sample_rate=1000) for row in chance.normal(size=(8, 4096))], window=256)

    def run(level, count):
        with Monitor(model, store=path, stretch_s=2) as monitor:
            monitor.push(chance.normal(0, level, 2048 * count), asset="A", time=clock[0])
            monitor.flush()
        clock[0] += 2.048 * count + 1

    def comparable_rises():
        with Store(path) as store:
            present = history.lives(store, "A")[-1]
            return present["rise_db"][baselines.shares_latest_baseline(store, "A", present)]

    run(1, 4)
    Feedback(path, "A").replaced(learn_s=20)
    run(1.5, 16)
    run(1.5, 4)
    assert comparable_rises().abs().max() < 1
    run(1.5 * 10 ** (3 / 20), 6)
    assert float(judder.forecast(path)["basis"][0].split()[3]) == pytest.approx(3, abs=0.5)
    Feedback(path, "A").undo()
    run(1.5, 4)
    assert set(comparable_rises().abs().round()) <= {0, 3, 4} and (comparable_rises().abs() < 1).sum() <= 4
