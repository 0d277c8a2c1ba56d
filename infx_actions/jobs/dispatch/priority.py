"""A job's priority, from the weights of either priority file format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from infx_actions.core.project import Project
from infx_actions.core.schemas import validated
from infx_actions.jobs.dispatch.settings import DispatchSettings
from infx_actions.planning.gate.labels import among
from infx_actions.planning.job import Job

CRITERIA = ("patchwork", "checklist-complete")
EQUAL_WEIGHTS: Mapping[str, Any] = {"base-score": 1}


@dataclass(frozen=True, slots=True)
class Priorities:
    """The weights, and the facts about a run that they depend on."""

    weights: Mapping[str, Any]
    event: str = ""
    labels: Collection[str] = ()
    criteria: Collection[str] = ()

    def of(self, job: Job) -> str:
        """The job's priority, to three decimals, half up."""
        fixed = self._patchwork_score()
        terms = self._terms(job) if fixed is None else [_exact(fixed)]
        # Adding zero turns -0.000 into 0.000.
        return str(sum(terms, Decimal()).quantize(Decimal("0.001"), ROUND_HALF_UP) + 0)

    @property
    def skips_queue(self) -> bool:
        rule = self._rule("skip-queue")
        return bool(rule and among([rule["name"]], self.labels))

    def _rule(self, name: str) -> Mapping[str, Any]:
        return self.weights.get("labels", {}).get(name) or {}

    def _applies(self, name: str) -> bool:
        rule = self._rule(name)
        asked = name in self.criteria or among(rule.get("names", ()), self.labels)
        return bool(asked) and not among(rule.get("waived-by", ()), self.labels)

    def _patchwork_score(self) -> float | None:
        score = self.weights.get("patchwork-score", self._rule("patchwork").get("score"))
        return score if self._applies("patchwork") else None

    def _terms(self, job: Job) -> list[Decimal]:
        by = self.weights.get("adjustments", {})
        checklist = by.get("checklist-complete", self._rule("checklist-complete").get("adjustment"))
        frameworks = by.get("framework-prefix", {}).items()
        terms = [
            self.weights["base-score"],
            by.get("event", {}).get(self.event),
            job.is_multinode and by.get("multi-node"),
            job.workload.is_timed and by.get("agentic"),
            job.is_eval and by.get("eval-only"),
            by.get("precision", {}).get(job.precision),
            by.get("spec-decoding", {}).get(job.spec_decoding),
            by.get("model-prefix", {}).get(job.model_prefix),
            next((v for k, v in frameworks if f"{job.framework}-".startswith(f"{k}-")), None),
            self._applies("checklist-complete") and checklist,
        ]
        nodes = _exact(by.get("additional-node", 0)) * ((job.node_count or 1) - 1)
        return [*(_exact(term) for term in terms if term), nodes]


def _exact(number: float) -> Decimal:
    return Decimal(str(number))


def read_weights(project: Project, settings: DispatchSettings) -> Mapping[str, Any]:
    """The weights of the priority file.

    The file is optional, unless a scheduler depends on it or the settings name it.
    """
    named = "priority-file" in (project.settings.written.get("dispatch") or {})
    if not (named or settings.scheduler) and project.read(settings.priority_file) is None:
        return EQUAL_WEIGHTS
    weights: Mapping[str, Any] = validated("ci-priority", project.load(settings.priority_file))
    return weights
