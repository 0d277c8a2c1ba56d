"""`infx evals`."""

import os
import re
from pathlib import Path

import click

from infx_actions.commands.console.options import Group, format_option
from infx_actions.commands.console.result_options import (
    PATH,
    aggregate_path,
    plan_option,
    settings_or_defaults,
)
from infx_actions.commands.console.summary import finish
from infx_actions.core.errors import UsageError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import plural
from infx_actions.github.runner import Runner
from infx_actions.measurements.evals.acceptance import acceptance_table
from infx_actions.measurements.evals.check import check_job
from infx_actions.measurements.evals.collect import collect
from infx_actions.measurements.evals.judge import validity_findings
from infx_actions.measurements.evals.tables import eval_tables, score_table, verdict_table
from infx_actions.measurements.evals.thresholds import chosen_thresholds
from infx_actions.measurements.points.reconcile import reconcile_evals
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.measurements.points.values import whole
from infx_actions.planning.plan.file import optional_plan

thresholds_option = click.option(
    "--thresholds", "thresholds_file", type=PATH, help="Default: the file that the settings name."
)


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
    settings = settings_or_defaults(findings)
    collected = collect(folder, settings, plan)
    scores = collected.scores
    write_json(target, [score.raw for score in scores])
    findings += [*collected.findings, *validity_findings(scores)]
    lines = [f"Wrote {plural(len(scores), 'row')} to {target}."]
    if coverage := reconcile_evals(plan, scores, settings) if plan else None:
        findings += coverage.findings()
        lines.append(coverage.sentence())
    Runner.from_environment().set_outputs(
        {
            "rows": len(scores),
            "missing": coverage.lacking if coverage else 0,
            "file": str(target.resolve()) if scores else "",
        }
    )
    data = {"file": str(target), "rows": len(scores), "coverage": coverage and coverage.to_json()}
    tables = [*eval_tables(scores), acceptance_table(folder, findings)]
    return finish("Evals", lines, tables, findings, output_format, data)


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
    findings: list[Finding] = []
    checked = check_job(
        folder,
        expected,
        settings_or_defaults(findings),
        lambda: chosen_thresholds(local_project(), thresholds_file),
        model_prefix,
        os.environ.get("MODEL_PREFIX", ""),
    )
    findings += checked.findings
    if not checked.judgement:
        line = "No score was checked, because the thresholds cannot be read."
        table, statuses = score_table(checked.scores), []
    else:
        statuses = [verdict.status for verdict in checked.judgement.gated]
        line = f"{statuses.count('PASS')} of {plural(len(statuses), 'task')} passed."
        if unjudged := statuses.count("NOT JUDGED"):
            line += f" {plural(unjudged, 'task')} not judged, for lack of a threshold."
        if made_up := sum(verdict.score.is_synthetic for verdict in checked.judgement.gated):
            line += f" {synthetic_sentence(made_up, 'score')}"
        table = verdict_table(checked.judgement.verdicts)
    data = {"checked": len(statuses)}
    return finish("Eval check", [line], [table], findings, output_format, data)
