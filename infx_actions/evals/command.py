"""`infx evals`."""

import os
import re
from pathlib import Path

import click

from infx_actions.console.options import Group, format_option
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import plural
from infx_actions.evals.collect import collect, collect_job
from infx_actions.evals.judge import concurrency_findings, judge, validity_findings
from infx_actions.evals.reconcile import reconcile_evals
from infx_actions.evals.shared_command import (
    PATH,
    aggregate_path,
    chosen_thresholds,
    finish,
    optional_plan,
    plan_option,
    thresholds_option,
)
from infx_actions.evals.tables import eval_tables, score_table, verdict_table
from infx_actions.evals.values import whole
from infx_actions.github.runner import Runner


@click.group(cls=Group)
def command() -> None:
    """Collect eval scores, and check them against thresholds."""


@command.command("collect")
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("name")
@plan_option
@format_option
def collect_command(folder: Path, name: str, plan_file: Path | None, output_format: str) -> int:
    """Gather the eval artifacts below DIR into agg_eval_NAME.json."""
    target = aggregate_path("agg_eval_", name)
    findings: list[Finding] = []
    plan = optional_plan(plan_file, findings)
    collection = collect(folder, plan)
    rows = collection.rows
    write_json(target, rows)
    findings += [*collection.findings, *validity_findings(rows)]
    lines = [f"Wrote {plural(len(rows), 'row')} to {target}."]
    if coverage := reconcile_evals(plan, rows) if plan else None:
        findings += coverage.findings("eval")
        lines.append(coverage.sentence("eval"))
    Runner.from_environment().set_outputs(
        {
            "rows": len(rows),
            "missing": coverage.lacking if coverage else 0,
            "file": str(target.resolve()) if rows else "",
        }
    )
    data = {"file": str(target), "rows": len(rows), "coverage": coverage and coverage.to_json()}
    return finish("Evals", lines, eval_tables(rows), findings, output_format, data)


@command.command("check")
@click.argument("folder", metavar="DIR", type=PATH)
@thresholds_option
@click.option("--model-prefix", help="Default: the job's metadata, then MODEL_PREFIX.")
@click.option("--expected-concs", default="", help='Concurrencies that need a score: "16 64".')
@format_option
def check_command(
    folder: Path,
    thresholds_file: Path | None,
    model_prefix: str | None,
    expected_concs: str,
    output_format: str,
) -> int:
    """Fail unless every score in DIR is valid and reaches its threshold."""
    expected = [whole(word) or 0 for word in re.findall(r"[^\s,]+", expected_concs)]
    if not all(expected):
        raise UsageError('--expected-concs takes positive whole numbers, such as "16 64".')
    collection = collect_job(folder)
    rows = [_with_prefix(row, model_prefix) for row in collection.rows]
    findings = [*collection.findings, *concurrency_findings(rows, expected)]
    try:
        thresholds = chosen_thresholds(local_project(), thresholds_file)
    except InputError as error:
        findings += [*error.findings, *validity_findings(rows)]
        lines = ["No score was checked, because the thresholds cannot be read."]
        return finish(
            "Eval check", lines, [score_table(rows)], findings, output_format, {"checked": 0}
        )
    judgement = judge(rows, thresholds)
    statuses = [verdict.status for verdict in judgement.gated]
    return finish(
        "Eval check",
        [f"{statuses.count('PASS')} of {plural(len(statuses), 'task')} passed."],
        [verdict_table(judgement.verdicts)],
        [*findings, *judgement.findings],
        output_format,
        {"checked": len(statuses)},
    )


def _with_prefix(row: dict[str, object], chosen: str | None) -> dict[str, object]:
    if not chosen and row["model_prefix"] == "unknown":
        chosen = os.environ.get("MODEL_PREFIX")
    return {**row, "model_prefix": chosen} if chosen else row
