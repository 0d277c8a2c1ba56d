"""What a run cost and what it carried over, for its comment."""

from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import check_shape
from infx_actions.core.text import markdown_table, markdown_text, shorten
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.github_jobs import ListedJob, started_jobs
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.dispatch.usage import usage_sentences
from infx_actions.sweeps.results.run_stats import list_jobs
from infx_actions.sweeps.stored.record import stored_schedule

# The answer may fill nearly all of a comment. The report lists every job.
SHOWN_JOBS = 12


def spending_text(github: GitHub, run_id: int, findings: list[Finding]) -> str:
    """What a run cost and carried over, as Markdown; empty if it stored no jobs."""
    if not (planned := stored_schedule(github, run_id)):
        return ""
    for job in [*planned.jobs, *planned.carried]:
        check_shape("plan#row", job.row, "jobs.json", "Sweep again.")
    sentences = usage_sentences(planned, _executions(github, run_id, findings))
    text = markdown_text(shorten(" ".join(sentences), 800))
    if not planned.carried:
        return text
    lines = [
        [markdown_text(shorten(cell, 100)) for cell in (job_title(job), str(job.origin))]
        for job in planned.carried[:SHOWN_JOBS]
    ]
    table = markdown_table(["Job", "Measured in"], lines)
    if others := len(planned.carried) - len(lines):
        table += f"\n\nThe report lists {others} more."
    return f"{text}\n\n<details><summary>Carried jobs</summary>\n\n{table}\n\n</details>"


def _executions(github: GitHub, run_id: int, findings: list[Finding]) -> list[ListedJob]:
    """No jobs if GitHub will not list them, since the carried ones must be named all the same."""
    try:
        return started_jobs(list_jobs(github, run_id))
    except InfxError as error:
        message = f"The comment does not say what the run used. {error}"
        findings.append(Finding("run-stats", "warning", "", 0, message))
        return []
