"""Which repository the workflows take our workflows and actions from."""

import json
import re
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from infx_actions.core.errors import UsageError
from infx_actions.core.git import Git
from infx_actions.core.resources import resource

ROOT_ACTION = "validate-changelog"
DEFAULT_REF = "main"

_REPOSITORY = r"[A-Za-z0-9][\w-]*/[\w.-]+"
_REF = r"\w[\w./+-]*"
_GITHUB_URL = re.compile(
    rf"(?:[\w+]+://)?(?:[^/@]+@)?(?:www\.)?github\.com(?::\d+/|[:/])(?P<name>{_REPOSITORY}?)"
    rf"(?:\.git)?(?:/archive/(?:refs/(?:heads|tags)/)?(?P<ref>{_REF})\.(?:zip|tar\.gz))?/?",
    re.ASCII,
)
_USES = re.compile(rb"(?m)^(?P<key>[ -]*uses: +[\"']?)(?P<action>[^\s\"']+)")


class ActionsRepo(NamedTuple):
    """One copy of this project on GitHub, at a branch, tag or commit."""

    name: str
    ref: str

    def __str__(self) -> str:
        return f"{self.name}@{self.ref}"

    def uses(self, path: str) -> str:
        return f"{self.name}{path}@{self.ref}"


# Stands in the workflows until the user names a copy. It is not on github.com.
UNPUBLISHED = ActionsRepo("infx/infx_actions", "v1")


def parse_actions_repo(text: str) -> ActionsRepo:
    found = re.fullmatch(rf"({_REPOSITORY})(?:@({_REF}))?", text, re.ASCII)
    if not found or found[1].endswith(".git"):
        raise UsageError(
            f"--actions-repo cannot be `{text}`. Write OWNER/REPO or OWNER/REPO@REF, such as "
            "`my-team/infx_actions@main`."
        )
    return ActionsRepo(found[1], found[2] or DEFAULT_REF)


def our_path(uses: str, repo: ActionsRepo | None) -> str | None:
    """The path in this project that a `uses:` names, if it does. The root action's is empty.

    It may be a part of `repo` at any ref, or an action that is published on its own.
    """
    place = uses.partition("@")[0]
    for name in (UNPUBLISHED.name, *([repo.name] if repo else [])):
        if f"{place}/".casefold().startswith(f"{name}/".casefold()):
            return place[len(name) :]
    if published := re.fullmatch(r"infx/([\w-]+)@v1", uses):
        return "" if published[1] == ROOT_ACTION else f"/.github/actions/{published[1]}"
    return None


def used_by(workflow: bytes) -> list[str]:
    """The actions and workflows that a workflow names in `uses:`."""
    return [found["action"].decode(errors="replace") for found in _USES.finditer(workflow)]


def repo_named_in(workflows: Iterable[bytes]) -> ActionsRepo | None:
    """The copy that a pipeline uses, known by the sweep's workflow or by the action of its jobs."""
    mark = rf"({_REPOSITORY})/\.github/(?:workflows/sweep\.yml|actions/run-job)@(.+)"
    for workflow in workflows:
        for uses in used_by(workflow):
            if found := re.fullmatch(mark, uses):
                return ActionsRepo(found[1], found[2])
    return None


def repointed(workflow: bytes, old: ActionsRepo | None, new: ActionsRepo | None) -> bytes:
    """The workflow with our workflows and actions taken from `new`, and no other byte changed."""
    return _with_paths_in(new, workflow, lambda uses: our_path(uses, old))


def for_another_repository(workflow: bytes, repo: ActionsRepo | None) -> bytes:
    """One of this project's workflows, with what it takes from its own repository in `repo`."""
    return _with_paths_in(repo, workflow, lambda uses: uses[1:] if uses[0] in ".$" else None)


def _with_paths_in(
    repo: ActionsRepo | None, workflow: bytes, path_of: Callable[[str], str | None]
) -> bytes:
    def replacement(found: re.Match[bytes]) -> bytes:
        path = path_of(found["action"].decode(errors="replace"))
        return (
            found[0] if path is None else found["key"] + (repo or UNPUBLISHED).uses(path).encode()
        )

    return _USES.sub(replacement, workflow)


def installed_from() -> ActionsRepo | None:
    """The repository and commit that this program came from, if that is on GitHub."""
    if (resource("") / ".git").exists():
        return repo_of_checkout(resource(""))
    try:
        # Installers write this file for whatever does not come from a package index.
        record = metadata.distribution("infx-actions").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return None
    return repo_of_direct_url(record) if record else None


def repo_of_direct_url(record: str) -> ActionsRepo | None:
    origin = json.loads(record)
    if "dir_info" in origin:
        folder = Path(url2pathname(urlsplit(origin["url"]).path))
        return repo_of_checkout(folder) if (folder / ".git").exists() else None
    found = _GITHUB_URL.fullmatch(origin["url"])
    if not found:
        return None
    ref = origin.get("vcs_info", {}).get("commit_id") or found["ref"]
    return ActionsRepo(found["name"], ref or DEFAULT_REF)


def origin_url(folder: Path) -> str:
    url = Git(folder).attempt("config", "remote.origin.url").stdout
    return url.decode(errors="replace").strip()


def origin_of(folder: Path) -> str | None:
    """`OWNER/REPO`, if the remote `origin` is on GitHub."""
    found = _GITHUB_URL.fullmatch(origin_url(folder))
    return found["name"] if found else None


def repo_of_checkout(folder: Path) -> ActionsRepo | None:
    """`origin`, at the newest commit of the checkout that it has: GitHub can run no other."""
    git = Git(folder)
    if not (name := origin_of(folder)):
        return None
    branches = git.text("for-each-ref", "--format=%(refname)", "refs/remotes/origin").split()
    commit = git.find_merge_base("HEAD", *branches) if branches else git.find_commit("HEAD")
    return ActionsRepo(name, commit or DEFAULT_REF)
