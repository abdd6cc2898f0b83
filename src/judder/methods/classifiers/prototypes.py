"""Fitting one view: a prototype for each label under each condition, and the spread that they share."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from judder.methods.classifiers.compounds import Compounds
from judder.scorers.votes import View

_TOWARDS_LABEL = 0.5
_BETWEEN = 0.5
_SHRINKAGE = 0.05


class Statistics(NamedTuple):
    """Prototypes sorted by label, each label's first row, and the covariance of windows round their prototypes."""

    prototypes: np.ndarray
    firsts: np.ndarray
    covariance: np.ndarray

    def view(self, features: np.ndarray) -> View:
        covariance = self.covariance[np.ix_(features, features)].astype(float)
        variances = np.diag(covariance)
        covariance += np.diag(_SHRINKAGE * (variances + 0.02 * variances.mean()) + 1e-6)
        root = cholesky(covariance, lower=True, check_finite=False)
        metric = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False).T.astype(np.float32)
        centre = self.prototypes[:, features].mean(axis=0)
        return View(features, centre, metric, (self.prototypes[:, features] - centre) @ metric, self.firsts)


def _means(x: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows of ``keys``, the mean of ``x`` for each, and which one each row of ``x`` has."""
    distinct, owner, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(x[np.argsort(owner, kind="stable")], np.cumsum(counts) - counts)
    return distinct, sums / counts[:, None].astype(np.float32), owner


def gather(x: np.ndarray, codes: np.ndarray, noise: np.ndarray, cells: np.ndarray, compounds: Compounds) -> Statistics:
    """``noise`` numbers each row's level of added noise, and ``cells`` its operating condition.

    How a label moves from one condition to another is added to the spread, so that such moves count for little.
    """
    keys, means, owner = _means(x, np.column_stack([codes, noise, cells]))
    residuals = x - means[owner]
    _, label_means, label_of = _means(means, keys[:, :2])
    moves = means - label_means[label_of]
    covariance = residuals.T @ residuals / max(len(x) - len(means), 1) + _BETWEEN * moves.T @ moves / len(moves)
    prototypes, owners = [means - _TOWARDS_LABEL * moves], [keys[:, 0]]
    if compounds.unseen:
        _, overall, _ = _means(means[keys[:, 1] == 0], keys[keys[:, 1] == 0, :1])
        for cell in np.unique(keys[:, 2]):
            # A label not recorded under this condition lends its mean over all of them.
            here, rows = overall.copy(), (keys[:, 1] == 0) & (keys[:, 2] == cell)
            here[keys[rows, 0]] = prototypes[0][rows]
            prototypes.append((compounds.mixes @ here).astype(np.float32))
            owners.append(len(overall) + np.arange(len(compounds.unseen)))
    labels = np.concatenate(owners)
    order = np.argsort(labels, kind="stable")
    return Statistics(np.vstack(prototypes)[order], np.unique(labels[order], return_index=True)[1], covariance)
