"""Recordings that arrive after later ones."""

import pandas as pd

from judder.live.store import Store, history


def deliver(run, write, joint, tmp_path, **files):
    rows = [
        {"path": write(tmp_path / f"{name}{n}.npz", samples[:, 4000 * n : 4000 * (n + 1)]), "time": time}
        for name, (samples, times) in files.items()
        for n, time in enumerate(times)
    ]
    pd.DataFrame(rows).assign(**joint.running).to_csv("list.csv", index=False)
    done = run("monitor", joint.path, "list.csv", "--store", "history.db")
    with Store("history.db") as store:
        return done, store.asset_state("joint"), history.latest_reason(store, "joint")


def test_a_late_recording_joins_the_history_and_leaves_the_state_alone(run, write, joint, tmp_path):
    _, *june = deliver(run, write, joint, tmp_path, june=(joint.worn, pd.date_range("2025-06-01", periods=4)))
    done, *after = deliver(run, write, joint, tmp_path, march=(joint.healthy, pd.date_range("2025-03-01", periods=12)))
    assert (done.out, done.err.count("join the history"), after) == ("", 1, june)
    assert june[0].has("alarm")
    with Store("history.db") as store:
        assert history.verdicts(store, "joint")["status"].tolist() == 12 * ["healthy"] + 4 * ["anomalous"]
        store.repair("joint", "")
        assert history.verdicts(store, "joint", store.asset_state("joint").repaired_s).empty


def test_one_file_dated_in_the_future_does_not_make_all_others_late(run, write, joint, tmp_path):
    deliver(run, write, joint, tmp_path, typo=(joint.healthy, ["2205-06-01", "2205-06-02"]))
    _, state, _ = deliver(run, write, joint, tmp_path, june=(joint.worn, pd.date_range("2025-06-01", periods=4)))
    assert state.has("alarm")
