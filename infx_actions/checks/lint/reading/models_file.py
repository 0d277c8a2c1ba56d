"""MODELS.md: which scenarios each model runs, and what was retired when."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from infx_actions.checks.lint.reading.markdown_blocks import MarkdownBlock, blocks_of
from infx_actions.core.errors import InputError

_SCENARIO = re.compile(r"(?i)\b(agentic|video)\b|\b(\d+k\d+k)\b")
_PRECISIONS = r"\b(?:nv|mx)?(?:bf|fp|int)\d{1,2}\b"
_ARM = re.compile(r"(?i)\bnon-[a-z]")
_TABLE_ROW = re.compile(r"(?i)^\|.*\|$|^:?-+:? *\|[-:| ]+$|<t[dh]\b")
_DAY = timedelta(days=1)
_LAST_DAY = "is the last day for"
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_MONTHS = "january february march april may june july august september october november december"
_LONG_DATE = re.compile(rf"(?i)\b({_MONTHS.replace(' ', '|')}) (\d\d?), (\d{{4}})")
_RETIRED = re.compile(r"(?i)[\W_]*(none|deprecated|retired)")
_ENDED = re.compile(r"(?i)deprecat|retir|remov|discontinu|sunset|inactive|no longer")
_ACTIVE = re.compile(r"(?i)[\W_]*active\b")
_BRACKETED_PRECISIONS = re.compile(rf"(?i)\(((?:{_PRECISIONS}[ ,/]*+(?:and )?)++)(?:only)?\)")
_PENDING = re.compile(r"(?i)\W*(status\W*)?not yet enacted")
# Words that narrow an entry in a way that only a reader can apply.
_QUALIFIER = re.compile(r"(?i)\b(only|except|unless)\b")
_UNKNOWN_COLUMNS = (
    "This table is not read, so what it retires would be missed. Give it the columns `Scenario` "
    "and `Status`; or `Prefix` and `Active scenarios`; or, under a heading with a date, `Model` "
    "and `Deprecated`."
)


class Retirement(NamedTuple):
    """What MODELS.md retires. An empty `prefix`, `workload` or `precisions` stands for all."""

    line: int
    text: str
    prefix: str
    workload: str
    # The first day on which it may not run; None if no day is given.
    since: date | None
    precisions: tuple[str, ...] = ()
    # Only the arm without speculative decoding.
    plain_arm: bool = False
    qualified: bool = False
    # Said to hold for all models, so that no model's row can keep the scenario.
    binds_all: bool = False

    @property
    def subject(self) -> tuple[object, ...]:
        return self.prefix, self.workload, self.precisions, self.plain_arm


@dataclass(frozen=True, slots=True)
class Models:
    file: str
    # By prefix: its row's line, and the workloads that the row calls active.
    active: dict[str, tuple[int, set[str]]] = field(default_factory=dict)
    retirements: list[Retirement] = field(default_factory=list)
    # Announced, and marked as not yet enacted.
    pending: list[Retirement] = field(default_factory=list)
    # The workload that the file means by a pair of lengths.
    lengths: dict[tuple[int, int], str] = field(default_factory=dict)

    def kin(self, prefix: str) -> list[str]:
        """The prefixes that share a row with this one."""
        own, _ = self.active.get(prefix.lower(), (0, None))
        return [other for other, (line, _) in self.active.items() if line == own]


def parse_models(text: str, file: str) -> Models:
    models, blocks = Models(file), blocks_of(text)
    for block in blocks:
        _refuse_unread(block, file)
    blocks = [block for block in blocks if block.kind != "raw"]
    after_notice: date | None = None
    for block, following in zip(blocks, [*blocks[1:], MarkdownBlock("paragraph", 0)], strict=False):
        line = block.line
        announced = models.pending if _PENDING.match(following.text) else models.retirements
        if block.kind == "heading":
            last_day = _date(block.text, file, line)
            after_notice = last_day and min(last_day, date.max - _DAY) + _DAY
        elif block.kind == "table":
            for number, row in block.rows:
                if {"prefix", "active scenarios"} <= row.keys():
                    _read_model(models, number, row)
                elif {"scenario", "status"} <= row.keys():
                    _read_scenario(models, number, row)
                elif after_notice and "model" in row and _deprecated_column(row):
                    announced.extend(_notice_row(number, row, after_notice))
                elif _would_be_missed(row):
                    raise InputError.at("schema", file, line, _UNKNOWN_COLUMNS)
        elif after_notice:
            announced.extend(_notice_sentences(block.text, line, after_notice))
    if not models.active:
        message = (
            "No model can be read here. Add a table with the columns `Prefix`, "
            "`Active scenarios` and `Deprecated scenarios`."
        )
        raise InputError.at("schema", file, 1, message)
    return models


def _refuse_unread(block: MarkdownBlock, file: str) -> None:
    if not (_workloads(block.source) or _prefixes(block.source)):
        return
    for line, text in enumerate(block.source.split("\n"), block.line):
        if block.kind == "raw" and _LAST_DAY in text:
            message = (
                "This notice is in HTML or indented, so it would be missed. Make it a paragraph, "
                "with a blank line above it."
            )
            raise InputError.at("schema", file, line, message)
        if _TABLE_ROW.search(text.strip()):
            remedy = (
                "Write a Markdown table, not indented, with a blank line between it and any HTML."
                if block.kind == "raw"
                else "Remove the gap above them, or give the line of dashes as many cells as the "
                "header."
            )
            message = f"These rows are in no table, so what they retire would be missed. {remedy}"
            raise InputError.at("schema", file, line, message)


def _would_be_missed(row: dict[str, str]) -> bool:
    """Whether a row of some other table is one of ours, under a renamed column."""
    if {"scenario", "isl/osl"} <= row.keys() or "active scenarios" in row:
        return True
    cells = " ".join(row.values())
    ends = any(_ENDED.match(text) for text in (*row, *row.values()))
    return ends and bool(_workloads(cells) or _prefixes(cells))


def _read_model(models: Models, line: int, row: dict[str, str]) -> None:
    active, deprecated = row["active scenarios"], _deprecated_column(row)
    _, *others = (cell for name, cell in row.items() if name != "active scenarios")
    if not deprecated and any(next(_retirements(cell, line, "", None), None) for cell in others):
        message = (
            "This table has no column `Deprecated scenarios`, so what this row retires would be "
            "missed. Give the column that name."
        )
        raise InputError.at("schema", models.file, line, message)
    retired = _RETIRED.match(active)
    for prefix in _prefixes(row["prefix"]) or re.findall(r"\w[\w.-]*", row["prefix"].lower()):
        names = set() if retired else set(_workloads(re.sub(r"\([^()]*\)", "", active)))
        models.active[prefix] = (line, names)
        if retired:
            since = _date(active, models.file, line)
            models.retirements.append(Retirement(line, active, prefix, "", since))
        for entry in _entries(row[deprecated] if deprecated else ""):
            since = _date(entry, models.file, line)
            models.retirements.extend(_retirements(entry, line, prefix, since))


def _read_scenario(models: Models, line: int, row: dict[str, str]) -> None:
    status = row["status"]
    for workload in _workloads(row["scenario"]):
        if lengths := re.fullmatch(r"(\d{1,9}) */ *(\d{1,9})", row.get("isl/osl", "")):
            models.lengths[int(lengths[1]), int(lengths[2])] = workload
        if _RETIRED.match(status):
            since = _date(status, models.file, line)
            binds_all = "all models" in status.lower() and not _QUALIFIER.search(status)
            retirement = Retirement(line, row["scenario"], "", workload, since)
            models.retirements.append(retirement._replace(binds_all=binds_all))
        elif _ENDED.search(status) and not _ACTIVE.match(status):
            message = "This status cannot be read. Start it with `Active` or `Deprecated`."
            raise InputError.at("schema", models.file, line, message)


def _notice_row(line: int, row: dict[str, str], since: date) -> Iterator[Retirement]:
    for prefix in _prefixes(row["model"]):
        yield from _retirements(row[_deprecated_column(row)], line, prefix, since)


def _deprecated_column(row: dict[str, str]) -> str:
    names = (name for name in ("deprecated scenarios", *row) if name in row)
    return next((name for name in names if name.startswith("deprecated")), "")


def _notice_sentences(text: str, line: int, since: date) -> Iterator[Retirement]:
    for sentence in re.split(r"(?<=\.)\s", text):
        subject = sentence.partition(_LAST_DAY)[2]
        for prefix in _prefixes(subject):
            yield from _retirements(subject.strip(" ."), line, prefix, since)


def _retirements(entry: str, line: int, prefix: str, since: date | None) -> Iterator[Retirement]:
    text = _BRACKETED_PRECISIONS.sub(r"\1", entry)
    subject = re.sub(r"\([^()]*\)", "", text)
    precisions = tuple(re.findall(_PRECISIONS, subject.lower()))
    plain_arm, qualified = bool(_ARM.search(text)), bool(_QUALIFIER.search(text))
    for workload in _workloads(subject) or ([""] if precisions or plain_arm else []):
        yield Retirement(line, entry, prefix, workload, since, precisions, plain_arm, qualified)


def _entries(cell: str) -> list[str]:
    """A cell's list. A comma within brackets, or before `non-`, starts no entry."""
    return [
        part.strip() for part in re.split(r"[,;](?![^()]{0,400}\))(?! *non-)", cell) if part.strip()
    ]


def _workloads(text: str) -> list[str]:
    return [(kind or lengths).lower() for kind, lengths in _SCENARIO.findall(text)]


def _prefixes(cell: str) -> list[str]:
    return re.findall(r"`([^`\s]+)`", cell.lower())


def _date(text: str, file: str, line: int) -> date | None:
    try:
        if found := _ISO_DATE.search(text):
            return date(*map(int, found.groups()))
        if found := _LONG_DATE.search(text):
            return date(int(found[3]), _MONTHS.split().index(found[1].lower()) + 1, int(found[2]))
    except ValueError:
        message = f"`{found and found[0]}` is no date. Correct it."
        raise InputError.at("schema", file, line, message) from None
    return None
