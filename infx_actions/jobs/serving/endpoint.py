"""What the launcher itself asks an OpenAI-compatible server. The load comes from aiperf."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.errors import InfxError
from infx_actions.core.text import shorten
from infx_actions.measurements.points.values import text, whole

KEY_VARIABLE = "OPENAI_API_KEY"
CHAT_PATH = "/v1/chat/completions"
# Every engine does the same work: no sampling, and no answer that ends early.
FIXED_SAMPLING = {"temperature": 0, "ignore_eos": True}
_QUICK_SECONDS = 10
# A server may compile kernels for its first request.
_FIRST_ANSWER_SECONDS = 600
_CACHE_COUNTER = re.compile(
    r"^(?:vllm:prefix_cache_hits|sglang:cached_tokens)_total(?:\{.*\})? +([0-9][0-9.e+]*)", re.M
)
# Where vLLM, SGLang and llama.cpp state their versions.
_VERSION_FIELDS = {"/version": "version", "/server_info": "version", "/props": "build_info"}


class NotAnswering(InfxError):
    """The server is not there, or not ready."""


class AnswerTooSlow(NotAnswering):
    """The server took the request, and did not answer in time."""


class RequestRefused(InfxError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, slots=True)
class Endpoint:
    # Without `/v1`.
    url: str
    # The name that the server knows its model by.
    model: str = ""
    key: str = field(default="", repr=False)

    def models(self) -> dict[str, int | None]:
        """The names that it lists, each with the tokens of its context if it states them."""
        try:
            listed = dig(self._json("/v1/models"), "data")
        except RequestRefused as refusal:
            if refusal.status not in (404, 405, 501):
                raise
            return {}
        return {
            name: whole(dig(model, "max_model_len") or dig(model, "meta", "n_ctx"))
            for model in (listed if isinstance(listed, list) else ())
            if (name := text(dig(model, "id")))
        }

    def prompt_tokens(self, prompt: str, seconds: float = _FIRST_ANSWER_SECONDS) -> int | None:
        """How long the server finds this prompt, with its chat template."""
        return whole(dig(self._chat(prompt, 1, seconds), "usage", "prompt_tokens"))

    def refusal(self, prompt: str, answer_tokens: int) -> str:
        """What the server says against this request. Empty if it takes it."""
        try:
            with contextlib.suppress(NotAnswering):
                self._chat(prompt, answer_tokens, _QUICK_SECONDS)
        except RequestRefused as refused:
            return str(refused)
        return ""

    def still_generates(self) -> bool:
        """Whether the server still answers a prompt.

        An engine can die behind an HTTP server that goes on listing its model.
        """
        try:
            self.prompt_tokens("Hello", _QUICK_SECONDS)
        except AnswerTooSlow:
            return True
        except RequestRefused as refusal:
            return refusal.status < 500
        except NotAnswering:
            return False
        return True

    def cached_tokens(self) -> float | None:
        """The prompt tokens that its prefix cache has supplied so far, if it counts them."""
        with contextlib.suppress(InfxError, ValueError):
            if counts := _CACHE_COUNTER.findall(self._ask("/metrics").text):
                return sum(map(float, counts))
        return None

    def engine_version(self) -> str:
        for path, name in _VERSION_FIELDS.items():
            with contextlib.suppress(InfxError):
                if version := text(dig(self._json(path), name)):
                    return shorten(version)
        return ""

    def _chat(self, prompt: str, answer_tokens: int, seconds: float) -> Any:
        messages = [{"role": "user", "content": prompt}]
        request = {"model": self.model, "messages": messages, "max_tokens": answer_tokens}
        return self._json(CHAT_PATH, {**request, **FIXED_SAMPLING}, seconds)

    def _json(self, path: str, body: object = None, seconds: float = _QUICK_SECONDS) -> Any:
        """None for an answer that is not JSON."""
        with contextlib.suppress(ValueError):
            return self._ask(path, body, seconds).json()
        return None

    def _ask(self, path: str, body: object = None, seconds: float = _QUICK_SECONDS) -> Any:
        import httpx2

        address, method = self.url + path, "GET" if body is None else "POST"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        try:
            # No proxy, since aiperf uses none.
            reply = httpx2.request(
                method, address, json=body, headers=headers, timeout=seconds, trust_env=False
            )
        except httpx2.ReadTimeout:
            raise AnswerTooSlow(f"{address} did not answer in {seconds:g} seconds.") from None
        except (httpx2.LocalProtocolError, UnicodeEncodeError):
            message = f"{KEY_VARIABLE} holds a line break or another stray character. Remove it."
            raise InfxError(message) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise NotAnswering(f"{address} does not answer: {error}.") from None
        if reply.is_success:
            return reply
        status = reply.status_code
        if status in (401, 403):
            remedy = f"Check {KEY_VARIABLE}." if self.key else f"Put its key in {KEY_VARIABLE}."
            raise RequestRefused(f"{address} answered {status}. {remedy}", status)
        said = f"{address} answered {status}: {shorten(' '.join(reply.text.split()), 300)}"
        raise NotAnswering(said) if status in (502, 503, 504) else RequestRefused(said, status)
