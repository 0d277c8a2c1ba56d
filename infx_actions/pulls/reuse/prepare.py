"""Making a branch ready to merge: main merged in, the changelog repaired, its link filled in."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from infx_actions.checks.changelog.check import CheckOptions, check_change
from infx_actions.checks.changelog.editing import fixed, pull_request_url
from infx_actions.checks.changelog.merge import merge
from infx_actions.core.change import open_change
from infx_actions.core.errors import InfxError, InputError, OutsideError
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project
from infx_actions.core.text import listing
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.plan.log_change import changelog_path, read_log_files

_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Prepared(NamedTuple):
    # What was done, a sentence each.
    steps: list[str]
    committed: bool
    findings: list[Finding]


def prepare(
    git: Git, project: Project, number: int, base_ref: str | None, environ: Mapping[str, str]
) -> Prepared:
    """Make a branch ready to merge.

    At most one new commit. On any failure the branch and its files are as they were.
    """
    base = base_ref or next(iter(git.main_branches(project.layout.main_branch)), "main")
    _require_a_clean_branch(git, base)
    _refresh(git, base)
    # The copy shares the branches and remotes, but has a HEAD of its own.
    base = git.commit(base) if "HEAD" in base or "@" in base else base
    behind = git.merge_base(base, "HEAD") != git.commit(base)
    # The work is done in a copy, so that neither a failure nor a signal has anything to undo.
    with _scratch_checkout(git) as scratch:
        steps = _merge(scratch, base, changelog_path(project, None)) if behind else []
        repairs, findings = _repair(scratch, base, number, environ.get("GITHUB_REPOSITORY", ""))
        if not (behind or repairs):
            return Prepared([], False, findings)
        marker = sweep_labels(project.settings).skip_marker
        message = f"Merge {base}" if behind else f"Repair the changelog {marker}"
        scratch.run("commit", "--quiet", "--message", message)
        prepared = scratch.commit("HEAD")
    with _uninterrupted():
        # Git refuses, and changes nothing, if this would overwrite any local file.
        git.run("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", prepared)
    return Prepared([*steps, *repairs], True, findings)


@contextmanager
def _scratch_checkout(git: Git) -> Iterator[Git]:
    # Python's own answer to these signals skips every clean-up.
    handlers = {number: signal.signal(number, _exit) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        with TemporaryDirectory(prefix="infx-prepare-") as folder:
            try:
                with _uninterrupted():
                    git.run("worktree", "add", "--quiet", "--detach", folder, "HEAD")
                yield Git(Path(folder).resolve())
            finally:
                git.attempt("worktree", "remove", "--force", folder)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Signals wait, for this process and for the git that it starts."""
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _require_a_clean_branch(git: Git, base: str) -> None:
    branch = git.current_branch()
    if not branch or base in (branch, *(f"{r}/{branch}" for r in git.text("remote").split())):
        raise InfxError("Switch to the pull request's branch first.")
    if any(map(git.find_commit, _OPERATIONS)):
        raise InfxError("Git is in the middle of a merge or a pick. Finish or abort it first.")
    if git.text("status", "--porcelain", "--untracked-files=no"):
        raise InfxError("There are uncommitted changes. Commit or stash them first.")


def _refresh(git: Git, base: str) -> None:
    remote, _, branch = base.partition("/")
    if branch and remote in git.text("remote").split():
        git.run("fetch", "--quiet", "--", remote, f"+refs/heads/{branch}:refs/remotes/{base}")


def _merge(git: Git, base: str, changelog: str) -> list[str]:
    done = git.attempt("merge", "--no-commit", "--no-ff", "--no-squash", git.commit(base))
    conflicts = git.paths("diff", "--name-only", "-z", "--no-relative", "--diff-filter=U")
    if done.returncode and not conflicts:
        detail = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise OutsideError(f"git could not merge {base}: {detail}")
    if others := [path for path in conflicts if path != changelog]:
        raise InfxError(
            f"Merging {base} conflicts in {listing(f'`{path}`' for path in others)}. Nothing was "
            f"changed. Run `git merge {base}`, resolve that, commit, and run this again."
        )
    if not conflicts:
        return [f"Merged {base}."]
    ancestor, branch, main = (
        git.attempt("cat-file", "blob", f":{n}:{changelog}").stdout for n in "123"
    )
    data, notes = merge(ancestor, main, branch, changelog)
    _stage(git, changelog, data)
    return [f"Merged {base}, and put this branch's entries after those in its {changelog}.", *notes]


def _repair(git: Git, base: str, number: int, repository: str) -> tuple[list[str], list[Finding]]:
    change = open_change(git.root, base, None)
    files = read_log_files(change, None)
    data, notes = fixed(change, files, pull_request_url(change, files, number, repository))
    if data != files.head:
        _stage(git, files.path, data)
    options = CheckOptions(pr_number=number, repository=repository)
    findings = check_change(open_change(git.root, base, None), options).findings
    if errors(findings):
        raise InputError(findings)
    return [f"Repaired {files.path}.", *notes] if data != files.head else [], findings


def _stage(git: Git, path: str, data: bytes) -> None:
    write_bytes(git.root / path, data)
    git.run("add", "--", path)
