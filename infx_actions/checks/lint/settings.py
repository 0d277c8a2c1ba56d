"""The `lint` section of the settings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from infx_actions.core.project import Project
from infx_actions.core.settings import Settings

# These run only where `optional-rules` or a check of the sign-off asks for them.
OPTIONAL_RULES = ("stream-interval", "dynamo-metrics", "pinned-orchestration")
STANDARD_RULES = (
    "upstream-image",
    "engine-first",
    "deprecated",
    "architecture-override",
    "chat-template",
    "engine-patch",
    "golden-al",
    "draft-precision",
)
RULES = (*STANDARD_RULES, "bilingual", *OPTIONAL_RULES)
_EXPRESSIONS = (
    "benchmark-clients",
    "patches",
    "not-patches",
    "harness",
)


@dataclass(frozen=True, slots=True)
class LintSettings:
    scripts: list[str]
    flag_tables: list[str]
    ignore: list[str]
    launch_scripts: list[str]
    agentic_paths: list[str]
    exemptions: Mapping[str, list[str]]
    established_hardware: list[str]
    upstream_images: Mapping[str, list[str]]
    models_files: list[str]
    architecture_overrides: list[str]
    forbidden_by_model: Mapping[str, list[str]]
    benchmark_clients: list[str]
    engine_packages: list[str]
    serving_packages: list[str]
    engine_folders: list[str]
    harness: list[str]
    patches: list[str]
    not_patches: list[str]
    waivers: str
    forbidden_draft_settings: list[str]
    draft_precision_settings: list[str]
    standard_rules: list[str]
    optional_rules: list[str]
    max_stream_interval: int
    orchestration: list[str]
    bilingual: bool
    languages: Mapping[str, str]

    def upstream_engine(self, framework: str) -> str | None:
        """`vllm` for `vllm` and for `dynamo-vllm`; None for a vendor's engine."""
        words = [framework.lower(), *framework.lower().split("-")]
        return next((word for word in words if word in self.upstream_images), None)


def lint_settings(settings: Settings) -> LintSettings:
    section = settings.section("lint", LintSettings)
    for key in _EXPRESSIONS:
        require_expressions(settings, ("lint", key), getattr(section, key.replace("-", "_")))
    require_expressions(settings, ("lint", "languages"), section.languages.values())
    return section


def require_expressions(settings: Settings, at: tuple[str, ...], texts: Iterable[str]) -> None:
    for text in texts:
        try:
            re.compile(text)
        except (re.error, OverflowError) as error:
            message = f"`{text}` is no regular expression: {error}. Correct it."
            raise settings.fault(at, message) from None


def first_file(project: Project, paths: Iterable[str]) -> tuple[str, bytes] | None:
    """A reference file and its path. Each path is tried in the project, then at the root."""
    for relative in paths:
        for path in (project.path(relative), relative):
            if (data := project.revision.read(path)) is not None:
                return path, data
    return None
