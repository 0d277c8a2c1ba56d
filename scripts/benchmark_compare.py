"""Time `results compare` for a whole sweep against its weekly history: half a year, then a year.

    python -m scripts.benchmark_compare PATH_OF_AN_INFERENCEX_CHECKOUT

The checkout's configs are the yardstick, as in `scripts/benchmark`. The rows are made up.
"""

import os
import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from infx_actions.core.files import write_json
from infx_actions.core.git import Git
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.branch import HistoryBranch
from infx_actions.measurements.history.files import HistoryEntry, HistoryFile
from scripts.benchmark.cases import SAFE_LOAD

POINTS = 1820


def sweep(chance: random.Random) -> list[dict[str, Any]]:
    """Rows with the fields of InferenceX's: 130 curves of two layouts and seven concurrencies."""
    rows = []
    for number in range(POINTS):
        curve, layout, step = number // 14, number // 7 % 2, number % 7
        row: dict[str, Any] = {
            "hw": "h200",
            "image": "example/server:1",
            "model": f"example/model-{curve}",
            "infmax_model_prefix": f"model{curve}",
            "framework": "vllm",
            "precision": "fp8",
            "spec_decoding": "none",
            "disagg": False,
            "is_multinode": False,
            "isl": 8192,
            "osl": 1024,
            "conc": 2**step,
            "tp": 4 + 4 * layout,
            "ep": 1,
            "dp_attention": "false",
            "recipe_fingerprint": f"{number // 7:064x}",
        }
        for name in ("tput_per_gpu", "input_tput_per_gpu", "output_tput_per_gpu"):
            row[name] = 100 * (step + 1) * chance.gauss(1, 0.005)
        for statistic in ("mean", "median", "p90", "p99", "std"):
            for metric in ("ttft", "tpot", "itl", "e2el", "intvty"):
                row[f"{statistic}_{metric}"] = 50 / (step + 1) * chance.gauss(1, 0.005)
        rows.append(row)
    return rows


def cost(folder: Path, *arguments: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes, the least of three runs."""
    os.chdir(folder)
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    found = []
    for _ in range(3):
        words = [sys.executable, *arguments]
        _, status, usage = os.wait4(
            os.posix_spawn(words[0], words, os.environ, file_actions=quiet), 0
        )
        if status:
            sys.exit(f"{' '.join(arguments)} failed.")
        found.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(found)


def main(checkout: Path) -> None:
    chance = random.Random(1)
    yardstick, _ = cost(
        checkout, "-c", SAFE_LOAD, *map(str, checkout.glob("configs/*-master.yaml"))
    )
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(Path(scratch))
        git.run("init", "--quiet")
        write_json(git.root / "rows.json", sweep(chance))
        for week in range(1, 53):
            origin = Origin(f"{date(2026, 1, 1) + timedelta(weeks=week)}T00:00:00Z")
            run = HistoryFile(origin, [*map(HistoryEntry, sweep(chance))])
            HistoryBranch(git, "infx-history", os.environ).append([run])
            if week % 26 == 0:
                seconds, peak = cost(git.root, "-m", "infx_actions.results", "compare", "rows.json")
                print(f"{week} weeks: {seconds / yardstick:.1f} yardsticks, {peak:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
