"""A plan's jobs under the keys by which a later run knows them."""

from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.dispatch.schedule import job_ids
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.plan.config_keys import jobs_with_configs
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.rows import digest
from infx_actions.sweeps.carry.rules import KeyedJob

# Their steps and variables reach every job.
_WORKFLOWS = (".github/workflows/run-sweep.yml", ".github/workflows/run-shard.yml")


def keyed_jobs(project: Project, plan: PlanJson, run: RunFacts) -> list[KeyedJob]:
    planned = jobs_with_configs(project, plan)
    workflows = digest([(project.revision.read(path) or b"").hex() for path in _WORKFLOWS])
    jobs = []
    for job_id, inputs in zip(job_ids(planned), job_inputs(project, planned, run), strict=True):
        row, config = inputs.job.row, inputs.job.config_key
        key = digest([inputs.key, config, workflows])
        outside, serving = bool(inputs.outside), inputs.job.serving
        jobs.append(KeyedJob(row, job_id, key, outside, config_key=config, serving=serving))
    return jobs
