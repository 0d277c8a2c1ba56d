"""`meta_env.json`, which says what an eval job ran, and the aggregate rows made with it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import schema_faults
from infx_actions.measurements.evals.scores import TaskScores
from infx_actions.measurements.points.provenance import PROVENANCE, Provenance
from infx_actions.measurements.points.synthetic import is_marked_synthetic
from infx_actions.measurements.points.values import flag, whole
from infx_actions.planning.params import PARAMS
from infx_actions.planning.workers import ROLES

METADATA_FILE = "meta_env.json"
# Kept in rows where a job states them, since they tell two deployments apart.
_OPTIONAL_TEXT = ("recipe_fingerprint", "eval_suite", "image", "kv_offloading")
_OPTIONAL_SIZES = tuple(
    role + size
    for role in ("", "prefill_", "decode_")
    for size in ("pp", "dcp_size", "pcp_size", "dwdp_size")
)


@dataclass(frozen=True, slots=True)
class Batch:
    """The concurrencies of a job that evaluates several."""

    requested: tuple[int, ...]
    completed: tuple[int, ...]
    failed: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class EvalMetadata:
    fields: Mapping[str, Any]
    batch: Batch | None
    # Keys without which a row cannot be told from another.
    unstated: tuple[str, ...] = ()


def parse_metadata(data: Any, name: str) -> EvalMetadata:
    remedy = "Its results are not used; fix the launcher and run the job again."
    if faults := schema_faults("eval-metadata", data):
        raise InputError(
            Finding("eval-metadata", "error", name, 1, f"{fault} {remedy}") for _, fault in faults
        )
    lists = [data.get(f"{state}eval_concs") for state in ("", "completed_", "failed_")]
    batched = any(concs is not None for concs in lists)
    batch = Batch(*(tuple(map(int, concs or ())) for concs in lists)) if batched else None
    needed = ("infmax_model_prefix", "hw", "framework", "precision", *(() if batch else ("conc",)))
    return EvalMetadata(
        deployment_fields(data), batch, tuple(key for key in needed if not data.get(key))
    )


def deployment_fields(meta: Mapping[str, Any]) -> dict[str, Any]:
    def size(*keys: str, default: int = 1) -> int:
        return next((n for key in keys if (n := whole(meta.get(key))) is not None), default)

    def word(key: str) -> str:
        return meta.get(key) or "unknown"

    def attention(*keys: str) -> str:
        return next((str(f).lower() for k in keys if (f := flag(meta.get(k))) is not None), "none")

    row: dict[str, Any] = {
        "is_multinode": bool(flag(meta.get("is_multinode"))),
        "model_prefix": word("infmax_model_prefix"),
        "model": word("model"),
        "hw": word("hw").upper(),
        "framework": word("framework").lower(),
        "precision": word("precision").lower(),
        "spec_decoding": word("spec_decoding"),
        "isl": size("isl", default=0),
        "osl": size("osl", default=0),
        "tp": size("tp"),
        "ep": size("ep"),
    }
    for role in ROLES:
        row |= {f"{role}_{key}": size(f"{role}_{key}", key) for key in ("tp", "ep")}
        row[f"{role}_num_workers"] = size(f"{role}_num_workers")
    row |= {"conc": size("conc", default=0), "dp_attention": attention("dp_attention")}
    prefill, decode = (attention(f"{role}_dp_attention", "dp_attention") for role in ROLES)
    row |= {"prefill_dp_attention": prefill, "decode_dp_attention": decode}
    if row["is_multinode"]:
        row["dp_attention"] = prefill if prefill == decode else f"prefill={prefill},decode={decode}"
    row |= {key: meta[key] for key in _OPTIONAL_TEXT if meta.get(key)}
    row |= {key: size(key) for key in _OPTIONAL_SIZES if whole(meta.get(key)) is not None}
    if (disagg := flag(meta.get("disagg"))) is not None:
        row["disagg"] = disagg
    if meta.get(PARAMS):
        row[PARAMS] = meta[PARAMS]
    if provenance := Provenance.stated(meta.get(PROVENANCE)).to_json():
        row[PROVENANCE] = provenance
    if is_marked_synthetic(meta):
        row["synthetic"] = True
    return row


def aggregate_row(deployment: Mapping[str, Any], scores: TaskScores, source: str) -> dict[str, Any]:
    row = {**deployment, "model": scores.model or deployment["model"], "task": scores.task}
    for name in ("em_strict", "em_flexible"):
        row[name], row[f"{name}_se"] = scores.named.get(name, (None, None))
    if scores.is_synthetic:
        row["synthetic"] = True
    headline = next(iter(scores.named), None)
    score, error = scores.named[headline] if headline else (None, None)
    return row | {
        "n_eff": scores.samples,
        "source": source,
        "score": score,
        "score_name": headline,
        "score_se": error,
        "infrastructure_success": scores.failure is None,
        "integration_error": asdict(scores.failure) if scores.failure else None,
        "n_total": scores.all_samples,
        "group": scores.group or None,
        "metrics": dict(scores.metrics),
    }
