"""The built-in launcher on a runner, under act."""

import yaml

from tests.support.act_example import with_entry
from tests.support.act_namespace import SYSTEM_PATH
from tests.support.carry_world import LABEL
from tests.support.served import Lab


def test_a_curve_is_one_workflow_job_with_one_server(pipeline, tmp_path):
    lab, repository = Lab(tmp_path / "lab"), pipeline.repository
    lab.configure([1, 2, 3], serve=lab.serve(), runner="h200")
    settings = yaml.safe_load(repository.read("infx.yaml"))
    settings["dispatch"]["variables"] = {"PATH": f"{lab.tools.root}:{SYSTEM_PATH}"}
    repository.commit({"infx.yaml": yaml.safe_dump(settings)})
    config = {"configs/lab-master.yaml": lab.repository.read("configs/lab-master.yaml")}
    pipeline.open_pull(7, config | with_entry(repository, "tiny"), labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert run.code == 0
    [gpu_job] = [name for name in run.jobs if " | " in name]
    assert gpu_job.endswith("c1 and 2 more")
    assert sorted(row["conc"] for row in run.artifact("results_bmk", "agg_bmk.json")) == [1, 2, 3]
    assert (len(lab.noted("started")), len(lab.calls("aiperf"))) == (1, 1)
