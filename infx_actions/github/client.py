"""The one GitHub client: plain JSON over ghapi, with paging, timeouts and careful retries."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.github.failures import (
    GitHubError,
    NotFound,
    RateLimited,
    failure_of,
    wait_for_requests,
)

T = TypeVar("T")

DEFAULT_API_URL = "https://api.github.com"
# The longest silence. A whole reply, and a whole download, may take so many times as long.
TIMEOUT_SECONDS = 30.0
TIMEOUTS_FOR_A_REPLY = 2
TIMEOUTS_FOR_A_DOWNLOAD = 10
ATTEMPTS = 4
# A rate limit that lasts longer is reported, unless the client is patient.
LONGEST_WAIT_SECONDS = 300.0
MOST_PAGES = 300
DOWNLOAD_BYTES = 64 * 1024 * 1024


class GitHub:
    """A client of GitHub's REST API, for one repository.

    A path such as `pulls/7` is below the repository; one such as `/user` is below the API.

    A `patient` client waits out any rate limit, for as long as its job may run. After a download
    that leaves fewer than `reserve` of the hour's requests, it waits for the next hour.
    """

    def __init__(
        self,
        repository: str,
        token: str = "",
        api_url: str = DEFAULT_API_URL,
        *,
        timeout: float = TIMEOUT_SECONDS,
        sleep: Callable[[float], None] = time.sleep,
        patient: bool = False,
        reserve: int = 0,
    ) -> None:
        self.repository = repository
        self.sleep = sleep
        self._token = token
        self._api_url = api_url.rstrip("/")
        self._timeout = timeout
        self._patient = patient
        self._reserve = reserve

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str], *, patient: bool = False, reserve: int = 0
    ) -> "GitHub":
        repository = environ.get("GITHUB_REPOSITORY", "")
        token = environ.get("GITHUB_TOKEN", "").strip()
        api_url = environ.get("GITHUB_API_URL") or DEFAULT_API_URL
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository, re.ASCII):
            raise UsageError("Set GITHUB_REPOSITORY to the repository, as `owner/name`.")
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("Set GITHUB_TOKEN to a token for the repository.")
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[!-~]*)?", api_url, re.ASCII):
            raise UsageError(f"Set GITHUB_API_URL to an address such as {DEFAULT_API_URL}.")
        return cls(repository, token, api_url, patient=patient, reserve=reserve)

    def get(self, path: str, **query: object) -> Any:
        return self._exchange("GET", path, query)[0]

    def find(self, path: str, **query: object) -> Any:
        """Like `get`, but None if there is no such thing."""
        try:
            return self.get(path, **query)
        except NotFound:
            return None

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Any]:
        """Every item of a listing. `key` names the list in a reply such as `{"jobs": [...]}`."""
        query = {"per_page": 100, **query}
        for _ in range(MOST_PAGES):
            data, following = self._exchange("GET", path, query)
            items = data.get(key) if key and isinstance(data, dict) else data
            if not isinstance(items, list):
                raise GitHubError(f"GET {path} gave no list. Check GITHUB_API_URL.")
            yield from items
            if not following:
                return
            # Only the link's query is used, so that no reply can send the token elsewhere.
            query |= parse_qsl(urlsplit(following).query)
        raise GitHubError(f"GET {path} has more than {MOST_PAGES} pages, which is the limit.")

    def post(self, path: str, body: Mapping[str, Any] | None = None, **fields: Any) -> Any:
        """Send a POST. It is sent again only when it is certain that GitHub did nothing."""
        return self._exchange("POST", path, {}, {**(body or {}), **fields}, repeatable=False)[0]

    def post_repeatable(self, path: str, body: Mapping[str, Any]) -> Any:
        """A POST that does no harm if it arrives twice, and so is retried like a read."""
        return self._exchange("POST", path, {}, dict(body))[0]

    def patch(self, path: str, body: Mapping[str, Any] | None = None, **fields: Any) -> Any:
        return self._exchange("PATCH", path, {}, {**(body or {}), **fields})[0]

    def delete(self, path: str) -> None:
        """Send a DELETE. What is already gone counts as deleted."""
        try:
            self._exchange("DELETE", path, {})
        except NotFound:
            return

    def download(self, path: str, most: int = DOWNLOAD_BYTES) -> bytes:
        """A file such as `actions/artifacts/1/zip`. The host it redirects to gets no token."""

        def fetch() -> tuple[bytes, Mapping[str, str]]:
            client, data = self._transport.client, bytearray()
            headers = self._transport.base_headers
            with client.stream("GET", self._url(path), headers=headers) as reply:
                if not reply.is_success:
                    reply.read()
                    reply.raise_for_status()
                for chunk in reply.iter_bytes():
                    data += chunk
                    if len(data) > most:
                        raise InfxError(f"{path} is larger than the limit of {most:,} bytes.")
            # The first reply is GitHub's, and the last one the storage's.
            return bytes(data), (*reply.history, reply)[0].headers

        seconds = self._timeout * TIMEOUTS_FOR_A_DOWNLOAD
        content, headers = self._with_retries(f"GET {path}", fetch, seconds)
        if wait := wait_for_requests(headers, self._reserve):
            self.sleep(wait)
        return content

    @cached_property
    def _transport(self) -> Any:
        """ghapi's HTTP transport, made at the first request.

        GhApi would first build a function for each of GitHub's 1,200 operations.
        """
        import httpx2
        from ghapi.core import GhSyncTransport

        headers = {"Accept": "application/vnd.github.v3+json", "X-GitHub-Api-Version": "2022-11-28"}
        if self._token:
            headers["Authorization"] = f"token {self._token}"
        client = httpx2.Client(timeout=self._timeout, follow_redirects=True)
        connect: Any = GhSyncTransport
        return connect(client=client, base_headers=headers, retries=0)

    def _url(self, path: str) -> str:
        if {".", ".."} & set(path.split("/")) or re.search(r"[?#\s\x00-\x1f]", path):
            raise InfxError(f"`{path}` cannot be part of a GitHub address. Check the name in it.")
        below = path if path.startswith("/") else f"/repos/{self.repository}/{path}"
        return self._api_url + below.rstrip("/")

    def _exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        body: object = None,
        repeatable: bool = True,
    ) -> tuple[Any, str]:
        """The reply's JSON, and the address of its next page."""
        url = self._url(path)
        params = {name: value for name, value in query.items() if value is not None}
        reply = self._with_retries(
            f"{method} {path}",
            lambda: self._transport.request(method, url, params=params, json=body, raw=True),
            self._timeout * TIMEOUTS_FOR_A_REPLY,
            repeatable,
        )
        if reply.request.method != method:
            raise GitHubError(f"{method} {path} was redirected and lost. Check GITHUB_REPOSITORY.")
        try:
            data = reply.json() if reply.content else None
        except ValueError:
            raise GitHubError(f"{method} {path} gave no JSON. Check GITHUB_API_URL.") from None
        return data, reply.links.get("next", {}).get("url", "")

    def _with_retries(
        self, request: str, send: Callable[[], T], seconds: float, repeatable: bool = True
    ) -> T:
        import httpx2

        attempt = 0
        while True:
            attempt += 1
            try:
                return self._within(seconds, send)
            except (httpx2.HTTPError, httpx2.InvalidURL) as cause:
                error = failure_of(request, cause, attempt)
            if self._patient and isinstance(error, RateLimited):
                self.sleep(max(error.retry_after or 0, 1))
                attempt -= 1
                continue
            unsafe = error.uncertain and not repeatable
            wait = error.retry_after
            if unsafe or wait is None or wait > LONGEST_WAIT_SECONDS or attempt == ATTEMPTS:
                raise error
            self.sleep(wait)

    def _within(self, seconds: float, send: Callable[[], T]) -> T:
        """Send a request, and give up if its whole reply takes longer than `seconds`.

        httpx limits each silence alone, so a reply that trickles would never time out.
        """
        import httpx2

        connections = self._transport.client
        reply: Future[T] = Future()

        def receive() -> None:
            try:
                reply.set_result(send())
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=receive, daemon=True).start()
        try:
            return reply.result(seconds)
        except TimeoutError:
            # Hanging up ends the thread. The next request makes a new client.
            connections.close()
            del self._transport
            raise httpx2.ReadTimeout(f"No whole reply in {seconds} s.") from None
