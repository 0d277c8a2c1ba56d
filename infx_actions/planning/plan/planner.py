"""From a change to its plan, with every reason to refuse it."""

from collections.abc import Mapping
from typing import NamedTuple

from infx_actions.core.change import Change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors, with_levels
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.configs.size import require_few_enough_rows
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.diff import ConfigDiff, diffs
from infx_actions.planning.expansion.fingerprints import with_fingerprint
from infx_actions.planning.expansion.trim import trimmed
from infx_actions.planning.plan import append_only, gaps, touched
from infx_actions.planning.plan.advice import config_advice
from infx_actions.planning.plan.alignment import PULL_URL, link_of
from infx_actions.planning.plan.defaults import planned_entry, with_defaults
from infx_actions.planning.plan.entries import Entry, read_entries
from infx_actions.planning.plan.file import PlanJson, assemble, in_plan_order
from infx_actions.planning.plan.log_change import LogChange, LogFiles, compare_logs, read_log_files
from infx_actions.planning.plan.selection import Modifiers, Selection, select
from infx_actions.planning.workloads import SCENARIOS


class Scope(NamedTuple):
    """Plan only the entries that link to this repository, or to this pull request's number."""

    repository: str
    pull_request: int | None = None

    def holds(self, entry: object) -> bool:
        link = PULL_URL.fullmatch(link_of(entry))
        ours = link and link[1].lower() == self.repository.lower()
        return bool(not link or ours or int(link[2]) == self.pull_request)


class Analysis(NamedTuple):
    """All that is known of a change. Its plan stands only if no finding is an error."""

    comparison: Comparison
    files: LogFiles
    # None if the changelog does not parse.
    log: LogChange | None
    # The changelog's new entries, and then those that the change implies.
    entries: list[Entry]
    diffs: list[ConfigDiff]
    selection: Selection
    findings: list[Finding]

    def jobs(self) -> list[MatrixJob]:
        """The plan's jobs, in its order. A refusal raises `InputError`."""
        if errors(self.findings):
            raise InputError(self.findings)
        recipes = self.comparison.head.recipes
        throughput = (with_fingerprint(job, recipes) for job in self.selection.throughput)
        return in_plan_order(map(with_defaults, (*throughput, *self.selection.evals)))

    def plan(self) -> PlanJson:
        change, fleet = self.comparison.change, self.comparison.head
        entries = [planned_entry(entry.data, fleet.oldest_format) for entry in self.entries]
        metadata = {"base_ref": change.base_ref, "head_ref": change.head_ref, "entries": entries}
        return assemble(self.jobs(), metadata)


def analyse(
    change: Change,
    modifiers: Modifiers = Modifiers(),  # noqa: B008 - immutable
    changelog_file: str | None = None,
    scope: Scope | None = None,
    due: Mapping[str, str] | None = None,
) -> Analysis:
    """`due` names more configs to sweep, each with the reason."""
    comparison, files = Comparison(change), read_log_files(change, changelog_file)
    fleet = comparison.head
    log, entries, findings = _new_entries(files, comparison, scope)
    findings += comparison.file_faults(any("*" in "".join(e.data["config-keys"]) for e in entries))
    selection, found, advised = Selection([], [], []), [], []
    if not comparison.file_faults():
        for key in (key for key in comparison.edited if key in fleet.sources):
            require_few_enough_rows(fleet, [key], SCENARIOS)
        for entry in entries:
            require_few_enough_rows(fleet, entry.keys, entry.scenarios)
        found, reasons = diffs(comparison), dict(due or {})
        if fleet.settings.sweep_touched:
            reasons |= touched.why_touched(comparison, found, entries)
        else:
            findings += touched.unswept_inputs(comparison, entries)
        entries += touched.implied_entries(fleet, reasons)
        keys = list(dict.fromkeys(key for entry in entries for key in entry.keys))
        findings += [fault for key in keys for fault in fleet.config(key).faults]
        findings += [fault for fault in comparison.edit_faults() if fault not in findings]
        findings += touched.unmatched_inputs(comparison)
        advised = config_advice(comparison, keys)
        findings += _modifier_conflicts(entries, modifiers)
        selection = select(entries, fleet, modifiers)
        # Until the entries and configs can be used, what they leave out cannot be known.
        if not errors(findings):
            selection, refusals = _narrowed(selection, entries, comparison, found)
            findings += refusals
            findings += _left_out(selection, entries, comparison.head, found)
        if modifiers.trim_conc:
            selection = selection._replace(throughput=trimmed(selection.throughput))
    # Faults that the base has too were lowered to warnings, and stay so.
    levels = change.head.settings.rule_levels
    findings = with_levels(findings, levels) + advised + (log.findings if log else [])
    findings += comparison.inherited_faults()
    return Analysis(comparison, files, log, entries, found, selection, findings)


