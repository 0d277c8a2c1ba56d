"""Habits that the whole package keeps, as far as its syntax shows them."""

import ast
from collections import defaultdict

import pytest

from tests.support.commands import ROOT

PACKAGE = ROOT / "infx_actions"
TREES = {str(p.relative_to(PACKAGE)): ast.parse(p.read_text()) for p in PACKAGE.rglob("*.py")}
GATHERS_KEYS = {"set", "frozenset", "Counter", "fromkeys", "get", "setdefault", "add", "index"}
SEARCHES = {"match", "fullmatch", "search", "findall", "finditer", "split", "sub", "startswith"}


def messages_used_as_data(tree):
    """The lines that compare a `.message`, take it apart, or make a key of it."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Attribute) and node.attr == "message"):
            continue
        value, user = node, parents[node]
        while isinstance(user, ast.Tuple | ast.GeneratorExp | ast.Starred):
            value, user = user, parents[user]
        if is_data_to(user, value):
            yield node.lineno


def is_data_to(user, value):
    if isinstance(user, ast.Call):
        return getattr(user.func, "attr", getattr(user.func, "id", "")) in GATHERS_KEYS | SEARCHES
    if isinstance(user, ast.Dict):
        return value in user.keys
    if isinstance(user, ast.DictComp):
        return value is user.key
    return isinstance(user, ast.Compare | ast.Attribute | ast.Subscript | ast.Set | ast.SetComp)


@pytest.mark.parametrize(
    ("code", "is_data"),
    [
        ("'x' in f.message", True),
        ("(f.rule, f.message) == old", True),
        ("f.message.partition(':')", True),
        ("f.message[:9]", True),
        ("groups[f.file, f.message]", True),
        ("{f.message for f in found}", True),
        ("{f.message: f for f in found}", True),
        ("Counter((f.file, f.message) for f in found)", True),
        ("re.match('x', f.message)", True),
        ("f'{f.file}: {f.message}'", False),
        ("{'message': f.message}", False),
        ("' '.join(f.message for f in found)", False),
    ],
)
def test_the_search_tells_data_from_display(code, is_data):
    assert bool([*messages_used_as_data(ast.parse(code))]) == is_data


def test_no_message_is_used_as_data():
    found = [f"{name}:{n}" for name, tree in TREES.items() for n in messages_used_as_data(tree)]
    assert found == [], "Tell findings apart by their rule, subject and cause."


def test_each_class_name_has_one_meaning():
    homes = defaultdict(list)
    for name, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
