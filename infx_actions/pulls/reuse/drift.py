"""The files that jobs read which have changed since a run, and who changed them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from infx_actions.core.change import open_change
from infx_actions.core.errors import InfxError
from infx_actions.core.git import Git
from infx_actions.core.patterns import Patterns
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.jobs.inputs.keys import config_part, job_inputs
from infx_actions.measurements.evals.thresholds import EvalSettings
from infx_actions.planning.configs.runners import load_runners
from infx_actions.planning.rows import digest
from infx_actions.pulls.reuse.settings import reuse_settings
from infx_actions.pulls.reuse.target import MergePlan, planned


class Drift(NamedTuple):
    # Edited by the pull request after the run, in a way that no fingerprint shows. Each path has
    # a digest of what the pull request now does to it.
    edited: Mapping[str, str]
    # Changed by the base branch, or a recipe whose effect the fingerprints show.
    others: tuple[str, ...]


def drift_since(ran: str, target: MergePlan, policy: Project) -> Drift:
    """What the jobs read that has changed since a run.

    `ran` is the commit that the run's jobs checked out. `policy` says what they read.
    """
    change, project = target.change, target.change.head
    git, now, layout = change.git, project.revision, project.layout
    assert isinstance(now, Commit)
    base = change.base_commit.sha
    fork = git.merge_base(base, ran)
    read = _files_in_keys(ran, target, policy)
    watched = Patterns(project, reuse_settings(policy.settings).watched_files)
    shared = project.path(layout.shared_recipe_blocks) + "/"
    used, hashed = _recipes(target)
    edited, others = {}, []
    for path in sorted(now.changed_since(Commit(git, ran))):
        if not (path in read or watched.match(path) or path.startswith(shared)):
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


def _files_in_keys(ran: str, target: MergePlan, policy: Project) -> set[str]:
    """The files behind the keys of the plan's jobs, now or in the run: some come or go."""
    now = target.change.head._replace(settings=policy.settings)
    then = open_project(Commit(target.change.git, ran), policy.settings)
    runners = load_runners(now)
    read = set[str]()
    for project in (now, then._replace(settings=policy.settings)):
        for inputs in job_inputs(project, target.jobs, runners=runners):
            read.update(inputs.files)
    read.update(_files_of_changed_configs(ran, target, policy))
    # Scores are judged again, so their thresholds never count.
    read.discard(now.path(policy.settings.section("evals", EvalSettings).thresholds))
    # Before the merge a plan is made by the base's settings, so it cannot show an edit to them.
    return read | {SETTINGS_FILE}


def _files_of_changed_configs(ran: str, target: MergePlan, policy: Project) -> Iterator[str]:
    """Coverage compares rows, and a row holds neither its config's name nor its `serve`."""
    change = target.change
    try:
        earlier = planned(
            open_change(change.git.root, change.base_commit.sha, ran, policy.settings)
        )
    except InfxError:
        return
    configs = defaultdict(list)
    for job in earlier.jobs:
        configs[job.shape].append(config_part(job))
    for job in target.jobs:
        if job.shape in configs and config_part(job) not in configs[job.shape]:
            yield job.item.written.document.file
            if job.config_key not in (part["key"] for part in configs[job.shape]):
                yield change.head.path(change.head.layout.changelog)


def _recipes(target: MergePlan) -> tuple[set[str], set[str]]:
    """The recipe files that the plan runs, and those of them that only hashed rows run."""
    benchmarked = {job.item.written.path for job in target.jobs if not job.is_eval}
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
