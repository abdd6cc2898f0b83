"""Remedies that a report gives among its steps."""

from judder.wording.remedies.terms import Terms

_ADD_RECENT = "Once it has settled, add recent recordings to the baseline with {}."
_RECORD_AGAIN = "Record again in the same way to see a change."

REMEDIES = {
    "learn_drift": Terms(_ADD_RECENT.format("judder update"), _ADD_RECENT.format("Model.update")),
    "class_for_zone": Terms(
        "Pass --class to get its zone.",
        "Pass machine_class to get its zone.",
        "A class in the machine file would give its zone.",
    ),
    "record_for_baseline": Terms(
        f"{_RECORD_AGAIN} Healthy recordings let judder fit learn a baseline.",
        f"{_RECORD_AGAIN} Healthy recordings let judder.fit learn a baseline.",
    ),
    "name_table_of_verdicts": Terms(
        "Name one that judder score -o wrote.", "Name a file that holds a table from Model.score."
    ),
    "about_file": Terms("{path}:", "{path}:", "{path}:"),
}
