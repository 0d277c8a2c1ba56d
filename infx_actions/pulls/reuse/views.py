"""A choice for people: as text for a terminal, and as Markdown for a reply or summary."""

import re

from infx_actions.core.text import listing, markdown_message, markdown_table
from infx_actions.pulls.reuse.choice import RunChoice, Source

MOST_ROWS_IN_REPLY = 150
_OPEN_UP_TO = 15
_PLAIN_URL = re.compile(r"https?://[\w./:-]+", re.ASCII)


def gap_rows(source: Source | None) -> list[tuple[str, str, str]]:
    """State, subject and detail of all that the run does not vouch for."""
    if not source:
        return []
    edited = source.drift.edited if source.drift else ()
    points = [*source.coverage.gaps, *source.coverage.having("unchecked")]
    return [
        *(("edited", f"`{path}`", "The pull request changed it after the run.") for path in edited),
        *((p.state, f"{p.kind} `{p.point}`", p.detail) for p in points),
    ]


def remarks(choice: RunChoice) -> list[str]:
    source = choice.source
    lines = list(source.notes) if source else []
    if source and source.drift and source.drift.others:
        files = listing((f"`{path}`" for path in source.drift.others), 30)
        lines.append(f"Also changed since the run: {files}.")
    if source and source.contents.expires and choice.usable and not choice.merged:
        lines.append(f"The run's artifacts expire on {source.contents.expires}. Merge before then.")
    return [*lines, *choice.passed_over]


def as_text(choice: RunChoice, advice: str = "") -> str:
    gaps = [f"  {state}: {subject}. {why}" for state, subject, why in gap_rows(choice.source)]
    return "\n".join(filter(None, [choice.reason, *gaps, *remarks(choice), advice]))


def as_markdown(choice: RunChoice, advice: str = "", most_rows: int | None = None) -> str:
    source, rows = choice.source, gap_rows(choice.source)
    icon = "❌ " if choice.unmet else ""
    if choice.usable and source:
        icon = "✅ " if source.complete and not source.coverage.synthetic else "⚠️ "
    parts = [icon + markdown_message(choice.reason), markdown_message(advice)]
    if source and _PLAIN_URL.fullmatch(source.run.url):
        swept = markdown_message(f"swept commit `{source.head_sha[:12]}`.")
        parts.append(f"[Run {source.run.id}]({source.run.url}) {swept}")
    parts.append("\n".join(f"- {markdown_message(line)}" for line in remarks(choice)))
    if rows:
        cells = ([*map(markdown_message, row)] for row in rows[:most_rows])
        table = markdown_table(["State", "What", "Why"], cells)
        if most_rows and len(rows) > most_rows:
            table += f"\n\nThe check's summary and `infx reuse resolve` list all {len(rows):,}."
        opened = " open" if len(rows) <= _OPEN_UP_TO else ""
        parts.append(f"<details{opened}><summary>Gaps</summary>\n\n{table}\n\n</details>")
    return "\n\n".join(filter(None, parts))
