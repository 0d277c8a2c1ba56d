"""Each check's failing side, from a real repository to the published status."""

import pytest

from tests.support.commands import ROOT
from tests.support.fleets import AGENTIC, CHANGELOG
from tests.support.signoff_world import (
    AMD,
    CHECKLIST,
    CODEOWNERS,
    FIVE_POINTS,
    NEW_IMAGE,
    NVIDIA,
    OWNERS,
    RECIPE_LINK,
    SCRIPT,
    SERVE,
    config,
    form,
    having,
    statuses,
)

DRAFT = f"{RECIPE_LINK}\n- The draft ships in BF16 and is served in BF16."
DRAFTED = {AMD: config(item=f"spec-decoding: mtp, {FIVE_POINTS}")}
DRAFT_SCRIPT = SCRIPT.replace(".sh", "_mtp.sh")
CHAT = "run_benchmark_serving --use-chat-template\n"
PATCHED = {SCRIPT: "git apply /tmp/faster.patch\n" + SERVE}
OVERRIDDEN = {SCRIPT: 'vllm serve "$MODEL" --hf-overrides \'{"rope": 2}\'\n'}
BOTH_VENDORS = NEW_IMAGE | {NVIDIA: config("green", runner="h200", image="vllm/vllm-openai:v2")}
THIN = {AMD: config(item="tp: 8, conc-list: [16, 32]")}


def objections(outcome):
    return {n: status for n, status in statuses(outcome).items() if status in ("FAIL", "WARN")}


def reason(outcome, check):
    return outcome.json["checks"][check]["reason"]


def pinned(length):
    item = f"kv-offloading: none, spec-decoding: mtp, {FIVE_POINTS}"
    drafting = (
        '{"method": "mtp", "num_speculative_tokens": 3, "rejection_sample_method": "synthetic", '
        f'"synthetic_acceptance_length": {length}}}'
    )
    script = DRAFT_SCRIPT.replace("fixed_seq_len", "agentic")
    return {
        AMD: config(item=item, block=AGENTIC),
        script: f"vllm serve --speculative-config '{drafting}'\n",
    }


def test_a_sound_change_passes_and_judgement_is_only_attested(submitted):
    outcome = submitted.sign()
    assert set(having(outcome, "PASS")) == {0, 1, 2, 4, 5, 6, 7, 10, 14}
    assert set(having(outcome, "ATTESTED")) == {3, 8}
    assert set(having(outcome, "N/A")) == {9, 11, 12, 13, 15}
    assert "vllm/vllm-openai:v2" in reason(outcome, 2)
    assert (outcome.code, submitted.states) == (0, ["success"])


@pytest.mark.parametrize(
    ("check", "files", "words"),
    [
        (6, {AMD: config(image="someone/vllm:v2")}, "not an upstream"),
        (6, {AMD: config(framework="atom", model_prefix="lark")}, "Submit that one first"),
        (7, {AMD: config(model_prefix="finch")}, "finch"),
        (9, DRAFTED | {DRAFT_SCRIPT: SERVE + "run_benchmark_serving\n"}, "raw prompts"),
        (10, PATCHED, f"{SCRIPT}:1"),
        (10, PATCHED | {"docs/waiver/7.md": "It crashes.\n"}, "does not link"),
        (11, pinned(3.1), "2.74"),
        (
            13,
            DRAFTED | {DRAFT_SCRIPT: f"export SGLANG_NVFP4_CKPT_FP8_NEXTN_MOE=1\n{SERVE}{CHAT}"},
            "NEXTN_MOE",
        ),
    ],
)
def test_a_broken_rule_rejects_whatever_is_ticked(world, check, files, words):
    world.submit(files)
    outcome = world.sign(details=DRAFT)
    assert objections(outcome) == {check: "FAIL"}
    assert words in reason(outcome, check)
    assert (outcome.code, world.states) == (1, ["failure"])


def test_the_author_cannot_sign_their_own_change(submitted):
    submitted.pull["user"]["login"] = "Red-Owner"
    assert objections(submitted.sign()) == {0: "FAIL"}
    assert objections(submitted.sign("red-deputy")) == {}


