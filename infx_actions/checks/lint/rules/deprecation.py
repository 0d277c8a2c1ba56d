"""`deprecated`: a submitted job against MODELS.md on a given day."""

from collections.abc import Iterator, Sequence
from datetime import date

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.checks.lint.reading.models_file import Models, Retirement
from infx_actions.checks.lint.reading.statements import quoted
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import did_you_mean
from infx_actions.planning.configs.model import MatrixJob

RULE = "deprecated"


def deprecated(
    job: MatrixJob, siblings: Sequence[LintTarget], models: Models, today: date
) -> Iterator[Remark]:
    """The rule's remarks on one job.

    `siblings` are the deployments of the job's config.
    """
    prefix = job.model_prefix.lower()
    name = models.lengths.get((job.isl, job.osl), job.workload_name)
    # A config that drops its draft at some concurrencies is still the speculative arm.
    drafts = any(
        d.speculative for d in siblings if d.job and d.job.workload_name == job.workload_name
    )
    line, active = models.active.get(prefix, (0, set()))
    fitting = [
        retirement
        for retirement in models.retirements
        if retirement.prefix in ("", prefix)
        # A model's own row can keep a scenario that is retired for the others.
        and (retirement.prefix or retirement.binds_all or name not in active)
        and retirement.workload in ("", name)
        and (not retirement.precisions or job.precision.lower() in retirement.precisions)
        and not (retirement.plain_arm and drafts)
    ]
    if due := _due(fitting, today):
        since = f" since {due.since}" if due.since else ""
        message = (
            f"`{prefix}` at {job.precision} on {name} is deprecated{since}: "
            f"{quoted(due.text)} ({models.file}:{due.line}). Remove it, or have that line changed."
        )
        # A row that calls a scenario both active and deprecated means some part of it.
        in_both = name in active and due.prefix and not (due.since or _is_partial(due))
        unclear = due.qualified or in_both
        pending = [r.line for r in models.pending if r.subject == due.subject and not due.since]
        if pending:
            message += f" Line {pending[0]} calls it not yet enacted, so a maintainer must decide."
        yield _finding(job, message, "warning" if unclear or pending else "error")
    elif prefix not in models.active:
        remedy = did_you_mean(prefix, models.active) or "Add its row."
        message = f"`{prefix}` has no row in {models.file}, so its status is unknown. {remedy}"
        yield job.item.written.document.finding(
            RULE, (job.config_key, "model-prefix"), f"{job.config_key}: {message}", "warning"
        )
    elif name in active or fitting:
        yield Note(RULE, "verified", f"`{prefix}` on {name} is active on {today}.")
    else:
        message = (
            f"{name} is not among the active scenarios of `{prefix}` ({models.file}:{line}). "
            "Add it there, or remove it here."
        )
        yield _finding(job, message, "warning")


def _due(fitting: list[Retirement], today: date) -> Retirement | None:
    """The retirement that holds today, if any does.

    An entry without a day takes it from another that retires as much; else it always held.
    """
    dated = [r for r in fitting if r.since and not _is_partial(r)]
    due = [r for r in fitting if (r.since <= today if r.since else not dated or _is_partial(r))]
    return min(due, key=lambda r: (r.qualified, r.since or date.min), default=None)


def _is_partial(retirement: Retirement) -> bool:
    return bool(retirement.precisions or retirement.plain_arm)


def _finding(job: MatrixJob, message: str, level: Level) -> Finding:
    """A finding at the scenario's block, so that its items make only one."""
    written = job.item.written
    return written.document.finding(RULE, written.path[:4], f"{job.config_key}: {message}", level)
