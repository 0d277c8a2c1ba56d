"""Four of InferenceX's pull requests, rebuilt with our own words and made-up people."""

from tests.support.fleets import AGENTIC
from tests.support.signoff_world import (
    AMD,
    NVIDIA,
    PLACEHOLDER,
    RUNNERS,
    SCRIPT,
    SERVE,
    config,
    form,
    having,
    statuses,
)

RECIPE = "benchmarks/single_node/srt-slurm-recipes/wren/agentic.yaml"


def atom(tag, item="tp: 4, conc-list: [4, 8, 16, 32, 64]", **fields):
    return config("vendor", item, framework="atom", image=f"rocm/atom:{tag}", **fields)


def agentic_atom(tag, concs, argument=""):
    """The recipe format: an ATOM deployment with a draft, beside the vLLM one that came first."""
    item = f"tp: 8, kv-offloading: none, spec-decoding: mtp, conc-list: {concs}"
    recipes = {"block": AGENTIC, "srt_recipe_dir": "wren"}
    upstream = "tp: 8, kv-offloading: none, conc-list: [1], srt-recipe: plain.yaml"
    recipe = f"""\
schema: 2
model: {{container: "rocm/atom:{tag}", path: "hf:acme/vendor"}}
roles:
  agg:
    args:
      tensor-parallel-size: 8
      method: mtp
      num-speculative-tokens: 3
      {argument}
"""
    return {
        AMD: config("red", upstream, **recipes)
        + atom(tag, f"{item}, srt-recipe: agentic.yaml", **recipes),
        RECIPE: recipe,
        RECIPE.replace("agentic", "plain"): "schema: 2\n",
        "configs/runners.yaml": RUNNERS.replace("hardware:\n  cluster:", "clusters:\n  "),
    }


def test_2132_is_rejected_for_its_placeholder_and_then_passes(world):
    script = SCRIPT.replace(".sh", "_atom.sh")
    world.start({AMD: config() + atom("v1"), script: "atom serve\n"})
    tuned = "export AITER_QUICK_REDUCE_QUANTIZATION=INT4\natom serve --scheduler-delay-factor 1\n"
    world.submit({AMD: config() + atom("v2"), script: tuned}, ["vendor"])
    # A link elsewhere in the thread is no part of the sign-off.
    world.ask("The recipe moves in ROCm/ATOM#15.", "contributor")

    first = world.sign(details=PLACEHOLDER, unticked=["cookbook", "golden"])
    assert (first.code, first.json["verdict"]) == (1, "REJECTED")
    failures = having(first, "FAIL", "WARN")
    assert set(failures) == {3, 5}
    assert all("only the placeholder" in reason for reason in failures.values())

    second = world.sign(details=f"{PLACEHOLDER}\n  ROCm/ATOM#15", unticked=["golden"])
    assert (second.code, second.json["verdict"]) == (0, "PASS")
    assert {0, 1, 2, 4, 5, 6} <= set(having(second, "PASS"))
    assert world.states == ["failure", "success"]
    assert len(world.verdicts) == 2


def test_2003_ignores_the_reminder_refuses_a_non_owner_and_passes_the_owner(world):
    drafted = config(item="tp: 4, spec-decoding: mtp, conc-list: [4, 8, 16, 32, 64]")
    script = SCRIPT.replace(".sh", "_mtp.sh")
    world.submit({AMD: drafted, script: SERVE + "run_benchmark_serving --use-chat-template\n"})
    reminder = (
        "Nothing is checked unless your approval has the words As a PR reviewer and CODEOWNER, "
        "I have reviewed this and have in it, so please use the form."
    )
    ignored = world.sign("boss", body=reminder)
    assert (ignored.code, ignored.json["verdict"], world.server.writes) == (0, "", [])

    world.github.upstream[58] = True
    details = "- vllm-project/recipes#58\n- The MTP head ships in BF16 and is served so."
    refused = world.sign("boss", details=details)
    assert set(having(refused, "FAIL")) == {0}
    assert f"`boss` does not own `{AMD}`" in having(refused, "FAIL")[0]
    assert "@boss — blocked by Check 0." in world.verdicts[0]

    passed = world.sign(details=details)
    assert passed.json["verdict"] == "PASS"
    assert (statuses(passed)[3], statuses(passed)[9]) == ("ATTESTED", "PASS")
    assert world.states == ["failure", "success"]


def test_3407_is_rejected_without_draft_precision_evidence_and_then_passes(world):
    quantised = """online_quant_config: '{"global": "ptpc_fp8", "exclude_layer": ["mtp.*"]}'"""
    world.start(agentic_atom("n1", [1, 4], quantised) | {NVIDIA: None})
    world.submit(agentic_atom("n2", [1, 4, 14, 16, 48], quantised), ["vendor"])
    link = f"{PLACEHOLDER}\n- Recipe: https://github.com/ROCm/ATOM/blob/main/recipes/Wren-FP4.md"

    first = world.sign(details=f"{link}\n- The draft's data type is as it was: no command changed.")
    assert set(having(first, "FAIL", "WARN")) == {13}
    assert first.json["verdict"] == "REJECTED"

    evidence = "- online_quant_config leaves out each layer of the draft, whose weights stay BF16."
    second = world.sign(details=f"{link}\n{evidence}")
    assert second.json["verdict"] == "PASS"
    assert "stay BF16" in having(second, "ATTESTED")[13]
    assert f"{RECIPE}:9" in having(second, "ATTESTED")[13]
    assert set(having(second, "N/A")) >= {3, 12}
    assert world.states == ["failure", "success"]


def test_3928_passes_as_a_review(world):
    world.start(agentic_atom("n1", [1, 2, 4, 5, 8, 16, 128]) | {NVIDIA: None})
    world.submit(agentic_atom("n2", [1, 2, 4, 8, 16]), ["vendor"])
    world.pull["body"] = "`rocm/atom:n1` → `rocm/atom:n2`. The points are now `[1, 2, 4, 8, 16]`."
    details = f"""{PLACEHOLDER}
- Recipe: https://github.com/ROCm/ATOM/blob/main/recipes/Wren.md
- The bundled draft is unchanged, and is stored as follows:

| Part | Type |
|---|---|
| Attention | FP8 E4M3 |
| Norms | BF16 |
"""
    world.github.add_review(form(details=details), "red-owner", world.head)
    outcome = world.relay()
    assert outcome.json["verdict"] == "PASS"
    assert set(having(outcome, "N/A")) == {3, 12}
    assert set(having(outcome, "ATTESTED")) == {8, 9, 11, 13}
    assert world.states == ["success"]
