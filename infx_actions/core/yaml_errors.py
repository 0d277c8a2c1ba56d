"""Turning a YAML parser's complaint into a line, a cause and a remedy."""

import re

import yaml

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.odd_spaces import ODD_SPACE, odd_space_remedy

CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7}|\|{7})(?: |$)|^={7}$"
_CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]"


def too_deep(file: str, line: int) -> InputError:
    message = f"The file nests deeper than the limit of {limits.NESTING}. Flatten it."
    return InputError.at("limit", file, line, message)


def syntax_error(file: str, text: str, error: yaml.YAMLError) -> InputError:
    def line_of(match: re.Match[str]) -> int:
        return text.count("\n", 0, match.start()) + 1

    if isinstance(error, yaml.MarkedYAMLError) and "nesting depth" in str(error):
        # The parser reads ahead, so on one long line its own limit trips before ours.
        return too_deep(file, error.problem_mark.line + 1 if error.problem_mark else 1)
    if marker := re.search(CONFLICT_MARKER, text):
        line, message = line_of(marker), "A merge left conflict markers here. Resolve the conflict."
    elif control := re.search(_CONTROL, text):
        line = line_of(control)
        message = (
            f"The control character U+{ord(control[0]):04X} is not allowed in YAML. "
            "Remove it, and save the file as UTF-8."
        )
    else:
        line, message = _explain(text.split("\n"), error)
    return InputError.at("yaml-syntax", file, line, message)


def _explain(lines: list[str], error: yaml.YAMLError) -> tuple[int, str]:
    problem = getattr(error, "problem", None) or "it cannot be read"
    context = getattr(error, "context", None) or ""
    mark = getattr(error, "problem_mark", None)
    opened = getattr(error, "context_mark", None)
    if opened and ("quoted scalar" in context or "simple key" in context):
        mark = opened
    index = min(mark.line if mark else 0, len(lines) - 1)
    near = "\n".join(lines[max(index - 1, 0) : index + 1])
    if lines[index].startswith("```"):
        remedy = "Remove the Markdown code fence."
    elif re.search(r"(?m)^[ -]*\t", near):
        remedy = "Indent with spaces, not tabs."
    elif odd := re.search(ODD_SPACE, near):
        remedy = odd_space_remedy(odd[0])
    elif wide := re.search(r"(?m)^[ -]*[a-z][a-z\d.-]*\uff1a", near):
        index -= near.count("\n", wide.end())
        remedy = "Replace the full-width colon (U+FF1A) with `: `."
    elif "quoted scalar" in context:
        remedy = "Close the quote, and double any backslash inside double quotes."
    elif "flow" in context and opened:
        remedy = f"Check the commas and the bracket opened on line {opened.line + 1}."
    elif "mapping values" in problem:
        remedy = "Put quotes around text that holds `: `, and check this line's indentation."
    elif "alias" in context or "any token" in context:
        remedy = "Put quotes around text that starts with `*`, `@`, `%` or a backtick."
    else:
        remedy = "Check its quotes, and that it is indented like the lines it belongs with."
    return index + 1, f"The file is not valid YAML: {problem}. {remedy}"
