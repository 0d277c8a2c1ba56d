"""`infx run`."""

import os
import shlex
import signal
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import (
    Command,
    base_ref_option,
    dry_run_option,
    format_option,
)
from infx_actions.commands.console.output import emit, say, table, warn
from infx_actions.commands.console.summary import finish
from infx_actions.commands.matrix.command import selected_jobs, selection_options
from infx_actions.commands.run.progress import progress_lines
from infx_actions.commands.run.url import take_url_options, url_options, url_plan, url_project
from infx_actions.core.errors import InputError, OutsideError, UsageError
from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding, errors
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.core.text import listing, plural
from infx_actions.jobs.cost.estimate import estimate_in
from infx_actions.jobs.dispatch.jobs import Schedule
from infx_actions.jobs.dispatch.manual import as_planned, plan_without_entries
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.dispatch.priority import EQUAL_WEIGHTS, Priorities
from infx_actions.jobs.dispatch.schedule import schedule
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.running.variables import variable_findings
from infx_actions.measurements.compare.turns import MOST_PAIRS_READ
from infx_actions.planning.configs.prices import load_prices
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.again.local import LocalRun, RunRequest
from infx_actions.sweeps.again.versions import project_at
from infx_actions.sweeps.local.collect import write_aggregates
from infx_actions.sweeps.local.folder import RunFolder
from infx_actions.sweeps.local.selection import change_to_run
from infx_actions.sweeps.local.sweep import LocalOptions
from infx_actions.sweeps.results.earlier_probes import with_earlier_probes
from infx_actions.sweeps.results.headline import headline
from infx_actions.sweeps.results.report import NO_PLOTS, can_plot, write_report
from infx_actions.sweeps.results.tables import comparison_table, point_table

RUNS_FOLDER = "infx-runs"
INTERRUPTED = 130
_NO_EVAL = (
    "No point qualifies for an eval, so the model's answers are not checked. "
    "`infx matrix explain KEY` says why."
)
_PATH = click.Path(path_type=Path)


