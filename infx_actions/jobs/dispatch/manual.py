"""The plan of a run that is started by hand: from `matrix` arguments, and with its inputs."""

import shlex
from collections.abc import Iterable

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.planning.gate.decision import ManualOptions
from infx_actions.planning.plan.file import PlanJson, assemble, eval_rows, throughput_rows
from infx_actions.planning.rows import AGENTIC, EVAL_FIELDS, Row, scenario, without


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


def with_options(plan: PlanJson, options: ManualOptions) -> PlanJson:
    """The rows as they will run, so that whoever reads the plan later expects just that."""

    def timed(row: Row) -> Row:
        overridden = options.duration_override and scenario(row) == AGENTIC
        return row | {"duration": options.duration_override} if overridden else row

    power = {"require-power": True} if options.require_power else {}
    throughput = [timed(row) | power for row in throughput_rows(plan)]
    return assemble(throughput, [timed(row) for row in eval_rows(plan)], plan["changelog_metadata"])
