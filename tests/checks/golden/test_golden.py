"""`infx golden`, as a launcher calls it."""

import pytest

from tests.support.commands import infx, shared
from tests.support.repository import Repository

FOLDER = "golden_al_distribution"
PLAIN = f"{FOLDER}/tiny_mtp.yaml"
TABLES = {
    PLAIN: "tiny-7b:\n  thinking_on:\n    3: 2.75\n  thinking_off:\n    3: 3.1\n",
    f"{FOLDER}/tiny_mtp_probabilistic_block.yaml": "tiny-7b: {thinking_on: {3: 2.8}}",
    f"{FOLDER}/lark_eagle3.yaml": "lark: {thinking_on: {3: 2.1}}",
    f"{FOLDER}/lark_eagle3_gqa.yaml": "lark: {thinking_on: {3: 2.2}}",
    f"{FOLDER}/lark-v2-dspark.yaml": "lark-v2: {thinking_on: {3: 2.3}}",
}


def golden(root, line, files=None):
    repository = Repository.create(root, TABLES | (files or {}))
    return repository.infx("golden", *line.split())


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("tiny", "2.75"),
        ("Tiny-7B --thinking off", "3.1"),
        ("tiny --method NEXTN", "2.75"),
        ("tiny --draft-sample probabilistic", "2.8"),
        ("tiny --engine dynamo-trtllm", "1.75"),
        ("lark --method eagle3", "2.1"),
        ("lark --method eagle3 --draft-model acme/Lark-GQA", "2.2"),
        ("lark --method dspark", "2.3"),
        ("lark-v2", "2.3"),
    ],
)
def test_lookup(tmp_path, query, value):
    outcome = golden(tmp_path, f"lookup --value --draft-length 3 --model {query}")
    assert (outcome.code, outcome.stdout) == (0, f"{value}\n")


def test_lookup_gives_all_that_an_engine_must_be_told(tmp_path):
    assert golden(tmp_path, "lookup --model tiny --draft-length 3 --engine sglang").json["pin"] == {
        "SGLANG_SIMULATE_ACC_LEN": "2.75",
        "SGLANG_SIMULATE_ACC_METHOD": "match-expected",
        "SGLANG_SIMULATE_ACC_TOKEN_MODE": "real-draft-token",
    }


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ("tinny", 1, "Did you mean `tiny`?"),
        ("lark", 1, "Several tables"),
        ("tiny --method dspark", 1, "No tables"),
        ("lark-v2 --thinking off", 1, "no `thinking_off` values"),
        ("tiny --draft-length 4", 1, "Use one of 3"),
        ("tiny --engine other", 2, "golden.engines"),
    ],
)
def test_lookup_never_guesses(tmp_path, query, code, words):
    outcome = golden(tmp_path, f"lookup --value --draft-length 3 --model {query}")
    assert (outcome.code, outcome.stdout) == (code, "")
    assert words in outcome.stderr


@pytest.mark.parametrize(
    ("pin", "code"),
    [("2.750", 0), ("2.76", 1), ("nan", 1), ("1.75 --engine trt", 0), ("2.75 --engine trt", 1)],
)
def test_drift(tmp_path, pin, code):
    outcome = golden(tmp_path, f"check --model tiny --draft-length 3 --pinned {pin}")
    assert (outcome.code, outcome.rules()) == (code, ["golden-al"] * code)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "tiny: [",
        "source_run: https://example.com/1",
        b"\xff\x00",
        "tiny: {thinking_on: {3: 4.01}}",
        "tiny: {thinking_on: {3: .nan}}",
        "tiny: {thinking_on: {3: true}}",
        "tiny: {thinking_on: {3: '2,75'}}",
        "tiny: {thinking_on: {three: 2.75}}",
        "tiny: {thinking_on: {3: 2.0, 3: 2.75}}",
        "tiny: {thinking_on: {3: 2.75}}\nother: {thinking_on: {3: 2}}",
    ],
)
def test_an_unreadable_table_fails(tmp_path, text):
    outcome = golden(tmp_path, "check --model tiny --draft-length 3 --pinned 2.75", {PLAIN: text})
    assert outcome.code == 1
    assert f"{PLAIN}:" in outcome.stderr


