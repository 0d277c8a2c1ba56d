"""`append-only: true`: run only the points that a change adds to curves that exist."""

from collections.abc import Hashable, Iterator

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.diff import ConfigDiff
from infx_actions.planning.diff.points import ComparedPoint, points_of
from infx_actions.planning.diff.views import field_changes
from infx_actions.planning.job import Job
from infx_actions.planning.params import traffic_key
from infx_actions.planning.plan.entries import Entry
from infx_actions.planning.tables import deployment
from infx_actions.planning.workloads import VIDEO

RULE = "append-only"
_WAY_OUT = "Undo that, or drop `append-only` to rerun the curve."


def added_jobs(jobs: list[MatrixJob], base_points: list[ComparedPoint]) -> list[MatrixJob]:
    """The jobs cut down to the concurrencies that the base did not run."""
    known = {(point.job.config_key, point.job.shape, point.conc) for point in base_points}
    added = []
    for job in jobs:
        deployed = job.shape
        if values := [c for c in job.concurrencies if (job.config_key, deployed, c) not in known]:
            added.append(job.at(values))
    return added


def selected_base_points(entries: list[Entry], comparison: Comparison) -> list[ComparedPoint]:
    return [
        point
        for key, scenarios in _selection(entries).items()
        for point in points_of(comparison.base, key)
        if point.job.scenario in scenarios
    ]


def entry_refusals(entries: list[Entry], comparison: Comparison) -> Iterator[Finding]:
    for entry in entries:
        if not entry.has(RULE):
            message = "An ordinary entry cannot go with an `append-only` one. Split the change."
            yield entry.finding(RULE, "config-keys", message)
            continue
        if VIDEO in entry.scenarios:
            yield entry.finding(RULE, "scenario-type", f"Video cannot be appended to. {_WAY_OUT}")
        for key in entry.keys:
            if key not in comparison.base.sources or comparison.base.config(key).faults:
                message = f"`{key}` has no points in the base to append to. Drop `append-only`."
                yield entry.finding(RULE, "config-keys", message)


def change_refusals(entries: list[Entry], diffs: list[ConfigDiff]) -> Iterator[Finding]:
    selection, first = _selection(entries), entries[0]
    for diff in diffs:
        if outside := diff.scenarios() - selection.get(diff.key, set()):
            message = (
                f"`{diff.key}` changed in {listing(sorted(outside))}, which no entry selects. "
                "Select it too, or move that to another change."
            )
            yield first.finding(RULE, "config-keys", message)
            continue
        if gone := diff.pairing.removed:
            message = f"`{diff.key}` loses {listing(map(_named, gone), 5)}. {_WAY_OUT}"
            yield first.finding(RULE, RULE, message)
        if diff.pairing.changed:
            fields = listing(dict.fromkeys(f"`{name}`" for name, _, _ in field_changes(diff)))
            message = f"{fields} changed for points that the base has. {_WAY_OUT}"
            yield diff.pairing.changed[0][1].job.item.written.finding(RULE, (), message)


def curve_refusals(
    first: Entry, added: list[MatrixJob], base_points: list[ComparedPoint]
) -> Iterator[Finding]:
    if not added:
        yield first.finding(RULE, RULE, "The change adds no point. Add one, or drop `append-only`.")
    images: dict[Hashable, set[str]] = {}
    for point in base_points:
        images.setdefault(_conditions(point.job), set()).add(point.job.image)
    for job in added:
        known = images.get(_conditions(job))
        if known != {job.image}:
            cause = (
                f"joins a curve measured on {listing(f'`{image}`' for image in sorted(known))}"
                if known
                else "starts a curve: no earlier point has its workload, offload, GPU and method"
            )
            message = f"{deployment(job)} {cause}. Drop `append-only`."
            yield job.item.written.finding(RULE, (), message)


def _selection(entries: list[Entry]) -> dict[str, set[str]]:
    selection: dict[str, set[str]] = {}
    for entry in entries:
        for key in entry.keys:
            selection.setdefault(key, set()).update(entry.scenarios)
    return selection


def _conditions(job: Job) -> Hashable:
    """What an added point must share with an old one. A curve may mix runners and offloads."""
    return (
        (job.model, job.model_prefix, job.precision, job.framework, job.runner),
        (job.scenario, job.isl, job.osl, job.disagg, job.kv_offloading != "none"),
        traffic_key(job.params_key),
        tuple(worker.hardware for worker in job.workers if worker.hardware),
        job.spec_decoding if job.workload.method_splits_curves else None,
    )


def _named(point: ComparedPoint) -> str:
    return f"{point.job.workload_name} {deployment(point.job)} at {point.conc}"
