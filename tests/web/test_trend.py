import numpy as np

import judder
from judder.live import Feedback, Monitor
from judder.live.store import Store
from judder.web.trend import trend


def test_the_trend_and_the_forecast_end_a_danger_that_was_marked_normal(tmp_path):
    chance, path = np.random.default_rng(0), tmp_path / "store.db"
    model = judder.fit([judder.Recording(row, sample_rate=1000) for row in chance.normal(size=(8, 4096))], window=256)
    with Monitor(model, store=path, stretch_s=2) as monitor:
        monitor.push(np.concatenate([chance.normal(size=10_000), chance.normal(0, 5, 20_000)]), asset="A", time=1e9)
        monitor.flush()

    def told():
        with Store(path) as store:
            shown = trend(store, "A", store.asset_state("A"), "")
        return "at the danger level" in shown["caption"], shown["forecast"].hours_left == 0

    assert told() == (True, True)
    Feedback(path, "A").normal(force=True)
    assert told() == (False, False)
