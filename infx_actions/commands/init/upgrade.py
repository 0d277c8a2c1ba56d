"""Replacing the copies of our workflows that 571206c wrote, and finding the edits in them."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from infx_actions.commands.init.actions_repo import repo_named_in, repointed
from infx_actions.commands.init.copied import RETIRED_WORKFLOWS, STATUS, SWEEP
from infx_actions.core.files import decode_leniently

# A digest of each line that 571206c wrote, which is enough to tell what was edited since.
RELEASED_LINES = Path(__file__).with_name("released_lines.json")
REPLACED_COPIES = (SWEEP, STATUS, *RETIRED_WORKFLOWS)
_JOBS = re.compile(rb"(?m)^jobs:")
# In the concurrency group: a push no longer cancels the run before it, nor a nightly run a merge's.
_GROUP_CHANGES = {
    b"sweep-${{ github.event.pull_request.number || github.sha }}-": (
        b"sweep-${{ github.event.pull_request.number }}-"
        b"${{ github.event.pull_request.head.sha || github.sha }}-"
    ),
    b"(github.event_name == 'workflow_dispatch' ||": (
        b"(github.event_name == 'workflow_dispatch' || github.event_name == 'schedule' ||"
    ),
}
_NOW_ON = {
    "sweep-history.yml": "Merges are now recorded, unless you set `history.enabled: false`.",
    "sweep-fork.yml": "A maintainer's `/sweep` now sweeps a fork, unless you delete e2e-tests.yml.",
    "reuse-comment.yml": "Comments such as `/reuse-sweep-run` are now answered.",
}


class LostEdit(NamedTuple):
    workflow: str
    line: int
    what: str


def has_copies(workflows: Mapping[str, bytes]) -> bool:
    """Whether the repository holds the sweep's jobs itself, as 571206c's `init` left it."""
    return any(b"/run-job@" in workflows.get(name, b"") for name in (SWEEP, "run-shard.yml"))


def with_own_triggers(new: bytes, old: bytes) -> bytes:
    """The new run-sweep.yml under the old one's name, triggers and concurrency group."""
    if not (head := _head(old)):
        return new
    for before, after in _GROUP_CHANGES.items():
        head = head.replace(before, after)
    jobs = new[len(_head(new)) :]
    return head + (jobs.replace(b"\n", b"\r\n") if head.endswith(b"\r\n") else jobs)


def lost_edits(workflows: Mapping[str, bytes], secrets: Collection[str]) -> Iterator[LostEdit]:
    released = json.loads(RELEASED_LINES.read_bytes())
    for name in REPLACED_COPIES:
        if name in workflows:
            lines = _comparable_lines(workflows, name, secrets)
            kept = _head(workflows[name]).count(b"\n") if name == SWEEP else 0
            for line, what in _edits(released.get(name, "").split(), lines):
                if line > kept:
                    yield LostEdit(name, line, what)
            for line, text in lines:
                if line <= kept and text.startswith(("env:", "defaults:")):
                    yield LostEdit(name, line, f"`{text}` does not reach a called workflow.")
        elif name in _NOW_ON:
            yield LostEdit(name, 0, f"You have no such file. {_NOW_ON[name]}")


def line_digests(workflows: Mapping[str, bytes], name: str) -> str:
    """A workflow as released_lines.json holds it."""
    return " ".join(_digest(text) for _, text in _comparable_lines(workflows, name, ()))


def _head(sweep: bytes) -> bytes:
    """All before `jobs:`. Empty without the title that the status reads, which 26b12d5 lacked."""
    head, *jobs = _JOBS.split(sweep, maxsplit=1)
    return head if jobs and b"run-name:" in head else b""


def _comparable_lines(
    workflows: Mapping[str, bytes], name: str, secrets: Collection[str]
) -> list[tuple[int, str]]:
    """The numbered lines, without what `init`, `dispatch secrets` or Dependabot may have varied."""
    text = decode_leniently(repointed(workflows[name], repo_named_in(workflows.values()), None))
    text = text.replace("unofficial-run-visualizer", "on-run")
    text = re.sub(r"(uses: actions/[\w-]+)@.*", r"\1", text)
    text = re.sub(r"branches: \[[^\],]*\]", "branches: [main]", text)
    for secret in set(secrets) - {"HF_TOKEN"}:
        text = re.sub(rf"(?m)^ +{secret}:\r?\n +required: false", "\n", text)
        text = text.replace(f"{secret}: ${{{{ secrets.{secret} }}}}", "")
    numbered = enumerate(map(str.rstrip, text.split("\n")), 1)
    return [(number, line) for number, line in numbered if line]


def _digest(line: str) -> str:
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()[:6]


def _edits(released: list[str], lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    matcher = SequenceMatcher(None, released, [_digest(text) for _, text in lines], autojunk=False)
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind == "delete":
            yield lines[min(start, len(lines) - 1)][0] if lines else 1, "You removed lines here."
        elif kind != "equal":
            number, text = lines[start]
            more = f", down to line {lines[end - 1][0]}" if end - start > 1 else ""
            yield number, f"You wrote `{text.strip()}`{more}."
