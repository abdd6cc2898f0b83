"""How many tri-axial 20 kHz streams one monitor holds in real time, and how long a verdict takes.

    python benchmarks/live.py --streams 100 500 --mqtt

Simulated sensors send their messages at the pace of the clock. The monitor decodes, orders, scores and stores them,
with the default model. All streams begin together, so their verdicts fall due together: the worst case for the delay.
With --mqtt the messages pass through a Mosquitto on loopback. The monitor, with its MQTT client, is then held to one
core, and the broker and the sender to the others. It needs Linux.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import judder
from judder.data import ReadOptions
from judder.live import Monitor, encode
from judder.live.links.broker import Broker
from judder.live.sources.mqtt import Inbox
from judder.simulation import record

RATE = 20_000
START_UP_S, GRACE_S = 3.0, 5.0
CORES = sorted(os.sched_getaffinity(0))


def send(put, samples, streams, began_s, packet_s):
    """Each packet leaves once its last sample has been taken, with the streams spread over the time of one packet."""
    length = round(packet_s * RATE)
    header = {"sample_rate": RATE, "channels": ["x", "y", "z"], "units": ["g"] * 3, "rpm": 300, "load": 4}
    for sequence in range(samples.shape[1] // length):
        block = np.asfortranarray(samples[:, sequence * length : (sequence + 1) * length])
        for stream in range(streams):
            time_s = began_s + (sequence + stream / streams) * packet_s
            if (early_s := time_s + packet_s - time.time()) > 0:
                time.sleep(early_s)
            put(encode(block, asset=f"axis{stream}", time=time_s, sequence=sequence, **header), "judder/samples/all")


def send_to_broker(port, *arguments):
    from paho.mqtt.client import CallbackAPIVersion, Client

    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", port, keepalive=0)

    def put(message, topic):
        client.publish(topic, message)
        while client.want_write():
            assert not client.loop(), "the broker has hung up"

    send(put, *arguments)
    client.disconnect()


@contextmanager
def mosquitto():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # With no configuration file, Mosquitto listens on loopback only.
    command = [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-p", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield port
        finally:
            process.terminate()


def measure(model, samples, streams, options):
    inbox, delays_s = Inbox(ReadOptions()), []
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=options.folder))
        monitor = stack.enter_context(Monitor(model, store=Path(folder, "history.db")))
        if options.mqtt:
            # Threads and processes inherit the cores of the thread that starts them.
            os.sched_setaffinity(0, CORES[1:] or CORES)
            port = stack.enter_context(mosquitto())
            os.sched_setaffinity(0, CORES[:1])
            assert stack.enter_context(Broker(f"mqtt://127.0.0.1:{port}", inbox.put)).connected.wait(30)
        began_s = time.time() + START_UP_S
        arguments = (samples, streams, began_s, options.packet)
        if options.mqtt:
            sender = multiprocessing.get_context("spawn").Process(target=send_to_broker, args=(port, *arguments))
        else:
            sender = threading.Thread(target=send, args=(inbox.put, *arguments))
        sender.start()
        if options.mqtt:
            os.sched_setaffinity(sender.pid, CORES[1:] or CORES)
        processor_s = time.process_time()
        for item in inbox:
            delays_s += [time.time() - verdict.time_s - verdict.duration_s for verdict in monitor.take(item)]
            if (item is None and not sender.is_alive()) or time.time() > began_s + options.seconds + GRACE_S:
                break
        cores = (time.process_time() - processor_s) / options.seconds
        sender.join()
        judged_s = sum(row[0] for row in monitor.store.sql("SELECT duration_s FROM verdicts"))
        stretch_s = monitor.store.sql("SELECT max(duration_s) FROM verdicts")[0][0] or np.inf
        expected_s, lost = streams * (options.seconds // stretch_s) * stretch_s, monitor.losses.totals.total()
    held = bool(delays_s) and not lost and judged_s > 0.999 * expected_s
    median, p99, worst = np.quantile(delays_s or [np.nan], [0.5, 0.99, 1])
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"| {streams} | {'yes' if held else 'NO'} | {lost} | {cores:.2f} "
        f"| {median:.2f} | {p99:.2f} | {worst:.2f} | {peak_mb:.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--streams", type=int, nargs="+", default=[100, 500], help="rising, as peak memory carries over"
    )
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--packet", type=float, default=0.25, help="seconds of samples in a message")
    parser.add_argument("--mqtt", action="store_true")
    parser.add_argument("--folder", help="where the store goes, to measure another disk")
    options = parser.parse_args()
    model = judder.fit([record("roller-screw", seed=seed, duration_s=10, sample_rate=RATE) for seed in range(6)])
    samples = record("roller-screw", seed=99, duration_s=options.seconds, sample_rate=RATE).samples()
    print(f"{model}, simulated, {options.seconds} s in packets of {options.packet} s{', by MQTT' * options.mqtt}\n")
    print("| Streams | Held | Lost | Cores used | Delay, median (s) | 99 % | Worst | Peak memory (MB) |")
    print("|---" * 8 + "|")
    for streams in options.streams:
        measure(model, samples, streams, options)


if __name__ == "__main__":
    main()
