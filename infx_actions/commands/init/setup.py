"""Deciding what `init` does to a repository."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from infx_actions.commands.init.actions_repo import (
    UNPUBLISHED,
    ActionsRepo,
    installed_from,
    repo_named_in,
    repointed,
)
from infx_actions.commands.init.adapting import takes_pushes, without_others_triggers
from infx_actions.commands.init.copied import STATUS, SWEEP, WORKFLOW_FOLDER
from infx_actions.commands.init.old_workflows import (
    OldWorkflows,
    find_old_workflows,
    free_path,
    read_workflows,
)
from infx_actions.commands.init.starter import (
    SCHEMA_FOLDER,
    Choices,
    Starter,
    caller,
    merge_callers,
    schema_files,
    starter_files,
    taken_over_settings,
    with_first_settings,
)
from infx_actions.commands.init.upgrade import (
    REPLACED_COPIES,
    LostEdit,
    has_copies,
    lost_edits,
    with_own_triggers,
)
from infx_actions.core.errors import UsageError
from infx_actions.core.files import decode_leniently
from infx_actions.core.project import Project
from infx_actions.jobs.running.settings import secret_names


class Setup(NamedTuple):
    files: list[Starter]
    old_workflows: OldWorkflows
    actions_repo: ActionsRepo | None
    # The new content of each workflow that names another copy of this project, or another ref.
    repointed: dict[str, bytes]
    # Settings that keep what the replaced workflows did.
    taken_over: str = ""
    # Copies of our workflows that are no longer needed, and that nobody has edited.
    removed: tuple[str, ...] = ()
    lost_edits: tuple[LostEdit, ...] = ()

    @property
    def written(self) -> list[Starter]:
        return [file for file in self.files if not file.skipped]


def plan_setup(root: Path, project: Project, choices: Choices) -> Setup:
    workflows = read_workflows(project.revision)
    old = find_old_workflows(project, workflows)
    staying = {name: text for name, text in workflows.items() if _path(name) not in old.moves}
    in_use = repo_named_in(staying.values())
    # A workflow that is added later takes the same actions as those that are there.
    has_pipeline = bool(in_use) or has_copies(staying)
    repo = choices.repo or (in_use if has_pipeline else installed_from())

    starters = starter_files(project, choices._replace(repo=repo))
    taken_over = "" if has_pipeline else taken_over_settings(project)
    # A repository that has the pipeline keeps its behaviour.
    if not has_pipeline:
        starters = with_first_settings(starters, taken_over)
    files = []
    for file in starters:
        # A dangling link is somebody's file too.
        if os.path.lexists(root / file.path) and file.path not in old.moves:
            file = file._replace(skipped="it exists")
        elif has_copies(staying) and file.path.startswith(WORKFLOW_FOLDER):
            file = file._replace(skipped="run `init --upgrade` first")
        elif file in merge_callers(project, choices._replace(repo=repo)) and takes_pushes(
            staying.get(SWEEP, b"")
        ):
            file = file._replace(skipped=f"{SWEEP} still starts on a push")
        files.append(file)
    changed = _repointed(staying, in_use, choices.repo) if choices.repo else {}
    return Setup(files, old, None if repo == UNPUBLISHED else repo, changed, taken_over)


def plan_upgrade(project: Project, choices: Choices) -> Setup:
    """Only the workflows and the copied schemas change."""
    workflows = read_workflows(project.revision)
    in_use = repo_named_in(workflows.values())
    if not (in_use or has_copies(workflows)):
        raise UsageError(f"{WORKFLOW_FOLDER} has no pipeline to upgrade. Leave out --upgrade.")
    repo = choices.repo or _installed_release(in_use)
    files = []
    if project.revision.names(SCHEMA_FOLDER):
        files = [
            each for each in schema_files() if each.content != project.revision.read(each.path)
        ]
    if not has_copies(workflows):
        return Setup(files, OldWorkflows({}, {}), repo, _repointed(workflows, in_use, repo))

    choices = choices._replace(repo=repo)
    sweep, status = (caller(project, choices, name) for name in (SWEEP, STATUS))
    content = with_own_triggers(sweep.content, workflows.get(SWEEP, b""))
    content = without_others_triggers(decode_leniently(content), project).encode()
    files += [status, sweep._replace(content=content)]
    if not takes_pushes(content):
        files += (f for f in merge_callers(project, choices) if not project.revision.exists(f.path))
    lost = tuple(lost_edits(workflows, secret_names(project.settings)))
    edited = {edit.workflow for edit in lost}
    copies = [name for name in REPLACED_COPIES if name in workflows]
    moves = {_path(name): free_path(project.revision, name) for name in copies if name in edited}
    staying = {name: text for name, text in workflows.items() if name not in copies}
    retired = [name for name in copies if name not in (SWEEP, STATUS)]
    mentions = {
        _path(name): named
        for name, text in staying.items()
        if (named := [gone for gone in retired if f"./{_path(gone)}".encode() in text])
    }
    removed = tuple(_path(name) for name in retired if name not in edited)
    changed = _repointed(staying, in_use, repo)
    return Setup(files, OldWorkflows(moves, mentions), repo, changed, "", removed, lost)


def _installed_release(in_use: ActionsRepo | None) -> ActionsRepo:
    """The commit of this program, unless that would move the workflows to another repository."""
    installed = installed_from()
    name = in_use.name if in_use and in_use != UNPUBLISHED else ""
    if installed and name.casefold() in ("", installed.name.casefold()):
        return installed
    raise UsageError(
        f"This program was not installed from {name or 'GitHub'}, so it cannot tell which commit "
        f"to upgrade to. Add --actions-repo {name or 'OWNER/REPO'}@REF."
    )


def _repointed(
    workflows: Mapping[str, bytes], old: ActionsRepo | None, new: ActionsRepo
) -> dict[str, bytes]:
    contents = {name: repointed(text, old, new) for name, text in workflows.items()}
    return {_path(name): text for name, text in contents.items() if text != workflows[name]}


def _path(name: str) -> str:
    return f"{WORKFLOW_FOLDER}/{name}"
