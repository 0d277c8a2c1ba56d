"""`upstream-image`, `engine-first` and `deprecated`."""

import pytest

from tests.checks.lint.samples import (
    ALPHA,
    MODELS,
    SHORT,
    agentic,
    config,
    found,
    lint,
    said,
    sweeping,
)
from tests.support.fleets import HARDWARE, MASTER, RUNNERS, line_of

DEPRECATED, DOUBTED = [("deprecated", "error")], [("deprecated", "warning")]


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({"image": "acme/vllm:1"}, "error"),
        ({"image": "vllm-fork/vllm-openai:1"}, "error"),
        ({"image": "ghcr.io#vllm/vllm-openai:1"}, "error"),
        ({"framework": "sglang"}, "error"),
        ({"framework": "dynamo-vllm", "image": "acme/runtime:1"}, "warning"),
        ({"image": "docker.io#vllm/vllm-openai:1"}, None),
        ({"framework": "sglang", "image": "lmsysorg#sglang-rocm:1"}, None),
        ({"image": "acme/vllm:1", "runner": "x900"}, None),
        ({"image": "acme/trt:1", "framework": "trt"}, None),
    ],
)
def test_upstream_image(tmp_path, fields, level):
    master = ALPHA + config("beta", **fields)
    expected = [("upstream-image", level, line_of(master, "image:"))] if level else []
    assert found(lint(tmp_path, {MASTER: master}), "rule", "level", "line") == expected


@pytest.mark.parametrize(("image", "rules"), [("acme/a:1", []), ("acme/a:2", ["upstream-image"])])
def test_an_old_image_counts_only_when_it_changes(tmp_path, image, rules):
    master = config("alpha", "tp: 4, conc-list: [8]", image=image)
    base = {MASTER: config("alpha", image="acme/a:1")}
    assert lint(tmp_path, {MASTER: master} | sweeping("alpha"), base=base).rules() == rules


@pytest.mark.parametrize(
    ("first", "refused"),
    [
        ({"runner": "h200"}, False),
        ({"framework": "dynamo-sglang", "image": "lmsysorg/sglang:1"}, False),
        ({"runner": "b200"}, True),
        ({"model_prefix": "swift"}, True),
        ({"framework": "atom"}, True),
    ],
)
def test_engine_first(tmp_path, first, refused):
    old = config("alpha", **first)
    outcome = lint(tmp_path, {MASTER: old + config("beta", framework="trt")}, base={MASTER: old})
    assert found(outcome) == [("engine-first", "error")] * refused


def test_engine_first_only_warns_beside_a_model_of_the_same_row(tmp_path):
    old = config("alpha", model_prefix="dodo1")
    master = old + config("beta", framework="trt", model_prefix="dodo1.5")
    outcome = lint(tmp_path, {MASTER: master}, base={MASTER: old}, day="2026-01-01")
    assert found(outcome) == [("engine-first", "warning")]


TWO_ROWS = "".join(
    f"| L | `{p}` | 2026-01-01 | Single-turn 8k1k | |\n" for p in ("lark5", "lark5.1")
)


@pytest.mark.parametrize(
    ("first", "then", "models", "level"),
    [
        ("glm5.1", "glm5", None, "warning"),
        ("glm5", "glm5.1", MODELS, "warning"),
        ("glm4.7", "glm5", None, "error"),
        ("lark5", "lark5.1", MODELS + TWO_ROWS, "error"),
    ],
    ids=["no file", "not listed", "another generation", "rows of their own"],
)
def test_engine_first_knows_a_point_release(tmp_path, first, then, models, level):
    old = config("alpha", model_prefix=first)
    master = old + config("beta", framework="trt", model_prefix=then)
    outcome = lint(tmp_path, {MASTER: master}, base={MASTER: old, "MODELS.md": models})
    assert ("engine-first", level) in found(outcome)


def test_engine_first_spares_old_configs_and_new_hardware(tmp_path):
    base = {MASTER: config("alpha", framework="trt")}
    master = config("alpha", framework="trt", image="acme/trt:2")
    master += config("beta", framework="trt", runner="x900")
    assert lint(tmp_path, {MASTER: master}, base=base).rules() == []


