"""What a client's file says of its work, held against the job."""

import json
import random

import pytest

from infx_actions.core.errors import InputError
from infx_actions.measurements.clients.files import chosen_runs, read_client_file
from infx_actions.measurements.clients.rows import RoleGpus, result_row
from infx_actions.measurements.points.deployment import Deployment
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.validity import job_findings
from infx_actions.measurements.points.work import Work
from infx_actions.planning.job import Job
from tests.jobs.dispatch.rows import single
from tests.measurements.clients.runs import (
    CONC,
    EMPTY,
    ISL,
    OSL,
    REFUSED,
    SOUND,
    Request,
    aiperf,
    guidellm,
    requests,
    sglang,
    vllm,
)
from tests.measurements.evals.samples import LIMITS, benchmark, nested_agentic
from tests.support.commands import shared

# The output tokens a second of a sound run.
RATE = CONC * OSL / 5.5
LISTED = {"prompt_tokens": ISL, "output_tokens": OSL}


def judged(*records, conc=CONC, isl=ISL, osl=OSL, **fields):
    """The row, and the job's findings. Whoever reads the row later must find the same."""
    job = Job(single(conc, tp=1, isl=isl, osl=osl, **fields))
    file = read_client_file("\n".join(map(json.dumps, records)).encode(), "R.json")
    run = chosen_runs(file, [PlannedWork.of(Deployment.planned(job, LIMITS), conc)])[conc]
    row = result_row(job, run, RoleGpus.planned(job))
    findings = job_findings(job, {"R.json": row}, LIMITS, None)
    later = Measurement.parse(row, "", LIMITS).defects
    assert [defect.cause for defect in later] == [finding.cause for finding in findings]
    return row, findings


def without(record, ending):
    return {key: value for key, value in record.items() if not key.endswith(ending)}


