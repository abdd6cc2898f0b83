"""The assessor of a robot's joints: their signs of wear against limits, and whether their signals make sense."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from judder.assessors.assessment import Assessment, Conclusion, Earlier, WindowVerdicts, commonest
from judder.assessors.joints.dynamics import Arm, Joint, Kinematics
from judder.assessors.joints.settings import Settings
from judder.assessors.joints.signals import broken_signal, without_frozen
from judder.assessors.joints.wear import FRICTION, Wear, measure_wear
from judder.assessors.judge import Assessor, Judge
from judder.assessors.teaching import Calibration, Training
from judder.data.channels import listing
from judder.data.labels import HEALTHY
from judder.errors import InputError
from judder.verdicts.findings import NOTHING, Finding, Reason
from judder.verdicts.status import Severity, Status
from judder.windows.joints import HISTORY_S, UPDATE_S, JointLog
from judder.windows.windows import Windows

_WORN = (Reason.JOINT_FRICTION, Reason.JOINT_BACKLASH, Reason.JOINT_RIPPLE)
_AT_REST = Finding(Reason.AT_REST)


def worn_joint(finding: Finding) -> str:
    """The name of the joint that it finds worn; empty if there is none."""
    return finding.fields["joint"] if finding.reason in _WORN else ""


class Judgement(NamedTuple):
    """``score`` is the largest change over its limit, or NaN if the motion cannot tell."""

    finding: Finding
    score: float
    friction: np.ndarray
    """Each joint's change in percent, or NaN."""


@dataclass(frozen=True, eq=False)
class JointStates(Assessment):
    """For each window, the ``Wear`` of the log that led up to it, and the judgement on that."""

    value: np.ndarray
    error: np.ndarray
    misfit: np.ndarray
    score: np.ndarray
    friction: dict[str, np.ndarray]

    def columns(self, status: np.ndarray) -> dict[str, np.ndarray]:
        texts: dict[str, Any] = {
            "severity": Severity.WARNING.value,
            "joint": np.array([worn_joint(one) for one in self.findings]),
        }
        named = {name: np.where(status == Status.ANOMALOUS, text, "").astype(object) for name, text in texts.items()}
        return {"score": self.score, "limit": np.where(np.isnan(self.score), np.nan, 1.0)} | named | self.friction


