import numpy as np

from judder.assessors.joints.dynamics import Kinematics, rigid_terms


def test_terms_give_the_textbook_two_link_arm():
    """Its coupling is m l1 r2 cos(q2) (v1² + v1 v2); the torques are those of any robotics text."""
    q, v, a = np.random.default_rng(0).normal(size=(3, 2, 50))
    motion, terms = Kinematics(q, v, a, v, np.ones(50, bool)), np.array([[0, 0, 0, 0, 1], [0, 1, 0, 0, 1]])
    shoulder = np.cos(q[1]) * (2 * a[0] + a[1]) - np.sin(q[1]) * (2 * v[0] * v[1] + v[1] ** 2)
    elbow = np.cos(q[1]) * a[0] + np.sin(q[1]) * v[0] ** 2
    np.testing.assert_allclose(rigid_terms(terms, 0, motion).sum(axis=0), shoulder, atol=1e-4)
    np.testing.assert_allclose(rigid_terms(terms, 1, motion).sum(axis=0), elbow, atol=1e-4)
    np.testing.assert_allclose(rigid_terms(np.array([[-1, -1, 1, 1, 1]]), 0, motion)[0], np.sin(q.sum(0)), atol=1e-5)
