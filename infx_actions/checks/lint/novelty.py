"""Telling the findings that a change adds from those that its base had."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from infx_actions.core.change import Change
from infx_actions.core.findings import Finding

# A finding's file, rule, subject and cause. Its line can shift, and its message be reworded.
Identity = tuple[str, str, str, str]


def origins(change: Change, changed: Iterable[str]) -> dict[str, str]:
    """For each changed file of the head, its path in the base: its own, or where it moved from."""
    base, head = change.base.revision, change.head.revision
    paths = sorted(changed)
    gone = [path for path in paths if not head.exists(path)]
    by_name = {posixpath.basename(path): path for path in gone}
    by_content = {base.read(path): path for path in gone}
    lines = {path: set((data or b"").splitlines()) for data, path in by_content.items()}
    found = {}
    for path in set(paths) - set(gone):
        within = change.base.path(path.removeprefix(f"{change.head.folder}/"))
        kept = next((p for p in (path, within) if base.read(p) is not None), None)
        found[path] = (
            kept
            or by_content.get(head.read(path))
            or by_name.get(posixpath.basename(path))
            or _most_alike(set((head.read(path) or b"").splitlines()), lines)
        )
    return found


def origin_of(change: Change, path: str, moved: Mapping[str, str]) -> str:
    """The base's path for any file of the head; empty if the file is new."""
    return moved.get(path, change.base.path(path.removeprefix(f"{change.head.folder}/")))


def _most_alike(lines: set[bytes], files: Mapping[str, set[bytes]]) -> str:
    """The file that shares most of these lines, if over half: their file before a rename."""
    shares = {path: len(lines & old) / max(len(lines), len(old), 1) for path, old in files.items()}
    return max((path for path in shares if shares[path] > 0.5), key=shares.__getitem__, default="")


def tally(findings: Iterable[Finding]) -> Counter[Identity]:
    return Counter((f.file, f.rule, f.subject, f.cause) for f in findings)


def added_findings(
    change: Change, old: Counter[Identity], after: Iterable[Finding], moved: Mapping[str, str]
) -> list[Finding]:
    """The findings that the base lacked. Of several alike, those on edited lines are new."""
    groups: defaultdict[Identity, list[Finding]] = defaultdict(list)
    for finding in after:
        origin = origin_of(change, finding.file, moved)
        groups[origin, finding.rule, finding.subject, finding.cause].append(finding)
    added = []
    for identity, findings in groups.items():
        origin, surplus = identity[0], len(findings) - old[identity]
        if 0 < surplus < len(findings):
            edited = _edited_lines(
                change.base.revision.read(origin), change.head.revision.read(findings[0].file)
            )
            findings = sorted(findings, key=lambda finding: finding.line not in edited)
        added += findings[: max(surplus, 0)]
    return added


def _edited_lines(before: bytes | None, after: bytes | None) -> range:
    """The head's lines between the first and the last that differ."""
    old, new = (before or b"").splitlines(), (after or b"").splitlines()

    def shared(first: list[bytes], second: list[bytes]) -> int:
        pairs = enumerate(zip(first, second, strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))

    start = shared(old, new)
    return range(start + 1, len(new) - shared(old[start:][::-1], new[start:][::-1]) + 1)
