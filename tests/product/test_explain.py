"""Every rule that a finding can have leads to its entry."""

import ast
import io
import json
import re
import sys
from collections import defaultdict

import pytest

from infx_actions.commands.console.output import (
    findings_markdown,
    mention_explain_once,
    report,
    warn,
)
from infx_actions.commands.explain.entries import ENTRIES_FILE, rule_entries
from infx_actions.core.findings import Finding
from infx_actions.core.schemas import schema
from tests.support.commands import ROOT, infx

FINDING = Finding("not-at-end", "error", "perf-changelog.yaml", 3, "Move it.")
TEMPLATE = """
  {rule}:  # from {place}
    level: error, warning or notice
    means: What is wrong, in a plain sentence.
    remedy: What to do about it.
"""


def parameters(node):
    """The names that a call's arguments go to."""
    if isinstance(node, ast.FunctionDef):
        return [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
    if isinstance(node, ast.ClassDef):
        return [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
    return []


def named_values(node, rule_positions):
    """Each expression in this node that is given a name, with that name."""
    if isinstance(node, ast.Call):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        for position in rule_positions.get(called, ()):
            yield from (("rule", value) for value in node.args[position : position + 1])
        yield from ((keyword.arg, keyword.value) for keyword in node.keywords)
    elif isinstance(node, ast.Assign):
        target, value = node.targets[0], node.value
        pairs = [(target, value)]
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            pairs = zip(target.elts, value.elts, strict=False)
        yield from ((getattr(name, "id", ""), each) for name, each in pairs)
    elif isinstance(node, ast.arguments):
        names = (each.arg for each in reversed(node.args))
        yield from zip(names, reversed(node.defaults), strict=False)


def rules_in(sources):
    """Each text that is passed as a `rule`, or assigned to that name, and where."""
    nodes = [(file, node) for file, text in sources.items() for node in ast.walk(ast.parse(text))]
    rule_positions = defaultdict(set)
    for _, node in nodes:
        if "rule" in (names := parameters(node)):
            rule_positions[node.name].add(names.index("rule"))
    found = {}
    for file, node in nodes:
        for name, value in named_values(node, rule_positions):
            if name not in ("rule", "RULE"):
                continue
            for choice in [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]:
                text = choice.value if isinstance(choice, ast.Constant) else None
                if isinstance(text, str) and re.fullmatch(r"[\w-]+", text):
                    found.setdefault(text, f"{file}:{choice.lineno}")
    return found


def test_the_search_knows_each_way_to_name_a_rule():
    source = """
class Finding:
    rule: str
def fault(self, message, rule="by-default"): ...
RULE = "constant"
rule, cause = "paired", "no-rule"
Finding("first" if cause == "no-rule" else "second", "no-rule")
loader.fault("no-rule", "by-position")
replace(finding, rule="by-keyword")
"""
    expected = {"by-default", "constant", "paired", "first", "second", "by-position", "by-keyword"}
    assert set(rules_in({"example.py": source})) == expected


def test_every_rule_has_one_entry_and_every_entry_a_rule():
    files = sorted((ROOT / "infx_actions").rglob("*.py"))
    used = rules_in({file.relative_to(ROOT): file.read_text() for file in files})
    explained = [entry.rule for entry in rule_entries()]
    where = f"{ENTRIES_FILE.relative_to(ROOT)}, then run scripts/generate_docs.py"
    lacking = [TEMPLATE.format(rule=r, place=at) for r, at in used.items() if r not in explained]
    if lacking:
        pytest.fail(f"Fill this in under a section of {where}:\n{''.join(lacking)}", pytrace=False)
    unused = [rule for rule in explained if rule not in used]
    assert not unused, f"No code gives {unused}. Remove that from {where}."
    assert len(explained) == len(set(explained))
    assert set(schema("settings/rules")["properties"]) <= set(explained)


@pytest.mark.parametrize("typed", ["not-at-end", "[not-at-end]", "Not-At-End"])
def test_explain_prints_an_entry_outside_any_repository(typed, tmp_path):
    shown = infx("explain", typed, "--format", "table", cwd=tmp_path).stdout
    assert shown.startswith("not-at-end (error)\n\nA new entry stands before an old one.")
    assert "Remedy: Run `infx changelog fix`" in shown


def test_without_a_rule_it_lists_them_all(tmp_path):
    rules = [entry.rule for entry in rule_entries()]
    data = json.loads(infx("explain", cwd=tmp_path).stdout)
    assert [entry["rule"] for entry in data["rules"]] == rules
    shown = infx("explain", "--format", "table", cwd=tmp_path).stdout
    assert set(rules) <= set(re.findall(r"[\w-]+", shown))


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("not_at_ned", "Did you mean `not-at-end`?"), ("wren-fp8-h200", "`infx matrix explain`")],
)
def test_an_unknown_rule_gets_advice(typed, advice, tmp_path):
    done = infx("explain", typed, cwd=tmp_path)
    assert done.code == 2
    assert advice in done.stderr


@pytest.mark.parametrize(("is_terminal", "mentions"), [(True, 1), (False, 0)])
def test_a_terminal_is_told_of_explain_once(is_terminal, mentions, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    mention_explain_once.cache_clear()
    report("Clean", [], "table")
    assert stream.getvalue() == ""
    warn("Plan", [FINDING])
    report("Check", [FINDING], "table")
    assert stream.getvalue().count("infx explain RULE") == mentions


@pytest.mark.parametrize("ref", ["main", "release/v1"])
@pytest.mark.parametrize("action", ["", "/.github/actions/lint"])
def test_a_summary_links_to_the_manual_of_the_running_action(ref, action, tmp_path, monkeypatch):
    checkout = tmp_path / "_actions/team/infx_actions" / ref
    monkeypatch.setenv("GITHUB_ACTION_PATH", f"{checkout}{action}")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.example")
    without_manual = findings_markdown("Check", [FINDING])
    assert "| `not-at-end` |" in without_manual
    assert "`infx explain RULE`" in without_manual

    (checkout / "docs/reference").mkdir(parents=True)
    (checkout / "docs/reference/findings.md").touch()
    page = f"https://github.example/team/infx_actions/blob/{ref}/docs/reference/findings.md"
    assert f"| [`not-at-end`]({page}#not-at-end) |" in findings_markdown("Check", [FINDING])
