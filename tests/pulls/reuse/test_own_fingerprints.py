"""A run whose fingerprints came from the repository's own code, which reuse must not run."""

from infx_actions.planning.plan.file import benchmark_jobs
from infx_actions.planning.plan.own_fingerprints import (
    ARTIFACT,
    FILE,
    table_key,
    with_own_fingerprints,
)
from infx_actions.planning.rows import digest
from tests.support.reuse_world import CONFIGS, benchmark_rows


def test_it_is_reused_until_its_configs_change(world):
    world.open()
    world.ask()
    left = world.artifacts()
    ours = left["sweep-plan"]["plan.json"]
    table = {table_key(job): digest(job.fingerprint) for job in benchmark_jobs(ours)}
    plan = left["sweep-plan"]["plan.json"] = with_own_fingerprints(ours, table)
    rows = {"results_bmk": {"agg_bmk.json": benchmark_rows(plan)}}
    world.sweep(50, left | rows | {ARTIFACT: {FILE: table}})
    assert world.resolve().usable

    world.push(world.edited(CONFIGS, "  image: ", "  image: other-"))
    assert not world.resolve().usable
