"""Channels that are not judged as sensors: they tell how the machine is running, or belong to a robot's joints."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from judder.data.channels import Channel, listing, matching
from judder.data.units import conversion_factor, quantity
from judder.errors import InputError
from judder.messages import Remedy

ROLES = ("speed", "tacho", "position", "angle", "load", "temperature", "ignore")
_BY_NAME = {
    "speed": "speed",
    "rpm": "speed",
    "tacho": "tacho",
    "position": "position",
    "angle": "angle",
    "load": "load",
} | dict.fromkeys(("battery", "battery voltage", "battery_voltage", "vbat", "rssi"), "ignore")

_JOINT_ROLE = re.compile(r"(position|speed|current|torque|temperature)_(.+)")
_WORDS = "position|pos|angle|theta|speed|velocity|vel|current|curr|cur|torque|trq|effort|temperature|temp"
_PLAIN = (
    re.compile(rf"(?:joint[_ ])?(?P<signal>{_WORDS})(?:[_ .](?:j|axis_?)|[_ ]?)(?P<joint>\d{{1,3}})"),
    re.compile(rf"(?:joint|j|axis|a)[_ ]?(?P<joint>\d{{1,3}})[_ .](?P<signal>{_WORDS})"),
)
_CONTROLLERS = (
    # Universal Robots RTDE; ROS joint states from `rostopic echo -p`, and from PlotJuggler or a bag; the textbook.
    re.compile(r"(?P<signal>actual_q|actual_qd|actual_current|joint_temperatures)_(?P<joint>\d)"),
    re.compile(r"field\.(?P<signal>position|velocity|effort)(?P<joint>\d{1,3})"),
    re.compile(r"(?P<topic>/.+|.*joint_states)/(?P<joint>[^/]{1,64})/(?P<signal>position|velocity|effort)"),
    re.compile(r"(?P<signal>q|dq|qd|q_?dot|tau|tau_j)[_\[]?(?P<joint>\d{1,2})\]?"),
    # KUKA's system variables and RSI.
    re.compile(r"\$?(?P<signal>axis_act|curr_act|torque_axis_act|aipos|macur)[._\[ ]a?(?P<joint>\d)\]?"),
)
_SIGNALS = {
    **dict.fromkeys(("pos", "angle", "theta", "q", "actual_q", "axis_act", "aipos"), "position"),
    **dict.fromkeys(("velocity", "vel", "dq", "qd", "qdot", "q_dot", "actual_qd"), "speed"),
    **dict.fromkeys(("effort", "trq", "tau", "tau_j", "torque_axis_act"), "torque"),
    **dict.fromkeys(("curr", "cur", "actual_current", "curr_act", "macur"), "current"),
    **dict.fromkeys(("temp", "joint_temperatures"), "temperature"),
}
_FEWEST_ANGLES = 4
"""So many channels called q are an arm's angles or a quaternion. Fewer may be charge sensors."""


class JointSignal(NamedTuple):
    """What a channel's name says, if there turn out to be joints."""

    signal: str
    joint: str
    topic: str
    by_controller: bool
    """Whether the name is of a kind that controllers and their tools write."""

    @property
    def role(self) -> str:
        return f"{self.signal}_{self.joint}"


def joint_signal(channel: Channel) -> JointSignal | None:
    """None unless it has one of the names that the signals of joints go by."""
    name = _plain_name(channel)
    for pattern in (*_PLAIN, *_CONTROLLERS):
        if found := pattern.fullmatch(name):
            signal, topic = _SIGNALS.get(found["signal"], found["signal"]), found.groupdict().get("topic", "")
            return JointSignal(signal, found["joint"], topic, pattern in _CONTROLLERS)
    return None


def own_role(channel: Channel) -> str | None:
    """The role that a channel takes by itself: from its name, less any unit, or from being in rpm."""
    return _BY_NAME.get(_plain_name(channel)) or ("speed" if conversion_factor(channel.unit, "rpm") == 1 else None)


def joint_role(role: str | None) -> tuple[str, str] | None:
    """The signal and the joint of a role such as ``current_3``; None for any other role."""
    return (found[1], found[2]) if (found := _JOINT_ROLE.fullmatch(role or "")) else None


