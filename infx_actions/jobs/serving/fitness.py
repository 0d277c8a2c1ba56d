"""Whether the built-in launcher can run a job as it is labelled. No GPU is needed to tell."""

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.settings import JobSettings
from infx_actions.jobs.serving.engines import engine_command
from infx_actions.planning.job import Job
from infx_actions.planning.serving import param_faults


def unfit_reason(job: Job, settings: JobSettings) -> str:
    """The cause and the remedy; empty if the job can run."""
    if not settings.is_built_in:
        if job.serving.env or job.serving.mounts:
            return (
                "`env` and `mounts` are for the built-in launcher, and this job has yours. Remove "
                "them, or set `dispatch.launcher: built-in`."
            )
        return ""
    if job.is_multinode or not job.workload.has_lengths:
        return (
            "The built-in launcher runs `fixed-seq-len` jobs on one node. Name a launcher of your "
            "own for the others, in `dispatch.jobs`."
        )
    values = {name: [value] for name, value in job.params.items()}
    for _, reason in param_faults(job.serving, values, job.isl):
        return reason
    if not job.serving.names_its_server:
        try:
            engine_command(job, port=0)
        except InfxError as error:
            return str(error)
    return ""
