import pytest

import judder
from judder.simulation import robot_log


@pytest.fixture(scope="session")
def healthy_logs():
    """Tables with no units and no temperature, as ROS gives them."""
    logs = [robot_log(program=n, seed=n, motion="sweeps", duration_s=25, sample_rate=60).to_frame() for n in range(4)]
    return [log.filter(regex="^(?!temperature)").rename(columns=lambda name: name.split()[0]) for log in logs]


@pytest.fixture(scope="session")
def robot(healthy_logs, tmp_path_factory):
    path = tmp_path_factory.mktemp("robot") / "robot.judder"
    judder.fit(healthy_logs).save(path)
    return judder.load(path)


@pytest.fixture(scope="session")
def later():
    def log(state="healthy", **settings):
        table = robot_log(state, **{"program": 20, "duration_s": 20, "sample_rate": 60} | settings).to_frame()
        return table.rename(columns=lambda name: name.split()[0])

    return log
