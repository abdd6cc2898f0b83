import json

import pytest

from judder import InputError
from judder.messages import Reader, Remedy
from judder.verdicts.findings import Extent, Finding, Reason
from judder.wording.reasons import SENTENCES


def test_a_finding_comes_back_from_its_codes():
    caveats = Finding(Reason.CLIPPED, {"sensors": ["x", "y"]}), Finding(Reason.HUM, {"hz": 50})
    finding = Finding(Reason.NEW_HARMONICS, {"order": 0.331, "parts": ["planet"]}, Extent(3, 40, 1.5), caveats)
    again = Finding.from_codes("new_harmonics", finding.fields_json)
    assert again == finding == Finding.from_codes("new_harmonics", json.loads(finding.fields_json))
    assert again.text == (
        "the envelope has new harmonics of order 0.331 (planet) in 3 of 40 windows, first at 1.5 s; x, y are clipped; "
        "a 50 Hz line looks like mains hum"
    )


def test_an_error_keeps_its_remedy_for_each_reader():
    error = InputError("{x} is odd.", Remedy("ignore_channel", channel="{x}"))
    finding = Finding.from_codes("unreadable", Finding.unreadable(error).fields_json)
    assert finding.worded(Reader.COMMAND_LINE).endswith("with --role ignore={x}.")
    assert finding.worded(Reader.PYTHON).endswith('with roles={"ignore": "{x}"}.')
    assert finding.worded(Reader.PAGE) == "{x} is odd. Check the sensors."


@pytest.mark.parametrize("reason", [reason for reason in Reason if reason is not Reason.UNREADABLE])
def test_every_reason_has_words(reason):
    assert reason in SENTENCES
