"""This machine's GPUs, as NVIDIA's and AMD's own tools list them. Nothing else asks a device."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from infx_actions.core.document import dig

# Without persistence mode a driver takes seconds to start. With a broken GPU it never answers.
TOOL_SECONDS = 30
_NVIDIA_FIELDS = (
    "index,uuid,driver_version,memory.total,memory.used,utilization.gpu,mig.mode.current,name"
)


@dataclass(frozen=True, slots=True)
class Gpu:
    """One GPU, or one MIG instance, at one moment. A figure is None if the tool withholds it."""

    vendor: Literal["NVIDIA", "AMD"]
    # The number that its vendor's tool shows.
    index: int
    uuid: str
    model: str
    driver: str
    memory_mib: int | None = None
    used_mib: int | None = None
    busy_percent: int | None = None
    # Such as `python3 (pid 4242)`. In a container the list is often empty, whatever runs.
    processes: tuple[str, ...] = ()
    # Such as `1g.10gb`.
    mig_profile: str = ""


class EnergyCounters(NamedTuple):
    # The joules so far, by the GPU's index. A GPU whose counter cannot be read is left out.
    read: Callable[[], Mapping[int, float]]
    # How often it is worth reading.
    period_seconds: float


def list_gpus(environment: Mapping[str, str]) -> list[Gpu]:
    """The machine's GPUs, as CUDA or HIP numbers them. Empty if no tool finds any."""
    return _nvidia_smi(environment) or _amd_smi(environment) or _rocm_smi(environment)


def installed_tool(environment: Mapping[str, str]) -> str:
    """The name of a vendor's tool on this machine, or nothing."""
    tools = ("nvidia-smi", "amd-smi", "rocm-smi")
    return next((name for name in tools if shutil.which(name, path=environment.get("PATH"))), "")


def tool_output(environment: Mapping[str, str], *command: str) -> str:
    """What a program prints, even if it fails, as nvidia-smi does when one GPU of eight is lost."""
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=TOOL_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


@contextmanager
def energy_counters(
    gpus: Sequence[Gpu], environment: Mapping[str, str]
) -> Iterator[EnergyCounters]:
    """A MIG instance has none: the whole GPU's counter includes its neighbours' work."""
    whole = [gpu for gpu in gpus if not gpu.mig_profile]
    if not whole:
        yield EnergyCounters(dict, TOOL_SECONDS)
    elif whole[0].vendor == "AMD":
        # Each reading starts a Python program.
        yield EnergyCounters(lambda: _amd_joules(environment), period_seconds=2)
    else:
        with _nvml_joules(whole) as read:
            yield EnergyCounters(read, period_seconds=0.1)


@contextmanager
def _nvml_joules(gpus: Sequence[Gpu]) -> Iterator[Callable[[], dict[int, float]]]:
    """nvidia-smi does not show the counter, which GPUs have since Volta."""
    import pynvml

    handles: dict[int, object] = {}

    def read() -> dict[int, float]:
        with suppress(pynvml.NVMLError):
            millijoules = pynvml.nvmlDeviceGetTotalEnergyConsumption
            return {index: millijoules(handle) / 1000 for index, handle in handles.items()}
        return {}

    with ExitStack() as ending:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            ending.enter_context(suppress(pynvml.NVMLError))
            ending.callback(pynvml.nvmlShutdown)
            handles |= {gpu.index: pynvml.nvmlDeviceGetHandleByUUID(gpu.uuid) for gpu in gpus}
        yield read


def _amd_joules(environment: Mapping[str, str]) -> dict[int, float]:
    if records := _amd_records(environment, "metric", "--energy"):
        path = ("energy", "total_energy_consumption")
        joules = {index: _figure(dig(record, *path)) for index, record in records.items()}
        return {index: counter for index, counter in joules.items() if counter}
    cards = _rocm_cards(_rocm_json(environment, "--showenergycounter"))
    microjoules = {n: _figure(card.get("accumulated energy (uj)")) for n, card in cards.items()}
    return {index: counter / 1e6 for index, counter in microjoules.items() if counter}


def _nvidia_smi(environment: Mapping[str, str]) -> list[Gpu]:
    listed = _nvidia_table(environment, "gpu", _NVIDIA_FIELDS)
    if not listed:
        return []
    apps = _nvidia_table(environment, "compute-apps", "gpu_uuid,pid,process_name")
    gpus = []
    for index, uuid, driver, total, used, busy, mig_mode, model in listed:
        if (number := _figure(index)) is not None:
            processes = tuple(f"{name} (pid {pid})" for on, pid, name in apps if on == uuid)
            figures = _figure(total), _figure(used), _figure(busy)
            gpu = Gpu("NVIDIA", number, uuid, model, driver, *figures, processes)
            gpus += _mig_instances(gpu, environment) if mig_mode == "Enabled" else [gpu]
    return gpus