@click.command("run", cls=Command)
@selection_options
@url_options
@base_ref_option
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"The folder for results, logs and the report. Default: a new one in {RUNS_FOLDER}/. Name "
    "an earlier one to resume it.",
)
@click.option("--fresh", is_flag=True, help="Run again the jobs that passed in --output.")
@click.option("--baseline", type=_PATH, help="An earlier run's folder, or rows, to compare with.")
@click.option(
    "--against",
    metavar="REF",
    help="Measure this commit and the working tree in turns, until it is clear which is faster.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, MOST_PAIRS_READ),
    help="Measure each point this many times. With --against, at most this many.",
)
@click.option("--runner-name", help="Default: the first runner of each config's label.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first job that fails.")
@click.option("--no-canary", is_flag=True, help="Go on even if the first job fails.")
@click.option("--agentx-fast", is_flag=True, help="Shorten agentic throughput jobs.")
@click.option(
    "--clean-up",
    is_flag=True,
    help="Remove containers and cancel Slurm jobs around each job, if the settings ask for it.",
)
@dry_run_option
@format_option
@click.pass_context
def command(
    context: click.Context,
    /,
    base_ref: str | None,
    output: Path | None,
    fresh: bool,
    baseline: Path | None,
    against: str | None,
    repeats: int | None,
    runner_name: str | None,
    fail_fast: bool,
    no_canary: bool,
    agentx_fast: bool,
    clean_up: bool,
    dry_run: bool,
    output_format: str,
    **selection: Any,
) -> int:
    """Run a sweep on this machine, one job at a time, and report on it.

    It runs the configs that --config-keys and the filters select. Without any, it runs the working
    tree's change. With --url, it measures that server and needs no file.
    """
    server = take_url_options(selection)
    if server and (against or base_ref):
        raise UsageError("--url measures a server, not a commit. Compare runs with --baseline.")
    root = home = find_root()
    if server:
        root, home = context.with_resource(url_project(server, selection)), Path.cwd()
    project = open_project(WorkingTree(root))
    _check_comparison(root, baseline, against, output)
    base = project_at(root, against) if against else None
    plan, jobs = url_plan(project) if server else _plan(root, base_ref, selection, against)
    if not jobs:
        emit(output_format, {"jobs": [] if dry_run else {}}, lambda: "0 jobs")
        return 0
    kind = SweepKind(canary=not no_canary, agentx_fast=agentx_fast)
    decision = Decision(True, "The run was started with `infx run`.", kind)
    planned = local_schedule(project, with_earlier_probes(project, jobs, baseline), decision)
    titles = [job_title(job) for job in planned.jobs]
    if not (server or selection["no_evals"] or any(job.runs_eval for job in planned.jobs)):
        say(_NO_EVAL)
    if load_prices(project, []).by_label:
        planned = replace(planned, cost=estimate_in(project, planned.jobs, agentx_fast))
        say(str(planned.cost))
    if dry_run:
        emit(output_format, planned.to_json(), lambda: table(["Job"], zip(titles, strict=True)))
        return 0
    if not can_plot():
        say(NO_PLOTS)
    folder = RunFolder((output or new_folder(home)).resolve())
    if root.is_relative_to(folder.path):
        raise UsageError("--output holds the repository itself. Give a folder of its own.")
    folder.open()
    write_json(folder.path / "plan.json", plan)
    write_json(folder.path / "decision.json", decision.to_json())
    say(f"{plural(len(titles), 'job')}, into {os.path.relpath(folder.path)}")
    options = LocalOptions(runner_name, fail_fast, fresh, clean_up)
    request = RunRequest(root, project, plan, planned, kind, baseline, base, repeats)
    with progress_lines() as progress:
        run = LocalRun(request, folder, options, progress)
        ended = _run_until_stopped(run)
    code = _report(run, ended, output_format)
    if server and not baseline and not code:
        where = shlex.quote(os.path.relpath(folder.path))
        say(f"To compare a later run with this one, give it `--baseline {where}`.")
    return code if ended else INTERRUPTED


def _check_comparison(
    root: Path, baseline: Path | None, against: str | None, output: Path | None
) -> None:
    if baseline and not baseline.exists():
        raise UsageError(f"There is no {baseline} to compare with. Check --baseline.")
    if baseline and output and baseline.resolve().is_relative_to(output.resolve()):
        raise UsageError("The run would overwrite its own baseline. Give another --output.")
    if against and baseline:
        raise UsageError("--against and --baseline both say what to compare with. Give one.")
    if against and not (root / ".git").exists():
        raise UsageError("--against needs a git repository. Use --baseline with an earlier run.")


def _plan(
    root: Path, base_ref: str | None, selection: dict[str, Any], against: str | None
) -> tuple[PlanJson, Sequence[Job]]:
    # These narrow a selection down; on their own they apply to the configs of the change.
    narrowing = ("conc", "min_conc", "max_conc", "seq_lens", "no_evals", "trim_conc")
    selects = any(value for name, value in selection.items() if name not in narrowing)
    if selects and base_ref:
        raise UsageError("--base-ref is for running a change. Leave it out, or the selection.")
    if not selects:
        change = change_to_run(root, base_ref or against)
        say(change.explanation)
        if against and not change.config_keys:
            raise UsageError(f"Nothing is compared with {against}. Give --config-keys.")
        if not change.config_keys:
            return plan_without_entries([], ""), []
        if change.plan and not any(selection.values()):
            # Where no job has an eval, the run says that once for all configs.
            has_eval = any(job.runs_eval for job in change.jobs)
            warn("Plan", (f for f in change.findings if has_eval or f.rule != "no-eval"))
            return change.plan, change.jobs
        selection = selection | {"config_keys": change.config_keys}
    jobs = as_planned(selected_jobs(selection))
    return plan_without_entries(jobs, ""), jobs


