"""Deciding what `init` does to a repository."""

import os
from pathlib import Path
from typing import NamedTuple

from infx_actions.commands.init.actions_repo import (
    ActionsRepo,
    installed_from,
    repo_named_in,
    repointed,
)
from infx_actions.commands.init.copied import WORKFLOW_FOLDER, WORKFLOWS
from infx_actions.commands.init.old_workflows import (
    OldWorkflows,
    find_old_workflows,
    read_workflows,
)
from infx_actions.commands.init.starter import (
    Starter,
    starter_files,
    taken_over_settings,
    with_first_settings,
)
from infx_actions.core.project import Project


class Setup(NamedTuple):
    files: list[Starter]
    old_workflows: OldWorkflows
    actions_repo: ActionsRepo | None
    # The new content of each workflow that an earlier `init` wrote for another repository.
    repointed: dict[str, bytes]
    # Settings that keep what the replaced workflows did.
    taken_over: str

    @property
    def written(self) -> list[Starter]:
        return [file for file in self.files if not file.skipped]


def plan_setup(
    root: Path,
    project: Project,
    main_branch: str,
    chosen: ActionsRepo | None,
    launcher: str | None = None,
) -> Setup:
    workflows = read_workflows(project.revision)
    old = find_old_workflows(project, workflows)
    paths = {name: f"{WORKFLOW_FOLDER}/{name}" for name in WORKFLOWS if name in workflows}
    earlier = {path: workflows[name] for name, path in paths.items() if path not in old.moves}
    in_use = repo_named_in(earlier.values())
    # A workflow that is added later takes the same actions as those that are there.
    has_pipeline = any(b"/run-job@" in content for content in earlier.values())
    repo = chosen or (in_use if has_pipeline else installed_from())

    starters = starter_files(project, main_branch, repo, launcher)
    taken_over = "" if has_pipeline else taken_over_settings(project)
    # A repository that has the pipeline keeps its behaviour.
    if not has_pipeline:
        starters = with_first_settings(starters, taken_over)
    files = []
    for file in starters:
        # A dangling link is somebody's file too.
        exists = os.path.lexists(root / file.path) and file.path not in old.moves
        files.append(file._replace(skipped="it exists") if exists else file)

    changed = {}
    if chosen:
        for path, content in earlier.items():
            if (new_content := repointed(content, in_use, chosen)) != content:
                changed[path] = new_content
    return Setup(files, old, repo, changed, taken_over)
