"""A checkout in the shape of InferenceX's under act, with its client in a submodule."""

import pytest

from tests.jobs.dispatch.shaped import august
from tests.support.act import Pipeline
from tests.support.act_example import CHANGELOG, SMALL_CONFIG, with_entry
from tests.support.commands import ROOT
from tests.support.repository import Repository

LABEL = "full-sweep-fail-fast"
CLIENT = "utils/aiperf/client.py"
LAUNCHER = "runners/launch_example.sh"


@pytest.fixture
def pipeline(tools, server, tmp_path):
    files = august("example", CLIENT)
    client = Repository.create(tmp_path / "client", {"client.py": files.pop(CLIENT)})
    files |= {
        "configs/small-master.yaml": SMALL_CONFIG.replace("isl: 8192", "isl: 1024"),
        "configs/runners.yaml": (ROOT / "configs/runners.yaml").read_text(),
        CHANGELOG: "",
        "infx.yaml": "dispatch: {runs-on: [ubuntu-latest]}\n",
    }
    repository = Repository.create(tmp_path / "origin", files)
    add = ("-c", "protocol.file.allow=always", "submodule", "-q", "add")
    repository.git(*add, client.root, "utils/aiperf")
    repository.infx("init")
    repository.commit()
    return Pipeline(repository, server, tools, tmp_path)


def sweep(pipeline, files):
    pipeline.open_pull(7, with_entry(pipeline.repository, "small") | files, labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    return run, [result for name, result in run.jobs.items() if " | " in name]


def kinds(run):
    return sorted(name.partition("_wren")[0] for name in run.artifacts if "_wren" in name)


def test_a_label_runs_the_profiles_jobs_and_uploads_their_artifacts(pipeline):
    pipeline.secrets["INFERENCEX_OFFICIAL_RO_HF_TOKEN"] = "read-only-token"
    check = '[ "$HF_TOKEN" = read-only-token ] && '
    run, gpu_jobs = sweep(
        pipeline, {LAUNCHER: check + pipeline.repository.read(LAUNCHER).split("\n")[0]}
    )
    assert gpu_jobs == ["success", "success"]
    assert kinds(run) == sorted(2 * ["bmk", "gpu_metrics", "power_audit", "server_logs"])
    assert sorted(row["conc"] for row in run.artifact("results_bmk", "agg_bmk.json")) == [4, 16]


def test_a_canary_whose_requests_all_failed_starts_no_other_gpu_job(pipeline):
    run, gpu_jobs = sweep(pipeline, {LAUNCHER: f"OUTCOME=dead python3 {CLIENT}\n"})
    assert gpu_jobs == ["failure"]
    assert "No request succeeded" in run.log
    assert kinds(run) == ["gpu_metrics", "power_audit", "refused", "server_logs"]
