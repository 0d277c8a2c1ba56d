"""Operations of GitHub's API, as far as a method and a path template tell.

This is all that the test server needs. Where GitHub's API description is installed,
`openapi.DescribedOperation` takes the place of `Operation`, and checks each request and reply.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote


@dataclass(frozen=True)
class Operation:
    method: str
    template: str

    @property
    def usual_status(self):
        if self.method == "DELETE" or self.template.endswith("/dispatches"):
            return 204
        return 201 if self.method == "POST" else 200

    def may_hold_slashes(self, parameter):
        return parameter in ("ref", "branch", "basehead", "path")

    def is_listing(self, query, body):
        wraps_a_list = isinstance(body, dict) and len(body.keys() - {"total_count"}) == 1
        return isinstance(body, list) or wraps_a_list or "per_page" in query

    def completed(self, status, body):
        return body

    def request_faults(self, params, query, body):
        return []

    def reply_faults(self, status, body):
        return []

    @property
    def fixed_text(self):
        return re.sub(r"\{.+?\}", "", self.template)

    def match(self, path):
        """The path's parameters, or None if it is another operation's."""
        if not path.startswith(self.template.partition("{")[0]):
            return None
        found = self._pattern.fullmatch(path)
        if not found:
            return None
        names = re.findall(r"\{(.+?)\}", self.template)
        return dict(zip(names, map(unquote, found.groups()), strict=True))

    @cached_property
    def _pattern(self):
        def group(name):
            return "(.+)" if self.may_hold_slashes(name[1]) else "([^/]+)"

        return re.compile(re.sub(r"\{(.+?)\}", group, self.template))


def find_operation(operations, method, path):
    """The operation and its path parameters, or (None, {})."""
    matches = [
        (operation, params)
        for operation in operations
        if operation.method == method and (params := operation.match(path)) is not None
    ]
    # The template with the most fixed text wins: issues/comments before issues/{issue_number}.
    return max(matches, key=lambda match: len(match[0].fixed_text), default=(None, {}))
