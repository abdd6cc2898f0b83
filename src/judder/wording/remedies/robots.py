"""Remedies for a robot's logs and bags."""

from judder.wording.remedies.terms import Terms

REMEDIES = {
    "pick_topic": Terms(
        "Pick one with --topic, such as --topic {example}.",
        'Pick one with topic, such as topic="{example}".',
        'In the plant file, give its source a topic, such as topic = "{example}".',
    ),
    "explain_joints_with_model": Terms(
        "Fit a model on some, and pass it with --model.",
        "Fit a model on some, and pass it as model to judder.explain.",
        "Joints are judged once the robot has a model.",
    ),
    "fit_each_arm": Terms(
        'Each arm is an asset: fit them all with --per asset, or pick one, as with --channels "{example}".',
        'Each arm is an asset: fit them all with judder.fit_fleet, or pick one, as with channels="{example}".',
        'Each arm is an asset: give each a source of its own, with channels such as ["{example}"].',
    ),
}
