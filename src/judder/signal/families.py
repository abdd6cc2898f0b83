"""Which of several harmonic families a spectrum holds, when they lie close together or share lines."""

import numpy as np

from judder.signal.robust import robust_sigma


def family_strengths(
    spectrum: np.ndarray, spacings: np.ndarray, *, harmonics: int, width: int, slip: float
) -> np.ndarray:
    """Fit a comb for each family at once, by non-negative least squares, so that no line counts twice.

    Parameters
    ----------
    spectrum : array of shape (cells,)
        With noise of about the same spread in every cell.
    spacings : array of shape (families,)
        The distance between each family's lines, in cells.
    harmonics : int
        The number of lines in a family.
    width : int
        The cells from the top of a line to its first zero.
    slip : float
        The share by which all spacings may be off together. The clearest family tells by how much they are.

    Returns
    -------
    array of shape (families,)
        The height of each comb, in its standard errors.
    """
    if not len(spacings):
        return np.zeros(0)
    # Slow to import, and needed only with a machine file.
    from scipy.optimize import nnls

    heights, cells = spectrum - np.median(spectrum), np.arange(len(spectrum))
    factors = np.linspace(1 - slip, 1 + slip, 2 * int(slip * len(cells)) + 3)
    places = np.rint(factors[:, None, None] * np.outer(spacings, np.arange(1, harmonics + 1))).astype(np.intp)
    inside = places < len(cells)
    sums = (heights.take(places, mode="clip") * inside).sum(axis=2) / np.sqrt(inside.sum(axis=2).clip(min=1))
    spacings = spacings * factors[sums.max(axis=1).argmax()]

    nearest = np.rint(cells[:, None] / spacings).clip(1, harmonics)
    combs = np.sinc(((cells[:, None] - nearest * spacings) / width).clip(-1, 1)) ** 2
    variances = width * np.diag(np.linalg.inv(combs.T @ combs + 1e-6 * np.eye(len(spacings))))
    spread = robust_sigma(heights) + 1e-12
    return nnls(combs, heights)[0] / (spread * np.sqrt(variances))
