"""`changelog add`: a well-formed entry, drafted from what a change does."""

import json
import re
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.core.yaml_scalars import plain_value
from infx_actions.planning.diff.diff import ConfigDiff
from infx_actions.planning.diff.views import field_changes, sentence
from infx_actions.planning.plan.planner import Analysis
from infx_actions.planning.workloads import SCENARIOS, VIDEO

_BARE = re.compile(r"[A-Za-z][\w.*/+-]*|https://[\w./-]+", re.ASCII)
# JSON leaves these as they are; YAML refuses them or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def drafted_entry(analysis: Analysis, given: dict[str, Any]) -> dict[str, Any]:
    """A changelog entry for the change.

    `given` holds the fields that the user chose; the diff supplies those that are empty.
    """
    fleet = analysis.comparison.head
    if patterns := given["config-keys"]:
        keys = {key for pattern in patterns for key in fleet.matching(pattern)}
        diffs = [diff for diff in analysis.diffs if diff.key in keys]
    else:
        written = (entry for entry in analysis.entries if entry.is_written)
        named = {(key, name) for e in written for key in e.keys for name in e.scenarios}
        diffs = [
            diff
            for diff in analysis.diffs
            if diff.status != "removed"
            and any((diff.key, s) not in named for s in diff.scenarios())
        ]
        if not diffs:
            raise InfxError(
                "No config has changed points that an entry does not name already. "
                "Edit a config, or give --config-keys and --description."
            )
    if not (given["description"] or diffs):
        raise InfxError("These configs' points did not change. Say what did, with --description.")
    changed = {name for diff in diffs for name in diff.scenarios()}
    present = {name for diff in diffs for name in fleet.config(diff.key).data["scenarios"]}
    # Keys that were given may be there for a change that no diff shows, so they run in full.
    narrower = VIDEO in changed or (changed < present and not patterns)
    draft = {
        "config-keys": [diff.key for diff in diffs],
        "scenario-type": [name for name in SCENARIOS if name in changed] if narrower else [],
        "description": [_described(diff, len(diffs) > 1) for diff in diffs],
    }
    entry = draft | {field: value for field, value in given.items() if value}
    return {field: value for field, value in entry.items() if value}


def _described(diff: ConfigDiff, with_key: bool) -> str:
    text = sentence(diff)
    images = [f"{old} to {new}" for name, old, new in field_changes(diff) if name == "image"]
    text += "".join(f" ({change})" for change in images)
    return (f"{diff.key}: {text}" if with_key else text[0].upper() + text[1:]) + "."


def entry_text(entry: dict[str, Any]) -> str:
    lines = []
    for field, value in entry.items():
        if isinstance(value, list):
            lines += [f"{field}:", *(f"  - {_scalar(v, field == 'description')}" for v in value)]
        else:
            lines.append(f"{field}: {_scalar(value)}")
    return "- " + "\n  ".join(lines) + "\n"


def _scalar(value: Any, quoted: bool = False) -> str:
    if not quoted and _BARE.fullmatch(str(value)) and isinstance(plain_value(str(value)), str):
        return str(value)
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
