"""`infx run --url`: its options, and the temporary project that they describe."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import click
import yaml

from infx_actions.commands.console.options import stacked
from infx_actions.commands.console.output import say
from infx_actions.commands.console.result_options import goal_option, price_option
from infx_actions.core.errors import OutsideError, UsageError
from infx_actions.core.files import write_bytes
from infx_actions.core.project import Project
from infx_actions.core.text import listing
from infx_actions.jobs.dispatch.manual import as_planned, plan_without_entries
from infx_actions.jobs.serving.aiperf import find_aiperf
from infx_actions.jobs.serving.endpoint import KEY_VARIABLE, Endpoint, NotAnswering
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import expand
from infx_actions.planning.goals import parse_goals
from infx_actions.planning.job import Job
from infx_actions.planning.params import CLIENT_PARAMS, PROMPTS, REQUEST_RATE, TRACE
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.serving import server_root, url_fault
from infx_actions.planning.workloads import FIXED, LENGTH_NAMES

CONFIG_KEY = "endpoint"
_LENGTHS = (1024, 256)
_CONCURRENCIES = (1, 4, 16)
# With a goal and no --conc.
_SEARCH = {"start": 1, "end": 256}
# At a request rate, the most requests that may be in flight.
_RATE_CEILING = 1024
_SIZE = click.IntRange(min=1)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OWN_OPTIONS = (
    "url",
    "model",
    "isl",
    "osl",
    "gpus",
    "goal",
    "dollars_per_gpu_hour",
    *(p.replace("-", "_") for p in CLIENT_PARAMS),
)
# Options that otherwise select configs. Here each states what they would select by.
_LABELS = ("model_prefix", "framework", "precision", "runner_type")
_STATING = (*_LABELS, "conc", "seq_lens", "no_evals")

url_options = stacked(
    click.option("--url", help="Measure this running server, with no config. So do the next ones."),
    click.option("--model", help="Default: the one that the server lists."),
    click.option("--isl", type=_SIZE, help=f"Tokens in a prompt. Default: {_LENGTHS[0]}."),
    click.option("--osl", type=_SIZE, help=f"Tokens in an answer. Default: {_LENGTHS[1]}."),
    click.option("--gpus", type=_SIZE, help="The server's GPUs, for figures per GPU. Default: 1."),
    click.option("--requests-per-user", type=_SIZE, help="Default: 10."),
    click.option("--request-rate", multiple=True, type=float, help="Requests a second, to try."),
    click.option("--shared-prefix", type=_SIZE, help="Tokens that all prompts start with."),
    click.option("--prompts", type=_FILE, help="Your own prompts, as JSON lines with `text`."),
    click.option("--trace", type=_FILE, help="Lengths and shared blocks, as a Mooncake trace."),
    goal_option,
    price_option,
)


def take_url_options(selection: dict[str, Any]) -> dict[str, Any]:
    """Removes this module's options from `selection`, and returns those that were given."""
    taken = {name: selection.pop(name) for name in _OWN_OPTIONS}
    given = {name: value for name, value in taken.items() if value not in (None, ())}
    if given and "url" not in given:
        raise UsageError(f"{_flag(next(iter(given)))} needs --url. Otherwise the config says it.")
    return given


@contextlib.contextmanager
def url_project(options: Mapping[str, Any], selection: Mapping[str, Any]) -> Iterator[Path]:
    """The root of a project whose one config is the server at `--url`."""
    for name, value in selection.items():
        if value and name not in _STATING:
            raise UsageError(f"{_flag(name)} selects among configs, and --url has none. Drop one.")
        if name in _LABELS and len(value) > 1:
            raise UsageError(f"With --url, {_flag(name)} labels the results. Give one value.")
    config = _config(options, selection)
    runners: dict[str, Any] = {"labels": {config["runner"]: ["local_0"]}}
    if price := options.get("dollars_per_gpu_hour"):
        runners["hardware"] = {config["runner"]: {"dollars-per-gpu-hour": price}}
    files = {
        "infx.yaml": {"profile": "plain", "history": {"enabled": False}},
        "configs/runners.yaml": runners,
        "configs/url-master.yaml": {CONFIG_KEY: config},
    }
    with tempfile.TemporaryDirectory(prefix="infx-url-") as folder:
        root = Path(folder).resolve()
        for name, content in files.items():
            write_bytes(root / name, yaml.safe_dump(content).encode())
        for name in (PROMPTS, TRACE):
            if name in options:
                shutil.copyfile(options[name], root / config["params"][name][0])
        yield root


