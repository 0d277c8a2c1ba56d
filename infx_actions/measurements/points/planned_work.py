"""The work that a point asks of a client, and the rule that holds the real work against it.

docs/reference/figures.md says what the tolerances were tried on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from infx_actions.core.text import plural
from infx_actions.measurements.points.defects import Defect
from infx_actions.measurements.points.deployment import Deployment
from infx_actions.measurements.points.values import whole
from infx_actions.measurements.points.work import Work
from infx_actions.planning.params import PROMPTS, REQUEST_RATE, SHARED_PREFIX, TRACE

# How far a mean length may be from the planned one: by this share, or by a few tokens.
_LENGTH_SHARE = 0.25
_TOKENIZER_TOKENS = 2
# A chat template makes each prompt longer by up to this much, and is always in the cache.
TEMPLATE_TOKENS = 96
# A warm-up may leave a few of the measured prompts in the cache.
_CACHED_SHARE = 0.15
# Of `conc`, what must be in flight at some moment, and on average until the last request is sent.
_PEAK_SHARE = 0.9
_MEAN_SHARE = 2 / 3
_CUT_OFF_SHARE = 1 / 3

_DRAWING_FLAGS = {
    "sglang.bench_serving": " with `--random-range-ratio 1`",
    "benchmark_serving": " with a `--random-range-ratio` that draws lengths near it",
}


@dataclass(frozen=True, slots=True)
class PlannedWork:
    """The work that a point's client must do. What the point leaves open is None."""

    conc: int | None = None
    isl: int | None = None
    osl: int | None = None
    # The tokens that all prompts start with on purpose. None if any use of the cache is meant.
    shared_prefix: int | None = None
    # Requests a second. With it, `conc` is only a ceiling.
    request_rate: float | None = None

    @classmethod
    def of(cls, deployment: Deployment, conc: int | None) -> "PlannedWork":
        """The work of one of a job's points.

        Only a fixed-length point plans its work: an agentic one replays sessions.
        """
        if not (deployment.isl and deployment.osl):
            return cls()
        params = dict(deployment.params or ())
        written_rate = params.get(REQUEST_RATE, "")
        is_paced = re.fullmatch(r"[0-9]*\.?[0-9]+", written_rate)
        rate = float(written_rate) if is_paced else None
        if params.keys() & {PROMPTS, TRACE}:
            return cls(conc, request_rate=rate)
        # A decode worker reports the prompts that it is handed as cached.
        prefix = None if deployment.disagg else whole(params.get(SHARED_PREFIX)) or 0
        return cls(conc, deployment.isl, deployment.osl, prefix, rate)

    def allows_input(self, tokens: float) -> bool:
        if self.isl is None:
            return True
        most = self.isl + max(_leeway(self.isl), TEMPLATE_TOKENS) + (self.shared_prefix or 0)
        return self.isl - _leeway(self.isl) <= tokens <= most

    def allows_output(self, tokens: float) -> bool:
        return self.osl is None or abs(tokens - self.osl) <= _leeway(self.osl)


def _leeway(length: int) -> float:
    return max(length * _LENGTH_SHARE, _TOKENIZER_TOKENS)


def work_defects(work: Work, planned: PlannedWork, slowest: float | None) -> list[Defect]:
    """Why the work was not the planned one. `slowest` is the seconds of the longest request."""
    return [
        *_other_lengths(work, planned),
        *_cached_prompts(work, planned),
        *_other_concurrency(work, planned, slowest),
        *_cut_off_requests(work, planned),
    ]


def _other_lengths(work: Work, planned: PlannedWork) -> Iterator[Defect]:
    drawing = _DRAWING_FLAGS.get(work.client or "", "")
    if work.mean_input and not planned.allows_input(work.mean_input):
        yield Defect(
            "other-input-length",
            f"Its prompts have {work.mean_input:,.0f} tokens on average, and `isl` is "
            f"{planned.isl:,}.",
            f"Give the client `ISL`{drawing} and the model's own tokenizer, and check that the "
            "server does not truncate prompts.",
        )
    if work.mean_output and not planned.allows_output(work.mean_output):
        yield Defect(
            "other-output-length",
            f"Its answers have {work.mean_output:,.0f} tokens on average, and `osl` is "
            f"{planned.osl:,}.",
            f"Give the client `OSL`{drawing}, make the server ignore end-of-sequence "
            "(`ignore_eos`), and give it a context that holds prompt and answer.",
        )


def _cached_prompts(work: Work, planned: PlannedWork) -> Iterator[Defect]:
    prompt = work.mean_input or planned.isl
    if planned.shared_prefix is None or not (work.cached_tokens and work.succeeded and prompt):
        return
    cached = work.cached_tokens / work.succeeded
    if cached > prompt * _CACHED_SHARE + TEMPLATE_TOKENS + planned.shared_prefix:
        # The client's count of a prompt may leave out the template.
        cached = min(cached, prompt)
        yield Defect(
            "cached-prompts",
            f"{cached:,.0f} of a prompt's {prompt:,.0f} tokens came from the prefix cache "
            f"({cached / prompt:.0%}).",
            "Turn the server's prefix cache off, or give the warm-up and each run a seed of its "
            "own. If the prompts share a start on purpose, set the param `shared-prefix`.",
        )


def _other_concurrency(work: Work, planned: PlannedWork, slowest: float | None) -> Iterator[Defect]:
    conc, mean = planned.conc, work.mean_conc
    if not conc:
        return
    average = f"It had {mean or 0:,.1f} requests in flight on average, and `conc` is {conc:,}."
    if mean and mean * _MEAN_SHARE > conc:
        yield Defect("other-concurrency", average, "Give the client `CONC` as its limit.")
    if planned.request_rate:
        return
    remedy = (
        "Send several times `CONC` requests, with no request rate, from a client that has CPU to "
        "spare. If a rate is meant, set the param `request-rate`."
    )
    # Clients leave failed requests out of these figures.
    expected = conc * (1 - (work.failed_share or 0))
    requests = work.sent or work.succeeded
    if requests and requests < conc * _PEAK_SHARE:
        sentence = f"It has only {plural(requests, 'request')} in all, and `conc` is {conc:,}."
        yield Defect("other-concurrency", sentence, remedy)
    elif work.peak_conc and work.peak_conc < expected * _PEAK_SHARE:
        sentence = f"It never had more than {work.peak_conc:,} in flight, and `conc` is {conc:,}."
        yield Defect("other-concurrency", sentence, remedy)
    elif mean and mean < expected * _MEAN_SHARE * _share_at_full_load(work, mean, slowest):
        yield Defect("other-concurrency", average, remedy)


def _share_at_full_load(work: Work, mean_conc: float, slowest: float | None) -> float:
    """The least share of a run before it drains, which lasts no longer than one request."""
    draining = mean_conc / work.succeeded if work.succeeded else 0
    if slowest and work.seconds:
        draining = max(draining, slowest / work.seconds)
    return 1 - draining


def _cut_off_requests(work: Work, planned: PlannedWork) -> Iterator[Defect]:
    """The requests that ended are then the quick ones, whose latencies flatter the server."""
    if not (planned.conc and work.cut_off and work.succeeded):
        return
    sent = work.sent or work.succeeded + work.cut_off
    if work.cut_off > sent * _CUT_OFF_SHARE:
        yield Defect(
            "cut-off",
            f"The client's time limit cut off {work.cut_off:,} of {sent:,} requests "
            f"({work.cut_off / sent:.0%}).",
            "Give the client a number of requests, or more time. If requests hang, read the "
            "server logs.",
        )
