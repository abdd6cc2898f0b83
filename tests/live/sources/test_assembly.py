"""Packets from the values of separate nodes, and items from separate sources."""

import itertools

import numpy as np
import pytest

from judder import InputError
from judder.data import Channel, Tags
from judder.live.intake.packets import Loss
from judder.live.sources.merging import merged
from judder.live.sources.opcua.assembly import Assembler
from judder.model.stream import StreamHeader

T0, RATE = 1.7e9, 100


def assembled(reports, every=7):
    """Each report is a channel, a time and a value, which is None for a bad status."""
    assembler = Assembler("a", StreamHeader("plc", RATE, (Channel("x"), Channel("y")), named=True), Tags())
    items = []
    for number, (channel, time_s, value) in enumerate(reports):
        if value is None:
            assembler.add_gap(channel, T0 + time_s)
        else:
            items += assembler.add(channel, T0 + time_s, np.asarray(value, float))
        items += assembler.packets() if number % every == 0 else []
    return items + list(assembler.end())


def runs(packets):
    """The first sample's number and the samples of each stretch without a gap."""
    numbers = np.cumsum([packet.sequence == 0 for packet in packets])
    groups = ([p for p, n in zip(packets, numbers, strict=True) if n == number] for number in np.unique(numbers))
    return [(round((group[0].time_s - T0) * RATE), np.hstack([p.samples for p in group])) for group in groups]


@pytest.mark.parametrize("every", [1, 50, 10_000])
def test_jittered_scalars_are_interpolated_however_they_are_batched(every):
    times_s = np.arange(300) / RATE + np.r_[0, np.random.default_rng(0).uniform(-0.003, 0.003, 299)]
    [(first, samples)] = runs(assembled([(c, t, np.sin(3 * t + c)) for t in times_s for c in (0, 1)], every))
    assert (first, samples.shape[1] >= 299) == (0, True)
    np.testing.assert_allclose(samples, np.sin(3 * np.arange(samples.shape[1]) / RATE + [[0], [1]]), atol=1e-3)


def test_one_bad_scalar_and_a_stall_are_gaps():
    numbers = [*range(200), *range(300, 400)]
    found = runs(assembled([(c, n / RATE, None if (c, n) == (1, 120) else n) for n in numbers for c in (0, 1)]))
    assert [(first, samples.tolist()) for first, samples in found] == [
        (first, 2 * [list(range(first, stop))]) for first, stop in ((0, 120), (121, 200), (300, 400))
    ]


def test_a_scalar_is_read_at_the_times_of_a_waveform():
    [(_, samples)] = runs(assembled([(1, -60, 5), (0, 0, np.zeros(100)), (1, 0.5, 9), (0, 1, np.ones(100))]))
    assert (samples[1, :41] == 5).all() and (samples[1, 50:] == 9).all() and samples[0].sum() == 100


def test_blocks_that_do_not_match_are_never_joined():
    block = np.zeros(100)
    reports = [(0, 0, block), (1, 0.01, block), (0, 1, block), (0, 2, block), (1, 2, block[:50]), (0, 3, block)]
    first, lost, malformed, last = assembled([*reports, (1, 3, block)])
    assert (first.time_s, lost.kind, malformed.kind, last.time_s, last.sequence) == (T0, "lost", "malformed", T0 + 3, 0)


def test_a_clock_that_is_set_back_stops_nothing():
    packets = assembled([(c, t, np.zeros(100)) for t in (3600, 3601, 0, 1) for c in (0, 1)], every=10_000)
    assert [(packet.time_s - T0, packet.sequence) for packet in packets] == [(3600, 0), (3601, 1), (0, 0), (1, 1)]


def test_merged_sources_keep_their_order_and_a_failure_closes_the_rest():
    def source(kind, amounts, failure=None):
        try:
            yield from (Loss(kind, amount) for amount in amounts)
            if failure:
                raise failure
        finally:
            closed.append(kind)

    closed = []
    items = list(filter(None, merged([source("a", range(100)), source("b", range(3))])))
    assert [[item.amount for item in items if item.kind == kind] for kind in "ab"] == [list(range(100)), [0, 1, 2]]
    with pytest.raises(InputError, match="gone"):
        for _ in merged([source("endless", itertools.count()), source("c", [1], InputError("gone"))]):
            pass
    assert sorted(closed) == ["a", "b", "c", "endless"]
