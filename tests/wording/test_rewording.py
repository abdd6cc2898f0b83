"""Nothing reads a sentence, so rewording all of them changes no behaviour."""

import numpy as np
import pandas as pd

import judder
from judder import messages
from judder.live import Monitor
from judder.verdicts.findings import Finding


def dead(samples):
    samples[0] = 0


def behaviour(hum, folder):
    def recording(hour, **settings):
        return hum(hour, seconds=2, units="g", time=f"2026-03-01T{hour:02}:00", **settings)

    model = judder.fit([recording(hour) for hour in range(6)], window=512)
    kinds = [{}] * 3 + [{"edit": dead}] * 3 + [{"knocks_hz": 30}] * 4 + [{"speed": 0.01}]
    later = [recording(hour, **settings) for hour, settings in enumerate(kinds, 6)]
    table, events = model.score(later), []
    with Monitor(model, stretch_s=2, persistence=judder.Persistence(), on_event=events.append) as monitor:
        for one in later:
            monitor.push(one.samples(), time=one.time)
    (trend,) = judder.trends(table).values()
    summary = judder.write_report(model, later, folder / "report.html")
    told = [(event["event"], event.get("reason_code")) for event in events]
    left = judder.forecast(table).drop(columns="basis")
    return table, left, (told, trend.onset, trend.severity, summary.tone, len(summary.steps))


def test_with_every_sentence_reworded_the_same_is_decided(hum, tmp_path, monkeypatch):
    table, left, rest = behaviour(hum, tmp_path)
    monkeypatch.setattr(messages, "_function", lambda path: lambda thing, reader: "Lorem ipsum")
    monkeypatch.setattr(Finding, "text", property(Finding.worded))
    reworded, left_again, rest_again = behaviour(hum, tmp_path)
    assert set(reworded["reason"]) == {"Lorem ipsum"}
    assert set(table["status"]) == {"healthy", "bad_signal", "anomalous", "idle"}
    assert np.isin(["bad_signal", "alarm"], [kind for kind, _ in rest[0]]).all()
    pd.testing.assert_frame_equal(table.drop(columns="reason"), reworded.drop(columns="reason"))
    pd.testing.assert_frame_equal(left, left_again)
    assert rest == rest_again
