"""Against a real Mosquitto on loopback."""

import gc
import json
import re
import shutil
import subprocess
import urllib.request

import pytest

from judder import InputError
from judder.live import encode
from judder.live.intake.payload import MAX_BYTES
from judder.live.links.broker import Broker
from judder.live.store import Store

pytest.importorskip("paho.mqtt")
pytest.importorskip("prometheus_client")


def seconds(joint, samples, numbers):
    header = {"asset": 'arm "1"', "sample_rate": 2000, "channels": ["axial"], "units": ["g"]} | joint.running
    return [encode(samples[:, 2000 * n : 2000 * (n + 1)], time=1.7e9 + n, sequence=n, **header) for n in numbers]


def said(command, text):
    return "".join(command.err).count(text)


def verdict_times():
    with Store("history.db") as store:
        return [time_s - 1.7e9 for (time_s,) in store.sql("SELECT time_s FROM verdicts ORDER BY number")]


def test_the_monitor_outlasts_bad_messages_a_broker_restart_and_a_kill(joint, mosquitto, start, until):
    broker, published = mosquitto(), []
    broker.publish(seconds(joint, joint.worn, [119]), retain=True)
    monitor = start("monitor", joint.path, broker.url, "--publish", broker.url, "--metrics", 0)
    until(lambda: said(monitor, "Connected") == 2 and said(monitor, "Metrics"), monitor.err)
    broker.publish([b"{", bytes(MAX_BYTES + 1), *seconds(joint, joint.healthy, range(20))])
    until(lambda: verdict_times() == [0, 10])

    broker.stop()
    until(lambda: said(monitor, "Trying again") == 2)
    broker.start()
    until(lambda: said(monitor, "Connected") == 4)
    with Broker(broker.url + "/judder/events", lambda body, _: published.append(json.loads(body))) as listener:
        until(listener.connected.is_set)
        broker.publish(seconds(joint, joint.worn, range(30, 90)))
        [alarm] = until(lambda: [event for event in published if event["event"] == "alarm"])
    assert until(lambda: monitor.events("alarm")) == [alarm]
    assert (alarm["asset"], alarm["source"]) == ('arm "1"', "mqtt:judder/samples/line1")

    address = re.search(r"http://127\.0\.0\.1:\d+/metrics", "".join(monitor.err))[0]
    with urllib.request.urlopen(address) as response:
        metrics = response.read().decode().splitlines()
    assert {
        'judder_losses_total{kind="malformed"} 1.0',
        'judder_losses_total{kind="oversized"} 1.0',
        'judder_losses_total{kind="lost"} 10.0',
        'judder_verdicts_total{status="healthy"} 2.0',
        r'judder_trouble{asset="arm \"1\"",kind="alarm"} 1.0',
    } <= set(metrics)

    monitor.process.kill()
    monitor.wait()
    again = start("monitor", joint.path, broker.url)
    until(lambda: said(again, "Connected"))
    broker.publish(seconds(joint, joint.worn, range(80, 110)))
    until(lambda: verdict_times() == [0, 10, *range(30, 110, 10)])
    again.ask_to_stop()
    assert again.wait() == 0
    assert {event["event"] for event in again.events()} == {"loss"}


def test_an_event_waits_for_a_broker_that_is_down(mosquitto, until):
    broker = mosquitto()
    broker.stop()
    with Broker(broker.url) as sink:
        with pytest.raises(OSError, match="not connected"):
            sink.send("{}")
        broker.start()
        until(sink.connected.is_set)
        sink.send("{}")


# paho leaves the socket of a failed handshake to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
def test_tls_is_verified_and_credentials_come_from_the_environment(mosquitto, monkeypatch, tmp_path, until, caplog):
    if not (shutil.which("openssl") and shutil.which("mosquitto_passwd")):
        pytest.skip("needs openssl and mosquitto_passwd")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    named = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for command in (f"{request} {named}", "mosquitto_passwd -c -b users judder sesame"):
        subprocess.run(command.split(), check=True, capture_output=True)
    broker = mosquitto(f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem\npassword_file {tmp_path}/users")
    url = broker.url.replace("mqtt", "mqtts")
    monkeypatch.setenv("JUDDER_MQTT_USERNAME", "judder")
    monkeypatch.setenv("JUDDER_MQTT_PASSWORD", "sesame-wrong")
    with Broker(url):
        until(lambda: "not trusted" in caplog.text)
    monkeypatch.setenv("JUDDER_MQTT_CA", "cert.pem")
    with Broker(url):
        until(lambda: "it refuses" in caplog.text)
    monkeypatch.setenv("JUDDER_MQTT_PASSWORD", "sesame")
    with Broker(url) as sink:
        until(sink.connected.is_set)
        sink.send("{}")
    gc.collect()
    assert "sesame" not in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "mqtt://me:sesame@127.0.0.1",
        "mqtt://me:ses/ame@127.0.0.1",
        "mqtt://127.0.0.1:sesame",
        "ftp://127.0.0.1",
        "mqtt://127.0.0.1/events/#",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(InputError) as refusal:
        Broker(url)
    assert "ses" not in str(refusal.value)