def test_a_team_counts_only_if_its_members_can_be_read(world):
    world.submit({NVIDIA: BOTH_VENDORS[NVIDIA]}, ["green"])
    assert objections(world.sign("maintainer")) == {0: "WARN"}
    world.github.teams = {"green": [], "core": []}
    assert objections(world.sign("maintainer")) == {0: "FAIL"}
    world.github.teams["green"] = ["maintainer"]
    assert objections(world.sign("maintainer")) == {}
    assert world.states == ["pending", "failure", "success"]


def test_files_of_two_owners_need_both(world):
    world.github.teams = {"green": [], "core": []}
    world.submit(BOTH_VENDORS, ["red", "green"])
    assert f"does not own `{NVIDIA}`" in having(world.sign(), "FAIL")[0]
    assert "`red-owner` has signed this commit" in having(world.sign("green-owner"), "PASS")[0]
    assert objections(world.sign("maintainer")) == {0: "FAIL"}


def test_missing_policy_files_are_never_a_pass(world):
    world.start({OWNERS: None, CHECKLIST: None, "MODELS.md": None})
    world.submit()
    outcome = world.sign()
    assert objections(outcome) == {0: "FAIL", 3: "WARN", 5: "FAIL", 7: "WARN", 8: "WARN"}


def test_all_policy_comes_from_the_base_branch(world):
    lenient = {
        OWNERS: "* @maintainer\n",
        CHECKLIST: "As a PR reviewer and CODEOWNER\n- [ ] Looked.\n",
        "MODELS.md": "Anything goes.\n",
        "utils/evals/thresholds.yaml": "default: {gsm8k: 0.1}\n",
        "infx.yaml": "rules: {upstream-image: warning}\nresults: {frontier-points: 1}\n",
    }
    world.propose(lenient | {AMD: config(item="tp: 8, conc-list: [16, 32]", image="someone/x:1")})
    artifacts = world.artifacts()
    artifacts["eval_results_all"]["agg_eval_all.json"][0]["score"] = 0.5
    world.sweep(100, artifacts)
    # Not even a checkout of the pull request makes its files the policy.
    world.origin.git("switch", "-q", "change")
    body = "As a PR reviewer and CODEOWNER\n- [x] Looked.\n\nSigned: maintainer"
    outcome = world.sign("maintainer", body=body)
    assert {0, 2, 5, 6} <= set(having(outcome, "FAIL"))
    assert "5 are recommended" in having(outcome, "WARN")[14]


def test_the_policy_is_the_bases_newest_and_its_bad_lines_are_named(submitted):
    newer = submitted.origin.read(CHECKLIST).replace("- [ ] Looked", "- [ ] Slept.\n- [ ] Looked")
    submitted.origin.commit({CHECKLIST: newer, OWNERS: f"{CODEOWNERS}{AMD} nobody\n"})
    outcome = submitted.sign()
    assert objections(outcome) == {0: "FAIL", 5: "FAIL"}
    assert "`Slept.`" in reason(outcome, 5)
    assert "CODEOWNERS line 4" in reason(outcome, 0)


def test_without_a_sweep_nothing_measured_passes(world):
    world.propose()
    outcome = world.sign()
    assert objections(outcome) == {1: "FAIL", 2: "FAIL", 4: "WARN", 14: "WARN"}
    assert "Unverifiable" in reason(outcome, 14)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda w: w.routes.runs[100].update(conclusion="failure"), {1: "FAIL", 2: "FAIL"}),
        (lambda w: w.sweep(100, {}), {1: "FAIL", 2: "FAIL"}),
        (lambda w: w.sweep(100, w.artifacts(keep=lambda r: r["conc"] != 4)), {1: "FAIL"}),
        (lambda w: w.push({AMD: config(image="vllm/vllm-openai:v3")}), {1: "FAIL", 2: "FAIL"}),
    ],
    ids=["failed", "no benchmark ran", "a point is missing", "another image since"],
)
def test_the_sweep_must_have_measured_the_pinned_commit(submitted, spoil, expected):
    spoil(submitted)
    assert objections(submitted.sign()) == expected | {14: "WARN"}


