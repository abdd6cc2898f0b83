"""Logs that hold several arms, each of which is an asset of its own."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from judder.data.channels import Channel, listing
from judder.data.roles import joint_signal
from judder.messages import Message, Remedy

_FEWEST_JOINTS = 3


def find_arms(channels: Sequence[Channel]) -> dict[str, list[str]]:
    """Tell arms apart by their topics, or by a prefix on the same names, as in ``left_elbow`` and ``right_elbow``.

    Parameters
    ----------
    channels : sequence of Channel
        All those of a log.

    Returns
    -------
    dict
        The names of each arm's channels, by a name for the arm. It is empty unless there are several.
    """
    topics: dict[str, dict[str, list[str]]] = {}
    for channel in channels:
        if (found := joint_signal(channel)) and found.topic:
            topics.setdefault(found.topic, {}).setdefault(found.joint, []).append(channel.name)
    arms = {}
    for topic, joints in topics.items():
        namespace = [part for part in topic.split("/") if part not in ("", "joint_states")]
        for prefix, own in (_twins(list(joints)) or {"": list(joints)}).items():
            if len(own) >= _FEWEST_JOINTS:
                name = "_".join(filter(None, [*namespace, prefix])) or "robot"
                arms[name] = [channel for joint in own for channel in joints[joint]]
    return arms if len(arms) > 1 else {}


def several_arms(arms: Mapping[str, list[str]]) -> Message:
    """What to tell someone who gave such a log as one machine's."""
    names = next(iter(arms.values()))
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    example = "".join(letters[0] for letters in shared) + "*"
    return Message(f"it holds {len(arms)} arms: {listing(list(arms))}.", Remedy("fit_each_arm", example=example))


def _twins(joints: list[str]) -> dict[str, list[str]]:
    """The joints under each prefix whose names are, but for that, those under another."""
    rests: dict[str, list[str]] = {}
    for joint in joints:
        prefix, _, rest = joint.partition("_")
        rests.setdefault(prefix, []).append(rest)
    kinds = [set(own) for own in rests.values() if len(own) >= _FEWEST_JOINTS]
    return {prefix: [f"{prefix}_{rest}" for rest in own] for prefix, own in rests.items() if kinds.count(set(own)) > 1}
