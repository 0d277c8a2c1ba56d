"""A local run's artifacts, gathered into the aggregates that the workflow's collectors write."""

from collections.abc import Sequence
from pathlib import Path

from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.measurements.evals.collect import collect
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.local.folder import RunFolder
from infx_actions.sweeps.results.baselines import AGGREGATES
from infx_actions.sweeps.results.files import read_results


def write_aggregates(
    project: Project, folder: RunFolder, plan: PlanJson, further: Sequence[Measurement] = ()
) -> tuple[list[Path], list[Finding]]:
    """Write a local run's aggregates. `further` are the rows of repeats and turns."""
    limits = measurement_settings(project.settings)
    results = read_results([folder.benchmarks], limits)
    evals = collect(folder.evals, limits, plan)
    benchmarks_file, evals_file = (folder.path / name for name in AGGREGATES)
    write_json(
        benchmarks_file, [measurement.raw for measurement in (*results.benchmarks, *further)]
    )
    write_json(evals_file, [score.raw for score in evals.scores])
    return [benchmarks_file, evals_file], [*results.findings, *evals.findings]
