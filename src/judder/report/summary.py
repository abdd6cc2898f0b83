"""The verdict in plain words, and what to do next. Every sentence rests on a verdict, a trend or a line found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from judder.data.channels import listing
from judder.messages import Remedy
from judder.prognosis.persistence import Persistence
from judder.prognosis.state import ALARMS, TROUBLES, State
from judder.report.assets import Asset
from judder.report.causes import (
    MOST_NAMED,
    candidate_sets,
    cause_of,
    classifier_facts,
    inspection,
    line_facts,
    named_faults,
    suspects_in,
)
from judder.report.findings import Findings
from judder.verdicts.findings import Reason
from judder.verdicts.status import JUDGED, Severity, Status
from judder.wording import states as words
from judder.wording.advice import advice, general_advice
from judder.wording.faults import fault_name, one_of
from judder.wording.prognosis import DRIFTED
from judder.wording.quantities import counted, number, when


@dataclass(frozen=True)
class Summary:
    #: The status whose colour it takes.
    tone: Status
    headline: str
    facts: list[str]
    steps: list[str]
    #: Why the verdict may mislead, such as that the model was trained on these recordings.
    cautions: list[str] = field(default_factory=list)
    #: The state of each asset, the most urgent first. Without assets, the one key is empty.
    states: dict[str, State] = field(default_factory=dict)


def summarise(findings: Findings, assets: Sequence[Asset]) -> Summary:
    summary = _with_unjudged(_of_judged(findings, assets), findings, assets)
    if len(assets) > 1 and findings.model.judge.detects and findings.judged:
        summary = replace(summary, headline=_needing_attention(assets) or summary.headline)
    return replace(_with_cautions(summary, findings.ranked), states={asset.name: asset.state for asset in assets})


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
    suspected = [asset for asset in _in_state(assets, State.UNCONFIRMED) if not asset.by_chance]
    if alarming := _in_state(assets, *ALARMS):
        summary = _alarms(findings, alarming)
        steps = [*summary.steps, *_danger_steps(findings, suspected)]
        return replace(summary, facts=[*summary.facts, *_lesser(findings, assets)], steps=steps)
    if suspected:
        summary = _unconfirmed(findings, suspected)
        return replace(summary, facts=[_count(findings), *summary.facts, *_lesser(findings, assets)])
    facts = [_count(findings), *_lesser(findings, assets)]
    if _in_state(assets, State.UNCONFIRMED):
        return Summary(Status.UNFAMILIAR, words.WEAK, facts, [words.CONFIRM])
    if _in_state(assets, State.DRIFTING):
        steps = [Remedy("learn_drift").worded(findings.reader), words.CARRY_ON]
        return Summary(Status.UNFAMILIAR, words.DRIFTING, facts, steps)
    return _healthy_again(findings, assets, facts)


def _healthy_again(findings: Findings, assets: Sequence[Asset], facts: list[str]) -> Summary:
    mended = [asset for asset in assets if asset.is_healthy_again]
    notable = [asset.trend for asset in mended if asset.trend and not asset.by_chance]
    is_recent = any(len(trend.calm_points) < Persistence.within for trend in notable)
    steps = [words.WATCH if is_recent else words.CARRY_ON]
    if notable:
        steps.insert(0, words.LOOK_BACK)
        suspects = suspects_in(findings, findings.anomalous)[:MOST_NAMED]
        facts += [f"{findings.prefix(one.asset)}The lines pointed to {fault_name(one.part)} then." for one in suspects]
    after_alarm = any(trend.points["lasting"].any() for trend in findings.trends.values())
    after_danger = bool((findings.anomalous["severity"] == Severity.DANGER).any())
    headline = words.healthy_again_headline(after_alarm=after_alarm, after_danger=after_danger)
    return Summary(Status.HEALTHY, headline, facts, steps)


def _lesser(findings: Findings, assets: Sequence[Asset]) -> Iterator[str]:
    """Facts on the assets that have anomalous verdicts, but no alarm."""

    def about(alike: Sequence[Asset], text: str) -> str:
        return f"{_names(alike)}: {text}" if len(assets) > 1 else text

    unconfirmed = _in_state(assets, State.UNCONFIRMED)
    for asset in [one for one in unconfirmed if not one.by_chance][:MOST_NAMED]:
        yield about([asset], words.unconfirmed_fact(len(asset.alarms), danger=asset.has_unconfirmed_danger))
    if weak := [asset for asset in unconfirmed if asset.by_chance]:
        yield about(weak, words.BY_CHANCE)
    if drifting := _in_state(assets, State.DRIFTING):
        yield about(drifting, DRIFTED)
    mended = [asset for asset in assets if asset.is_healthy_again]
    if mended:
        yield about(mended, words.healthy_again_fact(when(mended[0].since) if len(mended) == 1 else ""))
    for asset in mended[:MOST_NAMED]:
        dangers = asset.verdicts[asset.verdicts["severity"] == Severity.DANGER].sort_values("moment")
        if len(dangers):
            yield about([asset], words.past_danger_fact(len(dangers), when(dangers["time"].iloc[-1])))


def _standing(assets: Sequence[Asset]) -> pd.DataFrame:
    return pd.concat([asset.alarms for asset in assets])


def _names(assets: Sequence[Asset]) -> str:
    return listing([asset.name or "(unnamed)" for asset in assets], most=MOST_NAMED)


def _needing_attention(assets: Sequence[Asset]) -> str:
    urgent = [asset for asset in assets if asset.needs_attention]
    return words.needing_attention(len(urgent), len(assets), _names(urgent)) if urgent else ""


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
    troubled = [asset for asset in _in_state(assets, *TROUBLES) if asset.blind_spot is None]
    doubts += [findings.prefix(one.name) + words.trouble_fact(one.present["reason"]) for one in troubled[:MOST_NAMED]]
    if findings.judged and len(missed) > findings.model.judge.bad_share * len(running):
        doubts.append(
            f"{len(missed):,} of the {counted(len(running), 'recording')} of a running machine could not be judged."
        )
    idle = [asset for asset in _in_state(assets, State.IDLE) if (asset.verdicts["status"] == Status.IDLE).all()]
    facts = list(doubts)
    if idle and len(assets) > 1:
        facts.append(f"{_names(idle)}: Never recorded while running, so not judged.")
    remedies: dict[str, str] = {}
    for one in missed.drop_duplicates(["status", "reason_code"]).itertuples():
        if one.reason_code:
            step = advice(Reason(one.reason_code), findings.reader)
        else:
            step = general_advice(Status(one.status), findings.reader)
        remedies.setdefault(step, findings.prefix(one.asset) if one.blind_spot else "")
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
    return Summary(Status.HEALTHY, words.HEALTHY, facts, [words.CARRY_ON])


def _count(findings: Findings) -> str:
    alarms, judged = findings.anomalous, findings.judged
    if judged == 1:
        text = f"The {'' if len(findings.ranked) == 1 else 'one judged '}recording is anomalous"
    else:
        among = f"{judged:,} {'judged recordings' if judged < len(findings.ranked) else 'recordings'}"
        text = f"{len(alarms):,} of {among} {'is' if len(alarms) == 1 else 'are'} anomalous"
    standing = alarms[alarms["standing"]]
    if (index := standing["health_index"].max()) > 1:
        worst = "The worst recent one" if index < alarms["health_index"].max() else "The worst"
        return f"{text}. {'It' if len(alarms) == 1 else worst} scores {number(index)} times the limit."
    return f"{text}: {standing['reason'].iloc[0]}." if len(standing) else f"{text}."


def _alarms(findings: Findings, assets: Sequence[Asset]) -> Summary:
    found = cause_of(findings, _standing(assets))
    lasting = [asset for asset in assets if asset.since is not None]
    facts = [_count(findings), *(findings.prefix(one.name) + one.outlook for one in lasting[:MOST_NAMED])]
    if any(asset.trend is None or asset.alarms["moment"].isna().any() for asset in assets):
        facts.append(words.UNORDERED)
    steps = [*_danger_steps(findings, assets), *found.inspections]
    if not lasting:
        steps.append(words.CONFIRM)
    elif all(asset.is_calming for asset in lasting):
        steps.append(words.KEEP_RECORDING)
    elif any(asset.trend and asset.trend.doubling_hours for asset in lasting):
        steps.append(words.GROWING)
    headline = words.alarm_headline(found.name, lasting=bool(lasting))
    if all(asset.is_calming for asset in assets):
        headline = words.calming_headline(found.name)
    return Summary(Status.ANOMALOUS, headline, facts + found.facts, steps + found.to_name_a_part)


def _unconfirmed(findings: Findings, assets: Sequence[Asset]) -> Summary:
    found, urgent = cause_of(findings, _standing(assets)), _danger_steps(findings, assets)
    steps = list(urgent)
    if not all(asset.has_unconfirmed_danger for asset in assets):
        steps.append(words.CONFIRM)
    headline = words.unconfirmed_headline(found.name, danger=bool(urgent))
    return Summary(Status.UNFAMILIAR, headline, found.facts, steps + found.inspections + found.to_name_a_part)


def _danger_steps(findings: Findings, assets: Sequence[Asset]) -> list[str]:
    endangered = _in_state(assets, State.DANGER)
    by_step = {
        words.ACT_NOW: [asset for asset in endangered if not asset.is_calming],
        words.DANGER_NOT_CLEARED: [asset for asset in endangered if asset.is_calming],
        words.CONFIRM_DANGER: [asset for asset in assets if asset.has_unconfirmed_danger],
    }
    return [findings.prefix(_names(alike)) + step for step, alike in by_step.items() if alike]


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
