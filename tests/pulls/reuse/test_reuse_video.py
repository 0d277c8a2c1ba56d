"""A sweep whose jobs leave bundles and no rows."""

import pytest

from infx_actions.planning.plan.file import benchmark_jobs
from tests.support.act_example import with_entry

CONFIG = """
wren-video:
  image: example/server:1
  model: example/Wren
  model-prefix: wren
  runner: cluster:h200-example
  srt-recipe-dir: wren
  precision: bf16
  framework: sglang
  multinode: false
  scenarios:
    video-generation:
      - spec: clips.yaml
        set: short
        search-space:
          - {gpus: 1, srt-recipe: clips.yaml, conc-list: [1]}
          - {gpus: 2, srt-recipe: clips.yaml, conc-list: [1]}
"""
VIDEO_CONFIGS = "configs/video-master.yaml"


@pytest.fixture
def record(world):
    settings = world.origin.read("infx.yaml") + "\nmeasurement: {video-bundle-prefix: clips-}\n"
    # A first recipe gives every multi-node row a `node-count`, so those would be swept too.
    settings += "matrix: {sweep-touched: false}\n"
    recipe = "benchmarks/single_node/srt-slurm-recipes/wren/clips.yaml"
    world.origin.commit({"infx.yaml": settings, recipe: "name: clips\n"})
    world.rebase()
    ((path, log),) = with_entry(world.origin, "wren-video").items()
    world.push({path: f"{log}  scenario-type: [video-generation]\n", VIDEO_CONFIGS: CONFIG})
    world.ask()
    return {"sweep-plan": world.artifacts()["sweep-plan"]}


def bundles(record):
    rows = [job.row for job in benchmark_jobs(record["sweep-plan"]["plan.json"])]
    return [(f"clips-50-1-{row['recipe-fingerprint']}", b"unread") for row in rows]


def test_it_is_reused_and_its_merge_can_be_ingested(world, record, tmp_path):
    world.sweep(50, record | dict(bundles(record)))
    choice = world.resolve()
    assert (choice.usable, len(choice.source.coverage.having("unchecked"))) == (True, 2)

    world.merge()
    inputs = tmp_path / "inputs"
    assert world.infx("fetch", "--pr-number", 7, "--output", inputs).code == 0
    options = ["--plan", inputs / "plan.json", "--source-run-id", 50, "--merge-run-id", 51]
    options += ["--repository", "example/app", "--dry-run"]
    done = world.checkout.infx(
        "results", "ingest", inputs / "rows.json", *options, env=world.server.environment
    )
    assert [event["event_type"] for event in done.json["events"]] == ["publish-video-results"]


def test_a_job_that_left_no_bundle_is_a_gap(world, record):
    world.sweep(50, record | dict(bundles(record)[:1]))
    choice = world.resolve()
    assert (choice.usable, len(choice.source.coverage.gaps)) == (False, 1)


def test_bundles_of_an_earlier_config_do_not_count(world, record):
    world.sweep(50, record | dict(bundles(record)))
    world.push(world.edited(VIDEO_CONFIGS, "server:1", "server:2"))
    choice = world.resolve()
    assert (choice.usable, len(choice.source.coverage.gaps)) == (False, 2)


def test_a_run_with_no_bundle_has_no_results(world, record):
    world.sweep(50, record)
    assert world.resolve().source is None
