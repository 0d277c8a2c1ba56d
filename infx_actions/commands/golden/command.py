"""`infx golden`."""

from typing import Any

import click

from infx_actions.checks.golden.identities import stem_of
from infx_actions.checks.golden.library import GoldenLength, Library, Query
from infx_actions.checks.golden.settings import Engine
from infx_actions.commands.console.options import Group, format_option, stacked
from infx_actions.commands.console.output import emit, print_text, report, table
from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.text import listing

_query_options = stacked(
    click.option("--model", required=True, help="A model prefix, or the name in the table file."),
    click.option("--draft-length", required=True, type=click.IntRange(min=1), help="Draft tokens."),
    click.option("--thinking", type=click.Choice(["on", "off"]), help="Default: the setting."),
    click.option("--method", help="Such as mtp or dspark. Needed if the model has several."),
    click.option("--draft-sample", default="", help="Such as probabilistic."),
    click.option("--draft-model", default="", help="Its name, if drafts have their own tables."),
    click.option("--verify", default="", help="The rejection method, if tables differ by it."),
    click.option("--draft-kv-cache-dtype", default="", help="Such as fp8, likewise."),
    click.option("--engine", help="A framework such as vllm or dynamo-trt, to speak in its terms."),
)


@click.group("golden", cls=Group)
def command() -> None:
    """Look up and check golden acceptance lengths."""


@command.command()
@_query_options
@click.option("--value", "value_only", is_flag=True, help="Print only the number to pin.")
@format_option
def lookup(value_only: bool, output_format: str, **given: Any) -> None:
    """The acceptance length for a model, thinking mode and draft length."""
    answer, engine = _answer(**given)
    value = engine.pinned(answer.acceptance) if engine else answer.acceptance
    if value_only:
        print_text(str(value))
        return
    pin = {engine.pin: str(value), **engine.needs} if engine else {}
    data = {
        "acceptance-length": answer.acceptance,
        "curve": answer.table.file,
        "mode": answer.mode,
        "draft-length": answer.draft_length,
        "pin": pin,
    }
    lines = [f"{answer.acceptance} ({_origin(answer)})", *(f"{k}={v}" for k, v in pin.items())]
    emit(output_format, data, lambda: "\n".join(lines))


@command.command()
@_query_options
@click.option("--pinned", required=True, type=float, help="The value that the engine is given.")
@format_option
def check(pinned: float, output_format: str, **given: Any) -> int:
    """Fail if a pinned value has drifted from the table."""
    answer, engine = _answer(**given)
    engine = engine or Engine("", "The acceptance length", 0, {}, {})
    message = (
        f"{engine.pin} is {pinned}, which is not the golden value ({_origin(answer)}). "
        f"Set it to {engine.pinned(answer.acceptance)}."
    )
    drift = Finding("golden-al", "error", "", 0, message)
    agrees = engine.agrees(pinned, answer.acceptance)
    return report("Golden acceptance length", [] if agrees else [drift], output_format)


@command.command("list")
@format_option
def list_tables(output_format: str) -> None:
    """Every table. Fails if one cannot be read."""
    library = Library(local_project())
    if not library.files:
        raise InfxError(library.absence)
    rows: list[dict[str, Any]] = []
    faults: list[Finding] = []
    for path, identity in library.identities.items():
        try:
            golden = library.table(path)
        except InputError as error:
            faults += error.findings
            continue
        about = {"curve": path, "prefixes": identity.prefixes, "method": identity.method}
        rows += [about | {"mode": mode, "values": values} for mode, values in golden.modes.items()]
    if faults:
        raise InputError(faults)
    cells = [
        (stem_of(row["curve"]), row["mode"], " ".join(f"{n}:{v}" for n, v in row["values"].items()))
        for row in rows
    ]
    emit(output_format, rows, lambda: table(["Table", "Mode", "Draft length:value"], cells))


def _answer(
    model: str,
    draft_length: int,
    thinking: str | None,
    method: str | None,
    draft_sample: str,
    draft_model: str,
    verify: str,
    draft_kv_cache_dtype: str,
    engine: str | None,
) -> tuple[GoldenLength, Engine | None]:
    library = Library(local_project())
    found = library.settings.engine(engine) if engine else None
    if engine and not found:
        known = listing(library.settings.engines)
        raise UsageError(f"`{engine}` runs none of {known}. Add it to `golden.engines`.")
    traits = (draft_sample, draft_model, verify, draft_kv_cache_dtype)
    query = Query(model, method or None, *map(str.lower, traits))
    mode = f"thinking_{thinking}" if thinking else library.settings.thinking
    return library.lookup(query, mode, draft_length), found


def _origin(answer: GoldenLength) -> str:
    return f"{answer.table.file}, {answer.mode}, draft length {answer.draft_length}"
