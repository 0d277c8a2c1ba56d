"""What a config tells the built-in launcher: how to get a server, and what to send to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from infx_actions.core.text import did_you_mean, listing
from infx_actions.planning.params import (
    CLIENT_PARAMS,
    PROMPTS,
    REQUEST_RATE,
    REQUESTS_PER_USER,
    SHARED_PREFIX,
    TRACE,
)

# The variables that differ between the points of a deployment.
POINT_VARIABLES = (
    "CONC",
    "PARAM_REQUEST_RATE",
    "PARAM_REQUESTS_PER_USER",
    "RECIPE_FINGERPRINT",
    "RESULT_FILENAME",
)
_POINT_VARIABLE = re.compile(rf"\b(?:{'|'.join(POINT_VARIABLES)})\b")


@dataclass(frozen=True, slots=True)
class Serving:
    """A config's keys of these names. With neither `serve` nor `url`, its image is run."""

    serve: str = ""
    # Without `/v1`.
    url: str = ""
    # Names and values.
    env: tuple[tuple[str, str], ...] = ()
    mounts: tuple[str, ...] = ()
    # Patterns of the files that the server is made from.
    inputs: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Serving":
        """From a config, or from `to_json`."""
        env = tuple((name, str(value)) for name, value in data.get("env", {}).items())
        url = server_root(data["url"]) if "url" in data else ""
        mounts, inputs = (tuple(data.get(name, ())) for name in ("mounts", "inputs"))
        return cls(data.get("serve", ""), url, env, mounts, inputs)

    def to_json(self) -> dict[str, Any]:
        """The stored form; empty for a config that has none of the keys."""
        lists = {"mounts": list(self.mounts), "inputs": list(self.inputs)}
        data = asdict(self) | lists | {"env": dict(self.env)}
        return {key: value for key, value in data.items() if value}

    @property
    def names_its_server(self) -> bool:
        return bool(self.serve or self.url)

    @property
    def differs_by_point(self) -> bool:
        """Whether the command names a variable of the point, and so serves only that point."""
        return bool(_POINT_VARIABLE.search(self.serve))


def server_root(url: str) -> str:
    """An address as clients' settings often give it, without the API's own path."""
    return re.sub(r"(/v1(/models|/chat/completions|/completions)?)?/*$", "", url, count=1)


def url_fault(url: str) -> str:
    """What is wrong with a server's address, to follow its name. Empty if nothing is."""
    if re.match(r"[^/]*//[^/]*@", url):
        return "holds a login, which logs would show. Put the key in OPENAI_API_KEY."
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[\w./~%-]*)?", url):
        return "is no address of a server. Write it as `http://localhost:8000`."
    return ""


def param_faults(
    serving: Serving, values: Mapping[str, Sequence[Any]], isl: int
) -> Iterator[tuple[str, str]]:
    """Each param that the built-in launcher cannot honour, with the reason."""
    for name, own in values.items():
        if serving.url and name not in CLIENT_PARAMS:
            known = listing(f"`{each}`" for each in CLIENT_PARAMS)
            remedy = did_you_mean(name, CLIENT_PARAMS) or f"Remove it. The client takes {known}."
            yield name, f"`{name}` would label the results and never reach a `url`. {remedy}"
        elif name == REQUEST_RATE and not all(_is_above_0(each, (int, float)) for each in own):
            yield name, f"`{name}` is in requests a second. Give numbers above 0."
        elif name in (REQUESTS_PER_USER, SHARED_PREFIX):
            least = int(name == REQUESTS_PER_USER)
            if not all(type(each) is int and each >= least for each in own):
                yield name, f"`{name}` is a count. Give whole numbers from {least}."
            elif name == SHARED_PREFIX and max(own) >= isl:
                yield name, f"`{name}` is a part of the {isl:,} tokens of `isl`. Make it shorter."
        elif name in (PROMPTS, TRACE) and not all(each and isinstance(each, str) for each in own):
            yield name, f"`{name}` names a file. Give its path."
    if len(sources := [name for name in (PROMPTS, TRACE, SHARED_PREFIX) if name in values]) > 1:
        yield sources[1], f"`{sources[0]}` and `{sources[1]}` both make the prompts. Keep one."


def _is_above_0(value: Any, types: tuple[type, ...]) -> bool:
    return type(value) in types and 0 < value < float("inf")
