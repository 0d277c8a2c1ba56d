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
from infx_actions.planning.job import Job
from infx_actions.planning.params import PARAMS

# The labels of the metadata that a launcher fills in from its variables.
_NAMES = (
    "recipe_fingerprint",
    "infmax_model_prefix",
    "hw",
    "framework",
    "precision",
    "spec_decoding",
)
_LENGTHS = ("isl", "osl")
_SIZES = ("tp", "ep", "pp", "dcp_size", "pcp_size")


def write_metadata(path: Path, job: Job, results: Sequence[Path]) -> None:
    """Write an eval's metadata, for a launcher that left only the harness's results."""
    concs = job.eval_concurrencies
    metadata = job_labels(job) | {"conc": concs[0]}
    if suite := job.eval_suite:
        metadata["eval_suite"] = suite
    if len(concs) > 1:
        done = [c for c in concs if any(file.stem.endswith(f"_conc{c}") for file in results)]
        metadata |= {
            "eval_concs": concs,
            "completed_eval_concs": done,
            "failed_eval_concs": [conc for conc in concs if conc not in done],
        }
    write_json(path, metadata)


def restore_labels(path: Path, job: Job, lost: Collection[str]) -> list[str]:
    """Put the planned labels back into an eval's metadata.

    Returns the labels that it changed. A missing or damaged file is left for its readers.
    """
    try:
        metadata = read_json(path)
    except InputError:
        return []
    if not isinstance(metadata, dict):
        return []
    restored = {
        label: planned
        for label, planned, defaults in _planned_labels(job)
        if label in lost and metadata.get(label) in defaults and planned not in (None, *defaults)
    }
    if job.params and not metadata.get(PARAMS):
        restored[PARAMS] = job.params
    if restored:
        try:
            write_json(path, metadata | restored)
        except ValueError:  # It holds NaN, which is no JSON.
            return []
    return list(restored)


def _planned_labels(job: Job) -> list[tuple[str, object, tuple[object, ...]]]:
    """Each label, its planned value, and what stands there if its variable was not set."""
    planned = job_labels(job)
    labels: list[tuple[str, object, tuple[object, ...]]] = []
    labels += [(label, planned[label] or None, ("", "unknown")) for label in _NAMES]
    labels += [(label, str(planned[label]), (0, "0")) for label in _LENGTHS]
    # The metadata states a layout three times. One node has one; of several, prefill's comes first.
    prefill, decode = job.workers[0], job.workers[-1]
    for prefix, worker in (("", prefill), ("prefill_", prefill), ("decode_", decode)):
        labels += [(prefix + label, getattr(worker, label), (1,)) for label in _SIZES]
        labels.append((f"{prefix}num_workers", worker.replicas, (1,)))
        labels.append((f"{prefix}dp_attention", worker.dp_attention, (False, "false")))
    return labels
