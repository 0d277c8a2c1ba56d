"""The plan as a file: what `plan` writes and every later stage reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import check_shape
from infx_actions.planning.rows import FIXED, Row, is_multinode, scenario, workload

PlanJson = dict[str, Any]

# A plan of the most rows that we allow.
PLAN_BYTES = 128 * 1024 * 1024
THROUGHPUT_GROUPS = ("single_node", "multi_node")
EVAL_GROUPS = ("evals", "agentic_evals", "multinode_evals", "multinode_agentic_evals")


def eval_group(row: Row) -> str:
    if is_multinode(row):
        return "multinode_evals" if scenario(row) == FIXED else "multinode_agentic_evals"
    return "evals" if scenario(row) == FIXED else "agentic_evals"


def assemble(throughput: list[Row], evals: list[Row], metadata: dict[str, Any]) -> PlanJson:
    """Route each row to the one list that it belongs in."""
    plan: PlanJson = {group: {} for group in THROUGHPUT_GROUPS}
    plan |= {group: [] for group in EVAL_GROUPS} | {"changelog_metadata": metadata}
    for row in throughput:
        group = "multi_node" if is_multinode(row) else "single_node"
        plan[group].setdefault(workload(row), []).append(row)
    for row in evals:
        plan[eval_group(row)].append(row)
    return plan


def throughput_rows(plan: PlanJson) -> Iterator[Row]:
    for group in THROUGHPUT_GROUPS:
        for rows in plan[group].values():
            yield from rows


def eval_rows(plan: PlanJson) -> Iterator[Row]:
    for group in EVAL_GROUPS:
        yield from plan[group]


def parse_plan(data: bytes, name: str) -> PlanJson:
    plan: PlanJson = parse_json(data, name)
    check_shape("plan", plan, name, "A plan is the output of `infx plan`.")
    return plan


def read_plan(path: Path) -> PlanJson:
    return parse_plan(read_bytes(path, most=PLAN_BYTES), str(path))


def optional_plan(path: Path | None, findings: list[Finding]) -> PlanJson | None:
    """A damaged plan fails the step, but must not cost the results."""
    try:
        return read_plan(path) if path else None
    except InputError as error:
        findings += error.findings
        return None
