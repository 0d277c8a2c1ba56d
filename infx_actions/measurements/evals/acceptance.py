"""The real acceptance lengths that eval jobs measured beside their scores. They only inform."""

from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding
from infx_actions.core.tables import Table

_RECORDS, _RECORD_BYTES = "al_gate_*.json", 1024 * 1024
_COLUMNS = {
    "Job": "result_filename",
    "Golden table": "curve",
    "Draft length": "draft_tokens",
    "Golden": "golden_acceptance_length",
    "Measured": "acceptance_length",
    "Ratio": "ratio",
    "Status": "status",
}


def acceptance_table(folder: Path, findings: list[Finding]) -> Table:
    """A row for each record below `folder`. A damaged one adds a warning to `findings`."""
    rows = []
    for path in sorted(folder.rglob(_RECORDS)):
        try:
            record = read_json(path, str(path), _RECORD_BYTES)
            if not isinstance(record, dict):
                raise InputError.at("schema", str(path), 1, "The gate's record is a JSON object.")
        except InputError as error:
            findings += (each.at_most_warning("It is left out.") for each in error.findings)
            continue
        cells = [record.get(key) for key in _COLUMNS.values()]
        cells.append(record.get("error") or record.get("reason"))
        rows.append(["" if cell is None else str(cell) for cell in cells])
    return Table("Speculative acceptance (report only)", [*_COLUMNS, "Why"], rows)
