"""A model of one pull request on GitHub: its runs, how they cancel each other, and its checks.

Triggers, titles, concurrency groups and conditions come from the real workflow files, through
GitHub's evaluator. The status comes from the real code, for which the model stands in as the API.
"""

import copy
import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta

from infx_actions.core.settings import Settings
from infx_actions.github.events import Payload
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import decide
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.status import subjects
from infx_actions.pulls.status.reading import StateReader
from infx_actions.pulls.status.renewal import CONTEXT, Renewer
from infx_actions.pulls.status.state import Inspections
from infx_actions.sweeps.stored.runs import Workflows
from tests.support.github_parser import hears, jobs_behind_follow_up

LABELS = sweep_labels(Settings())
HOME = {"full_name": "example/benchmarks"}
STATES = {None: "pending", "success": "success", "failure": "failure", "cancelled": "error"}


@dataclass
class ModelRun:
    id: int
    event: dict
    # Runs of one moment were started together.
    moment: int
    title: str = ""
    group: str = ""
    attempt: int = 1
    status: str = "queued"
    conclusion: str | None = None
    ended: int = 0
    # What its sweep's jobs came to, in any attempt: `none`, `started` or `failed`.
    jobs: str = "none"
    is_slower: bool = False

    @property
    def decision(self):
        return decide("pull_request", Payload(self.event, ""), LABELS)

    def to_json(self):
        created = datetime(2026, 1, 1) + timedelta(minutes=self.moment, seconds=self.id % 2)
        return {
            "id": self.id,
            "event": "pull_request",
            "path": ".github/workflows/run-sweep.yml",
            "display_title": self.title,
            "head_sha": self.decision.head_sha,
            "head_branch": "change",
            "created_at": f"{created.isoformat()}Z",
            "updated_at": f"{(datetime(2026, 1, 1) + timedelta(minutes=self.ended)).isoformat()}Z",
            "run_attempt": self.attempt,
            "status": self.status,
            "conclusion": self.conclusion,
        }


