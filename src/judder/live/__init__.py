"""Watching machines as they run: samples in, verdicts and lasting alarms out.

with Monitor("axis3.judder", store="history.db", on_event=print) as monitor:
    for samples in acquisition:
        verdicts = monitor.push(samples)
"""

from judder.live.intake.payload import encode
from judder.live.learning.feedback import Feedback
from judder.live.monitor import Monitor
from judder.live.store.history import alarm_waveforms
from judder.verdicts.verdict import Verdict

__all__ = ["Feedback", "Monitor", "Verdict", "alarm_waveforms", "encode"]
