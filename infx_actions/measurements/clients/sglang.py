"""A line of `python -m sglang.bench_serving --output-file`. It descends from vLLM's client."""

from dataclasses import replace

from infx_actions.core.document import dig
from infx_actions.measurements.clients import vllm
from infx_actions.measurements.clients.summary import ClientSummary, Record
from infx_actions.measurements.points.planned_work import PlannedWork
from infx_actions.measurements.points.values import number, positive, text, whole
from infx_actions.measurements.points.work import Work

_KEYS = {"completed", "output_throughput", "median_e2e_latency_ms"}
_METRICS = {"ttft": "ttft", "tpot": "tpot", "itl": "itl", "e2el": "e2e_latency"}
# In sound runs, the text that arrived has 99% or more of the tokens that the client credits.
_SOUND_TEXT_SHARE = 0.95
_AGREEMENT = 0.03


def read(record: Record) -> list[ClientSummary]:
    if not record.keys() >= _KEYS:
        return []
    latencies = {ours: vllm.latency(record, theirs) for ours, theirs in _METRICS.items()}
    work = vllm.stated_work(record, "sglang.bench_serving", latencies)
    summary = ClientSummary(
        asked=_asked(record),
        work=replace(
            work,
            cached_tokens=whole(dig(record, "cache_report", "total_cached_tokens")),
            # Its `concurrency` is a measured mean, not the limit.
            mean_conc=positive(record.get("concurrency")) or work.mean_conc,
        ),
        input_throughput=_input_throughput(record, work),
        output_throughput=number(record["output_throughput"]),
        latencies=latencies,
    )
    if "output_lens" in record:
        return [vllm.without_empty_answers(summary, record)]
    return [_without_refusals(summary, record)]


def _input_throughput(record: Record, work: Work) -> float | None:
    """Early versions do not write it."""
    if "input_throughput" in record or not (work.input_tokens and work.seconds):
        return number(record.get("input_throughput"))
    return number(work.input_tokens / work.seconds)


def _asked(record: Record) -> PlannedWork:
    """The file has the random lengths whatever its data set."""
    load = vllm.asked_load(record)
    if not text(record.get("dataset_name")).startswith("random"):
        return load
    isl, osl = whole(record.get("random_input_len")), whole(record.get("random_output_len"))
    return replace(load, isl=isl, osl=osl)


def _without_refusals(summary: ClientSummary, record: Record) -> ClientSummary:
    """The run with the refusals inside a 200 as failures, for a file that lists no requests.

    The client credits a refusal with all the tokens that it asked for, in no time. So the text
    falls short of the credited tokens, as it may for special tokens too. It is put down to
    refusals if most requests had no first token, or if TPOT falls as far short of the real gaps.
    """
    work, arrived = summary.work, whole(record.get("total_output_tokens_retokenized"))
    if arrived is None or not (work.succeeded and work.output_tokens):
        return summary
    share = arrived / work.output_tokens
    pace, gap = (summary.latencies[name].get("mean") for name in ("tpot", "itl"))
    agrees = pace and gap and abs(pace / gap - share) < _AGREEMENT
    if share >= _SOUND_TEXT_SHARE or not (agrees or record.get("median_ttft_ms") == 0):
        return summary
    empty = min(round(work.succeeded * (1 - share)), work.succeeded)
    prompts = (work.input_tokens or 0) * empty // work.succeeded
    return summary.with_empty(empty, prompts, work.output_tokens - arrived)
