"""`infx doctor`."""

import os
from collections.abc import Iterator, Sequence

import click

from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import report, say
from infx_actions.commands.dispatch.secrets import secret_findings
from infx_actions.commands.doctor import repository
from infx_actions.commands.doctor.access import access_findings, server_findings
from infx_actions.commands.doctor.checkout import checkout_findings
from infx_actions.commands.init.actions_repo import UNPUBLISHED, origin_of, repo_named_in
from infx_actions.commands.init.copied import SWEEP
from infx_actions.commands.init.old_workflows import read_workflows
from infx_actions.commands.init.upgrade import has_copies
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import Finding
from infx_actions.core.program import program_name
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.sweep import SweepRequest, build_sweep
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.pulls.signoff.codeowners import LOCATIONS
from infx_actions.pulls.signoff.settings import signoff_settings
from infx_actions.pulls.status.renewal import CONTEXT


@click.command("doctor", cls=Command)
@click.option("--create-labels", is_flag=True, help="Create the sweep labels that are missing.")
@dry_run_option
@format_option
def command(create_labels: bool, dry_run: bool, output_format: str) -> int:
    """Name what is still missing before a first sweep.

    With GITHUB_TOKEN it also checks the labels, runners and branch rules of GITHUB_REPOSITORY, or
    else of the remote `origin`, and whether that may call the workflows which it names.
    """
    project = local_project()
    fleet, jobs, findings = Fleet(project), list[MatrixJob](), list[Finding]()
    try:
        sweep = build_sweep(fleet.require_readable(), fleet.keys, SweepRequest())
        jobs = sweep.jobs
        findings += sweep.findings
    except InputError as error:
        findings += error.findings
    findings += [*checkout_findings(fleet, jobs), *secret_findings(project)]
    findings += server_findings(find_root(), os.environ)
    if github := _github():
        findings += _label_findings(github, project, create_labels, dry_run)
        findings += _repository_findings(github, project, jobs)
    elif create_labels:
        raise UsageError(
            "--create-labels needs GITHUB_TOKEN, and GITHUB_REPOSITORY or an `origin` on GitHub."
        )
    else:
        message = (
            "Labels, runners, branch rules and access were not checked. Push to GitHub, then run "
            f"`GITHUB_TOKEN=$(gh auth token) {program_name()} doctor`."
        )
        findings.append(Finding("not-checked", "notice", "", 0, message, "github"))
    return report("Doctor", findings, output_format)


def _github() -> GitHub | None:
    name = os.environ.get("GITHUB_REPOSITORY") or origin_of(find_root())
    if not (name and os.environ.get("GITHUB_TOKEN")):
        return None
    return GitHub.from_environment({**os.environ, "GITHUB_REPOSITORY": name})


def _label_findings(github: GitHub, project: Project, create: bool, dry_run: bool) -> list[Finding]:
    labels = sweep_labels(project.settings)
    missing = repository.missing_labels(github, labels)
    if not create:
        return list(repository.label_findings(missing, labels))
    for name in missing:
        if not dry_run:
            repository.create_label(github, labels, name)
        say(f"{'Would create' if dry_run else 'Created'} the label {name}.")
    return []


def _repository_findings(
    github: GitHub, project: Project, jobs: Sequence[MatrixJob]
) -> Iterator[Finding]:
    labels = dispatch_settings(project.settings).runs_on or {job.runner for job in jobs}
    yield from repository.runner_findings(github, labels)
    workflows = read_workflows(project.revision)
    repo = repo_named_in(workflows.values())
    if repo and repo != UNPUBLISHED and not has_copies(workflows):
        yield from access_findings(github, repo)
    about = github.get("")
    if about.get("has_issues") is False:
        yield from repository.issues_off_findings(workflows.get(SWEEP, b""))
    branch = project.layout.main_branch or about["default_branch"]
    rules = repository.branch_rules(github, branch)
    yield from repository.status_findings(rules, CONTEXT)
    signoff = signoff_settings(project.settings).status_context
    if rules.has_queue:
        yield from repository.queue_findings(rules, signoff, workflows.get(SWEEP, b""))
    elif "signoff.yml" in workflows and any(map(project.revision.exists, LOCATIONS)):
        yield from repository.status_findings(rules, signoff, ", unless you use a merge queue")
