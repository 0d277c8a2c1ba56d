"""What bars a run from reuse before any artifact is read."""

from infx_actions.github.pulls import Pull
from infx_actions.pulls.reuse.syntax import LONG_NAME
from infx_actions.sweeps.stored.runs import Run, Workflows


def why_unfit(run: Run, pull: Pull, workflows: Workflows, *, pinned: bool) -> str:
    """What follows "Run N"; empty if the run's artifacts are worth reading."""
    if not _is_sweep(run, pull, workflows):
        return (
            f"is a `{run.event}` run of `{run.workflow}`. Only a pull request's run of "
            f"`{workflows.sweep}`, or the approved sweep of a fork, can be reused."
        )
    if run.untrusted:
        return "ran a fork's own workflow. Use the run that a maintainer's label started."
    if run.status != "completed":
        return f"has not finished: attempt {run.attempt} is `{run.status}`. Wait for it."
    if not run.head_sha:
        return "names no commit. Sweep again."
    if run.conclusion == "success" or (pinned and run.conclusion in ("failure", "cancelled")):
        return ""
    if run.conclusion in ("failure", "cancelled"):
        return (
            f"ended as `{run.conclusion}`. Run its failed jobs again, or accept what it measured "
            f"with `{LONG_NAME} {run.id}`."
        )
    return f"ended as `{run.conclusion}`. Sweep again."


def _is_sweep(run: Run, pull: Pull, workflows: Workflows) -> bool:
    if run.approved:
        return (run.workflow, run.branch) == (workflows.fork, pull.base_branch)
    if run.event == "push":
        # Before it had a workflow of its own, a merge started the sweep's.
        is_ours = run.workflow in (workflows.merge, workflows.sweep)
        return is_ours and pull.merged and run.is_for(pull)
    return (run.workflow, run.event) == (workflows.sweep, "pull_request")
