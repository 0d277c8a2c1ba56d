"""The workflows that ours replace. Left in place, they would run a second pipeline."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from infx_actions.commands.init.actions_repo import our_path, repo_named_in, used_by
from infx_actions.commands.init.copied import WORKFLOW_FOLDER, WORKFLOWS
from infx_actions.commands.init.settings import InitSettings
from infx_actions.core.project import Project
from infx_actions.core.revisions import Revision

# GitHub runs nothing from here.
REPLACED_FOLDER = ".github/replaced-workflows"


class OldWorkflows(NamedTuple):
    # Each replaced workflow's path, and where it goes.
    moves: dict[str, str]
    # Each workflow that stays, and the replaced ones that it mentions.
    mentions: dict[str, list[str]]


def read_workflows(revision: Revision) -> dict[str, bytes]:
    """A repository's workflows, by file name."""
    names = [name for name in revision.names(WORKFLOW_FOLDER) if name.endswith((".yml", ".yaml"))]
    return {name: revision.read(f"{WORKFLOW_FOLDER}/{name}") or b"" for name in names}


def find_old_workflows(project: Project, workflows: Mapping[str, bytes]) -> OldWorkflows:
    listed = project.settings.section("init", InitSettings).replaces
    old = {name for name in listed if name in workflows and not _is_ours(name, workflows)}
    while needed := _still_called(old, workflows):
        old -= needed
    moves = {f"{WORKFLOW_FOLDER}/{name}": free_path(project.revision, name) for name in sorted(old)}
    mentions = {}
    for name, text in workflows.items():
        mentioned = [other for other in sorted(old) if other.encode() in text]
        if mentioned and name not in old and name not in WORKFLOWS:
            mentions[f"{WORKFLOW_FOLDER}/{name}"] = mentioned
    return OldWorkflows(moves, mentions)


def _is_ours(name: str, workflows: Mapping[str, bytes]) -> bool:
    """Whether an earlier `init` wrote it, whatever was edited since."""
    if name not in WORKFLOWS:
        return repo_named_in([workflows[name]]) is not None
    repo = repo_named_in(workflows.values())
    paths = {our_path(uses, repo) for uses in used_by(workflows[name])}
    # A repository may have put the two checks into its own workflows before it moves.
    pipeline_paths = paths - {None, "", "/.github/actions/lint"}
    return bool(pipeline_paths) or "run-sweep.yml" in _calls(workflows[name])


def _calls(workflow: bytes) -> set[str]:
    local = (f"./{WORKFLOW_FOLDER}/", f"$/{WORKFLOW_FOLDER}/")
    return {posixpath.basename(uses) for uses in used_by(workflow) if uses.startswith(local)}


def _still_called(old: set[str], workflows: Mapping[str, bytes]) -> set[str]:
    """Templates without which a workflow that stays would break."""
    staying = (text for name, text in workflows.items() if name not in old)
    called = {name for text in staying for name in _calls(text)}
    return (old & called) - set(WORKFLOWS)


def free_path(revision: Revision, name: str) -> str:
    path, copy = f"{REPLACED_FOLDER}/{name}", 1
    while revision.exists(path):
        copy += 1
        path = f"{REPLACED_FOLDER}/{copy}-{name}"
    return path
