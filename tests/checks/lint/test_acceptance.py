"""`golden-al`."""

import pytest

from tests.checks.lint.samples import (
    AGENTIC_SCRIPT,
    ALPHA,
    RECIPE,
    TABLE,
    TABLE_TEXT,
    agentic,
    found,
    lint,
    said,
    sweeping,
    with_recipe,
)
from tests.support.fleets import FIXED, MASTER, line_of

DRIFT, DOUBT = [("golden-al", "error")], [("golden-al", "warning")]
VLLM = (
    "N=3\nAL={}\nvllm serve m --speculative-config "
    r'"{{\"method\": \"mtp\", \"num_speculative_tokens\": $N, '
    r'\"rejection_sample_method\": \"synthetic\", \"synthetic_acceptance_length\": $AL}}"'
)
SGLANG = (
    "export SGLANG_SIMULATE_ACC_LEN={}\nexport SGLANG_SIMULATE_ACC_METHOD=match-expected\n"
    "export SGLANG_SIMULATE_ACC_TOKEN_MODE=real-draft-token\n"
    "serve --speculative-algorithm NEXTN --speculative-num-steps 3 --speculative-num-draft-tokens 4"
)
TRT = (
    "export TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS={}\n"
    "cat > extra.yml <<EOF\nspeculative_config:\n  decoding_type: MTP\n  max_draft_len: 3\nEOF"
)
ATOM = "serve --method mtp --num-speculative-tokens 3 --spec-decode-acceptance-length {}"
DRAFT = """decode:\n  speculative-config: '{"method": "mtp", "num_speculative_tokens": 3}'\n"""
PINNED = ALPHA + with_recipe("beta", "SYNTHETIC_ACCEPTANCE_LENGTH=2.75")


def script(root, text, **options):
    return lint(root, {MASTER: ALPHA + agentic("beta"), AGENTIC_SCRIPT: text}, **options)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (VLLM, 2.75, 3.1),
        (SGLANG, 2.75, 2.2),
        (TRT, 1.75, 2.75),
        (TRT, 1.75, 1.2),
        (ATOM, 2.75, 2.76),
    ],
    ids=["vllm", "sglang", "trt-offset", "trt-length", "atom"],
)
def test_each_engines_pin(tmp_path, text, right, wrong):
    good = script(tmp_path / "a", text.format(right))
    assert found(good) == []
    assert "golden-al" not in [note["rule"] for note in good.json["unchecked"]]
    bad = script(tmp_path / "b", text.format(wrong))
    assert found(bad) == DRIFT
    assert f"Set it to {right}" in said(bad)


@pytest.mark.parametrize(
    ("text", "expected", "words"),
    [
        (SGLANG.format(2.75).replace("match-expected", "multinomial"), DRIFT, "match-expected"),
        (SGLANG.format(2.75).replace("export SGLANG_SIMULATE_ACC_T", "# "), DOUBT, "TOKEN_MODE"),
        (ATOM.format(2.75).replace("tokens 3", "tokens 9"), DRIFT, "no value at draft length 9"),
        (ATOM.format(2.75).replace("mtp", "eagle3"), DOUBT, "`tiny` with eagle3"),
        (f"# {SGLANG.format(2.75)}", DOUBT, "Pin 2.75"),
        (ATOM.format('"$(infx golden lookup --value)"'), [], ""),
    ],
)
def test_what_else_a_script_can_get_wrong(tmp_path, text, expected, words):
    outcome = script(tmp_path, text)
    assert found(outcome) == expected
    assert words in said(outcome)


@pytest.mark.parametrize(
    ("algorithm", "knob"),
    [("DSPARK", "speculative-dspark-block-size: 2"), ("DFLASH", "speculative-num-draft-tokens: 3")],
)
def test_sglang_counts_some_drafts_by_another_knob(tmp_path, algorithm, knob):
    recipe = (
        "prefill_environment: {SGLANG_SIMULATE_ACC_LEN: '1.1'}\n"
        "decode_environment:\n  SGLANG_SIMULATE_ACC_LEN: '2.9'\n"
        "  SGLANG_SIMULATE_ACC_METHOD: match-expected\n"
        "  SGLANG_SIMULATE_ACC_TOKEN_MODE: real-draft-token\n"
        f"decode: {{speculative-algorithm: {algorithm}, speculative-num-steps: 1, {knob}}}\n"
    )
    table = f"golden_al_distribution/tiny_{algorithm.lower()}.yaml"
    base = {table: "tiny: {thinking_on: {1: 1.5, 2: 2.4, 3: 2.9}}"}
    outcome = lint(tmp_path, {MASTER: ALPHA + with_recipe("beta"), RECIPE: recipe}, base=base)
    assert found(outcome, "level", "line") == [("error", 3)]
    assert "Set it to 2.4." in said(outcome)


