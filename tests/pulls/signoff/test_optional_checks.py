"""Checks 16 to 18, and a checklist in November's form."""

import pytest

from infx_actions.core.settings import Settings
from infx_actions.pulls.signoff.checklist import compare, parse_checklist, parse_template
from infx_actions.pulls.signoff.optional_checks import applicable_checks
from infx_actions.pulls.signoff.settings import signoff_settings
from tests.support.fleets import AGENTIC, DISAGG, WORKERS
from tests.support.signoff_world import (
    AMD,
    CHECKLIST,
    FIVE_POINTS,
    NVIDIA,
    SCRIPT,
    TEMPLATE,
    config,
    form,
    having,
    statuses,
)

SETTINGS = signoff_settings(Settings())
ALL_CHECKS = {"infx.yaml": "signoff: {optional-checks: [16, 17, 18]}\n"}
RECIPE = "benchmarks/multi_node/srt-slurm-recipes/r.yaml"
FLOPS = "Verified that no model-architecture FLOPs go, and that draft precision stays."
METRICS = "Verified that Dynamo TRT-LLM publishes its metrics."


def with_recipe(**fields):
    workers = WORKERS.replace(
        "false}", 'false, additional-settings: ["CONFIG_FILE=recipes/r.yaml"]}', 1
    )
    return {AMD: config() + config("blue", f"conc-list: [16], {workers}", **DISAGG | fields)}


def in_november_form(text):
    lines = [f"- [ ] {FLOPS}" if "architecture is" in line else line for line in text.split("\n")]
    body = "\n".join(lines).replace("have:\n", "have:\n\n<details>\n<summary>Items</summary>\n\n")
    return body.replace("\n### Add", f"- [ ] {METRICS}\n\n</details>\n\n### Add")


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_items_in_a_details_block(gap):
    text = in_november_form(TEMPLATE)
    template = parse_template(f"```\n{text}```\n", SETTINGS)
    filled = text.replace("[ ]", "[x]").replace("\n\n</details>", f"{gap}</details>")
    matches = compare(template, parse_checklist(filled, SETTINGS))
    assert len(matches) == 13
    assert {(match.state, match.reworded) for match in matches} == {("ticked", False)}


def test_the_checks_apply_where_the_checklist_or_the_profile_has_them():
    assert applicable_checks(SETTINGS, TEMPLATE) == []
    assert applicable_checks(SETTINGS, f"{METRICS}\nSee NVIDIA's recipes overview.") == [16, 17]
    november = signoff_settings(Settings(profile="inferencex-november"))
    assert applicable_checks(november, "") == [16, 17, 18]


def test_the_reworded_item_attests_check_8(world):
    world.start({CHECKLIST: f"```\n{in_november_form(TEMPLATE)}```\n"})
    world.submit()
    body = (
        in_november_form(form()).replace("[ ]", "[x]").replace(f"[x] {METRICS}", f"[ ] {METRICS}")
    )
    outcome = world.sign(body=body)
    assert having(outcome, "FAIL", "WARN") == {}
    assert [statuses(outcome)[number] for number in (8, 16, 17)] == ["ATTESTED", "N/A", "N/A"]


def test_what_needs_judgement_is_attested(world):
    world.start(ALL_CHECKS)
    world.submit({NVIDIA: config("green", runner="h200", image="vllm/vllm-openai:v2")}, ["green"])
    outcome = world.sign("green-owner")
    assert [statuses(outcome)[number] for number in (16, 17, 18)] == ["ATTESTED", "N/A", "ATTESTED"]
    assert "(g) Not compared" in having(outcome, "ATTESTED")[18]


def test_a_long_stream_interval_fails(world):
    world.start(ALL_CHECKS)
    master = config(item=f"kv-offloading: none, {FIVE_POINTS}", block=AGENTIC)
    script = SCRIPT.replace("fixed_seq_len", "agentic")
    world.propose({AMD: master, script: "vllm serve m --stream-interval 61\n"})
    assert f"(i) `{script}:1`" in having(world.sign(), "FAIL")[18]


def test_a_recipe_that_disagrees_and_metrics_that_cannot_be_shown_fail(world):
    world.start(ALL_CHECKS)
    recipe = "resources: {prefill_workers: 7, decode_workers: 1}\n"
    world.propose(with_recipe(framework="dynamo-trt") | {RECIPE: recipe}, ["blue"])
    failed = having(world.sign(), "FAIL")
    assert "publish_metrics" in failed[17]
    assert failed[18].startswith("(a, b)")
    assert "`7`" in failed[18]
    explained = world.edit(world.signoff, form(details="- The launcher publishes metrics unasked."))
    assert statuses(explained)[17] == "ATTESTED"
