"""A reason why a result does not count."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Defect:
    """One reason why a result does not count."""

    cause: str
    sentence: str
    # What its job is told to do about it.
    remedy: str = "Read the launcher's output and the server logs."


def sentences(defects: Iterable[Defect]) -> str:
    return " ".join(defect.sentence for defect in defects)
