"""A repository's own workflows under act, with the released action trees and the test server.

    pipeline = Pipeline(repository, server, tools, scratch)   # the `pipeline` fixture
    pipeline.open_pull(7, {"perf-changelog.yaml": text}, labels=["full-sweep-enabled"])
    run = pipeline.pull_request(7, "labeled", label="full-sweep-enabled")
    run.jobs, run.log, run.summaries, run.artifacts, run.artifact("results_bmk", "agg_bmk.json")
    pipeline.push(pipeline.merge(7))
    pipeline.run("issue_comment", event, "some-workflow.yml")

The server lists each finished run, and the artifacts of every run.
Workflows are read from the commit that GitHub would read them from.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from infx_actions.commands.init.actions_repo import (
    UNPUBLISHED,
    for_another_repository,
    repo_named_in,
)
from infx_actions.commands.init.copied import CALLED_WORKFLOWS
from scripts.release import build_trees
from tests.support import act_namespace, act_stand_in
from tests.support.commands import ROOT, clean_environment, need
from tests.support.github_server import TOKEN
from tests.support.github_server_state import user
from tests.support.reuse_routes import ReuseRoutes

WHEELS = ROOT / ".ci/cache/wheels"
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS), "PIP_CONFIG_FILE": os.devnull}

# act names only a job's nearest caller, so the outermost is left out for every job.
_UNNAMED = ("", "sweep", "follow-up")

# Gives a job the environment that its first action would build, which saves seconds a job.
_PYTHON = """#!/bin/sh
if [ -n "$WARM_ENVIRONMENT" ] && mkdir "$RUNNER_TEMP/${{WARM_ENVIRONMENT##*/}}" 2>/dev/null; then
  ln -s "$WARM_ENVIRONMENT"/[!s]* "$RUNNER_TEMP/${{WARM_ENVIRONMENT##*/}}"