def _new_entries(
    files: LogFiles, comparison: Comparison, scope: Scope | None
) -> tuple[LogChange | None, list[Entry], list[Finding]]:
    try:
        log = compare_logs(files)
    except InputError as error:
        return None, [], list(error.findings)
    foreign = [i for i in log.alignment.added if scope and not scope.holds(log.head.data[i])]
    ours = log.alignment._replace(added=[i for i in log.alignment.added if i not in foreign])
    entries, findings = read_entries(log._replace(alignment=ours), comparison)
    message = "This entry links to another repository, so it is not planned."
    findings += [log.head.finding("foreign-entry", [index], message, "notice") for index in foreign]
    return log, entries, findings


def _modifier_conflicts(entries: list[Entry], modifiers: Modifiers) -> list[Finding]:
    flag = "all-evals" if modifiers.all_evals else "evals-only"
    return [
        entry.finding(
            option if option == "append-only" else "schema",
            option,
            f"`{option}` runs no evals, but `{flag}` asks for them. Remove that label or flag.",
        )
        for entry in entries
        for option in ("append-only", "no-evals", "retired")
        if entry.has(option) and (modifiers.all_evals or modifiers.evals_only)
    ]


def _narrowed(
    selection: Selection, entries: list[Entry], comparison: Comparison, found: list[ConfigDiff]
) -> tuple[Selection, list[Finding]]:
    """Apply `append-only`, and hold the entries to the change."""
    fleet, findings = comparison.head, []
    if any(entry.has("append-only") for entry in entries):
        if implied := [entry for entry in entries if not entry.is_written]:
            return selection, list(map(_beside_append_only, implied))
        base_points = append_only.selected_base_points(entries, comparison)
        added = append_only.added_jobs(selection.throughput, base_points)
        findings = [*append_only.entry_refusals(entries, comparison)]
        findings = findings or [*append_only.change_refusals(entries, found)]
        findings = findings or [*append_only.curve_refusals(entries[0], added, base_points)]
        selection = selection._replace(throughput=added)
    else:
        findings += gaps.unlisted(entries, found, fleet)
    active = [entry for entry in entries if entry.keys and entry.is_written]
    if active and not (selection.throughput or selection.evals or errors(findings)):
        key = active[0].keys[0]
        reason = gaps.why_idle(active[0], list(fleet.config(key).data["scenarios"]))
        message = f"The new entries select no job at all. For `{key}`, {reason}"
        findings.append(active[0].finding("empty-plan", "config-keys", message))
    return selection, findings


def _beside_append_only(entry: Entry) -> Finding:
    message = (
        f"`{entry.position}` must be swept whole, which cannot go with an `append-only` entry. "
        f"{entry.data['description'][0]} Split the change, or drop `append-only`."
    )
    return entry.finding("append-only", "inputs", message)


def _left_out(
    selection: Selection, entries: list[Entry], fleet: Fleet, found: list[ConfigDiff]
) -> list[Finding]:
    return [
        *gaps.configs_without_evals(selection, fleet),
        *gaps.topologies_without_evals(selection, fleet),
        *gaps.idle_configs(entries, selection, fleet),
        *gaps.unbenchmarked(entries, found, selection),
        *gaps.hidden_benchmarks(entries, selection, fleet),
    ]
