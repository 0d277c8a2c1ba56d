"""`golden-al`: simulated acceptance is for agentic throughput only, and at the table's value."""

import re
from collections.abc import Iterator

from infx_actions.checks.golden.identities import stem_of
from infx_actions.checks.golden.library import Library, Query
from infx_actions.checks.golden.settings import Engine
from infx_actions.checks.golden.tables import GoldenTable
from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import SPECULATION_SETTINGS, LintTarget
from infx_actions.checks.lint.reading.statements import Setting, plain_name, quoted
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing

RULE = "golden-al"
# A launcher's own switch, which has it write the pin and what the pin needs into the recipe.
_LAUNCHER_SWITCH = "synthetic-acceptance"
# A rate may be rounded to two decimals.
_RATE_TOLERANCE = 0.0051
_METHOD_SETTINGS = ("method", "speculative-algo*", "decoding-type")
_DRAFT_MODEL_SETTINGS = ("speculative-config.model", "*draft-model*", "speculative-model*")
_DRAFT_CACHE_SETTINGS = ("speculative-config.kv-cache-dtype", "speculative-draft-kv-cache-dtype")


def golden_al(deployment: LintTarget, library: Library) -> Iterator[Remark]:
    """The rule's remarks on a deployment's simulated acceptance.

    Raises `InputError` if a table that it needs cannot be read.
    """
    pins = _pins(deployment, library)
    if deployment.for_evals or deployment.agentic is False:
        where = "an eval" if deployment.for_evals else "a scenario that is not agentic"
        for setting, _ in pins:
            message = f"{setting} simulates acceptance in {where}, which needs the real one."
            yield setting.finding(RULE, "error", f"{message} Remove it.", "misplaced")
    elif _needs_table(deployment, library):
        # Tokens are accepted where they are decoded, so a prefill worker's pin has no effect.
        pins = [pin for pin in pins if pin[0].role != "prefill"]
        yield from _against_tables(deployment, library, pins)


def has_table(deployment: LintTarget, library: Library) -> bool:
    """Whether the deployment needs a golden table and has one. If it needs none, none is read."""
    needed = _needs_table(deployment, library)
    return needed and bool(library.candidates(_query(deployment, library)))


def _needs_table(deployment: LintTarget, library: Library) -> bool:
    if deployment.for_evals or deployment.agentic is False:
        return False
    return bool(_pins(deployment, library) or (deployment.agentic and deployment.speculative))


def _pins(deployment: LintTarget, library: Library) -> list[tuple[Setting, Engine]]:
    off = deployment.stated(_LAUNCHER_SWITCH) and not deployment.enabled(_LAUNCHER_SWITCH)
    engines = library.settings.all_engines()
    rates = [(s, e) for e in engines if e.rate_pin for s in deployment.enabled(e.rate_pin)]
    return rates + [
        (setting, engine)
        for engine in engines
        for setting in deployment.stated(engine.pin)
        # Zero extra tokens is a real pin where the pin counts one less than the table.
        if setting in deployment.enabled(engine.pin) or (engine.offset and setting.number == 0)
        if (setting.number or 0) >= 0 and not (off and _is_launchers(setting))
    ]


def _is_launchers(setting: Setting) -> bool:
    return setting.written.lower() == "synthetic_acceptance_length" and not setting.parent


