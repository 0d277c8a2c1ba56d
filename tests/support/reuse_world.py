"""A repository with pull request 7, its GitHub, and sweeps that need no runner."""

import json

from infx_actions.core.change import open_change
from infx_actions.core.project import local_project
from infx_actions.measurements.points.planned import planned_evals
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import benchmark_jobs
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.pulls.reuse.finder import RunFinder
from tests.measurements.evals.samples import LIMITS
from tests.support.act_example import example_repository, with_entry
from tests.support.commands import clean_environment
from tests.support.github_server_state import user
from tests.support.repository import Repository
from tests.support.reuse_routes import ReuseRoutes

CONFIGS = "configs/example-master.yaml"
LAUNCHER = "runners/launch_example.sh"
FIXED_KEY, AGENTIC_KEY = "wren-fp8-h200-vllm", "wren-fp8-h200-sglang-agentic"


def _stated(row, conc):
    stated = {"hw": row["runner"], "conc": conc, "isl": row.get("isl", 0), "osl": row.get("osl", 0)}
    stated |= {"is_multinode": "prefill" in row, "kv_offloading": row.get("kv-offloading")}
    return stated | {key: row[key] for key in ("framework", "precision", "tp") if key in row}


def benchmark_rows(plan):
    return [
        _stated(job.row, conc)
        | {
            "infmax_model_prefix": job.row["model-prefix"],
            "image": job.row["image"],
            "scenario_type": job.row.get("scenario-type", "fixed-seq-len"),
            "recipe_fingerprint": job.row["recipe-fingerprint"],
            "tput_per_gpu": 100.0 + conc,
        }
        for job in benchmark_jobs(plan)
        for conc in job.concurrencies
    ]


def eval_rows(plan):
    return [
        _stated(point.job.row, point.conc)
        | {"model_prefix": point.job.model_prefix, "task": "gsm8k", "score": 0.95}
        | {"source": f"eval_{place}/results.json"}
        for place, point in enumerate(planned_evals(plan, LIMITS))
    ]


class World:
    def __init__(self, server, folder):
        self.server, self.routes, self.folder = server, ReuseRoutes(server), folder
        self.origin = self.checkout = example_repository(folder / "origin")
        self.origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        server.permissions |= {"maintainer": ("write", "maintain"), "reader": ("read", "read")}
        self.origin.git("branch", "change")
        self.pull = server.add_pull(7)

    def open(self, *keys):
        return self.push(with_entry(self.origin, *(keys or [FIXED_KEY])))

    def push(self, files, message="Change"):
        """Commit to the pull request's branch."""
        self.origin.git("switch", "-q", "change")
        head = self.origin.commit(files, message)
        self.origin.git("switch", "-q", "main")
        return self._moved(head)

    def edited(self, path, old, new, ref="change"):
        text = self.origin.git("show", f"{ref}:{path}") + "\n"
        assert old in text
        return {path: text.replace(old, new, 1)}

    def rebase(self):
        self.origin.git("rebase", "-q", "main", "change")
        self.origin.git("switch", "-q", "main")
        return self._moved(self.origin.git("rev-parse", "change"))

    def _moved(self, head):
        self.pull["head"]["sha"] = head
        self.pull["base"]["sha"] = self.origin.git("rev-parse", "main")
        return head

    def merge(self):
        self.origin.git("merge", "-q", "--squash", "change")
        return self.merged_as(self.origin.commit(message="A change (#7)"))

    def merged_as(self, sha):
        self.pull |= {"state": "closed", "merged": True, "merge_commit_sha": sha}
        return sha

    def clone(self, *options):
        """From here on, commands run in a clone that holds only main."""
        target = self.folder / "clone"
        self.origin.git(
            "clone", "-q", "--single-branch", *options, f"file://{self.origin.root}", target
        )
        self.checkout = Repository(target)
        return self.checkout

    def artifacts(self, *, stored=True, keep=lambda row: True, **kind):
        """What a sweep of the branch leaves. With `stored` false, as InferenceX's workflow does."""
        flags = Modifiers(**{key: on for key, on in kind.items() if key in Modifiers._fields})
        plan = analyse(open_change(self.origin.root, "main", "change"), flags).plan()
        head = self.pull["head"]["sha"]
        decision = Decision(True, "", SweepKind(**kind), pr_number=7, head_sha=head)
        rows = {
            "results_bmk": ("agg_bmk.json", [*filter(keep, benchmark_rows(plan))]),
            "eval_results_all": ("agg_eval_all.json", [*filter(keep, eval_rows(plan))]),
        }
        record = {"sweep-plan": {"plan.json": plan, "decision.json": decision.to_json()}}
        found = {name: {file: data} for name, (file, data) in rows.items() if data}
        return found | (record if stored else {})

    def sweep(self, run_id, artifacts=None, **fields):
        artifacts = self.artifacts() if artifacts is None else artifacts
        return self.routes.add_run(run_id, self.pull["head"]["sha"], "change", artifacts, **fields)

    def label(self, *names):
        self.pull["labels"] = [{"name": name} for name in names]

    def ask(self, body="/reuse-sweep-run", author="maintainer", **fields):
        return self.server.add_comment(7, body, author, **fields)

    def resolve(self):
        """In this process, with a client that does not sleep."""
        root = self.checkout.root
        finder = RunFinder(self.server.client(), local_project(root), root, clean_environment())
        return finder.find(7)

    def infx(self, *arguments, **env):
        return self.checkout.infx("reuse", *arguments, env=self.server.environment | env)

    def event(self, name, payload, *arguments, **env):
        path = self.folder / "event.json"
        path.write_text(json.dumps(payload))
        return self.infx("event", *arguments, GITHUB_EVENT_NAME=name, GITHUB_EVENT_PATH=path, **env)

    def comment_event(self, comment, action="created", *arguments, before=None):
        payload = comment_payload(7, comment, action)
        payload |= {"changes": {"body": {"from": before}}} if before else {}
        return self.event("issue_comment", payload, *arguments)

    def pull_event(self, action="synchronize", *arguments, **env):
        payload = {"action": action, "number": 7, "pull_request": self.pull}
        return self.event("pull_request", payload, *arguments, **env)

    def push_event(self, sha, commits=1):
        before = self.origin.git("rev-parse", f"{sha}~{commits}")
        return self.event("push", {"ref": "refs/heads/main", "before": before, "after": sha})

    @property
    def replies(self):
        return [body for body in self.server.bodies(7) if body.startswith("<!-- infx-reuse")]


def comment_payload(number, comment, action="created"):
    issue = {"number": number, "pull_request": {}}
    sender = user(comment["user"]["login"])
    return {"action": action, "issue": issue, "comment": comment, "sender": sender}
