"""`infx matrix`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import (
    Decorator,
    Group,
    base_ref_option,
    format_option,
    head_ref_option,
    stacked,
)
from infx_actions.commands.console.output import emit, report, table, warn
from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import with_levels
from infx_actions.core.project import find_root, local_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.planning import tables
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.configs.size import require_few_enough_rows
from infx_actions.planning.expansion import sweep
from infx_actions.planning.expansion.expand import Filters
from infx_actions.planning.workloads import DEFAULT_SCENARIOS, SCENARIOS, length_name

Options = dict[str, Any]

_SIZE = click.IntRange(min=1)
# Of the flags that are given, the first counts.
_EVAL_FLAGS: dict[str, sweep.EvalMode] = {
    "smoke": "smoke",
    "no-evals": "none",
    "all-evals": "all",
    "evals-only": "only",
}


def _length_names(_c: click.Context, _o: click.Parameter, names: tuple[str, ...]) -> list[str]:
    spelled = []
    for name in names:
        if not (match := re.fullmatch(r"(\d{1,6})k(\d{1,6})k|(\d{1,9})_(\d{1,9})", name)):
            raise click.BadParameter(f"`{name}` is no pair of lengths. Write 8k1k, or 8192_1024.")
        unit = 1024 if match[1] else 1
        spelled.append(length_name(*(int(size) * unit for size in match.groups() if size)))
    return spelled


def complete_key(_context: click.Context, _option: click.Parameter, start: str) -> list[str]:
    """Shell completion for config keys."""
    try:
        return [key for key in Fleet(local_project()).keys if key.startswith(start)]
    except InputError:
        return []


_file_options = stacked(
    click.option("--config-files", multiple=True, help="Default: configs/*-master.yaml."),
    click.option("--runner-config", help="Default: configs/runners.yaml."),
    format_option,
)
_row_options = stacked(
    click.option("--no-evals", is_flag=True, help="Mark no row for an eval."),
    click.option("--evals-only", is_flag=True, help="Keep only the rows chosen for evals."),
    click.option("--all-evals", is_flag=True, help="Take every row that can be an eval."),
    click.option("--trim-conc", is_flag=True, help="Keep each deployment's lowest concurrency."),
    click.option("--smoke", is_flag=True, help="The trimmed sweep, then its evals as jobs."),
    click.option("--scenario-type", multiple=True, type=click.Choice(SCENARIOS)),
    click.option("--seq-lens", multiple=True, callback=_length_names, help="Such as 8k1k."),
)
_sweep_options = stacked(
    _row_options,
    click.option("--runner-node-filter", help="Repeat rows on each runner whose name holds this."),
    _file_options,
)
_config_filters = stacked(
    click.option("--model-prefix", multiple=True, help="Keep config keys that start with one."),
    click.option("--precision", multiple=True),
    click.option("--framework", multiple=True),
    click.option("--runner-type", multiple=True, help="Keep configs with one of these runners."),
    click.option("--single-node", is_flag=True),
    click.option("--multi-node", is_flag=True),
)
_bounds = stacked(
    click.option("--min-conc", type=_SIZE),
    click.option("--max-conc", type=_SIZE),
    click.option("--max-tp", type=_SIZE, help="Drop single-node fixed-length items above this."),
    click.option("--max-ep", type=_SIZE, help="Lower the ep of such items to this."),
)
_row_filters = stacked(
    click.option("--conc", multiple=True, type=_SIZE, help="Keep only these concurrencies."),
    click.option("--exp-names", multiple=True, help="Keep only the rows with these names."),
)


def _keys_option(required: bool) -> Decorator:
    return click.option(
        "--config-keys",
        multiple=True,
        required=required,
        shell_complete=complete_key,
        help="Keys; * and ? match.",
    )


# The filters of `full-sweep` and `test-config` together, for `selected_jobs`.
selection_options = stacked(
    _keys_option(required=False), _config_filters, _bounds, _row_filters, _row_options
)


@click.group("matrix", cls=Group, invoke_without_command=True)
@click.option("--format", "output_format", type=click.Choice(["table", "json"]), default="table")
@click.pass_context
def command(context: click.Context, output_format: str) -> None:
    """Expand configs into jobs. With no command, show this repository's whole sweep."""
    if context.invoked_subcommand is not None:
        return
    fleet = Fleet(local_project())
    if not (fleet.runners.document and fleet.documents):
        fleet.require_readable()
    require_few_enough_rows(fleet, fleet.keys, DEFAULT_SCENARIOS)
    faults = [*fleet.file_faults, *(f for key in fleet.keys for f in fleet.config(key).faults)]
    sound = [key for key in fleet.keys if not fleet.config(key).faults]
    if faults and not sound:
        raise InputError(faults)
    _print(sweep.build_sweep(fleet, sound, sweep.SweepRequest()), output_format)
    # Last, so that a long table does not push them off the screen.
    if faults:
        raise InputError(faults)


@command.command("full-sweep")
@_config_filters
@click.option("--step-size", type=click.IntRange(min=2), default=2, help="A range's factor.")
@_bounds
@_sweep_options
def full_sweep(**options: Any) -> None:
    """Every config that passes the filters."""
    _print(_sweep(options), options["output_format"])


@command.command("test-config")
@_keys_option(required=True)
@_row_filters
@_sweep_options
def test_config(**options: Any) -> None:
    """The named configs."""
    _print(_sweep(options), options["output_format"])


