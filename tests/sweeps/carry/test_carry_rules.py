from dataclasses import replace
from datetime import UTC, datetime

import pytest

from infx_actions.jobs.dispatch.carried import CarriedArtifact
from infx_actions.jobs.dispatch.github_jobs import ListedJob, started_jobs
from infx_actions.sweeps.carry.images import is_fixed
from infx_actions.sweeps.carry.rules import CAUSES, EarlierAttempt, KeyedJob, choose
from infx_actions.sweeps.carry.settings import CarrySettings
from tests.jobs.dispatch.rows import single

JOB = KeyedJob(single() | {"image": "vllm/vllm-openai:v0.20.0"}, "0000000a", "key")
RESULT = CarriedArtifact(1, "bmk_R", "result")


def tried(run_id, day, conclusion="success", job_id=JOB.id, key=JOB.key, hours=1):
    start, end = (f"2026-01-{day:02}T{hour:02}:00:00Z" for hour in (0, hours))
    listed = ListedJob("p1 | x", 1, 1, "h200_00", "completed", conclusion, start, end)
    return EarlierAttempt(run_id, listed, job_id, key)


def choices(jobs, attempts, artifacts=(RESULT,)):
    now = datetime(2026, 1, 20, tzinfo=UTC)
    return choose(jobs, attempts, lambda *_: artifacts, CarrySettings(True, 7, []), now)


RUNNING = replace(tried(2, 14), listed=replace(tried(2, 14).listed, conclusion="", finished=""))


@pytest.mark.parametrize(
    ("attempts", "expected"),
    [
        ([], "new"),
        ([tried(1, 15)], 1),
        ([tried(1, 15), tried(2, 16)], 2),
        ([tried(1, 15, "failure"), tried(2, 16)], 2),
        ([tried(1, 15), tried(2, 16, "failure")], "failed"),
        ([tried(1, 15), tried(2, 16, "cancelled")], "failed"),
        ([tried(1, 17, "failure"), tried(2, 16)], "failed"),
        ([tried(1, 15), RUNNING], "failed"),
        ([tried(1, 15, key="other")], "changed"),
        ([tried(1, 15), tried(2, 16, "failure", key="other")], 1),
        ([tried(1, 15), tried(2, 16, key="")], "unknown"),
        ([tried(1, 15), tried(2, 16, job_id="", key="")], "unknown"),
        ([tried(1, 15), tried(2, 16, job_id="0000000b", key="")], 1),
        ([tried(1, 15, job_id="", key=""), tried(2, 16)], 2),
        ([tried(1, 12)], "old"),
    ],
)
def test_the_newest_attempt_with_the_same_key_decides(attempts, expected):
    for order in (attempts, attempts[::-1]):
        (choice,) = choices([JOB], order)
        assert (choice.origin.run_id if choice.origin else choice.cause) == expected
        assert choice.origin or CAUSES[choice.cause]


def test_what_no_key_covers_is_never_carried():
    moving = replace(JOB, row=JOB.row | {"image": "vllm/vllm-openai:nightly"})
    found = choices([moving, replace(JOB, reads_outside=True)], [tried(1, 15)])
    assert [choice.cause for choice in found] == ["moving-image", "outside"]
    assert choices([JOB], [tried(1, 15)], artifacts=())[0].cause == "artifacts"


def test_a_job_that_is_listed_again_or_never_left_the_queue_is_no_new_attempt():
    passed = {"name": "sweep / eval / p1.000 | a", "runner_name": "h200_00", "run_attempt": 1}
    passed |= {"conclusion": "success", "completed_at": "2026-01-01T00:00:00Z"}
    queued = passed | {"name": "p1.000 | b", "runner_name": None, "conclusion": "cancelled"}
    (job,) = started_jobs([passed | {"run_attempt": 2}, passed, queued])
    assert (job.name, job.attempt) == ("p1.000 | a", 1)


@pytest.mark.parametrize(
    ("image", "fixed"),
    [
        ("vllm/vllm-openai:v0.20.0", True),
        ("nvcr.io#nvidia/tensorrt-llm/release:1.3.0rc14", True),
        ("vllm/vllm-openai:nightly-3f0a91bb", True),
        ("lmsysorg/sglang:nightly-dev-cu13-20260518", True),
        ("vllm/vllm-openai:latest@sha256:" + "a" * 64, True),
        ("ours/engine:frozen", True),
        ("vllm/vllm-openai", False),
        ("registry:5000/vllm", False),
        ("vllm/vllm-openai:v0.20", False),
        ("vllm/vllm-openai:v0.20.0-latest", False),
        ("vllm/vllm-openai:v0.20.0-dev", False),
        ("vllm/vllm-openai:0.20.1.dev0", False),
        ("vllm/vllm-openai:v0.20.0-nightly2", False),
        ("vllm/vllm-openai:0.20.0-SNAPSHOT", False),
        ("vllm/vllm-openai:v0.20.0-head", False),
        ("rocm/vllm:nightly-rocm7.0.0", False),
        ("lmsysorg/sglang:deepseek-v4-blackwell", False),
    ],
)
def test_which_tags_move(image, fixed):
    assert is_fixed(image, ["ours/*"]) == fixed