def test_a_script_edited_after_the_sweep_is_a_warning_and_prose_is_not(submitted):
    submitted.push({"README.md": "Notes.\n"})
    assert objections(submitted.sign()) == {}
    submitted.push({SCRIPT: SERVE + "sleep 1\n"})
    assert objections(submitted.sign()) == {1: "WARN"}


def test_a_config_that_no_entry_sweeps_is_refused(world):
    world.push(NEW_IMAGE)
    assert objections(world.sign()) == {1: "FAIL", 2: "FAIL"}


@pytest.mark.parametrize("path", [AMD, CHANGELOG])
def test_a_file_that_cannot_be_read_is_rejected_and_not_called_inapplicable(world, path):
    world.propose()
    world.push({path: "red: [unclosed\n"})
    outcome = world.sign()
    assert {1, 2} <= set(having(outcome, "FAIL"))
    assert path in reason(outcome, 1)
    assert not {3, 4, 6, 7, 12, 14} & set(having(outcome, "N/A"))


@pytest.mark.parametrize(
    ("edit", "status", "words"),
    [
        ({"score": 0.87}, "FAIL", "below 0.88"),
        ({"score": None}, "FAIL", "score"),
        ({"score": 0.9, "n_eff": 1319}, "WARN", "two standard errors"),
    ],
)
def test_scores_are_held_to_thresholds_and_to_each_other(world, edit, status, words):
    world.propose()
    artifacts = world.artifacts()
    first, second = artifacts["eval_results_all"]["agg_eval_all.json"]
    first |= edit
    second["score_se"] = 0.006
    world.sweep(100, artifacts)
    outcome = world.sign()
    assert words in having(outcome, status)[2]


@pytest.mark.parametrize(
    ("details", "status"),
    [
        ("https://github.com/vllm-project/recipes/pull/1/files", "ATTESTED"),
        ("[merged](https://github.com/vllm-project/recipes/pull/1) vllm-project/recipes#2", "FAIL"),
        ("vllm-project/recipes#3", "WARN"),
        ("https://recipes.vllm.ai.example.org/a https://x.example/recipes.vllm.ai/a", "FAIL"),
        ("It follows the recipe. <!-- https://recipes.vllm.ai/a -->", "FAIL"),
    ],
)
def test_the_recipe_is_linked_and_merged(submitted, details, status):
    submitted.github.upstream = {1: True, 2: False}
    assert statuses(submitted.sign(details=details))[3] == status


def test_only_a_writer_can_ask_for_reuse(world):
    world.propose()
    world.sweep(100)
    world.ask(author="reader")
    assert objections(world.sign()) == {4: "WARN"}
    assert world.states == ["pending"]


def test_what_is_not_ticked_is_not_attested(submitted):
    outcome = submitted.sign(unticked=["architecture", "chat template"])
    assert objections(outcome) == {5: "WARN", 8: "WARN"}
    assert "chat template" not in reason(outcome, 5)


def test_a_reworded_item_and_a_wrong_name_are_pointed_out(submitted):
    body = form("someone-else").replace("does not patch", "does patch")
    outcome = submitted.sign(body=body)
    assert objections(outcome) == {5: "WARN"}
    assert "Reworded" in reason(outcome, 5)
    assert "`Signed:`" in reason(outcome, 5)


def test_a_change_to_prose_needs_no_sweep_and_no_details(world):
    world.push({"README.md": "Notes.\n"})
    outcome = world.sign(details="", unticked=["cookbook", "Pareto"])
    assert set(having(outcome, "N/A")) == set(range(16)) - {0, 5}
    assert world.states == ["success"]


def test_an_override_must_be_named_by_the_signer_and_is_then_only_attested(world):
    world.submit(OVERRIDDEN)
    assert objections(world.sign()) == {8: "WARN"}
    outcome = world.sign(details=f"{RECIPE_LINK}\n- `--hf-overrides` only stretches RoPE.")
    assert f"{SCRIPT}:1" in having(outcome, "ATTESTED")[8]


