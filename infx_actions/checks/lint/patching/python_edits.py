"""Whether a Python program writes to an installed package. It is parsed, and never run.

A path is followed through assignments, loops, arguments and return values, in any order.
"""

import ast
import re
import shlex
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from infx_actions.checks.lint.patching.places import Places
from infx_actions.checks.lint.reading.variables import Variables

# The calls and attributes that say where a package is installed.
_LOCATORS = (
    *("__file__", "__path__", "find_spec", "locate_file", "getsitepackages"),
    *("getfile", "getsourcefile", "purelib", "platlib"),
)
LOCATOR = re.compile(rf"\.__(?:file|path)__|\b(?:{'|'.join(_LOCATORS[2:])})\b|\bpip3? show\b")
_ANY_WRITE = re.compile(r"""write_(?:text|bytes)\(|,\s*(?:mode=)?["'][wa]b?["']|\bshutil\.""")
# What these give is not the path that they were given.
_NOT_PATHS = ("read", "read_text", "read_bytes", "readlines", "open", "name", "stem", "basename")
_COPIES = ("copy", "copy2", "copyfile", "copytree", "move", "replace", "rename", "symlink")
_SHELL_CALLS = ("system", "run", "call", "check_call", "check_output", "Popen")

# A variable: the function that it belongs to, and its name. A function's result has no name.
Slot = tuple[str, str]
_INSTALLED: Slot = ("", "")


class PythonEdit(NamedTuple):
    # Counted from 1 within the program.
    line: int
    text: str
    certain: bool
    # The program without its comments and layout.
    program: str


def python_edit(
    source: str, places: Places, variables: Variables, arguments: Sequence[str] = ()
) -> PythonEdit | None:
    """The first write that edits the engine, or may. `arguments` are those of `sys.argv`."""
    if places.is_harness(source) and not places.names_serving_stack(source):
        return None
    lines, tree = source.split("\n"), _parsed(source)
    program, locates = source, bool(LOCATOR.search(source))
    # A program that cannot be followed is judged by its words.
    with suppress(RecursionError):
        if tree:
            program, flow = ast.dump(tree), _PathFlow(tree, places, variables, arguments)
            for numbers, certain in ((flow.engine_writes(), True), (flow.monkey_patches, False)):
                if numbers:
                    line = min(*numbers, len(lines))
                    return PythonEdit(line, lines[line - 1], certain, program)
            locates = locates or _INSTALLED in flow.reaches
    if locates and places.names_engine(source):
        for number, text in enumerate(lines, 1):
            if _ANY_WRITE.search(text):
                return PythonEdit(number, text, False, program)
    return None


def shell_calls(source: str) -> Iterator[tuple[int, str]]:
    """The line and text of each command that the program runs, as far as it is written out."""
    tree = _parsed(source)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Call) and _last_name(node) in _SHELL_CALLS and node.args:
            command = node.args[0]
            if isinstance(command, ast.Constant):
                yield node.lineno, str(command.value)
            elif isinstance(command, ast.List | ast.Tuple):
                words = (w.value if isinstance(w, ast.Constant) else "$_" for w in command.elts)
                yield node.lineno, shlex.join(map(str, words))


