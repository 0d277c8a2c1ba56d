"""`infx dispatch secrets`."""

from collections.abc import Iterator

import click

from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import emit
from infx_actions.core.files import write_bytes
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project, find_root, local_project
from infx_actions.core.text import listing
from infx_actions.jobs.dispatch.secrets import lacking_secrets, passing_secrets
from infx_actions.jobs.running.settings import secret_names

_FOLDER = ".github/workflows"
_WAYS_TO_JOBS = ("/run-job@", "/measure-again@", "/run-shard.", "/run-sweep.", "/sweep.yml@")


@click.command(cls=Command)
@dry_run_option
@format_option
def secrets(dry_run: bool, output_format: str) -> int:
    """Make the workflows pass the secrets that `dispatch.secrets` names."""
    project = local_project()
    added = {}
    for path, text, lacking in _workflows_that_lack_secrets(project):
        added[path] = lacking
        if not dry_run:
            edited = passing_secrets(text, lacking)
            write_bytes(find_root() / path, edited.encode(errors="surrogateescape"))
    verb = "would pass" if dry_run else "now passes"
    lines = [f"{path} {verb} {listing(names)}." for path, names in added.items()]
    emit(output_format, {"added": added}, lambda: "\n".join(lines) or "No secret is lacking.")
    return 0


def secret_findings(project: Project) -> Iterator[Finding]:
    for path, _, lacking in _workflows_that_lack_secrets(project):
        message = (
            f"Jobs will not get {listing(f'`{name}`' for name in lacking)}, which this workflow "
            "does not pass on. Run `infx dispatch secrets` and commit the change."
        )
        yield Finding("secret-not-passed", "warning", path, 1, message)


def _workflows_that_lack_secrets(project: Project) -> Iterator[tuple[str, str, list[str]]]:
    names = secret_names(project.settings)
    for name in project.revision.names(_FOLDER):
        path = f"{_FOLDER}/{name}"
        text = (project.revision.read(path) or b"").decode(errors="surrogateescape")
        leads_to_jobs = any(mark in text for mark in _WAYS_TO_JOBS)
        if leads_to_jobs and (lacking := lacking_secrets(text, names)):
            yield path, text, lacking
