"""Result rows from CSV as spreadsheets save it, and CSV in which text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.core.text import listing
from infx_actions.measurements.points.values import flag, shown

_DELIMITERS = ",;\t|"
# Title rows may stand above the header.
_HEADER_LINES = 20
# Labels stay text even where they look like numbers, as a model named `3.10` does.
_LABEL = re.compile(
    r"(\w+_)?(hw|image|model|prefix|framework|precision|fingerprint|version)|date|task"
    r"|provenance\.(?!dirty|devices).*"
)
_FIGURE = re.compile(
    r"\w*tput\w*|[\w.]+_(ttft|tpot|itl|e2el|intvty)|conc|users|isl|osl|tp|repeat|joules_\w+"
)
_UNKNOWN = {"", "-", "n/a", "#n/a", "na", "null"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# By decimal mark. Thousands may be set apart by the other mark, a space or an apostrophe.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d{{1,30}}|[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}}){{1,9}}|(?=\{mark}\d))"
        rf"(\{mark}\d+)?(e[-+]?\d+)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_DAYS_OF_EITHER_ORDER = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%m-%Y", "%m-%d-%Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


class _Cell(NamedTuple):
    line: int
    column: str
    text: str

    def refusal(self, file: str, fault: str) -> InputError:
        message = f"`{self.column}` is {shown(self.text)}, {fault}"
        return InputError.at("result-format", file, self.line, message)


def csv_rows(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row after its line. A column such as `params.max-num-seqs` nests its value."""
    delimiter, lines = _lines(text, name)
    cells = [cell for _, own in lines for cell in own]
    mark = _decimal_mark([c for c in cells if not _LABEL.fullmatch(c.column)], delimiter, name)
    dates = _iso_dates([cell for cell in cells if cell.column == "date"], name)
    for line, own in lines:
        row: dict[str, Any] = {}
        for cell in own:
            value = dates.get(cell.text) if cell.column == "date" else None
            _put(row, cell.column, value or _value(cell, mark, name))
        yield line, row


def csv_text(records: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a `'` before it."""
    columns = list(dict.fromkeys(key for record in records for key in record))
    writer = csv.DictWriter(written := io.StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _as_text(value) for key, value in each.items()} for each in records)
    return written.getvalue()


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet that splits at `;` would start a new cell after one.
    line = re.sub(r";(?=[\s\"]*[-=+@])", ";'", " ".join(value.split()))
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line


def _lines(text: str, name: str) -> tuple[str, list[tuple[int, list[_Cell]]]]:
    """The delimiter, and the filled cells of each line below the header."""
    start, delimiter = _header_place(text, name)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines, header = [], list[str]()
    try:
        for texts in reader:
            if reader.line_num == start:
                header = _columns(texts, name, start)
            elif header and list(map(_column, texts)) != header:
                if any(each.strip() for each in texts[len(header) :]):
                    raise csv.Error("it has more cells than the header")
                cells = (
                    _Cell(reader.line_num, column, " ".join(each.split()))
                    for column, each in zip(header, texts, strict=False)
                )
                if filled := [c for c in cells if c.column and c.text.lower() not in _UNKNOWN]:
                    lines.append((reader.line_num, filled))
    except csv.Error as error:
        message = (
            f"The line cannot be read: {error}. Put a cell that holds `{delimiter}` in quotes."
        )
        raise InputError.at("result-format", name, reader.line_num, message) from None
    return delimiter, lines


def _header_place(text: str, name: str) -> tuple[int, str]:
    for number, line in enumerate(text.split("\n", _HEADER_LINES)[:_HEADER_LINES], 1):
        for delimiter in _DELIMITERS:
            columns = {_column(each.strip(' "')) for each in line.split(delimiter)}
            if "hw" in columns and columns & {"conc", "users"}:
                return number, delimiter
    message = (
        "There is no header with the columns `hw` and `conc`. Name each column after a key of a "
        "result row, such as `model`, `hw`, `conc`, `tput_per_gpu` and `p99_ttft`."
    )
    raise InputError.at("result-format", name, 1, message)


def _columns(texts: Iterable[str], name: str, line: int) -> list[str]:
    columns = list(map(_column, texts))
    seen: set[str] = set()
    for column in filter(None, columns):
        if column in seen:
            message = f"Two columns are named {shown(column)}. Remove one."
            raise InputError.at("result-format", name, line, message)
        seen.add(column)
    return columns


def _column(text: str) -> str:
    """`P99 TTFT` is `p99_ttft`. A param keeps its own spelling."""
    words = " ".join(text.split())
    if words.lower().startswith("params."):
        return f"params.{words.partition('.')[2]}"
    return re.sub("[ -]", "_", words.lower())


def _put(row: dict[str, Any], column: str, value: object) -> None:
    # The dot of `p99.9` nests nothing, nor does one in a param's name.
    depth = 1 if column.startswith("params.") else limits.NESTING
    *parents, key = re.split(r"\.(?!\d)", column, maxsplit=depth)
    for parent in parents:
        if not isinstance(row.get(parent), dict):
            row[parent] = {}
        row = row[parent]
    row[key] = value


def _value(cell: _Cell, mark: str, name: str) -> object:
    text = cell.text[1:] if re.match("'[-=+@]", cell.text) else cell.text
    if _LABEL.fullmatch(cell.column):
        return text
    if _NUMBERS[mark].fullmatch(text):
        digits = re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
        return int(digits) if digits.lstrip("+-").isdigit() else float(digits)
    if _FIGURE.fullmatch(cell.column):
        if text.lower().lstrip("-") in ("nan", "inf", "infinity"):
            return float(text)
        example = f"1234{mark}5"
        raise cell.refusal(name, f"which is no number. Write one as {example}, with no unit.")
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text if (truth := flag(text)) is None else truth


def _decimal_mark(cells: Iterable[_Cell], delimiter: str, name: str) -> str:
    """The one that the file's figures show. `1,234` shows none."""
    doubtful = None
    for cell in cells:
        if _FIGURE.fullmatch(cell.column) and not cell.text.isdigit():
            marks = [mark for mark, form in _NUMBERS.items() if form.fullmatch(cell.text)]
            if len(marks) == 1:
                return marks[0]
            if marks and re.search("[.,]", cell.text):
                doubtful = doubtful or cell
    if doubtful and delimiter != ",":
        fault = "which may have decimals or thousands. Save the file without thousands separators."
        raise doubtful.refusal(name, fault)
    return "."


def _iso_dates(cells: Iterable[_Cell], name: str) -> dict[str, str]:
    """Dates as a spreadsheet respells them, if only one reading fits them all."""
    respelled = {cell.text: cell for cell in cells if not re.match(r"\d{4}-|\d{8}", cell.text)}
    readings: list[dict[str, str]] = []
    for day in (*_DAYS, *_DAYS_OF_EITHER_ORDER) if respelled else ():
        with suppress(StopIteration):
            reading = {text: next(_moments(text, day)) for text in respelled}
            readings += [] if reading in readings else [reading]
    if respelled and len(readings) != 1:
        doubt = (t for t in respelled if len({reading[t] for reading in readings}) != 1)
        text = next(doubt)
        days = listing(sorted({reading[text][:10] for reading in readings}))
        fault = f"which fits both {days}." if readings else "which is no date, or unlike the rest."
        raise respelled[text].refusal(name, f"{fault} Write dates as 2026-03-01.")
    return readings[0] if readings else {}


def _moments(text: str, day: str) -> Iterator[str]:
    for time in _TIMES:
        try:
            moment = datetime.strptime(text, day + time)
        except ValueError:
            continue
        yield moment.isoformat() if time else moment.date().isoformat()
