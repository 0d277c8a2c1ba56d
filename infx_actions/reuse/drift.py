"""The files that jobs read which have changed since a run, and who changed them."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from infx_actions.core.git import Git
from infx_actions.core.project import Project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.evals.thresholds import EvalSettings
from infx_actions.matrix.rows import digest, scenario
from infx_actions.reuse.settings import reuse_settings
from infx_actions.reuse.target import MergePlan


class Drift(NamedTuple):
    # Edited by the pull request after the run, in a way that no fingerprint shows. Each path has
    # a digest of what the pull request now does to it.
    edited: Mapping[str, str]
    # Changed by the base branch, or a recipe whose effect the fingerprints show.
    others: tuple[str, ...]


def drift_since(ran: str, target: MergePlan, policy: Project) -> Drift:
    """`ran` is the commit that the run's jobs checked out. `policy` says what is watched."""
    change, project = target.change, target.change.head
    git, now, layout = change.git, project.revision, project.layout
    assert isinstance(now, Commit)
    base = change.base_commit.sha
    fork = git.merge_base(base, ran)
    # Before the merge a plan is made by the base's settings, so it cannot show an edit to them.
    scripts = [SETTINGS_FILE, *map(project.path, _watched(policy, target))]
    unread = [*map(project.path, _unwatched(policy))]
    shared = project.path(layout.shared_recipe_blocks) + "/"
    trees = [project.path(f) + "/" for f in (layout.single_node_recipes, layout.multi_node_recipes)]
    used, hashed = _recipes(target)
    edited, others = {}, []
    for path in sorted(now.changed_since(Commit(git, ran))):
        in_tree = path.startswith(tuple(trees))
        watched = in_tree or path.startswith(shared) or _matches(path, scripts)
        unused = in_tree and path.endswith((".yaml", ".yml")) and path not in used
        if not watched or unused or (path not in used and _matches(path, unread)):
            continue
        if path in hashed or (path.startswith(shared) and hashed == used):
            others.append(path)
            continue
        edit, base_changed_it = _edit(git, path, base, now.sha), _edit(git, path, fork, base)
        if base_changed_it and edit == _edit(git, path, fork, ran):
            others.append(path)
        else:
            edited[path] = digest(edit)
    return Drift(edited, tuple(others))


def _watched(policy: Project, target: MergePlan) -> list[str]:
    """The patterns of what the plan's jobs read."""
    reuse = reuse_settings(policy.settings)
    dispatch: dict[str, Any] = policy.settings.section("dispatch", dict)
    kinds = {"evals" if job.row.get("eval-only") else scenario(job.row) for job in target.jobs}
    commands = list(dispatch["launcher"])
    if "fixed-seq-len" in kinds:
        commands += dispatch["post_process"]
    # A word of a command that names no file matches none.
    scripts = [re.sub(r"\{[\w-]+\}", "*", word) for word in commands if not word.startswith("{")]
    by_job = [pattern for kind in kinds for pattern in reuse.watched_by_job.get(kind, ())]
    return [*reuse.watched_files, *scripts, *by_job]


def _unwatched(policy: Project) -> list[str]:
    thresholds = policy.settings.section("evals", EvalSettings).thresholds
    return [*reuse_settings(policy.settings).unwatched_files, thresholds]


def _matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _recipes(target: MergePlan) -> tuple[set[str], set[str]]:
    """The recipe files that the plan runs, and those of them that only hashed rows run."""
    benchmarked = {job.item.written.path for job in target.jobs if not job.row.get("eval-only")}
    used, unhashed = set(), set()
    for job in target.jobs:
        is_hashed = job.item.written.format.has_recipes and job.item.written.path in benchmarked
        for recipe in job.item.recipes:
            path = target.change.head.path(recipe.path)
            used.add(path)
            if recipe.for_evals or not is_hashed:
                unhashed.add(path)
    return used, used - unhashed


def _edit(git: Git, path: str, before: str, after: str) -> list[str]:
    """The lines that are removed and added, wherever they stand. A submodule has one."""
    patch = git.text("diff-tree", "-p", "-U0", "--text", "--no-renames", before, after, "--", path)
    return [line for line in patch.split("\n") if line.startswith(("+", "-", "new mode"))]
