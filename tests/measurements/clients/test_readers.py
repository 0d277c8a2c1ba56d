import contextlib
import json
import random

import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.schemas import schema_faults
from infx_actions.measurements.clients.files import chosen_runs, read_client_file
from infx_actions.measurements.clients.rows import RoleGpus, doubts, result_row
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.work import Work
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import multi, single
from tests.measurements.clients import samples
from tests.support.commands import shared

FORMATS = "vllm inferencex sglang aiperf early_aiperf guidellm early_guidellm".split()  # noqa: SIM905


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def run_in(data, conc=4):
    return chosen_runs(read_client_file(data, "R.json"), [PlannedWork(conc)])[conc]


def row_of(data, job=None, conc=4):
    job = job or single(conc)
    return result_row(Job(job), run_in(data, conc), RoleGpus.planned(Job(job)))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_row(name):
    row = row_of(lines(getattr(samples, name)()), single(params={"batch": 8}))
    expected = {"tput_per_gpu": 250, "output_tput_per_gpu": 50, "input_tput_per_gpu": 200}
    expected |= {"median_ttft": 0.5, "median_tpot": 0.02, "median_intvty": 50}
    expected |= {"median_e2el": 21, "p99_e2el": 30, "total_output_tokens": 8192}
    expected |= {"model": "example/Wren", "hw": "h200", "conc": 4, "params": {"batch": 8}}
    assert {key: row[key] for key in expected} == expected
    assert (Work.stated(row).succeeded, Work.stated(row).failed) == (8, 2)
    assert "std_intvty" not in row
    assert schema_faults("result", row) == []


@pytest.mark.parametrize(
    ("file", "conc", "requests", "figures"),
    [
        ("benchmark_serving", 4, 8, [35.383, 3.3143, 0.34600, 7.7935]),
        ("aiperf", 2, 4, [15.237, 5.4136, None, 10.436]),
        ("guidellm", 2, 4, [119.53, 0.81742, 0.070273, 1.7549]),
    ],
)
def test_real_files(file, conc, requests, figures):
    job = single(conc, tp=1, isl=64, osl=16)
    data = shared(f"data/clients/{file}.json").read_bytes()
    row = row_of(data, job, conc)
    for key, value in zip(
        ("tput_per_gpu", "median_ttft", "median_tpot", "median_e2el"), figures, strict=True
    ):
        assert value is None or row[key] == pytest.approx(value, rel=1e-4)
    assert row["benchmark_outcome"] == {"completed": requests, "failed": 0}
    assert list(doubts(run_in(data, conc))) == []


def test_each_role_is_divided_by_its_own_gpus():
    job = multi(4)
    job["decode"]["tp"] = 2
    row = row_of(lines(samples.vllm()), job)
    assert [row[f"{kind}tput_per_gpu"] for kind in ("", "input_", "output_")] == [100, 100, 100]
    assert (row["num_prefill_gpu"], row["num_decode_gpu"], row["decode_ep"]) == (8, 2, 8)


def test_the_last_run_at_the_concurrency_counts():
    runs = [(4, 1.0), (4, 2.0), (8, 3.0)]
    data = lines(*(samples.sglang(max_concurrency=c, output_throughput=rate) for c, rate in runs))
    windows = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")
    assert run_in(data).output_throughput == run_in(windows).output_throughput == 2


def test_a_last_line_that_is_cut_short_is_not_replaced_by_an_earlier_run():
    with pytest.raises(InputError) as raised:
        run_in(lines(samples.sglang(), samples.sglang())[:-20])
    assert [(f.rule, f.line) for f in raised.value.findings] == [("json-syntax", 2)]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (samples.vllm(max_concurrency=8), "concurrency of 8, and the job is for 4"),
        (samples.sglang(max_concurrency=None), "concurrency of no limit"),
        (samples.guidellm(1, 2), "concurrency of 1 and 2"),
        (samples.aiperf(was_cancelled=True), "cancelled"),
        (samples.aiperf(is_complete=False), "records were lost"),
        (samples.vllm(benchmark_outcome={"status": "failed"}), "is `failed`"),
        (samples.vllm(total_token_throughput=-1e308, output_throughput=1e308), "no number"),
        (samples.vllm(total_token_throughput=float("nan")), "no number for total throughput"),
        (samples.vllm(completed="many"), "no number for the requests"),
    ],
)
def test_refusals(record, cause):
    with pytest.raises(InputError, match=cause):
        run_in(lines(record))


@pytest.mark.parametrize(
    ("record", "doubt"),
    [
        (samples.sglang(errors=None), "--output-details"),
        (samples.vllm(median_e2el_ms=0), "--percentile-metrics"),
    ],
)
def test_doubts(record, doubt):
    [found] = doubts(run_in(lines(record)))
    assert doubt in found


@pytest.mark.parametrize("value", [[], 1, {"ok": 1}, samples.vllm(tput_per_gpu=1)])
def test_finished_rows_and_other_json_are_left_alone(value):
    assert read_client_file(lines(value), "R.json") is None


def test_a_damaged_value_gives_a_valid_row_or_a_message():
    chance, rows = random.Random(1), 0
    for _ in range(1500):
        record = place = getattr(samples, chance.choice(FORMATS))()
        while True:
            key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not isinstance(place[key], dict | list) or chance.random() < 0.3:
                break
            place = place[key]
        place[key] = chance.choice([None, "x", [], {}, [1], True, -1, 0, float("nan"), 10**400])
        with contextlib.suppress(InputError):
            if read_client_file(lines(record), "R.json"):
                row = json.loads(json.dumps(row_of(lines(record)), allow_nan=False))
                assert schema_faults("result", row) == []
                rows += 1
    assert rows > 500


def test_real_rows_follow_the_schema():
    rows = []
    for path in shared("data/results").glob("bench_*/**/*.json"):
        value = json.loads(path.read_bytes())
        rows += value if isinstance(value, list) else [value]
    assert len(rows) > 15
    assert [fault for row in rows for fault in schema_faults("result", row)] == []


@pytest.mark.parametrize("unit", ["msec", "MS", None])
def test_a_latency_in_an_unknown_unit_is_refused(unit):
    record = samples.aiperf(time_to_first_token={"unit": unit, "p50": 500.0})
    with pytest.raises(InputError, match="unit of `time_to_first_token`"):
        run_in(lines(record))


@pytest.mark.parametrize("milliseconds", [5e-324, 1e-320])
def test_a_latency_too_small_to_divide_by_counts_as_not_measured(milliseconds):
    assert "median_intvty" not in row_of(lines(samples.vllm(median_tpot_ms=milliseconds)))


def test_a_throughput_that_overflows_is_refused():
    with pytest.raises(InputError, match="no number for total throughput"):
        run_in(lines(samples.sglang(input_throughput=1e308, output_throughput=1e308)))
