import numpy as np
import pandas as pd
import pytest

import judder
from judder.data import find_recordings
from judder.errors import InputError
from judder.prognosis.persistence import Persistence
from judder.prognosis.trend import trend, trends
from judder.times import with_zone

START = pd.Timestamp("2030-01-01")
HOURS = np.arange(200)


def verdicts(index, **columns):
    index = index * np.random.default_rng(0).lognormal(0, 0.03, len(index))
    time = START + pd.to_timedelta(np.arange(len(index)), "h")
    status = np.where(index > 1, "anomalous", "healthy")
    return pd.DataFrame({"time": time, "score": 4 * index, "limit": 4.0, "status": status, **columns})


def hours(time):
    return (time - START) / pd.Timedelta(hours=1)


def test_growth_is_dated_from_where_it_began_whatever_the_order_of_rows():
    found = trend(verdicts(0.25 * 2 ** (np.maximum(HOURS - 100, 0) / 12)).sample(frac=1, random_state=0))
    assert (hours(found.onset), hours(found.alarm)) == pytest.approx((100, 124), abs=2)
    assert (found.doubling_hours, found.growth_per_day) == pytest.approx((12, 4), rel=0.02)
    assert "doubled every 12 hours" in found.summary


def test_a_step_does_not_grow_and_an_idle_spell_does_not_clear_it():
    table = verdicts(np.where(HOURS < 100, 0.5, 3))
    table.loc[150:180, "status"] = "idle"
    found = trend(table)
    assert (hours(found.onset), found.growth_per_day, found.doubling_hours) == (100, 1, None)
    assert found.points["lasting"].sum() == 100 - 31


def test_blips_and_a_repaired_fault_are_no_lasting_change():
    assert trend(verdicts(np.where(HOURS % 7, 0.5, 9))).summary == "No lasting change."
    repaired = trend(verdicts(np.where((HOURS > 50) & (HOURS < 80), 9, 0.5)))
    assert repaired.onset is None
    assert "earlier" in repaired.summary


@pytest.mark.parametrize("severity", ["danger", ""])
@pytest.mark.parametrize("status", ["bad_signal", "unfamiliar"])
def test_a_trend_gives_no_all_clear_over_verdicts_that_it_cannot_draw(status, severity):
    table = verdicts(np.full(60, 0.5), severity="")
    table.loc[30:, ["status", "severity"]] = status, severity
    assert "could not be judged" in trend(table).summary


def test_a_fault_from_the_start_has_no_known_onset():
    assert "on or before 2030-01-01" in trend(verdicts(np.full(4, 3.0))).summary


def test_a_stricter_rule_waits_longer():
    rule = Persistence(raise_after=6, within=12)
    assert [trend(verdicts(np.full(count, 3.0)), rule).onset for count in (5, 6, 5)] == [None, START, None]


def test_assets_are_kept_apart():
    table = verdicts(np.where(HOURS % 2, 0.5, 3), asset=["worn", "new"] * 100)
    assert {asset: found.onset for asset, found in trends(table).items()} == {"worn": START, "new": None}
    with pytest.raises(InputError, match="several assets"):
        trend(table)


def test_times_across_a_change_of_clocks_and_no_times():
    table = verdicts(np.full(3, 3.0))
    table["time"] = ["2030-10-27T02:10+01:00", "2030-10-27T02:30+02:00", "2030-10-27T03:00+01:00"]
    assert trend(table).points.index.tolist() == [1, 0, 2]
    assert trend(table.assign(status="idle")).onset is None
    assert trends(table.drop(columns="time")) == {}
    with pytest.raises(InputError, match="time column"):
        trend(table.drop(columns="time"))


def test_onset_in_a_real_run_to_failure(shared):
    recordings = find_recordings(shared / "data/run-to-failure")
    table = judder.fit(recordings[:100]).score(recordings[:400])
    assert abs(trend(table).onset - pd.Timestamp("2004-02-16 03:12")) <= pd.Timedelta(minutes=100)


def test_one_alarm_at_the_end_is_too_early_to_tell():
    assert "too early" in trend(verdicts(np.append(np.full(20, 0.5), 7))).summary


def test_a_ragged_rise_has_grown_and_three_verdicts_are_too_few():
    assert "doubled every" in trend(verdicts(np.array([1.35, 2.36, 5.57, 2.76, 4.99, 6.47]))).summary
    for index in ([1.5, 3, 6], [6, 1.2, 9, 1.5, 7, 2]):
        found = trend(verdicts(np.array(index, float)))
        assert ("too few to tell" in found.summary, found.growth_per_day) == (True, None)


def test_a_late_jump_gives_the_rate_of_its_own_minutes():
    table = verdicts(np.concatenate([np.geomspace(0.3, 1.1, 1200), np.geomspace(1.1, 4.4, 12)]))
    table["time"] = START + pd.to_timedelta(20 * np.arange(len(table)), "s")
    found = trend(table)
    assert 1 < 60 * found.doubling_hours < 5
    assert found.recent_hours < 0.2


def test_a_rise_that_has_stopped_is_steady():
    found = trend(verdicts(np.minimum(0.25 * 2 ** (np.maximum(HOURS - 30, 0) / 12), 8)))
    assert (found.doubling_hours, "held steady" in found.summary) == (None, True)


def test_a_dense_last_day_does_not_outweigh_the_hourly_means_before_it():
    at = np.concatenate([np.arange(60), np.linspace(60, 84, 8640)])
    table = verdicts(1.2 * 16 ** (at / 84)).assign(time=START + pd.to_timedelta(at, "h"))
    assert trend(table).doubling_hours == pytest.approx(21, rel=0.05)


def test_an_onset_after_a_gap_is_a_range():
    found = trend(verdicts(np.where(HOURS < 100, 0.5, 3)).drop(range(52, 120)))
    assert "between 2030-01-03 at 03:00 and 2030-01-06 at 00:00" in found.summary


def test_drift_is_named_and_is_no_lasting_change():
    found = trend(verdicts(np.geomspace(0.5, 2, 200), change="shifted"))
    assert (found.onset, "no louder" in found.summary) == (None, True)


def test_no_time_is_given_to_the_minute_across_hours_without_a_verdict():
    table = verdicts(np.where(HOURS < 100, 0.5, 3))[::7]
    assert "between 2030-01-05 at 02:00 and 2030-01-05 at 09:00" in trend(table).summary
    slow = verdicts(0.25 * 2 ** (np.maximum(HOURS - 100, 0) / 12)).drop(range(120, 127))
    assert "passed the limit between 2030-01-05 at 23:00 and 2030-01-06 at 07:00" in trend(slow).summary


def test_a_plateau_does_not_hide_the_growth_before_it():
    found = trend(verdicts(np.minimum(0.5 * 2 ** (np.maximum(HOURS - 30, 0) / 12), 3)))
    assert found.growth_since_onset == pytest.approx(6, rel=0.1)
    assert "-fold. Over the last" in found.summary


def test_a_pandas_time_without_a_zone_is_local():
    assert with_zone(START).timestamp() == START.to_pydatetime().timestamp()
