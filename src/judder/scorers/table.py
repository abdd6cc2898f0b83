"""Every kind of step that a model file may hold. The keys are part of the file format."""

STEPS = {
    "scorer": "judder.scorers.base:Scorer",
    "joined": "judder.scorers.base:Joined",
    "pick": "judder.scorers.base:Pick",
    "limit-band": "judder.scorers.images:LimitBand",
    "rescale": "judder.scorers.images:Rescale",
    "unit-range": "judder.scorers.images:UnitRange",
    "packets": "judder.scorers.images:Packets",
    "log-energy": "judder.scorers.images:LogEnergy",
    "stack-rows": "judder.scorers.images:StackRows",
    "network": "judder.scorers.networks:Network",
    "softmax": "judder.scorers.networks:Softmax",
    "nearest-centre": "judder.scorers.networks:NearestCentre",
    "kernel-score": "judder.scorers.kernel:KernelScore",
}
