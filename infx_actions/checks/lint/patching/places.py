"""Telling the engine's files from the harness's, by the names in the settings."""

import re
from collections.abc import Iterable

from infx_actions.checks.lint.settings import LintSettings

# Stands for a folder that a script asks Python or pip for.
INSTALLED = "/site-packages"
_PACKAGES_FOLDER = r"(?<![\w-])(?:site|dist)-packages(?![\w-])"
_LOG = re.compile(r"\.(?:log|out)$")
# Recipes, configs and logs, which a script may edit in place.
_OWN_FILE = re.compile(r"\.(?:ya?ml|toml|conf|log|txt|csv)$|^\$\{?\w*(?:CONFIG|RECIPE)")
_DIFF_HEADER = re.compile(r"(?m)^(?:\+\+\+|---) (?:[ab]/)?(\S+)")


class Places:
    def __init__(self, rules: LintSettings) -> None:
        engines = _names(rules.engine_packages)
        packages = _names([*rules.engine_packages, *rules.serving_packages])
        roots = _either(re.escape(folder.rstrip("/")) for folder in rules.engine_folders)
        self._installed = re.compile(rf"{_PACKAGES_FOLDER}|^{roots}/(?i:{packages})(?![\w.-])")
        self._engine = re.compile(rf"(?i)(?<![a-z\d]){engines}(?![a-z\d])")
        self._package = re.compile(rf"(?i)(?<![a-z\d]){packages}(?![a-z\d])")
        self._engine_name = re.compile(f"(?i){engines}")
        self._source = re.compile(rf"(?i)(?:\./|python/)?{packages}/")
        self._harness = re.compile(_either(rules.harness), re.IGNORECASE)

    def is_installed(self, path: str) -> bool:
        """Whether the path leads into what the image ships, the harness apart."""
        return bool(self._installed.search(path)) and not (
            self.is_harness(path) or _LOG.search(path)
        )

    def is_harness(self, text: str) -> bool:
        return bool(self._harness.search(text))

    def is_own_file(self, path: str) -> bool:
        return bool(_OWN_FILE.search(path))

    def is_engine(self, name: str) -> bool:
        """Whether this is the name of an engine's package or repository."""
        return bool(self._engine_name.fullmatch(name))

    def is_source(self, path: str) -> bool:
        """Whether a relative path starts at a package of the serving stack."""
        return bool(self._source.match(path)) and not self.is_harness(path)

    def names_engine(self, text: str) -> bool:
        return bool(self._engine.search(self._harness.sub("", text)))

    def names_serving_stack(self, text: str) -> bool:
        return bool(self._package.search(self._harness.sub("", text)))

    def diff_edits_engine(self, diff: str) -> bool:
        paths = _DIFF_HEADER.findall(diff)
        return any(self.is_source(path) or self.is_installed(path) for path in paths)

    def diff_edits_harness(self, diff: str, name: str) -> bool:
        paths = [name, *_DIFF_HEADER.findall(diff)]
        return any(map(self.is_harness, paths)) and not self.diff_edits_engine(diff)


def _names(packages: Iterable[str]) -> str:
    """An expression for any of the packages' names, in which `-` and `_` are alike."""
    return _either("[-_]".join(map(re.escape, re.split("[-_]", name))) for name in packages)


def _either(expressions: Iterable[str]) -> str:
    return "(?:{})".format("|".join(f"(?:{each})" for each in expressions) or "(?!)")
