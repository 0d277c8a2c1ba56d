"""`pinned-orchestration`: outside tools come from a commit or a release, not a moving branch."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.patching.tools import cloned
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.checks.lint.reading.statements import ScriptLine
from infx_actions.core.findings import Finding, Level
from infx_actions.core.shell import SimpleCommand, parse_shell

RULE = "pinned-orchestration"
_REMEDY = "Pin it to a commit or a release."
_PINNED = re.compile(r"[0-9a-f]{7,40}|(?:refs/)?tags/.+|v?\d+(?:\.\d+)+[\w.+-]*")
_MOVING = re.compile(r"(?:origin/)?(?:main|master|develop|HEAD)|origin/.+|refs/heads/.+")
_CHECKOUTS = {"checkout", "switch", "reset"}


def pinned_orchestration(deployment: LintTarget) -> Iterator[Remark]:
    for setting in deployment.enabled("dynamo.top_of_tree"):
        yield setting.finding(RULE, "error", f"{setting} follows a moving branch. {_REMEDY}")
    steps = [
        (command, simple)
        for command in deployment.commands
        if "git " in command.expanded
        for simple in parse_shell(command.expanded).commands
        if simple.program == "git" and {"clone", *_CHECKOUTS} & set(simple.operands)
    ]
    last_checkout = max((at for at, (_, s) in enumerate(steps) if not _is_clone(s)), default=-1)
    for at, (command, simple) in enumerate(steps):
        address, _ = cloned(simple)
        name = posixpath.basename(address).removesuffix(".git")
        if _is_clone(simple) and any(fnmatchcase(name, p) for p in deployment.rules.orchestration):
            ref = simple.option("-b|--branch|--revision")
            for _, following in steps[at + 1 : at + 2]:
                if not _is_clone(following):
                    ref = following.operands[-1]
            yield _judged(command, name, ref, at < last_checkout)


def _is_clone(simple: SimpleCommand) -> bool:
    return "clone" in simple.operands


def _judged(command: ScriptLine, name: str, ref: str, has_later_checkout: bool) -> Remark:
    if _PINNED.fullmatch(ref):
        return Note(RULE, "verified", f"`{name}` is pinned to `{ref}`.")
    if "$" in ref or ref == "FETCH_HEAD":
        return Note(RULE, "unseen", f"`{command.file}` takes `{name}` at `{ref}`.")
    level: Level
    if not ref:
        level = "warning" if has_later_checkout else "error"
        message = f"`{name}` is cloned at its default branch, which moves."
    elif _MOVING.fullmatch(ref):
        level, message = "error", f"`{name}` is taken from the branch `{ref}`, which moves."
    else:
        level, message = "warning", f"`{name}` is taken at `{ref}`, which looks like a branch."
    return Finding(RULE, level, command.file, command.line, f"{message} {_REMEDY}", name, ref)
