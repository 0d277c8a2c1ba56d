"""The ending of a command that has sentences, tables and findings to show."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from infx_actions.commands.console.output import (
    annotate,
    emit,
    findings_markdown,
    mention_explain_once,
    say,
    table,
)
from infx_actions.core.findings import Finding, errors, in_reading_order
from infx_actions.core.tables import Table
from infx_actions.core.text import fit_together, markdown_text
from infx_actions.github.runner import SUMMARY_BYTES, Runner


def finish(
    title: str,
    lines: Sequence[str],
    tables: Iterable[Table],
    findings: Iterable[Finding],
    output_format: str,
    data: Mapping[str, Any],
) -> int:
    """Print the result, write the step summary, and give the exit code."""
    ordered = in_reading_order(findings)
    filled = [each for each in tables if each.rows]
    emit(
        output_format,
        {"findings": [finding.to_json() for finding in ordered], **data},
        lambda: "\n\n".join(
            [*(f"{t.title}\n{table(t.headers, t.rows)}" for t in filled), "\n".join(lines)]
        ),
    )
    if ordered:
        say("\n".join(map(str, ordered)))
        mention_explain_once()
    annotate(ordered)
    runner = Runner.from_environment()
    if runner.summary_file:
        parts = [f"## {title}\n\n" + "\n".join(f"- {markdown_text(line)}" for line in lines)]
        parts += [findings_markdown("Findings", ordered)] if ordered else []
        parts += (each.markdown() for each in filled)
        runner.add_summary("\n\n".join(fit_together(parts, SUMMARY_BYTES - 4096)))
    return 1 if errors(ordered) else 0
