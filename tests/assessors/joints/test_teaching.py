import numpy as np
import pytest

import judder
from judder.assessors.joints.assessor import Joints
from judder.errors import InputError
from judder.report.health import write_report
from judder.simulation import robot_log


def worn(later, percent, **settings):
    return later("friction-3", severity=percent / 30, **settings)


def test_teaching_widens_what_is_normal_and_leaves_the_danger_level(robot, later, tmp_path):
    robot.update(worn(later, 40)).update(worn(later, 85)).save(tmp_path / "taught.judder")
    logs = [later(), worn(later, 80, program=21), later("friction-2"), worn(later, 120, program=21)]
    verdicts = judder.load(tmp_path / "taught.judder").score(logs)
    assert list(verdicts["severity"]) == ["", "", "warning", "danger"]
    assert verdicts["friction_change_3"][1] == pytest.approx(80, abs=12)


def test_a_joint_at_the_danger_level_is_refused_and_stays_a_danger_if_forced(robot, later):
    wrecked = worn(later, 200)
    for teach in (robot.update, robot.calibrate):
        with pytest.raises(InputError, match=r"friction of joint 3 is up .* looks like damage"):
            teach(wrecked)
    forced = robot.update(wrecked, force=True)
    assert forced.judge.overruled
    assert forced.score(wrecked)["severity"][0] == "danger"


def test_worn_logs_among_those_of_training_are_left_out_unless_kept(healthy_logs, later, caplog):
    tables = [worn(later, rise, program=rise, motion="sweeps")[list(healthy_logs[0])] for rise in (210, 120, 40)]
    logs = [*healthy_logs, *(judder.Recording(table, name=f"worn{n}") for n, table in enumerate(tables))]
    assert judder.fit(logs).score(worn(later, 30))["joint"][0] == "3"
    assert "damaged beside the other healthy recordings: worn0, worn1, worn2" in caplog.text
    assert judder.fit(logs, keep="worn*").score(worn(later, 30))["joint"][0] == ""


def test_joints_with_unknown_names_are_not_learned_as_vibration(healthy_logs):
    words = {"position": "Lage", "speed": "Tempo", "current": "Strom"}
    log = healthy_logs[0].rename(
        columns={f"{ours}_{n}": f"{word}{n}" for ours, word in words.items() for n in range(7)}
    )
    with pytest.raises(InputError, match=r"looks like a robot's log.*Lage1.*position_N"):
        judder.fit(log)


def test_sensors_that_are_sampled_slowly_are_not_taken_for_joints():
    noise = np.random.default_rng(0).standard_normal((6, 20_000))
    recording = judder.Recording(noise, sample_rate=4, channels=[f"gauge {name}" for name in "abcdef"])
    assert judder.fit(recording, window=256).verdict(recording).status == "healthy"


def test_a_bad_signal_teaches_nothing(robot, later):
    log = later()
    with pytest.raises(InputError, match="no joint can be measured, as the whole current"):
        robot.update(log.assign(**{name: log[name] / 10 for name in log.filter(like="current")}))


def test_wear_is_given_a_name(robot, later):
    named = robot.update(later("friction-3"), fault="dry grease")
    assert list(named.score([later("friction-3", program=21), later("friction-2")])["fault"]) == ["dry grease", ""]
    with pytest.raises(InputError, match="no joint is worn"):
        robot.update(later(), fault="dry grease")


def test_calibration_sets_the_limits_for_another_rate_or_more_varied_days(robot, later):
    def limits(model):
        return model.judge[Joints].limits()[0]

    assert (limits(robot.calibrate(false_alarm_rate=0.1)) < limits(robot)).all()
    days = [later(program=n, temperature=degrees) for n, degrees in enumerate([20, 50, 22, 48])]
    assert (limits(robot.calibrate(days)) > limits(robot)).all()
    with pytest.raises(InputError, match="Most of these logs are anomalous"):
        robot.calibrate(later("friction-3"))


def test_joints_beside_an_accelerometer_are_both_judged_and_taught(tmp_path):
    def both(state, program, severity=1.0, knock=0.0):
        log = robot_log(state, severity=severity, program=program, motion="sweeps", duration_s=12, sample_rate=500)
        vibration = np.random.default_rng(program).normal(size=6000) + knock * np.sin(np.arange(6000))
        return judder.Recording(log.to_frame().assign(**{"x [g]": vibration}))

    model = judder.fit([both("healthy", program) for program in range(4)], window=512)
    logs = [both("healthy", 7), both("friction-2", 8), both("healthy", 9, knock=3)]
    verdicts = model.score(logs)
    assert list(verdicts["status"]) == ["healthy", "anomalous", "anomalous"]
    assert list(verdicts["joint"]) == ["", "2", ""]
    assert list(verdicts["score"] > verdicts["limit"]) == [False, True, True]
    assert "joint 2" in write_report(model, logs, tmp_path / "both.html", verdicts=verdicts).headline

    taught = model.update(both("friction-1", 5, severity=2))
    logs = [both("friction-1", 6, severity=2), both("friction-1", 7, severity=7)]
    assert list(model.score(logs)["severity"]) == ["warning", "danger"]
    assert list(taught.score(logs)["severity"]) == ["", "danger"]
    assert taught.score(logs[1], windows=True)["severity"].iloc[-1] == "danger"
