"""The plan of a nightly run: every config, but for those whose last results are still fresh."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from infx_actions.core.change import Change, open_change
from infx_actions.core.findings import Finding
from infx_actions.measurements.history.branch import history_settings
from infx_actions.measurements.history.files import HistoryFile, in_utc
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.reconcile import reconcile_benchmarks
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.diff import diffs
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.fingerprints import with_fingerprint
from infx_actions.planning.plan.file import assemble
from infx_actions.planning.plan.planner import Analysis, analyse
from infx_actions.planning.plan.selection import Modifiers
from infx_actions.planning.plan.touched import why_touched
from infx_actions.planning.workloads import SCENARIOS
from infx_actions.sweeps.results.baselines import fetched_history
from infx_actions.sweeps.results.files import parse_results

# A schedule does not start at the same minute each night.
_GRACE = timedelta(hours=12)


def nightly_analysis(root: Path, modifiers: Modifiers) -> Analysis:
    """Its base is its head, so no suspect takes turns: they would cancel a driver's drift."""
    change, findings = open_change(root, "HEAD", "HEAD"), list[Finding]()
    fleet = Fleet(change.head).require_readable()
    for key in fleet.keys:
        findings += (f.at_most_warning("It is not measured.") for f in fleet.config(key).faults)
    keys = [key for key in fleet.keys if not fleet.config(key).faults]
    reason = "Every night measures it."
    if days := history_settings(change.head.settings).due_after_days:
        reason = "It has changed since it was last measured, or that is too long ago."
        for run in _runs_since(change, datetime.now(UTC) - timedelta(days) + _GRACE, findings):
            fresh = set(_measured_as_they_are(run, change, fleet, keys))
            keys = [key for key in keys if key not in fresh]
    analysis = analyse(change, modifiers, due=dict.fromkeys(keys, reason))
    if not keys:
        findings.append(Finding("no-entries", "notice", "", 0, "No config is due."))
    return analysis._replace(findings=[*findings, *analysis.findings])


def _runs_since(change: Change, since: datetime, findings: list[Finding]) -> list[HistoryFile]:
    """Each with all of its files' entries. A history that cannot be read leaves all due."""
    faults: list[Finding] = []
    runs: dict[object, HistoryFile] = {}
    branch = fetched_history(change.head, change.git.root, faults)
    for origin, entries in branch.read(faults) if branch else ():
        if origin.date > (in_utc(since.isoformat()) or "") and origin.commit:
            earlier = runs[origin].entries if origin in runs else ()
            runs[origin] = HistoryFile(origin, [*earlier, *entries])
    findings += (fault.at_most_warning() for fault in faults)
    return [run for run in runs.values() if change.git.find_commit(run.origin.commit)]


def _measured_as_they_are(
    run: HistoryFile, change: Change, fleet: Fleet, keys: list[str]
) -> Iterator[str]:
    """Those configs of which the run has every point, and that nothing has touched since."""
    since = Comparison(open_change(change.git.root, run.origin.commit, "HEAD"))
    touched, limits = (
        why_touched(since, diffs(since), []),
        measurement_settings(change.head.settings),
    )
    parsed = parse_results([entry.row for entry in run.entries], run.origin.date, limits, [])
    results = [result for _, result in parsed if isinstance(result, Measurement)]
    for key in (key for key in keys if key not in touched):
        jobs = expand([fleet.config(key)], Filters(SCENARIOS))
        plan = assemble((with_fingerprint(job, fleet.recipes) for job in jobs), {})
        own = [each for each in results if each.provenance.config in ("", key)]
        coverage = reconcile_benchmarks(plan, own, limits, False)
        if coverage.found and not coverage.missing:
            yield key
