"""Where a recipe contradicts the row that its results are labelled by."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.roles import SIZE_ARGUMENTS, Role, read_role, whole_number
from infx_actions.planning.recipes.tree import Variant
from infx_actions.planning.workers import Worker

_POINT_VARIABLES = {
    "CONC": "conc",
    "KV_OFFLOADING": "kv-offloading",
    "TOTAL_CPU_DRAM_GB": "total-cpu-dram-gb",
}


class Conflict(NamedTuple):
    what: str
    in_recipe: object
    in_config: object

    def of_role(self, name: str) -> "Conflict":
        return self if name == "agg" else self._replace(what=f"{name} {self.what}")


def identity_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """Conflicts of image or model. A bare name is an alias that only the launcher resolves."""
    for keys in (("model", "container"), ("identity", "container", "image")):
        image = dig(recipe, *keys)
        if _is_name(image) and not _same_image(image, job.image):
            yield Conflict(".".join(keys), image, job.image)
    # The frontend may run another program, but not another build of the same image.
    image = dig(recipe, "frontend", "container_image")
    same_program = _is_name(image) and _parts(image)[0] == _parts(job.image)[0]
    if same_program and not _same_image(image, job.image):
        yield Conflict("frontend.container_image", image, job.image)
    for keys in (("model", "path"), ("identity", "model", "repo")):
        model = dig(recipe, *keys)
        if _is_name(model) and model.removeprefix("hf:").lower() != job.model.lower():
            yield Conflict(".".join(keys), model, job.model)


def deployment_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """The point, lengths, workers, parallelism and nodes."""
    yield from _variant_conflicts(recipe, job)
    for field, planned in (("isl", job.isl), ("osl", job.osl)):
        written = dig(recipe, "benchmark", field) or dig(recipe, "benchmark", "env", field.upper())
        if planned and whole_number(written) not in (None, planned):
            yield Conflict(field, written, planned)
    for name, worker in _workers(job).items():
        role = read_role(recipe, name)
        for conflict in _switch_conflicts(role, worker, job):
            yield conflict.of_role(name)
        for conflict in _node_conflicts(role, worker, name):
            yield conflict.of_role(name)


def gpu_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """Multi-node roles that take other GPUs than the config's sizes multiply to."""
    for name, worker in _workers(job).items() if job.is_multinode else ():
        role = read_role(recipe, name)
        gpus = role.gpus or (_ranks(role, job) or 0) * (role.size("pp") or 1)
        # A fixed-length result has its GPUs in its name, and `tp: 1, ep: 8` is a way to say DEP8.
        is_dep = (
            job.workload.has_lengths
            and worker.tp == 1
            and worker.dp_attention
            and worker.ep == gpus
        )
        # A conflict of sizes or workers is reported as that.
        if not gpus or is_dep or any(_size_conflicts(role, worker)):
            continue
        workers = role.workers or (1 if _counts_replicas(role, worker) else worker.replicas)
        labelled = worker.all_gpus
        if workers * gpus != labelled:
            yield Conflict("GPUs", workers * gpus, labelled).of_role(name)


def context_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """Servers that take shorter sequences than the row sends. A prefill worker makes no output."""
    for name in _workers(job) if job.workload.has_lengths else ():
        needed = job.isl if name == "prefill" else job.isl + job.osl
        context = read_role(recipe, name).context
        if context and context < needed:
            yield Conflict("max-model-len", context, needed).of_role(name)


def offload_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """Offload under a label of none. There are too many ways to offload to judge the reverse."""
    # The client refuses another mode than the row's backend implies, once the servers are up.
    # On one node this variable chooses the variant, and is compared there.
    forced = dig(recipe, "benchmark", "env", "KV_OFFLOADING")
    if job.is_multinode and job.workload.is_timed and forced not in (None, job.kv_offloading):
        yield Conflict("KV_OFFLOADING", forced, job.kv_offloading)
    for name in _workers(job) if job.workload.is_timed and job.kv_offloading == "none" else ():
        if offload := read_role(recipe, name).offload:
            yield Conflict("kv-offloading", offload, "none").of_role(name)


def unlisted_concurrencies(recipe: dict[str, Any], job: Job) -> list[int]:
    """The row's concurrencies that a recipe with a list of its own would not run."""
    stated = re.findall(r"[0-9]+", str(dig(recipe, "benchmark", "concurrencies") or ""))
    return [value for value in job.concurrencies if stated and str(value) not in stated]


