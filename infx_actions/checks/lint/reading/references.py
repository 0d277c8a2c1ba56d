"""The files that rules check against: MODELS.md and the golden tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from infx_actions.checks.golden.library import Library
from infx_actions.checks.lint.reading.models_file import Models, parse_models
from infx_actions.checks.lint.settings import LintSettings, first_file
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project

# The cause of a finding that a rule gives because it cannot read its reference.
UNREADABLE = "unreadable-reference"


class References:
    """The policy's files. `proposed` may bring a model that they lack, and overrules nothing."""

    def __init__(self, policy: Project, rules: LintSettings, proposed: Project | None) -> None:
        self.policy, self.rules, self.proposed = policy, rules, proposed
        self.libraries = [self.library_of(project) for project in (policy, proposed) if project]

    def library_of(self, project: Project) -> Library:
        return Library(project._replace(settings=self.policy.settings))

    @cached_property
    def models(self) -> Models | None:
        known = self._models_of(self.policy)
        new = self._models_of(self.proposed) if self.proposed else None
        if not (known and new):
            return known or new
        added = new.active.keys() - known.active.keys()
        return replace(
            known,
            active=new.active | known.active,
            retirements=[*known.retirements, *(r for r in new.retirements if r.prefix in added)],
        )

    @cached_property
    def readable_models(self) -> Models | None:
        """MODELS.md, or None if it cannot be read. The rule `deprecated` reports why."""
        try:
            return self.models
        except InputError:
            return None

    @property
    def models_absence(self) -> str:
        paths = " or ".join(f"`{self.policy.path(path)}`" for path in self.rules.models_files)
        return f"There is no {paths}. Add it, or set `lint.models-files`."

    def faults(self, project: Project, changed: Iterable[str]) -> Iterator[Finding]:
        """The faults of the reference files that a change edits."""
        library, paths = self.library_of(project), set(changed)
        folders = tuple(f"{folder}/" for folder in library.folders)
        for path in library.files if any(p.startswith(folders) for p in paths) else ():
            try:
                # Asking for the identities reads their file too.
                if path in library.identities and path in paths:
                    library.table(path)
            except InputError as error:
                yield from unreadable("golden-al", error)
        found = first_file(project, self.rules.models_files)
        try:
            if found and found[0] in paths:
                self._models_of(project)
        except InputError as error:
            yield from unreadable("deprecated", error)

    def _models_of(self, project: Project) -> Models | None:
        found = first_file(project, self.rules.models_files)
        return parse_models(decode(found[1], found[0]), found[0]) if found else None


def unreadable(rule: str, error: InputError) -> Iterator[Finding]:
    for fault in error.findings:
        message = f"This reference file cannot be used. {fault.message}"
        yield replace(fault, rule=rule, level="error", message=message, cause=UNREADABLE)
