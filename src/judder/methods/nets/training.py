"""The one training loop."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from judder.errors import InputError
from judder.messages import Remedy
from judder.methods.nets.muon import Muon
from judder.progress import track

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
_WARM_UP_SHARE = 0.2
_UNCROPPED_SHARE = 0.15
_FEWEST_ROWS = 16
_CYCLES = 3


@dataclass(frozen=True)
class Plan:
    """How to train."""

    steps: int
    batch_size: int
    learning_rate: float
    schedule: str
    """``constant``; ``cosine``, down to 0; ``one-cycle``, which first climbs for a fifth of the steps; or ``restarts``,
    which is three such cycles, each twice as long as the last."""
    weight_decay: float
    seed: int
    device: str
    bf16: bool
    """Whether three digits are enough for this loss, where the processor is quicker with them."""
    optimiser: str = "adam"
    """Or ``muon``, which steps the convolutions and leaves the rest to Adam."""
    crop: float = 1.0
    """The share of its rows that a network sees of each matrix, until the last steps. It must pool over them."""

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        if self.schedule == "constant":
            return self.learning_rate
        ends = cycle_ends(self.steps) if self.schedule == "restarts" else [self.steps]
        start, end = next(cycle for cycle in pairwise([0, *ends]) if step < cycle[1])
        step, steps = step - start, end - start
        climb = 0 if self.schedule == "cosine" else math.floor(_WARM_UP_SHARE * steps)
        if step < climb:
            return self.learning_rate * (step + 1) / climb
        return self.learning_rate * (1 + math.cos(math.pi * (step - climb) / (steps - climb))) / 2

    def rows(self, step: int, count: int) -> slice:
        """Which of a matrix's ``count`` rows a step sees."""
        kept = max(round(self.crop * count), _FEWEST_ROWS)
        if kept >= count or step >= (1 - _UNCROPPED_SHARE) * self.steps:
            return slice(None)
        start = int(np.random.default_rng([self.seed, step]).integers(count - kept + 1))
        return slice(start, start + kept)


def cycle_ends(steps: int) -> list[int]:
    """The steps after which the ``restarts`` schedule has come to rest."""
    return sorted({steps * (2 ** (cycle + 1) - 1) // (2**_CYCLES - 1) for cycle in range(_CYCLES)})


def choose_device(name: str) -> torch.device:
    """``auto`` is CUDA where there is one."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda; got {name!r}.")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device here.", Remedy("train_on_cpu"))
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _batches(n_rows: int, plan: Plan) -> torch.Tensor:
    """Row numbers shaped ``(steps, batch)``: one shuffle after another, so that every batch is full."""
    size, random = min(plan.batch_size, n_rows), np.random.default_rng(plan.seed)
    shuffles = [random.permutation(n_rows) for _ in range(plan.steps * size // n_rows + 1)]
    return torch.from_numpy(np.concatenate(shuffles)[: plan.steps * size].reshape(plan.steps, size))


def train(
    network: nn.Module, inputs: np.ndarray, targets: np.ndarray, loss: Loss, plan: Plan, stops: Collection[int] = ()
) -> Iterator[int]:
    """Train ``network`` in place. Yields the number of steps done at each of ``stops``, and at the end."""
    device = choose_device(plan.device)
    bf16 = plan.bf16 and _has_bf16(device)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    x, y = (torch.from_numpy(np.require(values, requirements="W")).to(device) for values in (inputs, targets))
    rate = torch.tensor(plan.learning_rate, dtype=x.dtype, device=device)
    kernels = (weights for weights in network.parameters() if weights.ndim > 2 and plan.optimiser == "muon")
    muon = Muon(kernels, rate, plan.weight_decay)
    others = [weights for weights in network.parameters() if weights not in muon.momenta]
    adam = torch.optim.Adam(others, rate, weight_decay=plan.weight_decay, fused=True)
    for done, batch in enumerate(track(_batches(len(x), plan).to(device), "Training", total=plan.steps)):
        if done in stops:
            yield done
        rate.fill_(plan.rate(done))
        network.zero_grad()
        seen = x[batch, :, plan.rows(done, x.shape[2])]
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=plan.bf16):
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                outputs = network(seen.contiguous(memory_format=torch.channels_last))
            loss(outputs.float(), y[batch]).backward()
        adam.step()
        muon.step()
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError(f"Training diverged. Use a learning_rate below {plan.learning_rate:g}.")
    yield plan.steps
