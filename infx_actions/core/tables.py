"""A table of plain text, which a terminal, Markdown and HTML each render in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass

from infx_actions.core.text import markdown_table, markdown_text, shorten


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        cells = ([markdown_text(shorten(cell, 400)) for cell in row] for row in self.rows)
        title, *headers = (markdown_text(shorten(t, 400)) for t in (self.title, *self.headers))
        return f"### {title}\n\n{markdown_table(headers, cells)}"
