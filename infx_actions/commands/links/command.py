"""`infx links`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import click

from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import emit, warn
from infx_actions.core.errors import InfxError, InputError, OutsideError, UsageError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project, local_project
from infx_actions.core.text import markdown_code
from infx_actions.github.client import GitHub
from infx_actions.github.comments import Comment, list_comments, marked_body, write_comment
from infx_actions.github.events import is_sha
from infx_actions.github.failures import Forbidden
from infx_actions.github.runner import Runner
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.plan.file import plan_jobs
from infx_actions.planning.plan.touched import why_untouched
from infx_actions.pulls.links.answer import answer_text, no_results_text, nothing_selected_text
from infx_actions.pulls.links.rules import (
    REMINDER_MARKER,
    RUN_MARKER,
    LinkSettings,
    Target,
    fill,
    reminder_target,
    run_target,
    run_text,
    touches,
)
from infx_actions.pulls.links.spending import spending_text
from infx_actions.pulls.reuse.run_review import review_run
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.stored.artifacts import (
    Contents,
    NoResults,
    Unreadable,
    read_record,
    read_run,
)

Chooser = Callable[[Sequence[Comment]], Target]


@click.command(cls=Command)
@click.option("--pr-number", type=click.IntRange(min=1), required=True, help="Where to comment.")
@click.option("--run-id", type=click.IntRange(min=1), help="The workflow run to link.")
@click.option("--verdict", is_flag=True, help="Judge the run's results, and lead with that.")
@click.option("--reminder", is_flag=True, help="Post the contributor reminder, once, instead.")
@click.option(
    "--paths",
    multiple=True,
    help="Remind only if the pull request changes such a file. `*` matches `/` too.",
)
@dry_run_option
@format_option
def command(
    pr_number: int,
    run_id: int | None,
    verdict: bool,
    reminder: bool,
    paths: tuple[str, ...],
    dry_run: bool,
    output_format: str,
) -> int:
    """Keep one comment on a pull request that links its newest run.

    For a verdict, run it in a checkout of the base branch, whose settings and baseline decide.
    """
    if reminder == bool(run_id):
        raise UsageError("Give either --run-id or --reminder.")
    project = local_project()
    settings = project.settings.section("links", LinkSettings)
    choose: Chooser
    if run_id:
        server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
        # Only a dry run gets far without the repository.
        repository = os.environ.get("GITHUB_REPOSITORY") or "OWNER/NAME"
        run_url = f"{server}/{repository}/actions/runs/{run_id}"
        answer = _answer(project, run_id, run_url) if verdict else ""
        marker, text = RUN_MARKER, run_text(settings, run_id, run_url, answer)
        choose = partial(run_target, authors=settings.authors, run_id=run_id)
    else:
        marker, text = REMINDER_MARKER, _reminder_text(project, settings, pr_number)
        choose = partial(reminder_target, authors=settings.authors)
    if reminder and paths and not touches(_changed_files(pr_number), paths):
        result = {"result": "skipped", "reason": "The pull request changes none of those files."}
    else:
        result = _deliver(pr_number, marker, text, choose, dry_run)
    runner = Runner.from_environment()
    runner.set_outputs({"result": result["result"], "comment-url": result.get("url")})
    if not dry_run and (run_id or result["result"] == "summary"):
        runner.add_summary(text)
    body = marked_body(marker, text)
    shown = f"{result['reason']}\n\n{body}" if dry_run else result["reason"]
    emit(output_format, result | {"body": body}, lambda: shown)
    return 0


def _answer(project: Project, run_id: int, run_url: str) -> str:
    """Empty if the run's artifacts cannot be fetched, so that the links are still posted."""
    github = GitHub.from_environment(os.environ)
    try:
        contents = _contents(github, project, run_id)
    except Unreadable as error:
        return no_results_text(f"Run {run_id} {error}")
    except OutsideError as error:
        message = f"The comment has only links, since the run's results cannot be read. {error}"
        warn("Links", [Finding("results-not-read", "warning", "", 0, message)])
        return ""
    if contents is None:
        return nothing_selected_text(_why_nothing(project))
    faults: list[Finding] = []
    baseline = load_baseline(project, None, faults, run_id, contents.decision)
    review = review_run(project, contents, baseline)
    commit = contents.decision.head_sha if contents.decision else ""
    review = replace(review, findings=(*faults, *review.findings))
    answer = answer_text(review, commit if is_sha(commit) else "", run_url)
    return f"{answer}\n\n{_spending(github, run_id)}".rstrip()


def _contents(github: GitHub, project: Project, run_id: int) -> Contents | None:
    """None if the run's plan has no job."""
    try:
        return read_run(github, run_id, measurement_settings(project.settings))
    except NoResults:
        plan = read_record(github, run_id).plan
        if plan and not plan_jobs(plan):
            return None
        raise


def _why_nothing(project: Project) -> str:
    fleet = Fleet(project)
    if fleet.settings.sweep_touched:
        return why_untouched(fleet)
    return "No new changelog entry asks for a job. `infx changelog add` writes one."


def _spending(github: GitHub, run_id: int) -> str:
    findings: list[Finding] = []
    try:
        text = spending_text(github, run_id, findings)
    except InfxError as error:
        message = f"The comment does not say what the run cost or carried over. {error}"
        findings.append(Finding("run-stats", "warning", "", 0, message))
        text = "The run's jobs could not be read. The report says whether any was carried over."
    warn("Links", findings)
    return text


def _reminder_text(project: Project, settings: LinkSettings, pr_number: int) -> str:
    path = settings.reminder_template
    data = project.revision.read(path)
    if data is None:
        raise project.missing(path)
    if not (template := decode(data, path).strip()):
        raise InputError.at("schema", path, 1, "The template is empty. Write the reminder in it.")
    primaries = ", ".join(map(markdown_code, sweep_labels(project.settings).primary_labels))
    return fill(template, {"pr-number": pr_number, "primary-labels": primaries})


def _changed_files(number: int) -> Iterator[str]:
    """GitHub lists the first 3,000."""
    for file in GitHub.from_environment(os.environ).pages(f"pulls/{number}/files"):
        yield file["filename"]


def _deliver(number: int, marker: str, text: str, choose: Chooser, dry_run: bool) -> dict[str, str]:
    if dry_run and not os.environ.get("GITHUB_TOKEN"):
        return {"result": "dry-run", "reason": "With no token, earlier comments were not read."}
    github = GitHub.from_environment(os.environ)
    try:
        target = choose(list_comments(github, number))
        if target.comment and target.keep:
            return {"result": "kept", "reason": target.keep, "url": target.comment.url}
        verb = "edited" if target.comment else "posted"
        if dry_run:
            return {"result": "dry-run", "reason": f"The comment would be {verb}."}
        comment = write_comment(github, number, marker, text, target.comment)
    except Forbidden as error:
        reason = "The token cannot comment, so the text is in the step summary."
        warn("Links", [Finding("read-only-token", "notice", "", 0, f"{reason} {error}")])
        return {"result": "summary", "reason": reason}
    return {"result": verb, "reason": f"The comment was {verb}.", "url": comment.url}
