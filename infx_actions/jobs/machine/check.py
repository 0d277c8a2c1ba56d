"""The check before a job: the GPUs that its label promises are there, and nobody is using them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import monotonic, sleep

from infx_actions.core.errors import InputError
from infx_actions.core.text import listing, plural, shorten
from infx_actions.jobs.machine.devices import Gpu, list_gpus
from infx_actions.jobs.machine.labels import fits_label
from infx_actions.jobs.machine.visible import gpu_choices, visible_gpus

POLL_SECONDS = 1.0
# An earlier job's server may still be ending. The wait goes on for as long as memory is freed.
PATIENCE_SECONDS = 10.0
LONGEST_WAIT_SECONDS = 15 * 60
# A driver and a desktop hold some memory of an idle GPU: up to this much, and this share more.
IDLE_MIB, IDLE_SHARE = 1024, 0.02
IDLE_PERCENT = 10
# No program computes with less. A driver that is just starting shows a load with nothing held.
CONTEXT_MIB = 100
# They stay on a GPU for good, and compute nothing of their own.
_SERVICES = re.compile(r"nvidia-cuda-mps|nv-hostengine|dcgm|gnome-remote-desktop|Xorg|Xwayland")
_ELSEWHERE = "If the server runs elsewhere, set `dispatch.check-machine: false`."


@dataclass(frozen=True, slots=True)
class GpuNeed:
    """What a job expects of its machine."""

    label: str
    count: int
    # The label's `gpus-per-node`, if the runners file gives one.
    per_node: int | None = None


def free_gpus(need: GpuNeed, environment: Mapping[str, str]) -> list[Gpu]:
    """The idle GPUs that the job may take, or an `InputError`. Empty if the machine shows none."""
    started = last_freed = monotonic()
    least_held = None
    while present := list_gpus(environment):
        gpus = _promised_gpus(need, present, environment)
        uses = [f"GPU {gpu.index} {use}" for gpu in gpus if (use := use_of(gpu))]
        if not uses:
            return gpus
        now, held = monotonic(), sum(gpu.used_mib or 0 for gpu in gpus)
        if least_held is None or held < least_held:
            least_held, last_freed = held, now
        if now - last_freed >= PATIENCE_SECONDS or now - started >= LONGEST_WAIT_SECONDS:
            raise _in_use(uses, gpus[0])
        sleep(POLL_SECONDS)
    return []


def use_of(gpu: Gpu) -> str:
    """How some process is using it, such as `holds 40,000 MiB`. Empty if it is idle."""
    processes = [each for each in gpu.processes if not _SERVICES.search(each)]
    is_filled = (gpu.used_mib or 0) > IDLE_MIB + IDLE_SHARE * (gpu.memory_mib or 0)
    has_context = gpu.used_mib is None or gpu.used_mib >= CONTEXT_MIB
    is_working = has_context and (gpu.busy_percent or 0) > IDLE_PERCENT
    if not (processes or is_filled or is_working):
        return ""
    signs = [
        processes and f"runs {listing((f'`{shorten(each)}`' for each in processes), 3)}",
        gpu.used_mib and f"holds {gpu.used_mib:,} MiB",
        gpu.busy_percent and f"is {gpu.busy_percent}% busy",
    ]
    return listing(filter(None, signs))


def of_label(gpus: Sequence[Gpu], label: str) -> list[Gpu]:
    """Those of the label's model, which leaves out a card for the screen. Raises if none is."""
    fitting = [gpu for gpu in gpus if fits_label(gpu, label)]
    if gpus and not fitting:
        raise _other_gpus(
            f"The label `{label}` names another GPU than this machine's "
            f"{listing(sorted({f'`{gpu.model}`' for gpu in gpus}))}, so the results would be "
            "mislabelled. Correct the config's `runner`, or the runner's labels."
        )
    return fitting


def no_gpu(tool: str, label: str) -> InputError:
    """The finding that the machine has no GPU.

    For a server that would fail, or fall back to the CPU under a GPU's label.
    """
    return _other_gpus(
        f"The label `{label}` names a GPU, and `{tool}` finds none. Run it to see why."
    )


def _promised_gpus(
    need: GpuNeed, present: Sequence[Gpu], environment: Mapping[str, str]
) -> list[Gpu]:
    gpus = of_label(visible_gpus(present, environment), need.label)
    in_node = len({gpu.index for gpu in present if fits_label(gpu, need.label)})
    if in_node < (need.per_node or 0):
        raise _other_gpus(
            f"The label `{need.label}` promises {need.per_node} GPUs, and this machine shows "
            f"{in_node}. Find the missing ones, or correct `gpus-per-node` in the runners file."
        )
    if len(gpus) < need.count:
        choices = [f"`{name}={value}`" for name, value in gpu_choices(present, environment).items()]
        limit = f"{listing(choices)} leaves it" if choices else "this machine shows"
        raise _other_gpus(
            f"The job needs {plural(need.count, 'GPU')} of `{need.label}`, and {limit} "
            f"{len(gpus)}. Give it more, or choose a smaller layout."
        )
    return gpus


def _in_use(uses: Sequence[str], gpu: Gpu) -> InputError:
    variable = "ROCR_VISIBLE_DEVICES" if gpu.vendor == "AMD" else "CUDA_VISIBLE_DEVICES"
    message = (
        f"Another process is using the job's GPUs, and would spoil its figures: {'; '.join(uses)}. "
        f"End that process, or give this runner GPUs of its own in `{variable}`. If it is the "
        "server that you want to measure, give its `url`."
    )
    return InputError.at("gpu-in-use", "", 0, message)


def _other_gpus(message: str) -> InputError:
    return InputError.at("other-gpus", "", 0, f"{message} {_ELSEWHERE}")
