"""Which of a machine's GPUs a job's variables leave to its server."""

import re
from collections.abc import Mapping, Sequence

from infx_actions.jobs.machine.devices import Gpu


def visible_gpus(gpus: Sequence[Gpu], environment: Mapping[str, str]) -> list[Gpu]:
    """Each variable chooses among the GPUs that the one before it has left."""
    left = list(gpus)
    for choice in gpu_choices(gpus, environment).values():
        left = _chosen(left, choice)
    return left


def gpu_choices(gpus: Sequence[Gpu], environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that are set and narrow these GPUs, each with its list."""
    # The value of Docker's `--gpus`, where a launcher starts a container.
    devices = re.search(r"device=([\w,-]+)", environment.get("GPUS", ""))
    names = ["CUDA_VISIBLE_DEVICES"]
    if any(gpu.vendor == "AMD" for gpu in gpus):
        hip = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in environment else names[0]
        names = ["ROCR_VISIBLE_DEVICES", hip]
    own = {name: environment[name] for name in names if name in environment}
    return {"GPUS": devices[1]} | own if devices else own


def choices_in(command: str) -> dict[str, str]:
    """The variables that a shell command sets to a plain list of GPUs."""
    return dict(re.findall(r"""\b(\w+_VISIBLE_DEVICES)=["']?([\w,-]+)(?=["'\s;]|$)""", command))


def _chosen(gpus: Sequence[Gpu], choice: str) -> list[Gpu]:
    """An entry is a position or the start of a UUID. As in CUDA, one that fails ends the list."""
    chosen: list[Gpu] = []
    for entry in map(str.strip, choice.lower().split(",")):
        if entry.isdecimal():
            named = list(gpus[int(entry) :][:1])
        else:
            named = [gpu for gpu in gpus if entry and gpu.uuid.lower().startswith(entry)]
        if len(named) != 1 or named[0] in chosen:
            break
        chosen += named
    return chosen
