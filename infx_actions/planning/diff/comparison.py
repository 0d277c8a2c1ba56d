"""The fleets on both sides of a change, and which configs the change can have affected."""

import posixpath
from functools import cached_property

from infx_actions.core.change import Change
from infx_actions.core.findings import Finding
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.rows import digest


class Comparison:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.head = Fleet(change.head)
        self.base = Fleet(change.base, known=self.head)

    @cached_property
    def edited(self) -> dict[str, None]:
        """The keys of configs that were added, removed or rewritten, in file order."""
        unreadable = {posixpath.basename(fault.file) for fault in self._base_faults}
        comparable = (
            key
            for key, (document, *_) in (self.head.sources | self.base.sources).items()
            if posixpath.basename(document.file) not in unreadable
        )
        return dict.fromkeys(key for key in comparable if self._is_edited(key))

    @cached_property
    def touched(self) -> list[str]:
        """The edited keys, and those whose runners, settings or recipes changed under them."""
        common = [key for key in self.head.sources if key in self.base.sources]
        recipes = self._changed_recipes()
        shared = self.head.project.layout.shared_recipe_blocks
        if _shared_inputs(self.head) == _shared_inputs(self.base) and not any(
            shared in path for path in recipes
        ):
            names = set(map(posixpath.basename, recipes))
            texts = {key: str(self.head.sources[key][0].data[key]) for key in common if names}
            common = [key for key, text in texts.items() if any(name in text for name in names)]
        return list(self.edited | dict.fromkeys(common))

    def edit_faults(self) -> list[Finding]:
        """The faults of each config that the change edits or breaks."""
        return [
            fault
            for key in self.touched
            if key in self.head.sources and (key in self.edited or not self.base.config(key).faults)
            for fault in self.head.config(key).faults
        ]

    def file_faults(self, needs_every_file: bool = False) -> list[Finding]:
        """Why a head file cannot be used, unless the base broke it and it is not needed."""
        old = {(fault.file, fault.rule) for fault in self._base_faults}
        runners = self.head.project.path(self.head.project.layout.runners)
        return [
            fault
            for fault in self.head.file_faults
            if needs_every_file
            or fault.file == runners
            or (fault.file, fault.rule) not in old
            or self.head.project.revision.read(fault.file)
            != self.change.base_commit.read(fault.file)
        ]

    def inherited_faults(self) -> list[Finding]:
        note = "That is in the base, so the file's configs cannot be compared."
        return [fault.at_most_warning(note) for fault in self._base_faults]

    @property
    def _base_faults(self) -> list[Finding]:
        return [fault for fault in self.base.file_faults if fault.rule != "missing-file"]

    def _is_edited(self, key: str) -> bool:
        before, after = self.base.sources.get(key, []), self.head.sources.get(key, [])
        if len(before) != len(after):
            return True
        for old, new in zip(before, after, strict=True):
            # By digest, because to Python `true` equals 1.
            if old.data[key] is not new.data[key] and digest(old.data[key]) != digest(
                new.data[key]
            ):
                return True
            if len(new.duplicate_findings((key,))) > len(old.duplicate_findings((key,))):
                return True
        return False

    def _changed_recipes(self) -> list[str]:
        if not (self.head.recipes.present or self.base.recipes.present):
            return []
        layout = self.head.project.layout
        folders = (
            layout.single_node_recipes,
            layout.multi_node_recipes,
            layout.shared_recipe_blocks,
        )
        return [path for path in self.change.changed_files() if any(f in path for f in folders)]


def _shared_inputs(fleet: Fleet) -> object:
    return (
        fleet.settings,
        fleet.has_recipes,
        fleet.runners.labels,
        fleet.runners.nodes,
        fleet.recipes.copies,
    )
