"""`dynamo-metrics`: Dynamo with TensorRT-LLM must collect its metrics, and publish them."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from infx_actions.core.findings import Finding
from infx_actions.lint.outcome import Note, Remark
from infx_actions.lint.reading.deployments import Deployment

RULE = "dynamo-metrics"


def dynamo_metrics(deployment: Deployment) -> Iterator[Remark]:
    rules, job = deployment.rules, deployment.job
    if not job or deployment.for_evals:
        return
    if not any(fnmatchcase(job.row["framework"], name) for name in rules.metrics_frameworks):
        return
    collecting = deployment.enabled(*rules.metrics_collectors)
    for setting in deployment.stated(*rules.metrics_collectors):
        if setting not in collecting:
            message = f"{setting} stops the collection of metrics. Switch it on."
            yield setting.finding(RULE, "error", message)
    newest = rules.metrics_publishers[0]
    if publishing := deployment.enabled(*rules.metrics_publishers):
        yield Note(RULE, "unseen", f"`{publishing[0].file}` sets {publishing[0]}.")
    elif off := deployment.stated(newest):
        yield off[0].finding(RULE, "error", f"{off[0]} keeps metrics unpublished. Switch it on.")
    else:
        # Some builds publish without being asked, which no file here shows.
        file, line = deployment.file, deployment.line
        if deployment.sources:
            file, line = deployment.sources[0], 1
        message = (
            f"Nothing here switches on the publication of metrics. Set `{newest}: true`, or its "
            "older form on a Dynamo build without it."
        )
        yield Finding(RULE, "warning", file, line, message, newest, "unset")
