import pytest

from judder.messages import Reader
from judder.verdicts.findings import Reason
from judder.verdicts.status import JUDGED
from judder.wording.advice import advice, general_advice


@pytest.mark.parametrize("reader", Reader)
def test_whatever_cannot_be_judged_has_advice_and_only_the_command_line_gets_flags(reader):
    unjudged = [reason for reason in Reason if reason.status not in JUDGED]
    steps = [step for one in unjudged for step in (advice(one, reader), general_advice(one.status, reader))]
    assert all(step.endswith(".") for step in steps)
    assert any("--" in step for step in steps) == (reader is Reader.COMMAND_LINE)
    assert any("record again" in step for step in steps) == (reader is not Reader.PAGE)
