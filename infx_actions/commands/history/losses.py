"""The part of `infx history record` that tells of a confirmed loss on the main branch."""

from infx_actions.core.errors import OutsideError
from infx_actions.core.findings import Finding
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.pulls.links.rules import LinkSettings
from infx_actions.pulls.reuse.run_review import review_run
from infx_actions.sweeps.nightly.issue import report_losses
from infx_actions.sweeps.nightly.losses import confirmed_losses
from infx_actions.sweeps.recording.merges import MainRun
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.stored.runs import Run


def tell_of_losses(
    project: Project,
    github: GitHub,
    run: Run,
    measured: MainRun,
    dry_run: bool,
    findings: list[Finding],
) -> list[str]:
    """A sentence on the issue, if there is a loss.

    A merge is judged too where losses are gated. It is the next night's baseline, so its loss
    would otherwise never be told.
    """
    if not (run.event == "schedule" or compare_settings(project.settings).fail_on_regression):
        return []
    own_run = measured.file.origin.run_id
    baseline = load_baseline(project, None, findings, own_run, measured.decision)
    comparison = review_run(project, measured.contents, baseline).comparison
    if not (losses := confirmed_losses(comparison, baseline)):
        return []
    authors = project.settings.section("links", LinkSettings).authors
    try:
        return [report_losses(github, Git(find_root()), run, losses, authors, dry_run)]
    except GitHubError as error:
        raise OutsideError(
            f"The run is recorded, but no issue tells of its loss: {losses[0].curve.name}. "
            f"{losses[0].curve.sentence} The job needs `issues: write`, and the repository must "
            f"have Issues turned on. {error}"
        ) from None
