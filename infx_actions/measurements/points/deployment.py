"""What ran, in one vocabulary for a plan's row and for a result.

A result states only some labels, and fewer the older it is. A label that it does not state is None.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.measurements.points.values import flag, text, whole
from infx_actions.planning.configs.runners import CLUSTER
from infx_actions.planning.job import Job
from infx_actions.planning.params import ParamsKey, params_key, params_name, traffic_key
from infx_actions.planning.workers import ROLES, Worker
from infx_actions.planning.workloads import AGENTIC, FIXED, Workload, length_name, workload_of

Key = tuple[object, ...]

# Each key adds labels to the one before it. A new label goes into the first that it should split.
# The results of one model that were sent the same requests.
WORKLOAD_LABELS = ("model", "scenario", "isl", "osl", "traffic")
# The results that are plotted together.
CURVE_LABELS = (*WORKLOAD_LABELS, "gpu", "framework", "precision", "spec_decoding")
# The results that can be compared over time. The image is left out, since it is often the change.
BASELINE_LABELS = (
    *CURVE_LABELS,
    "disagg",
    "kv_offloading",
    "kv_offload_backend",
    "workers",
    "params",
)
# The results of one run that cannot be told apart by their labels.
POINT_LABELS = (*BASELINE_LABELS, "hardware", "image")
# A deployment whose params were re-tuned still has these.
LABELS_BUT_PARAMS = tuple(label for label in BASELINE_LABELS if label != "params")

# What a key takes a label to be when a result does not state it.
_USUAL = {"spec_decoding": "none", "disagg": False, "kv_offloading": "none"}
_SIZES = ("tp", "ep", "pp", "dcp_size", "pcp_size", "dwdp_size")
_OLD_OFFLOAD = {"on": "dram", "off": "none"}
# A history states each deployment again in every run, so its labels are read only once.
_REMEMBERED = 16_384
_LABEL_FIELDS = (
    *("hw", "infmax_model_prefix", "model_prefix", "model", "framework", "precision", "image"),
    *("spec_decoding", "mtp", "isl", "osl", "disagg", "kv_offloading", "offload_mode"),
)
_WORKER_FIELDS = (*_SIZES, "dp_attention", "num_workers")
# The fields of a result that each hold one label, by whether it ran on several nodes.
_PLAIN_FIELDS = {
    False: (*_LABEL_FIELDS, *_WORKER_FIELDS),
    True: (*_LABEL_FIELDS, *(f"{role}_{name}" for role in ROLES for name in _WORKER_FIELDS)),
}


@dataclass(frozen=True, slots=True)
class Workers:
    """The workers of one role. One node has a single worker, whose role is empty."""

    role: str = ""
    num_workers: int | None = None
    tp: int | None = None
    ep: int | None = None
    pp: int | None = None
    dcp_size: int | None = None
    pcp_size: int | None = None
    dwdp_size: int | None = None
    dp_attention: bool | None = None

    def key(self) -> Key:
        count = 1 if self.num_workers is None else self.num_workers
        sizes = (getattr(self, size) or 1 for size in _SIZES)
        return (self.role, count, *sizes, bool(self.dp_attention))

    def labels(self) -> dict[str, object]:
        """The sizes, under the names that a result gives them, such as `prefill_tp`."""
        prefix = f"{self.role}_" if self.role else ""
        names = (field.name for field in fields(self) if field.name != "role")
        return {prefix + name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        words = []
        for size in _SIZES:
            value = getattr(self, size)
            if value and (size == "tp" or value != 1):
                words.append(f"{size.removesuffix('_size').upper()}{value}")
        if self.dp_attention:
            words.append("DPA")
        return " ".join(words)


@dataclass(frozen=True, slots=True)
class Deployment:
    model_prefix: str | None
    model_name: str | None
    # The runner label without `cluster:`, and the same without its cluster suffix.
    hardware: str | None
    gpu: str | None
    framework: str | None
    precision: str | None
    spec_decoding: str | None
    image: str | None
    scenario: str
    isl: int | None
    osl: int | None
    disagg: bool | None
    kv_offloading: str | None
    kv_offload_backend: str | None
    is_multinode: bool | None
    workers: tuple[Workers, ...]
    params: ParamsKey | None

    @classmethod
    def planned(cls, job: Job, settings: MeasurementSettings) -> "Deployment":
        hardware = _hardware(job.runner)
        return cls(
            model_prefix=_word(job.model_prefix),
            model_name=job.model,
            hardware=hardware,
            gpu=gpu_of(hardware, settings),
            framework=_word(job.framework),
            precision=_word(job.precision),
            spec_decoding=_word(job.spec_decoding),
            image=_image(job.image),
            scenario=job.scenario,
            isl=job.isl or None,
            osl=job.osl or None,
            disagg=job.disagg,
            kv_offloading=_word(job.kv_offloading),
            kv_offload_backend=_backend(job.kv_offload_backend),
            is_multinode=job.is_multinode,
            workers=tuple(map(_planned_workers, job.workers)),
            params=job.params_key or None,
        )

    @classmethod
    def stated(cls, result: Mapping[str, Any], settings: MeasurementSettings) -> "Deployment":
        """What a benchmark result, an eval result or an eval job's metadata says that it ran."""
        multinode = flag(result.get("is_multinode"))
        if multinode is None and "prefill_tp" in result:
            multinode = True
        values = map(result.get, _PLAIN_FIELDS[bool(multinode)])
        return _stated_deployment(
            _stated_scenario(result),
            multinode,
            _backend(result.get("kv_offload_backend")),
            params_key(result) or None,
            tuple(settings.cluster_suffixes),
            *[None if isinstance(value, (dict, list)) else value for value in values],
        )

    @property
    def model(self) -> str | None:
        """The model's prefix, or else its name.

        Harnesses record a served name or a local path, so the prefix is the better witness.
        """
        return self.model_prefix or self.model_name

    @property
    def workload(self) -> Workload:
        return workload_of(self.scenario)

    @property
    def traffic(self) -> ParamsKey:
        """What sets its requests apart from others of their lengths, such as a shared prefix."""
        return traffic_key(self.params or ())

    @property
    def is_aggregated(self) -> bool:
        """Whether it has several nodes whose prefill workers decode too."""
        return bool(self.is_multinode) and self.workers[1].num_workers == 0

    def key(self, labels: Iterable[str]) -> Key:
        """Equal for two deployments that agree on these labels, such as `BASELINE_LABELS`."""
        return _key(self, tuple(labels))

    def on_curve(self, framework_aliases: Mapping[str, str]) -> "Deployment":
        """As the dashboard plots it: a speculative method splits only a fixed-length curve."""
        return replace(
            self,
            framework=framework_aliases.get(self.framework or "", self.framework),
            spec_decoding=self.spec_decoding if self.workload.method_splits_curves else None,
        )

    def curve_key(self, framework_aliases: Mapping[str, str]) -> Key:
        """Equal for the planned points and results of one curve."""
        return self.on_curve(framework_aliases).key(CURVE_LABELS)

    @property
    def curve_name(self) -> str:
        return f"{self.model or 'unknown'} / {self.workload_name} / {self.engine_name}"

    @property
    def engine_name(self) -> str:
        """What tells apart the curves of one model and workload."""
        engine = [self.gpu or "unknown", self.framework or "unknown"]
        if self.spec_decoding and self.spec_decoding != "none":
            engine.append(self.spec_decoding)
        return f"{' '.join(engine)} / {self.precision or 'unknown'}"

    @property
    def workload_name(self) -> str:
        return f"{self._lengths_name} {params_name(self.traffic)}".rstrip()

    @property
    def _lengths_name(self) -> str:
        if self.isl and self.osl:
            return length_name(self.isl, self.osl)
        return self.workload.short_name

    @property
    def layout_name(self) -> str:
        """Such as `TP8 EP8 DPA` or `2P TP4 + 1D TP8`, then the KV offload and the params."""
        if not self.is_multinode:
            name = str(self.workers[0])
        else:
            prefill, decode = self.workers
            readers = 1 if prefill.num_workers is None else prefill.num_workers
            if self.is_aggregated:
                name = f"{readers}x {prefill}"
            else:
                name = f"{readers}P {prefill} + {decode.num_workers or 1}D {decode}"
        if self.kv_offloading not in (None, "none"):
            name += f" KV {'-'.join(filter(None, [self.kv_offloading, self.kv_offload_backend]))}"
        return f"{name} {params_name(self.params)}" if self.params else name

    def name_at(self, conc: int) -> str:
        """A point in a few words, for people. Different points can share it, so it is no key."""
        words = [
            self.model,
            self.precision,
            self.gpu,
            self.framework,
            None if self.spec_decoding == "none" else self.spec_decoding,
            self._lengths_name,
            self.layout_name,
            f"conc {conc}",
        ]
        return " ".join(filter(None, words))


