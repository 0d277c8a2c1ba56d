"""One job: launch it, insist on its results, and set them aside for upload."""

import re
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.files import read_json
from infx_actions.dispatch.names import eval_artifact, is_eval, result_artifact
from infx_actions.dispatch.process import run_command
from infx_actions.dispatch.settings import DispatchSettings
from infx_actions.matrix.rows import AGENTIC, FIXED, VIDEO, Row, is_multinode, scenario, worker_gpus

EVAL_RESULTS = ("meta_env.json", "results*.json")
EVAL_FILES = (*EVAL_RESULTS, "sample*.jsonl")
# A raw result may hold the timing of every request.
RESULT_BYTES = 512 * 1024 * 1024


@dataclass
class Launch:
    row: Row
    # The job's RESULT_FILENAME.
    name: str
    environment: Mapping[str, str]
    settings: DispatchSettings
    folder: Path
    # An empty folder, which gets `result/` and `eval/`.
    staging: Path
    _before: dict[Path, tuple[int, int, int]] = field(default_factory=dict)

    @property
    def evaluates(self) -> bool:
        return is_eval(self.row) or bool(self.row.get("run-eval"))

    def run(self) -> None:
        if self.settings.cleanup:
            run_command("cleanup", self.settings.cleanup, self.folder, self.environment)
        # A runner is used again and again; what an earlier job left is no result of this one.
        self._before = {path: _stamp(path) for path in self.folder.iterdir() if path.is_file()}
        try:
            run_command("launcher", self.settings.launcher, self.folder, self.environment)
            if not is_eval(self.row):
                self._set_aside("result", self._throughput_results())
            for pattern in EVAL_RESULTS if self.evaluates else ():
                self._await("launcher", pattern)
        finally:
            # Part of a batch is worth keeping, and tells the collector what failed.
            if self.evaluates:
                self._set_aside("eval", self._fresh(*EVAL_FILES))

    def uploads(self) -> dict[str, str]:
        """For each artifact that there is, `<kind>-name` and `<kind>-path`."""
        kind, measured = scenario(self.row), not is_eval(self.row)
        logs = f"{'' if measured else 'eval_'}server_logs_{self.name}"
        raw = {
            AGENTIC: ("agentic", self.settings.traces),
            VIDEO: ("video", self.settings.video_files),
        }
        prefix, patterns = raw[kind] if measured and kind in raw else ("", ())
        found = {
            "logs": (logs, [self.folder / pattern for pattern in self.settings.logs]),
            "raw": (f"{prefix}_{self.name}", [self.folder / pattern for pattern in patterns]),
            "result": (result_artifact(self.row, self.name), list(self.staging.glob("result"))),
            "eval": (eval_artifact(self.row, self.name), list(self.staging.glob("eval"))),
        }
        outputs: dict[str, str] = {}
        for upload, (name, paths) in found.items():
            if paths:
                outputs |= {f"{upload}-name": name, f"{upload}-path": "\n".join(map(str, paths))}
        return outputs

    def _throughput_results(self) -> list[Path]:
        several = is_multinode(self.row) or scenario(self.row) == VIDEO
        patterns = [*([f"{self.name}_*.json"] if several else []), f"{self.name}.json"]
        results = self._await("launcher", *patterns)
        if scenario(self.row) == FIXED and self.settings.post_process:
            results = [row for raw in results for row in self._post_process(raw)]
        for path in results:
            if not isinstance(data := read_json(path, path.name, RESULT_BYTES), dict) or not data:
                raise InfxError(f"`{path.name}` holds no result. Write one JSON object a point.")
        return list(dict.fromkeys(results))

    def _post_process(self, raw: Path) -> list[Path]:
        environment = {**self.environment, "RESULT_FILENAME": raw.stem}
        if is_multinode(self.row):
            # A launcher may say in the file's name how many GPUs each role really had.
            for role, tag in (("prefill", "ctx"), ("decode", "gen")):
                stated = re.search(rf"_{tag}_(\d+)", raw.stem.removeprefix(self.name))
                planned = self.row[role]["num-worker"] * worker_gpus(self.row[role])
                environment[f"{role.upper()}_GPUS"] = stated[1] if stated else str(planned)
        # The row of `_conc_16` must not pass for that of `_conc_1`.
        earlier = set(self._fresh(f"agg_{self.name}*.json"))
        run_command("post-process", self.settings.post_process, self.folder, environment)
        made = self._await("post-process", f"agg_{self.name}*.json")
        made = [path for path in made if path not in earlier or path.stem == f"agg_{raw.stem}"]
        if not made:
            raise InfxError(f"The post-process command left no `agg_{raw.name}`. See its output.")
        return made

    def _fresh(self, *patterns: str) -> list[Path]:
        found = sorted({path for pattern in patterns for path in self.folder.glob(pattern)})
        return [path for path in found if path.is_file() and _stamp(path) != self._before.get(path)]

    def _await(self, writer: str, *patterns: str) -> list[Path]:
        deadline = time.monotonic() + self.settings.result_wait_seconds
        while not (found := self._fresh(*patterns)):
            if time.monotonic() >= deadline:
                raise InfxError(
                    f"The {writer} command ended without writing `{patterns[0]}` in {self.folder}, "
                    "so the job has no result. See its output above and the server logs."
                )
            time.sleep(0.5)
        return found

    def _set_aside(self, kind: str, paths: list[Path]) -> None:
        for path in paths:
            (self.staging / kind).mkdir(exist_ok=True)
            shutil.copyfile(path, self.staging / kind / path.name)


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_ctime_ns, status.st_size