def local_schedule(project: Project, jobs: Sequence[Job], decision: Decision) -> Schedule:
    allowed = dispatch_settings(project.settings).allowed_overrides
    findings = [finding for job in jobs for finding in variable_findings(job, allowed)]
    if errors(findings):
        raise InputError(findings)
    if len(labels := sorted({job.runner for job in jobs})) > 1:
        message = (
            f"The jobs are for {listing(labels)}. All run on this machine, and their results carry "
            "those names. To run one kind, give --runner-type."
        )
        findings.append(Finding("several-runners", "warning", "", 0, message))
    warn("Run", findings)
    return schedule(jobs, decision, Priorities(EQUAL_WEIGHTS), project.settings, "")


def new_folder(root: Path) -> Path:
    """A folder that no other run has, even one that started in the same second."""
    name, number = datetime.now().strftime("%Y-%m-%d_%H-%M-%S"), 1
    while True:
        folder = root / RUNS_FOLDER / (f"{name}_{number}" if number > 1 else name)
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            number += 1
        except OSError as error:
            raise OutsideError(f"Cannot make {folder}: {error.strerror}. Give --output.") from None
        else:
            return folder


def _run_until_stopped(run: LocalRun) -> bool:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        run.run()
    except (Cancelled, KeyboardInterrupt):
        return False
    return True


def _report(run: LocalRun, has_ended: bool, output_format: str) -> int:
    project, planned, folder = run.request.project, run.request.planned, run.folder
    aggregates, findings = write_aggregates(project, folder, run.request.plan, run.further_rows)
    page = folder.path / "report.html"
    plan_file, commit = folder.path / "plan.json", _commit_name(run.request.root)
    report = write_report(
        project, aggregates, page, plan_file, baseline=run.baseline, commit=commit
    )
    records = {job.id: folder.jobs.get(job.id) for job in planned.jobs}
    passed = sum(bool(record and record.passed) for record in records.values())
    findings += (*run.findings, *report.review.findings)
    outcome = f"{passed} of {plural(len(records), 'job')} passed"
    if unstarted := sum(record is None for record in records.values()):
        outcome += f", and {unstarted} did not start"
    if unstarted or not has_ended:
        # An error for each point would push the cause off the screen. The report lists them.
        findings = [finding for finding in findings if finding.rule != "missing-result"]
    lead = report.review.lead
    lines = [
        *lead.sentences,
        *(f"{each.question}: {each.status}. {each.reason}" for each in report.review.answers),
        f"{outcome}. The report is {os.path.relpath(page)}.",
    ]
    can_resume = not (run.request.against or all(job.serving.url for job in planned.jobs))
    if passed < len(records) and can_resume:
        where = shlex.quote(os.path.relpath(folder.path))
        lines.append(f"To run only the others, repeat the command with `--output {where}`.")
    # A terminal shows the end of the output.
    lines.append(headline(report.review))
    comparison = report.review.comparison
    data = {
        "output": str(folder.path),
        "report": str(page),
        "jobs": {job_id: record and asdict(record) for job_id, record in records.items()},
        "deployments": lead.records(),
        "answers": [asdict(answer) for answer in report.review.answers],
        "comparison": comparison.to_json(),
    }
    tables = [*lead.tables, point_table(report.results.benchmarks), report.review.eval_table()]
    if comparison.status != "N/A":
        tables.append(comparison_table(comparison.curves))
    code = finish("Run", lines, tables, findings, output_format, data)
    return max(code, int(passed < len(records) or comparison.blocks))


def _commit_name(root: Path) -> str:
    git = Git(root)
    if not ((root / ".git").exists() and (commit := git.find_commit("HEAD"))):
        return ""
    is_edited = git.text("status", "--porcelain", "--untracked-files=no")
    return f"{commit}, with uncommitted edits" if is_edited else commit
