"""The values of a script's variables, as far as its text tells."""

import re

_LONGEST_VALUE = 400
_VARIABLE = re.compile(r"\$\{(\w++)(?:\[[@*]\]|:?[-=]([^{}]*+)|[%:][^{}]*+)?\}|\$(\w++)")


class Variables(dict[str, str]):
    """The last value that a script has given each variable."""

    def expand(self, text: str) -> str:
        """The text with its variables' values. An unknown one takes its default, or stays."""

        def value(match: re.Match[str]) -> str:
            return self.get(match[1] or match[3]) or match[2] or match[0]

        return _VARIABLE.sub(value, text) if "$" in text else text

    def assign(self, name: str, text: str) -> None:
        self[name] = self.expand(text)[:_LONGEST_VALUE]
