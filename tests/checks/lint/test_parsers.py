"""Seeded fuzzing of the readers of scripts and of MODELS.md."""

import random

import pytest

from infx_actions.checks.lint.reading.models_file import parse_models
from infx_actions.checks.lint.reading.shell import read_script
from infx_actions.core.errors import InputError
from tests.checks.lint.samples import MODELS

SHELL = [
    *"'\"\\#$(){};|&=<>\n\n  ",
    *("A=1", "${A:-", "--flag", "<<EOF", "EOF", "echo ", '"k":', "$A", "中", "\\\n", "\0"),
]
# Whole statements: none may change how the next is read.
STATEMENTS = [
    "# it's a comment with HIDDEN=1",
    "true # don't set HIDDEN=1",
    'echo "it\'s HIDDEN=1 # here"',
    "echo it\\'s",
    "N=${#LIST[@]} M=$# K=${X#a} L=${X##*/}",
    "serve --a 'one\ntwo' \\\n  --b",
    "cat <<-'EOF'\n\tit's open\n\tEOF",
    "N=$((1 << SHIFT))",
    'read -r N <<< "it\'s"',
    'X="$(basename "$Y")"',
    'X="$(tr -d \'"\' < f)"',
    "X=$'it\\'s'",
    "case $X in a) true ;; esac",
    "",
]


def test_a_setting_is_found_and_a_comment_is_not_whatever_stands_around_them():
    rng = random.Random(1)
    for _ in range(500):
        before, after = ("\n".join(rng.choices(STATEMENTS, k=4)) + "\n" for _ in "ab")
        text = f"{before}export SEEN=1 # HIDDEN=1\n{after}"
        settings = read_script(text, "f").settings
        found = [(s.written, s.value, s.line) for s in settings if s.written in ("SEEN", "HIDDEN")]
        assert found == [("SEEN", "1", before.count("\n") + 1)], text


def test_any_text_reads_as_a_script_with_its_own_lines():
    rng = random.Random(2)
    for _ in range(2000):
        text = "".join(rng.choices(SHELL, k=rng.randrange(40)))
        script = read_script(text, "f")
        lines = {statement.line for statement in (*script.settings, *script.commands)}
        assert lines <= set(range(1, text.count("\n") + 2)), text


def meaning(text):
    models = parse_models(text, "MODELS.md")
    active = {prefix: names for prefix, (_, names) in models.active.items()}
    return active, [
        [(r.subject, r.since) for r in rs] for rs in (models.retirements, models.pending)
    ]


def test_the_layout_of_a_table_does_not_change_its_meaning():
    rng, expected = random.Random(3), meaning(MODELS)
    assert len(expected[0]) == 5
    gone = "| Prefix | Active scenarios |\n|-|-|\n| `tiny` | None |"
    for _ in range(200):
        lines = []
        for line in MODELS.split("\n"):
            if line.startswith("|"):
                cells = [cell.strip() for cell in line.strip("|").split("|")]
                styles = [":{}:"] if "---" in line else [" {} ", "{}", "   **{}**\t"]
                row = "|".join(rng.choice(styles).format(cell) if cell else " " for cell in cells)
                line = rng.choice(["|{}|", "  |{}|  ", "{}"]).format(row)
            elif not line:
                line = rng.choice(["", "\n", f"\n<!--\n{gone}\n-->\n"])
            lines.append(line)
        text = "\n".join(lines) + rng.choice(["", f"\n```\n{gone}\n```\n"])
        assert meaning(text) == expected, text


def test_a_line_with_a_pipe_just_above_a_table():
    above = MODELS.replace("| Model architecture", "Read `a | b` as either.\n| Model architecture")
    assert meaning(above) == meaning(MODELS)


@pytest.mark.parametrize("gap", ["", "<!-- old -->"])
def test_a_row_that_a_gap_cuts_off_its_table_is_refused(gap):
    table = "| Prefix | Active scenarios |\n|-|-|\n| `wren` | Single-turn 8k1k |"
    with pytest.raises(InputError, match=r"f:5: .*in no table"):
        parse_models(f"{table}\n{gap}\n| `finch` | Single-turn 1k1k |\n", "f")


def test_the_column_of_deprecated_scenarios_may_have_a_shorter_name():
    shorter = MODELS.replace("Deprecated scenarios", "Deprecated")
    assert shorter != MODELS
    assert meaning(shorter) == meaning(MODELS)


SCENARIOS = "| Scenario | ISL/OSL | Status |"
NOTICE = "That is the last day"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("| Status |", "| State |", 23, "`Scenario` and `Status`"),
        ("| Scenario |", "| Workload |", 23, "is not read"),
        (SCENARIOS, "| Name | Lengths | State |", 23, "is not read"),
        (SCENARIOS, f"<details>\n{SCENARIOS}", 24, "blank line between it and any HTML"),
        (SCENARIOS, f"<!-- a\nb --><details>\n<div>\n{SCENARIOS}", 26, "in no table"),
        (SCENARIOS, f"<!-- never closed\n{SCENARIOS}", 24, "in no table"),
        (
            "## Scenarios",
            "<table>\n<tr><td>1k1k</td><td>Deprecated</td></tr>",
            22,
            "Markdown table",
        ),
        ("## Scenarios", "    | Single-turn 1k8k | Deprecated |", 21, "not indented"),
        (f"{SCENARIOS}\n|---|", f"Now:\n{SCENARIOS}\n|", 24, "line of dashes"),
        ("**Deprecated for all models**", "Removed", 27, "`Active` or `Deprecated`"),
        ("Deprecated scenarios", "Former scenarios", 33, "no column `Deprecated scenarios`"),
        ("| Model | Deprecated |", "| Model | Retired |", 7, "is not read"),
        ("Friday, May 1, 2026", "Spring", 7, "heading with a date"),
        (NOTICE, f"<details>\n{NOTICE}", 20, "Make it a paragraph"),
    ],
)
def test_a_retirement_that_would_be_missed_is_refused(old, new, line, words):
    with pytest.raises(InputError) as refusal:
        parse_models(MODELS.replace(old, new), "f")
    [finding] = refusal.value.findings
    assert finding.line == line
    assert words in finding.message


@pytest.mark.parametrize(
    "above",
    [
        "<details>\n<summary>Agentic and 8k1k</summary>",
        "| Scenario | Dataset |\n|-|-|\n| Agentic coding | `traces` |",
        "| Model | Engines |\n|-|-|\n| Tiny (`tiny`) | vLLM; TRT was removed |",
        "<table><tr><td>Our sponsors</td></tr></table>",
    ],
)
def test_html_and_other_tables_that_hide_nothing_are_passed_over(above):
    assert meaning(MODELS.replace(SCENARIOS, f"{above}\n\n{SCENARIOS}")) == meaning(MODELS)


def test_damaged_models_are_read_or_refused_with_a_line():
    rng = random.Random(4)
    for _ in range(1000):
        text = MODELS
        for _ in range(rng.randrange(1, 8)):
            at = rng.randrange(len(text))
            piece = rng.choice([*"|\n`()#*9", "", "<!--", "9999-12-31", "\n### 9999-12-31\n"])
            text = text[:at] + piece + text[at + rng.randrange(9) :]
        try:
            lines = [line for line, _ in parse_models(text, "f").active.values()]
        except InputError as error:
            lines = [finding.line for finding in error.findings]
        assert lines
        assert all(1 <= line <= text.count("\n") + 1 for line in lines)