@dataclass(frozen=True, eq=False)
class Joints(Assessor):
    """The joints that moved in training. Arrays are shaped ``(signs, joints)``, in shares of a joint's friction."""

    learns_health: ClassVar = True

    names: tuple[str, ...]
    arm: Arm
    joints: tuple[Joint, ...]
    healthy: np.ndarray
    spread: np.ndarray
    """Of each sign about its ``healthy`` value, on logs that were held out."""
    independent: float
    """How many independent measurements each spread is worth."""
    false_alarm_rate: float
    alone: bool
    """Whether the model has no sensors. Any that it has say when it is idle, and may clear it by themselves."""
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def fit(cls, training: Training, earlier: Judge, previous: Self | None) -> Self | None:
        from judder.assessors.joints.fitting import learn_joints

        inputs = earlier.inputs
        if not (inputs.joints and training.healthy):
            return None
        settings = Settings()
        learned = learn_joints(training.healthy, inputs, settings)
        joints = cls(
            **learned._asdict(), false_alarm_rate=training.false_alarm_rate, alone=not inputs.sensors, settings=settings
        )
        least = 100 * joints.limits()[FRICTION]
        shown = " to ".join(dict.fromkeys([f"{least.min():.0f}", f"{least.max():.0f}"]))
        logging.getLogger("judder").info(
            "Joints: %s. A rise of friction is an alarm from %s %%.", listing(joints.names), shown
        )
        return joints

    def calibrate(self, calibration: Calibration, judge: Judge) -> Self:
        if self.alone:
            raise InputError("The limits of joints are set as they are learned. Fit again, with the new logs as well.")
        return replace(self, false_alarm_rate=calibration.false_alarm_rate)

    def check_update(self, labels: set[str], judge: Judge) -> None:
        if HEALTHY in labels or self.alone:
            raise InputError(
                "A model of a robot's joints cannot be updated. Fit a new one on the old logs and the new."
            )

    @property
    def bad_share(self) -> float:
        return self.settings.bad_share

    def limits(self, error: np.ndarray | float = 0.0, tests: int = 1) -> np.ndarray:
        """The rise of each sign that is an alarm. The false-alarm rate is split among signs, joints and ``tests``."""
        rates = self.false_alarm_rate * np.array(self.settings.rate_shares)[:, None] / len(self.joints) / tests
        return stdtrit(self.independent, 1 - rates) * np.hypot(self.spread, error)

    def wear_in(self, log: JointLog, motion: Kinematics) -> Wear:
        """The signs of wear in a log with this motion, leaving out any time in which an effort is frozen."""
        sound = without_frozen(self.joints, log, motion, self.settings.signals)
        return measure_wear(self.joints, log, sound, self.settings.wear)

    def assess(self, windows: Windows, output: None, earlier: Earlier) -> JointStates:
        assert windows.joints is not None
        known = {log: self._assess(log) for log in dict.fromkeys(windows.joints)}
        *wear, judgements = zip(*(known[log] for log in windows.joints), strict=True)
        findings, score, friction = zip(*judgements, strict=True)
        value, error, misfit = map(np.array, wear)
        frictions = self._friction_columns(np.array(friction).T)
        return JointStates(np.array(findings), value, error, misfit, np.array(score), frictions)

    def conclude(self, verdicts: WindowVerdicts, running: np.ndarray) -> Conclusion:
        """Each minute or so of running is pooled, and the worst decides."""
        states = verdicts.of(JointStates)
        bad = np.flatnonzero([finding.status == Status.BAD_SIGNAL for finding in states.findings])
        judgement, rows = self._conclude(verdicts, running)
        columns = {"score": judgement.score, "limit": 1.0 if np.isfinite(judgement.score) else np.nan}
        columns |= self._friction_columns(judgement.friction)
        if len(bad) > self.bad_share * (len(bad) + len(running)) and judgement.finding.status != Status.ANOMALOUS:
            return Conclusion(commonest(states.findings[bad]), bad, columns)
        return Conclusion(judgement.finding, rows, columns)

    def summary(self, verdicts: WindowVerdicts, decided: Conclusion) -> dict[str, Any]:
        joint = worn_joint(decided.finding)
        return {"severity": Severity.WARNING.value if joint else "", "joint": joint}

    def _conclude(self, verdicts: WindowVerdicts, running: np.ndarray) -> tuple[Judgement, np.ndarray]:
        if not len(running):
            return self._unjudged(_AT_REST if self.alone else NOTHING), np.arange(len(verdicts.status))
        states, start_s = verdicts.of(JointStates), verdicts.start_s
        measured = running[np.isfinite(states.error[running, FRICTION]).any(axis=1)]
        if not len(measured):
            return self._unjudged(Finding(Reason.TOO_LITTLE_MOTION) if self.alone else NOTHING), running
        # Counted from the end, these windows' logs cover the recording once.
        logs_from_end = (start_s[measured[-1]] - start_s[measured]) // HISTORY_S
        apart = measured[np.diff(logs_from_end, append=-1) != 0]
        parts, judgements = np.array_split(apart, max(1, len(apart) // self.settings.pooled_logs)), []
        for rows in parts:
            weights = 1 / (states.error[rows] ** 2 + 1e-12)
            total = weights.sum(axis=0) + 1e-30
            weights /= total
            error = np.where(weights.any(axis=0), total**-0.5, np.inf)
            misfit = (weights[:, FRICTION] * states.misfit[rows]).sum(axis=0)
            judgements.append(self._judge((weights * states.value[rows]).sum(axis=0), error, misfit, len(parts)))
        worst = int(np.nan_to_num([judgement.score for judgement in judgements]).argmax())
        if judgements[worst].finding.status != Status.ANOMALOUS:
            return judgements[worst], running
        alike = [row for row in running if worn_joint(states.findings[row]) == worn_joint(judgements[worst].finding)]
        return judgements[worst], np.array(alike) if alike and len(parts) > 1 else running

    def _assess(self, log: JointLog) -> tuple[np.ndarray, np.ndarray, np.ndarray, Judgement]:
        shape, settings = self.spread.shape, self.settings
        nothing = np.zeros(shape), np.full(shape, np.inf), np.zeros(shape[1])
        if len(log) < settings.fewest_samples:
            return *nothing, self._unjudged(NOTHING)
        motion, latest = self.arm.kinematics(log), slice(-round(UPDATE_S * log.sample_rate), None)
        named = dict(zip(self.names, self.joints, strict=True))
        if broken := broken_signal(named, log, motion, latest, settings.signals):
            return *nothing, self._unjudged(broken)
        moving = [np.abs(motion.speed[one.number, latest]) / one.usual_speed > one.slowest for one in self.joints]
        if np.any(moving, axis=0).mean() < settings.moving_share:
            return *nothing, self._unjudged(_AT_REST if self.alone else NOTHING)
        value, error, misfit, _ = self.wear_in(log, motion)
        return value, error, misfit, self._judge(value, error, misfit)

    def _judge(self, value: np.ndarray, error: np.ndarray, misfit: np.ndarray, tests: int = 1) -> Judgement:
        settings, change = self.settings, value - self.healthy
        widest = np.maximum(settings.widest_limit, settings.limit_widening * self.limits(tests=tests)[FRICTION])
        judged = self.limits(error, tests)[FRICTION] <= widest
        friction = np.where(judged, 100 * change[FRICTION], np.nan)
        # Cold oil stiffens every joint, and wear does not.
        shared = 0.0
        if judged.sum() >= settings.fewest_sharing:
            shared = max(float(np.quantile(change[FRICTION, judged], settings.shared_quantile, method="lower")), 0)
        own = change.copy()
        own[FRICTION] -= shared
        limits = self.limits(np.hypot(error, settings.unevenness * shared), tests)
        sign, column = np.unravel_index(np.argmax(own / limits), own.shape)
        score, name = max(float(own[sign, column] / limits[sign, column]), settings.lowest_score), self.names[column]
        if score > 1:
            fields = {"joint": name, "percent": round(100 * change[sign, column])}
            return Judgement(Finding(_WORN[sign], fields), score, friction)
        if misfit.max() > settings.most_misfit:
            return Judgement(Finding(Reason.JOINT_MISFIT, {"joint": self.names[misfit.argmax()]}), score, friction)
        if shared > settings.most_shared:
            return Judgement(Finding(Reason.ALL_JOINTS_STIFF, {"percent": round(100 * shared)}), score, friction)
        if not judged.any():
            return self._unjudged(Finding(Reason.TOO_LITTLE_MOTION) if self.alone else NOTHING)
        return Judgement(NOTHING, score, friction)

    def _unjudged(self, finding: Finding) -> Judgement:
        return Judgement(finding, np.nan, np.full(len(self.names), np.nan))

    def _friction_columns(self, changes: np.ndarray) -> dict[str, Any]:
        return {f"friction_change_{name}": change for name, change in zip(self.names, changes, strict=True)}
