"""A checkout in the shape of November's InferenceX under act, from its label to its merge."""

import hashlib
import json

import pytest

from tests.jobs.dispatch.shaped import november
from tests.support.act import Pipeline
from tests.support.act_example import CHANGELOG, SMALL_CONFIG, with_entry
from tests.support.commands import ROOT
from tests.support.fleets import throughput
from tests.support.repository import Repository

LABEL = "full-sweep-fail-fast"
FINGERPRINT = """\
import hashlib, json, sys
print(json.dumps([hashlib.sha256(b"%d" % row["conc"]).hexdigest() for row in json.load(sys.stdin)]))
"""
EVENT = "import atexit\natexit.register(lambda: open('job_event.json', 'w').write('{}'))\n"


@pytest.fixture
def pipeline(tools, server, tmp_path):
    files = {path.removeprefix("inferencex-e2e/"): text for path, text in november().items()}
    files |= {
        "infx/launch/__main__.py": EVENT + files["infx/launch/__main__.py"],
        "infx/matrix/fingerprint.py": FINGERPRINT,
        "configs/small-master.yaml": SMALL_CONFIG.replace("isl: 8192", "isl: 1024"),
        "configs/runners.yaml": (ROOT / "configs/runners.yaml").read_text(),
        CHANGELOG: "",
        "infx.yaml": "dispatch: {runs-on: [ubuntu-latest]}\n",
    }
    repository = Repository.create(tmp_path / "origin", files)
    repository.infx("init")
    repository.commit()
    return Pipeline(repository, server, tools, tmp_path)


def test_a_draft_is_swept_with_its_own_fingerprints_and_its_merge_reuses_that(pipeline, server):
    repository = pipeline.repository
    pull = pipeline.open_pull(7, with_entry(repository, "small"), labels=[LABEL], draft=True)
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert run.code == 0

    own = sorted(hashlib.sha256(conc).hexdigest() for conc in (b"4", b"16"))
    manifest = run.artifact("klaud-sweep-manifest", "sweep_manifest.json")
    plan, head = manifest["matrix"], pull["head"]["sha"]
    assert sorted(row["recipe-fingerprint"] for row in throughput(plan)) == own
    assert (manifest["head"], plan["changelog_metadata"]["head_ref"]) == (head, head)
    assert (manifest["run-id"], manifest["full-sweep"]) == (run.id, True)
    rows = run.artifact("results_bmk", "agg_bmk.json")
    assert sorted(row["recipe_fingerprint"] for row in rows) == own
    events = (run.folder / "job_events/events.jsonl").read_text().splitlines()
    assert list(map(json.loads, events)) == [{}, {}]

    server.permissions["maintainer"] = ("write", "maintain")
    server.add_comment(7, "/reuse-sweep-run", "maintainer")
    before, merged = repository.git("rev-parse", "main"), pipeline.merge(7)
    event = {"ref": "refs/heads/main", "before": before, "after": merged, "deleted": False}
    merge = pipeline.run("push", event, "merge-ingest.yml", merged)
    assert merge.code == 0
    assert merge.artifact("sweep-plan", "decision.json")["reused-run-id"] == run.id
    assert "changelog-metadata" in merge.artifacts


def test_a_point_that_its_own_code_refuses_starts_no_gpu_job(pipeline):
    refusal = {"infx/matrix/fingerprint.py": "raise ValueError('r.yaml: no variant')"}
    pipeline.open_pull(7, with_entry(pipeline.repository, "small") | refusal, labels=[LABEL])
    run = pipeline.pull_request(7, "labeled", label=LABEL)
    assert "ValueError: r.yaml: no variant" in run.log
    # act starts no called workflow after a failed job, so `setup` is not seen to fail too.
    assert set(run.jobs.values()) == {"failure"}
    assert [name for name in run.jobs if " | " in name] == []
