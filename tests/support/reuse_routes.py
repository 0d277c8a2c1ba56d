"""The test server's routes for runs, artifacts, reactions and the pull requests of a commit."""

import io
import itertools
import json
import zipfile

from tests.support.github_server_state import BOT, Reply, user


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """An archive of bytes, or of values as JSON."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, value in files.items():
            archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return data.getvalue()


class ReuseRoutes:
    def __init__(self, server):
        self.server = server
        self.runs, self.artifacts, self.archives, self.reactions = {}, {}, {}, {}
        # The pull requests that hold a commit, beyond the one that was merged as it.
        self.holders = {}
        # Called with a run's id before its artifacts are listed.
        self.before_listing = lambda run_id: None
        self._ids = itertools.count(5001)
        reactions = "issues/comments/{comment_id}/reactions"
        server.route("GET", "actions/runs/{run_id}", lambda r: self.runs.get(_id(r, "run")))
        server.route("GET", "actions/workflows/{workflow_id}/runs", self._runs)
        server.route("GET", "actions/runs/{run_id}/artifacts", self._artifacts)
        server.route("GET", "actions/artifacts/{artifact_id}/{archive_format}", self._download)
        server.route("GET", "commits/{commit_sha}/pulls", self._pulls)
        server.route("GET", reactions, lambda r: self.reactions.get(_id(r, "comment"), []))
        server.route("POST", reactions, self._react)
        server.route("DELETE", reactions + "/{reaction_id}", self._unreact)

    def add_run(self, run_id, sha, branch, artifacts=None, **fields):
        """A green sweep of a pull request. `artifacts` maps each name to its files."""
        home = {"full_name": self.server.repository}
        self.runs[run_id] = {
            "id": run_id,
            "run_attempt": 1,
            "html_url": f"{self.server.url}/{self.server.repository}/actions/runs/{run_id}",
            "path": ".github/workflows/run-sweep.yml",
            "event": "pull_request",
            "status": "completed",
            "conclusion": "success",
            "created_at": "2026-01-01T00:00:00Z",
            "head_branch": branch,
            "head_sha": sha,
            "repository": home,
            "head_repository": home,
            **fields,
        }
        self.artifacts[run_id] = []
        for name, files in (artifacts or {}).items():
            self.add_artifact(run_id, name, files)
        return self.runs[run_id]

    def add_artifact(self, run_id, name, files, **fields):
        ident = next(self._ids)
        data = self.archives[ident] = files if isinstance(files, bytes) else zipped(files)
        artifact = {"id": ident, "name": name, "size_in_bytes": len(data), "expired": False}
        self.artifacts[run_id].append(artifact | {"expires_at": "2026-04-01T00:00:00Z"} | fields)

    def reactions_to(self, comment):
        return [reaction["content"] for reaction in self.reactions.get(comment["id"], [])]

    def _runs(self, request):
        fields = {"event": "event", "branch": "head_branch", "head_sha": "head_sha"}
        runs = [
            run
            for _, run in sorted(self.runs.items(), reverse=True)
            if run["path"].endswith("/" + request.params["workflow_id"])
            and all(request.query.get(key, run[name]) == run[name] for key, name in fields.items())
        ]
        return {"workflow_runs": runs}

    def _artifacts(self, request):
        self.before_listing(_id(request, "run"))
        return {"artifacts": self.artifacts.get(_id(request, "run"), [])[::-1]}

    def _download(self, request):
        data = self.archives.get(_id(request, "artifact"))
        return self.server.redirect_to(data) if data else Reply(410, {"message": "Gone"})

    def _pulls(self, request):
        sha = request.params["commit_sha"]
        return [
            {key: value for key, value in pull.items() if key != "merged"}
            | {"merged_at": "2026-01-02T00:00:00Z" if pull.get("merged") else None}
            for number, pull in self.server.pulls.items()
            if pull.get("merge_commit_sha") == sha or number in self.holders.get(sha, ())
        ]

    def _react(self, request):
        reaction = {"id": next(self._ids), "content": request.body["content"], "user": user(BOT)}
        self.reactions.setdefault(_id(request, "comment"), []).append(reaction)
        return Reply(201, reaction)

    def _unreact(self, request):
        reactions = self.reactions[_id(request, "comment")]
        reactions[:] = [other for other in reactions if other["id"] != _id(request, "reaction")]
        return Reply(204)


def _id(request, kind):
    return int(request.params[f"{kind}_id"])