class Model:
    repository = HOME["full_name"]

    def __init__(self, parser, sweep_workflow, status_workflow=None):
        self.parser, self.sweep, self.status = parser, sweep_workflow, status_workflow
        self.pull = {"number": 7, "state": "open", "draft": False, "labels": []}
        self.pull["head"] = {"sha": "0" * 40, "ref": "change", "repo": HOME}
        self.pull["base"] = {"sha": "a" * 40, "ref": "main", "repo": HOME}
        self.runs, self.comments, self.statuses = [], [], {}
        # Each command that a maintainer gave to accept something, with its commit.
        self.accepted = []
        # Each run whose jobs came to a result, in order, with `passed`, `slower` or `failed`.
        self.results = []
        # The events whose status jobs have not run yet.
        self.waiting = []
        # Called between a job's reading and its writing.
        self.before_write = lambda: None
        self._moments = itertools.count()

    # What people do

    def event(self, action, **more):
        return {"action": action, "pull_request": copy.deepcopy(self.pull), **more}

    def push(self):
        self.pull["head"]["sha"] = f"{len(self.runs) + 1:040x}"
        return self.event("synchronize")

    def toggle(self, name):
        label, labels = {"name": name}, self.pull["labels"]
        was_on = label in labels
        self.pull["labels"] = [other for other in labels if other != label]
        if not was_on:
            self.pull["labels"].append(label)
        return self.event("unlabeled" if was_on else "labeled", label=label)

    def toggle_request(self):
        comment = {"id": 1, "body": "/reuse-sweep-run", "user": {"login": "maintainer"}}
        self.comments = [] if self.comments else [comment]
        event = {"issue": {"number": 7, "pull_request": {}}, "comment": comment}
        self.waiting.append(("issue_comment", event))

    def toggle_draft(self):
        self.pull["draft"] = not self.pull["draft"]

    def accept(self, command):
        self.accepted.append(f"{command} {self.pull['head']['sha']}")
        event = {"issue": {"number": 7, "pull_request": {}}, "comment": self._acceptances()[-1]}
        self.waiting.append(("issue_comment", event))

    def _acceptances(self):
        author = {"login": "maintainer"}
        return [{"id": n, "body": body, "user": author} for n, body in enumerate(self.accepted, 2)]

    # What GitHub does

    def measure(self, run, result):
        """The run's jobs come to a result. The run itself has yet to end."""
        run.jobs = "failed" if result == "failed" else "started"
        run.is_slower = result == "slower"
        self.results.append((run, result))

    def start(self, *events, reverse=False):
        """Runs for events of one moment. With `reverse`, the last reaches its group first."""
        moment, started = next(self._moments), []
        for event in events:
            if hears(self.sweep, "pull_request", event["action"]):
                run = ModelRun(len(self.runs) + 1, event, moment)
                run.title = self._value(self.sweep.get("run-name", "A change"), run)
                self.runs.append(run)
                started.append(run)
                self._announce("requested", run)
        for run in reversed(started) if reverse else started:
            self._enter_group(run)

    def run_again(self, run):
        run.attempt, run.status, run.conclusion = run.attempt + 1, "queued", None
        self._enter_group(run)

    def end(self, run, conclusion):
        run.status, run.conclusion = "completed", conclusion
        run.ended = next(self._moments)
        self._announce("completed", run)
        if not self._in_group(run.group, "in_progress"):
            for held in self._in_group(run.group, "pending"):
                self._begin(held)

    def _enter_group(self, run):
        concurrency = self.sweep["concurrency"]
        run.group = self._value(concurrency["group"], run)
        running = self._in_group(run.group, "in_progress")
        for displaced in self._in_group(run.group, "pending"):
            self.end(displaced, "cancelled")
        if running and not self._value(concurrency["cancel-in-progress"], run):
            run.status = "pending"
            return
        for other in running:
            self.end(other, "cancelled")
        self._begin(run)

    def _begin(self, run):
        first_job = next(iter(self.sweep["jobs"].values()))
        if self.parser.holds(first_job["if"], {"github": self._context(run)}):
            run.status = "in_progress"
            self._announce("in_progress", run)
        else:
            self.end(run, "skipped")

    def _in_group(self, group, status):
        return [run for run in self.runs if (run.group, run.status) == (group, status)]

    def _announce(self, action, run):
        event = {"action": action, "workflow_run": run.to_json()}
        if self.status and hears(self.status, "workflow_run", action):
            context = {"event_name": "workflow_run", "event": event}
            if "status" in jobs_behind_follow_up(self.parser, self.status, context):
                self.waiting.append(("workflow_run", event))

    def _context(self, run):
        numbers = {"run_id": str(run.id), "run_attempt": str(run.attempt)}
        return {"event_name": "pull_request", "event": run.event, **numbers}

    def _value(self, written, run):
        return self.parser.value(written, {"github": self._context(run)})

    def required_check(self):
        """What a protection that requires `sweep-result` sees; `expected` is a wait for ever.

        A job's check counts only in the workflow's newest run on the commit. A status belongs to
        no run, and the last one written counts. Where both exist, both must pass.
        """
        head = self.pull["head"]["sha"]
        newest = [run for run in self.runs if run.decision.head_sha == head][-1]
        gate = {"outputs": {"ignored": str(newest.decision.ignored).lower()}}
        contexts = {"needs": {"check-changelog": gate}}
        jobs = self.sweep["jobs"]
        names = [self.parser.value(jobs[CONTEXT]["name"], contexts)] if CONTEXT in jobs else []
        states = [STATES[newest.conclusion]] if CONTEXT in names else []
        states += [self.statuses[head]] if head in self.statuses else []
        if not states:
            return "expected"
        return next((state for state in states if state != "success"), "success")

    # The status job, and the API that it calls

    def run_status_job(self, index=0):
        name, event = self.waiting.pop(index)
        subject = subjects.of_event(self, name, Payload(event, ""))
        workflows = Workflows("run-sweep.yml", "e2e-tests.yml", "run-sweep.yml")
        inspect = Inspections(
            faults=lambda _: [],
            reuse=lambda *_: RunChoice(True, self.can_reuse(), "Why."),
            decision=lambda run: self.runs[run.id - 1].decision,
            jobs=lambda run: self.runs[run.id - 1].jobs,
            regressions=lambda run: ["a curve"] * self.runs[run.id - 1].is_slower,
            is_over_budget=lambda _: False,
        )
        reader = StateReader(self, workflows, LABELS, "main", subject.run_id)
        Renewer(reader, LABELS, inspect).pull_commit(subject.commit)

    def can_reuse(self):
        head = self.pull["head"]["sha"]
        passed = (run.decision for run in self.runs if run.conclusion == "success")
        return any(decision.sweep and decision.head_sha == head for decision in passed)

    def get(self, path):
        if path == "pulls/7":
            return copy.deepcopy(self.pull)
        return self.runs[int(path.removeprefix("actions/runs/")) - 1].to_json()

    def find(self, _path):
        return {"permission": "write", "role_name": "write"}

    def pages(self, path, _key=None, **query):
        if path.endswith("/runs"):
            runs = (run.to_json() for run in reversed(self.runs))
            return [run for run in runs if run["head_sha"] == query["head_sha"]]
        comments = [*self.comments, *self._acceptances()]
        return {"pulls": [self.pull], "issues/7/comments": comments}[path]

    def post_repeatable(self, path, body):
        self.before_write()
        assert body["context"] == CONTEXT
        self.statuses[path.removeprefix("statuses/")] = body["state"]
