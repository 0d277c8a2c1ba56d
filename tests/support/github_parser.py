"""GitHub's own workflow parser and expression evaluator, behind one Node process.

workflow = parser.read(path)                       # fails on anything that GitHub refuses
parser.value(workflow["concurrency"]["group"], {"github": {...}})
parser.jobs_that_run(workflow, {"event_name": "push"}, outputs={"setup": {...}})
"""

import json
import shutil
import subprocess
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path

from tests.support.commands import ROOT, need

BUNDLE = ROOT / ".ci/cache/github-parser-0.3.61.cjs"


class GitHubParser:
    def __enter__(self):
        need(shutil.which("node") and BUNDLE.exists(), "GitHub's parser; run .ci/install-tools")
        command = ["node", Path(__file__).with_suffix(".cjs"), BUNDLE]
        pipe = subprocess.PIPE
        self._node = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")
        return self

    def __exit__(self, *_):
        self._node.communicate(timeout=30)

    def read(self, path):
        is_action = path.name == "action.yml"
        return self._ask(name=path.name, content=path.read_text(), isAction=is_action)["document"]

    @cached_property
    def follow_up(self):
        return self.read(ROOT / ".github/workflows/follow-up.yml")

    def value(self, written, contexts, *, success=True, failure=False, cancelled=False):
        """What a value of a workflow comes to, whether or not it holds an expression."""
        if not isinstance(written, dict):
            return written
        checks = {"success": success, "failure": failure, "cancelled": cancelled, "always": True}
        value = self._ask(source=written["$"], contexts=contexts, checks=checks)["value"]
        # This edition of the parser keeps a folded block's indentation.
        return value.strip() if isinstance(value, str) else value

    def jobs_that_run(
        self, workflow, github, *, inputs=None, outputs=None, failing=(), cancelled_after=None
    ):
        """The ids of the jobs that start, given the outputs of each and those that fail."""
        jobs, ended, ancestors = workflow["jobs"], {}, {}
        needs = {name: _as_list(job.get("needs", [])) for name, job in jobs.items()}
        for name in TopologicalSorter(needs).static_order():
            ancestors[name] = set(needs[name]).union(*(ancestors[other] for other in needs[name]))
            results = {ended[other]["result"] for other in ancestors[name]}
            cancelled = cancelled_after in ancestors[name]
            contexts = {
                "github": github,
                "inputs": inputs or github.get("event", {}).get("inputs", {}),
                "needs": {other: ended[other] for other in needs[name]},
            }
            checks = {"success": results <= {"success"} and not cancelled, "cancelled": cancelled}
            ended[name] = {"result": "skipped", "outputs": {}}
            if self.holds(jobs[name]["if"], contexts, failure="failure" in results, **checks):
                result = "failure" if name in failing else "success"
                ended[name] = {"result": result, "outputs": (outputs or {}).get(name, {})}
        return {name for name, job in ended.items() if job["result"] != "skipped"}

    def holds(self, condition, contexts, **checks):
        return self.value({"$": f"!!({condition['$']})"}, contexts, **checks)

    def _ask(self, **request):
        print(json.dumps(request), file=self._node.stdin, flush=True)
        reply = json.loads(self._node.stdout.readline())
        assert not reply.get("errors"), reply["errors"]
        return reply


def hears(workflow, event_name, action=None):
    """Whether an event starts the workflow. Branch filters are left out."""
    if event_name not in workflow["on"]:
        return False
    types = (workflow["on"][event_name] or {}).get("types")
    return types is None or action in types


def jobs_behind_follow_up(parser, workflow, github):
    """The jobs that start, with those of follow-up.yml in place of the one that calls it."""
    ran = parser.jobs_that_run(workflow, github)
    if "follow-up" not in ran:
        return ran
    inputs = workflow["jobs"]["follow-up"]["with"]
    return ran - {"follow-up"} | parser.jobs_that_run(parser.follow_up, github, inputs=inputs)


def _as_list(value):
    return value if isinstance(value, list) else [value]
