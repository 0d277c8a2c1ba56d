"""The change that an event is about, with the history that a shallow checkout lacks."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from infx_actions.core.change import NOTHING
from infx_actions.core.errors import InputError, OutsideError, UsageError
from infx_actions.core.git import Git
from infx_actions.github.events import is_sha, read_event

_DEPTHS = ("--depth=64", "--depth=1024", "--unshallow")
# What git says when the remote answers and lacks the commit.
_GONE = re.compile(b"not our ref|unadvertised object|find remote ref|all necessary objects")


class CommitGone(OutsideError):
    """A commit that the remote no longer has, although it answers."""


class EventChange(NamedTuple):
    base: str
    head: str
    pr_number: int | None
    # The change is on the main branch already.
    merged: bool


def change_from_event(
    git: Git, environ: Mapping[str, str], base: str | None = None, head: str | None = None
) -> EventChange:
    """The change that this workflow run's event is about. `base` and `head` override it."""
    name, path = environ.get("GITHUB_EVENT_NAME", ""), environ.get("GITHUB_EVENT_PATH")
    if not path:
        raise UsageError("--from-event needs GITHUB_EVENT_PATH. Outside Actions, give the refs.")
    if not (git.root / ".git").exists():
        raise OutsideError("There is no checkout here. Add actions/checkout before this step.")
    event = read_event(Path(path)).data
    try:
        stated = _stated_change(name, event) or EventChange("", "HEAD", None, False)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        message = f"This is no complete `{name}` event ({error}). Use the file that GitHub wrote."
        raise InputError.at("event", path, 1, message) from None
    change = stated._replace(base=base or stated.base, head=head or stated.head)
    if not change.base:
        raise UsageError(f"A `{name}` event names no change. Give the `base-ref` input.")
    if change.base == NOTHING:
        return change
    change = change._replace(base=fetch_history(git, environ, change.base, change.head))
    if change.pr_number and not base:
        return change._replace(base=_fresher_base(git, change, event["pull_request"]["base"]))
    return change


def _stated_change(name: str, event: Any) -> EventChange | None:
    if name.startswith("pull_request"):
        pull = event["pull_request"]
        number = int(pull.get("number") or event["number"])
        return EventChange(_sha(pull["base"]["sha"]), _sha(pull["head"]["sha"]), number, False)
    if name == "merge_group":
        group = event["merge_group"]
        return EventChange(_sha(group["base_sha"]), _sha(group["head_sha"]), None, False)
    if name != "push":
        return None
    main = event.get("repository", {}).get("default_branch")
    if main and event.get("ref", f"refs/heads/{main}") != f"refs/heads/{main}":
        # Earlier pushes to a branch are part of its change, not history.
        return EventChange(f"origin/{main}", _sha(event["after"]), None, False)
    before = _sha(event["before"])
    return EventChange(before if before.strip("0") else NOTHING, _sha(event["after"]), None, True)


def _sha(text: str) -> str:
    if not is_sha(text):
        raise ValueError("a commit id is malformed")
    return text


def _fresher_base(git: Git, change: EventChange, base: Mapping[str, Any]) -> str:
    """The base branch's tip, if the change has merged from it since the event's base.

    An event's base can be older than what the branch has since merged from it.
    """
    # The default checkout is GitHub's trial merge, whose first parent is the base's tip.
    header = (
        git.attempt("cat-file", "commit", "HEAD").stdout.partition(b"\n\n")[0].decode("latin-1")
    )
    parents = re.findall(r"(?m)^parent (\w+)$", header)
    tip = parents[0] if parents[1:] == [change.head] else f"origin/{base.get('ref')}"
    fork = git.find_merge_base(tip, change.head)
    newer = fork and fork != change.head and git.find_merge_base(fork, change.base) == change.base
    return git.commit(tip) if newer else change.base


def fetch_history(git: Git, environ: Mapping[str, str], base: str, head: str) -> str:
    """Fetch from `origin` until the two refs' merge base is certain. Returns the base's name."""
    if not (is_sha(base) or base.startswith("origin/") or git.find_commit(base)):
        base = f"origin/{base}"
    wanted = [_refspec(git, base), _refspec(git, head)]
    for depth in _DEPTHS:
        if _history_is_whole(git, base, head):
            break
        deepen = [depth] if git.is_shallow() else []
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *deepen, "origin")
        done = git.attempt(*fetch, "--", *wanted, env=with_token(environ))
        if done.returncode:
            _require_commits(git, environ, [base, head])
            raise OutsideError(
                f"Could not fetch the history of {base} and {head}: "
                f"{done.stderr.decode(errors='replace').strip()} "
                "Give the job `contents: read`, or check out with `fetch-depth: 0`."
            )
    return base


def _require_commits(git: Git, environ: Mapping[str, str], refs: list[str]) -> None:
    """Raise `CommitGone` if `origin` answers and lacks one of the commits."""
    env = with_token(environ) | {"LC_ALL": "C"}
    if git.attempt("ls-remote", "origin", "HEAD", env=env).returncode:
        return
    for ref in refs:
        if not is_sha(ref) or git.find_commit(ref):
            continue
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", "--", ref)
        if _GONE.search(git.attempt(*fetch, env=env).stderr):
            raise CommitGone(
                f"The repository no longer has commit {ref[:12]}, which this event names. A force "
                "push has replaced it. Run this again with `base-ref` and `head-ref` set to "
                "commits that exist."
            )


def _refspec(git: Git, ref: str) -> str:
    name = re.split("[~^]", ref)[0]
    if name.startswith("origin/"):
        return f"+refs/heads/{name.removeprefix('origin/')}:refs/remotes/{name}"
    return git.find_commit(name) or name


def _history_is_whole(git: Git, base: str, head: str) -> bool:
    if not git.find_merge_base(base, head):
        return False
    # A shallow clone's cut looks like a first commit, and may hide a nearer merge base.
    return not (git.is_shallow() and git.text("rev-list", "--max-parents=0", f"{base}...{head}"))


def with_token(environ: Mapping[str, str]) -> dict[str, str]:
    """Credentials for one fetch, kept off the command line and out of the checkout."""
    variables = {**environ, "GIT_TERMINAL_PROMPT": "0"}
    if token := environ.get("GITHUB_TOKEN"):
        key = f"http.{environ.get('GITHUB_SERVER_URL', 'https://github.com')}/.extraheader"
        secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        count = int(environ.get("GIT_CONFIG_COUNT") or 0)
        # The empty value clears a header that actions/checkout left; two would be refused.
        for index, value in enumerate(["", f"AUTHORIZATION: basic {secret}"], count):
            variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(count + 2)
    return variables
