"""Random edits to a changelog's bytes end in a result or in findings, never in a crash."""

import random

import pytest

from infx_actions.checks.changelog.merge import merge
from infx_actions.checks.changelog.repair import repair
from infx_actions.core.errors import InputError
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.plan.log_change import LogFiles, compare_logs
from tests.support.fleets import OLD, PULLS, entry, log

BASE = OLD.encode()
MAIN = log(OLD, entry("beta", link=7, text="Theirs.")).encode()
MINE = log(OLD, entry("alpha", link="XXX"), entry("beta", link=9, text="Mine.")).encode()
NOISE = [
    *b'&a ,*a ,<<: ,!!str ,!%ff ,"\\ud800",\xff,\0,\r,\t,\xc2\x85,\xef\xbb\xbf,? ,: ,- '.split(
        b","
    ),
    *b'[,{,|\n,", #,\n,\n---\n,\n...\n,\n<<<<<<< a\n,\n=======\n,\n-\n,\n- {}\n,'.split(b","),
    b"9" * 5000,
]


def damaged(rng):
    data = MINE
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data = data[:at] + rng.choice(NOISE) + data[at + rng.choice([0, 0, 1, 40]) :]
    return data


@pytest.mark.parametrize(
    "use",
    [
        lambda head: load_yaml(head, "f"),
        lambda head: compare_logs(LogFiles("f", BASE, head)),
        lambda head: repair(LogFiles("f", BASE, head), f"{PULLS}/2"),
        lambda head: merge(BASE, MAIN, head, "f"),
    ],
    ids=["load", "compare", "repair", "merge"],
)
def test_damage_is_read_or_refused_with_a_place(use):
    rng, refused = random.Random(11), 0
    for _ in range(500):
        try:
            use(damaged(rng))
        except InputError as error:
            assert all(finding.file == "f" and finding.line > 0 for finding in error.findings)
            refused += 1
    assert 0 < refused < 490
