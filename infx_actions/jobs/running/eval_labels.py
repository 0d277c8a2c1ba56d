"""Giving an eval's metadata the planned labels: all of them, or those that it is known to lose.

A launcher writes the metadata from its variables, in a container that may get only some of them.
Left so, a score would match no planned eval, be published for another layout, or meet another
model's threshold. Any other label is believed: a size of 1 may be what really ran.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json, write_json
from infx_actions.measurements.clients.rows import job_labels
from infx_actions.planning.params import PARAMS
from infx_actions.planning.rows import FINGERPRINT, Row, eval_concurrencies, is_multinode

# Each label of the metadata, and the field of a row or of its worker that the label repeats.
_NAMES = {
    "recipe_fingerprint": FINGERPRINT,
    "infmax_model_prefix": "model-prefix",
    "hw": "runner",
    "framework": "framework",
    "precision": "precision",
    "spec_decoding": "spec-decoding",
}
_LENGTHS = ("isl", "osl")
_SIZES = {
    "tp": "tp",
    "ep": "ep",
    "pp": "pp",
    "dcp_size": "dcp-size",
    "pcp_size": "pcp-size",
    "num_workers": "num-worker",
}


def write_metadata(path: Path, row: Row, results: Sequence[Path]) -> None:
    """For a launcher that left only the harness's results."""
    concs = eval_concurrencies(row)
    metadata = job_labels(row) | {"conc": concs[0]}
    if suite := row.get("eval-suite"):
        metadata["eval_suite"] = suite
    if len(concs) > 1:
        done = [c for c in concs if any(file.stem.endswith(f"_conc{c}") for file in results)]
        metadata |= {
            "eval_concs": concs,
            "completed_eval_concs": done,
            "failed_eval_concs": [conc for conc in concs if conc not in done],
        }
    write_json(path, metadata)


def restore_labels(path: Path, row: Row, lost: Collection[str]) -> list[str]:
    """Returns the labels that it changed. A missing or damaged file is left for its readers."""
    try:
        metadata = read_json(path)
    except InputError:
        return []
    if not isinstance(metadata, dict):
        return []
    restored = {
        label: planned
        for label, planned, defaults in _planned_labels(row)
        if label in lost and metadata.get(label) in defaults and planned not in (None, *defaults)
    }
    if row.get(PARAMS) and not metadata.get(PARAMS):
        restored[PARAMS] = row[PARAMS]
    if restored:
        try:
            write_json(path, metadata | restored)
        except ValueError:  # It holds NaN, which is no JSON.
            return []
    return list(restored)


def _planned_labels(row: Row) -> list[tuple[str, object, tuple[object, ...]]]:
    """Each label, its planned value, and what stands there if its variable was not set."""
    labels: list[tuple[str, object, tuple[object, ...]]] = []
    labels += [(label, row.get(field), ("", "unknown")) for label, field in _NAMES.items()]
    labels += [(label, str(row.get(label, 0)), (0, "0")) for label in _LENGTHS]
    # The metadata states a layout three times. One node has one; of several, prefill's comes first.
    prefill, decode = (row["prefill"], row["decode"]) if is_multinode(row) else (row, row)
    for prefix, worker in (("", prefill), ("prefill_", prefill), ("decode_", decode)):
        labels += [(prefix + label, worker.get(field), (1,)) for label, field in _SIZES.items()]
        labels.append((f"{prefix}dp_attention", worker.get("dp-attn"), (False, "false")))
    return labels
