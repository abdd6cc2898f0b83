"""Channels that are not judged as sensors: they tell how the machine is running, or belong to a robot's joints."""

import re
from collections.abc import Mapping, Sequence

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
_PLAIN = re.compile(r"(?P<signal>position|speed|velocity|current|torque|effort|temperature)[_ ]?(?P<joint>\d{1,3})")
_CONTROLLERS = (
    # Universal Robots RTDE; ROS joint states from `rostopic echo -p`; and from PlotJuggler.
    re.compile(r"(?P<signal>actual_q|actual_qd|actual_current|joint_temperatures)_(?P<joint>\d)"),
    re.compile(r"field\.(?P<signal>position|velocity|effort)(?P<joint>\d{1,3})"),
    re.compile(r".*joint_states/(?P<joint>[\w-]{1,64})/(?P<signal>position|velocity|effort)"),
)
_SIGNALS = {"velocity": "speed", "effort": "torque", "actual_q": "position", "actual_qd": "speed"}
_SIGNALS |= {"actual_current": "current", "joint_temperatures": "temperature"}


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
    named, controller = {}, False
    for channel in channels:
        for pattern in (_PLAIN, *_CONTROLLERS):
            if found := pattern.fullmatch(_plain_name(channel)):
                named[channel.name] = f"{_SIGNALS.get(found['signal'], found['signal'])}_{found['joint']}"
                controller |= pattern is not _PLAIN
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
        return {}
    roles = {name: role if role.partition("_")[2] in joints else "ignore" for name, role in named.items()}
    for channel in channels:
        if _plain_name(channel) == "temperature":
            roles[channel.name] = "temperature"
        elif controller and channel.name not in roles and quantity(channel.unit) != "acceleration":
            # A controller logs dozens of targets, poses and flags, which change with the program.
            roles[channel.name] = "ignore"
    return roles