fi
exec '{python}' "$@"
"""


class Tools:
    """What all runs of a test session share."""

    def __init__(self, folder):
        search = f"{ROOT}/.ci/cache/tools/bin:{os.environ['PATH']}"
        self.act = shutil.which("act", path=search)
        need(self.act and WHEELS.exists(), "act and a wheel folder; run .ci/install-tools")
        need(act_namespace.available(), "a network namespace (unshare and ip)")
        self.folder = folder
        self.trees = {name: str(tree) for name, tree in build_trees(ROOT, folder / "trees").items()}
        self.whole_repository = folder / "whole-repository"
        shutil.copytree(self.trees["validate-changelog"], self.whole_repository)
        shutil.copytree(ROOT / ".github/actions", self.whole_repository / ".github/actions")
        self._share_one_package()
        for name in act_stand_in.INPUTS:
            act_stand_in.write_action(name, folder / "stand-ins" / name)
        (folder / "bin").mkdir()
        (folder / "bin/python3").write_text(_PYTHON.format(python=sys.executable))
        (folder / "bin/python3").chmod(0o755)
        bootstrap = [
            sys.executable,
            "-I",
            ROOT / "scripts/action.py",
            "--extra",
            "report",
            "--version",
        ]
        # On a self-hosted runner, the first action installs every package.
        runner = {"RUNNER_TEMP": folder, "RUNNER_ENVIRONMENT": "self-hosted"}
        environment = clean_environment(**runner, **OFFLINE_PIP)
        subprocess.run(bootstrap, env=environment, check=True, capture_output=True)
        self.warm = next(folder.glob("infx-*"))

    def _share_one_package(self):
        """act copies a tree for every use, and Python would compile each copy again."""
        for name in ("infx_actions", "schemas"):
            shared = shutil.copytree(self.whole_repository / name, self.folder / "shared" / name)
            for tree in [*self.trees.values(), self.whole_repository]:
                shutil.rmtree(Path(tree, name))
                Path(tree, name).symlink_to(shared)

    def mappings(self, checkout, folder, edits=()):
        """`uses:` to folder, for the workflows of a checkout and all that they use."""
        found = {f"infx/{name}@v1": tree for name, tree in self.trees.items()}
        workflows = list(checkout.glob(".github/workflows/*.yml"))
        repo = repo_named_in(file.read_bytes() for file in workflows) or UNPUBLISHED
        found[str(repo)] = shutil.copytree(self.whole_repository, folder, symlinks=True)
        (folder / ".github/workflows").mkdir()
        for name in CALLED_WORKFLOWS:
            # act knows no `$/`, and looks for a called workflow's `./` in the caller's checkout.
            text = for_another_repository((ROOT / ".github/workflows" / name).read_bytes(), repo)
            for old, new in (change for edited, *change in edits if edited == name):
                assert old in text
                text = text.replace(old, new)
            workflows.append(folder / ".github/workflows" / name)
            workflows[-1].write_bytes(text)
        for file in [*workflows, *self.folder.glob("trees/*/action.yml")]:
            for name, pin in re.findall(r"uses: actions/([\w-]+)@(\w+)", file.read_text()):
                found[f"actions/{name}@{pin}"] = self.folder / "stand-ins" / name
        return found


@dataclass
class Run:
    id: int
    workflow: str
    event_name: str
    event: dict
    sha: str
    folder: Path
    code: int | None = None
    # Each job that ran, by its name on GitHub without the first caller's, as in `sweep / setup`:
    # `success` or `failure`. Skipped jobs are absent.
    jobs: dict = field(default_factory=dict)
    # What act logged, one object a line.
    records: list = field(default_factory=list)

    @property
    def log(self):
        return "\n".join(f"[{r.get('job', '')}] {r['msg'].rstrip()}" for r in self.records)

    def commands(self, name):
        """The workflow commands of one kind that the runner obeyed."""
        return [record for record in self.records if record.get("command") == name]

    @property
    def summaries(self):
        return "\n".join(record["content"] for record in self.commands("summary"))

    @property
    def artifacts(self):
        return sorted(path.name for path in self.folder.glob("*"))

    def artifact(self, name, file):
        return json.loads((self.folder / name / file).read_text())


class Pipeline:
    def __init__(self, repository, server, tools, scratch):
        self.repository, self.server, self.tools, self.scratch = repository, server, tools, scratch
        self.runs, self.routes = {}, ReuseRoutes(server)
        # Changes to the workflows that the repository calls: their name, and old and new text.
        self.called_edits = []
        # The labels that the one runner has, and more folders for its PATH.
        self.runner_labels, self.runner_tools = ["ubuntu-latest"], []
        self.secrets = {"GITHUB_TOKEN": TOKEN, "INGEST_TOKEN": TOKEN}
        self._run_ids = itertools.count(101)
        repository.git("config", "uploadpack.allowAnySHA1InWant", "true")
        server.route("GET", "commits/{ref}", self._commit)
        server.route("GET", "actions/runs/{run_id}/jobs", self._jobs)
        self.routes.before_listing = self._publish_so_far

    def open_pull(self, number, files, message="Change", **fields):
        """Commit to the pull request's branch, which starts at main. `fields` are `add_pull`'s."""
        git, branch = self.repository.git, f"pull-{number}"
        git("switch", "-q", *([] if git("branch", "--list", branch) else ["-c"]), branch)
        head = self.repository.commit(files, message)
        git("switch", "-q", "main")
        base = git("rev-parse", "main")
        tree = git("merge-tree", "--write-tree", base, head)
        merge = git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")
        git("update-ref", f"refs/pull/{number}/merge", merge)
        pull = self.server.add_pull(number, head=head, base=base, merge_commit_sha=merge, **fields)
        pull["head"]["ref"] = branch
        return pull

    def merge(self, number):
        """Squash the pull request into main, and return the new commit."""
        self.repository.git("merge", "-q", "--squash", f"pull-{number}")
        sha = self.repository.commit(message=f"A change (#{number})")
        self.server.pulls[number] |= {"state": "closed", "merged": True, "merge_commit_sha": sha}
        return sha

    def pull_request(self, number, action, *, label=None, target=None, sender="maintainer", **more):
        """A `pull_request` event; or, for the workflow `target`, a `pull_request_target` one."""
        pull = self.server.pulls[number]
        event = {"action": action, "number": number, "pull_request": pull, "sender": user(sender)}
        event |= {"label": {"id": 1, "name": label}} if label else {}
        if target:
            return self.run("pull_request_target", event, target, **more)
        return self.run("pull_request", event, "run-sweep.yml", pull["merge_commit_sha"], **more)

    def push(self, sha, **more):
        before = self.repository.git("rev-parse", f"{sha}~1")
        event = {"ref": "refs/heads/main", "before": before, "after": sha, "deleted": False}
        return self.run("push", event, "run-sweep.yml", sha, **more)

    def run(self, event_name, event, workflow, sha="main", *, warm=True, attempt=1):
        run_id, sha = next(self._run_ids), self.repository.git("rev-parse", sha)
        home = self.scratch / f"run-{run_id}"
        checkout, store = home / "checkout", self.scratch / "artifacts"
        self.repository.git("worktree", "add", "-q", "--detach", checkout, sha)
        event = {
            "repository": {"full_name": self.server.repository, "default_branch": "main"}
        } | event
        (home / "event.json").write_text(json.dumps(event))
        run = self.runs[run_id] = Run(run_id, workflow, event_name, event, sha, store / str(run_id))
        variables = {k: v for k, v in self.server.environment.items() if k != "GITHUB_TOKEN"} | {
            **OFFLINE_PIP,
            "GITHUB_RUN_ID": run_id,
            "GITHUB_RUN_ATTEMPT": attempt,
            "GITHUB_REF": "refs/heads/main",
            "SHA_REF": sha,
            "RUNNER_NAME": "example_00",
            "STAND_IN_ARTIFACTS": store,
            "STAND_IN_ORIGIN": self.repository.root,
            "WARM_ENVIRONMENT": self.tools.warm if warm else "",
            "MPLCONFIGDIR": self.tools.folder / "matplotlib",
        }
        if event_name == "pull_request":
            variables["GITHUB_REF"] = f"refs/pull/{event['number']}/merge"
        command = [self.tools.act, event_name, "-C", checkout, "-e", home / "event.json", "--json"]
        command += ["-W", checkout / ".github/workflows" / workflow, "--no-skip-checkout"]
        command += ["--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"]
        command += ["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"]
        for flag, pairs in {
            "--platform": dict.fromkeys(self.runner_labels, "-self-hosted"),
            "--env": variables,
            "--secret": self.secrets,
            "--local-repository": self.tools.mappings(checkout, home / "called", self.called_edits),
        }.items():
            command += [f"{flag}={key}={value}" for key, value in pairs.items()]
        folders = [*self.runner_tools, self.tools.folder / "bin", act_namespace.SYSTEM_PATH]
        environment = {
            "PATH": ":".join(map(str, folders)),
            "HOME": str(home),
            "ACT_DISABLE_VERSION_CHECK": "1",
            # On several threads, two jobs that fetch an action at once can crash act.
            "GOMAXPROCS": "1",
            "DOCKER_HOST": f"unix://{home}/none.sock",
        }
        run.code, output = act_namespace.run_isolated(command, self.server, environment, 900)
        _read_log(run, output, checkout)
        print(run.log)  # pytest shows it when a test fails
        assert "Traceback (most recent call last)" not in output
        self._publish(run)
        return run

    def _publish(self, run):
        head = run.event.get("pull_request", {}).get("head", {"sha": run.sha, "ref": "main"})
        self.routes.add_run(
            run.id,
            head["sha"],
            head["ref"],
            _stored_artifacts(run),
            event=run.event_name,
            path=f".github/workflows/{run.workflow}",
            conclusion="failure" if run.code else "success",
        )

    def _publish_so_far(self, run_id):
        """A run in progress lists what it has uploaded."""
        if run_id in self.runs and run_id not in self.routes.runs:
            self.routes.artifacts[run_id] = []
            for name, files in _stored_artifacts(self.runs[run_id]).items():
                self.routes.add_artifact(run_id, name, files)

    def _commit(self, request):
        shown = ("show", "-s", "--format=%H %P%n%B", request.params["ref"])
        ids, _, message = self.repository.git(*shown, check=False).partition("\n")
        if not ids:
            return None
        sha, *parents = ids.split()
        return {
            "sha": sha,
            "commit": {"message": message},
            "parents": [{"sha": p} for p in parents],
        }

    def _jobs(self, request):
        """A run in progress lists no jobs: act's log is read only when it has ended."""
        run = self.runs.get(int(request.params["run_id"]))
        done = run.jobs.items() if run else ()
        jobs = [
            {"name": f"sweep / {name}", "status": "completed", "conclusion": end}
            for name, end in done
        ]
        return run and {"jobs": jobs}


def _stored_artifacts(run):
    return {
        folder.name: {
            str(file.relative_to(folder)): file.read_bytes()
            for file in folder.rglob("*")
            if file.is_file()
        }
        for folder in run.folder.glob("*")
    }


def _read_log(run, output, checkout):
    files = (file for root in (checkout, ROOT) for file in root.glob(".github/workflows/*.yml"))
    texts = (file.read_text() for file in files)
    titles = [re.escape(title) for text in texts for title in re.findall(r"(?m)^name: (.+)", text)]
    for line in output.splitlines():
        record = json.loads(line) if line.startswith('{"') else {"msg": line}
        run.records.append(record)
        if record.get("jobResult") in ("success", "failure"):
            # act writes CALLER/WORKFLOW/JOB, and numbers the rows of a matrix.
            *callers, name = re.split(f"(?:^|/)(?:{'|'.join(titles)})/", record["job"].strip())
            callers = [re.sub(r"-\d+$", "", caller) for caller in callers if caller not in _UNNAMED]
            name = re.sub(r"-\d+$", "", name) if record.get("matrix") else name
            run.jobs[" / ".join([*callers, name])] = record["jobResult"]
