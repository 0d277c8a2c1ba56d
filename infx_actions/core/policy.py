"""A change cannot loosen the check that judges it: until its merge, the stricter settings hold.

No setting says which way is looser. So a change that alters any is judged twice, by its own
settings and by the base branch's, and each fault has the graver of its two levels.
"""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from infx_actions.core.change import NOTHING, WORKING_TREE, Change, open_change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import LEVELS, Finding
from infx_actions.core.git import Git
from infx_actions.core.project import Project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.core.settings import SETTINGS_FILE, Settings
from infx_actions.core.text import listing, plural

RULE = "policy"
_PATH_SETTINGS = (
    "runners",
    "changelog",
    "single-node-recipes",
    "multi-node-recipes",
    "shared-recipe-blocks",
)


def alters_settings(change: Change) -> bool:
    return change.base_ref != NOTHING and bool(_altered(change.base.settings, change.head.settings))


def with_base_policy(
    change: Change, findings: list[Finding], judge: Callable[[Change], list[Finding]]
) -> list[Finding]:
    """The findings, made graver where the base branch's settings are stricter.

    `findings` are by the change's own settings. `judge` gives those for other settings.
    """
    findings = list(findings)
    if earlier := _against_earlier_main(change):
        change = earlier
        message = (
            f"The change renames `main-branch`, which takes effect only after its merge. It is "
            f"compared with `{change.base_ref}` too."
        )
        findings.append(_remark(change, ("project", "main-branch"), message))
    if not alters_settings(change):
        return findings
    try:
        tip = _project_at(change.git, change.base_ref)
    except InputError:
        return findings  # The change may be the very repair of the base's settings.
    try:
        by_base = judge(_with_settings_of(tip, change))
    except InputError as error:
        by_base = list(error.findings)
    graver = _graver(by_base, findings)
    if not graver:
        return findings
    overruled = set(map(_fault, graver))
    altered = _altered(tip.settings, change.head.settings) or [("profile",)]
    message = (
        f"The change alters {listing('`' + '.'.join(path) + '`' for path in altered)}. What that "
        f"loosens takes effect only after its merge, so the base branch's stricter settings decide "
        f"{plural(len(graver), 'finding')}. Merge the settings first, in a change of their own."
    )
    kept = [finding for finding in findings if _fault(finding) not in overruled]
    return [*kept, *graver, _remark(change, altered[0], message)]


def _fault(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.file, finding.line, finding.subject, finding.cause


def _graver(candidates: list[Finding], findings: list[Finding]) -> list[Finding]:
    """The candidates that `findings` lack, or have only at a milder level."""
    ranks: dict[tuple[object, ...], int] = {}
    mildest = LEVELS.index("notice")
    for finding in findings:
        fault = _fault(finding)
        ranks[fault] = min(ranks.get(fault, mildest), LEVELS.index(finding.level))
    return [f for f in candidates if LEVELS.index(f.level) < ranks.get(_fault(f), mildest)]


def _remark(change: Change, path: tuple[str, ...], message: str) -> Finding:
    document = change.head.settings.document
    line = document.line(path) if document else 1
    return Finding(RULE, "notice", SETTINGS_FILE, line, message, subject=".".join(path))


def _altered(before: Settings, after: Settings) -> list[tuple[str, ...]]:
    paths: list[tuple[str, ...]] = [("profile",)] if before.profile != after.profile else []
    for section in sorted({*before.written, *after.written} - {"profile"}):
        old, new = before.written.get(section) or {}, after.written.get(section) or {}
        paths += [(section, key) for key in old | new if old.get(key) != new.get(key)]
    return paths


def _with_settings_of(tip: Project, change: Change) -> Change:
    """The change as the base branch's settings see it.

    Files that it has moved or converted are still followed, or no such change could ever pass.
    """
    head = change.head
    in_use = [pattern for pattern in tip.layout.configs if _names_a_file(head, tip.path(pattern))]
    project: dict[str, Any] = {
        "folders": list(dict.fromkeys([*tip.layout.folders, *head.layout.folders])),
        "configs": list(dict.fromkeys([*in_use, *head.layout.configs])),
    }
    for key in _PATH_SETTINGS:
        before, after = (getattr(side.layout, key.replace("-", "_")) for side in (tip, head))
        project[key] = before if head.revision.exists(tip.path(before)) else after
    matrix = dict(tip.settings.written.get("matrix") or {})
    head_matrix: dict[str, Any] = head.settings.section("matrix", dict)
    matrix["format"] = head_matrix["format"]
    followed = {"project": project, "matrix": matrix, "profile": tip.settings.profile}
    settings = replace(tip.settings, written={**tip.settings.written, **followed})
    return change._replace(head=open_project(head.revision, settings))


def _names_a_file(project: Project, pattern: str) -> bool:
    folder, name = posixpath.split(pattern)
    return any(fnmatchcase(found, name) for found in project.revision.names(folder))


def _against_earlier_main(change: Change) -> Change | None:
    """The change against the main branch that the settings named before it renamed that."""
    git, named = change.git, change.head.layout.main_branch
    head = "HEAD" if change.head_ref == WORKING_TREE else change.head_ref
    if not (change.base_is_default and named and git.find_commit(head)):
        return None
    remote_default = git.attempt("symbolic-ref", "--short", "refs/remotes/origin/HEAD").stdout
    if remote_default.decode(errors="replace").strip() == f"origin/{named}":
        return None
    is_own_branch = named == git.current_branch() or git.commit(change.base_ref) == git.commit(head)
    if not is_own_branch and _main_named_at(git, change.base_ref) == named:
        return None
    edits = git.text("rev-list", "--first-parent", "-20", git.commit(head), "--", SETTINGS_FILE)
    versions = [head, *(f"{commit}~1" for commit in edits.split())]
    names = (_main_named_at(git, ref) for ref in versions if git.find_commit(ref))
    earlier = next((name for name in names if name != named), named)
    copies = git.main_branches(earlier) if earlier != named else []
    if not copies or _main_named_at(git, copies[0]) == named or copies == git.main_branches(named):
        return None
    return open_change(git.root, copies[0], None if change.head_ref == WORKING_TREE else head)


def _main_named_at(git: Git, ref: str) -> str:
    with suppress(InputError):
        return _project_at(git, ref).layout.main_branch
    return ""


def _project_at(git: Git, ref: str) -> Project:
    return open_project(Commit(git, git.commit(ref), ref))
