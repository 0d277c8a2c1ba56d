"""From a sweep's files to its review and the page that shows it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import Project
from infx_actions.github.events import is_sha
from infx_actions.measurements.evals.thresholds import Thresholds, chosen_thresholds
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.values import whole
from infx_actions.planning.configs.prices import load_prices
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson, optional_plan
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.carried import carried_notices
from infx_actions.sweeps.results.files import Results, read_results
from infx_actions.sweeps.results.page import render_page
from infx_actions.sweeps.results.provenance import ReportSubject
from infx_actions.sweeps.results.review import SweepReview, review
from infx_actions.sweeps.stored.record import carried_beside, decision_beside

NO_PLOTS = (
    "warning: matplotlib is not installed, so the report will have tables and no plots. For plots, "
    "run `pip install matplotlib`."
)


@dataclass(frozen=True, slots=True)
class Report:
    results: Results
    review: SweepReview
    # Whether a file that was given could not be used.
    has_bad_input: bool


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def write_report(
    project: Project,
    paths: Sequence[Path],
    output: Path,
    plan_file: Path | None,
    thresholds_file: Path | None = None,
    baseline: Path | None = None,
    commit: str = "",
) -> Report:
    limits = measurement_settings(project.settings)
    results = read_results(paths, limits)
    faults: list[Finding] = []
    plan = optional_plan(plan_file, faults)
    if not (plan or results.benchmarks or results.evals):
        message = "There are no rows to report on. Give what the collectors wrote."
        raise InputError(
            [*results.findings, *faults, Finding("no-results", "error", "", 0, message)]
        )
    decision = decision_beside(plan_file, faults)
    run_id = whole(os.getenv("GITHUB_RUN_ID")) or 0
    earlier = load_baseline(project, baseline, faults, run_id, decision)
    thresholds = readable_thresholds(project, thresholds_file, faults) if results.evals else None
    kind = decision.kind if decision else SweepKind()
    seen = review(results, project.settings, earlier, plan, kind, thresholds)
    carried = carried_notices(carried_beside(plan_file, faults))
    prices = load_prices(project, faults) if seen.comparison.capacities else seen.prices
    seen = replace(seen, findings=(*faults, *seen.findings, *carried), prices=prices)
    commit = commit or _swept_commit(decision, plan)
    subject = ReportSubject.of([*results.benchmarks, *results.evals], commit)
    write_bytes(output, render_page(seen, subject, can_plot()).encode(errors="replace"))
    return Report(results, seen, bool(errors([*faults, *results.findings])))


def readable_thresholds(
    project: Project, path: Path | None, faults: list[Finding]
) -> Thresholds | None:
    try:
        return chosen_thresholds(project, path)
    except InputError as error:
        # Scores can be shown without thresholds; only a file that was asked for must be there.
        faults += (f.at_most_warning() if f.rule == "missing-file" else f for f in error.findings)
        return None


def _swept_commit(decision: Decision | None, plan: PlanJson | None) -> str:
    """The rows may come from anywhere, so the checkout's own commit says nothing."""
    if decision and (commit := decision.head_sha or decision.checkout_sha):
        return commit
    planned = str(plan["changelog_metadata"].get("head_ref")) if plan else ""
    return planned if is_sha(planned) else ""
