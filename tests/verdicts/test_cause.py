from judder.verdicts.cause import Line, Sign, Source, rank
from judder.wording.causes import cause_facts, cause_headline, cause_steps


def named(label):
    return Sign((label,), True)


def line(part, *, clear=False, kind="vibration"):
    return Sign((part,), clear, "", Line("BPFO", 37.0, "x", kind, True))


def facts(cause):
    return " ".join(cause_facts(cause, None))


def test_one_stray_line_does_not_outvote_six_named_recordings():
    cause = rank({Source.CLASSIFIER: [named("imbalance_heavy")] * 6, Source.LINES: [line("bearing"), *[None] * 5]})
    assert cause_headline(cause) == "Likely fault: imbalance_heavy"
    assert all(count in facts(cause) for count in ("in all 6 worst", "in 1 of the 6 worst", "disagrees"))
    assert "imbalance_heavy" in cause_steps(cause)[0]


def test_a_possible_line_stays_possible_however_often_it_shows():
    assert cause_headline(rank({Source.LINES: [line("inner")] * 8})) == "Possible damage to the inner race"
    assert cause_headline(rank({Source.LINES: [line("inner", clear=True)] * 8})) == "Likely damage to the inner race"


def test_two_sure_sources_that_disagree_are_both_only_possible():
    cause = rank({Source.LINES: [line("inner", clear=True)], Source.CLASSIFIER: [named("OuterLight")]})
    assert [suspect.confidence for suspect in cause.suspects] == ["possible", "possible"]
    assert str(cause) == "Possible fault: OuterLight; but the lines point to damage to the inner race"


def test_sources_do_not_disagree_on_a_wider_name_or_a_label_that_names_no_part():
    for label, part in [("outer_light", "bearing"), ("fault 7", "inner"), ("imbalance", "unbalance")]:
        cause = rank({Source.LINES: [line(part, clear=True)], Source.CLASSIFIER: [named(label)]})
        assert (cause.dissent, cause_headline(cause)) == (None, f"Likely fault: {label}")


def test_a_clear_line_leads_a_classifier_that_is_seldom_sure():
    cause = rank({Source.CLASSIFIER: [named("ball"), None, None], Source.LINES: [line("outer", clear=True)] * 3})
    assert str(cause) == "Likely damage to the outer race (3 of 3 recordings); but the classifier points to ball"


def test_a_current_has_no_impacts():
    assert "Impacts" in facts(rank({Source.LINES: [line("nut")]}))
    assert "mpacts" not in facts(rank({Source.LINES: [line("nut", kind="current")]}))
