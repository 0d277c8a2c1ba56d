"""`infx explain`."""

import textwrap
from itertools import groupby

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit
from infx_actions.commands.explain.entries import RuleEntry, rule_entries
from infx_actions.core.errors import UsageError
from infx_actions.core.program import program_name
from infx_actions.core.text import did_you_mean, shorten


def _completions(_context: click.Context, _argument: click.Parameter, start: str) -> list[str]:
    return [entry.rule for entry in rule_entries() if entry.rule.startswith(start)]


@click.command("explain", cls=Command)
@click.argument("typed", metavar="[RULE]", required=False, shell_complete=_completions)
@format_option
def command(typed: str | None, output_format: str) -> None:
    """Say what a finding's rule means, and its remedy.

    RULE stands in brackets at the end of a finding, as in [not-at-end]. Without it, all are listed.
    """
    entries = rule_entries()
    if typed is None:
        data = {"rules": [entry.to_json() for entry in entries]}
        emit(output_format, data, lambda: _index(entries))
        return
    by_rule = {entry.rule: entry for entry in entries}
    entry = by_rule.get(typed.strip("[]` ").lower())
    if entry is None:
        program = program_name()
        advice = did_you_mean(typed, by_rule) or (
            f"`{program} explain` lists the rules. For a config, use `{program} matrix explain`."
        )
        raise UsageError(f"There is no rule `{shorten(typed)}`. {advice}")
    emit(output_format, entry.to_json(), lambda: _described(entry))


def _described(entry: RuleEntry) -> str:
    paragraphs = [f"{entry.rule} ({entry.level})", entry.means]
    paragraphs += (f"{heading}: {text}" for heading, text in entry.paragraphs().items())
    if entry.see:
        paragraphs.append(f"More in the manual: docs/{entry.see}")
    return "\n\n".join(map(_wrapped, paragraphs))


def _index(entries: list[RuleEntry]) -> str:
    return "\n\n".join(
        f"{section}:\n" + _wrapped(", ".join(entry.rule for entry in own), indent="  ")
        for section, own in groupby(entries, lambda entry: entry.section)
    )


def _wrapped(text: str, indent: str = "") -> str:
    lines = textwrap.wrap(text, 80 - len(indent), break_long_words=False, break_on_hyphens=False)
    return "\n".join(indent + line for line in lines)
