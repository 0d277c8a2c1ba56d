"""The defaults that InferenceX's workflow expects to find written out in a plan."""

from typing import Any

from infx_actions.matrix.configs.model import MatrixJob
from infx_actions.matrix.rows import AGENTIC, FIXED, Row, is_multinode, scenario


def planned_row(job: MatrixJob) -> Row:
    row, format = job.row, job.item.written.format
    kind, multinode = scenario(row), is_multinode(row)
    defaults: Row = {"eval-only": False} if kind == FIXED else {}
    worker: Row = {"additional-settings": []}
    if multinode and kind == FIXED:
        defaults["eval-all-concs"] = False
    if format.has_recipes and (multinode or kind == AGENTIC):
        defaults["require-power"] = False
    if format.has_recipe_dir:
        worker["dwdp-size"] = 1
        defaults |= {"cpu-power": False} if multinode or kind == FIXED else {}
        defaults |= {"power": False} if multinode else {}
        if multinode and "total-cpu-dram-gb" in row:
            defaults["decode-cpu-dram-gb"] = 0
    workers = {role: _filled(row[role], worker) for role in ("prefill", "decode") if multinode}
    return _filled(row | workers, defaults)


def planned_entry(data: dict[str, Any], has_recipes: bool) -> dict[str, Any]:
    options = ["evals-only", "all-evals", "append-only", *(["no-evals"] if has_recipes else [])]
    return _filled(data, dict.fromkeys(options, False))


def _filled(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return values | {key: value for key, value in defaults.items() if key not in values}
