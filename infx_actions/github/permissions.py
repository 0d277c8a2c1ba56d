"""What a user may do in the repository, by the collaborator-permission API."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.failures import Forbidden, NotFound

WRITERS = frozenset({"admin", "maintain", "write"})


@dataclass(frozen=True, slots=True)
class Permission:
    """A user's access to the repository.

    Both fields must agree: a custom role reports its base role in `permission` alone.
    """

    permission: str
    role_name: str

    @property
    def can_write(self) -> bool:
        return self.permission in WRITERS and self.role_name in WRITERS

    @property
    def is_admin(self) -> bool:
        return self.permission == self.role_name == "admin"


def permission_of(github: GitHub, login: str) -> Permission:
    """A user's access to the repository, by their login.

    An unknown user has none. Any other failure is raised, never taken for a refusal.
    """
    data = github.find(f"collaborators/{quote(login, safe='')}/permission") if login else None
    data = data or {}
    return Permission(data.get("permission") or "none", data.get("role_name") or "none")


def writers(github: GitHub) -> Callable[[str], bool]:
    """Whether a login has write permission, asked of GitHub once each."""
    return cache(lambda login: permission_of(github, login).can_write)


def has_other_writers(github: GitHub, login: str) -> bool:
    """Whether another person may write. If the token cannot list them, there may be one."""
    listed = github.pages("collaborators", permission="push")
    people = (Payload(data, "GitHub's collaborator") for data in listed)
    try:
        return any(
            each.text("type") != "Bot" and each.text("login").casefold() != login.casefold()
            for each in people
        )
    except (Forbidden, NotFound):
        return True
