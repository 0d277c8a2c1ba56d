"""Driving aiperf: one process runs a warm-up phase and a measured phase for each point."""

import json
import math
import re
import shutil
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.core.errors import InfxError
from infx_actions.core.files import read_json
from infx_actions.core.text import shorten
from infx_actions.jobs.running.process import ProcessTree
from infx_actions.jobs.serving.endpoint import FIXED_SAMPLING, KEY_VARIABLE, Endpoint
from infx_actions.jobs.serving.logs import last_lines
from infx_actions.jobs.serving.prompts import PlannedRequest

INSTALL_COMMAND = "pipx install 'aiperf>=0.13'"
CACHED_TOKENS = "total_usage_prompt_cache_read_tokens"
_EXPORT_SECONDS = 60
_PHASE_LINE = re.compile(
    rb"Phase (warm-up|point)-([0-9]+) \(\w+\) (started|complete)(?:[^\n]*?errors=([0-9,]+))?"
)
# aiperf loads a tokenizer even when the server counts. This one spares it the model's.
_UNUSED_TOKENIZER = {
    "tokenizer.json": {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    },
    "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast"},
}
# With these, aiperf takes no tokenizer from a folder.
_OFFLINE_SWITCHES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")


@dataclass(frozen=True, slots=True)
class Load:
    """How hard one point presses the server."""

    conc: int
    requests: int
    time_limit_minutes: float
    # Requests a second, at random intervals. With it, `conc` is only a ceiling.
    rate: float | None = None

    @property
    def warm_up_requests(self) -> int:
        return min(self.conc, math.ceil(self.rate)) if self.rate else self.conc

    def __str__(self) -> str:
        return f"{self.rate:g} requests/s" if self.rate else f"c{self.conc}"


class PhaseEvent(NamedTuple):
    # The position of its load.
    point: int
    is_warm_up: bool
    has_ended: bool
    failed_requests: int


@dataclass(frozen=True, slots=True)
class MeasuredPoint:
    # aiperf's `profile_export_aiperf.json`, for this point alone.
    export: dict[str, Any]
    # Without the warm-up.
    start: datetime
    end: datetime


def find_aiperf(environment: Mapping[str, str]) -> str:
    if program := shutil.which("aiperf", path=environment.get("PATH")):
        return program
    raise InfxError(f"aiperf, which sends the requests, is not on PATH. Run: {INSTALL_COMMAND}")


