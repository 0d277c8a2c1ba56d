"""Recognising a load generator's file, and choosing the runs in it that a job asked for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, parse_json
from infx_actions.core.text import listing
from infx_actions.measurements.clients import aiperf, guidellm, sglang, vllm
from infx_actions.measurements.clients.summary import ClientSummary
from infx_actions.measurements.points.planned_work import PlannedWork

CLIENT_NAMES = "`vllm bench serve`, `sglang.bench_serving`, InferenceX's client, aiperf or guidellm"
_READERS = (sglang.read, vllm.read, aiperf.read, guidellm.read)


@dataclass(frozen=True, slots=True)
class ClientFile:
    name: str
    # In the order in which they were written.
    runs: list[ClientSummary]
    synthetic: bool


def read_client_file(data: bytes, name: str) -> ClientFile | None:
    """The runs in a client's file; None for a finished row, or JSON of no known client."""
    values = _json_values(data, name)
    # The `summary.json` of `vllm bench sweep` is a list of runs.
    listed = values[0] if isinstance(values[0], list) else values
    records = [record for record in listed if isinstance(record, dict)]
    if any("tput_per_gpu" in record for record in records):
        return None
    runs = [run for record in records for run in _runs_in(record)]
    synthetic = any(record.get("synthetic") is True for record in records)
    return ClientFile(name, runs, synthetic) if runs else None


def chosen_runs(file: ClientFile, wanted: Sequence[PlannedWork]) -> dict[int, ClientSummary]:
    """The run for each wanted concurrency that the file has. Refuses a file that has none."""
    chosen = {}
    for planned in wanted:
        at_conc = [run for run in file.runs if run.asked.conc == planned.conc]
        if planned.conc and at_conc:
            chosen[planned.conc] = run = run_for(at_conc, planned)
            if fault := fault_of(run, planned):
                raise refusal(file, fault)
    if not chosen:
        found = dict.fromkeys(run.asked.conc or "no limit" for run in file.runs)
        raise refusal(
            file,
            f"It ran at a concurrency of {listing(found)}, and the job is for "
            f"{listing(planned.conc for planned in wanted)}. "
            "Give the client the job's `CONC` as its limit.",
        )
    for run in chosen.values():
        if unread := _unread_figures(run):
            raise refusal(file, f"It has no number for {listing(unread)}. Read its output.")
    return chosen


def run_for(runs: Sequence[ClientSummary], planned: PlannedWork) -> ClientSummary:
    """The last of the runs that were asked for the planned work, or else for the nearest to it.

    An earlier one is a warm-up or a first try. What happened in a run has no say, or a warm-up
    could stand in for a run that went wrong.
    """

    def likeness(run: ClientSummary) -> tuple[bool, ...]:
        asked = run.asked
        return (
            asked.conc == planned.conc,
            asked.isl is None or planned.allows_input(asked.isl),
            asked.osl is None or planned.allows_output(asked.osl),
            asked.request_rate == planned.request_rate,
        )

    return max(reversed(runs), key=likeness)


def fault_of(run: ClientSummary, planned: PlannedWork) -> str:
    """Why a run cannot serve the point, of the reasons that its row would not show."""
    rate, wanted = run.asked.request_rate, planned.request_rate
    if run.fault or not wanted or rate == wanted:
        return run.fault
    sent = f"{rate:g} requests a second" if rate else "at no request rate"
    return f"It sent {sent}, and the param `request-rate` is {wanted:g}. Give it to the client."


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
    if run.work.succeeded == 0:
        return []
    needed = {
        "the requests that succeeded": run.work.succeeded,
        "total throughput": run.total_throughput,
        "output throughput": run.output_throughput,
    }
    return [name for name, value in needed.items() if value is None]


def refusal(file: ClientFile, sentences: str) -> InputError:
    message = f"This file of `{file.runs[-1].work.client}` is no measurement. {sentences}"
    return InputError.at("client-file", file.name, 1, message)
