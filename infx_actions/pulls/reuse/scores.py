"""A run's scores against today's thresholds, which may not be those that it passed."""

from collections.abc import Iterable
from dataclasses import replace

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.measurements.evals.judge import ScoreVerdict, judge
from infx_actions.measurements.evals.thresholds import project_thresholds
from infx_actions.measurements.points.defects import Defect
from infx_actions.measurements.points.eval_score import EvalScore


def judged_today(scores: list[EvalScore], projects: Iterable[Project]) -> list[EvalScore]:
    """The scores, with a defect for each that is below the threshold of any of the projects.

    One readable thresholds file will do, since a change may add, move or repair it.
    """
    bars = []
    faults: list[Finding] = []
    for project in projects if scores else ():
        try:
            bars.append(project_thresholds(project))
        except InputError as error:
            faults += error.findings
    if faults and not bars:
        sentence = f"Its score cannot be judged. `{faults[0].file}`: {faults[0].message}"
        return [_with_defect(score, Defect("no-thresholds", sentence)) for score in scores]
    for thresholds in bars:
        scores = [_marked(verdict) for verdict in judge(scores, thresholds).verdicts]
    return scores


def _marked(verdict: ScoreVerdict) -> EvalScore:
    if verdict.status != "FAIL" or verdict.lowest is None:
        return verdict.score
    sentence = f"It scored {verdict.lowest:.4g}, below {verdict.threshold.value}."
    return _with_defect(verdict.score, Defect("below-threshold", sentence))


def _with_defect(score: EvalScore, defect: Defect) -> EvalScore:
    return replace(score, defects=(*score.defects, defect))
