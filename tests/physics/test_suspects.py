"""One fault makes several harmonic families, and only its own part is named."""

import pytest

from judder.machines import Bearing, Machine
from judder.physics.line_search import LineMatch
from judder.physics.suspects import fault_matches


def named(outer_order, **prominences):
    """The parts that are named, when the lines of these parts are present."""
    orders = {"inner": 5.42, "outer": outer_order, "ball": 4.71, "cage": 0.4}
    lines = Machine(components=[Bearing(name="motor", orders=orders)]).lines()
    clear = {"forward": True, "sensor": 0, "band": 0, "strength": 1, "min_strength": 0.1, "power": 1, "p_value": 0}
    matches = [
        LineMatch(line, order=line.order, prominence=prominences[line.part], sidebands=0, **clear)
        for line in lines
        if line.part in prominences
    ]
    return [match.line.part for match in fault_matches(matches, lines)]


@pytest.mark.parametrize(("inner", "outer"), [(3.6, 2.0), (2.0, 2.2)])
def test_a_line_on_a_sideband_of_the_inner_race_names_no_second_fault(inner, outer):
    """Damage on the inner race passes through the load zone once a turn, so BPFI - 2X shows with it."""
    assert named(5.42 - 2, inner=inner, outer=outer) == ["inner"]


def test_a_line_between_the_sidebands_does():
    assert named(3.58, inner=3.6, outer=2.0) == ["inner", "outer"]


def test_modulation_at_the_cage_frequency_is_put_down_to_a_damaged_race():
    assert named(3.58, outer=2.0, cage=3.0) == ["outer"]
    assert named(3.58, cage=3.0) == ["cage"]
