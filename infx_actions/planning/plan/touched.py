"""The configs that a change touches: by their definition, or by a file among their `inputs`."""

from collections.abc import Iterator, Mapping

from infx_actions.core.change import Change, last_commit_instead
from infx_actions.core.document import dig
from infx_actions.core.findings import Finding, Level
from infx_actions.core.patterns import Patterns
from infx_actions.core.text import listing
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.diff import ConfigDiff
from infx_actions.planning.plan.entries import Entry
from infx_actions.planning.settings import sweeps_touched
from infx_actions.planning.workloads import SCENARIOS

# An entry with one of these measures only a part of its configs.
_PARTIAL = ("evals-only", "all-evals", "append-only", "scenario-type")


def touched_inputs(change: Change, fleet: Fleet) -> dict[str, list[str]]:
    """By a config's key, the changed files that it measures."""
    if not (declared := _declared_inputs(fleet)):
        return {}
    changed, found = sorted(change.changed_files()), {}
    for written in set(declared.values()):
        found[written] = list(filter(Patterns(fleet.project, written).reach, changed))
    return {key: found[written] for key, written in declared.items() if found[written]}


def why_touched(
    comparison: Comparison, diffs: list[ConfigDiff], entries: list[Entry]
) -> dict[str, str]:
    """By a config's key, why it is swept though no entry of the changelog asks for that."""
    fleet = comparison.head
    named = {key for entry in entries for key in entry.keys}
    whole = {key for entry in entries if not any(map(entry.has, _PARTIAL)) for key in entry.keys}
    redefined = {*comparison.edited, *(diff.key for diff in diffs)} - named
    inputs, reasons = touched_inputs(comparison.change, fleet), {}
    for key in fleet.keys:
        if key in redefined:
            is_new = key not in comparison.base.sources
            reasons[key] = "It is new." if is_new else "Its definition changed."
        elif key in inputs and key not in whole:
            reasons[key] = f"Its inputs changed: {listing(inputs[key], 3)}."
    return reasons


def implied_entries(fleet: Fleet, reasons: Mapping[str, str]) -> list[Entry]:
    """An entry for each config, as if the changelog had one that asks for all of it."""
    entries = []
    for key, reason in reasons.items():
        config = fleet.config(key)
        scenarios = [name for name in SCENARIOS if dig(config.data, "scenarios", name)]
        data = {"config-keys": [key], "description": [reason], "scenario-type": scenarios}
        entries.append(Entry(config.document, key, data, [key]))
    return entries


def why_untouched(fleet: Fleet) -> str:
    """For a change that selects nothing, though it needs no changelog entry."""
    text = "The change touches no config's definition or `inputs`, so nothing is measured."
    declared = _declared_inputs(fleet)
    if blind := [f"`{key}`" for key in fleet.keys if key not in declared]:
        text += (
            " These configs have no key `inputs`, which lists files such as an engine's source: "
            f"{listing(blind, 5)}."
        )
    return text


def unswept_inputs(comparison: Comparison, entries: list[Entry]) -> Iterator[Finding]:
    """Where only the changelog selects: the configs whose inputs changed with no entry."""
    fleet, named = comparison.head, {key for entry in entries for key in entry.keys}
    for key, paths in touched_inputs(comparison.change, fleet).items():
        if key not in named:
            message = (
                f"Its inputs changed ({listing(paths, 3)}), but no new entry selects it. Write one "
                "with `infx changelog add`, or set `matrix.sweep-touched`."
            )
            yield fleet.config(key).finding("config-not-listed", "inputs", message, "warning")


def unmatched_inputs(comparison: Comparison) -> Iterator[Finding]:
    """Patterns that fit no file, so that no change could select their config by them."""
    fleet, change = comparison.head, comparison.change
    if not (declared := _declared_inputs(fleet)):
        return
    files = {*change.base_commit.files(), *change.changed_files()}
    wanted = {pattern for each in declared.values() for pattern in each if pattern[0] != "!"}
    fitting = {p for p in wanted if any(map(Patterns(fleet.project, [p]).reach, files))}
    for key, written in declared.items():
        is_blind = fitting.isdisjoint(written)
        unmatched = [pattern for pattern in written if pattern in wanted - fitting]
        if (is_blind or unmatched) and not fleet.config(key).faults:
            names = listing(f"`{pattern}`" for pattern in unmatched or written)
            message = (
                f"No file in git matches {names} of its `inputs`. Write paths from the project's "
                "folder, such as `src/`."
            )
            level: Level = "error" if is_blind and key in comparison.edited else "warning"
            yield fleet.config(key).finding("unmatched-input", "inputs", message, level)


def last_commit_if_unedited(change: Change) -> Change | None:
    """As `last_commit_instead`, where an edit of any file can be the change."""
    last = last_commit_instead(change)
    if not (last and sweeps_touched(change.head.settings) and change.changed_files()):
        return last
    is_edited = change.git.text("status", "--porcelain", "--untracked-files=no")
    return None if is_edited or touched_inputs(change, Fleet(change.head)) else last


def _declared_inputs(fleet: Fleet) -> dict[str, tuple[str, ...]]:
    """What is malformed is left to the config's own check."""
    declared = {}
    for key, (document, *_) in fleet.sources.items():
        written = dig(document.data, key, "inputs")
        patterns = written if isinstance(written, list) else [written]
        if own := tuple(each for each in patterns if each and isinstance(each, str)):
            declared[key] = own
    return declared
