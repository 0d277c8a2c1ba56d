"""Entries that look alike go through real conflicts, and none is lost, fused or altered."""

import random
import re
import subprocess

import pytest

from infx_actions.checks.changelog.editing import fixed
from infx_actions.checks.changelog.merge import merge
from infx_actions.checks.changelog.repair import repair
from infx_actions.core.change import open_change
from infx_actions.core.errors import InputError
from infx_actions.planning.plan.log_change import LogFiles, read_log_files
from tests.support.fleets import CHANGELOG, OLD, PULLS, START, entry, log
from tests.support.repository import Repository

KEYS = [["alpha"], ["beta"], ["alpha", "beta"], ["alpha", "gamma"]]
LINES = [["Update the image."], ["Tune it."], ["Update the image.", "Tune it."]]


def drawn(rng):
    """The old text, main's new entries and the branch's. No two entries are wholly equal."""
    entries = []
    while len(entries) < 5:
        link = rng.choice(["XXX", f"{PULLS}/XXX", 10 + len(entries), 10 + len(entries)])
        lines = '"\n    - "'.join(rng.choice(LINES))
        if (new := entry(*rng.choice(KEYS), link=link, text=lines)) not in entries:
            entries.append(new)
    return log(OLD, entries[0]), entries[1 : rng.choice([2, 3])], entries[3 : rng.choice([4, 5])]


def conflicted(root, old, mains, own, operation, style="merge"):
    repository = Repository.create(root, START | {CHANGELOG: old})
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: log(old, *mains)})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: log(old, *own)})
    repository.git("-c", f"merge.conflictStyle={style}", *operation.split(), "main", check=False)
    return repository


def keep_both(repository, swapped=False):
    conflict = r"(?ms)^<{7} .*?\n(.*?)(?:^\|{7} .*?)?^={7}\n(.*?)^>{7} .*?\n"
    text = re.sub(conflict, r"\2\1" if swapped else r"\1\2", repository.read(CHANGELOG))
    repository.write({CHANGELOG: text})


def finish(repository, operation):
    repository.commit()
    if operation == "rebase":
        repository.git("rebase", "--continue")


def fix(repository, link=""):
    change = open_change(repository.root, None, None)
    return fixed(change, read_log_files(change, None), link).data.decode()


def test_the_driver_keeps_every_look_alike():
    for seed in range(300):
        old, mains, own = drawn(random.Random(seed))
        sides = (text.encode() for text in (old, log(old, *mains), log(old, *own)))
        assert merge(*sides, CHANGELOG).data.decode() == log(old, *mains, *own), seed


@pytest.mark.parametrize("operation", ["merge", "merge --squash", "rebase"])
@pytest.mark.parametrize("seed", range(8))
def test_fix_keeps_every_look_alike(tmp_path, seed, operation):
    rng = random.Random(f"{seed} {operation}")
    old, mains, own = drawn(rng)
    right = log(old, *mains, *own)
    repository = conflicted(tmp_path, old, mains, own, operation, rng.choice(["merge", "diff3"]))
    assert fix(repository) == right
    if rng.random() < 0.7:
        keep_both(repository, swapped=rng.random() < 0.3)
        assert fix(repository) == right
    finish(repository, operation)
    assert fix(repository) == right
    repository.write({CHANGELOG: right})
    assert fix(repository) == right


@pytest.mark.parametrize("operation", ["merge", "rebase"])
@pytest.mark.parametrize("seed", range(8))
def test_after_further_edits_fix_is_right_or_changes_nothing(tmp_path, seed, operation):
    rng = random.Random(f"edited {seed} {operation}")
    old, mains, own = drawn(rng)
    repository = conflicted(tmp_path, old, mains, own, operation)
    if rng.random() < 0.7:
        keep_both(repository)
    if rng.random() < 0.5:
        finish(repository, operation)
    later = entry("delta", link=99, text="Later.")
    repository.write({CHANGELOG: log(repository.read(CHANGELOG), later)})
    try:
        result = fix(repository)
    except InputError:
        return
    assert result in (log(old, *mains, *own, later), repository.read(CHANGELOG))


def test_with_no_earlier_copy_fix_is_right_or_changes_nothing(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        old, mains, own = drawn(rng)
        option = rng.choice(["", "  evals-only: true\n"])
        mains, own = [mains[0] + option], [own[0] + option]
        sides = {"main": log(old, *mains), "old": old, "own": log(old, *own)}
        for name, text in sides.items():
            (tmp_path / name).write_text(text)
        order = rng.choice([["main", "old", "own"], ["own", "old", "main"]])
        merged = subprocess.run(
            ["git", "merge-file", "-p", *order], cwd=tmp_path, capture_output=True
        ).stdout
        right, base = log(old, *mains, *own).encode(), sides["main"].encode()
        assert repair(LogFiles(CHANGELOG, base, merged)).data == right, seed
        both_kept = re.sub(rb"(?m)^[<=>]{7}.*\n", b"", merged)
        try:
            result = repair(LogFiles(CHANGELOG, base, both_kept)).data
        except InputError:
            continue
        assert result in (right, both_kept), seed


@pytest.mark.parametrize("link", [11, "XXX"])
def test_taking_the_branchs_side_does_not_pass_for_correcting_mains_link(tmp_path, link):
    mains, own = entry("alpha", link=10), entry("alpha", link=link)
    repository = conflicted(tmp_path, OLD, [mains], [own], "merge")
    repository.commit({CHANGELOG: log(OLD, own)})
    assert fix(repository) == log(OLD, mains, own)


def test_a_squash_leaves_mains_placeholder_alone(tmp_path):
    mains, own = entry("alpha", link="XXX"), entry("beta", link="XXX")
    repository = conflicted(tmp_path, OLD, [mains], [own], "merge --squash")
    assert fix(repository, f"{PULLS}/7") == log(OLD, mains, entry("beta", link=7))


def test_main_may_fill_in_the_link_of_the_last_old_entry(tmp_path):
    old, own = log(OLD, entry("alpha", link="XXX")), entry("beta", link=7)
    repository = Repository.create(tmp_path, START | {CHANGELOG: old})
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: log(OLD, entry("alpha", link=5))})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: log(old, own)})
    repository.git("merge", "main", check=False)
    assert fix(repository) == log(OLD, entry("alpha", link=5), own)
    repository.write({CHANGELOG: repository.read(CHANGELOG).replace("pull/7", "pull/8")})
    assert fix(repository) == log(OLD, entry("alpha", link=5), entry("beta", link=8))


def test_an_entry_that_main_removed_does_not_come_back_as_new(tmp_path):
    old, own = log(OLD, entry("alpha", link=4)), entry("beta", link=7)
    repository = Repository.create(tmp_path, START | {CHANGELOG: old})
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: OLD})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: log(old, own)})
    repository.git("merge", "main", check=False)
    repository.write({CHANGELOG: repository.read(CHANGELOG).replace("pull/7", "pull/8")})
    assert fix(repository) == log(OLD, entry("beta", link=8))


@pytest.mark.parametrize("markers", [True, False])
def test_git_may_patch_mains_rewrite_into_our_side_of_a_conflict(tmp_path, markers):
    """Our side then shows an entry that nobody wrote: main's start with the old link."""
    shared = '"\n    - "'.join(f"Shared {n}." for n in range(5))
    old = log(OLD, entry("beta", link=4, text="Gone."), entry("alpha", link=5, text=shared))
    main = log(OLD, entry("gamma", link=6, text=shared))
    own = entry("beta", link=7)
    repository = Repository.create(tmp_path, START | {CHANGELOG: old})
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: main})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: log(old, own)})
    assert "CONFLICT" in repository.git("merge", "main", check=False)
    if not markers:
        keep_both(repository)
    assert fix(repository) == log(main, own)
