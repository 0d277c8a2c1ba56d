"""The error hierarchy. Each class is one exit code."""

from collections.abc import Iterable

from infx_actions.core.findings import Finding


class InfxError(Exception):
    """Anything we raise on purpose. The message gives the cause, then the remedy."""

    exit_code = 1


class InputError(InfxError):
    """Input that cannot be used, with a finding for each fault."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__("\n".join(map(str, self.findings)))

    @classmethod
    def at(cls, rule: str, file: str, line: int, message: str) -> "InputError":
        return cls([Finding(rule, "error", file, line, message)])


class UsageError(InfxError):
    """Arguments that are missing or make no sense together."""

    exit_code = 2


class OutsideError(InfxError):
    """Git, the network or the disk failed us."""

    exit_code = 3