def variants_for(variants: list[Variant], job: Job) -> list[Variant]:
    """Of the variants that a reference selects, those that fit a row."""
    if len(variants) < 2 or job.is_multinode:
        return variants
    fitting = [v for v in variants if not any(_variant_conflicts(v.data, job))]
    # Recipes often leave these two unsaid, so they only break ties.
    same_dp = [
        v for v in fitting if read_role(v.data, "agg").uses_dp == job.workers[0].dp_attention
    ]
    fitting = same_dp or fitting
    speculates = job.spec_decoding != "none"
    return [v for v in fitting if read_role(v.data, "agg").speculates == speculates] or fitting


def _workers(job: Job) -> dict[str, Worker]:
    """By the name of the recipe's role that each runs as."""
    first, *others = job.workers
    if others and others[0].replicas:
        return {worker.role: worker for worker in job.workers}
    return {"agg": first} if job.workload.makes_tokens else {}


def _variant_conflicts(recipe: dict[str, Any], job: Job) -> Iterator[Conflict]:
    """What a variant is chosen by. Adding to this would change the fingerprints of stored rows."""
    if not job.is_multinode:
        for variable, field in _POINT_VARIABLES.items():
            stated = dig(recipe, "benchmark", "env", variable)
            if stated is not None and field in job.row and str(stated) != str(job.row[field]):
                yield Conflict(variable, stated, job.row[field])
    for name, worker in _workers(job).items():
        for conflict in _size_conflicts(read_role(recipe, name), worker):
            yield conflict.of_role(name)


def _size_conflicts(role: Role, worker: Worker) -> Iterator[Conflict]:
    for field in SIZE_ARGUMENTS:
        stated, wanted = role.size(field), worker.sizes[field]
        if not stated or stated == wanted:
            continue
        # vLLM writes TP8 with DP attention as 8 replicas of TP1; SGLang counts PCP ranks in TP.
        equivalents = (stated * role.replicas, stated / worker.pcp_size)
        if field != "tp" or wanted not in equivalents:
            yield Conflict(field, stated, wanted)
    if worker.role:
        if role.workers and worker.replicas not in (
            role.workers,
            role.workers * role.replicas,
        ):
            yield Conflict("num-worker", role.workers, worker.replicas)
    elif role.gpus and role.gpus != worker.gpus:
        yield Conflict("GPUs", role.gpus, worker.gpus)


def _ranks(role: Role, job: Job) -> int | None:
    """The GPUs of one pipeline stage. vLLM's replicas add to them; other engines' are within TP."""
    tp = role.size("tp")
    return tp * role.replicas if tp and _is_vllm(job) else tp


def _is_vllm(job: Job) -> bool:
    return "vllm" in job.framework


def _counts_replicas(role: Role, worker: Worker) -> bool:
    """Whether the config calls each of a worker's replicas a worker."""
    return role.replicas > 1 and worker.replicas == (role.workers or 1) * role.replicas


def _switch_conflicts(role: Role, worker: Worker, job: Job) -> Iterator[Conflict]:
    """A switch that is not written is off, provided that the recipe has the engine's arguments."""
    ranks = _ranks(role, job)
    if not ranks or ranks == 1:
        return
    # vLLM has no switch for DP attention and no size for EP: both follow from its ranks.
    dp_attention = role.uses_dp if _is_vllm(job) else role.switches_on_dp_attention
    if dp_attention != worker.dp_attention and not _counts_replicas(role, worker):
        yield Conflict("dp-attn", str(dp_attention).lower(), str(worker.dp_attention).lower())
    if _is_vllm(job) and not role.size("ep"):
        ep = ranks if role.arguments.get("enable-expert-parallel") else 1
        # Some configs count the experts' ranks over all pipeline stages.
        if worker.ep != ep and (ep == 1 or worker.ep != ep * worker.pp):
            yield Conflict("ep", ep, worker.ep)


def _node_conflicts(role: Role, worker: Worker, name: str) -> Iterator[Conflict]:
    variable = "DECODE_NODES" if name == "decode" else "PREFILL_NODES"
    for setting in worker.settings:
        key, _, value = setting.partition("=")
        if key == variable and role.nodes and whole_number(value) not in (None, role.nodes):
            yield Conflict("nodes", role.nodes, value)


def _is_name(value: Any) -> bool:
    if not isinstance(value, str) or value.startswith(("/", "$", "@", ".")):
        return False
    return ("/" in value or "#" in value) and not value.endswith(".sqsh")


def _parts(image: str) -> tuple[str, str, str]:
    """(repository, tag, digest). Enroot writes the first `/` as `#`."""
    name, _, digest = image.replace("#", "/").removeprefix("docker.io/").partition("@")
    repository, _, tag = name.rpartition(":") if ":" in name.rpartition("/")[2] else (name, "", "")
    return repository, tag, digest


def _same_image(first: str, second: str) -> bool:
    pairs = list(zip(_parts(first), _parts(second), strict=True))
    if all(pairs[2]):
        return pairs[2][0] == pairs[2][1]
    return all(one == other for one, other in pairs[:2])