def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(textwrap.dedent(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _PathFlow(ast.NodeVisitor):
    def __init__(
        self, tree: ast.Module, places: Places, variables: Variables, arguments: Sequence[str]
    ) -> None:
        self.places, self.variables, self.arguments = places, variables, arguments
        # For each variable, those that are made from it.
        self.reaches: defaultdict[Slot, set[Slot]] = defaultdict(set)
        self.writes: list[tuple[int, set[Slot]]] = []
        self.monkey_patches: list[int] = []
        self.functions = {n.name: n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)}
        self.modules = dict(_imports(tree))
        self.function = ""
        self.locals: set[str] = set()
        self.visit(tree)

    def engine_writes(self) -> list[int]:
        installed, waiting = {_INSTALLED}, [_INSTALLED]
        while waiting:
            new = self.reaches.get(waiting.pop(), set()) - installed
            installed |= new
            waiting += new
        return [line for line, sources in self.writes if sources & installed]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        outer = self.function, self.locals
        self.function = node.name
        self.locals = {*_parameters(node), *_assigned(node)}
        self.generic_visit(node)
        self.function, self.locals = outer

    def visit_Assign(self, node: ast.Assign) -> None:
        for target in node.targets:
            self._assign(target, node.value)
            if isinstance(target, ast.Attribute) and self.places.names_engine(self._module(target)):
                self.monkey_patches.append(node.lineno)
        self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> None:
        if node.value:
            self._assign(node.target, node.value)
        self.generic_visit(node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit_AnnAssign(node)

    def visit_For(self, node: ast.For | ast.comprehension) -> None:
        self._assign(node.target, node.iter)
        self.generic_visit(node)

    def visit_comprehension(self, node: ast.comprehension) -> None:
        self.visit_For(node)

    def visit_Return(self, node: ast.Return) -> None:
        if node.value:
            self._connect(node.value, (self.function, ""))
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        name = _last_name(node.func)
        if name in self.functions:
            given = zip(_parameters(self.functions[name]), node.args, strict=False)
            for parameter, value in (*given, *((k.arg, k.value) for k in node.keywords if k.arg)):
                self._connect(value, (name, parameter))
        elif name in ("append", "extend") and isinstance(node.func, ast.Attribute) and node.args:
            if isinstance(node.func.value, ast.Name):
                self._connect(node.args[0], self._slot(node.func.value.id))
        elif target := _written_path(node):
            self.writes.append((node.lineno, set(self._sources(target))))
        self.generic_visit(node)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for one, its_value in zip(target.elts, value.elts, strict=False):
                self._assign(one, its_value)
        else:
            for name in _assigned(target):
                self._connect(value, self._slot(name))

    def _connect(self, value: ast.expr, slot: Slot) -> None:
        for source in self._sources(value):
            self.reaches[source].add(slot)

    def _slot(self, name: str) -> Slot:
        return self.function if name in self.locals else "", name

    def _sources(self, node: ast.AST) -> Iterator[Slot]:
        """The variables that a path is made from."""
        name = _last_name(node)
        if self._is_installed(node):
            yield _INSTALLED
        elif isinstance(node, ast.Name):
            yield self._slot(name)
        elif isinstance(node, ast.Call) and name in self.functions:
            yield name, ""
        elif name not in _NOT_PATHS:
            for child in ast.iter_child_nodes(node):
                yield from self._sources(child)

    def _is_installed(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(attr="__file__" | "__path__"):
                return not self.places.is_harness(self._module(node))
            case ast.Call() if _last_name(node) in _LOCATORS:
                return not self.places.is_harness(ast.unparse(node))
            case ast.Constant(value=str(text)) if not re.search(r"\s", text):
                # The name of a shell variable, as in `os.environ`, stands for its value.
                path = self.variables.get(text) if text.isupper() else self.variables.expand(text)
                return text in ("purelib", "platlib") or self.places.is_installed(path or "")
            case ast.Subscript(value=ast.Attribute(attr="argv"), slice=ast.Constant(value=int(at))):
                return any(map(self.places.is_installed, self.arguments[at : at + 1]))
            case ast.Subscript(value=ast.Attribute(attr="argv"), slice=ast.Slice()):
                given = self.arguments[1:]
                return bool(given) and all(map(self.places.is_installed, given))
        return False

    def _module(self, node: ast.expr) -> str:
        """The imported module that an attribute belongs to; empty if it is none."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return self.modules.get(node.id, "") if isinstance(node, ast.Name) else ""


def _written_path(call: ast.Call) -> ast.expr | None:
    name = _last_name(call)
    owner = call.func.value if isinstance(call.func, ast.Attribute) else None
    of_module = isinstance(owner, ast.Name) and owner.id in ("shutil", "os", "io")
    arguments = [*call.args] if of_module or not owner else [owner, *call.args]
    if name in ("write_text", "write_bytes"):
        return owner
    if name == "open" and arguments:
        modes = [*arguments[1:2], *(k.value for k in call.keywords if k.arg == "mode")]
        is_written = any(
            isinstance(mode, ast.Constant) and re.search("[wax+]", str(mode.value))
            for mode in modes
        )
        return arguments[0] if is_written else None
    # `text.replace(a, b)` has one argument more than `path.replace(target)`.
    if name in _COPIES and (len(arguments) == 2 or (of_module and arguments[1:])):
        return arguments[1]
    return None


def _last_name(node: ast.AST) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c()`."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((a.asname or a.name.partition(".")[0], a.name) for a in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((a.asname or a.name, f"{node.module}.{a.name}") for a in node.names)


def _parameters(function: ast.FunctionDef) -> list[str]:
    given = function.args
    return [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


def _assigned(node: ast.AST) -> list[str]:
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]