class Aiperf:
    """One run of aiperf, with its files in an empty folder."""

    def __init__(
        self,
        endpoint: Endpoint,
        loads: Sequence[Load],
        requests: Iterable[PlannedRequest],
        folder: Path,
        environment: Mapping[str, str],
    ) -> None:
        """aiperf takes `requests` in order, and goes on in each phase where the last one ended."""
        self._loads, self._folder = loads, folder
        self._log, self._bytes_read = folder / "aiperf.log", 0
        with (folder / "requests.jsonl").open("w") as file:
            file.writelines(json.dumps(request._asdict()) + "\n" for request in requests)
        (folder / "tokenizer").mkdir()
        for name, content in _UNUSED_TOKENIZER.items():
            (folder / "tokenizer" / name).write_text(json.dumps(content))
        (folder / "aiperf.json").write_text(json.dumps(_config(endpoint, loads, folder)))
        own = {name: value for name, value in environment.items() if name not in _OFFLINE_SWITCHES}
        # Its cache of data sets would keep every run's prompts for good.
        own["AIPERF_DATASET_MMAP_CACHE_ENABLED"] = "false"
        own |= {"AIPERF_DATASET_MMAP_BASE_PATH": str(folder), "PYTHONUNBUFFERED": "1"}
        with self._log.open("wb") as log:
            command = [find_aiperf(environment), "profile", "--config", "aiperf.json"]
            try:
                self._process = ProcessTree(command, folder, own, log.fileno(), log.fileno())
            except OSError as error:
                message = f"aiperf cannot start: {error.strerror}. Run: {INSTALL_COMMAND}"
                raise InfxError(message) from None

    def has_ended(self, wait_seconds: float) -> bool:
        return self._process.wait(wait_seconds) is not None

    def new_events(self) -> Iterator[PhaseEvent]:
        """The phases that aiperf has begun or ended since the last call.

        Its log is the only place where a running aiperf says which phase it is in.
        """
        with self._log.open("rb") as log:
            log.seek(self._bytes_read)
            lines = log.read().rpartition(b"\n")[0]
        self._bytes_read += len(lines)
        for kind, point, state, errors in _PHASE_LINE.findall(lines):
            failed = int(errors.replace(b",", b"") or 0)
            yield PhaseEvent(int(point), kind == b"warm-up", state == b"complete", failed)

    def stop(self) -> None:
        """Stop aiperf by an interrupt.

        On an interrupt, aiperf still writes the phases that it has finished.
        """
        if not self.has_ended(0):
            self._process.send_signal(signal.SIGINT)
            self.has_ended(_EXPORT_SECONDS)
        self._process.stop()

    def outcomes(self) -> dict[int, MeasuredPoint | InfxError]:
        """By the position of its load, each point whose requests have all ended."""
        manifest = self._folder / "results/phase_manifest.json"
        phases = read_json(manifest)["phases"] if manifest.exists() else []
        by_name = {phase["phase_name"]: phase for phase in phases}
        return {
            point: self._outcome(phase)
            for point, load in enumerate(self._loads)
            if (phase := by_name.get(f"point-{point}"))
            and phase["total_request_count"] == load.requests
        }

    def failure(self) -> InfxError:
        """Why a run that ended by itself left a point unmeasured."""
        return InfxError(
            f"aiperf ended with status {self._process.returncode} and without this point. If it is "
            f"older than 0.13, upgrade it. Its last lines:\n{last_lines(self._log)}"
        )

    def _outcome(self, phase: dict[str, Any]) -> MeasuredPoint | InfxError:
        if not phase["successful_request_count"]:
            said = (str(dig(each, "error_details", "message")) for each in phase["error_summary"])
            return InfxError(f"No request succeeded: {shorten(next(said, 'no reason given'), 400)}")
        if "metrics_json" not in phase:
            return self.failure()
        export = read_json(self._folder / "results" / phase["metrics_json"])
        # An interrupt marks every phase as cut short, and each export lists all phases.
        export |= {"was_cancelled": False, "is_complete": True, "incomplete_reason": None}
        config = export["input_config"]
        config["phases"] = [own for own in config["phases"] if own["name"] == phase["phase_name"]]
        start, end = (datetime.fromtimestamp(phase[n] / 1e9, UTC) for n in ("start_ns", "end_ns"))
        # aiperf's own are in local time, with no zone.
        export |= {"start_time": start.isoformat(), "end_time": end.isoformat()}
        return MeasuredPoint(export, start, end)


def _config(endpoint: Endpoint, loads: Sequence[Load], folder: Path) -> dict[str, Any]:
    # aiperf fills this in from its environment, so the key is in no file and on no command line.
    headers = {"Authorization": f"Bearer ${{{KEY_VARIABLE}}}"} if endpoint.key else {}
    if re.search(r"\$\{|\{[{%#]", endpoint.model):
        raise InfxError(f"aiperf would read `{endpoint.model}` as a template. Rename the model.")
    benchmark = {
        "model": endpoint.model,
        "endpoint": {
            "url": endpoint.url,
            "type": "chat",
            "streaming": True,
            "headers": headers,
            "extra": FIXED_SAMPLING,
            "useLegacyMaxTokens": True,
            "useServerTokenCount": True,
        },
        "tokenizer": {"name": str(folder / "tokenizer")},
        "dataset": {
            "type": "file",
            "path": str(folder / "requests.jsonl"),
            "format": "single_turn",
            "sampling": "sequential",
        },
        "phases": [phase for point, load in enumerate(loads) for phase in _phases(point, load)],
        "artifacts": {"dir": str(folder / "results"), "records": False},
        "gpuTelemetry": {"enabled": False},
        "serverMetrics": {"enabled": False},
        "runtime": {"ui": "none"},
    }
    # The seed fixes the arrivals of a request rate.
    return {"schemaVersion": "2.0", "randomSeed": 1, "benchmark": benchmark}


def _phases(point: int, load: Load) -> list[dict[str, Any]]:
    users = {"type": "concurrency", "concurrency": load.conc}
    arrivals = {"type": "poisson", "rate": load.rate} if load.rate else {}
    return [
        users | {"name": f"warm-up-{point}", "kind": "warmup", "requests": load.warm_up_requests},
        users
        | arrivals
        | {"name": f"point-{point}", "kind": "profiling", "requests": load.requests},
    ]