@pytest.mark.parametrize(
    ("text", "day", "expected"),
    [
        (config("beta", block=SHORT), "2026-03-01", []),
        (config("beta", block=SHORT), "2026-03-02", DEPRECATED),
        (config("beta", model_prefix="dodo1.5"), "2026-01-31", []),
        (config("beta", model_prefix="dodo1.5"), "2026-02-01", DEPRECATED),
        (config("beta", precision="bf16"), "2026-05-01", []),
        (config("beta", precision="bf16"), "2026-05-02", DEPRECATED),
        (config("beta", model_prefix="lark"), "2026-06-10", []),
        (config("beta", model_prefix="lark"), "2026-06-11", DEPRECATED),
        (agentic("beta", "none"), "2026-07-01", []),
        (agentic("beta", "none", model_prefix="swift"), "2026-07-01", DEPRECATED),
        (agentic("beta", model_prefix="swift"), "2026-07-01", [("golden-al", "warning")]),
        (agentic("beta", "none", model_prefix="lark"), "2026-07-01", DOUBTED),
        (config("beta", model_prefix="dodo"), "2026-07-01", DOUBTED),
    ],
    ids=lambda value: value if len(value) == 10 else "",
)
def test_deprecated(tmp_path, text, day, expected):
    assert found(lint(tmp_path, {MASTER: ALPHA + text}, day=day)) == expected


@pytest.mark.parametrize(
    ("cell", "precision", "expected"),
    [
        ("Single-turn 8k1k (fp4 only)", "fp8", []),
        ("Single-turn 8k1k (fp4 only)", "fp4", DEPRECATED),
        ("Single-turn 8k1k on old clusters", "fp8", DOUBTED),
        ("Single-turn 8k1k (from 2026-07-02)", "fp8", []),
        ("Single-turn 8k1k (from 2026-07-01)", "fp8", DEPRECATED),
    ],
)
def test_a_row_that_retires_part_of_an_active_scenario(tmp_path, cell, precision, expected):
    models = f"{MODELS}| Owl | owl | 2026-01-01 | Single-turn 8k1k | {cell} |\n"
    master = ALPHA + config("beta", model_prefix="owl", precision=precision)
    assert found(lint(tmp_path, {MASTER: master}, base={"MODELS.md": models})) == expected


@pytest.mark.parametrize(("scope", "expected"), [(" for all models", DEPRECATED), ("", [])])
def test_a_row_keeps_a_scenario_unless_it_ended_for_all(tmp_path, scope, expected):
    models = MODELS.replace(" for all models", scope) + "| Owl | `owl` | | Single-turn 1k1k | |\n"
    master = ALPHA + config("beta", model_prefix="owl", block=SHORT)
    assert found(lint(tmp_path, {MASTER: master}, base={"MODELS.md": models})) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (sweeping("old"), DEPRECATED),
        ({MASTER: ALPHA}, []),
        ({MASTER: ALPHA + "# A comment.\n" + agentic("old", "none", model_prefix="dodo1")}, []),
        ({RUNNERS: HARDWARE.replace("3_095_781", "2_000_000")}, []),
    ],
)
def test_a_retired_config_counts_only_when_it_is_submitted(tmp_path, change, expected):
    text = agentic("old", "none", model_prefix="dodo1")
    assert found(lint(tmp_path, change, base={MASTER: ALPHA + text})) == expected


def test_without_models_the_rule_says_so(tmp_path):
    outcome = lint(tmp_path, sweeping("alpha"), base={"MODELS.md": None})
    assert found(outcome) == [("deprecated", "notice")]
    assert "did not run" in said(outcome)
    assert "`MODELS.md`" in said(outcome)


@pytest.mark.parametrize("models", ["# Models\n", MODELS.replace("2026-03-02", "2026-13-02")])
def test_models_that_cannot_be_read_fail(tmp_path, models):
    expected = [("deprecated", "error", "MODELS.md")]
    needing = lint(tmp_path / "a", sweeping("alpha"), base={"MODELS.md": models})
    assert found(needing, "rule", "level", "file") == expected
    assert found(lint(tmp_path / "b", {"MODELS.md": models}), "rule", "level", "file") == expected
    assert found(lint(tmp_path / "c", {"MODELS.md": MODELS}, base={"MODELS.md": models})) == []
