"""Checks 18g and 18h."""

import json

import pytest

from tests.support.signoff_world import having

SETTINGS = "signoff: {optional-checks: [18]}\nresults: {baseline: before.json}\n"


def check_18(world, earlier):
    """`earlier` makes the baseline from the sweep's own rows."""
    world.start({"infx.yaml": SETTINGS})
    world.propose()
    artifacts = world.artifacts()
    rows = artifacts["results_bmk"]["agg_bmk.json"]
    for row in rows:
        row |= {"median_intvty": 1000 / row["conc"], "p90_intvty": 1000 / row["conc"]}
    before = earlier([row | {"recipe_fingerprint": "0" * 64} for row in rows])
    world.origin.commit({"before.json": json.dumps(before)})
    world.sweep(100, artifacts)
    world.ask()
    outcome = world.sign()
    return {
        s: found[18] for s in ("FAIL", "WARN", "ATTESTED") if 18 in (found := having(outcome, s))
    }


@pytest.mark.parametrize(
    ("earlier", "status", "words"),
    [
        (lambda rows: [*rows, rows[0] | {"conc": 999, "tput_per_gpu": 900}], "FAIL", "conc 999"),
        (
            lambda rows: [*rows, rows[0] | {"conc": 999, "tput_per_gpu": 9}],
            "ATTESTED",
            "(g) The merge removes 1 point, and the new frontier covers the old. (h) Of 5",
        ),
        (
            lambda rows: [rows[0] | {"tput_per_gpu": rows[0]["tput_per_gpu"] / 0.88}, *rows[1:]],
            "WARN",
            "(h) Re-tuned and over 10% worse: total throughput -12.0%",
        ),
    ],
    ids=["a frontier point is removed", "a beaten point is removed", "a point is re-tuned"],
)
def test_the_sweep_against_the_baseline(world, earlier, status, words):
    assert words in check_18(world, earlier)[status]
