import json
import random

import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.schemas import schema_faults
from infx_actions.core.settings import Settings, parse_settings
from infx_actions.github.events import Payload
from infx_actions.planning.gate.decision import parse_decision
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import decide
from tests.support.commands import infx
from tests.support.github_server import GitHubServer
from tests.support.repository import Repository

LABELS = sweep_labels(Settings())
FULL = "full-sweep-enabled"
FLAGS = ("canary", "fail-fast", "trim-conc", "all-evals", "evals-only", "agentx-fast")


def event(*labels, action="synchronize", label=None, sha="b" * 40, origin="a/b", **fields):
    pull = {
        "number": 7,
        "labels": [{"name": name} for name in labels],
        "head": {"sha": sha, "repo": origin and {"full_name": origin, "fork": True}},
        "base": {"sha": "a" * 40, "ref": "main", "repo": {"full_name": "a/b"}},
    }
    changed = {"label": {"name": label}} if label else {}
    return {"action": action, "pull_request": pull | fields, **changed}


def decided(payload, name="pull_request", labels=LABELS):
    return decide(name, Payload(payload, "event.json"), labels).to_json()


def flags(decision):
    return {flag for flag in FLAGS if decision[flag]}


def gate(folder, payload, *more, name="pull_request", env=None):
    (folder / "event.json").write_text(json.dumps(payload))
    arguments = ("--event-name", name, "--event-path", "event.json", *more)
    return infx("gate", *arguments, cwd=folder, env=env)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["sweep-enabled"], {"trim-conc"}),
        ([FULL], {"canary"}),
        (["non-canary-full-sweep-enabled"], set()),
        (["full-sweep-fail-fast"], {"canary", "fail-fast"}),
        (["full-sweep-fail-fast-no-canary"], {"fail-fast"}),
        (["Full-Sweep-Enabled", "bug"], {"canary"}),
        ([FULL, "all-evals"], {"canary", "all-evals"}),
        ([FULL, "evals-only", "agentx-fast"], {"canary", "evals-only", "agentx-fast"}),
    ],
)
def test_each_label_gives_its_kind_of_sweep(labels, expected):
    decision = decided(event(*labels, action="labeled", label=labels[0]))
    assert decision["sweep"]
    assert flags(decision) == expected


@pytest.mark.parametrize("action", ["opened", "reopened", "ready_for_review", "synchronize"])
def test_each_action_validates_and_sweeps_only_with_a_label(action):
    assert decided(event(FULL, action=action))["sweep"]
    plain = decided(event(action=action))
    assert (plain["validate"], plain["sweep"]) == (True, False)


@pytest.mark.parametrize(
    ("payload", "reason", "ignored"),
    [
        (event("all-evals"), "modifier does nothing alone", False),
        (event(action="unlabeled", label=FULL), "no primary label", False),
        (event(FULL, draft=True), "draft", False),
        (event(FULL, origin="c/b"), "fork", False),
        (event(FULL, origin=None), "fork", False),
        (event(FULL, base={"ref": "next"}), "into `main`", False),
        (event(FULL, action="labeled", label="bug"), "no sweep label", True),
        (event(FULL, action="unlabeled", label="skip_queue"), "no sweep label", True),
        (event(FULL, "sweep-enabled", action="labeled", label="bug"), "no sweep label", True),
        (event(FULL, action="labeled", label=FULL, state="closed"), "closed", True),
        (event(FULL, action="edited"), "`edited`", True),
    ],
)
def test_every_skip_has_its_reason(payload, reason, ignored):
    decision = decided(payload)
    assert (decision["sweep"], decision["refused"], decision["ignored"]) == (False, False, ignored)
    assert reason in decision["reason"]
    assert not flags(decision)


@pytest.mark.parametrize(
    ("name", "payload", "sweep"),
    [
        ("push", {"ref": "refs/heads/main", "head_commit": {"message": "[skip-sweep]"}}, True),
        ("push", {"ref": "refs/heads/trunk", "repository": {"default_branch": "trunk"}}, True),
        ("push", {"ref": "refs/heads/main", "deleted": True}, False),
        ("push", {"ref": "refs/heads/topic"}, False),
        ("push", {"ref": "refs/tags/main"}, False),
        ("pull_request_target", event(FULL), False),
        ("schedule", {}, True),
        ("release", {}, False),
    ],
)
def test_other_events(name, payload, sweep):
    decision = decided(payload, name)
    assert (decision["sweep"], flags(decision)) == (sweep, set())


@pytest.mark.parametrize(
    "inputs",
    [
        {},
        {"changelog-base-ref": "a"},
        {"matrix-arguments": "full-sweep", "changelog-head-ref": "b"},
        {"matrix-arguments": "full-sweep", "evals-only": "true"},
        {"matrix-arguments": "full-sweep", "pr-labels-json": "{"},
    ],
)
def test_manual_inputs_that_would_be_ignored_are_refused(inputs):
    assert decided({"inputs": inputs}, "workflow_dispatch")["refused"]


