"""Tables of plain text, which a terminal, Markdown and HTML each render in their own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from infx_actions.core.text import markdown_table, markdown_text, shorten
from infx_actions.evals.judge import Verdict, row_failure
from infx_actions.evals.traits import describe, result_traits
from infx_actions.evals.values import fraction, number, text
from infx_actions.matrix.rows import Row


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        cells = ([markdown_text(shorten(cell, 400)) for cell in row] for row in self.rows)
        return f"### {self.title}\n\n{markdown_table(self.headers, cells)}"


_HEAD = {
    "Model Prefix": "model_prefix",
    "Hardware": "hw",
    "Framework": "framework",
    "Precision": "precision",
    "Spec Decode": "spec_decoding",
    "ISL": "isl",
    "OSL": "osl",
}
_WORKER = {"TP": "tp", "EP": "ep", "DP Attn": "dp_attention"}
_ROLES = {
    f"{role.title()} {name}": f"{role}_{key}"
    for role in ("prefill", "decode")
    for name, key in (_WORKER | {"Workers": "num_workers"}).items()
}
_SCORES = {"Score": "score", "EM Strict": "em_strict", "EM Flexible": "em_flexible"}


def percent(score: object, error: object = None) -> str:
    """Such as `95.17% ±0.88%`."""
    if (value := fraction(score)) is None:
        return "N/A"
    spread = number(error)
    return f"{value:.2%}" + ("" if spread is None else f" ±{spread:.2%}")


def eval_place(row: Row) -> str:
    """The point of an eval row, or its file if no metadata says what ran."""
    traits = result_traits(row)
    return describe(traits) if "gpu" in traits else text(row.get("source"))


def eval_tables(rows: Sequence[Row]) -> list[Table]:
    """InferenceX's two summary tables, of rows that we collected."""
    tables = []
    for multinode, kind, layout in ((False, "Single", _WORKER), (True, "Multi", _ROLES)):
        columns = _HEAD | layout | {"Conc": "conc", "Task": "task"}
        chosen = [
            ([row[key] for key in columns.values()], row)
            for row in rows
            if row["is_multinode"] == multinode
        ]
        cells = [
            [*map(str, keys), *_score_cells(row), str(row["n_eff"] or ""), row["model"]]
            for keys, row in sorted(chosen, key=lambda pair: pair[0])
        ]
        headers = [*columns, *_SCORES, "N (eff)", "Model"]
        tables.append(Table(f"{kind}-Node Eval Results", headers, cells))
    return tables


def verdict_table(verdicts: Iterable[Verdict]) -> Table:
    """Failures first."""
    cells = [
        [
            "by group" if verdict.status == "GROUP" else verdict.status,
            eval_place(verdict.row),
            text(verdict.row.get("task")),
            _score_cells(verdict.row)[0],
            percent(verdict.lowest),
            "" if verdict.status == "GROUP" else percent(verdict.threshold.value),
            _samples(verdict.row),
        ]
        for verdict in sorted(verdicts, key=lambda verdict: verdict.status != "FAIL")
    ]
    headers = ["Verdict", "Point", "Task", "Score", "Lowest metric", "Threshold", "Samples"]
    return Table("Eval scores", headers, cells)


def score_table(rows: Iterable[Row]) -> Table:
    """Scores that no thresholds could be read for."""
    cells = [[eval_place(r), text(r.get("task")), _score_cells(r)[0], _samples(r)] for r in rows]
    return Table("Eval scores, not checked", ["Point", "Task", "Score", "Samples"], cells)


def _samples(row: Row) -> str:
    return " of ".join(str(n) for key in ("n_eff", "n_total") if (n := row.get(key)))


def _score_cells(row: Row) -> list[str]:
    cells = [percent(row.get(key), row.get(f"{key}_se")) for key in _SCORES.values()]
    return ["failed", *cells[1:]] if row_failure(row) else cells
