"""What names the cause of some alarms: a joint, a part's lines or the classifier."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import pandas as pd

from judder.data.channels import listing
from judder.report.findings import Detail, Findings
from judder.verdicts.caveats import Doubt
from judder.wording.faults import change, fault_name, one_of, place, remedy
from judder.wording.quantities import counted, number

MOST_NAMED = 4
#: A part is named from this many of an asset's worst alarms, as a slight one may show no line yet.
_MOST_WEIGHED = 8
_TO_NAME_A_PART = {
    Doubt.NO_MACHINE: "Score again with a machine file, so that the damaged part can be named.",
    Doubt.NO_SPEED: "Score again with the shaft's speed, so that the damaged part can be named.",
}


class Attribution(NamedTuple):
    #: For a headline; empty if nothing names the cause.
    name: str
    facts: list[str]
    inspections: list[str]
    #: What was missing to name a part, as steps.
    to_name_a_part: list[str]


class Suspect(NamedTuple):
    asset: str
    component: str
    part: str
    line: str
    #: The anomalous recordings in which this is the strongest line.
    seen_in: list[Detail]
    examined: int


def suspects_in(findings: Findings, alarms: pd.DataFrame) -> list[Suspect]:
    """The parts whose lines show in the worst of these alarms, the one most often seen in each asset first."""
    by_asset: list[list[Suspect]] = []
    for asset, own in alarms[alarms.index.isin(findings.details)].groupby("asset", sort=False):
        details, seen = [findings.details[row] for row in own.index[:_MOST_WEIGHED]], dict[tuple[str, str], Suspect]()
        for detail in details:
            if detail.evidence.suspect:
                line = detail.evidence.lines.iloc[0]
                key = line["component"], line["suspect"]
                seen.setdefault(key, Suspect(asset, *key, line["line"], [], len(details))).seen_in.append(detail)
        by_asset.append(sorted(seen.values(), key=lambda suspect: -len(suspect.seen_in)))
    return [suspect for rank in zip_longest(*by_asset) for suspect in rank if suspect]


def cause_of(findings: Findings, alarms: pd.DataFrame) -> Attribution:
    """What these anomalous verdicts point to."""
    suspects, named = suspects_in(findings, alarms), named_faults(alarms)
    worn = alarms[alarms["joint"] != ""].drop_duplicates(["asset", "joint"])
    facts = [f"{findings.prefix(one.asset)}The {one.reason}." for one in worn.head(MOST_NAMED).itertuples()]
    facts += [*line_facts(findings, suspects), *classifier_facts(alarms), *spectrum_facts(findings, alarms)]

    steps = [inspection(findings, suspect) for suspect in suspects[:2]]
    if len(named):
        which = f"“{named.index[0]}”, which the classifier names" if len(named) == 1 else "the faults that are named"
        steps.append(f"Inspect for {which}.")
    elif len(possible := candidate_sets(alarms)):
        steps.append(f"Inspect for {one_of(possible.index[0])}, which the classifier cannot rule out.")
    if len(worn):
        steps.append(f"Check the lubricant, seals and play of {joint_names(worn)}, and look for a cable that drags.")
    if not steps:
        steps.append("Check the lubrication, the mounting and the alignment, and listen to the drive as it runs.")
    if not suspects and not len(worn):
        steps.append("Rule out a loose or moved sensor, and any change of speed, load or program since training.")
    to_name_a_part = []
    if not any(suspect.component for suspect in suspects):
        doubts = {caveat.doubt for detail in findings.details.values() for caveat in detail.evidence.doubts}
        to_name_a_part = [step for doubt, step in _TO_NAME_A_PART.items() if doubt in doubts]
    return Attribution(_cause_name(alarms, worn, suspects), facts, steps, to_name_a_part)


def _cause_name(alarms: pd.DataFrame, worn: pd.DataFrame, suspects: list[Suspect]) -> str:
    """The headline, if something names the cause."""
    if len(worn):
        return f"Signs of wear in {joint_names(worn)}"
    if suspects:
        likely = 2 * len(suspects[0].seen_in) >= suspects[0].examined
        return f"{'Likely' if likely else 'Possible'} {fault_name(suspects[0].part)}{_place(suspects[0])}"
    if len(named := list(named_faults(alarms).index)):
        return f"Likely fault: {named[0]}" if len(named) == 1 else f"Faults found: {listing(named, most=3)}"
    return next((f"A fault: {one_of(candidates)}" for candidates in candidate_sets(alarms).index), "")


def named_faults(alarms: pd.DataFrame) -> pd.Series:
    return alarms["fault"][~alarms["fault"].isin(["", "unknown"])].value_counts()


def candidate_sets(alarms: pd.DataFrame) -> pd.Series:
    """How often each set of labels could not be ruled out."""
    sets = alarms["candidates"][alarms["candidates"] != ""]
    return sets.map(lambda labels: ";".join(sorted(labels.split(";")))).value_counts()


def line_facts(findings: Findings, suspects: list[Suspect]) -> Iterator[str]:
    for suspect in suspects[:MOST_NAMED]:
        examined, line = suspect.examined, suspect.seen_in[0].evidence.lines.iloc[0]
        seen = "all" if len(suspect.seen_in) == examined > 2 else f"{len(suspect.seen_in)} of the"
        share = f", in {seen} {examined} worst recordings" if examined > 1 else ""
        said = f"Impacts repeat at {number(line['frequency_hz'])} Hz, the “{suspect.line}” line{share}."
        yield findings.prefix(suspect.asset) + (said if suspect.component else line["evidence"])


def classifier_facts(alarms: pd.DataFrame) -> Iterator[str]:
    if len(named := named_faults(alarms)):
        faults = [f"{fault} ({count:,})" for fault, count in named.items()]
        yield f"The classifier names {listing(faults, most=MOST_NAMED)}."
    for candidates, count in candidate_sets(alarms).head(2).items():
        yield f"For {counted(count, 'recording')}, it is {one_of(candidates)}."
    if unknown := int(((alarms["fault"] == "unknown") & (alarms["candidates"] == "")).sum()):
        yield f"For {counted(unknown, 'recording')}, no learned fault is a sure match."


def spectrum_facts(findings: Findings, alarms: pd.DataFrame) -> Iterator[str]:
    worst = findings.details.get(alarms.index[0])
    if worst and worst.moved is not None and len(worst.moved):
        which = " of the worst recording" if len(alarms) > 1 else ""
        yield (
            findings.prefix(alarms["asset"].iloc[0])
            + f"The spectrum{which} changed most on {change(worst.moved.iloc[0])}."
        )


def inspection(findings: Findings, suspect: Suspect) -> str:
    return findings.prefix(suspect.asset) + remedy(suspect.part, suspect.component, _place(suspect))


def joint_names(worn: pd.DataFrame) -> str:
    names = list(worn["joint"].unique())
    return f"{'joints' if len(names) > 1 else 'joint'} {listing(names, most=MOST_NAMED)}"


def _place(suspect: Suspect) -> str:
    return next(filter(None, (place(detail.evidence) for detail in suspect.seen_in)), "")
