"""`infx dispatch bind`."""

import os
from pathlib import Path

import click

from infx_actions.commands.console.options import (
    Command,
    base_ref_option,
    format_option,
    from_event_option,
    head_ref_option,
)
from infx_actions.commands.console.output import emit, say
from infx_actions.core.change import open_change
from infx_actions.core.files import write_json
from infx_actions.core.findings import errors
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.text import plural
from infx_actions.github.change import change_from_event
from infx_actions.github.runner import Runner
from infx_actions.jobs.dispatch.binding import has_fingerprint_command, own_fingerprints
from infx_actions.jobs.running.settings import job_settings
from infx_actions.planning.expansion.fingerprints import with_fingerprint
from infx_actions.planning.plan.own_fingerprints import ARTIFACT, FingerprintTable
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.plan.selection import Modifiers


@click.command(cls=Command)
@base_ref_option
@head_ref_option
@from_event_option
@click.option("--all-evals", is_flag=True, help="As for `infx plan`.")
@click.option("--output", type=click.Path(path_type=Path), help="For `infx plan --fingerprints`.")
@format_option
def bind(
    base_ref: str | None,
    head_ref: str | None,
    from_event: bool,
    all_evals: bool,
    output: Path | None,
    output_format: str,
) -> int:
    """Have the repository's own code bind a change's rows and give their fingerprints.

    This runs code of the working tree, so give it no privileges.
    """
    root, project, runner = find_root(), local_project(), Runner.from_environment()
    if from_event:
        base_ref, head_ref, _, _ = change_from_event(Git(root), os.environ, base_ref, head_ref)
    analysis = analyse(open_change(root, base_ref, head_ref), Modifiers(all_evals=all_evals))
    selection = analysis.selection
    table: FingerprintTable = {}
    if errors(analysis.findings):
        say("The change has no plan, so nothing is bound. `infx plan` says why.")
    elif not has_fingerprint_command(project):
        say("The repository has no `dispatch.fingerprint` to run, so rows keep our fingerprints.")
    elif selection.throughput:
        # As they are before the plan's defaults, which is when InferenceX takes them.
        jobs = [
            with_fingerprint(job, analysis.comparison.head.recipes) for job in selection.throughput
        ]
        table = own_fingerprints(project, root / project.folder, jobs, os.environ)
    if output and table:
        write_json(output, table)
    downloads = any(job_settings(project.settings, job).download for job in selection.evals)
    runner.set_outputs({"artifact": ARTIFACT if output and table else "", "downloads": downloads})
    emit(output_format, table, lambda: f"Bound {plural(len(table), 'point')}.")
    return 0