@pytest.mark.parametrize(
    "text",
    [
        VLLM.format("`infx golden lookup --value`"),
        """SPEC=$(printf '{"num_speculative_tokens":3,"rejection_sample_method":"%s","""
        """"synthetic_acceptance_length":%.2f}' "$MODE" "$AL")""",
        """python3 - <<PY\nprint(json.dumps({"num_speculative_tokens": 3,\n"""
        """"rejection_sample_method": mode, "synthetic_acceptance_length": float(al)}))\nPY""",
    ],
    ids=["backticks", "printf", "python"],
)
def test_a_pin_that_is_computed_is_unchecked_and_no_error(tmp_path, text):
    outcome = script(tmp_path, text)
    assert found(outcome) == []
    assert "only known at launch" in said(outcome, "unchecked")
    assert "`synthetic_acceptance_length` in" in said(outcome, "unchecked")


def test_probabilistic_sampling_has_its_own_table(tmp_path):
    base = {TABLE.replace("mtp", "mtp_probabilistic"): "tiny: {thinking_on: {3: 2.8}}"}
    text = VLLM.format(2.75)
    assert found(script(tmp_path / "a", text, base=base)) == []
    text = text.replace("$N,", r"$N, \"draft_sample_method\": \"probabilistic\",")
    assert "Set it to 2.8." in said(script(tmp_path / "b", text, base=base))


def test_a_recipe_may_leave_the_pin_to_its_launcher(tmp_path):
    outcome = lint(tmp_path, {MASTER: ALPHA + with_recipe("beta"), RECIPE: DRAFT})
    assert found(outcome) == []
    assert "must set 2.75" in said(outcome, "unchecked")


@pytest.mark.parametrize(("switch", "expected"), [("true", DRIFT), ("false", [])])
def test_simulation_outside_agentic_scenarios(tmp_path, switch, expected):
    settings = (f"SYNTHETIC_ACCEPTANCE={switch}", "SYNTHETIC_ACCEPTANCE_LENGTH=2.75")
    change = {MASTER: ALPHA + with_recipe("beta", *settings, block=FIXED), RECIPE: DRAFT}
    assert found(lint(tmp_path, change)) == expected


def test_a_recipes_new_draft_length_strands_the_pin_in_its_config(tmp_path):
    outcome = lint(
        tmp_path, {RECIPE: DRAFT.replace("3", "2")}, base={MASTER: PINNED, RECIPE: DRAFT}
    )
    assert found(outcome, "level", "file", "line") == [("error", MASTER, line_of(PINNED, "2.75"))]


def test_a_new_measurement_names_the_pins_that_must_follow(tmp_path):
    change = {TABLE: TABLE_TEXT.replace("2.75", "2.8")}
    outcome = lint(tmp_path, change, base={MASTER: PINNED, RECIPE: DRAFT})
    assert found(outcome) == DOUBT
    assert "Set it to 2.8." in said(outcome)


def test_a_change_cannot_bend_the_table_to_its_pin(tmp_path):
    change = {TABLE: TABLE_TEXT.replace("2.75", "3.9"), AGENTIC_SCRIPT: ATOM.format(3.9)}
    assert found(lint(tmp_path, change)) == [*DRIFT, ("policy", "notice")]


@pytest.mark.parametrize(("pin", "expected"), [(2.75, []), (3, DRIFT)])
def test_a_change_may_bring_a_models_first_table(tmp_path, pin, expected):
    change = {TABLE: TABLE_TEXT, AGENTIC_SCRIPT: ATOM.format(pin)}
    assert found(lint(tmp_path, change, base={TABLE: None})) == expected


def test_without_tables_the_rule_says_so(tmp_path):
    outcome = script(tmp_path, ATOM.format(2.75), base={TABLE: None})
    assert found(outcome) == [("golden-al", "notice")]
    assert "did not run" in said(outcome)


def test_an_unreadable_table_fails_those_who_break_or_need_it(tmp_path):
    broken, expected = {TABLE: "tiny: {thinking_on: {3: 9}}"}, [("golden-al", "error", TABLE)]
    base = {MASTER: PINNED, RECIPE: DRAFT}
    assert found(lint(tmp_path / "a", broken, base=base), "rule", "level", "file") == expected
    needing = lint(tmp_path / "b", sweeping("beta"), base=base | broken)
    assert found(needing, "rule", "level", "file") == expected
    assert found(lint(tmp_path / "c", sweeping("alpha"), base=base | broken)) == []


@pytest.mark.parametrize(("rate", "expected"), [("0.58", []), ("$RATE", []), ("0.7", DRIFT)])
def test_atoms_pin_as_a_rate(tmp_path, rate, expected):
    outcome = script(tmp_path, ATOM.replace("-length", "-rate").format(rate))
    assert found(outcome) == expected
    assert ("0.5833" in said(outcome)) == bool(expected)
