"""A diff as a sentence, as text, as JSON and as Markdown."""

import json
from collections.abc import Iterable
from typing import Any

from infx_actions.core.text import (
    listing,
    markdown_code,
    markdown_table,
    markdown_text,
    plural,
    shorten,
)
from infx_actions.planning.diff.diff import ConfigDiff
from infx_actions.planning.diff.points import ComparedPoint, changed_fields
from infx_actions.planning.params import PARAMS
from infx_actions.planning.tables import deployment

NO_CHANGE = "No config's points change."
_MOST_FIELDS = 12
_COUNT_NAMES = ("points", "benchmark jobs", "eval jobs", "GPUs")


def sentence(diff: ConfigDiff) -> str:
    """Such as: TP2 drops 5 and 128; 11 points instead of 16; image changed."""
    if diff.status == "removed":
        return f"removed, with its {plural(diff.before.points, 'point')}"
    added, removed, changed = diff.pairing
    if diff.status != "changed":
        runs = [f"{name} at {values}" for name, values in _by_deployment(added, diff).items()]
        lead = "new" if diff.status == "added" else "repaired"
        return "; ".join([f"{lead}, with {plural(diff.after.points, 'point')}", *runs])
    parts = [f"{name} drops {values}" for name, values in _by_deployment(removed, diff).items()]
    parts += [f"{name} adds {values}" for name, values in _by_deployment(added, diff).items()]
    if diff.before.points != diff.after.points:
        parts.append(f"{plural(diff.after.points, 'point')} instead of {diff.before.points:,}")
    if changed:
        names = dict.fromkeys(_subject(name) for name, _, _ in field_changes(diff))
        parts.append(f"{listing(names)} changed")
    return "; ".join(parts)


def _subject(field: str) -> str:
    """A param is named in full, and a recipe or a worker as a whole."""
    whole = field.partition(".")[0]
    return field if whole == PARAMS else whole


def field_changes(diff: ConfigDiff) -> dict[tuple[str, str, str], int]:
    """How many points each (field, old value, new value) affects."""
    counts: dict[tuple[str, str, str], int] = {}
    for before, after in diff.pairing.changed:
        for name, (old, new) in changed_fields(before, after).items():
            change = (name, _shown(old), _shown(new))
            counts[change] = counts.get(change, 0) + 1
    return counts


def diff_text(diffs: list[ConfigDiff]) -> str:
    blocks = []
    for diff in diffs:
        lines = [f"{name}: {old} -> {new} ({count})" for name, old, new, count in _fields(diff)]
        counts = zip(_COUNT_NAMES, _count_cells(diff), strict=True)
        lines.append(", ".join(f"{name} {cell}" for name, cell in counts))
        blocks.append("\n  ".join([diff.key, sentence(diff), *lines]))
    return "\n\n".join(blocks) or NO_CHANGE


def diff_markdown(diffs: list[ConfigDiff]) -> str:
    rows = []
    for diff in diffs:
        lines = [markdown_text(sentence(diff))] + [
            f"{markdown_code(name)}: {markdown_code(old)} → {markdown_code(new)} ({count})"
            for name, old, new, count in _fields(diff)
        ]
        cells = [cell.replace("->", "→") for cell in _count_cells(diff)]
        rows.append([markdown_code(diff.key), "<br>".join(lines), *cells])
    headers = ["Config", "Change", "Points", "Benchmark jobs", "Eval jobs", "GPUs"]
    table = markdown_table(headers, rows)
    return f"### What this changes\n\n{table if rows else NO_CHANGE}"


def diff_json(diffs: list[ConfigDiff]) -> list[dict[str, Any]]:
    def changed(before: ComparedPoint, after: ComparedPoint) -> dict[str, Any]:
        fields = changed_fields(before, after).items()
        return _point(after) | {"fields": {n: {"from": old, "to": new} for n, (old, new) in fields}}

    return [
        {
            "config": diff.key,
            "status": diff.status,
            "summary": sentence(diff),
            "before": diff.before._asdict(),
            "after": diff.after._asdict(),
            "added": [*map(_point, diff.pairing.added)],
            "removed": [*map(_point, diff.pairing.removed)],
            "changed": [changed(*pair) for pair in diff.pairing.changed],
        }
        for diff in diffs
    ]


def _point(point: ComparedPoint) -> dict[str, Any]:
    job = point.job
    return {"workload": job.workload_name, "deployment": deployment(job), "conc": point.conc}


def _by_deployment(points: Iterable[ComparedPoint], diff: ConfigDiff) -> dict[str, str]:
    values: dict[str, set[int]] = {}
    for point in points:
        name = diff.names[point.job.workload_name, deployment(point.job)]
        values.setdefault(name, set()).add(point.conc)
    return {name: listing(sorted(found), 20) for name, found in values.items()}


def _fields(diff: ConfigDiff) -> list[tuple[str, str, str, str]]:
    lines = [
        (name, shorten(old, 200), shorten(new, 200), plural(count, "point"))
        for (name, old, new), count in field_changes(diff).items()
    ]
    if len(lines) > _MOST_FIELDS:
        more = f"{len(lines) - _MOST_FIELDS:,} more in --format json"
        lines[_MOST_FIELDS:] = [("...", "...", "...", more)]
    return lines


def _count_cells(diff: ConfigDiff) -> list[str]:
    pairs = zip(diff.before, diff.after, strict=True)
    return [str(new) if old == new else f"{old} -> {new}" for old, new in pairs]


def _shown(value: Any) -> str:
    if value is None or isinstance(value, str):
        return "unset" if value is None else value or '""'
    return json.dumps(value, ensure_ascii=False)
