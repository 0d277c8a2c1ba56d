"""The inputs of an ingest for a merged pull request, at its merge or any time after."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from infx_actions.core.files import write_bytes, write_json
from infx_actions.plan.file import PlanJson
from infx_actions.results.files import CHANGELOG_METADATA_FILE
from infx_actions.reuse.pulls import Pull
from infx_actions.reuse.request import standing_request
from infx_actions.reuse.resolution import Resolution, Source
from infx_actions.reuse.resolver import Resolver
from infx_actions.reuse.runs import merge_run
from infx_actions.reuse.syntax import Pin
from infx_actions.reuse.target import MergePlan


def run_to_ingest(resolver: Resolver, pull: Pull, target: Callable[[], MergePlan]) -> Resolution:
    """The request's pinned run, else a complete one: the merge's own, or the pull request's."""
    request = standing_request(resolver.github, pull.number)
    if request and request.pin:
        return resolver.meet(pull, request, target)
    own = merge_run(resolver.github, pull, resolver.workflows)
    # Its conclusion does not count, since it may be the ingest that failed.
    swept = resolver.choose(pull, Pin(own.id), target) if own else None
    if swept and swept.source and swept.source.complete:
        return replace(swept, pinned=False)
    chosen = resolver.choose(pull, None, target)
    if swept and swept.source:
        why = f"The merge's run {swept.source.run.id} is not complete. {swept.source.sentences()}"
        return replace(chosen, passed_over=(why, *chosen.passed_over))
    return chosen


def write_ingest_inputs(folder: Path, plan: PlanJson, source: Source) -> None:
    """The names are ours; none comes from an archive."""
    results = source.contents.results
    write_json(folder / "plan.json", plan)
    write_json(folder / CHANGELOG_METADATA_FILE, plan["changelog_metadata"])
    # An eval row may hold NaN, which the ingest judges for itself.
    rows = [each.raw for each in results.benchmarks] + [score.raw for score in results.evals]
    write_bytes(folder / "rows.json", json.dumps(rows).encode())
