"""A repository with code owners and pull request 7, and the sign-offs that they post."""

import json
import re

from tests.support import fleets
from tests.support.act_example import with_unread_notes
from tests.support.commands import ROOT
from tests.support.github_server_state import user
from tests.support.reuse_world import CONFIGS, World, comment_payload
from tests.support.signoff_routes import SignoffRoutes

CHECKLIST = "docs/PR_REVIEW_CHECKLIST.md"
OWNERS = ".github/CODEOWNERS"
AMD, NVIDIA = "configs/amd-master.yaml", "configs/nvidia-master.yaml"
SCRIPT = "benchmarks/single_node/fixed_seq_len/wren_fp8_mi355x.sh"
RECIPE_LINK = "- The recipe is https://recipes.vllm.ai/example/Wren-70B"
FIVE_POINTS = "tp: 8, conc-list: [4, 8, 16, 32, 64]"
SERVE = 'vllm serve "$MODEL" --tensor-parallel-size "$TP"\n'

CODEOWNERS = f"""\
* @example/core
{AMD} @red-owner @Red-Deputy
{NVIDIA} @green-owner @example/green
"""
RUNNERS = """\
labels:
  h200: [h200-a_00]
  cluster:mi355x-a: [mi355x-a_00]
hardware:
  cluster:mi355x-a: {available-cpu-dram-mib: 3000000, gpus-per-node: 8}
"""
MODELS = """\
## Scenarios

| Scenario | ISL/OSL | Status |
|---|---|---|
| Agentic coding | traces | Active |
| Single-turn 8k1k | 8192 / 1024 | Active |

## Model support matrix

| Model architecture class | Prefix | Date added | Active scenarios | Deprecated scenarios |
|---|---|---|---|---|
| Wren | `wren` | 2026-01-12 | Agentic coding, Single-turn 8k1k | |
| Lark | `lark` | 2026-01-12 | Single-turn 8k1k | |
| Finch | `finch` | 2025-01-01 | None (retired 2025-06-01) | Single-turn 8k1k |
"""
TEMPLATE = re.search(r"(?s)```text\n(.*?)```", (ROOT / CHECKLIST).read_text())[1]
PLACEHOLDER = re.search(r"section:\n(.*)", TEMPLATE)[1]


def config(key="red", item=FIVE_POINTS, **fields):
    usual = {"image": "vllm/vllm-openai:v1", "model_prefix": "wren", "runner": "cluster:mi355x-a"}
    return fleets.config(key, item, **usual | fields)


BASE = {
    CONFIGS: None,
    "infx.yaml": with_unread_notes((ROOT / "examples/starter/infx.yaml").read_text()).replace(
        "profile: plain", ""
    ),
    AMD: config(),
    NVIDIA: config("green", runner="h200"),
    "configs/runners.yaml": RUNNERS,
    "MODELS.md": MODELS,
    "golden_al_distribution/wren_mtp.yaml": "wren:\n  thinking_on: {1: 1.8, 3: 2.74}\n",
    SCRIPT: SERVE,
    OWNERS: CODEOWNERS,
    CHECKLIST: (ROOT / CHECKLIST).read_text(),
}
NEW_IMAGE = {AMD: config(image="vllm/vllm-openai:v2")}


def form(signer="red-owner", details=RECIPE_LINK, unticked=()):
    """The project's checklist, filled in. Items that hold a word of `unticked` stay open."""
    lines = [
        line if any(word in line for word in unticked) else line.replace("[ ]", "[x]")
        for line in TEMPLATE.split("\n")
    ]
    return "\n".join(lines).replace(PLACEHOLDER, details).replace("YOUR_GITHUB_LOGIN", signer)


def statuses(outcome):
    return {check["check"]: check["status"] for check in outcome.json["checks"]}


def having(outcome, *wanted):
    """The reason of each check that has one of these statuses."""
    return {c["check"]: c["reason"] for c in outcome.json["checks"] if c["status"] in wanted}


class SignoffWorld(World):
    def __init__(self, server, folder):
        super().__init__(server, folder)
        self.github = SignoffRoutes(server)
        for login in ("red-owner", "red-deputy", "green-owner", "contributor"):
            server.permissions[login] = ("write", "write")
        server.permissions["boss"] = ("admin", "admin")
        self.start(BASE)

    def start(self, files):
        """Commit to main, and begin the pull request's branch there."""
        self.origin.commit(files)
        self.origin.git("branch", "-f", "change")

    @property
    def head(self):
        return self.pull["head"]["sha"]

    def propose(self, files=NEW_IMAGE, keys=("red",), **entry):
        """Push the files with a changelog entry for `keys`."""
        log = self.origin.read(fleets.CHANGELOG) + "\n" + fleets.entry(*keys, link=7, **entry)
        return self.push(files | {fleets.CHANGELOG: log})

    def submit(self, *arguments, **entry):
        """Propose, sweep and ask for reuse: all that comes before a sign-off."""
        self.propose(*arguments, **entry)
        self.sweep(100)
        self.ask()

    def artifacts(self, **options):
        found = super().artifacts(**options)
        for row in found.get("results_bmk", {}).get("agg_bmk.json", ()):
            row |= {"median_e2el": 1.0 + row["conc"], "p90_e2el": 2.0 + row["conc"]}
        return found

    def infx(self, *arguments, **env):
        return self.checkout.infx("signoff", *arguments, env=self.server.environment | env)

    def event(self, name, payload, *arguments, **env):
        path = self.folder / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}} | payload))
        return self.infx(*arguments, GITHUB_EVENT_NAME=name, GITHUB_EVENT_PATH=path, **env)

    def sign(self, signer="red-owner", *arguments, body=None, **filled):
        self.signoff = self.ask(body or form(signer, **filled), signer)
        return self.comment_event(self.signoff, "created", *arguments)

    def edit(self, comment, body, editor=None):
        before, comment["body"] = comment["body"], body
        payload = comment_payload(7, comment, "edited") | {"changes": {"body": {"from": before}}}
        return self.event("issue_comment", payload | ({"sender": user(editor)} if editor else {}))

    def delete(self, comment):
        self.server.comments[7].remove(comment)
        return self.comment_event(comment, "deleted")

    def announce_push(self):
        return self.infx("--renew", "--pr-number", 7)

    def relay(self, actor="red-owner", **fields):
        return self.event("workflow_run", relay_payload(self.pull, actor, **fields))

    @property
    def verdicts(self):
        return [body for body in self.server.bodies(7) if body.startswith("<!-- codeowner-")]

    @property
    def states(self):
        return self.github.states(self.head)


def relay_payload(pull, actor, **fields):
    run = {"event": "pull_request_review", "actor": user(actor), "pull_requests": []}
    run |= {"head_branch": pull["head"]["ref"], "head_sha": pull["head"]["sha"]}
    return {"action": "completed", "workflow_run": run | fields}
