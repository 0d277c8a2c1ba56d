"""The gate's answer, and its form as a file."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.schemas import check_shape
from infx_actions.planning.gate.labels import SweepKind


@dataclass(frozen=True, slots=True)
class ManualOptions:
    """The inputs of a manual run that reach its jobs."""

    test_name: str = ""
    duration_override: int | None = None
    require_power: bool = False
    power_producer_sha: str = ""
    eval_limit: str = ""
    swebench_gen_mode: str = ""

    @property
    def alter_rows(self) -> bool:
        return bool(self.duration_override or self.require_power)


@dataclass(frozen=True, slots=True)
class Decision:
    """Whether an event starts a sweep, and of what kind.

    schemas/decision.schema.json describes each field.
    """

    sweep: bool
    reason: str
    kind: SweepKind = SweepKind()  # noqa: RUF009 (it is frozen)
    validate: bool = False
    ignored: bool = False
    refused: bool = False
    event: str = ""
    labels: tuple[str, ...] = ()
    pr_number: int | None = None
    head_sha: str = ""
    base_sha: str = ""
    checkout_sha: str = ""
    matrix_arguments: str = ""
    reused_run_id: int | None = None
    options: ManualOptions = ManualOptions()

    @property
    def lint(self) -> bool:
        """Whether the run must lint the change.

        An approved fork is swept by a dispatched run, which must meet the rules too.
        """
        return self.pr_number is not None and (self.validate or self.sweep)

    def skipped(self, reason: str) -> "Decision":
        return replace(self, sweep=False, reason=reason, kind=SweepKind())

    def replaced_by(self, run_id: int | None) -> "Decision":
        """The decision once an earlier run is known to stand in for the sweep."""
        if not (run_id and self.sweep):
            return self
        reason = f"Run {run_id} is reused in place of this sweep."
        return replace(self.skipped(reason), reused_run_id=run_id)

    def to_json(self) -> dict[str, Any]:
        values: dict[str, Any] = asdict(self) | {"labels": list(self.labels), "lint": self.lint}
        kind, options = values.pop("kind"), values.pop("options")
        given = {name: value for name, value in options.items() if value}
        values = {"sweep": self.sweep, **kind, **values, **given}
        return {name.replace("_", "-"): value for name, value in values.items()}


def parse_decision(data: bytes, name: str) -> Decision:
    written = parse_json(data, name)
    check_shape("decision", written, name, "A decision is the output of `infx gate`.")
    values = {key.replace("-", "_"): value for key, value in written.items()}
    values["labels"] = tuple(values.get("labels", ()))

    def known(cls: Any) -> dict[str, Any]:
        return {f.name: values[f.name] for f in fields(cls) if f.name in values}

    values["kind"] = SweepKind(**known(SweepKind))
    values["options"] = ManualOptions(**known(ManualOptions))
    return Decision(**known(Decision))


def read_decision(path: Path) -> Decision:
    return parse_decision(read_bytes(path), str(path))
