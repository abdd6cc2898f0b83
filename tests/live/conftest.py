import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

import judder
from judder.simulation import record

DEADLINE_S = 90
RATE, WINDOW = 2000, 2000


def _until(condition, what="the condition"):
    deadline = time.monotonic() + DEADLINE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


@pytest.fixture
def until():
    """Wait for a condition, and give its value."""
    return _until


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch, tmp_path):
    """No test may reach the webhook, proxy or store of whoever runs it."""
    for name in (
        "TOKEN",
        "WEBHOOK_URL",
        "WEBHOOK_TOKEN",
        *(f"MQTT_{n}" for n in ("USERNAME", "PASSWORD", "CA", "CERT")),
    ):
        monkeypatch.delenv(f"JUDDER_{name}", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def joint(tmp_path_factory):
    """A model of a simulated joint with windows of 1 s, and two minutes each of it healthy and worn."""
    model = judder.fit([record("rv-reducer", seed=seed) for seed in range(8)], window=WINDOW)
    model.save(path := tmp_path_factory.mktemp("model") / "joint.judder")
    runs = (record("rv-reducer", state, severity=4, seed=50, duration_s=120) for state in ("healthy", "planet"))
    healthy, worn = (run.samples() for run in runs)
    return SimpleNamespace(model=model, path=path, healthy=healthy, worn=worn, running={"rpm": 400, "load": 60})


@pytest.fixture
def write():
    """Save samples as a NumPy file that states its rate."""

    def write(path, samples):
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, axial=samples[0], sample_rate=RATE)
        return path

    return write


class Command:
    """``judder`` in a process of its own."""

    def __init__(self, arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([sys.executable, "-m", "judder", *map(str, arguments)], **pipes)
        self.out, self.err = [], []
        streams = ((self.process.stdout, self.out), (self.process.stderr, self.err))
        self._readers = [threading.Thread(target=self._read, args=pair) for pair in streams]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _read(stream, lines):
        for line in stream:
            lines.append(line.decode())

    def events(self, kind=None):
        return [event for event in map(json.loads, self.out) if kind in (None, event["event"])]

    def wait(self):
        self.process.stdin.close()
        code = self.process.wait(DEADLINE_S)
        for reader in self._readers:
            reader.join()
        self.process.stdout.close()
        self.process.stderr.close()
        return code


@pytest.fixture
def start():
    started = []

    def start(*arguments):
        started.append(Command(arguments))
        return started[-1]

    yield start
    for command in started:
        command.process.kill()
        command.wait()


class Mosquitto:
    def __init__(self, program, folder, settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, config = f"mqtt://127.0.0.1:{self.port}", folder / f"mosquitto-{self.port}.conf"
        # Started by root, it would become a user who cannot read the test's files.
        config.write_text(f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self._command = [program, "-c", str(config)]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.PIPE)
        assert any(b" running" in line for line in self._process.stderr), "Mosquitto did not start"

    def stop(self):
        self._process.kill()
        self._process.communicate()

    def publish(self, messages, topic="judder/samples/line1", retain=False):
        from paho.mqtt import publish

        publish.multiple([(topic, message, 1, retain) for message in messages], "127.0.0.1", self.port)


@pytest.fixture
def mosquitto(tmp_path):
    """Start brokers on free loopback ports."""
    pytest.importorskip("paho.mqtt")
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")
    if program is None:
        pytest.skip("needs Mosquitto")
    brokers = []

    def mosquitto(settings="allow_anonymous true"):
        brokers.append(Mosquitto(program, tmp_path, settings))
        return brokers[-1]

    yield mosquitto
    for broker in brokers:
        broker.stop()
