"""What the check says of launchers and scripts."""

from infx_actions.core.findings import Finding, errors
from infx_actions.core.project import Project
from infx_actions.planning.plan.planner import Analysis

_OWN_COMMANDS = {"launcher", "script", "jobs"}


def script_findings(analysis: Analysis) -> list[Finding]:
    fleet = analysis.comparison.head
    if not _may_have_launchers(fleet.project) or analysis.comparison.file_faults():
        return []
    # Imported late, so that a repository of data files alone does not wait for them.
    from infx_actions.jobs.inputs.preflight import Preflight
    from infx_actions.jobs.inputs.unlisted import unlisted_scripts

    preflight = Preflight(fleet)
    findings = preflight.findings([*analysis.selection.throughput, *analysis.selection.evals])
    # Until the entries can be used, what they leave out cannot be known.
    if not errors(analysis.findings):
        findings += unlisted_scripts(analysis, preflight.starts)
    return findings


def _may_have_launchers(project: Project) -> bool:
    _, written = project.settings.layers("dispatch")
    return bool(_OWN_COMMANDS & written.keys()) or project.revision.exists(project.path("runners"))
