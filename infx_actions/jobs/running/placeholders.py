"""`{NAME}` in a setting stands for a job's variable, and `{name}` for a fact of its run."""

import re
from collections.abc import Mapping

# `${NAME}` is left for a shell, where a command starts one.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w-]+)\}")


def fill(text: str, values: Mapping[str, str]) -> str:
    """The text with its placeholders filled in.

    Braces around anything else stay as they are, as in `awk '{print}'`.
    """
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def unknown_placeholders(text: str, values: Mapping[str, str]) -> list[str]:
    return [name for name in _PLACEHOLDER.findall(text) if name not in values]
