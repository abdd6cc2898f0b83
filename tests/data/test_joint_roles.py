import pytest

from judder.data import Channel
from judder.data.roles import assign_roles
from judder.errors import InputError


def roles_of(names, given=None):
    return list(map(assign_roles([Channel(name) for name in names], given).get, names))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Position_3 velocity_3 torque_3 temperature x", ["position_3", "speed_3", "torque_3", "temperature", None]),
        ("actual_q_0 actual_qd_0 actual_current_0 target_q_0", ["position_0", "speed_0", "current_0", "ignore"]),
        ("field.header.seq field.position1 field.effort1", ["ignore", "position_1", "torque_1"]),
        ("/joint_states/elbow_1/position /joint_states/elbow_1/effort", ["position_elbow_1", "torque_elbow_1"]),
        ("position_1 current_1 position_7", ["position_1", "current_1", "ignore"]),
        ("current_1 current_2 current_3 temperature", [None] * 4),
        ("q_0 dq_0 tau_0 ddq_0", ["position_0", "speed_0", "torque_0", "ignore"]),
        ("J1_pos j1_torque", ["position_1", "torque_1"]),
        ("/arm/states/elbow/position /arm/states/elbow/effort", ["position_elbow", "torque_elbow"]),
        ("position_1 speed_1 theta2 x", ["ignore", "ignore", "ignore", None]),
        ("q0 q1 q2 q3 ax", ["ignore"] * 4 + [None]),
        (
            "A1_pos A1_cur A1_temp axis_2_pos Trq_J2",
            ["position_1", "current_1", "temperature_1", "position_2", "torque_2"],
        ),
        (
            "AIPos.A1 MACur.A1 RIst.X $AXIS_ACT.A2 $CURR_ACT[2]",
            ["position_1", "current_1", "ignore", "position_2", "current_2"],
        ),
        ("A1_vel A2_vel A1_temp", [None] * 3),
        ("Q1 Q2", [None, None]),
        ("position current", ["position", None]),
    ],
)
def test_joints_follow_from_names(names, expected):
    assert roles_of(names.split()) == expected


def test_roles_name_joints_one_by_one_or_by_pattern():
    given = {"position_N": "A*_pos", "current_1": "Ia", "current_2": "Ib"}
    assert roles_of(["A1_pos", "A2_pos", "Ia", "Ib"], given) == ["position_1", "position_2", "current_1", "current_2"]
    assert roles_of(["position_1", "current_1", "Iq"], {"current_1": "Iq"}) == ["position_1", "ignore", "current_1"]


def test_half_a_joint_is_refused():
    with pytest.raises(InputError, match="Joint 2 needs a position"):
        roles_of(["x", "Iq"], {"current_2": "Iq"})
    with pytest.raises(InputError, match="Name one channel"):
        roles_of(["p", "Ia", "Ib"], {"position_1": "p", "current_1": "I*"})
