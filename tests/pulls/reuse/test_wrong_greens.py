"""Runs that once passed for a sweep of the pull request, and are none."""

import pytest

from tests.support.reuse_world import AGENTIC_KEY, CONFIGS, FIXED_KEY, LAUNCHER

THRESHOLDS = "utils/evals/thresholds.yaml"
AUGUST, NOVEMBER = "benchmarks/benchmark_lib.sh", "infx/launch/__init__.py"
PIN = "/use 100"


def bar(value):
    return {THRESHOLDS: f"default: {{gsm8k: {value}}}\n"}


def start_from(world, files):
    world.origin.commit(files)
    world.origin.git("branch", "-f", "change")


def sweep_with_scores(world, **fields):
    artifacts = world.artifacts()
    for row in artifacts["eval_results_all"]["agg_eval_all.json"]:
        row |= fields
    world.sweep(100, artifacts)
    world.ask()


@pytest.mark.parametrize(
    ("on_main", "proposed", "score", "usable"),
    [(0.9, 0.9, 0.3, False), (0.9, 0.2, 0.3, False), (0.5, 0.9, 0.6, False), (0.9, 0.9, 0.9, True)],
    ids=["restored", "still lowered", "raised", "at the bar"],
)
def test_scores_meet_the_stricter_of_todays_bars(world, on_main, proposed, score, usable):
    start_from(world, bar(on_main))
    world.open()
    world.push(bar(0.1))
    sweep_with_scores(world, score=score)
    world.push(bar(proposed))
    found = world.resolve()
    assert found.usable == usable
    assert {gap.state for gap in found.source.coverage.gaps} == (set() if usable else {"failed"})


def test_bars_that_cannot_be_read_pass_nothing(world):
    world.open()
    sweep_with_scores(world)
    world.origin.commit({THRESHOLDS: "default: [\n"})
    found = world.resolve()
    assert (found.usable, THRESHOLDS in found.source.coverage.gaps[0].detail) == (False, True)


def test_an_eval_on_part_of_the_samples_is_not_complete(world):
    world.open()
    sweep_with_scores(world, n_eff=3)
    found = world.resolve()
    assert not found.usable
    assert "3 of 1,319" in found.source.coverage.gaps[0].detail


@pytest.mark.parametrize("witness", ["its decision", "its time", "its commit"])
def test_an_earlier_pull_requests_run_on_the_same_branch_needs_a_pin(world, witness):
    world.open()
    artifacts = world.artifacts(stored=witness == "its decision")
    run = world.sweep(100, artifacts)
    if witness == "its decision":
        artifacts["sweep-plan"]["decision.json"]["pr-number"] = 6
        world.sweep(100, artifacts)
    elif witness == "its time":
        run["created_at"], world.pull["created_at"] = "2025-11-01T00:00:00Z", "2025-12-01T00:00:00Z"
    else:
        world.origin.git("merge", "-q", "--ff-only", "change")
        world.open()
    world.ask()
    assert not world.resolve().usable
    world.ask(PIN)
    pinned = world.resolve()
    assert (pinned.usable, pinned.source.is_own) == (True, False)


def new_image(world, tag):
    return world.push(world.edited(CONFIGS, "vllm/vllm-openai:", f"vllm/vllm-openai:{tag}"))


def test_a_pin_allows_only_the_gaps_that_it_had_when_given(world):
    world.open()
    world.push({LAUNCHER: "echo one\n"})
    world.sweep(100)
    world.push({LAUNCHER: "echo two\n"})
    assert world.comment_event(world.ask(PIN)).code == 0
    world.push({"README.md": "Notes.\n"})
    assert world.resolve().usable

    world.push({LAUNCHER: "echo three\n"})
    assert "1 gap that it did not have" in world.resolve().reason
    world.push({LAUNCHER: "echo two\n"})
    assert world.resolve().usable

    new_image(world, "new")
    # Neither an answer that stops short of the gaps nor a refusal loses the record.
    world.label("agentx-fast")
    world.pull_event()
    world.label()
    assert world.pull_event().code == 1
    assert not world.resolve().usable
    world.ask(PIN)
    assert world.resolve().usable


def test_a_pins_gaps_are_the_same_after_the_merge(world):
    world.open()
    world.sweep(100)
    world.push({LAUNCHER: "echo two\n"})
    new_image(world, "new")
    world.comment_event(world.ask(PIN))
    world.origin.commit({"README.md": "Notes.\n"})
    assert world.push_event(world.merge()).json["reuse-enabled"] == "true"


@pytest.mark.parametrize("adds_a_gap", [True, False])
def test_a_push_that_overtakes_the_reply_is_known_by_its_run(world, adds_a_gap):
    world.open()
    world.sweep(100, created_at="2026-01-01T00:01:00Z")
    world.push({LAUNCHER: "echo two\n"})
    world.sweep(101, {}, created_at="2026-01-01T00:02:00Z")
    world.ask(PIN)
    new_image(world, "new") if adds_a_gap else world.push({"README.md": "Notes.\n"})
    world.sweep(102, {}, created_at="2026-01-01T09:00:00Z")
    assert world.resolve().usable != adds_a_gap


@pytest.mark.parametrize(
    ("marker", "key", "read", "unread"),
    [
        (
            AUGUST,
            FIXED_KEY,
            ["utils/bench_serving/client.py", "utils/evals/gsm8k.yaml", "utils/process_result.py"],
            ["utils/agentic/replay.py", "utils/evals/test_tasks.py", "utils/evals/EVALS.md"],
        ),
        (AUGUST, AGENTIC_KEY, ["utils/agentic/replay.py"], ["utils/bench_serving/client.py"]),
        (
            NOVEMBER,
            FIXED_KEY,
            ["infx/evals/gsm8k.yaml", "infx/launch/run.py", "infx/results/fixed_sequence.py"],
            ["infx/results/agentic/common.py", "infx/cli.py"],
        ),
    ],
)
def test_an_edit_to_what_the_planned_jobs_read_is_a_gap(world, marker, key, read, unread):
    # These lines would win over the marker and its profile.
    for line in ("profile: plain\n", "  not-inputs: [README.md, notes.md]\n"):
        start_from(world, world.edited("infx.yaml", line, "", "main"))
    start_from(world, {marker: "", "infx/evals/thresholds.yaml": bar(0.9)[THRESHOLDS]})
    world.open(key)
    world.sweep(100)
    world.ask()
    world.push(dict.fromkeys([*read, *unread], "# Edited.\n"))
    found = world.resolve()
    assert (found.usable, list(found.source.drift.edited)) == (False, read)


@pytest.mark.parametrize(
    ("inputs", "watched", "edited"),
    [
        ({}, ["runners/*"], ["tools/other.py", "tools/rows.py"]),
        ({"own": ["runners"]}, [], ["tools/rows.py"]),
        ({"own": ["runners"]}, ["tools/o*"], ["tools/other.py", "tools/rows.py"]),
    ],
)
def test_watched_files_count_beside_the_inputs(world, inputs, watched, edited):
    settings = f"dispatch: {{post-process: [python3, tools/rows.py], inputs: {inputs}}}\n"
    start_from(world, {"infx.yaml": f"{settings}reuse: {{watched-files: {watched}}}\n"})
    world.open()
    world.sweep(100)
    world.ask()
    world.push({"tools/rows.py": "# Edited.\n", "tools/other.py": ""})
    assert list(world.resolve().source.drift.edited) == edited
