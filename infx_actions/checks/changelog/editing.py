"""The changelog in the working tree: what `add` and `fix` would write to it."""

from typing import Any

from infx_actions.checks.changelog.blocks import appended
from infx_actions.checks.changelog.draft import drafted_entry, entry_text
from infx_actions.checks.changelog.guard import Repaired, verify
from infx_actions.checks.changelog.history import read_history
from infx_actions.checks.changelog.links import PullLink, find_repository
from infx_actions.checks.changelog.repair import repair
from infx_actions.core.change import Change
from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.findings import errors
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.planning.plan.entries import entry_faults
from infx_actions.planning.plan.log_change import LogFiles, entries_of
from infx_actions.planning.plan.planner import Analysis


def pull_request_url(change: Change, files: LogFiles, number: int | None, repository: str) -> str:
    if not number:
        return ""
    pull = PullLink(find_repository(change, files.base, files.head, repository), number)
    if not pull.repository:
        raise InfxError(
            "Nothing tells which repository the pull request is in. "
            "Set `changelog.repository` in infx.yaml, or GITHUB_REPOSITORY."
        )
    return pull.url


def fixed(change: Change, files: LogFiles, link: str) -> Repaired:
    return repair(files, link, read_history(change, files.path))


def with_entry(analysis: Analysis, given: dict[str, Any]) -> tuple[bytes, str]:
    """The changelog with one more entry, and that entry's text."""
    files, comparison = analysis.files, analysis.comparison
    if faults := [*comparison.file_faults(), *comparison.edit_faults()]:
        raise InputError(faults)
    if analysis.log is None:
        raise InputError(errors(analysis.findings))
    entry = drafted_entry(analysis, given)
    for pattern in entry["config-keys"]:
        if not comparison.head.matching(pattern):
            raise InfxError(comparison.head.no_match(pattern))
    text = entry_text(entry)
    if faults := entry_faults(parse_yaml(text, files.path), 0):
        raise InfxError(" ".join(fault.message for fault in faults))
    data = appended(files.head, [text])
    verify(data, [*entries_of(analysis.log.head), entry], files.path)
    return data, text
