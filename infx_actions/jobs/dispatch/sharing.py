"""On GitHub, one workflow job runs all the points that share a server."""

from dataclasses import replace

from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.jobs import LONGEST_MINUTES, Schedule, ScheduledJob
from infx_actions.jobs.serving.groups import sharing_a_server


def with_shared_servers(planned: Schedule, settings: Settings) -> Schedule:
    """The schedule in which one job of each group, its leader, runs the others too."""
    changed: dict[str, ScheduledJob] = {}
    for group in sharing_a_server(planned.jobs, settings):
        if len(group) > 1:
            leader = planned.canary if planned.canary and planned.canary in group else group[0]
            changed |= {job.id: replace(job, leader=leader.id) for job in group}
            minutes = min(sum(job.timeout_minutes for job in group), LONGEST_MINUTES)
            name = f"{leader.name} and {len(group) - 1} more"
            changed[leader.id] = replace(leader, name=name, timeout_minutes=minutes)
    return replace(
        planned,
        canary=planned.canary and changed.get(planned.canary.id, planned.canary),
        shards=[
            replace(shard, jobs=[changed.get(job.id, job) for job in shard.jobs])
            for shard in planned.shards
        ],
    )
