"""The options and the ending that the `evals` and `results` commands share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from infx_actions.console.output import emit, findings_markdown, say, table
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.files import read_bytes
from infx_actions.core.findings import Finding, errors, in_reading_order
from infx_actions.core.project import Project
from infx_actions.core.text import fit_markdown, markdown_text
from infx_actions.evals.tables import Table
from infx_actions.evals.thresholds import (
    EvalSettings,
    Thresholds,
    parse_thresholds,
    project_thresholds,
)
from infx_actions.github.runner import SUMMARY_BYTES, Runner
from infx_actions.plan.file import PlanJson, read_plan

PATH = click.Path(path_type=Path)

plan_option = click.option(
    "--plan", "plan_file", type=PATH, help="The run's plan, to find points that have no result."
)
thresholds_option = click.option(
    "--thresholds", "thresholds_file", type=PATH, help="Default: the file that the settings name."
)


def aggregate_path(prefix: str, name: str) -> Path:
    if not re.fullmatch(r"[\w.-]+", name):
        raise UsageError("NAME is part of a file name. Use letters, digits, `_`, `.` and `-`.")
    return Path(f"{prefix}{name}.json")


def optional_plan(path: Path | None, findings: list[Finding]) -> PlanJson | None:
    """A damaged plan fails the step, but must not cost the results."""
    try:
        return read_plan(path) if path else None
    except InputError as error:
        findings += error.findings
        return None


def chosen_thresholds(project: Project, path: Path | None) -> Thresholds:
    if path is None:
        return project_thresholds(project)
    fallback = project.settings.section("evals", EvalSettings).fallback_threshold
    return parse_thresholds(read_bytes(path), str(path), fallback)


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
    runner = Runner.from_environment()
    runner.annotate(ordered)
    if runner.summary_file:
        parts = [f"## {title}\n\n" + "\n".join(f"- {markdown_text(line)}" for line in lines)]
        parts += [findings_markdown("Findings", ordered)] if ordered else []
        runner.add_summary(_sharing_the_limit([*parts, *(each.markdown() for each in filled)]))
    return 1 if errors(ordered) else 0


def _sharing_the_limit(parts: list[str]) -> str:
    """Short parts stay whole and long ones share the rest, so that none crowds out another."""
    room, fitted = SUMMARY_BYTES - 4096, list(parts)
    by_length = sorted(range(len(parts)), key=lambda place: len(parts[place]))
    for done, place in enumerate(by_length):
        fitted[place] = fit_markdown(parts[place], room // (len(parts) - done))
        room -= len(fitted[place].encode(errors="replace"))
    return "\n\n".join(fitted)
