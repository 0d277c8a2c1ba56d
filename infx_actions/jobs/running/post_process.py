"""Turning a launcher's raw fixed-length results into rows: by the repository's command, or ours."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.files import decode, read_bytes, read_json, write_bytes, write_json
from infx_actions.core.text import listing
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.running.files import JobFiles
from infx_actions.jobs.running.judge import RESULT_BYTES, planned_works
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import run_command
from infx_actions.measurements.clients.files import chosen_runs, read_client_file
from infx_actions.measurements.clients.rows import RoleGpus, doubts, result_row
from infx_actions.measurements.points.synthetic import is_marked_synthetic
from infx_actions.measurements.points.validity import is_result_row
from infx_actions.planning.aim import GOALS
from infx_actions.planning.job import Job
from infx_actions.planning.params import PARAMS


def post_process(
    job: PreparedJob, raw_files: list[Path], files: JobFiles, environment: Mapping[str, str]
) -> list[Path]:
    """The files that hold the rows, as the command in the settings leaves them."""
    results = _run_post_processor(job, raw_files, files, environment)
    # A post-processor passes on only the keys that it knows.
    if any(map(_is_synthetic, raw_files)):
        _add_label(results, "synthetic", True)
    return results


def _is_synthetic(raw: Path) -> bool:
    # Only the post-processor needs to be able to read a raw file.
    with suppress(InputError):
        data = read_json(raw, raw.name, RESULT_BYTES)
        return isinstance(data, dict) and is_marked_synthetic(data)
    return False


def _run_post_processor(
    job: PreparedJob, raw_files: list[Path], files: JobFiles, environment: Mapping[str, str]
) -> list[Path]:
    settings, rows = job.settings, f"agg_{job.name}*.json"
    environment = {**environment, **_variables_from_files(job, environment)}
    if settings.post_process_all:
        command = settings.post_process_all
        run_command("post-process-all", command, job.folder, environment, job.placeholders)
        return files.wait_for("post-process-all", rows)
    for raw in raw_files:
        own = {"RESULT_FILENAME": raw.stem}
        if job.is_multinode:
            own |= role_gpus(job, raw.stem.removeprefix(job.name))
        # The row of `_conc_16` must not pass for that of `_conc_1`.
        earlier = {path for path in files.fresh(rows) if path.name != f"agg_{raw.name}"}
        values = {**job.placeholders, **own}
        run_command("post-process", settings.post_process, job.folder, environment | own, values)
        if earlier.issuperset(files.wait_for("post-process", rows)):
            raise InfxError(f"The post-process command left no `agg_{raw.name}`. See its output.")
    return files.fresh(rows)


def read_clients(
    job: PreparedJob, raw_files: list[Path], host: Host, say: Callable[[str], None]
) -> list[Path]:
    """The files that hold the rows. A file that no known client wrote stays as it is."""
    return [path for raw in raw_files for path in _rows_of_client(job, raw, host, say)]


def _rows_of_client(
    job: PreparedJob, raw: Path, host: Host, say: Callable[[str], None]
) -> list[Path]:
    file = read_client_file(read_bytes(raw, raw.name, RESULT_BYTES), raw.name)
    if file is None:
        return [raw]
    runs = chosen_runs(file, planned_works(job))
    if len(file.runs) > len(runs):
        say(
            f"`{raw.name}` holds {len(file.runs)} runs. Only the last for the job's work at "
            f"concurrency {listing(runs)} is used."
        )
    gpus, written = _gpus_that_ran(job, raw.stem.removeprefix(job.name)), []
    if not any(gpus):
        raise InfxError(f"The name `{raw.name}` says that no GPU ran. Correct the launcher.")
    for conc, run in runs.items():
        row = result_row(job, run, gpus) | host.energy(job, run)
        if file.synthetic:
            row["synthetic"] = True
        for doubt in doubts(run):
            say(f"warning: `{raw.name}` {doubt}")
        ending = f"_conc{conc}" if len(runs) > 1 else ""
        written.append(raw.with_name(f"agg_{raw.stem}{ending}.json"))
        write_json(written[-1], row)
    return written


def add_job_labels(job: Job, results: list[Path]) -> None:
    """A launcher's own rows need not state the job's `params` and `goals`."""
    if job.goals:
        _add_label(results, GOALS, list(map(str, job.goals)))
    if job.params:
        _add_label(results, PARAMS, job.params)


def _add_label(results: list[Path], name: str, value: object) -> None:
    for path in results:
        result = read_json(path, path.name, RESULT_BYTES)
        if is_result_row(result) and not result.get(name):
            # Not `write_json`: a NaN in it is for the measurement rule to judge.
            write_bytes(path, json.dumps(result | {name: value}, indent=2).encode())


def role_gpus(job: Job, name_ending: str) -> dict[str, str]:
    gpus = _gpus_that_ran(job, name_ending)
    return {"PREFILL_GPUS": str(gpus.prefill), "DECODE_GPUS": str(gpus.decode)}


def _gpus_that_ran(job: Job, name_ending: str) -> RoleGpus:
    """A launcher says in a result's name how many GPUs really ran, which the row only implies."""
    stated = {tag: int(n) for tag, n in re.findall(r"_(gpus|ctx|gen)_(\d+)", name_ending)}
    if "gpus" in stated and not {"ctx", "gen"} <= stated.keys():
        return RoleGpus(stated["gpus"], 0)
    planned = RoleGpus.planned(job)
    return RoleGpus(stated.get("ctx", planned.prefill), stated.get("gen", planned.decode))


def _variables_from_files(job: PreparedJob, environment: Mapping[str, str]) -> dict[str, str]:
    return {
        variable: decode(read_bytes(job.folder / name, name), name).strip()
        for variable, name in job.settings.post_process_variables.items()
        if not environment.get(variable) and (job.folder / name).is_file()
    }