def test_a_title_claims_a_pull_request_only_for_its_own_commit():
    inputs = {"changelog-base-ref": "a", "test-name": f"External PR #7 @ {'b' * 12}"}
    numbers = [
        decided({"inputs": inputs | {"changelog-head-ref": c * 40}}, "workflow_dispatch")[
            "pr-number"
        ]
        for c in "bc"
    ]
    assert numbers == [7, None]


def test_random_events_keep_the_invariants():
    rng, names = random.Random(3), [*LABELS.names, "bug", "skip_queue"]
    for _ in range(500):
        present, changed = rng.sample(names, rng.randint(0, 3)), rng.choice(names)
        action = rng.choice(["labeled", "unlabeled", "synchronize", "opened"])
        draft, origin = rng.random() < 0.2, rng.choice(["a/b", "a/b", "c/b"])
        payload = event(*present, action=action, label=changed, draft=draft, origin=origin)
        decision = decide("pull_request", Payload(payload, ""), LABELS)
        unrelated = action.endswith("labeled") and changed in ("bug", "skip_queue")
        primaries = sum(name in LABELS.primary_labels for name in present)
        assert decision.sweep == (primaries == 1 and not (unrelated or draft or origin != "a/b"))
        assert decision.refused == (primaries > 1 and not unrelated)
        assert schema_faults("decision", decision.to_json()) == []
        assert parse_decision(json.dumps(decision.to_json()).encode(), "") == decision


def test_labels_come_from_the_settings():
    text = b"gate:\n  primary-labels: {go: {canary: true}}\n  modifier-labels: {all-evals: wide}"
    labels = sweep_labels(parse_settings(text))
    assert flags(decided(event("go", "wide"), labels=labels)) == {"canary", "all-evals"}
    assert not decided(event(FULL), labels=labels)["sweep"]
    with pytest.raises(InputError, match="two meanings"):
        sweep_labels(parse_settings(b"gate:\n  primary-labels: {All-Evals: {}}"))


def test_a_workflow_that_lists_other_labels_is_reported(tmp_path):
    group = """x: 1\ngroup: contains(fromJSON('["old"]'), github.event.label.name)\n"""
    Repository.create(tmp_path, {".github/workflows/run-sweep.yml": group})
    assert "run-sweep.yml:2: warning" in gate(tmp_path, event()).stderr


def test_two_primaries_exit_1_and_still_print_the_decision(tmp_path):
    done = gate(tmp_path, event(FULL, "sweep-enabled", draft=True))
    assert (done.code, done.json["sweep"]) == (1, False)
    assert f"`sweep-enabled` and `{FULL}` conflict" in done.stderr


@pytest.mark.parametrize(
    ("message", "sweep"), [("A\n\nb [skip-sweep]", False), ("[SKIP-SWEEP]", True)]
)
def test_the_skip_marker_is_read_from_the_head_commit(tmp_path, message, sweep):
    repository = Repository.create(tmp_path)
    sha = repository.commit(message=message)
    repository.commit(message="A merge on top")
    assert gate(tmp_path, event(FULL, sha=sha)).json["sweep"] is sweep


def test_github_is_asked_only_with_a_token(tmp_path):
    with GitHubServer() as server:
        server.route("GET", "commits/{ref}", lambda _: {"commit": {"message": "[skip-sweep]"}})
        done = gate(tmp_path, event(FULL), env=server.environment | {"GITHUB_TOKEN": ""})
        assert (done.json["sweep"], server.requests) == (True, [])
        assert "was not looked for" in done.stderr
        assert not gate(tmp_path, event(FULL), env=server.environment).json["sweep"]
        server.fail("GET", "commits", 401)
        assert gate(tmp_path, event(FULL), env=server.environment).code == 3


def test_a_reused_run_replaces_the_sweep(tmp_path):
    done = gate(tmp_path, {"ref": "refs/heads/main"}, "--reused-run-id", 5, name="push")
    assert (done.json["sweep"], done.json["reused-run-id"]) == (False, 5)


@pytest.mark.parametrize(
    "payload", [[], {}, {"pull_request": {"labels": ["x"]}}, event(draft="no")]
)
def test_a_malformed_event_is_named(tmp_path, payload):
    done = gate(tmp_path, payload)
    assert (done.code, done.stdout) == (1, "")
    assert "event.json:1" in done.stderr


def test_a_merge_queues_group_is_validated_and_gets_the_required_check():
    decision = decided({"action": "checks_requested"}, "merge_group")
    assert {name for name, value in decision.items() if value is True} == {"validate"}


def test_the_submission_rules_hold_for_pull_requests_and_approved_forks_only():
    refs = {"changelog-base-ref": "a" * 40, "changelog-head-ref": "b" * 40}
    fork = refs | {"test-name": f"External PR #7 @ {'b' * 12}"}
    assert decided(event())["lint"]
    assert decided({"inputs": fork}, "workflow_dispatch")["lint"]
    assert not decided({"inputs": refs}, "workflow_dispatch")["lint"]
    assert not decided({"ref": "refs/heads/main"}, "push")["lint"]
