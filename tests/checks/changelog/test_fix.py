import gzip
import json
import random
import re
import textwrap
from collections import Counter

import pytest
import yaml

from infx_actions import api
from infx_actions.checks.changelog.repair import repair
from infx_actions.core.change import open_change
from infx_actions.planning.plan.log_change import LogFiles, read_log_files
from tests.support.commands import shared
from tests.support.fleets import CHANGELOG, OLD, PULLS, START, entry, log
from tests.support.repository import Repository

MINE, OTHER = entry("alpha", text="Mine, 中文."), entry("beta", link=5, text="Mine too.")
FIRST, SECOND = OLD.split("\n\n")[0] + "\n", OLD.split("\n\n")[1]
ONE, TWO = log(OLD, MINE), log(OLD, MINE, OTHER)


def fixed(head, base=OLD, link=""):
    return repair(LogFiles(CHANGELOG, base.encode(), head.encode()), link).data.decode()


def headless(text):
    return text.partition("\n")[2]


REPAIRS = {
    "at the top": (log(MINE, OLD), ONE),
    "scattered": (log(MINE, FIRST, OTHER, SECOND), TWO),
    "indented by two": (log(OLD, textwrap.indent(MINE, "  ")), ONE),
    "indented by four, mid-file": (FIRST + textwrap.indent(MINE, "    ") + SECOND, ONE),
    "only the dash indented": (log(OLD, "  " + MINE), ONE),
    "fields not indented": (log(OLD, MINE.replace("\n  ", "\n")), ONE),
    "tabs": (log(OLD, MINE.replace("    ", "\t\t").replace("  ", "\t")), ONE),
    "no dash": (log(ONE, " " + OTHER[1:]), TWO),
    "markers": (f"{FIRST}\n<<<<<<< a\n{MINE}=======\n{SECOND}>>>>>>> b\n", ONE),
    "markers in mid-entry": (
        f"{FIRST}\n- config-keys:\n<<<<<<< a\n{headless(MINE)}"
        f"||||||| o\n=======\n{headless(SECOND)}>>>>>>> b\n",
        ONE,
    ),
    "CRLF and BOM": ("\ufeff" + ONE.replace("\n", "\r\n"), ONE),
    "no newline": (ONE.rstrip(), ONE),
    "old entry lost": (log(FIRST, MINE), ONE),
    "old entries reordered": (log(SECOND, FIRST, MINE), ONE),
    "old entry requoted": (ONE.replace('"First."', "First."), ONE),
    "comments": (
        log("# why\n" + MINE.replace("  description:", "  # inner\n  description:"), OLD)
        + "# end\n",
        log(
            OLD, "# why\n" + MINE.replace("  description:", "  # inner\n  description:"), "# end\n"
        ),
    ),
    "a corrected link": (
        log(MINE, OLD.replace("pull/1", "pull/11")),
        ONE.replace("pull/1", "pull/11"),
    ),
    "already fine": (OLD + MINE + "\n\n# note\n" + OTHER, OLD + MINE + "\n\n# note\n" + OTHER),
    "fine, with an empty last line": (ONE + "\n", ONE + "\n"),
}


@pytest.mark.parametrize(("head", "expected"), REPAIRS.values(), ids=REPAIRS)
def test_repairs_are_exact_and_idempotent(head, expected):
    assert fixed(head) == expected
    assert fixed(expected) == expected


@pytest.mark.parametrize("link", ["XXX", f"{PULLS}/XXX", '"XXX"', "TODO", ""])
def test_placeholders_are_filled_in_new_entries_only(link):
    base = log(OLD, entry("beta", link="XXX"))
    head = log(base, entry("alpha", link=link).rstrip() + " # soon\n")
    expected = log(base, entry("alpha", link=8).rstrip() + " # soon\n")
    assert fixed(head, base, f"{PULLS}/8") == expected