def test_a_linked_waiver_is_attested(world):
    world.submit(PATCHED | {"docs/waiver/7.md": "It crashes.\n"})
    outcome = world.sign(details=f"{RECIPE_LINK}\n- See docs/waiver/7.md.")
    assert (objections(outcome), statuses(outcome)[10]) == ({}, "ATTESTED")


def test_a_golden_pin_is_verified(world):
    world.submit(pinned(2.74))
    assert statuses(world.sign(details=DRAFT))[11] == "PASS"


def test_append_only_keeps_every_earlier_point(world):
    more = FIVE_POINTS.replace("64", "64, 128")
    world.submit({AMD: config(item=more)}, append_only="true")
    outcome = world.sign()
    assert (statuses(outcome)[12], objections(outcome)) == ("PASS", {14: "WARN"})
    world.push({AMD: config(item=more.replace("[4, ", "["))})
    assert statuses(world.sign())[12] == "FAIL"


def test_only_an_admin_with_a_reason_can_accept_a_thin_curve(world):
    world.submit(THIN)
    world.ask("/pareto-bypass It is saturated.", "maintainer")
    world.ask("/pareto-bypass", "boss")
    world.ask("> /pareto-bypass It is saturated.", "boss")
    assert objections(world.sign()) == {14: "WARN"}
    assert "needs a core maintainer's review" in world.verdicts[0]

    outcome = world.comment_event(world.ask("/pareto-bypass It is saturated.", "boss"))
    assert (outcome.json["verdict"], world.states) == ("WARN", ["pending", "success"])
    assert "`boss` accepted" in world.verdicts[0]


def test_points_dropped_after_the_sweep_are_on_no_curve(submitted):
    submitted.push(
        {AMD: config(item="tp: 8, conc-list: [16, 32, 64]", image="vllm/vllm-openai:v2")}
    )
    assert "3 of 3 points" in having(submitted.sign(), "WARN")[14]


@pytest.mark.parametrize(
    "body", ["Moves to `vllm/vllm-openai:v9`.", "It runs the concurrencies [4, 8, 16]."]
)
def test_a_description_that_the_configs_contradict_is_a_warning(submitted, body):
    submitted.pull["body"] = body
    assert objections(submitted.sign()) == {15: "WARN"}


def test_settings_switch_on_the_bilingual_rule_and_choose_a_warnings_status(world):
    world.start({"infx.yaml": "lint: {bilingual: true}\nsignoff: {warning-status: failure}\n"})
    world.submit()
    assert "Chinese" in having(world.sign(), "WARN")[15]
    assert world.states == ["failure"]


def test_made_up_numbers_pass_no_check_of_the_sweep(world):
    world.propose()
    artifacts = world.artifacts()
    for name in ("results_bmk", "eval_results_all"):
        (rows,) = artifacts[name].values()
        for row in rows:
            row["synthetic"] = True
    world.sweep(100, artifacts)
    world.ask()
    outcome = world.sign()
    assert objections(outcome) == {1: "FAIL", 2: "FAIL", 14: "WARN"}
    assert all("synthetic" in reason(outcome, check) for check in (1, 2, 14))
    assert "synthetic" in world.resolve().reason


def test_a_plain_team_signs_off_without_inferencexs_rules(world):
    checklist = (ROOT / "examples/PLAIN_CHECKLIST.md").read_text()
    world.start({"infx.yaml": "profile: plain", CHECKLIST: checklist, "MODELS.md": None})
    world.submit({AMD: config(item="tp: 8, conc-list: [16]", image="acme/private:1")} | PATCHED)
    body = checklist.split("```")[1].removeprefix("text\n").replace("[ ]", "[x]")
    outcome = world.sign(body=body.replace("YOUR_GITHUB_LOGIN", "red-owner"))
    assert (objections(outcome), world.states[-1]) == ({}, "success")
    assert not any(word in world.verdicts[0] for word in ("Upstream", "golden", "Pareto"))
