"""`infx bisect`, with a real launcher on a machine that drifts."""

import random

import pytest

from infx_actions.sweeps.nightly.bisection import first_bad
from tests.sweeps.again.machine import SPEED, Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_the_search_keeps_the_first_bad_commit_among_the_fewest():
    chance = random.Random(1)
    for _ in range(300):
        commits = list(range(chance.randint(1, 40)))
        culprit = chance.choice(commits)
        broken = set(chance.sample(commits[:-1], chance.randint(0, len(commits) // 3)))
        asked = []

        def side_of(commit, culprit=culprit, broken=broken, asked=asked):
            asked.append(commit)
            return "skipped" if commit in broken else "bad" if commit >= culprit else "good"

        found = first_bad(commits, side_of)
        assert culprit in found
        assert broken.issuperset(found[:-1])
        assert len(set(asked) - broken) <= len(commits).bit_length() + len(broken)


def test_it_names_the_merge_past_a_small_loss_and_a_commit_that_does_not_run(bench):
    repository = bench.repository
    good, git = repository.git("rev-parse", "HEAD"), repository.git
    repository.commit({SPEED: "0.95\n"}, "Lose a little")
    git("switch", "-qc", "topic")
    repository.commit({SPEED: "0.6\n"}, "Lose much")
    git("switch", "-q", "main")
    git("merge", "-q", "--no-ff", "-m", "Merge the topic", "topic")
    merge = git("rev-parse", "HEAD")
    repository.commit({SPEED: "0\n"})
    repository.commit({SPEED: "0.6\n"})
    repository.commit({"README.md": "Words\n"})
    bench.edit(SPEED, "5\n")
    bench.steer("speed = speed * 0.995 ** count or exit(1)")
    done = repository.infx("bisect", good, "--conc", "4")
    assert (done.code, done.json["commit"]) == (1, merge)
    assert [each["side"] for each in done.json["tried"]] == ["good", "bad", "skipped", "bad"]
    assert git("status", "--porcelain").split() == ["M", SPEED]


def test_a_loss_that_is_not_there_blames_no_commit(bench):
    bench.repository.commit({"README.md": "Words\n"})
    done = bench.repository.infx("bisect", "HEAD~1", "--conc", "4")
    assert (done.code, done.json["candidates"]) == (0, [])
    backwards = bench.repository.infx("bisect", "HEAD", "HEAD~1")
    assert (backwards.code, "Give the older first" in backwards.stderr) == (2, True)
