"""The processor time and size of the dashboard's pages for a large fleet: python benchmarks/dashboard.py

One simulated asset is monitored into an alarm, another stays healthy, and their rows are copied to fill the store.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from fastapi.testclient import TestClient

import judder
from judder.live import Monitor
from judder.live.store import Store
from judder.simulation import record
from judder.web.app import create_app

ALARM_EVERY = 10


def fill(path: Path, assets: int) -> None:
    model = judder.fit([record("rv-reducer", seed=seed) for seed in range(8)], window=2000)
    with Monitor(model, store=path) as monitor:
        for state in ("healthy", "planet"):
            samples = record("rv-reducer", state, severity=4, seed=50, duration_s=1000).samples()
            monitor.push(samples, asset=state, rpm=400, load=60)
    with Store(path) as store, store.transaction():
        for number in range(assets - 2):
            name, like = f"line{number % 20}-axis{number}", "healthy" if number % ALARM_EVERY else "planet"
            store.sql("INSERT INTO assets SELECT ?, standing FROM assets WHERE name = ?", name, like)
            others = ", ".join(column["name"] for column in store.sql("PRAGMA table_info(verdicts)")[1:])
            store.sql(f"INSERT INTO verdicts SELECT ?, {others} FROM verdicts WHERE asset = ?", name, like)
            store.sql(
                "INSERT INTO events (asset, kind, body) SELECT ?, kind, body FROM events WHERE asset = ?", name, like
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        fill(path := Path(folder, "history.db"), parser.parse_args().assets)
        with TestClient(create_app(path), "http://localhost") as client:
            while "Examining" in client.get("/fleet").text or "Examining" in client.get("/fleet?page=2").text:
                time.sleep(2)
            for address in ("/", "/fleet?search=line7", "/fleet?state=healthy", "/asset?name=planet"):
                spent = []
                for _ in range(9):
                    began, answer = time.process_time(), client.get(address)
                    spent.append(time.process_time() - began)
                print(f"{address:24} {1000 * median(spent):4.0f} ms {answer.num_bytes_downloaded / 1000:5.1f} kB")


if __name__ == "__main__":
    main()
