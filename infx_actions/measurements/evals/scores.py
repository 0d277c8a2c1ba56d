"""The scores in one result file of lm-eval, or of a harness that writes `inferencex-eval-v1`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.text import listing
from infx_actions.measurements.points.synthetic import is_marked_synthetic
from infx_actions.measurements.points.values import (
    count_fault,
    fraction,
    number,
    shown,
    text,
    whole,
)

RESULT_FORMAT = "inferencex-eval-v1"
_HARNESS_KEYS = ("lm_eval_version", "configs", "versions", "n-samples", "n-shot")
_NOT_METRICS = {"alias", "name", "sample_len", "sample_count", "samples"}
_HEADLINES = ("em_strict", "accuracy", "em_flexible")


@dataclass(frozen=True, slots=True)
class TaskFailure:
    type: str
    message: str


@dataclass(frozen=True, slots=True)
class TaskScores:
    task: str
    model: str
    # The nearest group that has a score of its own.
    group: str
    samples: int | None
    all_samples: int | None
    failure: TaskFailure | None
    # Every gated score by its key, such as `exact_match,strict-match`. Empty after a failure.
    metrics: Mapping[str, float]
    # Score and standard error by aggregate name, such as `em_strict`; the headline is first.
    named: Mapping[str, tuple[float, float | None]]
    is_synthetic: bool = False


def is_result(data: object) -> bool:
    """Whether JSON is a harness's result.

    Older harnesses write no version, so the shape counts too.
    """
    if not isinstance(data, dict):
        return False
    if "result_format" in data:
        return bool(data["result_format"] == RESULT_FORMAT)
    results = data.get("results")
    entries = results.values() if isinstance(results, dict) else ()
    scored = any("," in key for entry in entries if isinstance(entry, dict) for key in entry)
    return scored or any(key in data for key in _HARNESS_KEYS)


def task_scores(data: Mapping[str, Any]) -> list[TaskScores]:
    """One item for each task, and for each group that has a score."""
    results = data["results"] if isinstance(data.get("results"), dict) else {}
    if not results and _reported_failure(data, None):
        results = {text(data.get("eval_suite")) or text(data.get("task")) or "unknown": {}}
    members = _members(data)
    scored = {
        task: entry
        for task, entry in results.items()
        if task not in members or _metric_keys(entry) or dig(data, "configs", task)
    }
    parents = {member: group for group, names in members.items() for member in names}
    groups = {task: _ancestors(task, parents) for task in scored}
    counts = {task: _sample_counts(data, task) for task in scored}
    for group in members.keys() & scored.keys():
        leaves = [counts[task] for task in scored if task not in members and group in groups[task]]
        if leaves and dig(data, "n-samples", group) is None:
            counts[group] = (_total([n for n, _ in leaves]), _total([n for _, n in leaves]))
    return [
        _task(data, task, entry, next((g for g in groups[task] if g in scored), ""), counts[task])
        for task, entry in scored.items()
    ]


def _task(
    data: Mapping[str, Any], task: str, entry: Any, group: str, counts: tuple[Any, Any]
) -> TaskScores:
    config = dig(data, "configs", task)
    keys = _gated_keys(entry, config, dig(data, "higher_is_better", task))
    failure = (
        _reported_failure(data, entry) or _count_failure(counts[0]) or _score_failure(entry, keys)
    )
    return TaskScores(
        task=task,
        model=text(data.get("model_name")) or text(dig(config, "metadata", "model")),
        group=group,
        samples=whole(counts[0]),
        all_samples=whole(counts[1]),
        failure=failure,
        metrics={} if failure else {key: entry[key] for key in keys},
        named={} if failure else _named(entry, keys),
        is_synthetic=is_marked_synthetic(data),
    )


def _members(data: Mapping[str, Any]) -> dict[str, list[str]]:
    groups = data.get("group_subtasks")
    return {
        group: [name for name in names if isinstance(name, str)]
        for group, names in (groups.items() if isinstance(groups, dict) else ())
        if names and isinstance(names, list)
    }


def _ancestors(task: str, parents: Mapping[str, str]) -> list[str]:
    chain = [task]
    while (parent := parents.get(chain[-1])) and parent not in chain:
        chain.append(parent)
    return chain[1:]


def _sample_counts(data: Mapping[str, Any], task: str) -> tuple[Any, Any]:
    counts = dig(data, "n-samples", task)
    if counts is None:
        return dig(data, "results", task, "sample_len"), None
    # A count that is stated and empty is invalid; only one that is not stated is unknown.
    effective = dig(counts, "effective")
    return ("" if effective is None else effective), dig(counts, "original")


def _total(counts: list[Any]) -> int | None:
    known = [found for count in counts if (found := whole(count)) is not None]
    return sum(known) if len(known) == len(counts) else None


def _metric_keys(entry: object) -> list[str]:
    return [
        key
        for key in (entry if isinstance(entry, dict) else ())
        if key.strip() and key not in _NOT_METRICS and not _metric(key).endswith("_stderr")
    ]


def _metric(key: str) -> str:
    return key.partition(",")[0]


def _items(config: object, key: str) -> list[dict[str, Any]]:
    items = dig(config, key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _gated_keys(entry: object, config: object, directions: object) -> list[str]:
    """The keys that must hold a score: those that the task declares, else all that it has."""
    written = sorted(
        _metric_keys(entry), key=lambda key: _metric(key) not in ("exact_match", "acc")
    )
    filters = _items(config, "filter_list")
    declared = [
        (item, text(chosen.get("name")))
        for chosen in filters or [{}]
        for item in _items(chosen, "metric_list")
        or _items(config, "metric_list")
        or [{"metric": _metric(key)} for key in written]
    ]
    keys = written
    # A metric that is a function is recorded as its source, which does not give its keys.
    if declared and all(re.fullmatch(r"[^\s,]+", text(i.get("metric"))) for i, _ in declared):
        keys = []
        for item, name in declared:
            if item.get("higher_is_better") is not False:
                own = [key for key in written if _metric(key) == item["metric"]]
                needed = not own or (name and item["metric"] not in own)
                keys += [f"{item['metric']},{name or 'none'}"] if needed else []
                # A score under a filter that the task does not declare counts as well.
                keys += own
    # A threshold is a floor, which says nothing about a loss such as perplexity.
    return [key for key in dict.fromkeys(keys) if dig(directions, _metric(key)) is not False]


def _reported_failure(data: Mapping[str, Any], entry: object) -> TaskFailure | None:
    error = data.get("integration_error", dig(entry, "integration_error"))
    if error is None and data.get("infrastructure_success") is not False:
        return None
    message = text(error) or text(dig(error, "message")) or "The harness reported a failure."
    return TaskFailure(text(dig(error, "type")) or "IntegrationError", message)


def _count_failure(count: object) -> TaskFailure | None:
    fault = count_fault(count)
    return TaskFailure("InvalidEffectiveSampleCount", fault) if fault else None


def _score_failure(entry: Any, keys: list[str]) -> TaskFailure | None:
    written = _metric_keys(entry)
    if not keys:
        return TaskFailure("MissingMetric", "There is no metric for which higher is better.")
    if absent := [f"`{key}`" for key in keys if key not in written]:
        found = listing(f"`{key}`" for key in written) or "no metric"
        return TaskFailure("MissingMetric", f"{listing(absent)} is missing; the file has {found}.")
    if bad := [f"`{key}` is {shown(entry[key])}" for key in keys if fraction(entry[key]) is None]:
        return TaskFailure("InvalidPrimaryScore", f"{listing(bad)}, not a number from 0 to 1.")
    return None


def _named(entry: Mapping[str, Any], keys: list[str]) -> dict[str, tuple[float, float | None]]:
    """The first metric under each of its filters."""
    named = {}
    for key in keys:
        metric, comma, chosen = key.partition(",")
        if metric == _metric(keys[0]):
            error = number(entry.get(f"{metric}_stderr{comma}{chosen}"))
            named[_aggregate_name(metric, chosen.lower() or "none", key)] = (entry[key], error)
    return {name: named[name] for name in _HEADLINES if name in named} | named


def _aggregate_name(metric: str, chosen: str, key: str) -> str:
    if "strict" in chosen or "resolved" in chosen:
        return "em_strict"
    if "flex" in chosen or "extract" in chosen:
        return "em_flexible"
    if chosen == "none":
        return {"acc": "accuracy", "exact_match": "em_strict"}.get(metric, metric)
    return key if metric in ("acc", "exact_match") else metric
