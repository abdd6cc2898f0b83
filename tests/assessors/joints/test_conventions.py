import logging

import numpy as np
import pandas as pd
import pytest

import judder
from judder.errors import InputError


def changed(table, start, how):
    return table.assign(**{name: how(table[name]) for name in table if name.startswith(start)})


def without_speed(table):
    return table.filter(regex="^(?!speed)")


CONVENTIONS = {
    "an endless wrist": (lambda log: changed(log, "position_6", lambda x: x + 6 * np.pi), "radians"),
    "degrees": (lambda log: changed(log, "position", np.degrees), "degrees"),
    "wrapping degrees": (lambda log: changed(without_speed(log), "position", lambda x: np.degrees(x) % 360), "at 360"),
    "a reversed current": (lambda log: changed(log, "current_3", np.negative), "other way than the position: joint 3."),
}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_convention_is_worked_out_told_and_kept(convention, healthy_logs, later, caplog, tmp_path):
    change, told = CONVENTIONS[convention]
    with caplog.at_level(logging.INFO, "judder"):
        judder.fit(list(map(change, healthy_logs[:3]))).save(tmp_path / "robot.judder")
    assert told in caplog.text
    # At this rate the samples are averaged, which must not smear a wrap.
    logs = [change(later(state, sample_rate=300)) for state in ("healthy", "friction-3")]
    verdicts = judder.load(tmp_path / "robot.judder").score(logs)
    assert list(zip(verdicts["status"], verdicts["joint"], strict=True)) == [("healthy", ""), ("anomalous", "3")]
    assert verdicts["friction_change_3"][1] == pytest.approx(30, abs=8)


def test_a_later_log_may_wrap_where_training_did_not(robot, later):
    wrapped, plain = robot.score([changed(later(), "position", lambda x: x % (2 * np.pi)), later()])["score"]
    assert wrapped == pytest.approx(plain, abs=0.01)


def test_what_cannot_be_told_is_asked(healthy_logs):
    with pytest.raises(InputError, match="unit of the joints' positions"):
        judder.fit([changed(log, "position", lambda x: np.round(x * 4096 / 6.283)) for log in healthy_logs])
    with pytest.raises(InputError, match="has no sign"):
        judder.fit([changed(log, "current", np.abs) for log in healthy_logs])


def swapped(log, kinds):
    return log.rename(columns={f"{kind}_{a}": f"{kind}_{b}" for kind in kinds for a, b in ("24", "42")})


def test_a_changed_convention_is_a_bad_signal_and_no_wear(robot, later):
    logs = [
        changed(later(), "current", lambda x: 9 * x),
        changed(later("friction-3"), "current", lambda x: x / 2),
        changed(later(), "current", np.negative),
        changed(later(), "current_2", lambda x: 1000 * x),
        swapped(later(), ["position", "speed", "current"]),
        swapped(later(), ["current"]),
        changed(later(), "current", np.abs),
        later().rename(columns={f"current_{n}": f"current_{n % 6 + 1}" for n in range(1, 7)}),
    ]
    verdicts = robot.score(logs)
    assert set(verdicts["status"]) == {"bad_signal"}
    assert list(verdicts["reason_code"][:6]) == ["joint_rescaled"] * 4 + ["joints_swapped"] * 2
    assert "joints 2 and 4 look swapped" in verdicts["reason"][4]


def test_a_heavy_payload_is_no_bad_signal(robot, later):
    verdicts = robot.score([later(payload_kg=8, program=program) for program in range(20, 24)])
    assert set(verdicts["status"]) <= {"healthy", "unfamiliar"}


def test_a_joint_that_crawls_is_watched():
    def crawl(seed, friction):
        chance, time_s = np.random.default_rng(seed), np.arange(3000) / 50
        speed = 0.008 * np.tanh(4 * np.sin(0.5 * time_s + seed))
        position = speed.cumsum() / 50 + chance.normal(0, 2e-6, 3000)
        torque = 3 * np.cos(position) + friction * np.tanh(speed / 2e-4) + chance.normal(0, 0.03, 3000)
        return pd.DataFrame({"time": time_s, "position_1": position, "torque_1": torque})

    model = judder.fit([crawl(seed, 1) for seed in range(3)])
    assert list(model.score([crawl(4, 1), crawl(5, 1.3)])["status"]) == ["healthy", "anomalous"]