@lru_cache(_REMEMBERED)
def _key(deployment: Deployment, labels: tuple[str, ...]) -> Key:
    def part(label: str) -> object:
        if label == "workers":
            return tuple(workers.key() for workers in deployment.workers)
        value = getattr(deployment, label)
        return _USUAL.get(label) if value is None else value

    return tuple(map(part, labels))


@lru_cache(_REMEMBERED, typed=True)
def _stated_deployment(
    kind: str,
    multinode: bool | None,
    backend: str | None,
    params: ParamsKey | None,
    cluster_suffixes: tuple[str, ...],
    *values: object,
) -> Deployment:
    result = dict(zip(_PLAIN_FIELDS[bool(multinode)], values, strict=True))
    hardware, has_lengths = _hardware(result["hw"]), workload_of(kind).has_lengths
    old_spec = "mtp" if result["mtp"] == "on" else None
    old_offload = _OLD_OFFLOAD.get(text(result["offload_mode"]))
    return Deployment(
        model_prefix=_word(result["infmax_model_prefix"] or result["model_prefix"]),
        model_name=text(result["model"]) or None,
        hardware=hardware,
        gpu=_without_suffixes(hardware, cluster_suffixes),
        framework=_word(result["framework"]),
        precision=_word(result["precision"]),
        spec_decoding=_word(result["spec_decoding"]) or old_spec,
        image=_image(result["image"]),
        scenario=kind,
        isl=(whole(result["isl"]) or None) if has_lengths else None,
        osl=(whole(result["osl"]) or None) if has_lengths else None,
        disagg=flag(result["disagg"]),
        kv_offloading=_word(result["kv_offloading"]) or old_offload,
        kv_offload_backend=backend,
        is_multinode=multinode,
        workers=tuple(_stated_workers(r, result) for r in (ROLES if multinode else ("",))),
        params=params,
    )


