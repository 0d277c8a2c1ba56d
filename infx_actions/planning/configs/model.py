"""The one model that every config format is read into."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from infx_actions.core.document import Document, KeyPath
from infx_actions.core.findings import Finding, Level
from infx_actions.planning.configs.dram import Budget
from infx_actions.planning.configs.formats import Format
from infx_actions.planning.job import Job
from infx_actions.planning.rows import Row, without


class WrittenItem(NamedTuple):
    """One search-space item as it was written, with the block and config around it."""

    document: Document
    # (config key, "scenarios", scenario, block index, "search-space", item index)
    path: KeyPath
    format: Format
    config: dict[str, Any]
    block: dict[str, Any]
    item: dict[str, Any]

    @property
    def key(self) -> str:
        return str(self.path[0])

    @property
    def scenario(self) -> str:
        return str(self.path[2])

    def finding(
        self,
        rule: str,
        below: Sequence[str | int],
        message: str,
        level: Level = "error",
        cause: str = "",
    ) -> Finding:
        path, text = (*self.path, *below), f"{self.key}: {message}"
        return self.document.finding(rule, path, text, level, subject=self.key, cause=cause)


class Reference(NamedTuple):
    """A recipe that an item names."""

    path: str
    selector: str
    # Where the item names it.
    field: KeyPath
    for_evals: bool

    @property
    def is_setting(self) -> bool:
        """Whether `CONFIG_FILE=` or `EVAL_CONFIG_FILE=` names it, which the launcher resolves."""
        return "additional-settings" in self.field

    @property
    def full_name(self) -> str:
        return f"{self.path}:{self.selector}" if self.selector else self.path


class ConfigItem(NamedTuple):
    """One deployment, and the concurrencies to run it at."""

    written: WrittenItem
    # All that its jobs share: everything but the concurrency, the params and the name.
    template: Job
    # The list as written; empty when the item gives a range.
    conc_list: tuple[int, ...]
    conc_range: tuple[int, int] | None
    budgets: dict[str, Budget]
    recipes: tuple[Reference, ...]
    # The values of each param. Every combination of them is run.
    params: dict[str, list[Any]]


class Config(NamedTuple):
    key: str
    document: Document
    format: Format
    # Empty when there are faults.
    items: tuple[ConfigItem, ...]
    faults: tuple[Finding, ...]

    @property
    def data(self) -> Any:
        return self.document.data[self.key]

    def finding(
        self, rule: str, field: str, message: str, level: Level = "error", cause: str = ""
    ) -> Finding:
        path, text = (self.key, field), f"{self.key}: {message}"
        return self.document.finding(rule, path, text, level, subject=self.key, cause=cause)


@dataclass(slots=True)
class MatrixJob(Job):
    """A job as expansion makes it, with the item that it came from."""

    item: ConfigItem
    # Why the job was or was not chosen for an eval.
    eval_reason: str = ""

    def with_fields(self, fields: Row, drop: Collection[str] = ()) -> Self:
        # Planning copies every job several times, and `dataclasses.replace` is slow.
        return self.marked(fields, self.eval_reason, drop)

    def marked(self, fields: Row, eval_reason: str, drop: Collection[str] = ()) -> Self:
        """As `with_fields`, with another reason."""
        row = (without(self.row, drop) if drop else self.row) | fields
        key, serving, aim = self.config_key, self.serving, self.aim
        return type(self)(row, self.item, eval_reason, config_key=key, serving=serving, aim=aim)
