"""The tables of eval scores."""

from collections.abc import Iterable, Sequence

from infx_actions.core.tables import Table
from infx_actions.core.text import in_number_order
from infx_actions.measurements.evals.judge import ScoreVerdict
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.synthetic import marked
from infx_actions.measurements.points.values import fraction, number
from infx_actions.planning.params import params_name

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


def percent(score: object, error: object = None) -> str:
    """Such as `95.17% ±0.88%`."""
    if (value := fraction(score)) is None:
        return "N/A"
    spread = number(error)
    return f"{value:.2%}" + ("" if spread is None else f" ±{spread:.2%}")


def eval_place(score: EvalScore) -> str:
    """The point of a score, or its file if no metadata says what ran."""
    return str(score) if score.deployment.gpu else marked(score.source, score.is_synthetic)


def eval_tables(scores: Sequence[EvalScore]) -> list[Table]:
    """InferenceX's two summary tables. They show the aggregate's own fields, as we wrote them."""
    tables = []
    for multinode, kind, layout in ((False, "Single", _WORKER), (True, "Multi", _ROLES)):
        columns = {"Task": "task"} | _HEAD | layout | {"Conc": "conc"}
        chosen = [
            ([str(score.raw[key]) for key in columns.values()], score)
            for score in scores
            if score.deployment.is_multinode == multinode
        ]
        headings = list(columns)
        if any(score.deployment.params for _, score in chosen):
            headings.append("Params")
            for labels, score in chosen:
                labels.append(params_name(score.deployment.params or ()))
        chosen.sort(key=lambda pair: [in_number_order(label) for label in pair[0]])
        cells = [
            [marked(_headline(score), score.is_synthetic), *labels, *_details(score)]
            for labels, score in chosen
        ]
        headers = ["Score", *headings, "EM Strict", "EM Flexible", "N (eff)", "Model"]
        tables.append(Table(f"{kind}-Node Eval Results", headers, cells))
    return tables


def verdict_table(verdicts: Iterable[ScoreVerdict]) -> Table:
    """A table of scores against their thresholds, failures first."""
    cells = [
        [
            {"GROUP": "by group", "NOT JUDGED": "not judged"}.get(verdict.status, verdict.status),
            _headline(verdict.score),
            verdict.score.task,
            eval_place(verdict.score),
            percent(verdict.lowest),
            "" if verdict.bar is None else percent(verdict.bar),
            _samples(verdict.score),
        ]
        for verdict in sorted(
            verdicts, key=lambda each: (each.status != "FAIL", _order(each.score))
        )
    ]
    headers = ["Verdict", "Score", "Task", "Point", "Lowest metric", "Threshold", "Samples"]
    return Table("Eval scores", headers, cells)


def score_table(scores: Iterable[EvalScore]) -> Table:
    """Scores that no thresholds could be read for."""
    cells = [
        [_headline(each), each.task, eval_place(each), _samples(each)]
        for each in sorted(scores, key=_order)
    ]
    return Table("Eval scores, not checked", ["Score", "Task", "Point", "Samples"], cells)


def _order(score: EvalScore) -> tuple[str, str]:
    return in_number_order(eval_place(score)), score.task


def _samples(score: EvalScore) -> str:
    if score.samples and score.all_samples:
        return f"{score.samples} of {score.all_samples}"
    return str(score.samples or "")


def _headline(score: EvalScore) -> str:
    return "failed" if score.defects else percent(score.score, score.standard_error)


def _details(score: EvalScore) -> list[str]:
    keys = ("em_strict", "em_flexible")
    others = (percent(score.raw[key], score.raw[f"{key}_se"]) for key in keys)
    return [*others, str(score.samples or ""), score.raw["model"]]
