import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn import svm

from judder.errors import InputError
from judder.methods.detectors.kernel import SVDD, OneClassSVM

RANDOM = np.random.default_rng(0)
TRAIN = RANDOM.standard_normal((30, 1, 16)) * RANDOM.uniform(0.2, 1, (30, 1, 1))
TEST = RANDOM.standard_normal((20, 1, 16))


def scaled(windows):
    """Orthogonal packets keep distances, so the references can work on the scaled samples."""
    return 2 * (windows[:, 0] - TRAIN.min()) / np.ptp(TRAIN) - 1


def test_svdd_agrees_with_a_general_solver():
    gamma, nu, n = 0.3, 0.2, len(TRAIN)
    kernel, bound = np.exp(-gamma * cdist(scaled(TRAIN), scaled(TRAIN), "sqeuclidean")), 1 / (nu * n)
    weights = minimize(
        lambda a: a @ kernel @ a - a @ np.diag(kernel),
        np.full(n, 1 / n),
        method="SLSQP",
        bounds=[(0, bound)] * n,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        tol=1e-14,
    ).x

    def distance(windows):
        similarity = np.exp(-gamma * cdist(scaled(windows), scaled(TRAIN), "sqeuclidean"))
        return 1 - 2 * similarity @ weights + weights @ kernel @ weights

    svdd = SVDD(level=2, gamma=gamma, nu=nu).fit(TRAIN)

    on_sphere = (weights > 1e-4) & (weights < bound - 1e-4)
    assert on_sphere.any()
    np.testing.assert_allclose(svdd.weights_, weights, atol=1e-4)
    np.testing.assert_allclose(distance(TRAIN[on_sphere]), svdd.radius_**2, atol=1e-5)
    np.testing.assert_allclose(svdd.squared_distance(TEST), distance(TEST), atol=1e-5)


def test_the_one_class_svm_agrees_with_scikit_learn():
    reference = svm.OneClassSVM(gamma=0.3, nu=0.2, tol=1e-6).fit(scaled(TRAIN))

    scores = OneClassSVM(level=2, gamma=0.3, nu=0.2).fit(TRAIN).decision_function(TEST)

    np.testing.assert_allclose(0.2 * len(TRAIN) * np.exp(-scores), reference.score_samples(scaled(TEST)), rtol=1e-4)


def test_scores_keep_rising_where_the_distance_has_rounded_to_a_constant():
    svdd, far = SVDD(level=2).fit(TRAIN), TEST[:1] * np.array([100, 200, 400])[:, None, None]

    assert np.ptp(svdd.squared_distance(far)) == 0
    assert (np.diff(svdd.decision_function(far)) > 0).all()


def test_the_kernel_is_bounded_by_a_sample_of_the_windows():
    assert len(SVDD(level=2, max_windows=10).fit(TRAIN).weights_) == 10


@pytest.mark.parametrize(
    ("name", "value"), [("nu", 2), ("gamma", "scale"), ("wavelet", "morl"), ("level", 5), ("features", "raw")]
)
def test_a_bad_parameter_is_named_with_its_value(name, value):
    with pytest.raises(InputError, match=f"{name} must .* got '?{value}"):
        SVDD(**{"level": 2, name: value}).fit(TRAIN)
