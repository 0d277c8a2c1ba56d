"""Edits to a config's own script that no new entry will measure."""

from collections.abc import Iterator

from infx_actions.core.findings import Finding
from infx_actions.core.patterns import Patterns
from infx_actions.core.text import listing
from infx_actions.jobs.inputs.mentions import without_comments
from infx_actions.jobs.inputs.patterns import for_any_job
from infx_actions.jobs.inputs.preflight import one_of_each_kind
from infx_actions.jobs.inputs.starts import Starts
from infx_actions.jobs.running.settings import declared_scripts
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.expand import expand
from infx_actions.planning.plan.planner import Analysis


def unlisted_scripts(analysis: Analysis, starts: Starts) -> Iterator[Finding]:
    """Warnings for edits of a config's own script that no new entry measures.

    Launchers and shared libraries get no warning, since nearly every edit of them would.
    """
    change, fleet = analysis.comparison.change, analysis.comparison.head
    if not (names := declared_scripts(change.head.settings)):
        return
    scripts = Patterns(change.head, for_any_job(names))
    edited = set(filter(scripts.match, change.changed_files()))
    planned = [*analysis.selection.throughput, *analysis.selection.evals]
    for job in one_of_each_kind(planned) if edited else ():
        edited -= _own_scripts(job, starts)
    edited = {path for path in edited if _code_changed(change.base_commit.read(path), starts, path)}
    readers: dict[str, dict[str, None]] = {}
    # A new config with no entry has a warning of its own.
    for key in (key for key in fleet.keys if edited and key in analysis.comparison.base.sources):
        for job in one_of_each_kind(expand([fleet.config(key)])):
            for path in edited & _own_scripts(job, starts):
                readers.setdefault(path, {})[key] = None
    for path, keys in sorted(readers.items()):
        message = (
            f"This script of {listing(f'`{key}`' for key in keys)} changed, but no new entry "
            "selects a job that runs it. If results can change, write one with "
            f"`infx changelog add --config-keys {' '.join(keys)} --description TEXT`."
        )
        yield Finding("script-not-listed", "warning", path, 1, message, path)


def _own_scripts(job: MatrixJob, starts: Starts) -> set[str]:
    fleets = starts.of(job).fleets
    return {start.scripts[0] for start in fleets if start.is_followed and start.scripts}


def _code_changed(before: bytes | None, starts: Starts, path: str) -> bool:
    """Comments and blank lines change no result."""
    now = starts.code(path)
    earlier = without_comments((before or b"").decode("utf-8-sig", "replace"), path)
    return now is not None and _lines(now) != _lines(earlier)


def _lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.splitlines() if line.strip()]
