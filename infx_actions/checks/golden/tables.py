"""One table file: acceptance length by thinking mode and draft length."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.errors import InputError
from infx_actions.core.schemas import validated
from infx_actions.core.yaml_loader import load_yaml

# Beside its model, a table may say which run measured it, and with what settings.
_PROVENANCE = ("source_run", "collection")


@dataclass(frozen=True, slots=True)
class GoldenTable:
    file: str
    model: str
    # By `thinking_on` or `thinking_off`, then by draft length.
    modes: Mapping[str, Mapping[int, float]]

    def at(self, mode: str, draft_length: int) -> float | None:
        return self.modes.get(mode, {}).get(draft_length)


def parse_table(data: bytes, file: str) -> GoldenTable:
    document = load_yaml(data, file)
    written = validated("golden-curve", document)
    models = [key for key in written if key not in _PROVENANCE]
    if len(models) != 1:
        message = f"A table holds one model, and this has {len(models)}. Give each its own file."
        raise InputError([document.finding("schema", models[1:2], message)])
    model, modes = models[0], written[models[0]]
    faults = [
        document.finding(
            "schema",
            (model, mode, length),
            f"{value} cannot be accepted from {length} draft tokens. "
            f"Write a number from 1 to {int(length) + 1}.",
        )
        for mode, points in modes.items()
        for length, value in points.items()
        if not 1 <= value <= int(length) + 1
    ]
    if faults:
        raise InputError(faults)
    return GoldenTable(
        file,
        model,
        {mode: {int(n): float(v) for n, v in points.items()} for mode, points in modes.items()},
    )
