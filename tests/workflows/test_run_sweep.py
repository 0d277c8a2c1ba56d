"""run-sweep.yml under act. Skipped jobs are absent from `run.jobs`."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.act_example import CHANGELOG, posing_as_real, small_change, with_entry

LABEL = "full-sweep-fail-fast"
LAUNCHER = "runners/launch_example.sh"
VALIDATED, REFUSED = {"setup": "success"}, {"setup": "failure"}
COMMENT = "comment"
C4, C16 = (f"p1.000 | wren fp8 h200 vllm 8k1k TP2 c{conc}" for conc in (4, 16))


def gpu_jobs(run):
    return {name: result for name, result in run.jobs.items() if " | " in name}


def label(pipeline, files, name=LABEL, **fields):
    pipeline.open_pull(7, files, **{"labels": [name], **fields})
    return pipeline.pull_request(7, "labeled", label=name)


def failing_at(pipeline, condition):
    """A launcher that ends well but writes nothing when the shell condition holds."""
    script = pipeline.repository.read(LAUNCHER)
    return {LAUNCHER: script.replace("if [[", f"if [[ {condition} ]]; then exit; fi\nif [[", 1)}


def test_a_label_sweeps_the_example_fleet_through_to_the_comment(pipeline):
    run = label(pipeline, with_entry(pipeline.repository, "wren-*"))
    assert run.code == 0
    assert set(run.jobs.values()) == {"success"}
    assert {"setup", "collect-results", COMMENT} == {n for n in run.jobs if " / " not in n}
    prefixes = [name.partition(" / ")[0] for name in gpu_jobs(run)]
    assert {prefix: prefixes.count(prefix) for prefix in prefixes} == {
        "canary": 1,
        "single-node 1k1k": 2,
        "single-node 8k1k": 5,
        "multi-node 8k1k": 1,
        "agentic": 4,
        "multi-node agentic": 2,
        "eval": 2,
        "agentic eval": 1,
        "multi-node eval": 1,
        "multi-node agentic eval": 1,
    }
    assert prefixes[0] == "canary"
    assert all("eval" in prefix for prefix in prefixes[-5:])

    plan = run.artifact("sweep-plan", "plan.json")
    rows = [row for kind in ("single_node", "multi_node") for b in plan[kind].values() for row in b]
    planned = [
        (row["recipe-fingerprint"], conc)
        for row in rows
        for conc in (row["conc"] if "prefill" in row else [row["conc"]])
    ]
    measured = run.artifact("results_bmk", "agg_bmk.json")
    assert sorted((row["recipe_fingerprint"], row["conc"]) for row in measured) == sorted(planned)
    assert all(row["synthetic"] for row in measured)
    assert [row["score"] for row in run.artifact("eval_results_all", "agg_eval_all.json")] == [
        0.95
    ] * 5
    assert {"run-stats", "changelog-metadata", "sweep-report"} < set(run.artifacts)

    pull, decision = pipeline.server.pulls[7], run.artifact("sweep-plan", "decision.json")
    assert (decision["pr-number"], decision["fail-fast"]) == (7, True)
    assert (decision["base-sha"], decision["head-sha"]) == (
        pull["base"]["sha"],
        pull["head"]["sha"],
    )
    assert decision["checkout-sha"] == pull["merge_commit_sha"]
    (comment,) = pipeline.server.bodies(7)
    assert f"/actions/runs/{run.id}" in comment
    assert "### 20 jobs (" in run.summaries
    assert f"labelled `{LABEL}`" in run.summaries


def test_with_no_label_the_changelog_is_validated_from_a_cold_start(pipeline):
    pipeline.open_pull(7, small_change(pipeline.repository))
    run = pipeline.pull_request(7, "opened", warm=False)
    assert run.jobs == VALIDATED
    assert "There is no primary label" in run.summaries
    assert "1 new entry" in run.summaries


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"draft": True}, "A draft is validated"),
        ({"fork": "someone/benchmarks"}, "from a fork is validated"),
        ({"message": "Fix a link\n\n[skip-sweep]"}, "message holds `[skip-sweep]`"),
    ],
    ids=["draft", "fork", "skip-sweep"],
)
def test_some_labelled_changes_are_validated_but_not_swept(pipeline, fields, reason):
    run = label(pipeline, small_change(pipeline.repository), **fields)
    assert run.jobs == VALIDATED
    assert reason in run.summaries
    assert "1 new entry" in run.summaries
    assert pipeline.server.writes == []


def test_two_primary_labels_fail_the_check(pipeline):
    run = label(pipeline, small_change(pipeline.repository), labels=[LABEL, "sweep-enabled"])
    assert run.jobs == REFUSED
    assert "conflict" in run.commands("error")[0]["arg"]


def test_a_bad_changelog_starts_nothing(pipeline):
    run = label(pipeline, with_entry(pipeline.repository, "no-such-config"))
    assert run.jobs == REFUSED
    assert run.commands("error")[0]["kvPairs"]["file"] == CHANGELOG


def test_a_labelled_change_that_selects_nothing_passes_and_is_told_so(pipeline):
    run = label(pipeline, {"notes.md": "Hello\n"})
    assert run.jobs == VALIDATED | {COMMENT: "success"}
    (comment,) = pipeline.server.bodies(7)
    assert "The label selected nothing" in comment


def test_a_failed_canary_stops_the_sweep_and_an_unrelated_label_starts_none(pipeline):
    run = label(pipeline, small_change(pipeline.repository) | failing_at(pipeline, "$CONC == 4"))
    assert gpu_jobs(run) == {f"canary / {C4}": "failure"}
    assert "ended without writing" in run.log
    assert any(name.startswith("server_logs_") for name in run.artifacts)
    assert run.jobs["collect-results"] == "failure"
    assert run.jobs[COMMENT] == "success"

    pipeline.server.pulls[7]["labels"].append({"name": "documentation"})
    later = pipeline.pull_request(7, "labeled", label="documentation")
    assert later.jobs == VALIDATED


def test_a_canary_that_no_runner_takes_does_not_pass(pipeline):
    files = small_change(pipeline.repository) | {"infx.yaml": "dispatch: {scheduler: true}\n"}
    pipeline.open_pull(7, files, labels=[LABEL])
    run = pipeline.pull_request(7, "synchronize", attempt=2)
    # act skips a job whose labels it does not know, and names each.
    asked = re.findall(r"Try running with `-P (\S+)=", run.log)
    token = run.artifact("sweep-plan", "jobs.json")["canary"]["queue-token"]
    assert asked == ["self-hosted", "h200", f"ci-job-1.000-{token}", "ci-attempt-2"]
    assert (gpu_jobs(run), run.jobs["collect-results"]) == ({}, "failure")


def test_evals_and_collectors_follow_a_failed_benchmark(pipeline):
    # act, unlike GitHub, ends the run at a failure in a called workflow. So the step's failure is
    # kept from act here, and the collector must notice the missing point by itself.
    step = b"      - id: job\n"
    pipeline.called_edits.append(
        ("run-shard.yml", step, step + b"        continue-on-error: true\n")
    )
    files = small_change(pipeline.repository)
    run = label(pipeline, files | failing_at(pipeline, "$CONC == 16 && $EVAL_ONLY == false"))
    assert "ended without writing" in run.log
    assert run.jobs[f"eval / {C16} eval"] == "success"
    assert "eval_results_all" in run.artifacts
    assert run.jobs["collect-results"] == "failure"
    assert [row["conc"] for row in run.artifact("results_bmk", "agg_bmk.json")] == [4]


def test_a_score_below_its_threshold_fails_the_eval_job_and_is_kept(pipeline):
    strict = {"utils/evals/thresholds.yaml": "default:\n  gsm8k: 0.99\n"}
    run = label(pipeline, small_change(pipeline.repository) | strict, labels=[LABEL, "evals-only"])
    assert gpu_jobs(run) == {f"eval / {C16} eval": "failure"}
    assert any(name.startswith("eval_wren_8k1k_") for name in run.artifacts)


def test_a_push_sweeps_without_canary_and_ingests(pipeline):
    sent = []
    pipeline.server.route("POST", "dispatches", lambda request: sent.append(request.body) or {})
    ingest = "\nresults:\n  ingest-repositories: {example/benchmarks: example/benchmarks}\n"
    settings = {"infx.yaml": pipeline.repository.read("infx.yaml") + ingest}
    files = small_change(pipeline.repository) | settings | posing_as_real(pipeline.repository)
    run = pipeline.push(pipeline.repository.commit(files, "Merge [skip-sweep]"))
    first, second = (name.replace("p1", "p3") for name in (C4, C16))
    expected = [
        f"single-node 8k1k / {first}",
        f"single-node 8k1k / {second}",
        f"eval / {second} eval",
    ]
    assert gpu_jobs(run) == dict.fromkeys(expected, "success")
    control = {name: result for name, result in run.jobs.items() if " / " not in name}
    assert control == dict.fromkeys(["setup", "collect-results", "trigger-ingest"], "success")
    assert run.artifact("sweep-plan", "decision.json")["fail-fast"] is False
    assert [event["client_payload"]["source-run-id"] for event in sent] == [str(run.id)]


def test_an_agentic_sweep_in_a_subfolder_gets_a_canary_and_both_aggregates(pipeline):
    repository = pipeline.repository
    (repository.root / "inferencex-e2e").mkdir()
    repository.git("mv", "configs", "runners", "utils", CHANGELOG, "inferencex-e2e")
    repository.commit()
    path = f"inferencex-e2e/{CHANGELOG}"
    entry = with_entry(repository, "wren-fp4-gb200-dynamo-sglang-agentic", changelog=path)
    run = label(pipeline, entry, labels=[LABEL, "agentx-fast"])
    prefixes = [name.partition(" / ")[0] for name in gpu_jobs(run)]
    assert prefixes == ["multi-node canary", "multi-node agentic", "multi-node agentic eval"]
    assert set(run.jobs.values()) == {"success"}
    assert {"results_bmk", "eval_results_all"} < set(run.artifacts)
    assert run.artifact("sweep-plan", "decision.json")["agentx-fast"] is True


def test_hostile_text_stays_text(pipeline, tmp_path):
    proof = tmp_path / "ran"
    text = (
        f'it\'s "x" $(touch {proof}) `touch {proof}`; ${{{{ github.token }}}} <img src=x> | @all'
        "\n::error::injected\n##[error]injected\nsweep=false"
    )
    master = "configs/example-master.yaml"
    configs = pipeline.repository.read(master).replace(
        "PREFILL_NODES=2", json.dumps(f"NOTE={text}")
    )
    echo = 'echo "$NOTE"; printf %s "$NOTE" >server.log; env >>gpu_metrics.csv\n'
    files = {master: configs, LAUNCHER: pipeline.repository.read(LAUNCHER) + echo}
    files |= with_entry(pipeline.repository, "wren-fp4-gb200-dynamo-vllm", description=text)
    run = label(pipeline, files, labels=[LABEL, text], title=text, message=text)
    later = pipeline.pull_request(7, "labeled", label=text)

    assert run.code == later.code == 0
    assert not proof.exists()
    assert run.commands("error") == later.commands("error") == []
    (logs,) = run.folder.glob("server_logs_*")
    assert (logs / "server.log").read_text() == text
    inherited = (logs / "gpu_metrics.csv").read_text()
    assert "dummy-token" not in inherited
    assert "\nINFX_" not in f"\n{inherited}"
    assert not any("injected" in record["arg"] for record in run.commands("set-output"))
    page = MarkdownIt().enable("table").render(run.summaries + "".join(pipeline.server.bodies(7)))
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