@command.command("explain")
@click.argument("key", shell_complete=complete_key)
@_file_options
def explain_config(key: str, **options: Any) -> None:
    """One config's DRAM arithmetic, and why each eval was or was not chosen."""
    from infx_actions.planning.explain import explain, explanation_text

    fleet = _fleet(options)
    key, *others = sweep.keys_named(fleet, [key])
    if others:
        raise UsageError(f"The pattern matches {len(others) + 1} configs. Name one, like `{key}`.")
    explained = explain(fleet, key)
    emit(options["output_format"], explained, lambda: explanation_text(explained))


@command.command("check")
@click.option(
    "--config-keys",
    multiple=True,
    shell_complete=complete_key,
    help="Keys; * and ? match. Default: all.",
)
@_file_options
def check_configs(config_keys: Sequence[str], **options: Any) -> int:
    """Report the faults of configs, runners and recipes, changed or not."""
    from infx_actions.planning.advice.configs import fleet_findings

    try:
        fleet = _fleet(options)
        findings = fleet_findings(fleet, sweep.keys_named(fleet, config_keys) or fleet.keys)
        findings = with_levels(findings, fleet.project.settings.rule_levels)
    except InputError as error:
        findings = list(error.findings)
    return report("Configs", findings, options["output_format"])


@command.command("diff")
@base_ref_option
@head_ref_option
@format_option
def diff_configs(base_ref: str | None, head_ref: str | None, output_format: str) -> int:
    """The points that a change adds, removes and alters."""
    from infx_actions.core.change import open_change
    from infx_actions.planning.diff.comparison import Comparison
    from infx_actions.planning.diff.diff import diffs
    from infx_actions.planning.diff.views import diff_json, diff_text

    comparison = Comparison(open_change(find_root(), base_ref, head_ref))
    comparison.head.require_readable()
    found = diffs(comparison)
    refs = {"base-ref": comparison.change.base_ref, "head-ref": comparison.change.head_ref}
    faults = comparison.edit_faults()
    text = "Broken configs cannot be compared." if faults and not found else diff_text(found)
    emit(output_format, refs | {"configs": diff_json(found)}, lambda: text)
    warn("Configs", [*faults, *comparison.inherited_faults()])
    return 1 if faults else 0


def jobs_for_arguments(words: Sequence[str]) -> list[MatrixJob]:
    """The rows, with fingerprints, of `full-sweep ...` or `test-config ...`."""
    chosen = {"full-sweep": full_sweep, "test-config": test_config}.get(words[0] if words else "")
    if chosen is None:
        raise UsageError("The matrix arguments must start with `full-sweep` or `test-config`.")
    with chosen.make_context(words[0], list(words[1:]), help_option_names=[]) as context:
        return selected_jobs(context.params)


def selected_jobs(options: Options) -> list[MatrixJob]:
    """The rows, with fingerprints, that these options select."""
    result = _sweep(options, fingerprints=True)
    warn("Configs", result.findings)
    return result.jobs


def _fleet(options: Options) -> Fleet:
    project = local_project()
    assert isinstance(project.revision, WorkingTree)
    root = project.revision.root

    def in_repository(given: str) -> str:
        path = Path(given if os.path.exists(given) else root / project.path(given)).resolve()
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    files = list(dict.fromkeys(map(in_repository, options.get("config_files") or ())))
    runners = options.get("runner_config")
    if files and not runners and not project.revision.exists(project.path(project.layout.runners)):
        runners = str((root / files[0]).with_name("runners.yaml"))
    return Fleet(project, files, in_repository(runners) if runners else "").require_readable()


def _eval_mode(options: Options) -> sweep.EvalMode:
    given = [flag for flag in _EVAL_FLAGS if options[flag.replace("-", "_")]]
    if options["smoke"] and options["trim_conc"]:
        given.append("trim-conc")
    if len(given) > 1 and given[0] in ("smoke", "no-evals"):
        raise UsageError(f"--{given[0]} and --{given[1]} exclude each other. Give one.")
    return _EVAL_FLAGS[given[0]] if given else "default"


def _sweep(options: Options, fingerprints: bool = False) -> sweep.MatrixSweep:
    bounds = {name: options[name] for name in Filters._fields if name in options}
    scenarios = options["scenario_type"] or DEFAULT_SCENARIOS
    filters = Filters(scenarios, only_conc=options.get("conc", ()), **bounds)
    if filters.min_conc and filters.max_conc and filters.min_conc > filters.max_conc:
        raise UsageError("--min-conc is above --max-conc. Swap them.")
    by_name = bool(options.get("config_keys"))
    request = sweep.SweepRequest(
        filters,
        _eval_mode(options),
        options["trim_conc"],
        options.get("runner_node_filter") or "",
        by_name,
        options.get("exp_names", ()),
        fingerprints,
    )
    fleet = _fleet(options)
    fields = {name: options.get(name, ()) for name in ("precision", "framework")}
    fields["runner"] = options.get("runner_type", ())
    misspelt = [f for field in fields for f in sweep.unmatched_values(fleet, field, fields[field])]
    if options.get("single_node") != options.get("multi_node"):
        fields["multinode"] = [options["multi_node"]]
    keys = sweep.keys_with(fleet, options.get("model_prefix", ()), fields)
    if by_name:
        passing = set(keys)
        keys = [key for key in sweep.keys_named(fleet, options["config_keys"]) if key in passing]
    result = sweep.build_sweep(fleet, keys, request)
    return sweep.MatrixSweep(result.jobs, misspelt + result.findings)


def _print(result: sweep.MatrixSweep, output_format: str) -> None:
    jobs = result.jobs
    warn("Configs", result.findings)
    emit(
        output_format,
        [job.row for job in jobs],
        lambda: f"{table(*tables.sweep_table(jobs))}\n\n{tables.totals(jobs)}",
    )
