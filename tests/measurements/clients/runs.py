"""Files of the clients for a run of 16 users, with every figure worked out from its requests."""

from statistics import fmean, median
from typing import NamedTuple

ISL, OSL, CONC = 1024, 256, 16


class Request(NamedTuple):
    prompt: int = ISL
    answer: int = OSL
    ttft: float = 0.4
    seconds: float = 5.5
    # Whether any text arrived.
    streamed: bool = True


SOUND = Request()
EMPTY = Request(answer=0, ttft=0.0, seconds=0.05, streamed=False)
# SGLang's client credits a refusal with the tokens that it asked for.
REFUSED = EMPTY._replace(answer=OSL)


def requests(*pattern, count=160):
    pattern = pattern or (SOUND,)
    return [pattern[number % len(pattern)] for number in range(count)]


def _common(sent, users, e2el, detailed):
    ends = [0.0] * users
    for each in sent:
        ends[ends.index(min(ends))] += each.seconds
    read, made, seconds = sum(r.prompt for r in sent), sum(r.answer for r in sent), max(ends)
    file = {"max_concurrency": CONC, "request_rate": "inf", "duration": seconds}
    file |= {"completed": len(sent), "total_input_tokens": read, "total_output_tokens": made}
    file |= {"output_throughput": made / seconds}
    spreads = {
        "ttft": [r.ttft for r in sent],
        "tpot": [(r.seconds - r.ttft) / (r.answer - 1) for r in sent if r.answer > 1],
        "itl": [(r.seconds - r.ttft) / (r.answer - 1) for r in sent if r.streamed],
        e2el: [r.seconds for r in sent],
    }
    for name, values in spreads.items():
        for statistic, of in (("mean", fmean), ("median", median), ("p99", max)):
            file[f"{statistic}_{name}_ms"] = 1000 * of(values or [0])
    if detailed:
        file |= {"input_lens": [r.prompt for r in sent], "output_lens": [r.answer for r in sent]}
        file |= {"ttfts": spreads["ttft"], "errors": [""] * len(sent)}
        file["generated_texts"] = ["text" * r.streamed for r in sent]
    return file, read / seconds


def vllm(sent=None, users=CONC, detailed=False, **changes):
    file, reading = _common(sent or requests(), users, "e2el", detailed)
    file |= {"endpoint_type": "openai", "failed": 0}
    return file | {"total_token_throughput": reading + file["output_throughput"]} | changes


def sglang(sent=None, users=CONC, detailed=False, **changes):
    sent = sent or requests()
    file, reading = _common(sent, users, "e2e_latency", detailed)
    file |= {"dataset_name": "random", "random_input_len": ISL, "random_output_len": OSL}
    file["total_output_tokens_retokenized"] = sum(r.answer for r in sent if r.streamed)
    return file | {"input_throughput": reading} | changes


def aiperf(answer=OSL, **means):
    """160 requests in 55 seconds."""
    means = {"input_sequence_length": ISL, "output_sequence_length": answer} | means
    means |= {"request_count": 160, "output_token_throughput": 160 * answer / 55}
    means |= {"total_token_throughput": 160 * (ISL + answer) / 55}
    return {name: {"avg": mean} for name, mean in means.items()} | {
        "aiperf_version": "0.13.0",
        "input_config": {"phases": [{"kind": "profiling", "concurrency": CONC}]},
        "benchmark_duration": {"unit": "sec", "avg": 55},
        "request_latency": {"unit": "ms", "avg": 5500, "p50": 5500},
    }


def guidellm(succeeded=160, cut_off=0, listed=(), **strategy):
    """A request that was cut off was half done."""
    seconds = (succeeded + cut_off / 2) * 5.5 / CONC
    successful = {
        "prompt_token_count": {"total_sum": succeeded * ISL},
        "output_token_count": {"total_sum": succeeded * OSL},
        "tokens_per_second": {"mean": succeeded * (ISL + OSL) / seconds},
        "output_tokens_per_second": {"mean": succeeded * OSL / seconds},
        "request_latency": {"median": 5.5},
    }
    metrics = {name: {"successful": figures} for name, figures in successful.items()}
    metrics["output_tokens_per_second"]["total"] = {"mean": CONC * OSL / 5.5}
    metrics["request_totals"] = {"successful": succeeded, "errored": 0, "incomplete": cut_off}
    config = {"strategy": strategy or {"type_": "concurrent", "streams": CONC}}
    run = {"config": config, "metrics": metrics, "requests": {"successful": list(listed)}}
    return {"metadata": {"guidellm_version": "0.8.1"}, "benchmarks": [run]}
