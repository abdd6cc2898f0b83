"""From the signs of wear to a finding: which joints are worn, what is put down to the cold, and what is a danger."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from judder.assessors.joints.settings import Settings
from judder.assessors.joints.wear import FRICTION, Signs
from judder.verdicts.findings import NOTHING, Finding, Reason
from judder.verdicts.joints import WORN
from judder.verdicts.status import Severity, Status


class Judgement(NamedTuple):
    """``score`` is the largest change over its limit, or NaN if the motion cannot tell."""

    finding: Finding
    score: float
    friction: np.ndarray
    """Each joint's change in percent, or NaN."""
    danger: bool = False

    @property
    def severity(self) -> str:
        if self.danger:
            return Severity.DANGER.value
        return Severity.WARNING.value if self.finding.status == Status.ANOMALOUS else ""


@dataclass(frozen=True, eq=False)
class Norms:
    """What is normal for each joint. Arrays are shaped ``(signs, joints)``, in shares of a joint's friction."""

    names: tuple[str, ...]
    healthy: np.ndarray
    """The reference, from which danger is measured. Teaching never moves it."""
    spread: np.ndarray
    """Of each sign about its ``healthy`` value, on logs that were held out."""
    independent: float
    """How many independent measurements each spread is worth."""
    taught: np.ndarray
    """The rise over the reference that was taught as harmless."""
    taught_misfit: np.ndarray
    """The same of each joint's misfit."""
    false_alarm_rate: float
    settings: Settings

    def limits(self, error: np.ndarray | float = 0.0, tests: int = 1) -> np.ndarray:
        """The rise of each sign that is an alarm. The false-alarm rate is split among signs, joints and ``tests``."""
        rates = self.false_alarm_rate * np.array(self.settings.rate_shares)[:, None] / len(self.names) / tests
        return stdtrit(self.independent, 1 - rates) * np.hypot(self.spread, error)

    def unjudged(self, finding: Finding) -> Judgement:
        return Judgement(finding, np.nan, np.full(len(self.names), np.nan))

    def judge(self, signs: Signs, tests: int = 1) -> Judgement:
        """Judge one log, or several that were pooled.

        Parameters
        ----------
        signs : Signs
            As they were measured.
        tests : int
            How many such judgements make up one verdict.

        Returns
        -------
        Judgement
            With no finding and no score if no joint could be judged.
        """
        settings, change = self.settings, signs.value - self.healthy
        error = np.hypot(signs.error, settings.speed_error * np.abs(signs.strange_speed))
        widest = np.maximum(settings.widest_limit, settings.limit_widening * self.limits(tests=tests)[FRICTION])
        judged = self.limits(error, tests)[FRICTION] <= widest
        friction = np.where(judged, 100 * change[FRICTION], np.nan)
        own = change - change.clip(0, self.taught)
        shared = self._shared_rise(own[FRICTION, judged], error[FRICTION, judged], signs.colder[judged])
        own[FRICTION] -= shared
        scores = own / self.limits(np.hypot(error, settings.unevenness * shared), tests)
        # Neither the cold nor a lesson excuses the danger level.
        dangerous = (change >= settings.danger) & (change > error)
        scores = np.where(dangerous, np.maximum(scores, change / self.limits(error, tests)), scores)
        score = max(float(scores.max()), settings.lowest_score)
        if score > 1:
            return Judgement(self._wear(change, scores, scores > 1), score, friction, bool(dangerous.any()))
        finding = self._unfamiliar(signs, shared, judged)
        if dangerous.any():
            finding = finding or Finding(Reason.JOINT_MISFIT, {"joint": self.names[dangerous.any(axis=0).argmax()]})
            finding = Finding(finding.reason, finding.fields, caveats=(self._wear(change, scores, dangerous),))
            return Judgement(finding, score, friction, danger=True)
        if judged.any() or finding.reason is Reason.JOINT_MISFIT:
            return Judgement(finding, score, friction)
        return self.unjudged(finding)

    def _shared_rise(self, rises: np.ndarray, errors: np.ndarray, colder: np.ndarray) -> float:
        """The rise of friction that is put down to temperature. Cold oil stiffens every joint, and wear does not."""
        settings = self.settings
        if len(rises) < settings.fewest_sharing:
            return 0.0
        usual = float(np.quantile(rises, settings.shared_quantile, method="lower"))
        by_least = settings.shared_over_least * max(float((rises + errors).min()), 0) + settings.unexplained_shared
        by_temperature = settings.shared_per_degree * float(colder.max()) + settings.warm_shared
        return max(min(usual, by_least, by_temperature), 0.0)

    def _wear(self, change: np.ndarray, scores: np.ndarray, worn: np.ndarray) -> Finding:
        """Each worn joint with its clearest sign. One at the danger level comes first."""
        found: dict[str, tuple[Reason, int]] = {}
        places = zip(*np.nonzero(worn), strict=True)
        for sign, column in sorted(places, key=lambda at: (change[at] < self.settings.danger, -scores[at])):
            found.setdefault(self.names[column], (WORN[sign], round(100 * change[sign, column])))
        (joint, (reason, percent)), *others = found.items()
        fields: dict[str, object] = {"joint": joint, "percent": percent}
        if others:
            fields["others"] = [{"code": code.value, "joint": name, "percent": rise} for name, (code, rise) in others]
        return Finding(reason, fields)

    def _unfamiliar(self, signs: Signs, shared: float, judged: np.ndarray) -> Finding:
        misfit = signs.misfit - self.taught_misfit
        if misfit.max() > self.settings.most_misfit:
            return Finding(Reason.JOINT_MISFIT, {"joint": self.names[misfit.argmax()]})
        if shared > self.settings.most_shared:
            return Finding(Reason.ALL_JOINTS_STIFF, {"percent": round(100 * shared)})
        strange = np.abs(signs.strange_speed) > 1 / 2
        if strange.sum() > judged.sum():
            column = int(strange.argmax())
            return Finding(
                Reason.JOINT_SPEED, {"joint": self.names[column], "slower": bool(signs.strange_speed[column] < 0)}
            )
        return NOTHING
