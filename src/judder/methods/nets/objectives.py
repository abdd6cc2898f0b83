"""What the networks are trained for. Arrays go in and frozen steps come out, so callers never touch torch."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import torch
from torch import nn

from judder.methods.nets import architectures
from judder.methods.nets.export import count_features, to_onnx
from judder.methods.nets.training import Plan, train
from judder.scorers.networks import Network, Softmax
from judder.windows.windows import Windows

_LEAST_UNIT = 1e-6


def shrink_sphere(
    matrices: np.ndarray,
    width: int,
    plan: Plan,
    stops: Collection[int],
    examples: tuple[np.ndarray, np.ndarray] | None = None,
) -> Iterator[tuple[Network, np.ndarray]]:
    """Deep SVDD: pull every output towards the mean of the first ones. Yields the network and that centre.

    Given ``examples``, which are matrices and whether each is faulty, it trains on those, and pushes the faulty ones
    away by the hypersphere classifier's loss (Ruff et al., 2020).
    """
    shape = matrices.shape[1:]
    with architectures.seeded(plan.seed):
        network = architectures.deep_svdd(shape, width)
    first = Network(to_onnx(network, shape))(matrices, Windows.bare(matrices))
    centre = first.mean(axis=0)
    unit = max(float(np.square(first - centre).sum(axis=1).mean()), _LEAST_UNIT)

    def distance(outputs: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
        return (outputs - centres).square().sum(dim=1).mean()

    def separation(outputs: torch.Tensor, is_faulty: torch.Tensor) -> torch.Tensor:
        radius = ((outputs - outputs.new_tensor(centre)).square().sum(dim=1) / unit + 1).sqrt() - 1
        return torch.where(is_faulty, -torch.log(-torch.expm1(-radius - _LEAST_UNIT)), radius).mean()

    if examples is None:
        steps = train(network, matrices, np.tile(centre, (len(matrices), 1)), distance, plan, stops)
    else:
        steps = train(network, *examples, separation, plan, stops)
    for _ in steps:
        yield Network(to_onnx(network, shape)), centre


def classify(
    matrices: np.ndarray,
    codes: np.ndarray,
    architecture: str,
    width: int,
    label_smoothing: float,
    plan: Plan,
    stops: Collection[int],
) -> Iterator[tuple[Network, Softmax]]:
    """Minimise cross-entropy. Yields the network up to its last features, and the layer that names the class."""
    shape = matrices.shape[1:]
    with architectures.seeded(plan.seed):
        body = getattr(architectures, architecture)(shape, width)
        head = nn.Linear(count_features(body), int(codes.max()) + 1)
    loss = partial(nn.functional.cross_entropy, label_smoothing=label_smoothing)
    for _ in train(nn.Sequential(body, head), matrices, codes.astype(np.int64), loss, plan, stops):
        weights, bias = (values.numpy(force=True).astype(np.float64) for values in (head.weight.T, head.bias))
        yield Network(to_onnx(body, shape)), Softmax(weights, bias)
