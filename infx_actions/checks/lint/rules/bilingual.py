"""`bilingual`: a pull request's title and description are in each of the project's languages."""

import re
from collections.abc import Iterator, Mapping

from infx_actions.checks.lint.settings import lint_settings
from infx_actions.core.findings import Finding
from infx_actions.core.settings import Settings
from infx_actions.core.text import listing

RULE = "bilingual"
# Code, addresses, tags and hidden comments are in no language.
_NOT_PROSE = re.compile(
    r"(?s)```.*?(```|\Z)|<!--.*?(-->|\Z)|`[^`\n]*`|https?://\S+|<summary>[^<]*|<[^<>\n]*>"
)


def bilingual(texts: Mapping[str, str], settings: Settings) -> Iterator[Finding]:
    """A finding for each of a pull request's texts that lacks a language.

    `texts` holds the `title` and the `description`, as far as they are known.
    """
    rules = lint_settings(settings)
    if not (rules.bilingual or RULE in settings.rule_levels):
        return
    level = settings.rule_levels.get(RULE, "error")
    for part, text in texts.items():
        prose = _NOT_PROSE.sub(" ", text)
        if lacking := [
            name for name, sign in rules.languages.items() if not re.search(sign, prose)
        ]:
            message = f"The pull request's {part} has no {listing(lacking)} text. Add it."
            yield Finding(RULE, level, "", 0, message)
