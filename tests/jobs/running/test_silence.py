from pathlib import Path

import pytest

from tests.jobs.dispatch.rows import single
from tests.jobs.running.test_job import RESULT, project, run
from tests.support.act_example import example_repository

# Two seconds and a bit.
LIMIT = "  post-process: []\n  silence-minutes: 0.04\n"
HANG = "echo loading >server.log\nwhile sleep 0.1; do echo 0 >>gpu_metrics.csv; done\n"


def test_a_silent_job_is_stopped_though_its_gpu_monitor_goes_on(tmp_path):
    outputs = tmp_path / "outputs"
    repository = project(tmp_path / "repo", f"trap 'touch trapped; exit' TERM\n{HANG}", LIMIT)
    done = run(repository, single(), GITHUB_OUTPUT=outputs)
    assert done.code == 1
    assert "dispatch.silence-minutes" in done.stderr
    assert (repository.root / "trapped").exists()
    assert f"{repository.root}/server.log" in outputs.read_text()


@pytest.mark.parametrize("target", ["/dev/stderr", "deep/worker.log"])
def test_a_job_whose_output_or_log_grows_outlives_the_limit(tmp_path, target):
    launcher = f"mkdir deep\nfor n in $(seq 16); do echo step $n >>{target}; sleep 0.2; done\n"
    done = run(project(tmp_path, f"{launcher}{RESULT}echo last words", LIMIT), single())
    assert done.code == 0
    assert "last words" in done.stderr


def test_a_local_run_stops_it_too_and_keeps_its_logs(tmp_path):
    repository = example_repository(tmp_path / "repo")
    settings = "dispatch:\n  launcher: [bash, hang.sh]\n" + LIMIT
    repository.write({"infx.yaml": settings, "hang.sh": f"echo starting\n{HANG}"})
    output = tmp_path / "out"
    choice = ("--config-keys", "wren-fp8-h200-vllm", "--fail-fast")
    done = repository.infx("run", *choice, "--output", output)
    assert done.code == 1
    assert "dispatch.silence-minutes" in (output / "run.json").read_text()
    logs = "".join(map(Path.read_text, output.rglob("*.log")))
    assert "starting" in logs
    assert "loading" in logs
