import numpy as np
import pandas as pd
import pytest
import soundfile

import judder
from judder.data import find_recordings


def verdicts(model, recordings):
    return list(map(tuple, model.score(recordings)[["status", "fault"]].to_numpy()))


def knocking(samples):
    samples[:, ::100] += 20


@pytest.fixture(scope="module")
def naming(hum):
    faults = [hum(seed, tone_hz=900, label="whine", rpm=1000) for seed in (5, 6)]
    return judder.fit([*(hum(seed, label="healthy", rpm=1000) for seed in range(4)), *faults], window=512)


@pytest.mark.parametrize("speed", [0.2, 1.6])
def test_a_new_speed_joins_the_baseline_and_blunts_nothing(hum, naming, tmp_path, speed):
    def moved(seed, **more):
        return hum(seed, speed=speed, rpm=1000 * speed, **more)

    assert verdicts(naming, moved(20))[0][0] != "healthy"
    naming.update([moved(10), moved(11)]).save(tmp_path / "new.judder")
    new, known = judder.load(tmp_path / "new.judder"), [hum(21, rpm=1000), hum(22, tone_hz=900, rpm=1000)]
    assert new.score([moved(20), moved(23, tone_hz=1500)])["status"].tolist() == ["healthy", "anomalous"]
    assert abs(new.score(moved(20))["rise_db"][0]) < 0.3
    assert verdicts(new, known) == [("healthy", ""), ("anomalous", "whine")]
    assert new.score(known)["score"].to_numpy() == pytest.approx(naming.score(known)["score"].to_numpy(), rel=0.01)


@pytest.mark.parametrize("first", [True, False])
def test_a_confirmed_fault_is_named_when_it_comes_again(hum, hum_model, naming, first):
    new = (hum_model if first else naming).update(hum(10, knocks_hz=30, rpm=1000), fault="pit")
    later = [hum(20 + n, rpm=1000, **one) for n, one in enumerate([{}, {"knocks_hz": 33}, {"tone_hz": 900}])]
    assert verdicts(new, later) == [
        ("healthy", ""),
        ("anomalous", "pit"),
        ("anomalous", "unknown" if first else "whine"),
    ]
    assert new.update(hum(11, knocks_hz=60, rpm=1000, label="PIT")).labels == new.labels


def test_healthy_data_that_looks_like_damage_is_refused_unless_forced(hum, hum_model, naming, caplog):
    loud = hum(10, tone_hz=700, edit=lambda samples: np.multiply(samples, 3, out=samples))
    for model, recording, words in [
        (naming, hum(10, tone_hz=900, rpm=1000), "the fault whine"),
        (hum_model, hum(10, edit=knocking), "impacts"),
        (hum_model, loud, "danger level"),
    ]:
        with pytest.raises(judder.InputError, match=f"{words}.*looks like damage"):
            model.update(recording)
    forced = hum_model.update(loud, force=True)
    assert forced.verdict(loud).score < forced.verdict(loud).limit
    assert (forced.verdict(loud).reason_code, forced.verdict(loud).severity) == ("danger_level", "danger")
    assert "Learned although the vibration is at the danger level" in caplog.text


def test_what_cannot_be_learned_is_refused(hum, hum_model):
    kernel = judder.fit([hum(0), hum(1)], detector="ocsvm", window=1024)
    for model, recording, fault, words in [
        (kernel, hum(10), None, "Only the default methods.*ocsvm detector"),
        (hum_model, hum(10), "pit", "finds that healthy"),
        (hum_model, hum(10, seconds=0.5), None, "only 3 windows"),
        (hum_model, hum(10, tone_hz=900), "unknown", "another name"),
        (hum_model, hum(10, tone_hz=900), "Normal", "cannot be the name"),
    ]:
        with pytest.raises(judder.InputError, match=words):
            model.update(recording, fault=fault)


def test_the_command_keeps_each_old_model_and_the_new_one_exports(hum, hum_model, run, tmp_path):
    hum_model.save(path := tmp_path / "m.judder")
    for number, hz in enumerate((900, 1500), 1):
        soundfile.write(tmp_path / "new.wav", hum(10, tone_hz=hz).samples().T, 4000, "FLOAT")
        before = path.read_bytes()
        assert run("update", path, tmp_path / "new.wav", *(["--fault", "whine"] if hz == 900 else [])).code == 0
        assert (tmp_path / f"m.judder.{number}").read_bytes() == before != path.read_bytes()
    pytest.importorskip("onnx")
    assert run("export", path, "-o", tmp_path / "m.onnx").code == 0


def test_another_real_load_costs_no_caught_fault(shared):
    def rows(name):
        table = pd.read_csv(folder := shared / "tasks/detect-motor-new-load" / name)
        return table.assign(path=[str(folder.parent / path) for path in table["path"]]).drop(columns="asset")

    old, faults = judder.fit(rows("00/train.csv")), rows("01/test.csv").query("label != 'healthy'")
    before, after = (one.score(faults)["status"] == "anomalous" for one in (old, old.update(rows("01/train.csv"))))
    assert before.sum() > 30
    assert after[before].all()


def test_a_real_work_cycle_can_be_updated(shared):
    folder = next((shared / "tasks/detect-screw-seen").iterdir())
    old, later = judder.fit(folder / "train.csv"), find_recordings(folder / "test.csv")
    healthy, faulty = ([one for one in later if (one.tags.label == "healthy") == wanted] for wanted in (True, False))
    before, after = (model.score(faulty)["status"] == "anomalous" for model in (old, old.update(healthy)))
    assert after.sum() >= 0.8 * before.sum() > 0
