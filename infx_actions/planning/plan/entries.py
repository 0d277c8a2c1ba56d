"""New changelog entries, checked and resolved to configs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.core import limits
from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.schemas import schema_findings
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.plan.log_change import LogChange
from infx_actions.planning.workloads import DEFAULT_SCENARIOS, SCENARIOS

_EVAL_OPTIONS = ("evals-only", "all-evals", "eval-min-prefill-ep")
_EXCLUDES = {
    "append-only": _EVAL_OPTIONS,
    "no-evals": _EVAL_OPTIONS,
    "retired": (*_EVAL_OPTIONS, "append-only", "no-evals", "scenario-type"),
}
_TOO_MANY = (
    f"The new entries name configs more than {limits.NAMED_CONFIGS:,} times, which is the limit. "
    "Name each config once."
)


class Entry(NamedTuple):
    document: Document
    # Its place in the changelog, or the key of the config whose change implies it.
    position: int | str
    data: dict[str, Any]
    # The configs that it selects, in order. None for `retired`.
    keys: list[str]

    def has(self, option: str) -> bool:
        return bool(self.data.get(option))

    @property
    def is_written(self) -> bool:
        return isinstance(self.position, int)

    @property
    def scenarios(self) -> list[str]:
        return [
            name for name in SCENARIOS if name in self.data.get("scenario-type", DEFAULT_SCENARIOS)
        ]

    def finding(self, rule: str, field: str, message: str, level: Level = "error") -> Finding:
        return self.document.finding(rule, (self.position, field), message, level)


def read_entries(log: LogChange, comparison: Comparison) -> tuple[list[Entry], list[Finding]]:
    """The new entries that follow the schema, and the faults of all new ones."""
    entries, findings, named = [], [], 0
    for index in log.alignment.added:
        faults = entry_faults(log.head, index)
        findings += faults
        if not faults:
            entry = Entry(log.head, index, log.head.data[index], [])
            keys: list[str] = []
            for pattern in [] if entry.has("retired") else entry.data["config-keys"]:
                keys += comparison.head.matching(pattern)
                if named + len(keys) > limits.NAMED_CONFIGS:
                    raise InputError([entry.finding("limit", "config-keys", _TOO_MANY)])
            named += len(keys)
            findings += _key_faults(entry, comparison)
            entries.append(entry._replace(keys=list(dict.fromkeys(keys))))
    return entries, findings


def entry_faults(document: Document, index: int) -> list[Finding]:
    if faults := schema_findings("changelog#entry", document, (index,)):
        return faults
    data = document.data[index]
    return [
        document.finding("schema", (index, other), f"`{option}` excludes `{other}`. Remove one.")
        for option, others in _EXCLUDES.items()
        for other in others
        if data.get(option) and data.get(other)
    ]


def _key_faults(entry: Entry, comparison: Comparison) -> Iterator[Finding]:
    retired = entry.has("retired")
    fleet = comparison.base if retired else comparison.head
    for index, pattern in enumerate(entry.data["config-keys"]):
        keys, where = fleet.matching(pattern), (entry.position, "config-keys", index)
        # A config may be in the file that could not be read, which is reported already.
        if not keys and not comparison.file_faults():
            yield entry.document.finding("unknown-config", where, fleet.no_match(pattern))
        for key in keys if retired else ():
            if key in comparison.head.sources:
                message = f"`{key}` is retired but still defined. Remove the config."
                yield entry.document.finding("schema", where, message)
