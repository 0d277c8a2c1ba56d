"""Speaking to the Actions runner: annotations, step outputs and the step summary."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding
from infx_actions.core.text import fit_markdown

ANNOTATIONS_PER_LEVEL = 10
SUMMARY_BYTES = 1024 * 1024
# A job's outputs may hold 1 MB, counted as UTF-16.
OUTPUT_CHARACTERS = 500_000


def inert(text: str) -> str:
    """Text that the runner cannot take for a command, and a terminal not for an escape."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: f"\\x{ord(m[0]):02x}", text)
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")


@dataclass(frozen=True, slots=True)
class Runner:
    """The Actions runner of this step. Outside Actions every method does nothing."""

    active: bool
    output_file: str
    summary_file: str

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> "Runner":
        return cls(
            environ.get("GITHUB_ACTIONS") == "true",
            environ.get("GITHUB_OUTPUT", ""),
            environ.get("GITHUB_STEP_SUMMARY", ""),
        )

    def annotations(self, findings: Iterable[Finding]) -> Iterator[str]:
        """The log lines that make annotations. GitHub shows only ten of each level."""
        shown: Counter[str] = Counter()
        for finding in findings if self.active else ():
            shown[finding.level] += 1
            if shown[finding.level] <= ANNOTATIONS_PER_LEVEL:
                place = (
                    f"file={_property(finding.file)},line={finding.line}," if finding.file else ""
                )
                command = f"{finding.level} {place}title={_property(finding.rule)}"
                yield f"::{command}::{_data(finding.message)}"

    def masks(self, secrets: Iterable[str]) -> Iterator[str]:
        """The log lines that make the runner hide each line of these secrets from then on."""
        for secret in secrets if self.active else ():
            for line in filter(str.strip, secret.splitlines()):
                yield f"::add-mask::{line.replace('%', '%25')}"

    def set_outputs(self, outputs: Mapping[str, object]) -> None:
        """Set the step's outputs: text as it is, None as empty, and all else as compact JSON."""
        if not self.output_file:
            return
        texts = {name: _output_text(value) for name, value in outputs.items()}
        if sum(map(len, texts.values())) > OUTPUT_CHARACTERS:
            raise InfxError("The step's outputs exceed GitHub's limit. Pass the data as a file.")
        with open(self.output_file, "a", encoding="utf-8", errors="replace") as file:
            for name, text in texts.items():
                if "\n" in text or "\r" in text:
                    fence = f"infx-{os.urandom(16).hex()}"
                    file.write(f"{name}<<{fence}\n{text}\n{fence}\n")
                else:
                    file.write(f"{name}={text}\n")

    def add_summary(self, markdown: str) -> None:
        """Append to the step summary as much as still fits."""
        if not self.summary_file:
            return
        path = Path(self.summary_file)
        room = SUMMARY_BYTES - (path.stat().st_size if path.exists() else 0) - 2
        if room > 200:
            with path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(fit_markdown(markdown, room) + "\n\n")


def _output_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, separators=(",", ":"))


def _data(text: str) -> str:
    return inert(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
