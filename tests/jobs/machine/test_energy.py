"""Joules for a token, from stand-ins for the vendors' counters."""

import json
import sys
import time
from types import SimpleNamespace

import pytest

from infx_actions.jobs.machine.devices import Gpu, energy_counters
from infx_actions.jobs.machine.energy import EnergyMeter
from infx_actions.jobs.machine.watch import GpuWatch
from infx_actions.measurements.clients.files import read_client_file
from infx_actions.measurements.clients.summary import ClientSummary, Interval
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.work import Work
from tests.jobs.machine.tools import gpu_lines, nvidia, programs
from tests.support.commands import shared
from tests.support.served import Lab

NVML = """
import time
class NVMLError(Exception): pass
def nvmlInit(): pass
def nvmlShutdown(): pass
def nvmlDeviceGetHandleByUUID(uuid): return {"GPU-0aa": 70, "GPU-1aa": 400}[uuid]
def nvmlDeviceGetTotalEnergyConsumption(watts): return int(time.time() * watts * 1000)
"""


def run(start=110.25, end=130.25, seconds=20):
    """It makes 50 tokens a second."""
    work, interval = Work(seconds=seconds), Interval(start, end)
    return ClientSummary(PlannedWork(), work, 100, 50, {}, interval=interval)


def meter(counters, times=range(100, 140)):
    made = EnergyMeter((), {})
    for moment in times:
        made.add(moment, counters(moment))
    return made


def gpu(index=0, vendor="NVIDIA", **fields):
    return Gpu(vendor, index, f"GPU-{index}aa", "", "", **fields)


def test_only_the_interval_and_the_jobs_gpus_count():
    def counters(now):
        start_up = 700 * min(now, 105)
        return {0: start_up + 300 * now, 1: 70 * now, 2: 200 * now}

    assert meter(counters).row_keys(run(), [2, 0]) == {
        "joules_per_output_token": 10,
        "total_gpu_energy_j": 10_000,
        "energy_interval": {"start": 110.25, "end": 130.25, "gpus": [0, 2]},
    }


@pytest.mark.parametrize(
    ("made", "client"),
    [
        (meter(lambda now: {0: now}), run()),
        (meter(lambda now: {0: now, 1: 5}), run()),
        (meter(lambda now: {0: now, 1: now * 300 - 900 * (now > 120)}), run()),
        (meter(lambda now: {0: now, 1: now}, range(111, 140)), run()),
        (meter(lambda now: {0: now, 1: now}, range(100, 130)), run()),
        (meter(lambda now: {0: now, 1: now}, range(100, 150, 10)), run()),
        (meter(lambda now: {0: now, 1: now}), run(seconds=15)),
    ],
    ids=["one unread", "one stands", "reset", "late", "early end", "sparse", "with a warm-up"],
)
def test_what_is_not_known_is_not_stated(made, client):
    assert made.row_keys(client, [0, 1]) == {}


def test_a_gpu_that_the_server_never_filled_is_not_its_own():
    watch = GpuWatch([gpu(n, used_mib=0) for n in range(3)], {})
    assert watch.taken(1) == []
    watch.add([gpu(n, used_mib=used) for n, used in enumerate([500, 9000, 3])])
    watch.add([gpu(n, used_mib=0) for n in range(3)])
    assert (watch.taken(1), watch.taken(3)) == ([1], [1, 0])


@pytest.mark.parametrize("name", ["aiperf", "guidellm", "benchmark_serving"])
def test_real_clients_state_their_interval(name):
    file = shared(f"data/clients/{name}.json")
    for each in read_client_file(file.read_bytes(), name).runs:
        assert each.interval.seconds == pytest.approx(each.work.seconds, rel=0.01)


def test_amds_tools_give_their_counters(tmp_path):
    stated = [{"value": 1234.5, "unit": "J"}, "N/A"]
    records = [{"gpu": n, "energy": {"total_energy_consumption": e}} for n, e in enumerate(stated)]
    counted = ["1234000000.5", "0.0"]
    cards = {f"card{n}": {"Accumulated Energy (uJ)": e} for n, e in enumerate(counted)}
    for tool, printed in {"amd_smi": {"gpu_data": records}, "rocm_smi": cards}.items():
        environment = programs(tmp_path, **{tool: f"echo '{json.dumps(printed)}'"})
        with energy_counters([gpu(vendor="AMD")], environment) as counters:
            assert counters.read() == {0: 1234}


def test_the_real_library_knows_nothing_of_a_gpu_that_is_not_there():
    with energy_counters([gpu()], {}) as counters:
        assert counters.read() == {}


def test_a_mig_instance_has_no_counter(monkeypatch):
    library = {}
    exec(NVML, library)
    monkeypatch.setitem(sys.modules, "pynvml", SimpleNamespace(**library))
    with energy_counters([gpu(), gpu(1, mig_profile="1g.10gb")], {}) as counters:
        assert counters.read() == {0: pytest.approx(time.time() * 70)}


def test_each_point_of_a_shared_server_has_the_energy_of_the_gpu_that_it_filled(tmp_path):
    lab, tools = Lab(tmp_path), tmp_path / "bin"
    nvidia(tools, gpu_lines(0, 0))
    (tools / "pynvml.py").write_text(NVML)
    fill = f"printf '{gpu_lines(0, 9000)}' >{tools}/gpus"
    lab.configure([1, 2], serve=f"{fill}\n{lab.serve('delay=0.3')}")
    done = lab.run(PATH=f"{tools}:{lab.env['PATH']}", PYTHONPATH=tools)
    assert done.code == 0, done.stderr
    for row, tokens in zip(lab.rows(), (24, 48), strict=True):
        joules = 400 * row["duration_seconds"]
        assert row["joules_per_output_token"] == pytest.approx(joules / tokens, rel=0.15)
        assert row["energy_interval"]["gpus"] == [1]
