"""What a plan leaves out, so that nobody learns it from a finished sweep."""

from collections.abc import Hashable, Iterator

from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.diff.diff import ConfigDiff
from infx_actions.planning.diff.views import sentence
from infx_actions.planning.expansion.sweep import eval_policy, marked_for_evals
from infx_actions.planning.job import Job
from infx_actions.planning.plan.entries import Entry
from infx_actions.planning.plan.selection import Selection
from infx_actions.planning.workloads import DEFAULT_SCENARIOS


def unlisted(entries: list[Entry], diffs: list[ConfigDiff], fleet: Fleet) -> Iterator[Finding]:
    named = {(key, name) for entry in entries for key in entry.keys for name in entry.scenarios}
    for diff in diffs:
        missed = sorted(name for name in diff.scenarios() if (diff.key, name) not in named)
        if missed and diff.status != "removed":
            message = (
                f"Its points changed ({sentence(diff)}), but no new entry selects its "
                f"{listing(missed)}, so that will not run. `infx changelog add` writes an entry."
            )
            yield fleet.config(diff.key).finding("config-not-listed", "", message, "warning")


def unbenchmarked(
    entries: list[Entry], diffs: list[ConfigDiff], chosen: Selection
) -> Iterator[Finding]:
    """New points of a config that an entry's option leaves with evals alone."""
    benchmarked = {(job.config_key, job.scenario) for job in chosen.throughput}
    added = {diff.key: {point.job.scenario for point in diff.pairing.added} for diff in diffs}
    for entry in entries:
        option = next(filter(entry.has, ("evals-only", "all-evals")), None)
        if not option:
            continue
        for key in entry.keys:
            new = added.get(key, set()).intersection(entry.scenarios)
            if any((key, name) not in benchmarked for name in new):
                message = (
                    f"`{key}` has new points, but `{option}` on an entry runs no benchmark, so "
                    "they will have no result. Remove the option, or add an entry without it."
                )
                yield entry.finding("no-benchmark", option, message, "warning")


def hidden_benchmarks(entries: list[Entry], chosen: Selection, fleet: Fleet) -> Iterator[Finding]:
    results: dict[str, object] = fleet.project.settings.section("results", dict)
    has_dashboard = bool(results["ingest_repositories"])
    for entry in entries if chosen.throughput and has_dashboard else ():
        if entry.has("evals-only"):
            message = (
                "With one `evals-only` entry, InferenceX's dashboard skips every benchmark row of "
                "the run, those of the other entries too. Move this entry to a change of its own."
            )
            yield entry.finding("evals-only-mixed", "evals-only", message, "warning")


def configs_without_evals(chosen: Selection, fleet: Fleet) -> Iterator[Finding]:
    with_evals = {job.config_key for job in chosen.evals}
    passed_over: dict[str, list[MatrixJob]] = {}
    for job in chosen.considered:
        if job.workload.makes_tokens and job.config_key not in with_evals:
            passed_over.setdefault(job.config_key, []).append(job)
    for key, jobs in passed_over.items():
        reasons = list(dict.fromkeys(job.eval_reason for job in jobs))
        alone = marked_for_evals(jobs, eval_policy(fleet), everything=False)
        if any(job.runs_eval for job in alone):
            remedy = "Give it an entry of its own if it needs one."
        else:
            remedy = "Add a point that qualifies if it needs one."
        message = f"It gets no eval: {'; '.join(reasons[-3:])}. {remedy}"
        yield fleet.config(key).finding("no-eval", "", message, "warning")


def topologies_without_evals(chosen: Selection, fleet: Fleet) -> Iterator[Finding]:
    """Single-node topologies that lost their config's eval.

    Losing to a higher concurrency is the policy, and a notice. Losing a tie is down to the order of
    the items, and a warning.
    """
    evaluated = {_served(job) for job in chosen.evals}
    eval_points: dict[tuple[str, str], set[int]] = {}
    for job in chosen.evals:
        eval_points.setdefault((job.config_key, job.scenario), set()).update(job.eval_concurrencies)
    passed_over: dict[Hashable, list[MatrixJob]] = {}
    for job in chosen.considered:
        could_run = eval_policy(fleet).can_score(job) and not job.is_multinode
        if could_run and _served(job) not in evaluated:
            passed_over.setdefault((job.config_key, _served(job)), []).append(job)
    for jobs in passed_over.values():
        top = max(jobs, key=lambda job: job.concurrencies)
        if not (points := eval_points.get((top.config_key, top.scenario))):
            continue
        message = (
            f"{top.topology} gets no eval: {top.eval_reason}. "
            "The `all-evals` label runs one, if it needs it."
        )
        level: Level = "warning" if top.concurrencies == [max(points)] else "notice"
        cause = str(top.parallelism)
        yield top.item.written.finding("topology-no-eval", (), message, level, cause)


def _served(job: Job) -> Hashable:
    engine = (job.model, job.runner, job.framework, job.precision, job.spec_decoding)
    return *engine, job.scenario, job.parallelism


def idle_configs(entries: list[Entry], chosen: Selection, fleet: Fleet) -> Iterator[Finding]:
    """Named configs that get no job while others do. Broken ones are reported elsewhere."""
    with_jobs = {job.config_key for job in chosen.evals + chosen.throughput}
    for entry in entries if with_jobs else ():
        for key in entry.keys:
            if key in with_jobs or fleet.config(key).faults:
                continue
            has = list(fleet.config(key).data["scenarios"])
            # Video never runs by default, so naming it outright is surely a mistake.
            lost = key in entry.data["config-keys"] and not {*has} & {*DEFAULT_SCENARIOS}
            message = f"`{key}` gets no job: {why_idle(entry, has)}"
            yield entry.finding("no-jobs", "config-keys", message, "error" if lost else "warning")


def why_idle(entry: Entry, has: list[str]) -> str:
    if not {*has} & {*entry.scenarios}:
        runs = listing(entry.scenarios)
        return f"it has {listing(has)}, and the entry runs {runs}. Set `scenario-type`."
    if entry.has("append-only"):
        return "the change adds no point to it. Take it out of the entry."
    return "only evals were asked for, and it has none. Run its throughput too, or leave it out."