@pytest.mark.parametrize(
    ("head", "why"),
    [
        (ONE.replace("First.", "Better."), "old entry was edited"),
        (log(MINE, OLD.replace("pull/1", "pull/1 # sic")), "comment was added"),
        (ONE.replace('中文."', "中文."), "no one sure way"),
        (OLD + headless(MINE), "run together"),
        (log(FIRST, MINE + headless(SECOND)), "run together"),
        (f"{OLD}<<<<<<< a\n{MINE}", "never closed"),
        (ONE.replace("pull/2", "pull/2\n  pr-link: XXX"), "no one sure way"),
    ],
)
def test_when_unsure_nothing_changes(tmp_path, head, why):
    repository = Repository.create(tmp_path, START)
    repository.write({CHANGELOG: head})
    outcome = repository.infx("changelog", "fix")
    assert (outcome.code, why in outcome.stderr, repository.read(CHANGELOG)) == (1, True, head)


@pytest.mark.parametrize("keep_markers", [True, False])
@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (MINE, OTHER),
        (entry("alpha", "beta", link="XXX", text="A."), entry("alpha", link="XXX", text="B.")),
        (entry("alpha", text="A."), entry("alpha", link=6, text="B.")),
    ],
    ids=["different", "shared key and link", "shared keys"],
)
def test_a_real_conflict(tmp_path, mine, theirs, keep_markers):
    repository = Repository.create(tmp_path, START)
    repository.git("branch", "topic")
    repository.commit({CHANGELOG: log(OLD, theirs)})
    repository.git("switch", "topic")
    repository.commit({CHANGELOG: log(OLD, mine)})
    repository.git("merge", "main", check=False)
    if not keep_markers:
        repository.commit({CHANGELOG: re.sub(r"(?m)^[<=>]{7}.*\n", "", repository.read(CHANGELOG))})
    damaged = repository.read(CHANGELOG)
    assert "+- config-keys:" in repository.infx("changelog", "fix", "--dry-run").stdout
    assert repository.read(CHANGELOG) == damaged
    assert repository.infx("changelog", "fix").code == 0
    assert repository.read(CHANGELOG) == log(OLD, theirs, mine)


def test_random_damage_is_refused_or_loses_no_word():
    rng, repaired = random.Random(6), 0
    for _ in range(600):
        lines = log(*rng.sample([FIRST, SECOND, MINE, OTHER], 4)).split("\n")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(lines))
            line = lines[at]
            noise = ["  " + line, line.lstrip(), "\t" + line, "", "# c", "=======", "stray"]
            lines[at] = rng.choice([*noise, f"{line}\n{rng.choice(lines)}"])
        head = "\n".join(lines)
        try:
            result = fixed(head)
        except api.InputError:
            continue
        repaired += 1
        assert result.startswith(OLD), head
        assert set(re.findall(r"[\w/]+", head)) <= set(re.findall(r"[\w/]+", result)), head
        assert fixed(result) == result, head
    assert repaired > 100


def test_the_real_misplaced_and_unterminated_changes(tmp_path):
    cases = json.loads(gzip.decompress(shared("data/cases/changelog.json.gz").read_bytes()))
    wanted = [
        c
        for c in cases
        if {"not-at-end", "final-newline"} & {*c["rules"]} or c["name"] == "2132-pr"
    ]
    assert len(wanted) > 40
    Repository(tmp_path).git("clone", "-q", "-b", "main", shared("data/history.bundle"), ".")
    repository = Repository(tmp_path)
    for case in wanted:
        repository.git("checkout", "-qf", case["head"])
        files = read_log_files(open_change(tmp_path, case["base"], None), None)
        data = repair(files).data
        repository.write({CHANGELOG: data})
        faults = [f for f in api.check(tmp_path, base_ref=case["base"]) if f.level == "error"]
        assert [f for f in faults if f.file == CHANGELOG or case["name"] != "2132-pr"] == [], case
        assert data.startswith(files.base), case
        assert Counter(data.split()) == Counter(files.head.split()), case
        assert yaml.load(data[len(files.base) :], yaml.SafeLoader), case
