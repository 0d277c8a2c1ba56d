"""On GitHub, the points of a deployment are one workflow job."""

import json
import re
from pathlib import Path

from tests.support.act_stand_in import uploaded_files


def test_one_workflow_job_runs_a_curve_and_keeps_the_rows_beside_a_failed_point(lab):
    dying = f"if mkdir {lab.folder}/once; then {lab.serve('die-at=3', 'delay=0.1')}; fi"
    lab.configure([4, 1, 3], serve=f"{dying}\n{lab.serve()}")
    plan, outputs = lab.folder / "plan", lab.folder / "outputs"
    env = lab.env | {"GITHUB_OUTPUT": outputs}
    arguments = ("--matrix-arguments", "test-config --config-keys tiny", "--output", plan)
    planned = lab.repository.infx("dispatch", "jobs", *arguments, env=env).json
    leader, [shard] = planned["canary"], planned["shards"]
    assert leader["name"].endswith("c1 and 2 more") and leader["timeout-minutes"] == 1500
    assert [job["leader"] for job in shard["jobs"]] == [leader["id"]] * 2
    assert shard["id"] not in outputs.read_text()

    choice = ("--jobs-file", plan / "jobs.json", "--job", leader["id"])
    done = lab.repository.infx("dispatch", "run", *choice, env=env)
    assert done.code == 1 and "c3` failed" in done.stderr and len(lab.noted("started")) == 2
    written = outputs.read_text()
    rows = re.findall(r"(?m)^result-path=(.*)", written)[-1]
    collected = lab.repository.infx("results", "collect", rows, "bmk", "--plan", plan / "plan.json")
    [finding] = [each for each in collected.json["findings"] if each["level"] == "error"]
    assert finding["rule"] == "missing-result" and "conc 3" in finding["message"]
    assert sorted(json.loads(f.read_bytes())["conc"] for f in Path(rows).iterdir()) == [1, 4]
    raw = re.findall(r"(?ms)^raw-path<<(\S+)\n(.*?)\n\1", written)[-1][1]
    assert len(uploaded_files(raw.split("\n"))) == 2
