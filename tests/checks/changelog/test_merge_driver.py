import random
import sys

import pytest

from tests.support.fleets import CHANGELOG, OLD, PULLS, START, descriptions, entry, log
from tests.support.repository import Repository


@pytest.fixture
def repository(tmp_path):
    created = Repository.create(tmp_path / "repository", START)
    assert created.infx("changelog", "install-driver").code == 0
    return created


def append(repository, text, link="XXX", key="alpha"):
    added = entry(key, link=link, text=text)
    repository.commit({CHANGELOG: log(repository.read(CHANGELOG), added)})
    return added


def diverge(repository):
    repository.git("branch", "topic")
    theirs = append(repository, "Main.", 7)
    repository.git("switch", "topic")
    return theirs, append(repository, "Mine.")


@pytest.mark.parametrize(
    "steps",
    [
        ["merge main"],
        ["rebase main"],
        ["switch main", "merge topic"],
        ["switch main", "cherry-pick topic"],
    ],
    ids=lambda steps: ", ".join(steps),
)
def test_mains_entries_come_first(repository, steps):
    theirs, mine = diverge(repository)
    for step in steps:
        repository.git(*step.split())
    assert repository.read(CHANGELOG) == log(OLD, theirs, mine)


def test_pulling_into_a_local_main_puts_the_remotes_entries_first(repository, tmp_path):
    repository.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.infx("changelog", "install-driver")
    mine, theirs = append(clone, "Mine."), append(repository, "Main.", 7)
    clone.git("pull", "--no-rebase")
    assert clone.read(CHANGELOG) == log(OLD, theirs, mine)


def test_a_rebase_replays_edits_to_the_branchs_own_entry(repository):
    theirs, mine = diverge(repository)
    final = "# why\n" + mine.replace("XXX", f"{PULLS}/9").replace("Mine.", "Better.")
    repository.commit({CHANGELOG: log(OLD, mine.replace("XXX", f"{PULLS}/9"))})
    repository.commit({CHANGELOG: log(OLD, final)})
    repository.git("rebase", "main")
    assert repository.read(CHANGELOG) == log(OLD, theirs, final)


@pytest.mark.parametrize(("link", "copies"), [(7, 1), (8, 2), ("XXX", 2)])
def test_only_an_entry_with_the_same_link_is_one_that_main_already_has(repository, link, copies):
    repository.git("branch", "topic")
    landed = append(repository, "Same.", 7)
    other = append(repository, "Other.", 9)
    repository.git("switch", "topic")
    mine = append(repository, "Same.", link)
    repository.git("merge", "main")
    assert repository.read(CHANGELOG) == log(*[OLD, landed, other, mine][: 2 + copies])


@pytest.mark.parametrize("installed_by", ["this release", "the first release"])
@pytest.mark.parametrize("staged", [False, True])
def test_a_driver_that_cannot_start_loses_nothing(repository, installed_by, staged):
    theirs, mine = diverge(repository)
    key = "merge.infx-changelog.driver"
    moved = repository.git("config", key).replace(sys.executable, "./moved/python")
    is_current = installed_by == "this release"
    repository.git("config", key, moved if is_current else "./moved/python %O %A %B")
    assert "CONFLICT" in repository.git("rebase", "main", check=False)
    assert ("<<<<<<<" in repository.read(CHANGELOG)) == is_current
    if staged:
        repository.git("add", CHANGELOG)
    assert repository.infx("changelog", "fix").code == 0
    assert repository.read(CHANGELOG) == log(OLD, theirs, mine)


def test_a_true_conflict_leaves_markers_with_both_sides(repository):
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: OLD.replace("pull/1", "pull/11")})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: OLD.replace("pull/1", "pull/12")})
    assert "CONFLICT" in repository.git("merge", "main", check=False)
    assert all(part in repository.read(CHANGELOG) for part in ("<<<<<<<", "pull/11", "pull/12"))


@pytest.mark.parametrize("seed", range(4))
def test_random_appends_merges_and_rebases_lose_repeat_and_alter_nothing(repository, seed):
    rng, texts = random.Random(seed), {}
    on_main, own = ["First.", "Second."], {"a": [], "b": []}
    # Rebasing drops merge commits, so each branch keeps to one habit, as people do.
    habits = {"a": "merge", "b": "rebase"}
    for name in own:
        repository.git("branch", name)
    for step in range(14):
        name = rng.choice(["main", "a", "b"])
        repository.git("switch", name)
        text = f"Step {step}."
        texts[text] = append(repository, text, rng.choice(["XXX", 100 + step]), rng.choice("xy"))
        own.get(name, on_main).append(text)
        if name != "main" and rng.random() < 0.6:
            repository.git(habits[name], "main")
            assert descriptions(repository.read(CHANGELOG)) == on_main + own[name]
            if rng.random() < 0.4:
                repository.git("switch", "main")
                repository.git("merge", "--no-ff", name)
                on_main, own[name] = on_main + own[name], []
    repository.git("switch", "main")
    for name in own:
        repository.git("merge", name)
        on_main += own[name]
    assert repository.read(CHANGELOG) == log(OLD, *(texts[text] for text in on_main[2:]))
