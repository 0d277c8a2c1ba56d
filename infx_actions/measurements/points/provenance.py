"""When, from which commit, and on which machine and devices a row was measured."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from infx_actions.core.text import shorten
from infx_actions.measurements.points.values import flag, text, whole

PROVENANCE = "provenance"
# A server or an artifact may say anything, and every row and report repeats it.
TEXT_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Devices:
    """The GPUs of one model that a job could use."""

    # As the vendor's tool names it, such as `NVIDIA H100 80GB HBM3`.
    model: str
    count: int | None = None
    memory_mib: int | None = None
    driver: str = ""

    @classmethod
    def stated(cls, raw: dict[str, Any]) -> "Devices":
        count, memory = whole(raw.get("count")), whole(raw.get("memory_mib"))
        return cls(_line(raw.get("model")), count, memory, _line(raw.get("driver")))

    def __str__(self) -> str:
        name = f"{self.count} x {self.model}" if self.count else self.model
        return f"{name} (driver {self.driver})" if self.driver else name


@dataclass(frozen=True, slots=True)
class Provenance:
    """A row's `provenance`. What is not known is empty. It is no part of a point's identity."""

    # When the job ended, such as `2026-11-02T12:00:00Z`.
    time: str = ""
    commit: str = ""
    # Whether the files differed from the commit's.
    dirty: bool | None = None
    host: str = ""
    runner: str = ""
    devices: tuple[Devices, ...] = ()
    image_digest: str = ""
    engine_version: str = ""
    # The key of the config that the job came from.
    config: str = ""

    @classmethod
    def stated(cls, raw: object) -> "Provenance":
        """Reads the value of a row's `provenance`, which older rows and other tools' rows lack."""
        if not isinstance(raw, dict):
            return cls()
        listed = raw["devices"] if isinstance(raw.get("devices"), list) else []
        devices = (Devices.stated(each) for each in listed if isinstance(each, dict))
        return cls(
            time=_line(raw.get("time")),
            commit=_line(raw.get("commit")),
            dirty=flag(raw.get("dirty")),
            host=_line(raw.get("host")),
            runner=_line(raw.get("runner")),
            devices=tuple(each for each in devices if each.model),
            image_digest=_line(raw.get("image_digest")),
            engine_version=_line(raw.get("engine_version")),
            config=_line(raw.get("config")),
        )

    def to_json(self) -> dict[str, Any]:
        devices = [_known(asdict(each).items()) for each in self.devices]
        return _known((asdict(self) | {"devices": devices}).items())

    @property
    def gpu_model(self) -> str:
        """The model of its GPUs, or several joined by `+`. Empty if it is not known."""
        return " + ".join(sorted({each.model for each in self.devices}))

    def has_other_gpu_than(self, other: "Provenance") -> bool:
        """Whether both name their GPUs, and the models differ."""
        return bool(self.gpu_model and other.gpu_model) and self.gpu_model != other.gpu_model


def _line(value: object) -> str:
    return shorten(" ".join(text(value).split()), TEXT_LENGTH)


def _known(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value not in (None, "", [])}
