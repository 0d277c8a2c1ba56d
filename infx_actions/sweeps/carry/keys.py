"""A plan's jobs under the keys by which a later run knows them."""

from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.dispatch.schedule import job_ids
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.plan.config_keys import jobs_with_configs
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.carry.rules import KeyedJob


def keyed_jobs(project: Project, plan: PlanJson, run: RunFacts) -> list[KeyedJob]:
    planned = jobs_with_configs(project, plan)
    return [
        KeyedJob(
            job.row,
            job_id,
            inputs.key,
            bool(inputs.outside),
            config_key=job.config_key,
            serving=job.serving,
            aim=job.aim,
        )
        for job, job_id, inputs in zip(
            planned, job_ids(planned), job_inputs(project, planned, run), strict=True
        )
    ]
