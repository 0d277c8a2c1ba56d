"""The inputs of an ingest for a merged pull request, at its merge or any time after."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from infx_actions.core.files import write_bytes, write_json
from infx_actions.github.pulls import Pull
from infx_actions.planning.plan.file import PlanJson
from infx_actions.pulls.reuse.choice import RunChoice, Source
from infx_actions.pulls.reuse.finder import RunFinder
from infx_actions.pulls.reuse.request import standing_request
from infx_actions.pulls.reuse.syntax import Pin
from infx_actions.pulls.reuse.target import MergePlan
from infx_actions.sweeps.results.files import CHANGELOG_METADATA_FILE
from infx_actions.sweeps.stored.runs import merge_run


def run_to_ingest(finder: RunFinder, pull: Pull, target: Callable[[], MergePlan]) -> RunChoice:
    """The request's pinned run, else a complete one: the merge's own, or the pull request's."""
    request = standing_request(finder.github, pull.number)
    if request and request.pin:
        return finder.meet(pull, request, target)
    own = merge_run(finder.github, pull, finder.workflows)
    # Its conclusion does not count, since it may be the ingest that failed.
    swept = finder.choose(pull, Pin(own.id), target) if own else None
    if swept and swept.source and swept.source.complete:
        return replace(swept, pinned=False)
    chosen = finder.choose(pull, None, target)
    if swept and swept.source:
        why = f"The merge's run {swept.source.run.id} is not complete. {swept.source.sentences()}"
        return replace(chosen, passed_over=(why, *chosen.passed_over))
    return chosen


def is_named_by_a_person(finder: RunFinder, pull: Pull, run_id: int, pin: Pin | None) -> bool:
    """Whether a person chose the run.

    At a merge the workflow names the run, so only a comment's pin is a person's word.
    """
    if pin and finder.environ.get("GITHUB_EVENT_NAME", "") in ("", "workflow_dispatch"):
        return True
    request = standing_request(finder.github, pull.number)
    return bool(request and request.pin and request.pin.run_id == run_id)


def write_ingest_inputs(folder: Path, plan: PlanJson, source: Source) -> None:
    """Write the files from which a reused run is ingested.

    The names are ours; none comes from an archive.
    """
    results = source.contents.results
    write_json(folder / "plan.json", plan)
    write_json(folder / CHANGELOG_METADATA_FILE, plan["changelog_metadata"])
    # An eval row may hold NaN, which the ingest judges for itself.
    rows = [each.raw for each in results.benchmarks] + [score.raw for score in results.evals]
    write_bytes(folder / "rows.json", json.dumps(rows).encode())