def url_plan(project: Project) -> tuple[PlanJson, Sequence[Job]]:
    config = Fleet(project).config(CONFIG_KEY)
    if config.faults:
        raise UsageError(" ".join(fault.message for fault in config.faults))
    jobs = as_planned(expand([config]))
    return plan_without_entries(jobs, ""), jobs


def _config(options: Mapping[str, Any], selection: Mapping[str, Any]) -> dict[str, Any]:
    url = options["url"] if "://" in options["url"] else f"http://{options['url']}"
    if fault := url_fault(url):
        raise UsageError(f"--url {fault}")
    goals = list(map(str, parse_goals(options.get("goal", ()))))
    find_aiperf(os.environ)
    model, context = _served_model(server_root(url), options.get("model"))
    params, lengths = _params(options), _lengths(options, selection, context)
    usual = [_RATE_CEILING] if REQUEST_RATE in params else _CONCURRENCIES
    item = {"tp": options.get("gpus", 1), "conc-list": sorted(set(selection["conc"] or usual))}
    if goals:
        item["goals"] = goals
    if goals and not selection["conc"] and REQUEST_RATE not in params:
        del item["conc-list"]
        item["conc-search"] = _SEARCH
    short_name = re.sub(r"[^\w.]+", "-", model.rstrip("/").rpartition("/")[2], flags=re.ASCII)
    labels = {name: next(iter(selection[name]), "") for name in _LABELS}
    shown = listing(f"{isl:,} tokens in and {osl:,} out" for isl, osl in lengths)
    say(f"Measuring `{model}` at {server_root(url)}, with {shown}.")
    return {
        "url": url,
        "model": model,
        "model-prefix": labels["model_prefix"] or short_name.strip("-.").lower() or "model",
        "image": "unknown",
        "framework": labels["framework"] or "endpoint",
        "precision": labels["precision"] or "unknown",
        "runner": labels["runner_type"] or "gpu",
        "multinode": False,
        **({"params": params} if params else {}),
        "scenarios": {
            FIXED: [{"isl": i, "osl": o, "search-space": [deepcopy(item)]} for i, o in lengths]
        },
    }


def _served_model(url: str, wanted: str | None) -> tuple[str, int | None]:
    """Its name, and the tokens of its context if the server states them."""
    try:
        listed = Endpoint(url, key=os.environ.get(KEY_VARIABLE, "")).models()
    except NotAnswering as error:
        raise OutsideError(f"{error} Start the server, or correct --url.") from None
    if wanted and (wanted in listed or not listed):
        return wanted, listed.get(wanted)
    if len(listed) == 1 and not wanted:
        return listed.popitem()
    if not listed:
        raise UsageError(
            f"{url}/v1/models lists no model. Correct --url, or name the model with --model."
        )
    names = listing(f"`{name}`" for name in listed)
    raise UsageError(f"The server lists {names}. Name the one to measure with --model.")


def _params(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    params: dict[str, list[Any]] = {}
    for name in CLIENT_PARAMS:
        value = options.get(name.replace("-", "_"))
        if isinstance(value, tuple):
            params[name] = sorted(set(value))
        elif value:
            params[name] = [value.name if isinstance(value, Path) else value]
    return params


def _lengths(
    options: Mapping[str, Any], selection: Mapping[str, Any], context: int | None
) -> list[tuple[int, int]]:
    if names := dict.fromkeys(selection["seq_lens"]):
        if "isl" in options or "osl" in options:
            raise UsageError("Give either --seq-lens, or --isl and --osl.")
        spelled = {name: f"{isl}_{osl}" for (isl, osl), name in LENGTH_NAMES.items()}
        pairs = (spelled.get(name, name).partition("_") for name in names)
        return [(int(isl), int(osl)) for isl, _, osl in pairs]
    isl, osl = _LENGTHS
    while context and isl + osl >= context and osl > 1:
        isl, osl = isl // 2, osl // 2
    return [(options.get("isl", isl), options.get("osl", osl))]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