def _planned_workers(worker: Worker) -> Workers:
    if not worker.replicas:
        return Workers(worker.role, 0)
    sizes = {size: getattr(worker, size) for size in _SIZES}
    count = worker.replicas if worker.role else None
    return Workers(worker.role, count, dp_attention=worker.dp_attention, **sizes)


def _stated_workers(role: str, result: Mapping[str, Any]) -> Workers:
    prefix = f"{role}_" if role else ""
    count = whole(result.get(f"{prefix}num_workers")) if role else None
    sizes = {size: whole(result.get(prefix + size)) for size in _SIZES}
    # The sizes of a role without workers, or without GPUs, are whatever the launcher filled in.
    if count == 0 or sizes["tp"] == 0:
        return Workers(role, count)
    return Workers(role, count, dp_attention=flag(result.get(f"{prefix}dp_attention")), **sizes)


def _stated_scenario(result: Mapping[str, Any]) -> str:
    if stated := text(result.get("scenario_type")):
        return stated
    # An eval result has no scenario; the launcher of an agentic job gets lengths of 0.
    agentic = whole(result.get("isl")) == 0 if "task" in result else "request_metrics" in result
    return AGENTIC if agentic else FIXED


def _hardware(label: object) -> str | None:
    word = _word(label)
    return word and word.removeprefix(CLUSTER)


def gpu_of(label: str | None, settings: MeasurementSettings) -> str | None:
    """A label's GPU: `cluster:mi355x-amds` is `mi355x`, but `rtx-4090` stays whole."""
    return _without_suffixes(_hardware(label), settings.cluster_suffixes)


def _without_suffixes(hardware: str | None, cluster_suffixes: Collection[str]) -> str | None:
    if not hardware:
        return None
    words = hardware.split("-")
    while len(words) > 1 and words[-1] in cluster_suffixes:
        words.pop()
    return "-".join(words)


def _image(value: object) -> str | None:
    """Enroot writes `#` after the registry."""
    return text(value).replace("#", "/") or None


def _backend(value: object) -> str | None:
    name = text(value) or text(dig(value, "name"))
    return None if name in ("", "none") else name


def _word(value: object) -> str | None:
    word = text(value).strip().lower()
    return None if word in ("", "unknown") else word
