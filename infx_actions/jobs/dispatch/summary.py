"""What will run and why, for people."""

from collections.abc import Iterator

from infx_actions.core.text import (
    listing,
    markdown_code,
    markdown_message,
    markdown_table,
    markdown_text,
    plural,
    shorten,
)
from infx_actions.jobs.dispatch.jobs import Schedule, ScheduledJob
from infx_actions.jobs.dispatch.names import canary_name, job_title
from infx_actions.jobs.dispatch.usage import usage_sentences
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.tables import count_jobs

HEADERS = ("Matrix", "Jobs", "Shards", "Most GPUs in a job", "Runners")


def _matrices(planned: Schedule) -> dict[str, list[list[ScheduledJob]]]:
    found = {canary_name(planned.canary): [[planned.canary]]} if planned.canary else {}
    for shard in planned.shards:
        found.setdefault(shard.name, []).append(shard.jobs)
    return found


def overview(planned: Schedule) -> Iterator[tuple[str, int, int, int, str]]:
    for name, shards in _matrices(planned).items():
        jobs = [job for members in shards for job in members]
        runners = listing(sorted({job.runner for job in jobs}), 4)
        yield name, len(jobs), len(shards), max(job.gpu_count for job in jobs), runners


def explanation(planned: Schedule, decision: Decision) -> list[str]:
    if not decision.sweep:
        return [decision.reason]
    costs = usage_sentences(planned, ())
    if planned.awaited:
        costs.append(f"Awaited from an earlier commit: {plural(len(planned.awaited), 'job')}.")
    if (planned.carried or planned.awaited) and not any(planned.jobs):
        return [decision.reason, *costs]
    if not any(planned.jobs):
        return [decision.reason, "The change adds no changelog entry with jobs, so nothing runs."]
    kind, canary = decision.kind, planned.canary
    remarks = [
        (canary, "The canary runs first; if it fails, nothing else does."),
        (kind.canary and not canary, "No row qualifies as a canary."),
        (kind.fail_fast, "A failure cancels the rest of its shard."),
        (kind.trim_conc, "Only the lowest concurrency of each shape runs."),
        (kind.all_evals, "Every eligible point is evaluated."),
        (kind.evals_only, "Throughput jobs are left out."),
        (kind.agentx_fast, "Agentic throughput jobs are shortened."),
    ]
    return [decision.reason, *(text for applies, text in remarks if applies), *costs]


def summary_markdown(planned: Schedule, decision: Decision, plan: PlanJson) -> str:
    parts = [
        f"### {count_jobs([*planned.jobs])} will run",
        markdown_message(" ".join(explanation(planned, decision))),
    ]
    if planned.carried:
        carried = [
            (markdown_text(job_title(job)), markdown_code(job.id), markdown_text(job.origin))
            for job in planned.carried
        ]
        parts.append(markdown_table(["Carried job", "Id", "Measured in"], carried))
    if not any(planned.jobs):
        return "\n\n".join(parts)
    parts.append(markdown_table(HEADERS, [[*map(markdown_text, r)] for r in overview(planned)]))
    if decision.matrix_arguments:
        parts.append(
            f"The rows are those of {markdown_code(f'matrix {decision.matrix_arguments}')}."
        )
    if entries := plan["changelog_metadata"]["entries"]:
        cells = [
            [markdown_text(_joined(entry.get(key))) for key in ("config-keys", "description")]
            for entry in entries
        ]
        parts.append(markdown_table(["Configs", "Change"], cells))
    jobs = [
        (name, markdown_text(job.name), markdown_code(job.id))
        for name, shards in _matrices(planned).items()
        for members in shards
        for job in members
    ]
    listed = markdown_table(["Matrix", "Job", "Id"], jobs)
    return "\n\n".join([*parts, "<details><summary>Every job</summary>", listed, "</details>"])


def _joined(value: object) -> str:
    return shorten("; ".join(map(str, value)) if isinstance(value, list) else str(value or ""), 600)
