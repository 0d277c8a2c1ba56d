"""`infx dispatch jobs`."""

import os
from dataclasses import replace
from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, table, warn
from infx_actions.commands.dispatch.secrets import secret_findings
from infx_actions.commands.gate.command import reused_run_option
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.files import read_bytes, write_bytes, write_json
from infx_actions.core.findings import errors
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import markdown_message
from infx_actions.github.runner import Runner
from infx_actions.jobs.cost.estimate import estimate_in
from infx_actions.jobs.dispatch.budget import OVER_BUDGET, deciding_project, why_held
from infx_actions.jobs.dispatch.carried import read_carry_over
from infx_actions.jobs.dispatch.manual import (
    as_planned,
    plan_without_entries,
    split_arguments,
    with_options,
)
from infx_actions.jobs.dispatch.priority import CRITERIA, Priorities, read_weights
from infx_actions.jobs.dispatch.queue import known_runners, queue_findings
from infx_actions.jobs.dispatch.schedule import require_room_in_a_run, schedule, workflow_outputs
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.dispatch.sharing import with_shared_servers
from infx_actions.jobs.dispatch.summary import HEADERS, explanation, overview, summary_markdown
from infx_actions.jobs.dispatch.tooling import pack_tooling
from infx_actions.jobs.running.prepare import Placement, prepare_job
from infx_actions.jobs.running.variables import variable_findings
from infx_actions.planning.gate.decision import Decision, read_decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.job import Job
from infx_actions.planning.plan.config_keys import jobs_with_configs
from infx_actions.planning.plan.file import PLAN_BYTES, PlanJson, assemble, parse_plan, plan_jobs
from infx_actions.sweeps.results.earlier_probes import with_earlier_probes

PATH = click.Path(path_type=Path)
PREVIEW = Decision(True, "No decision was given, so this is a full sweep.", SweepKind(canary=True))


@click.command(cls=Command)
@click.option("--plan", "plan_path", type=PATH, help="The output of `infx plan`.")
@click.option("--matrix-arguments", help="In place of a plan: the arguments of `infx matrix`.")
@click.option("--decision", "decision_path", type=PATH, help="The output of `infx gate`.")
@click.option("--criteria", multiple=True, type=click.Choice(CRITERIA), help="Alter priorities.")
@reused_run_option
@click.option("--carry-over", "carry_over_path", type=PATH, help="The output of `infx carry find`.")
@click.option("--output", type=PATH, help="A folder for plan.json, decision.json and jobs.json.")
@format_option
def jobs(
    plan_path: Path | None,
    matrix_arguments: str | None,
    decision_path: Path | None,
    criteria: tuple[str, ...],
    reused_run_id: int | None,
    carry_over_path: Path | None,
    output: Path | None,
    output_format: str,
) -> int:
    """Choose the canary, give each row a priority and a runner, and cut the rest into shards."""
    project = local_project()
    settings = dispatch_settings(project.settings)
    decision = read_decision(decision_path) if decision_path else PREVIEW
    if matrix_arguments:
        decision = replace(decision, matrix_arguments=matrix_arguments)
    carry_over = read_carry_over(carry_over_path) if carry_over_path else None
    plan, jobs, written = _plan(plan_path, decision.matrix_arguments)
    if decision.replaced_by(reused_run_id).sweep:
        require_room_in_a_run(jobs, carry_over)
    if plan_path:
        jobs = jobs_with_configs(project, plan)
    if decision.options.alter_rows:
        jobs = [with_options(job, decision.options) for job in jobs]
        plan, written = assemble(jobs, plan["changelog_metadata"]), None
    deciding = deciding_project(project, decision)
    decision = _with_commits(decision, plan).replaced_by(reused_run_id)
    priorities = Priorities(
        read_weights(project, settings), decision.event, decision.labels, criteria
    )
    run_key = ":".join(os.environ.get(f"GITHUB_RUN_{part}", "") for part in ("ID", "ATTEMPT"))
    # A GPU job's checkout has no history, so its search is told here where to start.
    started = with_earlier_probes(project, jobs)
    planned = schedule(started, decision, priorities, project.settings, run_key, carry_over)
    allowed = settings.allowed_overrides
    findings = [f for job in planned.jobs for f in variable_findings(job, allowed)]
    if errors(findings):
        raise InputError(findings)
    # A fault in the settings would otherwise show only after the queue.
    here = Placement.on_this_machine(None, find_root(), os.environ)
    for job in planned.jobs:
        prepare_job(project, job, job.id, planned.run, here)
    fast = decision.kind.agentx_fast
    findings += queue_findings(planned, known_runners(project), settings.usual_job_minutes, fast)
    warn("Dispatch", [*findings, *secret_findings(project)])
    cost = estimate_in(deciding, planned.jobs, fast)
    names = known_runners(project) if settings.names_are_labels else {}
    planned = with_shared_servers(replace(planned, cost=cost, runner_names=names), project.settings)
    if output:
        if written is None:
            write_json(output / "plan.json", plan)
        else:
            write_bytes(output / "plan.json", written)
        write_json(output / "decision.json", decision.to_json())
        write_json(output / "jobs.json", planned.to_json())
        if workflow_sha := _commit(os.environ.get("GITHUB_WORKFLOW_SHA", "")):
            pack_tooling(Git(find_root()), workflow_sha, output)
    runner = Runner.from_environment()
    if reason := why_held(cost, decision, deciding.settings, os.environ):
        runner.set_outputs({"over-budget": OVER_BUDGET})
        runner.add_summary(f"### The sweep waits for approval\n\n{markdown_message(reason)}")
        raise InfxError(reason)
    runner.set_outputs(
        workflow_outputs(planned)
        | {"file": output and str(output / "jobs.json")}
        | {key: decision.to_json()[key] for key in ("fail-fast", "checkout-sha", "reused-run-id")}
        | {"ingest": decision.event == "push" and bool(jobs)}
    )
    runner.add_summary(summary_markdown(planned, decision, plan))
    why = " ".join(explanation(planned, decision))
    emit(output_format, planned.to_json(), lambda: f"{why}\n\n{table(HEADERS, overview(planned))}")
    return 0


def _plan(path: Path | None, arguments: str) -> tuple[PlanJson, list[Job], bytes | None]:
    """The plan, its jobs, and its bytes if it came from a file."""
    if bool(path) == bool(arguments):
        raise UsageError("Give either --plan or --matrix-arguments.")
    if path:
        written = read_bytes(path, most=PLAN_BYTES)
        plan = parse_plan(written, str(path))
        return plan, plan_jobs(plan), written
    from infx_actions.commands.matrix.command import jobs_for_arguments

    jobs = as_planned(jobs_for_arguments(split_arguments(arguments)))
    return plan_without_entries(jobs, _commit("HEAD")), jobs, None


def _commit(ref: str) -> str:
    root = find_root()
    return (Git(root).find_commit(ref) or "") if ref and (root / ".git").exists() else ""


def _with_commits(decision: Decision, plan: PlanJson) -> Decision:
    """A branch may move during a sweep, so the decision records commits."""
    metadata = plan["changelog_metadata"]
    return replace(
        decision,
        base_sha=_commit(metadata["base_ref"]) or decision.base_sha,
        head_sha=_commit(metadata["head_ref"]) or decision.head_sha,
        checkout_sha=_commit("HEAD"),
    )