def _against_tables(
    deployment: LintTarget, library: Library, pins: list[tuple[Setting, Engine]]
) -> Iterator[Remark]:
    place = (pins[0][0].file, pins[0][0].line) if pins else (deployment.file, deployment.line)
    if not library.files:
        yield Note(RULE, "no-reference", library.absence)
        return
    query = _query(deployment, library)
    if not query.model:
        yield Note(RULE, "unseen", f"The model of `{deployment.name}` is unknown.")
        return
    mode = library.settings.thinking
    tables = [table for table in library.candidates(query) if mode in table.modes]
    if not tables:
        subject = f"`{query.model}`" + (f" with {query.method}" if query.method else "")
        message = f"No golden `{mode}` table is committed for {subject}. Measure and add one."
        yield Finding(RULE, "warning", *place, message, query.model, f"no-table {query.method}")
        return
    lengths = _lengths(deployment, library, query)
    for setting, engine in pins:
        is_rate = plain_name(setting.written) == plain_name(engine.rate_pin)
        if is_rate:
            yield _rate_drift(setting, tables, mode, lengths)
        else:
            yield from _drift(setting, engine, tables, mode, lengths)
        if not _is_launchers(setting):
            yield from _needs(deployment, setting, engine)
    if not pins:
        yield _unpinned(deployment, tables, mode, lengths)


def _unpinned(
    deployment: LintTarget, tables: list[GoldenTable], mode: str, lengths: list[int]
) -> Remark:
    values = _values(tables, mode, lengths)
    drafts = deployment.enabled(*SPECULATION_SETTINGS)
    place = (drafts[0].file, drafts[0].line) if drafts else (deployment.file, deployment.line)
    subject = _names(tables)
    if not values:
        return Finding(
            RULE, "warning", *place, _no_value_message(tables, lengths), subject, f"{lengths}"
        )
    wanted = " or ".join(map(str, sorted(set(values)))) if lengths else "a value"
    if drafts and not deployment.has_recipe:
        # A launcher writes the pin into a recipe, but a script starts the engine itself.
        message = (
            "This script drafts on agentic traces and simulates no acceptance length. "
            f"Pin {wanted} from {_names(tables)}."
        )
        return Finding(RULE, "warning", *place, message, subject, "unpinned")
    text = f"`{deployment.name}` pins no value; its launcher must set {wanted} from"
    return Note(RULE, "unseen", f"{text} {_names(tables)}.")


def _drift(
    setting: Setting, engine: Engine, tables: list[GoldenTable], mode: str, lengths: list[int]
) -> Iterator[Remark]:
    values, number = _values(tables, mode, lengths), setting.number
    at = f"draft length {' or '.join(map(str, lengths))}" if lengths else "any draft length"
    cause = f"drift {values} {lengths}"
    if not setting.is_literal:
        yield _unknown(setting)
    elif not values:
        yield setting.finding(RULE, "error", _no_value_message(tables, lengths), cause)
    elif number is None or not any(engine.agrees(number, value) for value in values):
        wanted = " or ".join(str(engine.pinned(value)) for value in dict.fromkeys(values))
        less = f", which is the acceptance length less {-engine.offset}" if engine.offset else ""
        remedy = f"Set it to {wanted}{less}." if lengths else "Take it from `infx golden lookup`."
        message = f"{setting} is not the value of {_names(tables)} ({mode}) at {at}. {remedy}"
        yield setting.finding(RULE, "error", message, cause)
    elif len(set(values)) == 1:
        yield Note(RULE, "verified", f"{setting} matches {_names(tables)} at {at}.")
    else:
        text = f"{setting} is in {_names(tables)}, but the draft that it runs with is not certain."
        yield Note(RULE, "unseen", text)


def _unknown(setting: Setting) -> Note:
    """The note that a setting's value is known only at launch.

    Without the value, of which only a piece may have been read, such as the `$` of `$(...)`.
    """
    text = f"{quoted(setting.written)} in `{setting.file}` is only known at launch."
    return Note(RULE, "unseen", text)


