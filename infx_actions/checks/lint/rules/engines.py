"""`upstream-image` and `engine-first`: the rules on a config's framework."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.models_file import Models
from infx_actions.checks.lint.settings import LintSettings
from infx_actions.core.findings import Level
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import Config
from infx_actions.planning.configs.runners import family

# (model prefix, hardware): the key of a config that runs an upstream engine there.
Upstream = dict[tuple[str, str], str]

_DOCKER_HUB = re.compile(r"^(docker://)?((index\.|registry-1\.)?docker\.io/)?")
_POINT_RELEASE = re.compile(r"(?<=[0-9])\.[0-9]+")


def plain_image(image: str) -> str:
    """An image's name with `/` for Enroot's `#`, and without Docker Hub's host."""
    return _DOCKER_HUB.sub("", image.replace("#", "/"))


def upstream_image(config: Config, rules: LintSettings) -> Iterator[Remark]:
    framework, image, (_, gpu) = config.data["framework"], config.data["image"], _place(config.data)
    engine = rules.upstream_engine(framework)
    if not engine or gpu not in rules.established_hardware:
        return
    allowed = rules.upstream_images[engine]
    if any(fnmatchcase(plain_image(image), pattern) for pattern in allowed):
        yield Note("upstream-image", "verified", f"`{image}` is an upstream image.")
        return
    message = (
        f"`{image}` is not an upstream {engine} image, which `{framework}` needs on {gpu}. "
        f"Use one from {' or '.join(f'`{pattern}`' for pattern in allowed)}."
    )
    # A framework around the engine may have to ship an image of its own.
    level: Level = "error" if framework.lower() == engine else "warning"
    finding = config.finding("upstream-image", "image", message, level)
    yield replace(finding, subject=config.key, cause=f"{framework} {image} {gpu}")


def upstream_configs(fleet: Fleet, rules: LintSettings) -> Upstream:
    found: Upstream = {}
    for key, (document, *_) in fleet.sources.items():
        data = document.data[key]
        fields = ("framework", "model-prefix", "runner")
        whole = isinstance(data, dict) and all(isinstance(data.get(f), str) for f in fields)
        if whole and rules.upstream_engine(data["framework"]):
            found.setdefault(_place(data), key)
    return found


def engine_first(
    config: Config, upstream: Upstream, rules: LintSettings, models: Models | None
) -> Iterator[Remark]:
    framework, (prefix, gpu) = config.data["framework"], _place(config.data)
    if rules.upstream_engine(framework) or gpu not in rules.established_hardware:
        return
    if first := upstream.get((prefix, gpu)):
        yield Note("engine-first", "verified", f"`{first}` runs `{prefix}` upstream on {gpu}.")
        return
    engines = " or ".join(rules.upstream_images)
    message = (
        f"`{framework}` is a vendor's engine, and no {engines} config runs `{prefix}` on {gpu}. "
        "Submit that one first."
    )
    there = {other: key for (other, hardware), key in upstream.items() if hardware == gpu}
    near = next((key for other, key in there.items() if _are_kin(prefix, other, models)), None)
    if near:
        message += f" `{near}` runs a model of the same family, which may be enough."
    finding = config.finding("engine-first", "framework", message, "warning" if near else "error")
    yield replace(finding, subject=config.key, cause=f"{framework} {prefix} {gpu}")


def _are_kin(prefix: str, other: str, models: Models | None) -> bool:
    """Whether two models share a row of MODELS.md or, if one is unlisted, a major version."""
    prefix, other = prefix.lower(), other.lower()
    if models and {prefix, other} <= models.active.keys():
        return other in models.kin(prefix)
    return _POINT_RELEASE.sub("", prefix) == _POINT_RELEASE.sub("", other)


def _place(data: dict[str, str]) -> tuple[str, str]:
    return data["model-prefix"], family(data["runner"]).lower()
