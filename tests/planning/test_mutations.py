"""Whatever a value is changed to, the answer is rows that a plan can hold, or findings."""

import copy
import json
import random

import yaml

from infx_actions.core.errors import InputError
from infx_actions.core.project import local_project
from infx_actions.core.schemas import conforms, schema
from infx_actions.planning import tables
from infx_actions.planning.advice.configs import fleet_findings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion import sweep
from infx_actions.planning.expansion.expand import Filters
from infx_actions.planning.explain import explain, explanation_text
from infx_actions.planning.plan.defaults import with_defaults
from infx_actions.planning.workloads import SCENARIOS
from tests.support import fleets
from tests.support.fleets import AGENTIC, DISAGG, DRAM, WORKERS, config

ODD = [None, True, False, 0, -1, 1, 3, 16, 10**30, 0.5, "", "x", "a:b", "dram", [], [1], {}, [{}]]
RECIPE = """\
schema: 2
base:
  model: {container: acme/engine:1, path: hf:acme/alpha}
  roles: {prefill: {nodes: 1, args: {tp: 8}}, decode: {nodes: 1, workers: 2}}
  services: [{type: etcd, placement: {node: dedicated}}]
override_a: {benchmark: {env: {CONC: "16"}, concurrencies: [16]}}
zip_override_b: {benchmark: {env: {CONC: [32, 64]}}}
"""
NAMED = "conc-list: [16, 32], srt-recipe: r.yaml"
WORKER = "worker: {tp: 8, ep: 1, dp-attn: false, gpus-per-worker: 8}"
CLASSIC = {
    fleets.RUNNERS: fleets.HARDWARE,
    fleets.MASTER: config("a", "tp: 8, conc-start: 4, conc-end: 32")
    + config("b", f"tp: 4, {DRAM}, conc-list: [16]", block=AGENTIC)
    + config("c", f"{WORKERS}, {DRAM}, conc-list: [16]", block=AGENTIC, **DISAGG),
}
RECIPES = {
    fleets.RUNNERS: fleets.CLUSTERS,
    fleets.MASTER: config("a", f"tp: 8, {DRAM}, {NAMED}", block=AGENTIC, srt_recipe_dir="d")
    + config("b", f"{WORKERS}, {NAMED}:override_a", srt_recipe_dir="d", **DISAGG)
    + config("c", f"{WORKER}, {NAMED}:base", srt_recipe_dir="d", multinode="true"),
    "benchmarks/single_node/srt-slurm-recipes/d/r.yaml": RECIPE,
    "benchmarks/multi_node/srt-slurm-recipes/d/r.yaml": RECIPE,
}
KEYS = sorted(
    {key for part in schema("master")["definitions"].values() for key in part.get("properties", ())}
)


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def mutate(rng, files):
    found = [slot for data in files.values() for slot in slots(data)]
    (holder, key), (other, other_key) = rng.choice(found), rng.choice(found)
    value = copy.deepcopy(rng.choice([*ODD, other[other_key]]))
    choice = rng.random()
    if choice < 0.25:
        del holder[key]
    elif choice < 0.6 and isinstance(holder, dict):
        holder[rng.choice(KEYS)] = value
    else:
        holder[key] = value


def use(root, rng):
    """Put each config through the stages that follow, and count those that were sound."""
    fleet, sound = Fleet(local_project(root)).require_readable(), 0
    fleet_findings(fleet, fleet.keys)
    for key in fleet.keys:
        if fleet.config(key).faults:
            continue
        evals = rng.choice(["default", "all", "only", "smoke"])
        request = sweep.SweepRequest(
            Filters(SCENARIOS), evals, rng.random() < 0.5, fingerprints=True
        )
        jobs = sweep.build_sweep(fleet, [key], request).jobs
        tables.sweep_table(jobs)
        explanation_text(explain(fleet, key))
        for row in (with_defaults(job).row for job in jobs):
            assert conforms("plan#row", row), row
        sound += 1
    return sound


def test_any_changed_value_gives_sound_rows_or_findings(tmp_path):
    rng, outcomes = random.Random(9), set()
    for name, texts in (("classic", CLASSIC), ("recipes", RECIPES)):
        root = fleets.write(tmp_path / name, texts)
        assert use(root, rng) == 3
        start = {path: yaml.safe_load(text) for path, text in texts.items()}
        for _ in range(150):
            files = copy.deepcopy(start)
            mutate(rng, files)
            fleets.write(root, {path: json.dumps(data) for path, data in files.items()})
            try:
                outcomes.add(use(root, rng))
            except InputError as error:
                assert all(finding.file and finding.line for finding in error.findings)
                outcomes.add("refused")
    assert {2, 3, "refused"} <= outcomes
