"""`dynamo-metrics`: Dynamo with TensorRT-LLM must collect its metrics, and publish them."""

from collections.abc import Iterator

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget

RULE = "dynamo-metrics"
_COLLECTOR = "enable_iter_perf_stats"
# One must be on. The first is the newest.
_PUBLISHERS = ("publish_metrics", "DYN_TRTLLM_PUBLISH_METRICS", "publish_events_and_metrics")


def dynamo_metrics(deployment: LintTarget) -> Iterator[Remark]:
    job = deployment.job
    if not job or deployment.for_evals or not job.framework.startswith("dynamo-trt"):
        return
    collecting = deployment.enabled(_COLLECTOR)
    for setting in deployment.stated(_COLLECTOR):
        if setting not in collecting:
            message = f"{setting} stops the collection of metrics. Switch it on."
            yield setting.finding(RULE, "error", message)
    newest = _PUBLISHERS[0]
    if publishing := deployment.enabled(*_PUBLISHERS):
        yield Note(RULE, "verified", f"`{publishing[0].file}` sets {publishing[0]}.")
    elif off := deployment.stated(newest):
        yield off[0].finding(RULE, "error", f"{off[0]} keeps metrics unpublished. Switch it on.")
    else:
        # Newer launchers publish unless they are told not to, which no file here shows.
        yield Note(RULE, "unseen", f"`{deployment.name}` leaves its metrics to a default.")
        for setting in deployment.stated(*_PUBLISHERS):
            message = f"{setting} can keep metrics unpublished. Set `{newest}: true` beside it."
            yield setting.finding(RULE, "warning", message)
