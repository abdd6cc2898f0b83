"""Processor time to train the full-width ResNet to the accuracy that a plain PyTorch loop reaches.

    python benchmarks/training.py LABELLED_DATA [--steps 200] [--seed 0]

Both train on the first 70 % of each recording and are tested on the rest. The plain loop has the same network, batch
size, loss and one-cycle schedule, with torch's own convolutions and Adam. Judder gets half its steps, then as many,
and so on, until it is as accurate; the time of that last run counts.
"""

import argparse
import time

import numpy as np
import torch
from torch import nn

from judder.data import find_recordings
from judder.data.labels import label_recordings
from judder.methods import create
from judder.methods.nets import architectures
from judder.methods.nets.export import to_onnx
from judder.methods.nets.winograd import Conv3x3
from judder.model.preparing import prepare
from judder.scorers.networks import Network
from judder.windows.sampling import collect

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data")
parser.add_argument("--steps", type=int, default=200)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

ours, random = create("classifier", "resnet", seed=arguments.seed, device="cpu"), np.random.default_rng(arguments.seed)
recordings, labels, _ = label_recordings(find_recordings(arguments.data))
train = prepare(label_recordings([r.part(0, 0.7 * r.end_s) for r in recordings]), [ours])
test = collect([r.part(0.7 * r.end_s) for r in recordings], labels, train.inputs, stride=ours.window)
test = test.take(np.sort(random.permutation(len(test))[:600]))
names, codes = np.unique(train.labels, return_inverse=True)


def accuracy(outputs: np.ndarray) -> float:
    return float(np.mean(names[outputs.argmax(axis=1)] == test.labels))


def plain(steps: int) -> tuple[float, float]:
    layout = next(ours.set_params(steps=0).stages(train, codes))[0].steps[0]
    x, y = torch.from_numpy(layout(train.samples, train)), torch.from_numpy(codes)
    with architectures.seeded(arguments.seed):
        network = nn.Sequential(architectures.resnet(x.shape[1:], ours.width), nn.Linear(4 * ours.width, len(names)))
    for layer in network.modules():
        if isinstance(layer, Conv3x3):
            layer.__class__ = nn.Conv2d
    adam = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, ours.learning_rate, total_steps=steps)
    start = time.process_time()
    for rows in np.resize(random.permutation(len(x)), (steps, ours.batch_size)):
        adam.zero_grad()
        nn.functional.cross_entropy(network(x[rows]), y[rows], label_smoothing=ours.label_smoothing).backward()
        adam.step()
        schedule.step()
    spent_s = time.process_time() - start
    return spent_s, accuracy(Network(to_onnx(network, x.shape[1:]))(layout(test.samples, test), test))


plain_s, target = plain(arguments.steps)
print(f"plain   {arguments.steps} steps  {plain_s:.0f} s  {target:.1%}", flush=True)
for steps in arguments.steps * np.arange(1, 7) // 2:
    start = time.process_time()
    features, head = next(ours.set_params(steps=int(steps)).stages(train, codes))
    ours_s = time.process_time() - start
    reached = accuracy(head(features(test.samples, test), test))
    print(f"Judder  {steps} steps  {ours_s:.0f} s  {reached:.1%}  ratio {plain_s / ours_s:.1f}", flush=True)
    if reached >= target:
        break
