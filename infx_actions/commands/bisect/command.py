"""`infx bisect`."""

import os
import signal
from typing import Any

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import say
from infx_actions.commands.console.summary import finish
from infx_actions.commands.matrix.command import selected_jobs, selection_options
from infx_actions.commands.run.command import local_schedule, new_folder
from infx_actions.commands.run.progress import progress_lines
from infx_actions.core.errors import UsageError
from infx_actions.core.files import write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, local_project
from infx_actions.core.tables import Table
from infx_actions.core.text import listing, plural
from infx_actions.jobs.dispatch.manual import as_planned
from infx_actions.measurements.compare.turn_statistics import MOST_PAIRS
from infx_actions.measurements.compare.turns import MOST_PAIRS_READ
from infx_actions.planning.gate.decision import Decision
from infx_actions.sweeps.again.series import SeriesPlace
from infx_actions.sweeps.again.suspects import LEAST_PAIRS
from infx_actions.sweeps.local.sweep import LocalOptions
from infx_actions.sweeps.nightly.bisection import Bisection, TriedCommit


@click.command("bisect", cls=Command)
@click.argument("good")
@click.argument("bad", default="HEAD")
@selection_options
@click.option(
    "--repeats",
    type=click.IntRange(LEAST_PAIRS, MOST_PAIRS_READ),
    default=MOST_PAIRS,
    help="The most pairs of turns for one commit.",
)
@click.option("--runner-name", help="Default: the first runner of each config's label.")
@format_option
def command(
    good: str, bad: str, repeats: int, runner_name: str | None, output_format: str, **selection: Any
) -> int:
    """Find the merge between GOOD and BAD that made it slower, on this machine.

    BAD is HEAD by default. Narrow the points down with --config-keys and --conc. The checkout is
    not touched. It exits 1 if there is a loss.
    """
    root, project = find_root(), local_project()
    git = Git(root)
    good, bad = git.commit(good), git.commit(bad)
    if good == bad or git.find_merge_base(good, bad) != good:
        raise UsageError("GOOD must be an earlier commit of BAD's history. Give the older first.")
    commits = git.text("rev-list", "--first-parent", "--reverse", f"{good}..{bad}").split()
    selection |= {"config_keys": selection["config_keys"] or ["*"], "no_evals": True}
    decision = Decision(True, "The run was started with `infx bisect`.")
    planned = local_schedule(project, as_planned(selected_jobs(selection)), decision)
    folder = new_folder(root)
    write_bytes(folder / ".gitignore", b"*\n")
    say(f"{plural(len(commits), 'commit')} to search, with logs in {os.path.relpath(folder)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tried: list[TriedCommit] = []
    options = LocalOptions(runner_name, fail_fast=False, fresh=True, clean_up=False)
    with progress_lines() as progress:
        place = SeriesPlace(folder, planned.run, options, progress)
        found = Bisection(root, project, place, repeats, tried).run([*planned.jobs], good, commits)
    tried.sort(key=lambda each: commits.index(each.commit))
    table = Table(
        "Against the good commit",
        ["Commit", "Side", "Measured"],
        [[_named(git, each.commit), each.side, each.remark] for each in tried],
    )
    data = {
        "commit": found[0] if len(found) == 1 else None,
        "candidates": found,
        "tried": [each._asdict() for each in tried],
    }
    finish("Bisect", [_sentence(git, found)], [table], [], output_format, data)
    return int(bool(found))


def _sentence(git: Git, found: list[str]) -> str:
    if not found:
        return (
            "Here the bad commit is no slower than the good one. If it was elsewhere, look at that "
            "machine, its driver and its images."
        )
    names = listing(_named(git, commit) for commit in found)
    if len(found) == 1:
        return f"The loss came with {names}."
    return f"Some commits could not be judged. The loss came with one of {names}."


def _named(git: Git, commit: str) -> str:
    return git.text("log", "--no-show-signature", "-1", "--abbrev=12", "--format=%h (%s)", commit)
