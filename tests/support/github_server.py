"""A stateful GitHub API on loopback, held to GitHub's OpenAPI description if that is installed.

    with GitHubServer() as server:          # leaving it fails on any breach of the description
        server.add_pull(7, labels=["full-sweep-enabled"])
        server.add_comment(7, "Hello", "someone")
        server.permissions["maintainer"] = ("write", "maintain")
        server.route("GET", "actions/runs/{run_id}", lambda request: {"id": 5})
        server.fail("POST", "comments", 502, applied=True)
        infx("links", ..., env=server.environment)    # or server.client()

A route's template is the description's, with or without `/repos/{owner}/{repo}/`. Its handler
returns JSON, None for 404, or a `Reply`. A listing is cut into pages, wrapped or not. Only with
the description are required fields filled in, so a handler gives every field that our code reads.
"""

import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from infx_actions.github.client import GitHub
from tests.support import openapi
from tests.support.github_server_state import Reply, RepositoryState
from tests.support.operations import Operation, find_operation

__all__ = ["GitHubServer", "Reply", "Request"]

TOKEN = "dummy-token"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object
    headers: dict
    params: dict = field(default_factory=dict)


@dataclass
class _Fault:
    method: str
    pattern: str
    reply: Reply
    times: int
    applied: bool


class GitHubServer(RepositoryState):
    def __init__(self, repository="example/benchmarks"):
        self.repository = repository
        self.requests = []
        self.breaches = []
        self.waits = []
        # Like the token of a pull request from a fork.
        self.read_only = False
        # Other repositories whose requests reach the routes; any further one is not found.
        self.public_repositories = set()
        self._routes, self._faults, self._blobs, self._listeners = {}, [], [], []
        self._lock = threading.RLock()
        self._described = openapi.in_use()
        super().__init__()
        self.port = self.listen()
        self.url = f"http://127.0.0.1:{self.port}"
        self._storage_port = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for listener in self._listeners:
            listener.shutdown()
            listener.server_close()
        assert not self.breaches, "\n".join(self.breaches)

    def listen(self, listening=None):
        """Serve on one more socket, which may belong to another network namespace."""
        listener = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        listener.socket.close()
        listener.socket = listening or socket.create_server(("127.0.0.1", 0))
        listener.github = self
        self._listeners.append(listener)
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        return listener.socket.getsockname()[1]

    @property
    def storage_port(self):
        """Downloads come from another origin, as they do on GitHub."""
        self._storage_port = self._storage_port or self.listen()
        return self._storage_port

    @property
    def environment(self):
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_TOKEN": TOKEN,
        }

    def client(self, **options):
        """A client that notes its waits in `waits` and does not sleep."""
        return GitHub(self.repository, TOKEN, self.url, sleep=self.waits.append, **options)

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def route(self, method, template, handler):
        """Answer an operation, in place of any earlier handler."""
        if not template.startswith("/"):
            template = f"/repos/{{owner}}/{{repo}}/{template}".rstrip("/")
        if self._described:
            assert method.lower() in openapi.description()["paths"].get(template, ()), template
            self._routes[openapi.DescribedOperation(method, template)] = handler
        else:
            self._routes[Operation(method, template)] = handler

    def fail(self, method, pattern, status, *, times=1, headers=None, message="", applied=False):
        """Fail the next requests whose path holds `pattern`, after acting on them if `applied`.

        Status 0 hangs up without a reply.
        """
        reply = Reply(status, {"message": message or "Injected failure"}, headers or {})
        self._faults.append(_Fault(method, pattern, reply, times, applied))

    def redirect_to(self, data):
        """The reply to a download: a redirect to storage, which must not be sent the token."""
        self._blobs.append(data)
        address = f"http://127.0.0.1:{self.storage_port}/_storage/{len(self._blobs) - 1}"
        return Reply(302, None, {"Location": address})

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                hit = fault.method == request.method and re.search(fault.pattern, request.path)
                if hit and fault.times:
                    fault.times -= 1
                    if fault.applied:
                        self._operate(request)
                    return fault.reply
            try:
                return self._operate(request)
            except Exception as error:
                return self._breach(request, [f"its handler raised {error!r}"])

    def _breach(self, request, faults):
        self.breaches += [f"{request.method} {request.path}: {fault}" for fault in faults]
        return Reply(422, {"message": "; ".join(faults)})

    def _operate(self, request):
        authorization = request.headers.get("authorization", "")
        if request.path.startswith("/_storage/"):
            if authorization:
                return self._breach(request, ["the token was sent to storage"])
            return Reply(200, self._blobs[int(request.path.rpartition("/")[2])])
        known = openapi.operations() if self._described else self._routes
        operation, request.params = find_operation(known, request.method, request.path)
        if operation not in self._routes:
            why = f"no route for {operation.template}" if operation else "there is no such call"
            return self._breach(request, [why])
        if faults := list(operation.request_faults(request.params, request.query, request.body)):
            return self._breach(request, faults)
        if authorization.partition(" ")[2] != TOKEN:
            return Reply(401, {"message": "Bad credentials"})
        if self.read_only and request.method != "GET":
            return Reply(403, {"message": "Resource not accessible by integration"})
        ours = "repo" not in request.params or request.path.startswith(f"/repos/{self.repository}")
        ours = ours or "/".join(request.path.split("/")[2:4]) in self.public_repositories
        return self._checked(operation, request, self._routes[operation](request) if ours else None)

    def _checked(self, operation, request, reply):
        if reply is None:
            return Reply(404, {"message": "Not Found"})
        if not isinstance(reply, Reply):
            reply = Reply(operation.usual_status, reply)
        if reply.status == 200 and operation.is_listing(request.query, reply.body):
            reply = self._page(request, reply)
        if reply.status < 300:
            body = operation.completed(reply.status, reply.body)
            reply = Reply(reply.status, body, reply.headers)
        faults = list(operation.reply_faults(reply.status, reply.body))
        return self._breach(request, faults) if faults else reply

    def _page(self, request, reply):
        body, key = reply.body, None
        if isinstance(body, dict):
            key = next((name for name, value in body.items() if isinstance(value, list)), None)
            if key is None:
                return reply
        items = body[key] if key else body
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        part, headers = items[(page - 1) * size : page * size], dict(reply.headers)
        if page * size < len(items):
            query = urlencode({**request.query, "page": page + 1})
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Reply(200, {"total_count": len(items), **body, key: part} if key else part, headers)


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body, query = json.loads(sent) if sent else None, dict(parse_qsl(address.query))
        reply = self.server.github.answer(Request(self.command, address.path, query, body, headers))
        if not reply.status:
            return
        binary = isinstance(reply.body, bytes)
        data = reply.body if binary else json.dumps(reply.body).encode()
        data = b"" if reply.body is None or reply.status == 204 else data
        self.send_response(reply.status)
        kind = "application/zip" if binary else "application/json; charset=utf-8"
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            self.send_header(name, str(value))
        self.send_header("Content-Length", str(len(data)))
        try:
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # The client gave up, which some tests ask of it.

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass
