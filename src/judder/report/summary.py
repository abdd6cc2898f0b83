"""The verdict in plain words, and what to do next. Every sentence rests on a verdict, a trend or a line found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from judder.data.channels import listing
from judder.prognosis.trend import DRIFTED
from judder.report.advice import advice
from judder.report.assets import ALARMS, NEEDING_ATTENTION, Asset, State
from judder.report.causes import (
    MOST_NAMED,
    candidate_sets,
    cause,
    classifier_facts,
    inspection,
    joint_names,
    line_facts,
    named_faults,
    spectrum_facts,
    suspects_in,
)
from judder.report.findings import Findings
from judder.report.wording import counted, fault_name, number, one_of, when
from judder.verdicts.caveats import Doubt
from judder.verdicts.status import JUDGED, Status

_TO_NAME_A_PART = {
    Doubt.NO_MACHINE: "Score again with a machine file, so that the damaged part can be named.",
    Doubt.NO_SPEED: "Score again with the shaft's speed, so that the damaged part can be named.",
}
_CARRY_ON = "Carry on, and record again at the usual interval."
_CONFIRM = "Record again under the same conditions. A fault stays, and a knock or a false alarm does not."
_ACT_NOW = "Act now: the vibration is at the danger level. Confirm it, and stop or unload the machine."


@dataclass(frozen=True)
class Summary:
    #: The status whose colour it takes.
    tone: Status
    headline: str
    facts: list[str]
    steps: list[str]
    #: Why the verdict may mislead, such as that the model was trained on these recordings.
    cautions: list[str] = field(default_factory=list)


def summarise(findings: Findings, assets: Sequence[Asset]) -> Summary:
    summary = _with_unjudged(_of_judged(findings, assets), findings, assets)
    if len(assets) > 1 and findings.model.judge.detects and findings.judged:
        summary = replace(summary, headline=_needing_attention(assets) or summary.headline)
    return _with_cautions(summary, findings.ranked)


def _in_state(assets: Sequence[Asset], *states: State) -> list[Asset]:
    return [asset for asset in assets if asset.state in states]


def _of_judged(findings: Findings, assets: Sequence[Asset]) -> Summary:
    if not findings.judged:
        fact = "The machine's health is unknown. The reasons are listed below."
        return Summary(Status.UNFAMILIAR, "Nothing could be judged", [fact], [])
    if not findings.model.judge.detects:
        return _diagnosis_only(findings)
    if findings.anomalous.empty:
        return _no_alarm(findings)
    if alarming := _in_state(assets, *ALARMS):
        summary = _alarms(findings, alarming)
        return replace(summary, facts=[*summary.facts, *_lesser(assets)])
    facts = [_count(findings), *_lesser(assets)]
    if findings.ranked["standing"].any():
        return Summary(Status.UNFAMILIAR, "A weak alarm, which needs confirming", facts, [_CONFIRM])
    if _in_state(assets, State.DRIFTED):
        steps = ["Once it has settled, add recent recordings to the baseline with judder update.", _CARRY_ON]
        return Summary(Status.UNFAMILIAR, "Drifted from its baseline, but no louder", facts, steps)
    steps = [_CARRY_ON]
    if _in_state(assets, State.HEALTHY_AGAIN):
        steps.insert(0, "If no repair explains it, look up what happened then: an overload or a collision, perhaps.")
        suspects = suspects_in(findings, findings.anomalous)[:MOST_NAMED]
        facts += [f"{findings.prefix(one.asset)}The lines pointed to {fault_name(one.part)} then." for one in suspects]
    return Summary(Status.HEALTHY, "Healthy now, after earlier alarms", facts, steps)


def _lesser(assets: Sequence[Asset]) -> Iterator[str]:
    """The assets whose alarms call for no inspection."""
    for state in (State.WEAK_ALARM, State.DRIFTED, State.HEALTHY_AGAIN):
        if not (alike := _in_state(assets, state)):
            continue
        text = DRIFTED
        if state == State.WEAK_ALARM:
            text = "The alarms are as few and as low as the model's false-alarm rate explains."
        elif state == State.HEALTHY_AGAIN:
            since = when(alike[0].since) if len(alike) == 1 else ""
            text = f"It has been healthy since {since}." if since else "The alarms have ended."
        yield _names(alike) + ": " + text if len(assets) > 1 else text


def _names(assets: Sequence[Asset]) -> str:
    return listing([asset.name or "(unnamed)" for asset in assets], most=MOST_NAMED)


def _needing_attention(assets: Sequence[Asset]) -> str:
    if not (urgent := _in_state(assets, *NEEDING_ATTENTION)):
        return ""
    return f"{len(urgent):,} of {len(assets):,} assets need{'s' * (len(urgent) == 1)} attention: {_names(urgent)}"


def _with_unjudged(summary: Summary, findings: Findings, assets: Sequence[Asset]) -> Summary:
    """Add what could not be judged. Healthy verdicts are no all-clear if the newest is missing, or too many are."""
    ranked = findings.ranked
    running = ranked[ranked["status"] != Status.IDLE]
    missed = running[~running["status"].isin(JUDGED)] if len(running) else ranked
    blind = ranked[ranked["blind_spot"]]
    doubts = [
        f"{findings.prefix(one.asset)}{'The latest' if when(getattr(one, 'time', None)) else 'A'} recording "
        f"could not be judged: {one.reason.rstrip('.')}."
        for one in blind.head(MOST_NAMED).itertuples()
    ]
    if findings.judged and len(missed) > findings.model.judge.bad_share * len(running):
        doubts.append(
            f"{len(missed):,} of the {counted(len(running), 'recording')} of a running machine could not be judged."
        )
    idle = _in_state(assets, State.IDLE) if len(assets) > 1 else []
    facts = doubts + ([f"{_names(idle)}: Never recorded while running, so not judged."] if idle else [])
    remedies: dict[str, str] = {}
    for one in missed.drop_duplicates(["status", "reason_code"]).itertuples():
        remedies.setdefault(advice(one.status, one.reason_code), findings.prefix(one.asset) * one.blind_spot)
    steps = [asset + step for step, asset in remedies.items()]
    if summary.tone == Status.HEALTHY and doubts:
        return Summary(Status.UNFAMILIAR, f"{summary.headline}, in what could be judged", facts + summary.facts, steps)
    return replace(summary, facts=summary.facts + facts, steps=summary.steps + steps)


def _with_cautions(summary: Summary, verdicts: pd.DataFrame) -> Summary:
    """The warnings of ``score``. An all-clear needs a recording that has none."""
    warned = verdicts[verdicts["caution"] != ""]
    cautions = [f"{listing(list(paths), most=2)}: {text}" for text, paths in warned.groupby("caution")["path"]]
    if summary.tone == Status.HEALTHY and verdicts["caution"][verdicts["status"] == Status.HEALTHY].all():
        step = "Score recordings that the model has not learned."
        summary = Summary(
            Status.UNFAMILIAR, f"{summary.headline}, in the model's own training data", summary.facts, [step]
        )
    return replace(summary, cautions=cautions)


def _no_alarm(findings: Findings) -> Summary:
    healthy, total = findings.ranked[findings.ranked["status"] == Status.HEALTHY], len(findings.ranked)
    some = f"{len(healthy):,} of {total:,} recordings {'is' if len(healthy) == 1 else 'are'}"
    which = some if len(healthy) < total else "The recording is" if total == 1 else f"All {total:,} recordings are"
    facts = [f"{which} healthy. The highest health index is {number(healthy['health_index'].max())}; the limit is 1."]
    return Summary(Status.HEALTHY, "No sign of a fault", facts, [_CARRY_ON])


def _count(findings: Findings) -> str:
    alarms, judged = findings.anomalous, findings.judged
    if judged == 1:
        text = f"The {'' if len(findings.ranked) == 1 else 'one judged '}recording is anomalous"
    else:
        among = f"{judged:,} {'judged ' * (judged < len(findings.ranked))}recordings"
        text = f"{len(alarms):,} of {among} {'is' if len(alarms) == 1 else 'are'} anomalous"
    standing = alarms[alarms["standing"]]
    if (index := standing["health_index"].max()) > 1:
        worst = "The worst present alarm" if index < alarms["health_index"].max() else "The worst"
        return f"{text}. {'It' if len(alarms) == 1 else worst} scores {number(index)} times the limit."
    return f"{text}: {standing['reason'].iloc[0]}." if len(standing) else f"{text}."


def _alarms(findings: Findings, assets: Sequence[Asset]) -> Summary:
    alarms = pd.concat([asset.alarms for asset in assets])
    suspects, named = suspects_in(findings, alarms), named_faults(alarms)
    worn = alarms[alarms["joint"] != ""].drop_duplicates(["asset", "joint"])
    lasting = [asset for asset in assets if asset.since is not None]
    facts = [_count(findings)]
    facts += [findings.prefix(one.name) + one.outlook for one in lasting[:MOST_NAMED]]
    facts += [f"{findings.prefix(one.asset)}The {one.reason}." for one in worn.head(MOST_NAMED).itertuples()]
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
    if endangered := _in_state(assets, State.DANGER):
        steps.insert(0, findings.prefix(_names(endangered) * bool(endangered[0].name)) + _ACT_NOW)
    if not suspects and not len(worn):
        steps.append("Rule out a loose or moved sensor, and any change of speed, load or program since training.")
    if not lasting:
        steps.append(_CONFIRM)
    elif any(asset.trend and asset.trend.doubling_hours for asset in lasting):
        steps.append("The change is growing: record more often until the inspection, and have spare parts ready.")
    if not any(suspect.component for suspect in suspects):
        doubts = {caveat.doubt for detail in findings.details.values() for caveat in detail.evidence.doubts}
        steps += [step for doubt, step in _TO_NAME_A_PART.items() if doubt in doubts]
    otherwise = "The machine has changed, and the change lasts" if lasting else "The machine does not run as it did"
    return Summary(Status.ANOMALOUS, cause(alarms, worn, suspects) or otherwise, facts, steps)


def _diagnosis_only(findings: Findings) -> Summary:
    named, suspects = named_faults(findings.anomalous), suspects_in(findings, findings.anomalous)
    headline = f"Most like: {listing(list(named.index), most=3)}" if len(named) else "Unlike any learned fault"
    if not len(named) and len(possible := candidate_sets(findings.anomalous)):
        headline = f"Most like: {one_of(possible.index[0])}"
    facts = [
        "This model learned no healthy recordings. It names the nearest fault, and cannot say that there is none.",
        *classifier_facts(findings.anomalous),
        *line_facts(findings, suspects),
    ]
    steps = [inspection(findings, suspect) for suspect in suspects[:2]]
    steps.append("Fit again with healthy recordings as well, so that the model can tell whether anything is wrong.")
    return Summary(Status.UNFAMILIAR, headline, facts, steps)
