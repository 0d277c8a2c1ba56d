"""Which jobs run for each event, by GitHub's own parser and evaluator."""

import json

import pytest

from infx_actions.commands.init.copied import CALLED_WORKFLOWS, WORKFLOWS
from infx_actions.core.settings import Settings
from infx_actions.github.events import Payload
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import decide
from infx_actions.pulls.status.runs import RecordedEvent, parse_record
from scripts.release import action_files
from tests.support.commands import ROOT
from tests.support.github_parser import hears, jobs_behind_follow_up

LABEL, LABELS = "full-sweep-enabled", sweep_labels(Settings())
HOME, FORK = {"full_name": "example/benchmarks"}, {"full_name": "someone/benchmarks"}
COMMENT = "comment"
PLANNED = {"canary": "{}", "benchmarks": "[{}]", "evals": "[{}]", "jobs": "3", "eval-jobs": "1"}
GPU_JOBS = {"canary", "benchmarks", "evals"}


@pytest.fixture(scope="module")
def workflows(parser):
    names = (*WORKFLOWS, *CALLED_WORKFLOWS)
    return {name: parser.read(ROOT / ".github/workflows" / name) for name in names}


def github(event_name, **event):
    run = {"run_id": "5", "run_attempt": "1", "sha": "c" * 40, "repository": HOME["full_name"]}
    return run | {"event_name": event_name, "event": event}


def pull_event(action, *labels, event_name="pull_request", draft=False, origin=HOME, **more):
    pull = {"number": 7, "state": "open", "draft": draft, "labels": [{"name": n} for n in labels]}
    pull |= {"head": {"sha": "b" * 40, "repo": origin}, "base": {"ref": "main", "repo": HOME}}
    return github(event_name, action=action, pull_request=pull, **more)


def labelled(name, *others, **more):
    return pull_event("labeled", name, *others, label={"name": name}, **more)


def comment(body, action="created", on_pull=True):
    issue = {"number": 7} | ({"pull_request": {"url": "x"}} if on_pull else {})
    return github("issue_comment", action=action, issue=issue, comment={"id": 1, "body": body})


def run_event(action, name="Run Sweep", event="pull_request", **fields):
    run = {"name": name, "event": event, "run_attempt": 1, "head_sha": "b" * 40}
    run |= {"head_branch": "main"} | fields
    return github("workflow_run", action=action, workflow_run=run)


RETARGETED = pull_event("edited", LABEL, changes={"base": {"ref": {"from": "first-part"}}})
RETITLED = pull_event("edited", LABEL, changes={"title": {"from": "Old"}})


def test_github_accepts_every_workflow_and_action(parser):
    for path in [*ROOT.glob(".github/workflows/*.yml"), *action_files(ROOT).values()]:
        assert parser.read(path)["name"]


def test_the_parser_refuses_what_github_would(parser, tmp_path):
    text = (ROOT / ".github/workflows/run-sweep.yml").read_text()
    (tmp_path / "bad.yml").write_text(text.replace("github.run_attempt == 1", "env.ATTEMPT == 1"))
    with pytest.raises(AssertionError, match="env"):
        parser.read(tmp_path / "bad.yml")


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (pull_event("opened"), {"sweep"}),
        (RETARGETED, {"sweep"}),
        (RETITLED, set()),
        (github("merge_group", action="checks_requested"), {"sweep"}),
        (labelled(LABEL, event_name="pull_request_target"), set()),
        (labelled(LABEL, event_name="pull_request_target", origin=FORK), {"dispatch"}),
        (comment("Thanks"), {"answer", "signoff"}),
        (comment("/sweep 0"), {"answer", "signoff", "dispatch"}),
        (comment("/sweep 0", "edited"), {"answer", "signoff"}),
        (comment("/sweep 0", on_pull=False), set()),
        (github("pull_request_review", action="submitted"), {"relay"}),
        (run_event("completed", "Sign-off Relay", "pull_request_review"), {"signoff"}),
        (run_event("requested"), {"status"}),
        (run_event("in_progress"), set()),
        (run_event("in_progress", run_attempt=2), {"status"}),
        (run_event("completed", conclusion="cancelled"), {"status"}),
        (run_event("completed", conclusion="skipped"), set()),
        (run_event("completed", event="merge_group"), {"status"}),
        (run_event("completed", event="push"), {"record"}),
        (run_event("completed", "End-to-End Tests", "workflow_dispatch"), {"status"}),
        (run_event("completed", event="schedule"), {"record"}),
        (run_event("completed", event="push", head_branch="other"), set()),
        (run_event("requested", event="push"), set()),
    ],
)
def test_which_jobs_an_event_starts(parser, workflows, context, expected):
    def started(workflow):
        name, event = context["event_name"], context["event"]
        if not hears(workflow, name, event["action"]):
            return set()
        followed = (workflow["on"][name] or {}).get("workflows")
        if followed and event["workflow_run"]["name"] not in followed:
            return set()
        return jobs_behind_follow_up(parser, workflow, context)

    assert set().union(*map(started, workflows.values())) == expected