def cached(tokens):
    return aiperf(total_usage_prompt_cache_read_tokens=160 * tokens)


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (vllm(requests(Request(answer=22))), "22 tokens on average, and `osl` is 256"),
        (vllm(requests(Request(answer=400))), "400 tokens on average, and `osl` is 256"),
        (sglang(requests(Request(prompt=512))), "`ISL` with `--random-range-ratio 1`"),
        (sglang(requests(Request(prompt=1945))), "1,945 tokens on average, and `isl` is 1,024"),
        (aiperf(usage_prompt_tokens=512), "512 tokens on average, and `isl` is 1,024"),
        (vllm(requests(count=4)), "only 4 requests in all, and `conc` is 16"),
        (sglang(requests(count=4)), "only 4 requests in all"),
        (vllm(max_concurrent_requests=12), "more than 12 in flight, and `conc` is 16"),
        (vllm(users=4, max_concurrent_requests=30), "4.0 requests in flight on average"),
        (without(vllm(users=8), "e2el_ms"), "8.0 requests in flight on average"),
        (sglang(concurrency=32), "32.0 requests in flight on average"),
        (aiperf(effective_concurrency=4), "4.0 requests in flight on average"),
        (cached(1008), "1,008 of a prompt's 1,024 tokens came from the prefix cache (98%)"),
        (sglang(cache_report={"total_cached_tokens": 160 * 512}), "cache (50%)"),
        (guidellm(listed=[LISTED | {"input_metrics": {"cached_tokens": 512}}]), "cache (50%)"),
        (guidellm(16, cut_off=16), "cut off 16 of 32 requests"),
        (guidellm(0, cut_off=16), "No request succeeded; 16 were cut off"),
        (vllm(requests(*[SOUND] * 7, EMPTY), detailed=True), "20 of them generated no token"),
        (sglang(requests(*[SOUND] * 3, REFUSED), detailed=True), "40 of 160 requests failed"),
        (sglang(requests(*[SOUND] * 3, REFUSED)), "40 of 160 requests failed"),
        (sglang(requests(REFUSED), detailed=True), "No request succeeded; 160 failed"),
        (sglang(requests(REFUSED)), "No request succeeded; 160 failed"),
        (guidellm(20, listed=[LISTED, LISTED | {"output_tokens": 0}] * 10), "10 of 20 requests"),
    ],
)
def test_other_work_is_no_measurement(record, said):
    [finding] = judged(record)[1]
    assert said in finding.message


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        (vllm(detailed=True), {}),
        (sglang(requests(Request(prompt=ISL + 80))), {}),
        (sglang(requests(Request(prompt=64 + 80, answer=14))), {"isl": 64, "osl": 16}),
        # Special tokens are missing from the text, but took their time.
        (sglang(total_output_tokens_retokenized=160 * OSL // 2), {}),
        # One request outlasts all others, so the mean in flight is low.
        (vllm(requests(Request(seconds=300), *[SOUND] * 159)), {}),
        (vllm(requests(Request(seconds=60), *[SOUND] * 15, count=16)), {}),
        (cached(96 + ISL // 10), {}),
        (cached(512), {"params": {"shared-prefix": 512}}),
        (cached(1008), {"disagg": True}),
        (aiperf(answer=22, total_usage_prompt_cache_read_tokens=1e5), {"params": {"prompts": "p"}}),
        (vllm(users=4, request_rate=0.7), {"params": {"request-rate": 0.7}}),
        (guidellm(type_="throughput", max_concurrency=CONC), {}),
    ],
)
def test_planned_work_is_not_refused(record, fields):
    assert judged(record, **fields)[1] == []


def test_no_draw_from_inferencexs_range_is_refused():
    chance = random.Random(1)
    for _ in range(200):
        isl, osl, conc = (
            chance.choice([64, 1024]),
            chance.choice([4, 16, 1024]),
            chance.randint(1, 8),
        )
        sent = [
            Request(
                *(chance.randint(int(n * 0.8), n) for n in (isl, osl)), 0.4, chance.uniform(1, 9)
            )
            for _ in range(conc * chance.choice([1, 2, 10]))
        ]
        assert not judged(vllm(sent, conc, max_concurrency=conc), conc=conc, isl=isl, osl=osl)[1]


@pytest.mark.parametrize("name", ["benchmark_serving", "aiperf", "guidellm"])
def test_real_files_are_measurements_and_their_rows_keep_the_work(name):
    data = shared(f"data/clients/{name}.json").read_bytes()
    [run] = read_client_file(data, name).runs
    row, findings = judged(json.loads(data), conc=run.asked.conc, isl=64, osl=16)
    assert findings == []
    assert Work.stated(row).row_keys() == run.work.row_keys()
    assert row["mean_concurrency"] == pytest.approx(run.asked.conc, rel=0.05)
    assert row.get("client_version") == {"aiperf": "0.13.0", "guidellm": "0.8.1"}.get(name)


def test_a_few_refusals_are_failures_whose_tokens_do_not_count():
    record = sglang(requests(*[SOUND] * 39, REFUSED), detailed=True)
    row, findings = judged(record)
    assert (findings, row["benchmark_outcome"]) == ([], {"completed": 156, "failed": 4, "empty": 4})
    assert row["tput_per_gpu"] == pytest.approx(156 * (ISL + OSL) / record["duration"])


def test_a_failure_with_no_error_text_is_not_counted_twice():
    record = vllm(requests(*[SOUND] * 79, EMPTY), detailed=True, completed=158, failed=2)
    assert judged(record)[0]["benchmark_outcome"] == {"completed": 158, "failed": 2}


def test_hidden_reasoning_counts_as_output():
    row, findings = judged(aiperf(answer=156, usage_completion_tokens=OSL))
    assert (findings, row["total_hidden_tokens"]) == ([], 160 * 100)
    assert row["output_tput_per_gpu"] == pytest.approx(RATE)


def test_the_work_on_requests_that_were_cut_off_counts():
    row, findings = judged(guidellm(48, cut_off=16))
    assert (findings, row["benchmark_outcome"]["cut_off"]) == ([], 16)
    assert [row["output_tput_per_gpu"], row["input_tput_per_gpu"]] == pytest.approx(
        [RATE, RATE * 4]
    )


def test_of_a_sweep_the_last_run_that_was_asked_for_the_work_counts():
    short = sglang(requests(Request(answer=22)))
    others = [sglang(random_input_len=8192), sglang(users=4, request_rate=0.7)]
    assert judged(short, sglang(), *others)[1] == []
    assert [each.cause for each in judged(sglang(), short, *others)[1]] == ["other-output-length"]


@pytest.mark.parametrize(("rate", "said"), [("inf", "at no request rate"), (2, "sent 2 requests")])
def test_a_run_at_another_request_rate_is_refused(rate, said):
    with pytest.raises(InputError, match=said):
        judged(vllm(request_rate=rate), params={"request-rate": 0.7})


def test_a_list_of_runs_and_an_early_sglang_file_are_read():
    listed = judged([vllm(max_concurrency=1), vllm()])[0]
    early = judged(without(sglang(), "input_throughput"))[0]
    assert [listed["tput_per_gpu"], early["tput_per_gpu"]] == pytest.approx([RATE * 5] * 2)


@pytest.mark.parametrize(
    ("one", "rate"),
    [
        (SOUND, 50),
        (Request(ttft=5.499), OSL / 5.5),
        # A long queue, and a very fast server.
        (Request(ttft=400, seconds=405.1), 50),
        (Request(ttft=0.1, seconds=0.185), 3000),
    ],
)
def test_interactivity_is_that_of_the_whole_response(one, rate):
    row = judged(vllm(requests(one)))[0]
    assert [row["median_intvty"], 1 / row["p99_tpot"]] == pytest.approx([rate, rate])


@pytest.mark.parametrize(
    ("row", "rate"),
    [
        (benchmark(median_ttft=9.999, median_intvty=1e6), 102.4),
        (nested_agentic(median_intvty=3000, median_full_response_intvty=50), 50),
    ],
)
def test_so_it_is_in_a_launchers_own_row(row, rate):
    assert Measurement.parse(row, "", LIMITS).latency("median", "intvty") == pytest.approx(rate)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"total_output_tokens": 640 * 22}, "other-output-length"),
        ({"total_input_tokens": 640 * 64}, "other-input-length"),
        ({"total_cached_tokens": 640 * 8000}, "cached-prompts"),
        ({"mean_concurrency": 4}, "other-concurrency"),
        ({"max_concurrent_requests": 4}, "other-concurrency"),
    ],
)
def test_a_launchers_own_row_is_held_to_what_it_states_unless_it_is_agentic(stated, cause):
    stated = stated | {"benchmark_outcome": {"completed": 640, "failed": 0}}
    [defect] = Measurement.parse(benchmark(**stated), "", LIMITS).defects
    assert defect.cause == cause
    assert Measurement.parse(nested_agentic(**stated), "", LIMITS).defects == ()
