"""The edits of a whole file: a patch, or a Python program."""

import posixpath

from infx_actions.checks.lint.patching.places import Places
from infx_actions.checks.lint.patching.python_edits import python_edit, shell_calls
from infx_actions.checks.lint.patching.shell_edits import script_edits
from infx_actions.checks.lint.reading.shell import read_script
from infx_actions.checks.lint.reading.statements import Edit
from infx_actions.checks.lint.reading.variables import Variables
from infx_actions.checks.lint.settings import LintSettings


def patch_file_edits(diff: str, path: str, places: Places) -> tuple[Edit, ...]:
    if places.diff_edits_harness(diff, path):
        return ()
    return (Edit(path, 1, posixpath.basename(path), True, diff),)


def python_file_edits(
    source: str, path: str, rules: LintSettings, places: Places
) -> tuple[Edit, ...]:
    if path.endswith("sitecustomize.py") and places.names_engine(source):
        return (Edit(path, 1, posixpath.basename(path), True, source),)
    if edit := python_edit(source, places, Variables()):
        return (Edit(path, edit.line, edit.text, edit.certain, edit.program),)
    calls = (read_script(text, path, line) for line, text in shell_calls(source))
    return tuple(script_edits([c for call in calls for c in call.commands], rules, places))