@pytest.mark.parametrize(
    ("given", "job"), [("pr-number", "status"), ("run-id", "status"), ("record-run-id", "record")]
)
def test_a_person_can_ask_for_a_status_or_a_record(parser, workflows, given, job):
    context = github("workflow_dispatch", inputs={given: "7"})
    assert jobs_behind_follow_up(parser, workflows["sweep-status.yml"], context) == {job}


def test_the_status_follows_the_sweeps_by_their_names_and_can_be_asked(workflows):
    triggers = workflows["sweep-status.yml"]["on"]
    names = [workflows[file]["name"] for file in ("run-sweep.yml", "e2e-tests.yml")]
    assert triggers["workflow_run"]["workflows"] == names
    assert "run-id" in triggers["workflow_dispatch"]["inputs"]


def test_only_a_convenience_hangs_on_pull_request_target(workflows):
    users = [name for name, flow in workflows.items() if "pull_request_target" in flow["on"]]
    assert users == ["sweep-status.yml"]


SWEPT = PLANNED | {"sweep": "true", "pr-number": "7"}
AFTERWARDS = {"retry", "collect-results", COMMENT}


@pytest.mark.parametrize(
    ("setup", "mishap", "expected"),
    [
        ({}, {}, set()),
        ({"jobs": "0", "pr-number": "7"}, {}, set()),
        ({"sweep": "true", "jobs": "0", "pr-number": "7"}, {}, {COMMENT}),
        ({"sweep": "true", "jobs": "0", "pr-number": "7", "reused-run-id": "4"}, {}, set()),
        ({}, {"failing": ["setup"]}, set()),
        ({"reuse-requested": "true"}, {"failing": ["setup"]}, {"answer-reuse"}),
        (SWEPT, {}, GPU_JOBS | AFTERWARDS),
        (SWEPT | {"canary": "", "evals": ""}, {}, {"benchmarks"} | AFTERWARDS),
        (SWEPT | {"canary": "", "benchmarks": ""}, {}, {"evals"} | AFTERWARDS),
        (
            SWEPT | {"copies": "[{}]"},
            {"failing": ["carried"]},
            {"carried"} | GPU_JOBS | AFTERWARDS,
        ),
        (
            {"sweep": "true", "copies": "[{}]", "jobs": "1", "pr-number": "7"},
            {},
            {"carried"} | AFTERWARDS,
        ),
        ({"handover": "[{}]"}, {"failing": ["setup"]}, {"handover"}),
        (SWEPT | {"awaited-jobs": "1"}, {}, GPU_JOBS | {"take-over", "late"} | AFTERWARDS),
        (SWEPT | {"awaited-jobs": "1"}, {"failing": ["canary"]}, {"canary"} | AFTERWARDS),
        (SWEPT, {"failing": ["canary"]}, {"canary"} | AFTERWARDS),
        (SWEPT, {"failing": ["benchmarks", "collect-results"]}, GPU_JOBS | AFTERWARDS),
        (SWEPT, {"cancelled_after": "canary"}, {"canary"}),
        (
            PLANNED | {"ingest": "true"},
            {},
            GPU_JOBS | {"retry", "collect-results", "trigger-ingest"},
        ),
        ({"jobs": "0", "ingest": "true", "reused-run-id": "4"}, {}, {"trigger-ingest"}),
    ],
)
def test_which_jobs_follow_the_setup(parser, workflows, setup, mishap, expected):
    ran = parser.jobs_that_run(
        workflows["sweep.yml"], labelled(LABEL), outputs={"setup": setup}, **mishap
    )
    assert ran == {"setup"} | expected


@pytest.mark.parametrize(
    ("outputs", "failing", "expected"),
    [
        ({"canary": {"retry": "true"}}, [], GPU_JOBS | {"canary-retry"} | AFTERWARDS),
        ({"canary": {"retry": "true"}}, ["canary-retry"], {"canary", "canary-retry"} | AFTERWARDS),
        ({"retry": {"superseded": "true"}}, ["retry"], GPU_JOBS | {"retry"}),
    ],
)
def test_what_follows_a_second_try_or_a_later_push(parser, workflows, outputs, failing, expected):
    ran = parser.jobs_that_run(
        workflows["sweep.yml"], labelled(LABEL), outputs={"setup": SWEPT} | outputs, failing=failing
    )
    assert ran == {"setup"} | expected


