"""`infx changelog`. Only `check` runs on every pull request, so the rest import lazily."""

import os
from pathlib import Path
from typing import Any

import click

from infx_actions.checks.changelog.check import Checked, CheckOptions, check_change
from infx_actions.checks.changelog.links import PLACEHOLDER
from infx_actions.commands.console.options import (
    Group,
    base_ref_option,
    changelog_file_option,
    dry_run_option,
    format_option,
    from_event_option,
    head_ref_option,
)
from infx_actions.commands.console.output import print_text, report, say, warn
from infx_actions.core.change import open_change
from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes, write_bytes
from infx_actions.core.git import Git
from infx_actions.core.program import program_name
from infx_actions.core.project import find_root, local_project
from infx_actions.core.revisions import Commit
from infx_actions.core.text import plural
from infx_actions.github.runner import Runner
from infx_actions.planning.diff.views import diff_markdown
from infx_actions.planning.plan.log_change import read_log_files
from infx_actions.planning.plan.planner import analyse
from infx_actions.planning.tables import totals
from infx_actions.planning.workloads import SCENARIOS

_TITLE = "Changelog check"
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_pr_number_option = click.option(
    "--pr-number", type=click.IntRange(min=1), help="The pull request that new entries link to."
)


@click.group("changelog", cls=Group)
def command() -> None:
    """Check, extend, repair and merge the changelog."""


@command.command()
@base_ref_option
@head_ref_option
@changelog_file_option
@_pr_number_option
@click.option("--allow-revert", is_flag=True, help="Let the change remove or edit old entries.")
@click.option("--after-merge", is_flag=True, help="Faults of position and style only warn.")
@from_event_option
@format_option
def check(
    base_ref: str | None, head_ref: str | None, from_event: bool, output_format: str, **given: Any
) -> int:
    """Find what is wrong with a change before any GPU is used."""
    root = find_root()
    if from_event:
        from infx_actions.github.change import change_from_event

        base_ref, head_ref, number, merged = change_from_event(
            Git(root), os.environ, base_ref, head_ref
        )
        given |= {
            "pr_number": given["pr_number"] or number,
            "after_merge": given["after_merge"] or merged,
        }
    try:
        options = CheckOptions(repository=_repository(), **given)
        checked = check_change(open_change(root, base_ref, head_ref), options)
    except InputError as error:
        return report(_TITLE, error.findings, output_format)
    code = report(_TITLE, checked.findings, output_format)
    _publish_plan(checked, passed=code == 0, printed=output_format == "table")
    return code


def _publish_plan(checked: Checked, passed: bool, printed: bool) -> None:
    analysis, runner = checked.analysis, Runner.from_environment()
    change, jobs = (
        analysis.comparison.change,
        analysis.selection.throughput + analysis.selection.evals,
    )
    count = len(analysis.log.alignment.added) if analysis.log else 0
    line = plural(count, "new entry", "new entries") + (f": {totals(jobs)}" if jobs else ".")
    if jobs and passed and (printed or runner.summary_file):
        from infx_actions.jobs.cost.estimate import estimate_in

        line += f"\n{estimate_in(change.head, jobs)}"
    if passed and printed:
        print_text(line)
    if runner.summary_file:
        runner.add_summary(diff_markdown(analysis.diffs) + (f"\n\n{line}" if passed else ""))
    head = change.head.revision
    runner.set_outputs(
        {
            "base-sha": change.base_commit.sha,
            "head-sha": head.sha if isinstance(head, Commit) else "",
            "new-entries": count,
            "jobs": len(jobs) if passed else 0,
        }
    )


@command.command()
@click.option("--config-keys", multiple=True, help="Default: the configs whose points changed.")
@click.option("--description", multiple=True, help="Lines. Default: drafted from the change.")
@click.option("--scenario-type", multiple=True, type=click.Choice(SCENARIOS))
@click.option("--evals-only", is_flag=True, help="Run the usual evals and no throughput.")
@click.option("--all-evals", is_flag=True, help="Run every eval and no throughput.")
@click.option("--no-evals", is_flag=True, help="Run throughput only.")
@click.option("--append-only", is_flag=True, help="Run only the points that the change adds.")
@_pr_number_option
@base_ref_option
@changelog_file_option
@dry_run_option
def add(
    pr_number: int | None,
    base_ref: str | None,
    changelog_file: str | None,
    dry_run: bool,
    **fields: Any,
) -> None:
    """Append an entry for what the working tree changes."""
    from infx_actions.checks.changelog.editing import pull_request_url, with_entry

    change = open_change(find_root(), base_ref, None)
    analysis = analyse(change, changelog_file=changelog_file)
    given = {k.replace("_", "-"): list(v) if isinstance(v, tuple) else v for k, v in fields.items()}
    link = pull_request_url(change, analysis.files, pr_number, _repository()) or PLACEHOLDER
    data, text = with_entry(analysis, given | {"pr-link": link})
    print_text(text.rstrip("\n"))
    if not dry_run:
        write_bytes(change.git.root / analysis.files.path, data)
        say(f"Appended to {analysis.files.path}. Next: `{program_name()} changelog check`.")


@command.command()
@base_ref_option
@changelog_file_option
@_pr_number_option
@dry_run_option
def fix(
    base_ref: str | None, changelog_file: str | None, pr_number: int | None, dry_run: bool
) -> None:
    """Leave the changelog as the base's bytes, then this branch's entries."""
    import difflib

    from infx_actions.checks.changelog.editing import fixed, pull_request_url

    change = open_change(find_root(), base_ref, None)
    files = read_log_files(change, changelog_file)
    data, notes = fixed(change, files, pull_request_url(change, files, pr_number, _repository()))
    if data == files.head:
        say(f"{files.path} needs no repair.")
    elif dry_run:
        before, after = (d.decode(errors="replace").split("\n") for d in (files.head, data))
        print_text(
            "\n".join(difflib.unified_diff(before, after, files.path, files.path, lineterm=""))
        )
    else:
        write_bytes(change.git.root / files.path, data)
        say("\n".join([f"Repaired {files.path}.", *notes]))


@command.command("merge-driver")
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
def merge_driver(base: Path, ours: Path, theirs: Path) -> int:
    """Merge by entry into OURS, main's entries first. Git calls this."""
    from infx_actions.checks.changelog.driver import ours_is_main
    from infx_actions.checks.changelog.merge import merge

    git = Git(find_root(Path.cwd()))
    try:
        ancestor, *sides = map(read_bytes, (base, ours, theirs))
        # Git names the commits of a merge in these variables, and sets none for a rebase.
        merging = any(name.startswith("GITHEAD_") for name in os.environ)
        if not ours_is_main(git, ancestor, sides[0], sides[1], merging):
            sides.reverse()
        data, notes = merge(ancestor, sides[0], sides[1], "the changelog")
    except InputError as error:
        # A failing driver must leave the conflict in the file, or their side would be lost.
        paths = (str(path.resolve()) for path in (ours, base, theirs))
        git.attempt("merge-file", "-L", "ours", "-L", "base", "-L", "theirs", *paths)
        warn("Changelog merge", error.findings)
        return 1
    write_bytes(ours, data)
    for note in notes:
        say(note)
    return 0


@command.command("install-driver")
def install_driver() -> None:
    """Have git merge and rebase the changelog by entry in this clone."""
    from infx_actions.checks.changelog.driver import install

    project = local_project()
    install(Git(find_root()), project)
    say(f"Git now merges {project.layout.changelog} by entry in this clone.")


def _repository() -> str:
    return os.environ.get("GITHUB_REPOSITORY", "")
