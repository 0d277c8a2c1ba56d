"""Printing: data to stdout, diagnostics to stderr, and untrusted text inert in both."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from infx_actions.core.findings import LEVELS, Finding, errors, in_reading_order
from infx_actions.core.program import program_name
from infx_actions.core.text import markdown_code, markdown_message, markdown_table, plural
from infx_actions.github.manual import findings_page_url
from infx_actions.github.runner import Runner, inert

_ICONS = {"error": "❌", "warning": "⚠️", "notice": "ℹ️"}


def say(text: str) -> None:
    """A diagnostic."""
    print(inert(text), file=sys.stderr)


def print_text(text: str) -> None:
    print(inert(text))


def print_json(value: Any) -> None:
    # The runner obeys `##[` in mid-line. It can only stand in a string, where this is equal.
    print(json.dumps(value, allow_nan=False, check_circular=False).replace("##[", "#\\u0023["))


def emit(output_format: str, data: Any, readable: Callable[[], str]) -> None:
    """Print a command's result in the chosen format."""
    if output_format == "json":
        print_json(data)
    else:
        print_text(readable())


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns for a terminal."""
    from tabulate import tabulate

    return tabulate(list(rows), headers, disable_numparse=True)


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.level for finding in findings)
    return ", ".join(plural(counts[level], level) for level in LEVELS if counts[level])


def findings_markdown(title: str, findings: Sequence[Finding]) -> str:
    heading = f"### {title}: {tally(findings) or 'no findings'}"
    if not findings:
        return heading
    page = findings_page_url()
    rows = [
        (
            _ICONS[finding.level],
            _markdown_rule(finding.rule, page),
            markdown_code(f"{finding.file}:{finding.line}" if finding.file else ""),
            markdown_message(finding.message),
        )
        for finding in findings
    ]
    parts = [heading, markdown_table(["", "Rule", "Where", "What"], rows)]
    return "\n\n".join(parts if page else [*parts, _how_to_explain()])


def _markdown_rule(rule: str, page: str | None) -> str:
    return f"[{markdown_code(rule)}]({page}#{rule})" if page else markdown_code(rule)


def _how_to_explain() -> str:
    return f"`{program_name()} explain RULE` says what a finding's rule means, and its remedy."


@cache
def mention_explain_once() -> None:
    """Follows the first findings that a person sees. Logs and pipes get only the findings."""
    if sys.stderr.isatty():
        say(_how_to_explain())


def annotate(findings: Iterable[Finding]) -> None:
    """Show findings as annotations, when run in Actions."""
    for line in Runner.from_environment().annotations(findings):
        print(line, file=sys.stderr)


def publish_findings(title: str, findings: Sequence[Finding]) -> None:
    """Annotations and a step summary, when run in Actions."""
    annotate(findings)
    runner = Runner.from_environment()
    if runner.summary_file:
        runner.add_summary(findings_markdown(title, findings))


def warn(title: str, findings: Iterable[Finding]) -> None:
    """Findings that accompany a command's data: to stderr, and to Actions."""
    if ordered := in_reading_order(findings):
        say("\n".join(map(str, ordered)))
        mention_explain_once()
        publish_findings(title, ordered)


def report(
    title: str,
    findings: Iterable[Finding],
    output_format: str,
    extra: Mapping[str, Any] | None = None,
) -> int:
    """The findings that are a checking command's result. Returns its exit code."""
    ordered = in_reading_order(findings)
    emit(
        output_format,
        {"findings": [finding.to_json() for finding in ordered], **(extra or {})},
        lambda: "\n".join([*map(str, ordered), f"{title}: {tally(ordered) or 'no findings'}."]),
    )
    if ordered:
        mention_explain_once()
    publish_findings(title, ordered)
    return 1 if errors(ordered) else 0
