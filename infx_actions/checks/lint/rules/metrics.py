"""`dynamo-metrics`: Dynamo with TensorRT-LLM must collect its metrics, and publish them."""

import re
from collections.abc import Iterator

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.core.document import dig
from infx_actions.planning.job import Job

RULE = "dynamo-metrics"
_COLLECTOR = "enable_iter_perf_stats"
_NEWER, _OLDER = "publish_metrics", "publish_events_and_metrics"
# One must be on.
_PUBLISHERS = (_NEWER, "DYN_TRTLLM_PUBLISH_METRICS", _OLDER)
# The last release of Dynamo that is known to reject `--publish-metrics`.
_LAST_OLD_DYNAMO = (1, 4, 2)


def dynamo_metrics(deployment: LintTarget) -> Iterator[Remark]:
    job = deployment.job
    if not job or deployment.for_evals or not job.framework.startswith("dynamo-trt"):
        return
    collecting = deployment.enabled(_COLLECTOR)
    for setting in deployment.stated(_COLLECTOR):
        if setting not in collecting:
            message = f"{setting} stops the collection of metrics. Switch it on."
            yield setting.finding(RULE, "error", message)
    release = _dynamo_release(job)
    is_old = release is not None and release <= _LAST_OLD_DYNAMO
    remedy = f"Set `{_OLDER if is_old else _NEWER}: true`"
    if is_old:
        remedy += f", and `{_NEWER}: false`, whose flag this Dynamo rejects"
    elif release is None:
        remedy += f"; for Dynamo 1.4.2 or older, which rejects that flag, `{_OLDER}: true`"
    if is_old and (rejected := deployment.enabled(_NEWER)):
        # Only a warning, since a recipe may install another build than the config names.
        message = f"{rejected[0]} would stop the workers. {remedy}."
        yield rejected[0].finding(RULE, "warning", message)
    elif publishing := deployment.enabled(*_PUBLISHERS):
        yield Note(RULE, "verified", f"`{publishing[0].file}` sets {publishing[0]}.")
    elif off := deployment.stated(_NEWER):
        yield off[0].finding(RULE, "error", f"{off[0]} keeps metrics unpublished. {remedy}.")
    else:
        # Newer launchers publish unless they are told not to, which no file here shows.
        yield Note(RULE, "unseen", f"`{deployment.name}` leaves its metrics to a default.")
        for setting in deployment.stated(*_PUBLISHERS):
            message = f"{setting} can keep metrics unpublished. {remedy}."
            yield setting.finding(RULE, "warning", message)


def _dynamo_release(job: Job) -> tuple[int, ...] | None:
    """Dynamo's version, from the config's router or else from the tag of Dynamo's own image."""
    router = job.row.get("router")
    versions = [dig(router, "version")] if "dynamo" in str(dig(router, "name")) else []
    versions += [job.image.rpartition(":")[2]] if "ai-dynamo/" in job.image else []
    for version in versions:
        if found := re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})\.([0-9]{1,4})", str(version)):
            return tuple(map(int, found.groups()))
    return None
