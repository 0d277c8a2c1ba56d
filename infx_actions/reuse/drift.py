"""The launchers and recipes that have changed since a run, and who changed them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from infx_actions.core.git import Git
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.reuse.target import Target


class Drift(NamedTuple):
    # Edited by the pull request after the run, in a way that no fingerprint shows.
    edited: tuple[str, ...] = ()
    # Changed by the base branch, or a recipe whose effect the fingerprints show.
    others: tuple[str, ...] = ()


def drift_since(ran: str, target: Target, patterns: Iterable[str]) -> Drift:
    """`ran` is the commit that the run's jobs checked out."""
    change, project = target.change, target.change.head
    git, now, layout = change.git, project.revision, project.layout
    assert isinstance(now, Commit)
    fork = git.merge_base(change.base_commit.sha, ran)
    # Before the merge a plan is made by the base's settings, so it cannot show an edit to them.
    scripts = [SETTINGS_FILE, *map(project.path, patterns)]
    shared = project.path(layout.shared_recipe_blocks) + "/"
    trees = [project.path(f) + "/" for f in (layout.single_node_recipes, layout.multi_node_recipes)]
    used, hashed = _recipes(target)
    edited, others = [], []
    for path in sorted(now.changed_since(Commit(git, ran))):
        in_tree = path.startswith(tuple(trees))
        watched = in_tree or path.startswith(shared) or any(fnmatchcase(path, p) for p in scripts)
        unused = in_tree and path.endswith((".yaml", ".yml")) and path not in used
        if not watched or unused or path.endswith(".md"):
            continue
        covered = path in hashed or (path.startswith(shared) and hashed == used)
        if covered or _same_edit(git, path, (fork, ran), (change.base_commit.sha, now.sha)):
            others.append(path)
        else:
            edited.append(path)
    return Drift(tuple(edited), tuple(others))


def _recipes(target: Target) -> tuple[set[str], set[str]]:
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


def _same_edit(git: Git, path: str, then: tuple[str, str], now: tuple[str, str]) -> bool:
    """Whether the pull request does to the file what it did then. The rest is the base's."""
    if git.read_file(then[0], path) == git.read_file(now[0], path):
        return False

    def lines(ends: tuple[str, str]) -> list[bytes]:
        patch = git.run("diff-tree", "-p", "-U0", "--text", "--no-renames", *ends, "--", path)
        return [line for line in patch.split(b"\n") if line.startswith((b"+", b"-"))]

    return lines(then) == lines(now)
