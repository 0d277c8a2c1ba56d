"""What the test server's repository holds, and the routes that most tests need."""

import itertools
from dataclasses import dataclass, field

BOT = "github-actions[bot]"


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class RepositoryState:
    def __init__(self):
        self.pulls = {}
        self.issues = {}
        # Each pull request's conversation, oldest first.
        self.comments = {}
        # login: (permission, role_name)
        self.permissions = {}
        # Each pull request's events, oldest first.
        self.events = {}
        self._ids = itertools.count(1001)
        thread, one = "issues/{issue_number}/comments", "issues/comments/{comment_id}"
        self.route("GET", "pulls/{pull_number}", self._pull)
        self.route("GET", thread, lambda r: self.comments.get(int(r.params["issue_number"]), []))
        self.route("POST", thread, self._post_comment)
        self.route("GET", one, self._comment)
        self.route("PATCH", one, self._edit_comment)
        self.route("DELETE", one, self._delete_comment)
        self.route("GET", "collaborators/{username}/permission", self._permission)
        self.route("GET", "issues", self._issues)
        self.route("POST", "issues", lambda r: _too_long(r) or self.add_issue(**r.body))
        self.route("GET", "collaborators", self._writers)
        self.route("GET", "issues/{issue_number}/events", self._events)

    def add_pull(self, number, *, labels=(), head="b" * 40, base="a" * 40, fork=None, **fields):
        """An open pull request, fit for an event too. `fork` names the repository of its head."""
        self.pulls[number] = {
            "number": number,
            "state": "open",
            "draft": False,
            "title": "A change",
            "user": user("contributor"),
            "labels": [{"name": name} for name in labels],
            "head": {"sha": head, "ref": "change", "repo": {"full_name": fork or self.repository}},
            "base": {"sha": base, "ref": "main", "repo": {"full_name": self.repository}},
            **fields,
        }
        return self.pulls[number]

    def add_issue(self, title, body, author=BOT):
        number = next(self._ids)
        facts = {"id": number, "number": number, "state": "open", "user": user(author)}
        self.issues[number] = facts | {"title": title, "body": body}
        return self.issues[number]

    def add_comment(self, number, body, author=BOT, **fields):
        ident = next(self._ids)
        moment = f"2026-01-01T{ident // 3600:02}:{ident // 60 % 60:02}:{ident % 60:02}Z"
        comment = {
            "id": ident,
            "body": body,
            "user": user(author),
            "html_url": f"{self.url}/{self.repository}/pull/{number}#issuecomment-{ident}",
            "issue_url": f"{self.url}/repos/{self.repository}/issues/{number}",
            "created_at": moment,
            "updated_at": moment,
            **fields,
        }
        self.comments.setdefault(number, []).append(comment)
        return comment

    def record_label(self, number, label, actor, event="labeled"):
        """Only the event, by which GitHub tells who added or removed a label."""
        fields = {"event": event, "label": {"name": label, "color": "ededed"}, "actor": user(actor)}
        fields |= {"id": next(self._ids), "created_at": "2026-01-01T00:00:00Z"}
        self.events.setdefault(number, []).append(fields)

    def bodies(self, number):
        return [comment["body"] for comment in self.comments.get(number, [])]

    def _pull(self, request):
        return self.pulls.get(int(request.params["pull_number"]))

    def _issues(self, request):
        wanted = request.query["state"], request.query["creator"]
        newest_first = reversed(self.issues.values())
        return [each for each in newest_first if (each["state"], each["user"]["login"]) == wanted]

    def _events(self, request):
        return self.events.get(int(request.params["issue_number"]), [])

    def _comment(self, request):
        wanted = int(request.params["comment_id"])
        return next(
            (c for c in itertools.chain(*self.comments.values()) if c["id"] == wanted), None
        )

    def _post_comment(self, request):
        return _too_long(request) or self.add_comment(
            int(request.params["issue_number"]), request.body["body"]
        )

    def _edit_comment(self, request):
        comment, refusal = self._comment(request), _too_long(request)
        if comment and not refusal:
            comment["body"] = request.body["body"]
        return refusal or comment

    def _delete_comment(self, request):
        comment = self._comment(request)
        for thread in self.comments.values():
            thread[:] = [other for other in thread if other is not comment]
        return comment and Reply(204)

    def _writers(self, request):
        assert request.query["permission"] == "push"
        held = self.permissions.items()
        return [user(login) for login, (level, _) in held if level in ("admin", "write")]

    def _permission(self, request):
        login = request.params["username"]
        if login not in self.permissions:
            return None
        permission, role_name = self.permissions[login]
        return {"permission": permission, "role_name": role_name, "user": None}


def _too_long(request):
    if len(request.body["body"]) > 65_536:
        return Reply(422, {"message": "Body is too long (maximum is 65536 characters)"})
    return None
