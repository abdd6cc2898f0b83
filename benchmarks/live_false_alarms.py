"""Whether healthy streams stay quiet: anomalous windows, anomalous verdicts and alarms on simulated drives.

    python benchmarks/live_false_alarms.py rv-reducer --hours 48

Each drive has its own default model, learned from a few minutes of it. The simulator knows no slow drift, such as
that of temperature or running-in, so this measures chance alarms only.
"""

import argparse

import judder
from judder.live import Monitor
from judder.simulation import RIGS, record

ASSETS, TRAINING_RUNS, RUN_S = 4, 8, 120


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rig", choices=RIGS)
    parser.add_argument("--hours", type=float, default=4, help=f"in all, over {ASSETS} drives")
    options = parser.parse_args()
    events, windows, verdicts = [], [], []
    for asset in range(1, ASSETS + 1):
        model = judder.fit(
            [record(options.rig, asset=asset, seed=seed, duration_s=20) for seed in range(TRAINING_RUNS)]
        )
        with Monitor(model, silent_after_s=1e9, on_event=events.append) as monitor:
            for number in range(round(options.hours * 3600 / ASSETS / RUN_S)):
                run = record(options.rig, asset=asset, seed=TRAINING_RUNS + number, duration_s=RUN_S)
                running = {"rpm": run.tags.rpm, "load": run.tags.load}
                # The same number each time, so that no window spans two runs.
                for verdict in monitor.push(run.samples(), sequence=0, **running):
                    windows += (verdict.windows["status"] != "healthy").tolist()
                    verdicts.append(verdict.status != "healthy")
    print("| Simulated rig | Hours | Windows not healthy | Verdicts not healthy | Events |\n" + "|---" * 5 + "|")
    shares = [f"{sum(flags):,} of {len(flags):,}" for flags in (windows, verdicts)]
    print(f"| {options.rig} | {options.hours:g} | {' | '.join(shares)} | {len(events)} |")


if __name__ == "__main__":
    main()
