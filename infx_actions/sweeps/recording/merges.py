"""What a merge or a nightly run adds to the history: its own measurements, or those it reused."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.jobs.dispatch.github_jobs import started_jobs
from infx_actions.jobs.dispatch.names import SEARCH_WORD, job_title
from infx_actions.jobs.dispatch.schedule import job_ids
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.files import HistoryEntry, HistoryFile, in_utc
from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.reconcile import reconcile_benchmarks, reconcile_evals
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.values import text
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.plan.file import PlanJson, plan_jobs
from infx_actions.planning.rows import digest
from infx_actions.sweeps.recording.rows import kept_rows
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.artifacts import (
    Contents,
    NoResults,
    Unreadable,
    read_record,
    read_run,
)
from infx_actions.sweeps.stored.runs import Run


class JobFacts(NamedTuple):
    seconds: int | None = None
    # The run that measured it, if it was carried over.
    carried_from: int | None = None


class MainRun(NamedTuple):
    """A run on the main branch. Its contents are those of the sweep that it reused, if any."""

    file: HistoryFile
    contents: Contents
    decision: Decision


def require_merge(run: Run, workflow: str, main_branch: str) -> None:
    """Refuse a run that a merge did not start.

    A pull request's run can say anything of itself, so only GitHub's word counts.
    """
    is_on_main = (run.branch, run.workflow) == (main_branch, workflow) and not run.untrusted
    if not (is_on_main and run.event in ("push", "schedule")):
        raise InfxError(
            f"Run {run.id} is not {workflow}'s run for a push to `{main_branch}` or for its "
            "schedule, and only those are recorded. Give the run of the merge."
        )


def merge_results(
    github: GitHub, run: Run, limits: MeasurementSettings, findings: list[Finding]
) -> MainRun | None:
    """What a merge adds to the history; None if it measured nothing."""
    try:
        record = read_record(github, run.id)
        plan, decision = record.plan, record.decision
        if not (plan and decision and plan_jobs(plan)):
            return None
        source = decision.reused_run_id or run.id
        contents = read_run(github, source, limits)
    except NoResults:
        return None
    except Unreadable as error:
        raise InfxError(f"Nothing is recorded for run {run.id}: its sweep {error}") from None
    # Video bundles hold no figure that a history keeps.
    if not (contents.results.benchmarks or contents.results.evals):
        return None
    # Several nights may measure one commit.
    commit = None if run.event == "schedule" else github.get(f"commits/{run.head_sha}")
    if not (date := in_utc(text(dig(commit, "commit", "committer", "date")) or run.created)):
        raise InfxError(f"GitHub gave no date for commit {run.head_sha[:12]}. Try again.")
    appends = any(entry.get("append-only") for entry in plan["changelog_metadata"]["entries"])
    jobs = job_facts(github, source, contents, findings)
    entries = list(_entries(contents, contents.plan or plan, jobs, limits, findings))
    origin = Origin(date, run.head_sha, source, appends)
    return MainRun(HistoryFile(origin, entries), contents, decision)


def _entries(
    contents: Contents,
    plan: PlanJson,
    jobs: Mapping[str, JobFacts],
    limits: MeasurementSettings,
    findings: list[Finding],
) -> Iterator[HistoryEntry]:
    results, fast = contents.results, bool(contents.decision and contents.decision.kind.agentx_fast)
    coverages: list[Coverage[Any]] = [
        reconcile_benchmarks(plan, [*results.benchmarks, *contents.repeats], limits, fast),
        reconcile_evals(plan, results.evals, limits),
    ]
    for coverage in coverages:
        pairs = (*coverage.found, *coverage.probes)
        keys = {result: digest(point.job.row) for point, result in pairs}
        for result in kept_rows(coverage.results, findings):
            job = jobs.get(keys.get(result, ""), JobFacts())
            yield HistoryEntry(result.raw, job.seconds, job.carried_from)


def job_facts(
    github: GitHub, run_id: int, contents: Contents, findings: list[Finding]
) -> dict[str, JobFacts]:
    """Each job's time and origin, by the digest of its row."""
    if contents.plan is None:
        return {}
    seconds = _seconds_by_title(github, run_id, findings)
    jobs, facts = plan_jobs(contents.plan), {}
    for job, job_id in zip(jobs, job_ids(jobs), strict=True):
        if origin := contents.origins.get(job_id):
            facts[digest(job.row)] = JobFacts(origin.seconds, origin.run_id)
        elif group := contents.groups.get(job_id):
            in_all = seconds.get(group[0].name.rpartition(" | ")[2])
            facts[digest(job.row)] = JobFacts(in_all and in_all // len(group))
        else:
            # The id stands in a name only where two jobs would share it.
            title = job_title(job)
            # A stored plan does not say which jobs search.
            titles = (title, f"{title} {SEARCH_WORD}")
            names = (*(f"{each} [{job_id}]" for each in titles), *titles)
            facts[digest(job.row)] = JobFacts(
                next((seconds[n] for n in names if n in seconds), None)
            )
    return facts


def _seconds_by_title(github: GitHub, run_id: int, findings: list[Finding]) -> dict[str, int]:
    """GitHub knows a job only by its name."""
    try:
        listed = list_jobs(github, run_id)
    except GitHubError as error:
        message = f"The results are recorded without their jobs' durations. {error}"
        findings.append(Finding("run-stats", "warning", "", 0, message))
        return {}
    return {
        job.name.rpartition(" | ")[2]: job.seconds
        for job in sorted(started_jobs(listed), key=lambda job: job.started)
        if job.conclusion == "success" and job.started and job.finished
    }