def test_a_broken_table_stops_the_list_but_no_other_model(tmp_path):
    assert len(golden(tmp_path / "a", "list").json) == 6
    assert golden(tmp_path / "b", "list", {PLAIN: "["}).code == 1
    query = "lookup --model lark --method dspark --draft-length 3"
    assert golden(tmp_path / "c", query, {PLAIN: "["}).json["acceptance-length"] == 2.3


def test_without_tables(tmp_path):
    outcome = Repository.create(tmp_path).infx("golden", "list")
    assert outcome.code == 1
    assert "no golden tables" in outcome.stderr


def test_identities_choose_the_table_in_a_project_folder(tmp_path):
    folder = f"inferencex-e2e/infx/{FOLDER}"
    identities = (
        "big__mtp__native__greedy-standard:\n"
        "  select: {model_prefixes: [b1, b2], method: mtp, draft_sample: greedy}\n"
        "big__mtp__native__probabilistic-block:\n"
        "  select: {model_prefixes: [b1, b2], method: mtp, draft_sample: probabilistic}\n"
    )
    files = {
        "inferencex-e2e/configs/runners.yaml": "",
        f"{folder}/identities.yaml": identities,
        f"{folder}/big__mtp__native__greedy-standard.yaml": "big: {thinking_on: {1: 1.5}}",
        f"{folder}/big__mtp__native__probabilistic-block.yaml": "big: {thinking_on: {1: 1.6}}",
    }
    query = "lookup --value --model b2 --draft-length 1"
    assert golden(tmp_path / "a", query, files).stdout == "1.5\n"
    assert golden(tmp_path / "b", f"{query} --draft-sample probabilistic", files).stdout == "1.6\n"


@pytest.mark.parametrize("model", ["kimik3", "Kimi-K3"])
@pytest.mark.parametrize(("sampling", "value"), [("greedy", 3.78), ("probabilistic", 3.84)])
def test_the_real_tables(model, sampling, value):
    query = ("--model", model, "--draft-length", 7, "--draft-sample", sampling)
    outcome = infx("golden", "lookup", *query, cwd=shared("data/snapshot"))
    assert outcome.json["acceptance-length"] == value


NARROWING = {
    "general": ("", 2.0),
    "usual": (", draft_family: default, verify: block", 2.1),
    "gqa": (", draft_family: gqa", 2.2),
    "gqa-block": (", draft_family: gqa, verify: block", 2.3),
    "cache": (", draft_kv_cache_dtype: fp8", 2.4),
    "greedy": (", draft_sample: greedy", 2.5),
}


@pytest.mark.parametrize(
    ("traits", "value"),
    [
        ("", "2.0"),
        ("--verify block --draft-model acme/Head", "2.1"),
        ("--draft-model acme/Head-GQA", "2.2"),
        ("--draft-model acme/Head-GQA --verify Block", "2.3"),
        ("--draft-kv-cache-dtype fp8_e4m3", "2.4"),
        ("--draft-kv-cache-dtype auto", "2.0"),
        ("--draft-sample greedy", "2.5"),
    ],
)
def test_the_narrowest_table_whose_traits_are_all_stated_wins(tmp_path, traits, value):
    provenance = "source_run: https://example.com/1\ncollection: {concurrency: 4}\n"
    files = {
        f"{FOLDER}/{stem}.yaml": f"{provenance}m: {{thinking_on: {{3: {length}}}}}"
        for stem, (_, length) in NARROWING.items()
    }
    files[f"{FOLDER}/identities.yaml"] = "".join(
        f"{stem}: {{select: {{model_prefixes: [m], method: mtp{more}}}}}\n"
        for stem, (more, _) in NARROWING.items()
    )
    outcome = golden(tmp_path, f"lookup --value --model m --draft-length 3 {traits}", files)
    assert outcome.stdout == f"{value}\n"
