"""A study on a real Ray cluster of two nodes, on loopback."""

import psutil
import pytest

from harness.serving import free_port
from tests.workflows.training.test_study import simulated
from thermdata import ThermdataError, study
from thermdata.train.files import STATE, read_history

EPOCHS = 20
RECIPE = {
    "models": ["yolov8n-pose.yaml"],
    "losses": ["oks", "l1"],
    "seeds": 1,
    "epochs": EPOCHS,
    "imgsz": 64,
    "batch": 2,
}


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER
    from ray.cluster_utils import Cluster

    assert not ENABLE_RAY_CLUSTER, "Ray would look for this machine's public address"
    home = tmp_path_factory.mktemp("ray")
    # Without this file, a head asks the cloud providers' metadata services where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(home))
    nodes = Cluster()
    try:
        nodes.add_node(num_cpus=1, include_dashboard=False)
        yield nodes, nodes.add_node(num_cpus=1)
    finally:
        nodes.shutdown()


def test_a_study_spreads_over_two_nodes_and_outlives_one(cluster, tmp_path):
    nodes, second = cluster
    project, raylet, lost = simulated(tmp_path), psutil.Process(second.all_processes["raylet"][0].process.pid), []
    runs = [project.runs.folder / f"study-arm{arm}-seed0" for arm in (1, 2)]

    def lose_a_node(*_):
        if not lost and all(0 < len(read_history(run)) < EPOCHS and (run / STATE).exists() for run in runs):
            lost.extend(p for p in raylet.children(recursive=True) if "thermdata.jobs" in p.cmdline())
            nodes.remove_node(second, allow_graceful=False)

    result = study(project, RECIPE, ray=nodes.address, progress=lose_a_node)
    assert lost
    assert ([arm["seeds"] for arm in result.arms], result.problems) == ([1, 1], [])
    assert [len(read_history(run)) for run in runs] == [EPOCHS, EPOCHS]
    assert [run.weights.is_file() for run in project.runs.all()] == [True, True]
    assert not [p for p in lost if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    with pytest.raises(ThermdataError, match=r"can't be joined.*ray start --head"):
        study(simulated(tmp_path), RECIPE, ray=f"127.0.0.1:{free_port()}")
