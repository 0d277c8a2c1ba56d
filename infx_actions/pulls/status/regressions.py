"""The gate on regressions, which `compare.fail-on-regression` turns on."""

from dataclasses import replace

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.github.client import GitHub
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.scores import ScoreComparison
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.history.branch import DAMAGED_FILE
from infx_actions.measurements.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.pulls.reuse.run_review import review_run
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.stored.artifacts import Contents, NoResults, Unreadable, read_run
from infx_actions.sweeps.stored.outcome import job_outcome
from infx_actions.sweeps.stored.record import PLAN
from infx_actions.sweeps.stored.runs import Run


def regressions_of(github: GitHub, policy: Project, run: Run) -> list[str]:
    """The names of what got worse; none if the gate is off or the run swept nothing.

    Raises `Unreadable` if its results cannot be read, and `InputError` if the baseline cannot.
    """
    if not compare_settings(policy.settings).fail_on_regression:
        return []
    try:
        contents = read_run(github, run.id, measurement_settings(policy.settings))
    except NoResults:
        # Deleting its artifacts must not make a sweep look like a run that swept nothing.
        if job_outcome(github, run.id) != "none":
            raise
        return []
    if run.conclusion == "success":
        _need_every_result(contents)
    baseline = _whole_baseline(policy, run, contents)
    return [_name(each) for each in review_run(policy, contents, baseline).comparison.regressions]


def _need_every_result(contents: Contents) -> None:
    """A run that passed had them all, and a loss may lie in those that are gone."""
    plan, results = contents.plan, contents.results
    if not (plan and contents.decision):
        raise Unreadable(f"has no `{PLAN}` artifact to check its results against. Sweep again.")
    fast = contents.decision.kind.agentx_fast
    for coverage in (
        reconcile_benchmarks(plan, results.benchmarks, results.settings, fast),
        reconcile_evals(plan, results.evals, results.settings),
    ):
        if not coverage.complete:
            raise Unreadable(f"has lost results: {coverage.sentence()} Sweep again.")


def _whole_baseline(policy: Project, run: Run, contents: Contents) -> Baseline:
    """A report makes do without a damaged file of the history. A gate cannot."""
    findings: list[Finding] = []
    baseline = load_baseline(policy, None, findings, run.id, contents.decision)
    if faults := [f for f in findings if f.level == "error" or f.cause == DAMAGED_FILE]:
        raise InputError([replace(fault, level="error") for fault in faults])
    return baseline


def _name(regression: CurveComparison | ScoreComparison) -> str:
    if isinstance(regression, CurveComparison):
        return regression.name
    return f"{regression.result.task} on {regression.result}"
