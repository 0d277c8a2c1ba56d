"""Turning a launcher's raw fixed-length results into rows, with the repository's own command."""

import re
from collections.abc import Mapping
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.files import decode, read_bytes
from infx_actions.dispatch.job.files import JobFiles
from infx_actions.dispatch.job.prepare import PreparedJob
from infx_actions.dispatch.job.process import run_command
from infx_actions.matrix.rows import Row, is_multinode, worker_gpus


def post_process(
    job: PreparedJob, raw_files: list[Path], files: JobFiles, environment: Mapping[str, str]
) -> list[Path]:
    """The files that hold the rows. With no command, those are the raw ones."""
    settings, rows = job.settings, f"agg_{job.name}*.json"
    environment = {**environment, **_variables_from_files(job, environment)}
    if settings.post_process_all:
        command = settings.post_process_all
        run_command("post-process-all", command, job.folder, environment, job.placeholders)
        return files.wait_for("post-process-all", rows)
    if not settings.post_process:
        return raw_files
    for raw in raw_files:
        own = {"RESULT_FILENAME": raw.stem}
        if is_multinode(job.row):
            own |= role_gpus(job.row, raw.stem.removeprefix(job.name))
        # The row of `_conc_16` must not pass for that of `_conc_1`.
        earlier = {path for path in files.fresh(rows) if path.name != f"agg_{raw.name}"}
        values = {**job.placeholders, **own}
        run_command("post-process", settings.post_process, job.folder, environment | own, values)
        if earlier.issuperset(files.wait_for("post-process", rows)):
            raise InfxError(f"The post-process command left no `agg_{raw.name}`. See its output.")
    return files.fresh(rows)


def role_gpus(row: Row, name_ending: str) -> dict[str, str]:
    """A launcher says in a result's name how many GPUs really ran, which the row only implies."""
    stated = {tag: int(n) for tag, n in re.findall(r"_(gpus|ctx|gen)_(\d+)", name_ending)}
    if "gpus" in stated and not {"ctx", "gen"} <= stated.keys():
        prefill, decode = stated["gpus"], 0
    else:
        prefill = stated.get("ctx", row["prefill"]["num-worker"] * worker_gpus(row["prefill"]))
        decode = stated.get("gen", row["decode"]["num-worker"] * worker_gpus(row["decode"]))
    return {"PREFILL_GPUS": str(prefill), "DECODE_GPUS": str(decode)}


def _variables_from_files(job: PreparedJob, environment: Mapping[str, str]) -> dict[str, str]:
    return {
        variable: decode(read_bytes(job.folder / name, name), name).strip()
        for variable, name in job.settings.post_process_variables.items()
        if not environment.get(variable) and (job.folder / name).is_file()
    }
