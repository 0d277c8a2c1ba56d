"""What a failed request to GitHub means, and whether it is worth another attempt."""

import time
from typing import Any

from infx_actions.core.errors import OutsideError
from infx_actions.core.text import shorten


class GitHubError(OutsideError):
    """A request to GitHub that failed.

    `status` is 0 when no reply came. `uncertain` means that GitHub may have acted anyway.
    """

    def __init__(
        self,
        message: str,
        status: int = 0,
        *,
        retry_after: float | None = None,
        uncertain: bool = False,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.uncertain = uncertain


class NotFound(GitHubError):
    """404: there is no such thing, or the token may not know of it."""


class Forbidden(GitHubError):
    """403 that is no rate limit: the token lacks a permission."""


class RateLimited(GitHubError):
    """A rate limit that lasted longer than the retries."""


def failure_of(request: str, cause: Exception, attempt: int) -> GitHubError:
    import httpx2

    backoff = 2.0 ** (attempt - 1)
    if not isinstance(cause, httpx2.HTTPStatusError):
        return GitHubError(
            f"{request} got no reply from GitHub ({type(cause).__name__}). Check the network and "
            "GITHUB_API_URL, then try again.",
            retry_after=backoff if isinstance(cause, httpx2.TransportError) else None,
            uncertain=not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout),
        )
    status, said = cause.response.status_code, _message(cause.response)
    what = f"{request} failed with {status}: {said}."
    if (wait := _rate_limit_wait(status, cause.response.headers, said)) is not None:
        return RateLimited(f"{what} Try again in {wait:.0f} s.", status, retry_after=wait)
    if status >= 500:
        return GitHubError(f"{what} Try again later.", status, retry_after=backoff, uncertain=True)
    if status == 403:
        return Forbidden(f"{what} Check the job's `permissions`.", status)
    if status == 404:
        return NotFound(f"{what} Check that it exists and that the token may read it.", status)
    return GitHubError(what + (" Check GITHUB_TOKEN." if status == 401 else ""), status)


def _message(reply: Any) -> str:
    try:
        return shorten(str(reply.json()["message"]), 300).rstrip(".")
    except (ValueError, KeyError, TypeError):
        return str(reply.reason_phrase)


def wait_for_requests(headers: Any, count: int) -> float:
    """The seconds until the token has so many requests again, by a reply; 0 if it has them now."""
    left, reset = (headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "reset"))
    if left.isdecimal() and reset.isdecimal() and int(left) < count:
        return max(float(reset) - time.time(), 0) + 1
    return 0


def _rate_limit_wait(status: int, headers: Any, message: str) -> float | None:
    if status not in (403, 429):
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    spent = headers.get("x-ratelimit-remaining") == "0"
    if wait := wait_for_requests(headers, 1):
        return wait
    return 60.0 if spent or status == 429 or "rate limit" in message.lower() else None
