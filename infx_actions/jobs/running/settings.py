"""What the settings say about one job. Defaults, profile and infx.yaml each refine the last."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from infx_actions.core.schemas import schema
from infx_actions.core.settings import Settings
from infx_actions.jobs.running.cleanup import Cleanup
from infx_actions.jobs.running.variables import additional_variables
from infx_actions.planning.job import Job
from infx_actions.planning.workloads import WORKLOADS

Layer = Mapping[str, Any]

_BUILT_IN = "built-in"
# It has the last word for the built-in launcher's jobs, which run no script of the repository.
_BUILT_IN_LAYER: Layer = {
    **{key: [] for key in ("launcher", "script", "launcher-holds", "required-files")},
    **{key: [] for key in ("post-process", "verify")},
    "artifacts": {
        # On a runner, one artifact holds the rows of all points that shared a server.
        "result": {"after-failure": True},
        "raw": {"name": "client_{RESULT_FILENAME}", "files": ["{RESULT_FILENAME}.json"]},
    },
}


@dataclass(frozen=True, slots=True)
class ArtifactSettings:
    name: str = ""
    files: Sequence[str] = ()
    after_failure: bool = True


@dataclass(frozen=True, slots=True)
class JobSettings:
    """The `dispatch` settings as they apply to one job.

    schemas/settings/dispatch.schema.json describes each field.
    """

    check_machine: bool
    timeout_minutes: int
    silence_minutes: float
    watched_logs: Sequence[str]
    launcher: Sequence[str]
    inputs: Mapping[str, Sequence[str]]
    not_inputs: Sequence[str]
    script: Sequence[str]
    launcher_holds: Sequence[str]
    source: Sequence[str]
    interpreters: Mapping[str, Mapping[str, str]]
    download: str
    required_files: Sequence[str]
    verify: Sequence[str]
    verify_if_exists: str
    post_process: Sequence[str]
    post_process_all: Sequence[str]
    post_process_after_failure: bool
    post_process_variables: Mapping[str, str]
    require_rows: bool
    lost_eval_labels: Sequence[str]
    result_wait_seconds: int
    before_checkout: Sequence[str]
    cancel_slurm_jobs: Sequence[str]
    remove_containers: bool
    cleanup: Sequence[str]
    variables: Mapping[str, str]
    derived_variables: Mapping[str, str]
    numeric_flags: Sequence[str]
    secrets: Mapping[str, str]
    artifacts: Mapping[str, ArtifactSettings]

    @property
    def is_built_in(self) -> bool:
        """Whether the launcher is ours, in `jobs/serving`."""
        return not self.launcher

    @property
    def runner_cleanup(self) -> Cleanup:
        return Cleanup(self.before_checkout, self.cancel_slurm_jobs, self.remove_containers)


def job_settings(settings: Settings, job: Job | None) -> JobSettings:
    """The settings of a job. Without a job, those that hold for every kind."""
    values: dict[str, Any] = {}
    for rule in _rules(settings):
        if _applies(rule.get("when", {}), job):
            _refine(values, rule)
    if values["launcher"] == _BUILT_IN or (job and job.serving.names_its_server):
        _refine(values, _BUILT_IN_LAYER)
    values["artifacts"] = {
        kind: ArtifactSettings(**_as_keywords(artifact))
        for kind, artifact in values["artifacts"].items()
    }
    keywords = _as_keywords(values)
    return JobSettings(**{field.name: keywords[field.name] for field in fields(JobSettings)})


def secret_names(settings: Settings) -> list[str]:
    """Every secret that some kind of job takes."""
    names = (name for rule in _rules(settings) for name in rule.get("secrets", {}).values())
    return list(dict.fromkeys(filter(None, names)))


def declared_inputs(settings: Settings) -> list[Sequence[str]]:
    """Every list of patterns that some kind of job reads."""
    return [group for rule in _rules(settings) for group in rule.get("inputs", {}).values()]


def written_inputs(settings: Settings) -> list[str]:
    """The patterns that the repository itself includes, without those of its profile."""
    _, written = settings.layers("dispatch")
    groups = (
        g for rule in (written, *written.get("jobs", ())) for g in rule.get("inputs", {}).values()
    )
    return [pattern for group in groups for pattern in group if not pattern.startswith("!")]


def declared_scripts(settings: Settings) -> list[str]:
    """Every name that some kind of job's own script may have."""
    return [name for rule in _rules(settings) for name in rule.get("script", ())]


def _rules(settings: Settings) -> Iterator[Layer]:
    properties = schema("settings/dispatch")["properties"]
    defaults = {key: rule["default"] for key, rule in properties.items()}
    for layer in (defaults, *settings.layers("dispatch")):
        yield layer
        yield from _shorthands(layer)
        yield from layer.get("jobs", ())


def _shorthands(layer: Layer) -> Iterator[Layer]:
    if "logs" in layer:
        yield {"artifacts": {"logs": {"files": layer["logs"]}}}
    for workload in WORKLOADS.values():
        if (key := workload.raw_files_setting) in layer:
            when = {"scenario": workload.scenario, "eval": False}
            yield {"when": when, "artifacts": {"raw": {"files": layer[key]}}}


def _applies(when: Layer, job: Job | None) -> bool:
    if job is None:
        return not when
    facts = {
        **job.row,
        "nodes": "several" if job.is_multinode else "one",
        "scenario": job.scenario,
        "eval": job.is_eval,
        "recipe": "recipe" in when and _names_a_recipe(job),
    }
    if max(job.concurrencies) < when.get("min-conc", 0):
        return False
    # Neither GitHub's runner labels nor a result's labels depend on letter case.
    wanted = ((key, value) for key, value in when.items() if key != "min-conc")
    return all(str(facts.get(key, "")).lower() == str(value).lower() for key, value in wanted)


def _names_a_recipe(job: Job) -> bool:
    # A bare file name is for the job's own script to find.
    return bool(job.recipe) or "/" in additional_variables(job).get("CONFIG_FILE", "")


def _refine(values: dict[str, Any], rule: Layer) -> None:
    """Mappings are merged by name, and anything else is replaced."""
    # Whoever names a command means it to run, whatever an earlier layer said about its own.
    if "post-process" in rule:
        values["post-process-all"] = []
    if "verify" in rule:
        values["verify-if-exists"] = ""
    for key, value in rule.items():
        values[key] = _merged(values.get(key), value)


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {name: _merged(earlier.get(name), value) for name, value in later.items()}


def _as_keywords(values: Layer) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in values.items()}