def assign_roles(channels: Sequence[Channel], roles: Mapping[str, str] | None = None) -> dict[str, str]:
    """Map channel names to roles. ``roles`` gives names or globs, separated by ``;``, and overrides own roles.

    A joint is a position with a current or a torque. A role that ends in ``_N`` numbers its channels from 1.
    """
    names, given = [channel.name for channel in channels], dict[str, str]()
    for role, patterns in (roles or {}).items():
        if role not in ROLES and not joint_role(role):
            raise InputError(
                f"{role!r} is not a role. The roles are {', '.join(ROLES)} and, for joint 3 of a robot, position_3, "
                "speed_3, current_3, torque_3 and temperature_3."
            )
        found = [names[i] for pattern in patterns.split(";") for i in matching(names, pattern.strip())]
        if not found and role != "ignore":
            raise InputError(
                Remedy("role_matches_none", role=role, patterns=patterns), f"Name one of {listing(names)}."
            )
        if joint_role(role) and not role.endswith("_N") and len(found) > 1:
            several = Remedy("role_matches_several", role=role, patterns=patterns, found=listing(found))
            raise InputError(several, "Name one channel.")
        given |= {name: re.sub("_N$", f"_{number}", role) for number, name in enumerate(found, 1)}
    own = {channel.name: its for channel in channels if (its := own_role(channel))}
    own |= _robot_roles([channel for channel in channels if channel.name not in given], given)
    # If the user gives a role to another channel, the one that had it is ignored and does not become a sensor.
    taken = {*(roles or {}), *given.values()}
    assigned = {name: "ignore" if role in taken else role for name, role in own.items()} | given
    return {name: assigned[name] for name in names if name in assigned}


def _plain_name(channel: Channel) -> str:
    name = channel.name.casefold()
    return name.removesuffix(f"_{channel.unit.casefold()}") if channel.unit else name


def _robot_roles(channels: Sequence[Channel], given: Mapping[str, str]) -> dict[str, str]:
    """The roles that follow from there being joints. Three phase currents with no position are not joints."""
    signals = {channel.name: found for channel in channels if (found := joint_signal(channel))}
    named = {name: found.role for name, found in signals.items()}
    controller = any(found.by_controller for found in signals.values())
    present = {*named.values(), *given.values()}
    joints = {role.removeprefix("position_") for role in present if role.startswith("position_")}
    joints = {joint for joint in joints if {f"current_{joint}", f"torque_{joint}"} & present}
    for role in given.values():
        if (parts := joint_role(role)) and parts[1] not in joints:
            raise InputError(
                f"Joint {parts[1]} needs a position, and a current or a torque.",
                Remedy("name_joint_roles", joint=parts[1]),
            )
    if not joints:
        return dict.fromkeys(_idle_motion(channels, signals), "ignore")
    roles = {name: role if role.partition("_")[2] in joints else "ignore" for name, role in named.items()}
    for channel in channels:
        if _plain_name(channel) == "temperature":
            roles[channel.name] = "temperature"
        elif controller and channel.name not in roles and quantity(channel.unit) != "acceleration":
            # A controller logs dozens of targets, poses and flags, which change with the program.
            roles[channel.name] = "ignore"
    return roles


def _idle_motion(channels: Sequence[Channel], signals: Mapping[str, JointSignal]) -> list[str]:
    """The channels of joints that log no effort, whose angles must not pass for vibration."""
    # A position or a speed in millimetres may well be a vibration probe's.
    rotary = [one for one in channels if one.name in signals and quantity(one.unit) in (None, "angle", "speed")]
    motion = [one.name for one in rotary if signals[one.name].signal in ("position", "speed")]
    joints = {signals[name].joint for name in motion if signals[name].signal == "position"}
    motion = [name for name in motion if signals[name].joint in joints]
    if not motion or (len(motion) < _FEWEST_ANGLES and all(re.fullmatch(r"[qQ]_?\d+", name) for name in motion)):
        return []
    if any(signals[name].by_controller and signals[name].signal == "speed" for name in motion):
        return [one.name for one in channels if quantity(one.unit) != "acceleration"]
    return motion + [name for name, found in signals.items() if found.signal == "temperature" and found.joint in joints]
