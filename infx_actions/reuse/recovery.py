"""The inputs of an ingest for a merged pull request, at its merge or any time after."""

import json
from pathlib import Path

from infx_actions.core.files import write_bytes, write_json
from infx_actions.plan.file import PlanJson
from infx_actions.results.files import CHANGELOG_METADATA_FILE
from infx_actions.reuse.pulls import Pull
from infx_actions.reuse.request import standing_request
from infx_actions.reuse.resolution import Source
from infx_actions.reuse.resolver import Resolver
from infx_actions.reuse.runs import merge_run
from infx_actions.reuse.syntax import Pin


def run_to_ingest(resolver: Resolver, pull: Pull) -> Pin | None:
    """What the merge would have taken: the request's run, else its own sweep if it ran one."""
    if request := standing_request(resolver.github, pull.number):
        return request.pin
    own = merge_run(resolver.github, pull, resolver.workflows)
    return Pin(own.id) if own else None


def write_ingest_inputs(folder: Path, plan: PlanJson, source: Source) -> None:
    """The names are ours; none comes from an archive."""
    results = source.contents.results
    write_json(folder / "plan.json", plan)
    write_json(folder / CHANGELOG_METADATA_FILE, plan["changelog_metadata"])
    # An eval row may hold NaN, which the ingest judges for itself.
    write_bytes(folder / "rows.json", json.dumps([*results.benchmarks, *results.evals]).encode())
