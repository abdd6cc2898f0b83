"""How to fit. Each method is a scikit-learn estimator over ``(windows, channels, samples)`` arrays."""

from itertools import chain
from pkgutil import resolve_name
from typing import Any

from judder import entry_points
from judder.entry_points import Group
from judder.errors import InputError
from judder.keywords import unknown_keyword

DETECTORS = {
    "auto": "judder.methods.detectors.auto:AutoDetector",
    "deep-svdd": "judder.methods.detectors.deep_svdd:DeepSVDD",
    "ocsvm": "judder.methods.detectors.kernel:OneClassSVM",
    "svdd": "judder.methods.detectors.kernel:SVDD",
}
CLASSIFIERS = {
    "auto": "judder.methods.classifiers.auto:AutoClassifier",
    "resnet": "judder.methods.classifiers.networks:ResNet",
    "cnn10": "judder.methods.classifiers.networks:CNN10",
    "lenet5": "judder.methods.classifiers.networks:LeNet5",
    "dnn": "judder.methods.classifiers.networks:DNN",
}
METHODS = {"detector": DETECTORS, "classifier": CLASSIFIERS}
_GROUPS = {"detector": Group.DETECTORS, "classifier": Group.CLASSIFIERS}


def method_names(job: str) -> list[str]:
    """Judder's own, and those of plug-ins."""
    return list(METHODS[job] | entry_points.installed(_GROUPS[job]))


def create(job: str, name: str, parameters: dict[str, Any] | None = None, **options: Any) -> Any:
    """Make a method's estimator.

    Parameters
    ----------
    job : {"detector", "classifier"}
        Which kind of method.
    name : str
        Such as ``auto``, ``deep-svdd`` or ``resnet``, or the name of a plug-in's method.
    parameters : dict, optional
        Its parameters, as a configuration file gives them. They overrule ``options``.
    **options
        Its parameters, as keywords. ``seed`` and ``device`` are passed over for a method that has none.

    Returns
    -------
    Detector or Classifier
        A scikit-learn estimator over arrays shaped ``(windows, channels, samples)``, not yet fitted. A detector has
        ``decision_function``, where higher is more anomalous, and a classifier ``predict`` and ``predict_proba``.
    """
    if name in METHODS[job]:
        estimator = resolve_name(METHODS[job][name])()
    elif name in method_names(job):
        estimator = entry_points.load(_GROUPS[job], name)()
    else:
        raise InputError(f"There is no {job} called {name!r}. Choose one of: {', '.join(method_names(job))}.")
    known = estimator.get_params()
    given = {key: value for key, value in options.items() if key in known or key not in ("seed", "device")}
    given |= parameters or {}
    if unknown := sorted(given.keys() - known):
        raise unknown_keyword(f"The {name} {job}", unknown[0], known)
    return estimator.set_params(**given)


def name_of(estimator: object) -> str:
    """The name under which the estimator's class is listed, or else the class's own."""
    path = f"{type(estimator).__module__}:{type(estimator).__name__}"
    own = (name for table in METHODS.values() for name, other in table.items() if other == path)
    added = (entry_points.name_of(group, type(estimator)) for group in _GROUPS.values())
    return next(filter(None, chain(own, added)), type(estimator).__name__)
