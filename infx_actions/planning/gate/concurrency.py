"""GitHub picks a run's concurrency group before any step, so the workflow repeats the labels."""

import json
import re

from infx_actions.core.findings import Finding
from infx_actions.planning.gate.labels import Labels

WORKFLOW = ".github/workflows/run-sweep.yml"
_LIST = re.compile(r"fromJSON\('(\[[^\]]*\])'\),\s*github\.event\.label\.name")


def listed_labels(workflow: str) -> tuple[list[str], int] | None:
    """The labels in the workflow's concurrency group and their line, if it has such a list."""
    if not (match := _LIST.search(workflow)):
        return None
    names = re.findall(r'"([^"]*)"', match[1].replace("''", "'"))
    return names, workflow.count("\n", 0, match.start()) + 1


def with_labels(workflow: str, labels: Labels) -> str:
    """The workflow with these labels in its concurrency group."""
    if not label_drift(workflow, labels):
        return workflow
    return _LIST.sub(lambda found: found[0].replace(found[1], _as_list(labels)), workflow)


def _as_list(labels: Labels) -> str:
    return json.dumps(labels.names, ensure_ascii=False).replace("'", "''")


def label_drift(workflow: str, labels: Labels) -> list[Finding]:
    found = listed_labels(workflow)
    if not found:
        return []
    differing = {n.casefold() for n in found[0]} ^ {n.casefold() for n in labels.names}
    if not differing:
        return []
    message = (
        "The `concurrency` group lists other labels than the settings, so a label may cancel a "
        f"sweep wrongly or start a second one. Write `{_as_list(labels)}` there."
    )
    return [Finding("concurrency-labels", "warning", WORKFLOW, found[1], message)]
