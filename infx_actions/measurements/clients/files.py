"""Recognising a load generator's file, and choosing the runs in it that a job asked for."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, parse_json
from infx_actions.core.text import listing
from infx_actions.measurements.clients import aiperf, guidellm, sglang, vllm
from infx_actions.measurements.clients.summary import ClientSummary

CLIENT_NAMES = "`vllm bench serve`, `sglang.bench_serving`, InferenceX's client, aiperf or guidellm"
_READERS = (sglang.read, vllm.read, aiperf.read, guidellm.read)


@dataclass(frozen=True, slots=True)
class ClientFile:
    name: str
    # In the order in which they were written.
    runs: list[ClientSummary]
    synthetic: bool


def read_client_file(data: bytes, name: str) -> ClientFile | None:
    """None for a finished row, and for JSON that no known client wrote."""
    records = [record for record in _json_values(data, name) if isinstance(record, dict)]
    if any("tput_per_gpu" in record for record in records):
        return None
    runs = [run for record in records for run in _runs_in(record)]
    synthetic = any(record.get("synthetic") is True for record in records)
    return ClientFile(name, runs, synthetic) if runs else None


def chosen_runs(file: ClientFile, wanted: Collection[int]) -> dict[int, ClientSummary]:
    """The last run at each wanted concurrency. An earlier one is a warm-up or a first try."""
    chosen = {run.conc: run for run in file.runs if run.conc and run.conc in wanted}
    if not chosen:
        found = dict.fromkeys(run.conc or "no limit" for run in file.runs)
        raise _refusal(
            file,
            f"It ran at a concurrency of {listing(found)}, and the job is for {listing(wanted)}. "
            "Give the client the job's `CONC` as its limit.",
        )
    for run in chosen.values():
        if run.cancelled:
            raise _refusal(file, "It was cancelled before its end. Run the job again.")
        if run.unknown_units:
            names = listing(f"`{name}`" for name in run.unknown_units)
            raise _refusal(file, f"The unit of {names} is not sec, ms, us or ns. Correct it.")
        if unread := _unread_figures(run):
            raise _refusal(file, f"It has no number for {listing(unread)}. Read its output.")
    return chosen


def _json_values(data: bytes, name: str) -> list[Any]:
    """One value, or one on each line: SGLang's client appends to its file, and vLLM's can."""
    try:
        return [parse_json(data, name)]
    except InputError:
        numbered = enumerate(decode(data, name).split("\n"), 1)
        lines = [(number, line) for number, line in numbered if line.strip()]
        if len(lines) < 2 or not _is_json(lines[0][1]):
            raise
    for number, line in lines:
        if not _is_json(line):
            message = "The line is not valid JSON. Produce the file again; it may be cut short."
            raise InputError.at("json-syntax", name, number, message)
    return [json.loads(line) for _, line in lines]


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (RecursionError, ValueError):
        return False
    return True


def _runs_in(record: dict[str, Any]) -> list[ClientSummary]:
    for read in _READERS:
        if runs := read(record):
            return runs
    return []


def _unread_figures(run: ClientSummary) -> list[str]:
    # Such a run has no throughput to state. The measurement rule says why it does not count.
    if run.succeeded == 0:
        return []
    needed = {
        "the requests that succeeded": run.succeeded,
        "total throughput": run.total_throughput,
        "output throughput": run.output_throughput,
    }
    return [name for name, value in needed.items() if value is None]


def _refusal(file: ClientFile, sentences: str) -> InputError:
    message = f"This file of `{file.runs[-1].client}` is no measurement. {sentences}"
    return InputError.at("client-file", file.name, 1, message)
