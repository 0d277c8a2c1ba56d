import random

import pytest
import yaml

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes
from infx_actions.core.yaml_loader import load_yaml, parse_yaml

CLEAN = "a:\n  size: 3_000\n  名称: 中文\n  list: [1, two]\n"


def refusal(data):
    with pytest.raises(InputError) as caught:
        load_yaml(data if isinstance(data, bytes) else data.encode(), "f.yaml")
    [finding] = caught.value.findings
    return finding


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}...\n".encode(),
        f"{CLEAN}---\n".encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(data):
    assert load_yaml(data, "f").data == {"a": {"size": 3000, "名称": "中文", "list": [1, "two"]}}


def test_merges_follow_yaml_and_keep_positions():
    text = "x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz:\n  a: 0\n  <<: [*x, *y]\n"
    document = parse_yaml(text, "f")
    assert document.data == yaml.safe_load(text)
    assert [document.line(["z", key]) for key in "abc"] == [4, 1, 2]
    assert not document.duplicates


@pytest.mark.parametrize("text", ["016", "1:30", "2026-01-02", ".nan", ".inf", "1.0e+999"])
def test_surprising_numbers_stay_text(text):
    assert parse_yaml(f"a: {text}", "f").data == {"a": text}


def test_a_repeated_key_names_both_lines():
    [finding] = parse_yaml("a:\n  x: 1\n  y: 2\n  x: 3\n", "f").duplicate_findings()
    assert finding.line == 4
    assert "line 2" in finding.message


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n", 2, "conflict markers"),
        ("```yaml\na: 1\n```\n", 1, "Markdown code fence"),
        ("a:\n\tb: 1\n", 2, "tabs"),
        ("a: 1\nb: x: y\n", 2, "quotes"),
        ('a: 1\nb: "open\nc: 2\n', 2, "Close the quote"),
        ("a: 1\nb: *glob\n", 2, "starts with `*`"),
        ("a: &a [*a]\n", 1, "no finished anchor"),
        ("a: 1\n---\nb: 2\n", 2, "second YAML document"),
        ("a: 1\nb: !!python/object:os.system x\n", 2, "tag"),
        ("a: 1\nb: \x00\n", 2, "U+0000"),
        ("a: {{x}}\n", 1, "key must be text"),
        ("a:\n  <<: 3\n", 2, "mappings only"),
        ("a: 1\nb: caf\xe9\n".encode("latin-1"), 2, "not UTF-8"),
    ],
)
def test_a_fault_gets_its_line_and_cause(data, line, cause):
    finding = refusal(data)
    assert finding.line == line
    assert cause in finding.message


def doubling(seed, levels):
    return f"a0: &a0 {seed}\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, levels)
    )


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        doubling("x", 40),
        doubling("x" * 100_000, 12),
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100)),
    ],
    ids=["nesting", "aliases", "aliased text", "nesting by alias"],
)
def test_input_past_a_limit_is_refused(text):
    assert refusal(text).rule == "limit"


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="16 MiB"):
        read_bytes(tmp_path / "big")


def tree(rng, depth=0):
    if depth > 3 or rng.random() < 0.3:
        return rng.choice([1, -7, 0.25, True, None, "yes", "016", "a: b", "中", "two\nlines", ""])
    values = [tree(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    return values if rng.random() < 0.5 else {f"k{n}": v for n, v in enumerate(values)}


def test_any_dumped_tree_loads_back():
    rng = random.Random(1)
    for _ in range(300):
        value = [tree(rng)]
        text = yaml.safe_dump(value, default_flow_style=rng.choice([None, False, True]))
        assert parse_yaml(text, "f").data == value


@pytest.mark.parametrize(
    ("text", "line"), [("a\uff1a\n  b: 1\n", 1), ("a:\n  b: 1\n  c\uff1a2\n  d: 3\n", 3)]
)
def test_a_full_width_colon_is_named_on_its_line(text, line):
    with pytest.raises(InputError, match="full-width colon") as caught:
        load_yaml(text.encode(), "f")
    assert caught.value.findings[0].line == line
