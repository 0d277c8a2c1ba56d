"""The defaults that InferenceX's workflow expects to find written out in a plan."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from infx_actions.planning.configs.formats import Format
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.workers import ROLES


def with_defaults(job: MatrixJob) -> MatrixJob:
    row, format = dict(job.row), job.item.written.format
    for default in format.plan_defaults:
        if job.scenario in (default.multi_node if job.is_multinode else default.single_node):
            row.setdefault(default.field, default.value)
    if job.is_multinode:
        for role in ROLES:
            row[role] = _filled(row[role], deepcopy(format.worker_defaults))
        if "total-cpu-dram-gb" in row:
            row = _filled(row, dict.fromkeys(format.dram_fields, 0))
    return job.with_fields(row)


def planned_entry(data: dict[str, Any], format: Format) -> dict[str, Any]:
    return _filled(data, dict.fromkeys(format.entry_options, False))


def _filled(values: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return values | {key: value for key, value in defaults.items() if key not in values}
