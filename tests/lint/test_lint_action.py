"""The action in the sweep, under act."""

from tests.support.act import Pipeline, Tools
from tests.support.act_example import example_repository, small_change
from tests.support.github_server import GitHubServer


def test_an_error_stops_the_sweep_before_any_gpu_job(tmp_path):
    origin = example_repository(tmp_path / "origin")
    (tmp_path / "tools").mkdir()
    with GitHubServer() as server:
        pipeline = Pipeline(origin, server, Tools(tmp_path / "tools"), tmp_path)
        files = small_change(origin) | {"runners/setup.sh": "pip install vllm==0.1\n"}
        pipeline.open_pull(7, files, labels=["sweep-enabled"])
        run = pipeline.pull_request(7, "labeled", label="sweep-enabled")
    assert run.jobs == {"check-changelog": "failure", "sweep-result": "failure"}
    assert "[engine-patch]" in run.log