def test_each_gpu_job_holds_the_group_that_a_later_run_enters(parser, workflows):
    entry = {"id": "0000000a"}
    contexts = {"github": labelled(LABEL), "matrix": {"job": entry}}
    contexts["needs"] = {"setup": {"outputs": {"canary": json.dumps(entry)}}}
    for job in (
        workflows["sweep.yml"]["jobs"]["canary"],
        workflows["run-shard.yml"]["jobs"]["job"],
    ):
        assert parser.value(job["concurrency"], contexts) == "job-5-0000000a"


def test_one_job_precedes_the_canary(workflows):
    jobs = workflows["sweep.yml"]["jobs"]
    assert (jobs["canary"]["needs"], jobs["setup"].get("needs")) == ("setup", None)


@pytest.mark.parametrize(
    ("context", "steps"),
    [
        (labelled(LABEL), "check-changelog lint reuse plan carry-over dispatch handover"),
        (RETARGETED, "check-changelog lint reuse plan carry-over dispatch handover"),
        (labelled(LABEL, draft=True), "check-changelog lint reuse handover"),
        (labelled(LABEL, origin=FORK), "check-changelog lint reuse handover"),
        (labelled("docs", LABEL), "check-changelog lint"),
        (github("merge_group"), "check-changelog reuse"),
        (github("push", ref="refs/heads/main"), "reuse plan dispatch"),
        (github("workflow_dispatch", inputs={"matrix-arguments": "full-sweep"}), "reuse dispatch"),
    ],
)
def test_which_steps_follow_the_gate(parser, workflows, context, steps):
    decision = decide(context["event_name"], Payload(context["event"], ""), LABELS).to_json()
    flags = {name: json.dumps(on) for name, on in decision.items() if isinstance(on, bool)}
    flags["pr-number"] = str(decision["pr-number"] or "")
    contexts = {"github": context, "steps": {"gate": {"outputs": flags}}}
    ran = [
        step["uses"].removeprefix("$/.github/actions/")
        for step in workflows["sweep.yml"]["jobs"]["setup"]["steps"]
        if step["uses"].startswith("$/") and parser.holds(step["if"], contexts)
    ]
    assert ran == ["gate", *steps.split()]


@pytest.mark.parametrize(
    "context",
    [
        *(labelled(name) for name in [*LABELS.names, "ALL-EVALS", "docs", "full-sweep"]),
        *(pull_event(name) for name in ("opened", "reopened", "ready_for_review", "synchronize")),
        RETARGETED,
        RETITLED,
    ],
)
def test_a_run_cancels_the_sweep_unless_the_gate_ignores_it(parser, workflows, context):
    group = parser.value(workflows["run-sweep.yml"]["concurrency"]["group"], {"github": context})
    ignored = decide("pull_request", Payload(context["event"], ""), LABELS).ignored
    assert group == f"sweep-7-{'b' * 40}-{5 if ignored else 'active'}"


@pytest.mark.parametrize(
    ("context", "record"),
    [
        (pull_event("opened", draft=True), RecordedEvent(7, True, "opened", "", ("",))),
        (RETARGETED, RecordedEvent(7, False, "retargeted", "", (LABEL,))),
        (
            labelled("需要 review | {0}", LABEL),
            RecordedEvent(7, False, "labeled", "需要 review | {0}", ("需要 review | {0}", LABEL)),
        ),
        (github("push"), None),
    ],
)
def test_a_runs_title_records_its_event(parser, workflows, context, record):
    title = parser.value(workflows["run-sweep.yml"]["run-name"], {"github": context})
    assert parse_record(title) == parse_record(" ".join(title.split())) == record


@pytest.mark.parametrize("mishap", [{}, {"failing": ["sweep"]}, {"cancelled_after": "sweep"}])
def test_a_forks_sweep_asks_for_its_status_however_it_ends(parser, workflows, mishap):
    def ran(title):
        context = github("workflow_dispatch", inputs={"test-name": title})
        return parser.jobs_that_run(workflows["e2e-tests.yml"], context, **mishap)

    assert ran("External PR #7 @ 0123456789ab") == {"sweep", "renew-status"}
    assert ran("A trial") == {"sweep"}
