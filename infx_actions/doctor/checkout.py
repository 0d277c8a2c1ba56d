"""What the checkout lacks for a first sweep."""

import re
from collections.abc import Iterator, Sequence

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.project import Project
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.dispatch.job.placeholders import fill
from infx_actions.dispatch.job.settings import job_settings
from infx_actions.dispatch.names import is_eval
from infx_actions.evals.thresholds import chosen_thresholds
from infx_actions.init.actions_repo import action_named, used_by
from infx_actions.init.copied import WORKFLOW_FOLDER, WORKFLOWS
from infx_actions.matrix.configs.fleet import Fleet
from infx_actions.matrix.configs.model import MatrixJob
from infx_actions.matrix.rows import FIXED, scenario

# What `infx init` writes for you to replace.
_EXAMPLE_LAUNCHER = "runners/launch_example.sh"
_PLACEHOLDERS = {
    "model": r"example/.*",
    "model-prefix": r"my-model",
    "image": r"unknown|example/.*",
    "runner": r"gpu",
}


def checkout_findings(fleet: Fleet, jobs: Sequence[MatrixJob]) -> Iterator[Finding]:
    yield from _workflow_findings(fleet.project)
    yield from _placeholder_findings(fleet)
    yield from _script_findings(fleet, jobs)
    if any(job.row.get("run-eval") for job in jobs):
        try:
            chosen_thresholds(fleet.project, None)
        except InputError as error:
            yield from error.findings


def _workflow_findings(project: Project) -> Iterator[Finding]:
    texts = {name: project.revision.read(f"{WORKFLOW_FOLDER}/{name}") for name in WORKFLOWS}
    sweep = f"{WORKFLOW_FOLDER}/run-sweep.yml"
    if texts["run-sweep.yml"] is None:
        message = "There is no sweep workflow, so only `infx run` can sweep. Run `infx init`."
        yield Finding("no-workflow", "warning", sweep, 1, message)
    elif any(action_named(uses, None) for text in texts.values() for uses in used_by(text or b"")):
        message = (
            "The workflows take their actions from `infx/<name>@v1`, which works only once those "
            "are published. Run `infx init --actions-repo OWNER/REPO` with your own copy."
        )
        yield Finding("placeholder", "error", sweep, 1, message, "actions")


def _placeholder_findings(fleet: Fleet) -> Iterator[Finding]:
    for key, (document, *_) in fleet.sources.items():
        config = document.data[key]
        for field, pattern in _PLACEHOLDERS.items() if isinstance(config, dict) else ():
            if re.fullmatch(pattern, str(config.get(field))):
                message = (
                    f"`{key}` still has the example's {field}, `{config[field]}`, and results will "
                    "be labelled so. Write your own."
                )
                line = document.line([key, field])
                yield Finding("placeholder", "warning", document.file, line, message, key, field)


def _script_findings(fleet: Fleet, jobs: Sequence[MatrixJob]) -> Iterator[Finding]:
    project = fleet.project
    for job in jobs:
        settings, label = job_settings(project.settings, job.row), job.row["runner"]
        commands = {"launcher": settings.launcher, "cleanup": settings.cleanup}
        if scenario(job.row) == FIXED and not is_eval(job.row):
            commands["post-process"] = settings.post_process_all or settings.post_process
        if _EXAMPLE_LAUNCHER in settings.launcher:
            message = (
                "The example's launcher makes its numbers up. For a real one, run `infx init "
                "--launcher vllm` (or `sglang`, or `endpoint`) in a new folder and copy it."
            )
            yield _at_setting(project, "placeholder", "error", "launcher", message)
        fleets = {name.partition("_")[0] for name in fleet.runners.labels.get(label) or [label]}
        for setting, words in commands.items():
            for script in sorted({fill(word, {"fleet": f}) for word in words[:2] for f in fleets}):
                if _is_own_script(script) and project.read(script) is None:
                    message = (
                        f"There is no `{script}`, which jobs will run. Add it, or change "
                        f"`dispatch.{setting}`."
                    )
                    yield _at_setting(project, "missing-script", "error", setting, message)


def _is_own_script(word: str) -> bool:
    return word.endswith((".sh", ".py")) and not word.startswith("/") and "{" not in word


def _at_setting(project: Project, rule: str, level: Level, key: str, message: str) -> Finding:
    document = project.settings.document
    if document is None:
        return Finding(rule, level, "", 0, message, key)
    return Finding(rule, level, SETTINGS_FILE, document.line(["dispatch", key]), message, key)
