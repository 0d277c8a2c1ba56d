"""Collecting what the real lm-eval package writes: its dummy model, on local tasks, offline."""

import json
import subprocess

import pytest

from tests.measurements.evals.samples import write
from tests.support.commands import ROOT, clean_environment, need

HOME = ROOT / ".ci/cache/lm-eval"
# The dummy model answers `lol` to everything, so three of these four are right.
QUESTIONS = [{"q": f"Question {n}?", "a": a} for n, a in enumerate(["lol", "lol", "lol", "no"])]
DATA = {
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "questions.jsonl"}},
    "test_split": "test",
    "doc_to_text": "q",
}
FILTERS = {"strict-match": "^(lol)$", "flexible-extract": "(l)"}
TASKS = {
    "tasks/words.yaml": DATA
    | {
        "task": "words",
        "output_type": "generate_until",
        "doc_to_target": "a",
        "generation_kwargs": {"until": ["\n"]},
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
        "filter_list": [
            {
                "name": name,
                "filter": [{"function": "regex", "regex_pattern": p}, {"function": "take_first"}],
            }
            for name, p in FILTERS.items()
        ],
    },
    "tasks/choices.yaml": DATA
    | {
        "task": "choices",
        "output_type": "multiple_choice",
        "doc_to_choice": ["yes"],
        "doc_to_target": 0,
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    },
    "tasks/quiz.yaml": {
        "group": "quiz",
        "task": ["choices"],
        "aggregate_metric_list": [{"metric": "acc"}],
    },
}


def test_its_output_is_collected_and_gated(work):
    need((HOME / "installed").exists(), "lm-eval; run .ci/install-lm-eval")
    write(work.root, TASKS | {"questions.jsonl": "\n".join(map(json.dumps, QUESTIONS))})
    work.job({})
    options = "--model dummy --tasks words,quiz --include_path tasks --output_path in/eval_a"
    offline = dict.fromkeys(
        ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"), 1
    )
    done = subprocess.run(
        [HOME / "bin/python", "-m", "lm_eval", *options.split(), "--log_samples"],
        cwd=work.root,
        env=clean_environment(HF_HOME=work.root / "hf", **offline),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert len(list(work.root.glob("in/eval_a/*/samples_*.jsonl"))) == 2

    outcome = work.collect()
    assert (outcome.code, outcome.rules()) == (0, [])
    rows = {row["task"]: row for row in work.rows}
    assert {
        task: (row["score_name"], row["score"], row["n_eff"]) for task, row in rows.items()
    } == {
        "words": ("em_strict", 0.75, 4),
        "choices": ("accuracy", 1.0, 4),
        "quiz": ("accuracy", 1.0, 4),
    }
    assert (rows["words"]["score_se"], rows["words"]["em_flexible"]) == (pytest.approx(0.25), 0)
    assert rows["choices"]["group"] == "quiz"

    write(work.root, {"thresholds.yaml": "{words: 0.7, quiz: 1}"})
    (finding,) = work.check().json["findings"]
    assert "scored 0.0 in `exact_match,flexible-extract`" in finding["message"]
