"""What a row says of the search that measured it."""

from dataclasses import dataclass
from typing import Any

from infx_actions.core.document import dig
from infx_actions.measurements.points.values import whole

PROBE_KEY = "conc_search"


@dataclass(frozen=True, slots=True)
class Probe:
    """A row's `conc_search`."""

    # The search's range. Its job stands in the plan at `end`.
    start: int
    end: int
    # Its place in the search, from 1.
    number: int
    # Whether the search came to its end. Without that, its rows do not show the capacity.
    finished: bool
    # The concurrencies that were tried and gave no measurement.
    failed: tuple[int, ...] = ()

    @classmethod
    def stated(cls, raw: object) -> "Probe | None":
        start, end, number = (whole(dig(raw, key)) for key in ("start", "end", "probe"))
        if not (start and end):
            return None
        listed = dig(raw, "failed")
        failed = tuple(filter(None, map(whole, listed))) if isinstance(listed, list) else ()
        return cls(start, end, number or 1, dig(raw, "finished") is True, failed)

    def to_json(self) -> dict[str, Any]:
        place = {"start": self.start, "end": self.end, "probe": self.number}
        return place | {"finished": self.finished, "failed": list(self.failed)}
