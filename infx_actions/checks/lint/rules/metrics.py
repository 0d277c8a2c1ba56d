"""`dynamo-metrics`: Dynamo with TensorRT-LLM must collect its metrics, and publish them."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget

RULE = "dynamo-metrics"


def dynamo_metrics(deployment: LintTarget) -> Iterator[Remark]:
    rules, job = deployment.rules, deployment.job
    if not job or deployment.for_evals:
        return
    if not any(fnmatchcase(job.framework, name) for name in rules.metrics_frameworks):
        return
    collecting = deployment.enabled(*rules.metrics_collectors)
    for setting in deployment.stated(*rules.metrics_collectors):
        if setting not in collecting:
            message = f"{setting} stops the collection of metrics. Switch it on."
            yield setting.finding(RULE, "error", message)
    newest = rules.metrics_publishers[0]
    if publishing := deployment.enabled(*rules.metrics_publishers):
        yield Note(RULE, "verified", f"`{publishing[0].file}` sets {publishing[0]}.")
    elif off := deployment.stated(newest):
        yield off[0].finding(RULE, "error", f"{off[0]} keeps metrics unpublished. Switch it on.")
    else:
        # Newer launchers publish unless they are told not to, which no file here shows.
        yield Note(RULE, "unseen", f"`{deployment.name}` leaves its metrics to a default.")
        for setting in deployment.stated(*rules.metrics_publishers):
            message = f"{setting} can keep metrics unpublished. Set `{newest}: true` beside it."
            yield setting.finding(RULE, "warning", message)
