"""Giving a job the artifact that `dispatch.download` names."""

import shutil
from collections.abc import Callable
from pathlib import Path

from infx_actions.jobs.running.prepare import PreparedJob


def take_download(job: PreparedJob, jobs_file: Path | None, say: Callable[[str], None]) -> None:
    """Copy it into the project's folder, from beside the jobs file, where the action puts it."""
    if not (job.settings.download and jobs_file):
        return
    if (source := jobs_file.with_name("download")).is_dir():
        shutil.copytree(source, job.folder / job.settings.download, dirs_exist_ok=True)
    else:
        say(f"warning: The run has no artifact `{job.settings.download}`, so the job runs without.")
