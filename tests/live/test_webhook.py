"""Delivery to a web server that the test runs on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from judder.live.alarms import new_event
from judder.live.delivery import Webhook, delivering
from judder.live.store import Store


@pytest.fixture
def server(monkeypatch):
    """It answers with the statuses in ``answers``, and then with 200."""
    monkeypatch.setattr("judder.live.delivery.FIRST_WAIT_S", 0.01)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], event))
            self.send_response(server.answers.pop(0) if server.answers else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers, server.url = [], [], f"http://127.0.0.1:{server.server_port}/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_events_are_retried_in_order_and_no_secret_is_logged(server, monkeypatch, until, caplog):
    monkeypatch.setenv("JUDDER_WEBHOOK_TOKEN", "secret-token")
    server.answers += [503, 302, 401, 200, 422]
    with Store("history.db", create=True) as store:
        store.queue_for(["webhook"])
        for kind in "abc":
            store.add_event(new_event(kind, None))
        with delivering(Path("history.db"), Webhook(server.url)):
            until(lambda: not store.queued("webhook"))
    assert [event["event"] for *_, event in server.requests] == list("aaaabc")
    assert {request[:2] for request in server.requests} == {("/secret-path", "Bearer secret-token")}
    assert "HTTP 503" in caplog.text
    assert "secret" not in caplog.text


def test_an_alarm_that_could_not_be_delivered_goes_out_on_the_next_run(joint, write, server, run):
    path = write(Path("run.npz"), joint.worn)
    command = ("monitor", joint.path, path, "--rpm", 400, "--store", "history.db", "--webhook", server.url)
    server.answers += 1000 * [500]
    alarm = json.loads(run(*command).out)
    server.answers.clear()
    server.requests.clear()
    assert [run(*command).out for _ in range(2)] == ["", ""]
    assert [event for *_, event in server.requests] == [alarm]
    assert b"secret-path" not in Path("history.db").read_bytes()
