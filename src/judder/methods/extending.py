"""Adding to the default methods once they are fitted. Their features and metrics stay, so nothing else moves."""

from dataclasses import replace

import numpy as np

from judder.methods.detectors.operating_points import with_operating_points
from judder.scorers import Scorer, Step
from judder.scorers.base import Joined
from judder.scorers.corridor import Corridor
from judder.scorers.kernel import squared_distances
from judder.scorers.neighbours import Blend, Neighbours
from judder.scorers.votes import View, Vote
from judder.windows.conditions import Conditions

_MOST_NEW_POINTS, _MOST_PROTOTYPES, _FEWEST_A_PROTOTYPE = 256, 16, 4
_SEVERITIES = (0.6, 0.8, 1.0, 1.25, 1.5)
"""A fault comes again milder or worse, so it also gets prototypes at these shares of its distance from health."""


def _flat(scorer: Scorer) -> tuple[Step, ...]:
    return tuple(one for step in scorer.steps for one in (_flat(step) if isinstance(step, Scorer) else [step]))


def neighbour_views(scorer: Scorer) -> tuple[tuple[Neighbours, ...], Blend] | None:
    """The parts of the default detector; None for any other."""
    match _flat(scorer):
        case (*_, Joined(steps=views), Blend() as blend):
            return tuple(view for view in views if isinstance(view, Neighbours)), blend
    return None


def _corridors(scorer: Scorer) -> list[Corridor]:
    """The default detector has one if its speed or load varied."""
    return [step for step in _flat(scorer) if isinstance(step, Corridor)]


def without_corridor(scorer: Scorer) -> Scorer:
    """The detector as it is under the conditions of training."""
    return Scorer(tuple(step for step in _flat(scorer) if not isinstance(step, Corridor)))


def vote_of(scorer: Scorer) -> Vote | None:
    """The head of the default classifier; None for any other."""
    return head if isinstance(head := scorer.steps[-1], Vote) else None


def split(scorer: Scorer) -> tuple[Scorer, Scorer]:
    """A default method's steps up to its features, and those from there on."""
    steps, count = _flat(scorer), 1 if vote_of(scorer) else 2 + len(_corridors(scorer))
    return Scorer(steps[:-count]), Scorer(steps[-count:])


def _with_head(scorer: Scorer, *head: Step) -> Scorer:
    return Scorer((*split(scorer)[0].steps, *head))


def _placed(view: Neighbours | View, x: np.ndarray) -> np.ndarray:
    return (np.nan_to_num(x[:, view.features] - view.centre) @ view.metric).astype(np.float32)


def with_points(scorer: Scorer, x: np.ndarray, conditions: Conditions, spread: float = 1.0) -> Scorer:
    """The detector with more healthy features, near which scores are divided by ``spread``."""
    found = neighbour_views(scorer)
    assert found
    corridors = [with_operating_points(corridor, x, conditions) for corridor in _corridors(scorer)]
    x = x[np.linspace(0, len(x) - 1, min(len(x), _MOST_NEW_POINTS)).astype(int)]
    sparseness = np.full(len(x), spread ** (1 / sum(found[1].powers)), np.float32)
    views = (
        replace(
            view, points=np.vstack([view.points, _placed(view, x)]), sparseness=np.append(view.sparseness, sparseness)
        )
        for view in found[0]
    )
    return _with_head(scorer, *corridors, Joined(tuple(views)), found[1])


def _means(points: np.ndarray, most: int) -> np.ndarray:
    """Of runs of windows, which are in order of recording and time."""
    count = np.clip(len(points) // _FEWEST_A_PROTOTYPE, 1, most)
    return np.array([run.mean(axis=0) for run in np.array_split(points, count)])


def _nearest(prototypes: np.ndarray, points: np.ndarray) -> np.ndarray:
    return prototypes[squared_distances(points, prototypes).argmin(axis=1)]


def vote_from(detector: Scorer) -> Scorer:
    """A classifier that knows only health, in the detector's own views."""
    found = neighbour_views(detector)
    assert found
    views = tuple(
        View(view.features, view.centre, view.metric, _means(view.points, 4 * _MOST_PROTOTYPES), np.zeros(1, int))
        for view in found[0]
    )
    return _with_head(detector, Vote(views, (1.0,) * len(views), (0.5,) * len(views), np.zeros(1)))


def with_prototypes(scorer: Scorer, x: np.ndarray, code: int, healthy: int | None) -> Scorer:
    """The classifier with features of the label numbered ``code``, which is a new one if it follows the last."""
    vote = vote_of(scorer)
    assert vote
    views = []
    for view in vote.views:
        labels, new = np.split(view.prototypes, view.firsts[1:]), _means(_placed(view, x), _MOST_PROTOTYPES)
        if healthy not in (None, code):
            anchors = _nearest(labels[healthy], new)
            new = np.vstack([anchors + np.float32(share) * (new - anchors) for share in _SEVERITIES])
        labels[code : code + 1] = [np.vstack([*labels[code : code + 1], new])]
        firsts = np.cumsum([0, *map(len, labels[:-1])])
        views.append(replace(view, prototypes=np.vstack(labels), firsts=firsts))
    more, lines = int(code == len(vote.prior)), vote.lines
    if lines:
        lines = replace(lines, weights=np.pad(lines.weights, ((0, 0), (0, more))), bias=np.pad(lines.bias, (0, more)))
    return _with_head(scorer, replace(vote, views=tuple(views), prior=np.pad(vote.prior, (0, more)), lines=lines))


def moved_to(scorer: Scorer, x: np.ndarray, healthy: int) -> Scorer:
    """The classifier for another specimen, whose healthy features these are. A fault is taken to add what it did."""
    vote = vote_of(scorer)
    assert vote
    views = []
    for view in vote.views:
        sound, new = np.split(view.prototypes, view.firsts[1:])[healthy], _means(_placed(view, x), _MOST_PROTOTYPES)
        views.append(replace(view, prototypes=view.prototypes + (new - _nearest(sound, new)).mean(axis=0)))
    return _with_head(scorer, replace(vote, views=tuple(views)))
