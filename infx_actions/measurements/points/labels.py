"""Where the labels that a result states disagree with its plan."""

from dataclasses import dataclass

from infx_actions.measurements.points.deployment import Deployment
from infx_actions.measurements.points.values import shown
from infx_actions.planning.params import params_name

# A result must repeat these as planned, if it states them.
PLAIN_LABELS = (
    "model_prefix",
    "framework",
    "precision",
    "spec_decoding",
    "isl",
    "osl",
    "kv_offloading",
    "kv_offload_backend",
    "params",
)


@dataclass(frozen=True, slots=True)
class Contradiction:
    label: str
    stated: object
    planned: object

    def __str__(self) -> str:
        return f"`{self.label}` is {_shown(self.stated)}, planned as {_shown(self.planned)}"


def _shown(value: object) -> str:
    return f"`{params_name(value)}`" if isinstance(value, tuple) else shown(value)


def contradictions(stated: Deployment, planned: Deployment) -> list[Contradiction]:
    """The labels on which a result disagrees with its plan.

    The model's name and the image are left out: a launcher may record a local path for them.
    """
    pairs = [(label, getattr(stated, label), getattr(planned, label)) for label in PLAIN_LABELS]
    if not _is_same_hardware(stated, planned):
        pairs.append(("hw", stated.hardware, planned.hardware))
    # A result that gives no sign of its scenario is only taken to be fixed-length.
    if not stated.workload.has_lengths:
        pairs.append(("scenario_type", stated.scenario, planned.scenario))
    # November's post-processing never calls workers disaggregated that have no decode role.
    if not planned.is_aggregated:
        pairs.append(("disagg", stated.disagg, planned.disagg))
    pairs += _layout_pairs(stated, planned)
    return [
        Contradiction(label, own, wanted)
        for label, own, wanted in pairs
        if own is not None and own != wanted
    ]


def _is_same_hardware(stated: Deployment, planned: Deployment) -> bool:
    """One name may say more than the other, as `h200-lab` does than `h200`."""
    if not (stated.gpu and planned.gpu):
        return True
    shorter, longer = sorted([stated.gpu, planned.gpu], key=len)
    return longer == shorter or longer.startswith(f"{shorter}-")


def _layout_pairs(stated: Deployment, planned: Deployment) -> list[tuple[str, object, object]]:
    if bool(stated.is_multinode) == planned.is_multinode:
        return [
            (label, value, wanted.labels()[label])
            for own, wanted in zip(stated.workers, planned.workers, strict=True)
            for label, value in own.labels().items()
            if value is not None
        ]
    if stated.is_multinode is False and planned.is_aggregated:
        # InferenceX's recipes for aggregated workers call themselves single-node, and set only TP.
        return [("tp", stated.workers[0].tp, planned.workers[0].tp)]
    return [("is_multinode", stated.is_multinode, planned.is_multinode)]
