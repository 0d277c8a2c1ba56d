"""Telling the findings that a change adds from those that its base had."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from infx_actions.core.change import Change
from infx_actions.core.findings import Finding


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


def _most_alike(lines: set[bytes], files: Mapping[str, set[bytes]]) -> str:
    """A file that was renamed and edited still shares over half of its lines."""
    shares = {path: len(lines & old) / max(len(lines), len(old), 1) for path, old in files.items()}
    return max((path for path in shares if shares[path] > 0.5), key=shares.__getitem__, default="")


def added_findings(
    change: Change, before: Iterable[Finding], after: Iterable[Finding], moved: Mapping[str, str]
) -> list[Finding]:
    """Lines shift, so findings are matched by file and message, and counted."""
    old = Counter((finding.file, finding.message) for finding in before)
    groups: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in after:
        within = change.base.path(finding.file.removeprefix(f"{change.head.folder}/"))
        groups[moved.get(finding.file, within), finding.message].append(finding)
    added = []
    for (origin, message), findings in groups.items():
        surplus = len(findings) - old[origin, message]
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
