"""The gate on regressions, which `compare.fail-on-regression` turns on."""

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import Project
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.github_jobs import started_jobs
from infx_actions.measurements.compare.outcome import CurveComparison, ScoreComparison
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.pulls.reuse.run_review import review_run
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.artifacts import NoResults, read_run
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
        jobs = started_jobs(list_jobs(github, run.id))
        if any(job.takes_gpus or job.is_copy for job in jobs):
            raise
        return []
    faults: list[Finding] = []
    baseline = load_baseline(policy, None, faults, run.id)
    if errors(faults):
        raise InputError(faults)
    return [_name(each) for each in review_run(policy, contents, baseline).comparison.regressions]


def _name(regression: CurveComparison | ScoreComparison) -> str:
    if isinstance(regression, CurveComparison):
        return regression.name
    return f"{regression.result.task} on {regression.result}"
