"""Every kind of step that a model file may hold. The keys are part of the file format."""

STEPS = {
    "scorer": "judder.scorers.base:Scorer",
    "joined": "judder.scorers.base:Joined",
    "pick": "judder.scorers.base:Pick",
}
