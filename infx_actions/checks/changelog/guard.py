"""What every rewrite of the changelog ends in: verified bytes, or a refusal."""

from typing import Any, NamedTuple

from infx_actions.core.errors import InputError
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.plan.log_change import entries_of


class Repaired(NamedTuple):
    data: bytes
    # What was done, a sentence each.
    notes: list[str]


def refusal(path: str, index: int, cause: str) -> InputError:
    return InputError.at("unrepairable", path, index + 1, f"{cause} Nothing was changed.")


def verify(data: bytes, expected: list[Any], path: str) -> None:
    """The last guard: the new bytes must hold exactly the entries that they should."""
    try:
        if entries_of(load_yaml(data, path)) == expected:
            return
    except InputError:
        pass
    raise refusal(path, 0, "The entries would read differently once moved. Edit the file by hand.")