def _rate_drift(
    setting: Setting, tables: list[GoldenTable], mode: str, lengths: list[int]
) -> Remark:
    """The remark on a pinned acceptance rate, against the golden tables.

    A rate is the share of drafted tokens that are accepted; the target adds one of its own.
    """
    points = [point for table in tables for point in table.modes[mode].items()]
    rates = [(value - 1) / length for length, value in points if length in lengths and length]
    if setting.number is None or not lengths:
        return _unknown(setting)
    if not rates:
        return setting.finding(
            RULE, "error", _no_value_message(tables, lengths), f"drift {lengths}"
        )
    if any(abs(setting.number - rate) <= _RATE_TOLERANCE for rate in rates):
        return Note(RULE, "verified", f"{setting} matches {_names(tables)}.")
    wanted = " or ".join(f"{rate:.4f}" for rate in rates)
    message = f"{setting} is not the rate of {_names(tables)} ({mode}). Set it to {wanted}."
    return setting.finding(RULE, "error", message, f"drift {rates}")


def _needs(deployment: LintTarget, pin: Setting, engine: Engine) -> Iterator[Finding]:
    for name, wanted in engine.needs.items():
        stated = [s for s in deployment.stated(name) if s.role in ("", pin.role)]
        if not any(s.value == wanted or not s.is_literal for s in stated):
            cause = f"has {stated[0]} beside it" if stated else f"lacks `{name}`"
            message = f"{pin} {cause}, so acceptance is not the table's. Set `{name}={wanted}`."
            # The launcher may set what the file leaves out.
            level: Level = "error" if stated else "warning"
            yield pin.finding(RULE, level, message, f"needs {name} {[s.value for s in stated]}")


def _query(deployment: LintTarget, library: Library) -> Query:
    if deployment.job:
        model = deployment.job.model_prefix
    else:
        words = re.split("[/_]", deployment.name.lower())
        model = next(
            (p for w in words for p in (w, w.replace("-", "")) if p in library.prefixes), ""
        )

    def values(*names: str) -> set[str] | None:
        chosen = _decoding(deployment.enabled(*names))
        return {s.value.lower() for s in chosen} if all(s.is_literal for s in chosen) else None

    def only(found: set[str] | None, default: str | None) -> str | None:
        return None if found is None or len(found) > 1 else next(iter(found), default)

    written = values(*_METHOD_SETTINGS) or set()
    method = only({library.settings.method(model, name) for name in written} - {""}, None)
    if not deployment.enabled(*SPECULATION_SETTINGS):
        return Query(model, method, None, None)
    drafts = values(*_DRAFT_MODEL_SETTINGS)
    # Only vLLM states how drafts are sampled and verified; another engine may use either table.
    is_vllm = bool(deployment.enabled("speculative-config*"))
    verify = only(values("rejection-sample-method"), "standard" if is_vllm else None)
    return Query(
        model,
        method,
        only(values("draft-sample-method"), "" if is_vllm else None),
        " ".join(sorted(drafts)) if drafts else None,
        # A simulation takes the verifier's place, and so hides which one it stands for.
        None if verify == "synthetic" else verify,
        only(values(*_DRAFT_CACHE_SETTINGS), ""),
    )


def _lengths(deployment: LintTarget, library: Library, query: Query) -> list[int]:
    """The draft lengths of the workers that decode. None are known if one is not a number."""
    for engine in library.settings.all_engines():
        name, offset = engine.length_setting(query.method or "*")
        if found := deployment.enabled(name):
            numbers = [setting.number for setting in _decoding(found)]
            return [] if None in numbers else sorted({int(n or 0) + offset for n in numbers})
    return []


def _decoding(settings: list[Setting]) -> list[Setting]:
    return [setting for setting in settings if setting.role != "prefill"] or settings


def _values(tables: list[GoldenTable], mode: str, lengths: list[int]) -> list[float]:
    points = (point for table in tables for point in table.modes[mode].items())
    return [value for length, value in points if not lengths or length in lengths]


def _no_value_message(tables: list[GoldenTable], lengths: list[int]) -> str:
    return f"{_names(tables)} has no value at draft length {listing(lengths)}. Use one that it has."


def _names(tables: list[GoldenTable]) -> str:
    return " or ".join(f"`{stem_of(table.file)}`" for table in tables)
