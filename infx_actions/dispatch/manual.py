"""A plan made from `matrix` arguments, for a run that is started by hand."""

import shlex
from collections.abc import Iterable

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.matrix.rows import EVAL_FIELDS, Row, without
from infx_actions.plan.file import PlanJson, assemble


def split_arguments(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"The matrix arguments cannot be split: {error}. Close it.") from None


def plan_of_rows(rows: Iterable[Row], commit: str) -> PlanJson:
    """A row that is marked for an eval is benchmarked too, in a job of its own, as in any plan."""
    throughput, evals = [], []
    for row in rows:
        if not row.get("eval-only"):
            throughput.append(without(row, EVAL_FIELDS) | {"run-eval": False})
        if row.get("run-eval") or row.get("eval-only"):
            evals.append(without(row, {"require-power"}) | {"run-eval": True, "eval-only": True})
    if not (throughput or evals):
        raise InfxError("The matrix arguments select no row. Try them with `infx matrix`.")
    return assemble(throughput, evals, {"base_ref": commit, "head_ref": commit, "entries": []})
