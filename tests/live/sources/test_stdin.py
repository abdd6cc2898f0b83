"""Samples through a pipe."""

import io
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import judder
from judder.data import ReadOptions
from judder.live import Monitor
from judder.live.sources.source import SourceOptions
from judder.live.sources.stdin import read_stdin
from judder.messages import Reader


def piped(joint, content, form="text", **options):
    Path("input").write_bytes(content)
    with Monitor(joint.model) as monitor, Path("input").open("rb") as file, patch("sys.stdin", file):
        read = ReadOptions(**{"sample_rate": 2000} | options)
        items = read_stdin(SourceOptions("-", read, form=form), monitor.fleet)
        verdicts = [verdict for item in items for verdict in monitor.take(item)] + monitor.flush()
    return np.concatenate([verdict.windows["score"] for verdict in verdicts]), monitor.losses.totals


def text(columns, **options):
    np.savetxt(buffer := io.BytesIO(), np.transpose(columns), comments="", **options)
    return buffer.getvalue()


def test_every_format_gives_the_scores_of_the_file(joint):
    samples = joint.worn[0, :30_000]
    expected = joint.model.score(judder.Recording(samples, sample_rate=2000), windows=True)["score"]
    pair = np.array([np.arange(30_000) / 2000, samples])
    for content, form, options in [
        (text([samples]), "text", {}),
        (text(pair * [[1], [9.80665]], delimiter=",", header="time,axial [m/s^2]", newline="\r\n"), "text", {}),
        (text(pair), "text", {"channels": ["time,axial"]}),
        (text([samples / 10]), "text", {"sensitivity": 100}),
        (text([samples * 100], header="axial [mV]"), "text", {"sensitivity": 100}),
        (samples.astype("<f4").tobytes(), "float32", {}),
        (np.array([*pair, samples]).T.astype("<f8").tobytes(), "float64", {"channels": ["t", "axial", "other"]}),
    ]:
        scores, losses = piped(joint, content, form, **options)
        np.testing.assert_allclose(scores, expected, rtol=1e-3)
        assert not losses


def test_a_bad_line_is_counted_and_no_window_spans_it(joint):
    scores, losses = piped(joint, text(joint.healthy[:, :3000]) + b"overrun\n" + text(joint.healthy[:, :3000]))
    assert len(scores) == 2
    assert losses["malformed"] == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"1\n", {"sample_rate": None}, "--sample-rate"),
        (b"1,2\n", {}, "has 2 columns"),
        (b"x,y\n1,2\n", {}, "the model needs"),
        (bytes(200_000), {}, "--format"),
    ],
    ids=["rate", "width", "names", "raw"],
)
def test_input_that_cannot_work_is_refused_at_once(joint, content, options, message):
    with pytest.raises(judder.InputError) as refused:
        piped(joint, content, **options)
    assert message in refused.value.message.worded(Reader.COMMAND_LINE)


def test_the_command_reports_an_alarm_and_then_silence_while_the_pipe_is_open(joint, start, until):
    options = ("--format", "float32", "--sample-rate", 2000, "--rpm", 400, "--silent-after", 0.5)
    monitor = start("monitor", joint.path, "-", *options)
    monitor.process.stdin.write(joint.worn.tobytes())
    monitor.process.stdin.flush()
    until(lambda: monitor.events("alarm") and monitor.events()[-1]["event"] == "silent")
    monitor.ask_to_stop()
    assert monitor.wait() == 0
    assert "12 anomalous" in "".join(monitor.err)
