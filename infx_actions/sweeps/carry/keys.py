"""A plan's jobs under the keys by which a later run knows them."""

from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.config_keys import config_keys, keys_in_entries
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.dispatch.schedule import job_ids, plan_rows
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.rows import digest
from infx_actions.sweeps.carry.rules import KeyedJob

# Their steps and variables reach every job.
_WORKFLOWS = (".github/workflows/run-sweep.yml", ".github/workflows/run-shard.yml")


def keyed_jobs(project: Project, plan: PlanJson, run: RunFacts) -> list[KeyedJob]:
    rows = plan_rows(plan)
    workflows = digest([(project.revision.read(path) or b"").hex() for path in _WORKFLOWS])
    configs = config_keys(project, rows, keys_in_entries(plan))
    jobs = []
    for job_id, inputs, config in zip(
        job_ids(rows), job_inputs(project, rows, run), configs, strict=True
    ):
        key = digest([inputs.key, config, workflows])
        jobs.append(KeyedJob(job_id, inputs.row, key, bool(inputs.outside), config))
    return jobs
