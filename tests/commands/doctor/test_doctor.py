import pytest

from infx_actions.commands.doctor.access import server_findings
from tests.checks.lint.samples import RECIPE, branch, with_recipe
from tests.support.act_example import SMALL_CONFIG
from tests.support.commands import infx
from tests.support.fleets import MASTER
from tests.support.github_server import GitHubServer, Reply
from tests.support.repository import Repository

COPY, SWEEP = "example/infx_actions", ".github/workflows/run-sweep.yml"
READY = {
    "configs/example-master.yaml": SMALL_CONFIG.replace("example/", "acme/"),
    "configs/runners.yaml": "labels:\n  h200: [box_0, rack_0]\n",
    "infx.yaml": "dispatch: {post-process: []}\n",
    "runners/launch_box.sh": "",
    "runners/launch_rack.sh": "",
}


@pytest.fixture
def ready(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--all", "--actions-repo", COPY)
    repository.commit(READY)
    return repository


@pytest.fixture
def server():
    with GitHubServer() as server:
        server.labels = [{"name": "Sweep-Enabled"}]
        server.runners = [{"name": "box_0", "status": "online", "labels": [{"name": "H200"}]}]
        server.rules = []
        server.private, server.access, server.refs = set(), "organization", {"main"}
        server.public_repositories = {COPY, "other/infx_actions"}
        server.route(
            "GET",
            "",
            lambda r: {"default_branch": "main", "private": r.params["repo"] in server.private},
        )
        server.route("GET", "actions/permissions/access", lambda _: {"access_level": server.access})
        server.route(
            "GET", "contents/{path}", lambda r: [] if r.query["ref"] in server.refs else None
        )
        server.route("GET", "labels", lambda _: server.labels)
        server.route("POST", "labels", lambda r: server.labels.append(r.body) or Reply(201, r.body))
        server.route("GET", "actions/runners", lambda _: {"runners": server.runners})
        server.route("GET", "branches/{branch}", lambda _: {"name": "main"})
        server.route("GET", "rules/branches/{branch}", lambda _: server.rules)
        yield server


def said(done):
    return " ".join(finding["message"] for finding in done.json["findings"])


def test_a_fresh_example_is_told_its_placeholders(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init")
    done = repository.infx("doctor")
    assert done.code == 1
    assert set(done.rules()) == {"placeholder", "not-checked"}
    for words in ("makes its numbers up", "the example's model"):
        assert words in said(done)


def test_an_empty_folder_is_sent_to_init(tmp_path):
    done = infx("doctor", cwd=tmp_path)
    assert done.code == 1
    assert "`infx init`" in said(done)


def test_each_missing_script_and_the_thresholds_are_named(ready):
    assert ready.infx("doctor").rules() == ["not-checked"]
    ready.write(
        {"runners/launch_rack.sh": None, "infx.yaml": None, "utils/evals/thresholds.yaml": None}
    )
    done = ready.infx("doctor")
    assert done.rules("error") == ["missing-file", "missing-script", "missing-script"]
    assert "`runners/launch_rack.sh`" in said(done)
    assert "`utils/process_result.py`" in said(done)


@pytest.mark.parametrize(
    ("text", "rule"), [(None, "missing-file"), ("<<<<<<< HEAD\n- a: 1\n", "yaml-syntax")]
)
def test_a_changelog_that_cannot_be_read_is_named(ready, text, rule):
    ready.write({"perf-changelog.yaml": text})
    assert ready.infx("doctor").rules("error") == [rule]


def test_a_missing_recipe_is_named(tmp_path):
    other = RECIPE.replace("r.yaml", "other.yaml")
    repository = branch(tmp_path, {MASTER: with_recipe("beta"), other: "a: 1\n"})
    assert "recipe-missing" in repository.infx("doctor").rules("error")
    repository.write({RECIPE: "a: 1\n"})
    assert "recipe-missing" not in repository.infx("doctor").rules()


def test_a_workflow_that_init_would_replace_is_named(ready):
    settings = READY["infx.yaml"] + "init: {replaces: [run-sweep.yml, old.yml]}\n"
    ready.write({"infx.yaml": settings})
    assert ready.infx("doctor").rules("warning") == []
    ready.write({".github/workflows/old.yml": "on: pull_request\n"})
    done = ready.infx("doctor")
    assert done.rules("warning") == ["no-workflow"]
    assert "`old.yml`" in said(done)


def test_with_a_token_it_checks_github_and_can_create_the_labels(ready, server):
    server.runners[0]["status"] = "offline"
    done = ready.infx("doctor", env=server.environment)
    assert done.rules() == ["missing-label", "no-runner", "status-not-required"]
    assert "`sweep-enabled`" not in said(done)
    ready.infx("doctor", "--create-labels", "--dry-run", env=server.environment)
    assert server.writes == []
    server.runners[0]["status"] = "online"
    checks = {"required_status_checks": [{"context": "sweep-result"}]}
    parameters = checks | {"strict_required_status_checks_policy": False}
    server.rules.append({"type": "required_status_checks", "parameters": parameters})
    ready.infx("doctor", "--create-labels", env=server.environment)
    created = {request.body["name"] for request in server.writes}
    assert len(created) == len(server.writes) == 9
    assert {"full-sweep-enabled", "fresh-sweep", "budget-approved"} <= created
    assert ready.infx("doctor", env=server.environment).rules() == []


def test_a_nightly_run_needs_issues(ready, server):
    server.route(
        "GET", "", lambda _: {"default_branch": "main", "private": False, "has_issues": False}
    )
    assert "issues-off" not in ready.infx("doctor", env=server.environment).rules()
    ready.write({SWEEP: ready.read(SWEEP).replace("# schedule:", "schedule:")})
    assert "issues-off" in ready.infx("doctor", env=server.environment).rules()


def test_runners_that_the_token_may_not_list_are_said_to_be_unchecked(ready, server):
    server.fail("GET", "actions/runners", 403)
    assert ready.infx("doctor", env=server.environment).rules("notice") == ["not-checked"]


def test_a_team_needs_no_changelog(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--launcher", "endpoint", "--actions-repo", COPY)
    assert repository.infx("doctor").rules("error") == []


def messages(done, rule):
    return [(f["level"], f["message"]) for f in done.json["findings"] if f["rule"] == rule]


@pytest.mark.parametrize(
    ("facts", "expected", "words"),
    [
        ({"private": {"infx_actions", "benchmarks"}}, [], ""),
        ({"private": {"infx_actions", "benchmarks"}, "access": "none"}, ["error"], "> Access"),
        ({"private": {"infx_actions"}}, ["error"], "A public repository cannot"),
        ({"refs": {"v1"}}, ["error"], "Push that ref"),
        ({"public_repositories": set()}, ["warning"], f"There is no {COPY}"),
    ],
)
def test_workflows_that_github_would_not_call_are_named(ready, server, facts, expected, words):
    vars(server).update(facts)
    found = messages(ready.infx("doctor", env=server.environment), "workflows-unreachable")
    assert [level for level, message in found if words in message] == expected


def test_another_owner_and_an_access_setting_that_cannot_be_read(ready, server):
    ready.infx("init", "--actions-repo", "other/infx_actions")
    server.private = {"infx_actions", "benchmarks"}
    server.fail("GET", "permissions/access", 403)
    done = ready.infx("doctor", env=server.environment)
    assert "another owner" in messages(done, "workflows-unreachable")[0][1]
    assert "> Access" in messages(done, "not-checked")[0][1]


def test_with_a_merge_queue_the_sign_off_must_not_be_required(ready, server):
    ready.write({".github/CODEOWNERS": "* @owner\n"})
    assert "`codeowner-signoff-verify`" in said(ready.infx("doctor", env=server.environment))
    server.rules.append({"type": "merge_queue"})
    assert "signoff" not in said(ready.infx("doctor", env=server.environment))
    checks = {"required_status_checks": [{"context": "codeowner-signoff-verify"}]}
    parameters = checks | {"strict_required_status_checks_policy": False}
    server.rules.append({"type": "required_status_checks", "parameters": parameters})
    ready.write({SWEEP: ready.read(SWEEP).replace("merge_group:", "# merge_group:")})
    assert ready.infx("doctor", env=server.environment).rules("error") == 2 * ["merge-queue"]


@pytest.mark.parametrize(
    ("origin", "api", "levels"),
    [
        ("git@git.example.invalid:a/b.git", "", ["warning"]),
        ("https://git.example.invalid/a/b", "https://git.example.invalid/api/v3", ["error"]),
        ("https://name:word@github.com/a/b", "", []),
        ("ssh://git@ssh.github.com:443/a/b", "", []),
        ("../origin.git", "", []),
    ],
)
def test_enterprise_server_is_named(tmp_path, origin, api, levels):
    Repository.create(tmp_path).git("remote", "add", "origin", origin)
    assert [found.level for found in server_findings(tmp_path, {"GITHUB_API_URL": api})] == levels
