"""Which repository the workflows take our actions from."""

import json
import re
from collections.abc import Iterable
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

    def uses(self, action: str) -> str:
        folder = "" if action == ROOT_ACTION else f"/.github/actions/{action}"
        return f"{self.name}{folder}@{self.ref}"


def parse_actions_repo(text: str) -> ActionsRepo:
    found = re.fullmatch(rf"({_REPOSITORY})(?:@({_REF}))?", text, re.ASCII)
    if not found or found[1].endswith(".git"):
        raise UsageError(
            f"--actions-repo cannot be `{text}`. Write OWNER/REPO or OWNER/REPO@REF, such as "
            "`my-team/infx_actions@main`."
        )
    return ActionsRepo(found[1], found[2] or DEFAULT_REF)


def action_named(uses: str, repo: ActionsRepo | None) -> str | None:
    """Which of our actions a `uses:` is, as published on its own or as a part of `repo`."""
    if published := re.fullmatch(r"infx/([\w-]+)@v1", uses):
        return published[1]
    if repo is None:
        return None
    nested = re.search(r"/\.github/actions/([\w-]+)@", uses)
    action = nested[1] if nested else ROOT_ACTION
    return action if uses == repo.uses(action) else None


def used_by(workflow: bytes) -> list[str]:
    """The actions and workflows that a workflow names in `uses:`."""
    return [found["action"].decode(errors="replace") for found in _USES.finditer(workflow)]


def repo_named_in(workflows: Iterable[bytes]) -> ActionsRepo | None:
    """The copy that a pipeline uses. Other actions have common names; `run-job` is the mark."""
    for workflow in workflows:
        for uses in used_by(workflow):
            if found := re.fullmatch(rf"({_REPOSITORY})/\.github/actions/run-job@(.+)", uses):
                return ActionsRepo(found[1], found[2])
    return None


def repointed(workflow: bytes, old: ActionsRepo | None, new: ActionsRepo | None) -> bytes:
    """The workflow with our actions taken from `new`, and no other byte changed.

    No repository stands for the separately published `infx/NAME@v1`.
    """

    def replacement(found: re.Match[bytes]) -> bytes:
        action = action_named(found["action"].decode(errors="replace"), old)
        if action is None:
            return found[0]
        uses = new.uses(action) if new else f"infx/{action}@v1"
        return found["key"] + uses.encode()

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


def origin_of(folder: Path) -> str | None:
    """`OWNER/REPO`, if the remote `origin` is on GitHub."""
    url = Git(folder).attempt("config", "remote.origin.url").stdout.decode(errors="replace")
    found = _GITHUB_URL.fullmatch(url.strip())
    return found["name"] if found else None


def repo_of_checkout(folder: Path) -> ActionsRepo | None:
    """`origin`, at the newest commit of the checkout that it has: GitHub can run no other."""
    git = Git(folder)
    if not (name := origin_of(folder)):
        return None
    branches = git.text("for-each-ref", "--format=%(refname)", "refs/remotes/origin").split()
    commit = git.find_merge_base("HEAD", *branches) if branches else git.find_commit("HEAD")
    return ActionsRepo(name, commit or DEFAULT_REF)
