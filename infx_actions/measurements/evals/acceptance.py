"""The real acceptance lengths that eval jobs measured beside their scores. They only inform."""

from pathlib import Path

from infx_actions.core.findings import Finding
from infx_actions.core.records import read_records
from infx_actions.core.tables import Table

_RECORDS = "al_gate_*.json"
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
    for record in read_records(folder, _RECORDS, findings):
        cells = [record.get(key) for key in _COLUMNS.values()]
        cells.append(record.get("error") or record.get("reason"))
        rows.append(["" if cell is None else str(cell) for cell in cells])
    return Table("Speculative acceptance (report only)", [*_COLUMNS, "Why"], rows)
