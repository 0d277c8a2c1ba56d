import ast
import re
import subprocess
import sys

import pytest

from infx_actions.commands.cli import COMMANDS
from tests.support.commands import ROOT, clean_environment, infx

PACKAGE = ROOT / "infx_actions"
MODULES = sorted(PACKAGE.glob("*/**/*.py"))
# The order is the one that the manual states.
PAGE = ROOT / "docs/developers/architecture.md"
TABLE = PAGE.read_text().partition("| Subject |")[2].partition("\n\n")[0]
LAYERS = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| ([^|]+)", TABLE)))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def name(path):
    return str(path.relative_to(PACKAGE))


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


def test_imports_run_one_way():
    backwards = [
        (name(path), imported)
        for path in MODULES
        for imported in imports(path)
        if (parts := imported.split("."))[0] == "infx_actions"
        and parts[1] not in ("__version__", "entry")
        and LAYERS.index(parts[1]) > LAYERS.index(path.relative_to(PACKAGE).parts[0])
    ]
    assert backwards == []


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("click", "commands/.*"),
        ("ghapi", "github/(client|failures).py"),
        ("httpx2", "github/(client|failures).py|jobs/serving/endpoint.py"),
        ("jsonschema(_rs)?", "core/schemas.py"),
        ("tree_sitter(_bash)?", "core/shell.py"),
        ("tabulate", "commands/console/output.py"),
    ],
)
def test_a_library_stays_in_its_place(library, allowed):
    users = {name(p) for p in MODULES for i in imports(p) if re.match(rf"({library})\b", i)}
    assert users
    assert [user for user in users if not re.fullmatch(allowed, user)] == []


def prints(path):
    """Whether the module names one of the process's output streams, or prints to the default."""
    for node in ast.walk(ast.parse(path.read_text())):
        match node:
            case ast.Attribute(ast.Name("sys"), "stdout" | "stderr"):
                return True
            case ast.Call(ast.Name("print")) if "file" not in {k.arg for k in node.keywords}:
                return True
    return not {"sys.stdout", "sys.stderr"}.isdisjoint(imports(path))


def test_only_the_entry_points_print():
    printing = {name(path) for path in MODULES if prints(path)}
    assert "commands/console/output.py" in printing
    # The keeper is a program of its own.
    assert {each for each in printing if not each.startswith("commands/")} <= {
        "jobs/running/keeper.py"
    }


def test_one_module_asks_github_for_artifacts():
    address = re.compile(r'f"actions/(runs/\S+/)?artifacts')
    assert [name(p) for p in MODULES if address.search(p.read_text())] == [
        "sweeps/stored/listing.py"
    ]


def test_no_command_loads_a_slow_library_before_it_needs_it():
    modules = ", ".join(f"infx_actions.commands.{command}.command" for command in COMMANDS)
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], env=clean_environment())
    assert not {b"ghapi", b"tabulate", b"tree_sitter", b"matplotlib"} & set(loaded.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_starts_in_a_fresh_python(command):
    # Other tests fork their commands, which would hide an import cycle.
    assert infx(command, "--help", cwd=ROOT, fresh=True).stdout.startswith(f"Usage: infx {command}")


@pytest.mark.parametrize("program", ["infx", "infx-actions"])
def test_the_help_uses_the_name_that_was_typed(tmp_path, program):
    script = tmp_path / program
    script.write_text("from infx_actions.entry import main\nmain()\n")
    command = [sys.executable, script, "plan", "--help"]
    shown = subprocess.check_output(command, env=clean_environment(), text=True)
    assert shown.startswith(f"Usage: {program} plan ")


def test_the_page_names_files_and_types_that_exist():
    named = set(re.findall(r"`([\w./]+)`", PAGE.read_text()))
    paths = {name for name in named if "/" in name}
    assert [p for p in paths if not ((PACKAGE / p).exists() or (ROOT / p).exists())] == []
    source = "".join(path.read_text() for path in MODULES)
    types = {name for name in named if re.fullmatch(r"([A-Z][a-z]+)+", name)}
    assert types - set(re.findall(r"(?m)^class (\w+)", source)) == set()
