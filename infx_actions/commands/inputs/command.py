"""`infx inputs`."""

import click

from infx_actions.commands.console.options import (
    Command,
    base_ref_option,
    format_option,
    head_ref_option,
)
from infx_actions.commands.console.output import emit, say, table
from infx_actions.core.change import open_change
from infx_actions.core.project import find_root
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.inputs.keys import JobInputs, job_inputs
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.planning.plan.touched import last_commit_if_unedited


@click.command("inputs", cls=Command)
@base_ref_option
@head_ref_option
@click.option("--trim-conc", is_flag=True, help="As for `infx plan`.")
@click.option("--all-evals", is_flag=True, help="As for `infx plan`.")
@click.option("--evals-only", is_flag=True, help="As for `infx plan`.")
@click.option("--agentx-fast", is_flag=True, help="The keys of a run with that label.")
@format_option
def command(
    base_ref: str | None,
    head_ref: str | None,
    agentx_fast: bool,
    output_format: str,
    **modifiers: bool,
) -> None:
    """The files that each planned job reads, and its key.

    A job's key changes whenever its row, one of those files or its settings do.
    """
    change = open_change(find_root(), base_ref, head_ref)
    if not base_ref and (last := last_commit_if_unedited(change)):
        say(f"Nothing differs from {change.base_ref}, so these are the jobs of its last commit.")
        change = last
    planned = analyse(change, Modifiers(**modifiers)).jobs()
    jobs = job_inputs(change.head, planned, RunFacts(agentx_fast))
    emit(output_format, {"jobs": [*map(_to_json, jobs)]}, lambda: _readable(jobs))


def _to_json(inputs: JobInputs) -> dict[str, object]:
    fields = inputs._asdict()
    return {"row": fields.pop("job").row, **fields}


def _readable(jobs: list[JobInputs]) -> str:
    alike: dict[tuple[tuple[str, ...], tuple[str, ...], str], list[JobInputs]] = {}
    for job in jobs:
        alike.setdefault((job.files, job.outside, job.unknown), []).append(job)
    parts = []
    for (files, outside, unknown), group in alike.items():
        lines = [table(["Job", "Runner", "Deployment", "Concurrency", "Key"], map(_cells, group))]
        if unknown:
            lines.append(f"All {len(files)} files that could be inputs count, since {unknown}.")
        else:
            lines += [f"  reads {path}" for path in files]
        lines += [f"  reads {name}, from outside the repository" for name in outside]
        parts.append("\n".join(lines))
    return "\n\n".join(parts) or "The change plans no job."


def _cells(inputs: JobInputs) -> list[str]:
    job = inputs.job
    name = f"{job.exp_name} eval" if job.is_eval else job.exp_name
    concs = " ".join(map(str, job.concurrencies))
    return [name, job.runner, job.topology, concs, inputs.key[:12]]
