"""The text that ROS's tools export."""

import numpy as np
import pandas as pd
import pytest

import judder
from judder.data.arms import find_arms
from judder.data.channels import Channel
from judder.errors import InputError
from judder.windows.inputs import choose_inputs

VALUES = np.random.default_rng(0).normal(size=(300, 3, 3)).round(4)
"""By row, field and joint."""


def rostopic(path, orders, names=("pan", "lift", "elbow"), gripper_first=False):
    def headings(count):
        fields = (
            f"field.{field}{slot}" for field in ("name", "position", "velocity", "effort") for slot in range(count)
        )
        return ",".join(["%time,field.header.seq,field.header.stamp,field.header.frame_id", *fields])

    lines = [headings(1 if gripper_first else 3)]
    for row, values in enumerate(VALUES):
        ns, order = 1_800_000_000 * 10**9 + row * 8_000_000, list(orders[row % len(orders)])
        arm = ",".join(map(str, [ns + 500, row, ns, "", *(names[joint] for joint in order), *values[:, order].flat]))
        gripper = f"{ns},{row},{ns},,claw,{row / 1e4:.4f},0.0,0.0"
        lines += [gripper, arm] if gripper_first else [arm, gripper]
    path.write_text("\n".join(lines))
    return judder.read(path)


@pytest.mark.parametrize("gripper_first", [False, True])
def test_each_row_names_its_joints_and_a_gripper_is_left_out(tmp_path, gripper_first):
    log = rostopic(tmp_path / "log.csv", [(0, 1, 2), (2, 0, 1)], gripper_first=gripper_first)
    assert (log.sample_rate, len(log.segments)) == (125, 1)
    assert (log.channels[2].name, log.channels[2].joint) == ("field.position2", "elbow")
    np.testing.assert_allclose(log.samples(), VALUES.reshape(300, 9).T, atol=1e-6)


def test_a_model_finds_its_joints_in_another_order_but_not_another_robots(tmp_path):
    inputs = choose_inputs([rostopic(tmp_path / "first.csv", [(0, 1, 2)])], 250, joints_suffice=True)
    later = rostopic(tmp_path / "later.csv", [(2, 0, 1)])
    np.testing.assert_allclose(later.samples()[inputs.wire(later).rows], VALUES.reshape(300, 9).T, atol=1e-6)
    with pytest.raises(InputError, match="has the joints a, b, c"):
        inputs.wire(rostopic(tmp_path / "other.csv", [(0, 1, 2)], names="abc"))


@pytest.mark.parametrize("other_hz", [10, 125, 500])
def test_the_rows_of_another_topic_are_no_samples_and_no_gaps(tmp_path, other_hz):
    names = [f"/joint_states/elbow/{field}" for field in ("position", "velocity", "effort")]
    joint = pd.DataFrame(VALUES[:, :, 0], columns=names).assign(__time=np.arange(300) / 125)
    other = pd.DataFrame({"__time": np.arange(0.0013, 2.4, 1 / other_hz), "/wrench/force/x": 1.5})
    pd.concat([other, joint]).sort_values("__time").to_csv(tmp_path / "log.csv", index=False)
    log = judder.read(tmp_path / "log.csv")
    assert (log.sample_rate, len(log.segments)) == (125, 1)
    np.testing.assert_allclose(log.samples(), VALUES[:, :, 0].T, atol=1e-6)
    assert judder.read(tmp_path / "log.csv", topic="/wrench").sample_rate == pytest.approx(other_hz)


def test_arms_are_told_apart_by_topic_or_by_prefix():
    def arms(*joints):
        return list(find_arms([Channel(f"{joint}/position") for joint in joints]))

    assert arms(*(f"/{side}/joint_states/{joint}" for side in "ab" for joint in "xyz")) == ["a", "b"]
    assert arms(*(f"/joint_states/{side}_{joint}" for side in ("left", "right") for joint in "xyz")) == [
        "left",
        "right",
    ]
    assert (
        arms(*(f"/joint_states/{joint}" for joint in ("shoulder_pan", "elbow", "wrist_1", "wrist_2", "wrist_3"))) == []
    )


def test_angles_with_no_effort_are_refused():
    log = pd.DataFrame({"time": np.arange(300) / 125, "q_0": VALUES[:, 0, 0], "dq_0": VALUES[:, 1, 0], "tau_0": np.nan})
    with pytest.raises(InputError, match="no current or torque"):
        judder.fit(log)


def test_a_joints_signal_that_ramps_is_no_clock():
    ramp = np.arange(300) / 125
    log = judder.Recording(pd.DataFrame({"vel_1": 2 * ramp, "time": ramp, "dq_2": ramp, "tau_2": 3 * ramp}))
    assert [channel.name for channel in log.channels] == ["vel_1", "dq_2", "tau_2"]


def test_a_time_of_day_without_colons_has_no_gap_at_the_minute(tmp_path):
    ms = np.arange(58_000, 62_000, 2)
    packed = (1014 + ms // 60_000) * 100_000 + ms % 60_000
    pd.DataFrame({"time": packed, "x": np.sin(ms)}).to_csv(tmp_path / "log.csv", index=False)
    log = judder.read(tmp_path / "log.csv", time_unit="ms")
    assert (log.sample_rate, len(log.segments)) == (500, 1)
