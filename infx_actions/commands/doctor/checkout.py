"""What the checkout lacks for a first sweep."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from infx_actions.commands.init.actions_repo import our_path, used_by
from infx_actions.commands.init.copied import WORKFLOW_FOLDER, WORKFLOWS
from infx_actions.commands.init.old_workflows import find_old_workflows, read_workflows
from infx_actions.commands.init.starter import EXAMPLE_LAUNCHER
from infx_actions.commands.init.upgrade import has_copies
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode_leniently
from infx_actions.core.findings import Finding, Level, with_levels
from infx_actions.core.program import program_name
from infx_actions.core.project import Project
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.core.text import listing
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.jobs.inputs.preflight import Preflight, one_of_each_kind
from infx_actions.measurements.evals.thresholds import chosen_thresholds
from infx_actions.planning.advice.recipes import recipe_findings
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.plan.log_change import changelog_path, entries_of

# What `infx init` writes for you to replace.
_PLACEHOLDERS = {
    "model": r"example/.*",
    "model-prefix": r"my-model",
    "image": r"unknown|example/.*",
    "runner": r"gpu",
}


def checkout_findings(fleet: Fleet, jobs: Sequence[MatrixJob]) -> Iterator[Finding]:
    yield from _workflow_findings(fleet.project)
    yield from _changelog_findings(fleet)
    yield from _placeholder_findings(fleet)
    yield from _missing_recipes(fleet, jobs)
    yield from _script_findings(fleet, jobs)
    if any(job.runs_eval for job in jobs):
        try:
            chosen_thresholds(fleet.project, None)
        except InputError as error:
            yield from error.findings


def _workflow_findings(project: Project) -> Iterator[Finding]:
    sweep = f"{WORKFLOW_FOLDER}/run-sweep.yml"
    workflows = read_workflows(project.revision)
    if old := find_old_workflows(project, workflows).moves:
        names = listing((f"`{posixpath.basename(path)}`" for path in old), 3)
        message = (
            f"GitHub still runs the earlier pipeline's {names}. To replace it, run "
            f"`{program_name()} init`."
        )
        yield Finding("no-workflow", "warning", min(old), 1, message, "replaced")
    elif has_copies(workflows):
        message = (
            "The workflows are copies from an earlier release, which no upgrade reaches. Run "
            f"`{program_name()} init --upgrade`."
        )
        yield Finding("no-workflow", "warning", sweep, 1, message, "copies")
    elif "run-sweep.yml" not in workflows:
        message = "There is no sweep workflow, so only `infx run` can sweep. Run `infx init`."
        yield Finding("no-workflow", "warning", sweep, 1, message)
    used = (uses for name in WORKFLOWS for uses in used_by(workflows.get(name, b"")))
    if any(our_path(uses, None) is not None for uses in used):
        message = (
            "The workflows name `infx/...@v1`, which is not on github.com. "
            "Run `infx init --actions-repo OWNER/REPO` with your own copy."
        )
        yield Finding("placeholder", "error", sweep, 1, message, "actions")


def _changelog_findings(fleet: Fleet) -> Iterator[Finding]:
    """Every sweep on GitHub starts by reading it, if there is one or nothing else selects."""
    project = fleet.project
    path = changelog_path(project, None)
    try:
        if (data := project.revision.read(path)) is not None:
            entries_of(parse_yaml(decode_leniently(data), path))
        elif not fleet.settings.sweep_touched:
            raise project.missing(path)
    except InputError as error:
        yield from error.findings


def _missing_recipes(fleet: Fleet, jobs: Sequence[MatrixJob]) -> list[Finding]:
    """Of a recipe's faults, this one stops a sweep however old it is."""
    configs = map(fleet.config, dict.fromkeys(job.config_key for job in jobs))
    findings = (finding for config in configs for finding in recipe_findings(fleet, config))
    missing = (finding for finding in findings if finding.rule == "recipe-missing")
    return with_levels(missing, fleet.project.settings.rule_levels)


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
    """Unlike the check of a change, this asks for a script even where its folder is absent."""
    project, preflight = fleet.project, Preflight(fleet)
    missing: dict[str, str] = {}
    for job in one_of_each_kind(jobs):
        start = preflight.starts.of(job)
        if EXAMPLE_LAUNCHER in start.settings.launcher:
            message = (
                "The example's launcher makes its numbers up. Set `dispatch.launcher` to "
                "`built-in` or to your own, and remove the example's `post-process`."
            )
            yield _at_setting(project, "placeholder", "error", "launcher", message)
        missing |= preflight.missing_commands(start)
    for script, setting in missing.items():
        message = (
            f"There is no `{script}`, which jobs will run. Add it, or change `dispatch.{setting}`."
        )
        yield _at_setting(project, "missing-script", "error", setting, message)
    yield from (finding for finding in preflight.findings(jobs) if finding.cause not in missing)


def _at_setting(project: Project, rule: str, level: Level, key: str, message: str) -> Finding:
    document = project.settings.document
    if document is None:
        return Finding(rule, level, "", 0, message, key)
    return Finding(rule, level, SETTINGS_FILE, document.line(["dispatch", key]), message, key)
