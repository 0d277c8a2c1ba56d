"""The quick ways to read a file give the data, lines and faults that libyaml's events do."""

import random

import pytest

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.yaml_lines import LineReader
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.core.yaml_pieces import parse_in_pieces
from tests.support.commands import ROOT, shared

KEYS = ["a", "b", "tp", "conc-list", "8", "true", "x.y/z", "模型"]
VALUES = [
    *("8", "016", "3_095_781", "0.80", "1.0", "yes", "null", "a b", "cluster:h200", "a#b", "中文"),
    *('"8"', '"a: #b"', r'"\"a\\"', "''", "'a \"b'", "x # note", "[]", "{}", "[1, 2]", "[a, [no]]"),
    *('{ tp: 8, b: [4, "x, y"], c: {d: 1.50} }', "{8: 016, a: A=1} # note", "https://x.example/1"),
]
NOISE = [
    *" \n\t:-#\"'\\[]{},&*!|>?%@`~=<a1\u00a0\u3000\u2028\x85\ufeff\x7f",
    *("  ", "- ", ": ", " #", "\n  ", "\n- ", "\n# c\n", "\n---\n", "&x ", "*x", "<<: ", "|\n  t"),
]


def block(rng, indent, depth=0):
    """The lines of a mapping or list, in the styles that people write."""
    is_list, lines = rng.random() < 0.4, []
    for key in rng.sample(KEYS, rng.randint(1, 3)):
        start = " " * indent + ("-" if is_list else f"{key}:")
        if depth > 2 or rng.random() < 0.5:
            lines.append(f"{start} {rng.choice(VALUES)}")
        elif is_list:
            first, *rest = block(rng, indent + 2, depth + 1)
            lines += [f"{start} {first.lstrip()}", *rest]
        else:
            lines += [start, *block(rng, indent + rng.choice([0, 1, 2, 2, 4]), depth + 1)]
        lines += rng.choices(["", "# c", "   # c"], k=rng.random() < 0.1)
    return lines


def damaged(rng, text):
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice([*NOISE, ""]) + text[at + rng.choice([0, 0, 1, 2]) :]
    return text


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


def outcome(parse, *arguments):
    try:
        document = parse(*arguments)
    except InputError as error:
        return error.findings
    lines = [document.line(path) for path in paths(document.data)]
    return repr(document.data), lines, document.duplicates


def compare(rng):
    """Whether the line reader took the text, and whether another revision was read in pieces."""
    first = "\n".join(block(rng, 0)) + "\n"
    text = damaged(rng, first)
    expected = outcome(parse_yaml, text, "f")
    assert outcome(parse_in_pieces, text, "f") == expected, text
    try:
        known = rng.choice([parse_yaml, parse_in_pieces])(f"# moved\n{first}", "f")
    except InputError:
        return False, False
    assert outcome(parse_in_pieces, text, "f", known) == expected, (first, text)
    pieced = isinstance(expected[0], str) and bool(parse_in_pieces(text, "f", known).shifts)
    return LineReader({}).read(text, 1) is not None, pieced


def test_random_and_damaged_files_read_alike():
    rng = random.Random(2)
    by_lines, pieced = zip(*(compare(rng) for _ in range(3000)), strict=True)
    assert min(sum(by_lines), sum(pieced)) > 500


def test_real_files_read_alike():
    files = [*shared("data").rglob("*.yaml"), *ROOT.glob("configs/*.yaml")]
    assert len(files) > 200
    for file in files:
        text = decode(file.read_bytes(), file.name)
        assert outcome(parse_in_pieces, text, "f") == outcome(parse_yaml, text, "f"), file


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{' ' * depth}a:\n" for depth in range(limits.NESTING + 1)),
        "a: " + "[" * limits.NESTING + "]" * limits.NESTING,
        "- [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" * (limits.YAML_VALUES // 10 + 1),
    ],
    ids=["blocks", "brackets", "values"],
)
def test_the_limits_hold_for_plain_files_too(text):
    assert outcome(parse_in_pieces, text, "f")[0].rule == "limit"


def test_a_null_before_the_first_item_is_no_comment():
    assert outcome(parse_in_pieces, " ~\n- a\n", "f") == outcome(parse_yaml, " ~\n- a\n", "f")
