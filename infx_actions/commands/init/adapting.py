"""The jobs and triggers that a repository's settings add to the workflows that call ours."""

import re

from infx_actions.commands.init.actions_repo import UNPUBLISHED, ActionsRepo
from infx_actions.commands.init.copied import WORKFLOW_FOLDER
from infx_actions.commands.init.settings import InitSettings
from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.running.settings import secret_names
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.pulls.reuse.settings import reuse_settings

_SWEEP_JOB = re.compile(r"(?m)^  sweep:\n(?P<condition>    if: .*\n)?(?P<call>    uses: .*\n)")
_PUSH = re.compile(r"(?m)^  push:\r?\n    branches: .*\n")
_ONLY_FOR_PULLS = re.compile(
    r"(?m)^    if: github\.event\..*\n|^  # .*\n  downloads:\n(?: .*\n)+\n"
)
_MERGE_TITLE = "Merge Ingest"
_MERGE_HEAD = f"""\
# Ingests a merge. The dashboard's callback accepts only a push run of a workflow with this name.
name: {_MERGE_TITLE}

on:
{{trigger}}
permissions: {{{{}}}}

"""
_BIND_JOB = """\
  # Runs this repository's own code, which binds each point to its recipe.
  bind:
{condition}    uses: {workflow}
    permissions: {{ contents: read }}

"""
_DOWNLOAD_JOB = """\
  # Uploads what `dispatch.download` names. Evals start last, and run without it if it is late.
  downloads:
    needs: bind
    if: needs.bind.outputs.downloads == 'true'
    uses: ./{workflow}
    permissions: {{ contents: read }}
    with:
      upload: true
"""
_BOUND = """\
    needs: bind
    # After a refusal it still checks the change and stops the earlier run, then lacks the artifact.
    if: ${{{{ !cancelled() && needs.bind.result != 'skipped' }}}}
{call}    with:
      fingerprints-artifact: >-
        ${{{{ needs.bind.result == 'failure' && 'refused-by-bind' ||
        needs.bind.outputs.artifact }}}}
"""


def with_own_jobs(workflow: str, project: Project, repo: ActionsRepo | None) -> str:
    """A caller of sweep.yml, with the jobs that run the repository's own code before it."""
    if not (
        dispatch_settings(project.settings).fingerprint and (job := _SWEEP_JOB.search(workflow))
    ):
        return workflow
    condition, bind = job["condition"] or "", f"/{WORKFLOW_FOLDER}/bind.yml"
    jobs = _BIND_JOB.format(condition=condition, workflow=(repo or UNPUBLISHED).uses(bind))
    sweep = "  sweep:\n" + _BOUND.format(call=job["call"])
    return workflow.replace(job[0], jobs + _download_job(project) + sweep)


def _download_job(project: Project) -> str:
    """Empty unless the repository has a workflow that can be called to upload them."""
    name = project.settings.section("init", InitSettings).download_workflow
    path = f"{WORKFLOW_FOLDER}/{name}"
    text = project.revision.read(path) if name else None
    if not (text and b"workflow_call:" in text and b"upload:" in text):
        return ""
    taken = [each for each in secret_names(project.settings) if f" {each}:".encode() in text]
    secrets = "".join(f"      {each}: ${{{{ secrets.{each} }}}}\n" for each in taken)
    return _DOWNLOAD_JOB.format(workflow=path) + (secrets and f"    secrets:\n{secrets}") + "\n"


def without_others_triggers(workflow: str, project: Project) -> str:
    """A workflow without the events that the settings give to another, or to none."""
    if sweep_labels(project.settings).sweep_drafts:
        # It would only cancel the draft's sweep, and start the same again.
        workflow = workflow.replace(" ready_for_review,", "")
    if reuse_settings(project.settings).merge_workflow:
        workflow = _PUSH.sub("", workflow)
        workflow = workflow.replace(
            "workflows: [Run Sweep,", f"workflows: [Run Sweep, {_MERGE_TITLE},"
        )
    return workflow


def merge_caller(sweep_caller: str) -> str:
    """The jobs of run-sweep.yml that a merge needs, for its `push` alone."""
    trigger = "".join(_PUSH.findall(sweep_caller))
    jobs = sweep_caller[sweep_caller.index("\njobs:\n") + 1 :]
    return _MERGE_HEAD.format(trigger=trigger) + _ONLY_FOR_PULLS.sub("", jobs)


def takes_pushes(workflow: bytes) -> bool:
    """Whether a push starts it. A second workflow for merges would then ingest each one twice."""
    return bool(re.search(rb"(?m)^ +push:", workflow))
