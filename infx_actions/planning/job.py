"""A job: the one type that goes from expansion to result. Each stage's subclass adds to it."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from infx_actions.planning.aim import Aim, ConcSearch
from infx_actions.planning.goals import Goal
from infx_actions.planning.params import PARAMS, ParamsKey, params_key
from infx_actions.planning.rows import (
    EVAL_FIELDS,
    FINGERPRINT,
    POINT_FIELDS,
    Row,
    canonical,
    without,
)
from infx_actions.planning.serving import Serving
from infx_actions.planning.workers import ROLES, Worker
from infx_actions.planning.workloads import FIXED, WORKLOADS, Workload, length_name

_Value = TypeVar("_Value")
_NOT_OF_A_SHAPE = POINT_FIELDS | EVAL_FIELDS


class _Stored(Generic[_Value]):
    """An attribute that stands in the job's row. The schema has checked its type."""

    def __init__(self, name: str, default: _Value) -> None:
        self._name, self._default = name, default

    def __get__(self, job: "Job", owner: type) -> _Value:
        value: _Value = job.row.get(self._name, self._default)
        return value


# Never changed in place, but not frozen: planning makes thousands, and that would slow it.
@dataclass(slots=True)
class Job:
    """One call of a launcher."""

    # The stored form. InferenceX's tools read it and fingerprints hash it, so it is kept exactly.
    row: Row
    # Empty if the job was read from a plan without its project: see `plan/config_keys.py`.
    config_key: str = field(default="", kw_only=True)
    # From its config. It is no label of a result, so the row does not hold it.
    serving: Serving = field(default=Serving(), kw_only=True)
    # From its item, and no label either.
    aim: Aim = field(default=Aim(), kw_only=True)

    image = _Stored("image", "")
    model = _Stored("model", "")
    model_prefix = _Stored("model-prefix", "")
    precision = _Stored("precision", "")
    framework = _Stored("framework", "")
    runner = _Stored("runner", "")
    exp_name = _Stored("exp-name", "")
    spec_decoding = _Stored("spec-decoding", "none")
    fingerprint = _Stored(FINGERPRINT, "")
    recipe = _Stored("srt-recipe", "")
    eval_recipe = _Stored("eval-srt-recipe", "")
    params = _Stored[Mapping[str, Any]](PARAMS, {})

    scenario = _Stored("scenario-type", FIXED)
    # Each of these is 0 or empty where the workload has none.
    isl = _Stored("isl", 0)
    osl = _Stored("osl", 0)
    max_model_len = _Stored("max-model-len", 0)
    seconds = _Stored("duration", 0)
    video_spec = _Stored("spec", "")
    video_set = _Stored("set", "")

    disagg = _Stored("disagg", False)
    node_count = _Stored[int | None]("node-count", None)
    kv_offloading = _Stored("kv-offloading", "none")
    dram_gb = _Stored("total-cpu-dram-gb", 0)
    measures_power = _Stored("power", False)

    # The job scores answers. Unless it is an eval alone, it benchmarks too.
    runs_eval = _Stored("run-eval", False)
    is_eval = _Stored("eval-only", False)
    eval_framework = _Stored("eval-framework", "")
    eval_suite = _Stored("eval-suite", "")

    @property
    def evaluates(self) -> bool:
        return self.is_eval or self.runs_eval

    @property
    def goals(self) -> tuple[Goal, ...]:
        return () if self.is_eval else self.aim.goals

    @property
    def search(self) -> ConcSearch | None:
        """A search's row has its highest concurrency. At any other, the job is a plain point."""
        search = self.aim.search
        return (
            search if search and not self.is_eval and self.concurrencies == [search.end] else None
        )

    @property
    def workload(self) -> Workload:
        return WORKLOADS[self.row.get("scenario-type", FIXED)]

    @property
    def workload_name(self) -> str:
        """`1k1k`, `8k1k`, `<isl>_<osl>`, `agentic` or `video`: the job's bucket in a plan."""
        workload = self.workload
        return length_name(self.isl, self.osl) if workload.has_lengths else workload.short_name

    @property
    def concurrencies(self) -> list[int]:
        value = self.row.get("conc-list") or self.row["conc"]
        return value if isinstance(value, list) else [value]

    @property
    def eval_concurrencies(self) -> list[int]:
        """The concurrencies at which an eval is scored."""
        if "eval-conc" in self.row and not self.row.get("eval-all-concs"):
            return [self.row["eval-conc"]]
        return sorted(set(self.concurrencies))

    @property
    def kv_offload_backend(self) -> str:
        """The name of the offload backend; empty without offload."""
        name: str = (self.row.get("kv-offload-backend") or {}).get("name", "")
        return name

    @property
    def params_key(self) -> ParamsKey:
        return params_key(self.row)

    @property
    def is_multinode(self) -> bool:
        return "prefill" in self.row

    @property
    def workers(self) -> tuple[Worker, ...]:
        """One on a single node; prefill and decode on several."""
        if self.is_multinode:
            return tuple(Worker.from_json(self.row[role], role) for role in ROLES)
        return (Worker.from_json(self.row),)

    @property
    def gpu_count(self) -> int:
        """The GPUs that the whole job holds."""
        return sum(worker.all_gpus for worker in self.workers)

    @property
    def parallelism(self) -> Hashable:
        """Equal for jobs of one topology."""
        return tuple((w.replicas, *w.sizes.values(), w.dp_attention) for w in self.workers)

    @property
    def topology(self) -> str:
        """A short name such as `TP8 EP8 DPA` or `2P TP4 + 1D TP8`, for people."""
        if not self.is_multinode:
            [worker] = self.workers
            return str(worker) if self.workload.makes_tokens else f"{worker.gpus} GPU"
        prefill, decode = self.workers
        if not decode.replicas:
            return f"{prefill.replicas}x {prefill}"
        return f"{prefill.replicas}P {prefill} + {decode.replicas}D {decode}"

    @property
    def shape(self) -> str:
        """Equal for jobs that run the same deployment, whatever their concurrency or evals."""
        return canonical(without(self.row, _NOT_OF_A_SHAPE))

    def with_fields(self, fields: Row, drop: Collection[str] = ()) -> Self:
        """A copy whose row lacks the fields in `drop`, and then has these."""
        return replace(self, row=without(self.row, drop) | fields)

    def at(self, concurrencies: list[int]) -> Self:
        """A copy that runs only these concurrencies. A job of one point takes one."""
        name = "conc-list" if "conc-list" in self.row else "conc"
        value = concurrencies if isinstance(self.row[name], list) else concurrencies[0]
        return self.with_fields({name: value})

    def as_eval(self) -> Self:
        """A copy that scores answers and does not benchmark."""
        return self.with_fields({"run-eval": True, "eval-only": True})
