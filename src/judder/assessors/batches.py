"""Taking a whole recording past a judge, a block at a time."""

from collections.abc import Iterator

from judder.assessors.assessment import WindowVerdicts
from judder.assessors.judge import Judge
from judder.data import Recording, Tags
from judder.windows.conditions import Conditions, fault_orders
from judder.windows.windower import Windower
from judder.windows.windows import Windows
from judder.workers.threads import map_ahead


def stated_conditions(judge: Judge, tags: Tags) -> Conditions:
    """With the fault orders of the recording's own machine file, if it has one and the judge names faults."""
    return Conditions.stated(tags, fault_orders(tags.machine) if tags.machine and judge.labels else judge.fault_orders)


def window_batches(judge: Judge, recording: Recording, stride: int | None = None) -> Iterator[Windows]:
    """A whole recording's windows, yet to be ``measured``."""
    stated = stated_conditions(judge, recording.tags)
    return Windower(judge.inputs, recording, stated, stride, measure=False).batches(recording)


def judged_batches(
    judge: Judge, recording: Recording, stride: int | None = None
) -> Iterator[tuple[Windows, WindowVerdicts]]:
    """A whole recording's windows with their verdicts, in the channels that the model selects."""
    # Evidence builds up only over windows that do not overlap, and needs the batches in their order.
    follower = judge if stride else judge.following()

    def judged(cut: Windows) -> tuple[Windows, WindowVerdicts]:
        windows = cut.measured()
        return windows, follower.assess(windows)

    batches = window_batches(judge, judge.inputs.select(recording), stride)
    return map(judged, batches) if judge.remembers else map_ahead(judged, batches)


def judge_all(judge: Judge, recording: Recording) -> WindowVerdicts:
    """The verdicts on all of a recording's windows."""
    return WindowVerdicts.concatenate([verdicts for _, verdicts in judged_batches(judge, recording)])
