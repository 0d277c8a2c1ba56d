"""The test server's routes for reviews, commit statuses, teams and upstream pull requests."""

from tests.support.github_server_state import Reply, user

UPSTREAM = "vllm-project/recipes"


class SignoffRoutes:
    def __init__(self, server):
        self.server = server
        self.reviews, self.inline = [], []
        # By commit, oldest first.
        self.statuses = {}
        # By slug, the members of each team that the token can see.
        self.teams = {}
        # By number, whether each upstream pull request is merged.
        self.upstream = {}
        server.public_repositories.add(UPSTREAM)
        server.route("GET", "pulls", self._open_pulls)
        server.route("GET", "pulls/{pull_number}", self._pull)
        server.route("GET", "pulls/{pull_number}/reviews", lambda _: self.reviews)
        server.route("GET", "pulls/{pull_number}/comments", lambda _: self.inline)
        server.route("POST", "statuses/{sha}", self._set_status)
        team = "/orgs/{org}/teams/{team_slug}"
        server.route("GET", team, lambda r: {} if r.params["team_slug"] in self.teams else None)
        server.route("GET", team + "/memberships/{username}", self._membership)

    def add_review(self, body, author, commit, **fields):
        review = {"state": "APPROVED", "commit_id": commit, "submitted_at": "2026-01-01T00:10:00Z"}
        self.reviews.append(self._posting(body, author) | review | fields)
        return self.reviews[-1]

    def add_inline(self, body, author, commit):
        self.inline.append(self._posting(body, author) | {"original_commit_id": commit})
        return self.inline[-1]

    def states(self, commit):
        return [status["state"] for status in self.statuses.get(commit, [])]

    def _posting(self, body, author):
        return {"id": 9001 + len(self.reviews + self.inline), "body": body, "user": user(author)}

    def _open_pulls(self, _request):
        return [pull for pull in self.server.pulls.values() if pull["state"] == "open"]

    def _pull(self, request):
        number = int(request.params["pull_number"])
        if UPSTREAM not in request.path:
            return self.server.pulls.get(number)
        return {"merged": self.upstream[number]} if number in self.upstream else None

    def _set_status(self, request):
        description = request.body.get("description", "")
        if len(description) > 140 or any(ord(character) > 0xFFFF for character in description):
            return Reply(422, {"message": "Validation Failed"})
        self.statuses.setdefault(request.params["sha"], []).append(request.body)
        return Reply(201, request.body)

    def _membership(self, request):
        is_member = request.params["username"] in self.teams[request.params["team_slug"]]
        return {"state": "active"} if is_member else None