def _nvidia_table(environment: Mapping[str, str], kind: str, fields: str) -> list[list[str]]:
    query = f"--query-{kind}={fields}"
    printed = tool_output(environment, "nvidia-smi", query, "--format=csv,noheader,nounits")
    # Nothing is quoted, so the name, which may hold a comma, is asked for last.
    commas = fields.count(",")
    rows = (line.split(",", commas) for line in printed.splitlines())
    return [[cell.strip() for cell in row] for row in rows if len(row) > commas]


def _mig_instances(parent: Gpu, environment: Mapping[str, str]) -> list[Gpu]:
    """They have no load: the tool counts memory and processes for the whole GPU."""
    below = tool_output(environment, "nvidia-smi", "-L").partition(f"{parent.uuid})")[2]
    found = re.findall(r"MIG (\S+) +Device +\d+: \(UUID: ([^)]+)\)", below.partition("\nGPU ")[0])
    whole = Gpu("NVIDIA", parent.index, parent.uuid, parent.model, parent.driver)
    return [
        replace(whole, uuid=uuid, model=f"{parent.model} MIG {profile}", mig_profile=profile)
        for profile, uuid in found
    ]


def _amd_smi(environment: Mapping[str, str]) -> list[Gpu]:
    static = _amd_records(environment, "static", "--asic", "--driver")
    if not static:
        return []
    metrics = _amd_records(environment, "metric", "--usage", "--mem-usage")
    nodes = _amd_records(environment, "list")
    gpus = [
        Gpu(
            "AMD",
            index,
            _amd_uuid(dig(record, "asic", "asic_serial")),
            _name(dig(record, "asic", "market_name")),
            _name(dig(record, "driver", "version")),
            memory_mib=_figure(dig(metrics.get(index), "mem_usage", "total_vram")),
            used_mib=_figure(dig(metrics.get(index), "mem_usage", "used_vram")),
            busy_percent=_figure(dig(metrics.get(index), "usage", "gfx_activity")),
        )
        for index, record in static.items()
    ]
    # HIP numbers GPUs by their nodes in the kernel's driver, and the tools by their PCI addresses.
    return sorted(gpus, key=lambda gpu: _figure(dig(nodes.get(gpu.index), "node_id")) or 0)


def _amd_records(environment: Mapping[str, str], *arguments: str) -> dict[int, Any]:
    """By the GPU's number. ROCm 6 prints a list, and ROCm 7 puts that under `gpu_data`."""
    printed = _json_in(tool_output(environment, "amd-smi", *arguments, "--json"))
    records = printed.get("gpu_data", [printed]) if isinstance(printed, dict) else printed
    listed = records if isinstance(records, list) else []
    return {index: each for each in listed if isinstance(index := dig(each, "gpu"), int)}


def _rocm_smi(environment: Mapping[str, str]) -> list[Gpu]:
    shown = "--showproductname --showuniqueid --showdriverversion --showuse --showmeminfo vram"
    printed = _rocm_json(environment, *shown.split())
    cards = _rocm_cards(printed)
    gpus = [
        Gpu(
            "AMD",
            index,
            _amd_uuid(card.get("unique id")),
            _name(card.get("card series")),
            _name(dig(printed, "system", "Driver version")),
            memory_mib=_mebibytes(card.get("vram total memory (b)")),
            used_mib=_mebibytes(card.get("vram total used memory (b)")),
            busy_percent=_figure(card.get("gpu use (%)")),
        )
        for index, card in cards.items()
    ]
    return sorted(gpus, key=lambda gpu: _figure(cards[gpu.index].get("node id")) or 0)


def _rocm_json(environment: Mapping[str, str], *arguments: str) -> Any:
    return _json_in(tool_output(environment, "rocm-smi", *arguments, "--json"))


def _rocm_cards(printed: Any) -> dict[int, dict[str, Any]]:
    return {
        # Releases differ in their capitals.
        int(key.removeprefix("card")): {name.lower(): value for name, value in card.items()}
        for key, card in (printed.items() if isinstance(printed, dict) else ())
        if re.fullmatch(r"card[0-9]{1,9}", key) and isinstance(card, dict)
    }


def _json_in(printed: str) -> Any:
    """AMD's tools print their warnings around the JSON. An empty list if there is none."""
    start = re.search(r"(?m)^[\[{]", printed)
    try:
        return json.JSONDecoder().raw_decode(printed, start.start())[0] if start else []
    except (RecursionError, ValueError):
        return []


def _amd_uuid(serial: object) -> str:
    """As ROCR_VISIBLE_DEVICES names the GPU."""
    return f"GPU-{digits.removeprefix('0x').zfill(16)}" if (digits := _name(serial).lower()) else ""


def _name(value: object) -> str:
    return value.strip() if isinstance(value, str) and value != "N/A" else ""


def _figure(value: object) -> int | None:
    """Reads `283`, `"283 MB"` and `{"value": 283, "unit": "MB"}`. None for `[N/A]` and the like."""
    written = str(value.get("value") if isinstance(value, dict) else value)
    # No counter has more than 64 bits.
    digits = re.match(r"[0-9]{1,20}(?![0-9])", written)
    return int(digits[0]) if digits else None


def _mebibytes(value: object) -> int | None:
    count = _figure(value)
    return None if count is None else count // 2**20
