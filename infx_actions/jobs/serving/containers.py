"""The `docker` command that runs an engine as this user, on NVIDIA or AMD GPUs."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.jobs.serving.servers import ServerCommand
from infx_actions.planning.serving import Serving

# The runner's choice of GPUs and of a hub holds in the container too.
_PASSED_ON = (
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
    "HF_TOKEN",
)


def in_container(
    program: Sequence[str],
    serving: Serving,
    environment: Mapping[str, str],
    secrets: Collection[str],
    folder: Path,
    devices: Path = Path("/dev"),
) -> ServerCommand:
    """The command that runs a server in its container.

    `environment` is the job's, with IMAGE and MODEL. Relative mounts start at `folder`.
    """
    name = f"infx-{os.urandom(6).hex()}"
    cache = Path(environment.get("HF_HOME") or Path.home() / ".cache/huggingface").absolute()
    # Docker would create it for root.
    cache.mkdir(parents=True, exist_ok=True)
    # The image has no account for this user, and PyTorch asks for a name and a home.
    variables = {"HOME": "/tmp", "USER": "infx", "HF_HOME": str(cache), **dict(serving.env)}
    # Docker reads a variable without a value from its own environment, out of others' sight.
    passed = [each for each in dict.fromkeys((*_PASSED_ON, *secrets)) if environment.get(each)]
    mounts = [f"{cache}:{cache}", *(_mount(each, folder) for each in serving.mounts)]
    if (model := environment["MODEL"]).startswith("/") and not any(
        Path(model).is_relative_to(mount.split(":")[1]) for mount in mounts
    ):
        mounts.append(_mount(f"{model}:{model}:ro", folder))
    words = ["docker", "run", "--rm", "--init", "--name", name]
    words += ["--user", f"{os.getuid()}:{os.getgid()}", "--network", "host", "--ipc", "host"]
    words += _gpu_options(environment, devices)
    words += _each("--env", [*passed, *(f"{key}={value}" for key, value in variables.items())])
    words += _each("--volume", mounts)
    words += ["--entrypoint", program[0], "--", environment["IMAGE"], *program[1:]]
    return ServerCommand(words, environment, ["docker", "rm", "--force", name])


def _gpu_options(environment: Mapping[str, str], devices: Path) -> list[str]:
    if (devices / "nvidiactl").exists() or not (devices / "kfd").exists():
        return ["--gpus", environment.get("GPUS") or "all"]
    # By number, since the image's `video` and `render` groups may have others.
    groups = {path.stat().st_gid for path in (devices / "kfd", *devices.glob("dri/renderD*"))}
    return [
        *_each("--device", [str(devices / "kfd"), str(devices / "dri")]),
        *_each("--group-add", [str(group) for group in sorted(groups)]),
    ]


def _mount(written: str, folder: Path) -> str:
    source, _, rest = written.partition(":")
    path = folder / os.path.expanduser(source)
    if not path.exists():
        raise InfxError(f"There is no {path} to mount. Create it, or correct the config.")
    return f"{path}:{rest or path}"


def _each(option: str, values: Sequence[str]) -> Iterator[str]:
    for value in values:
        yield from (option, value)
