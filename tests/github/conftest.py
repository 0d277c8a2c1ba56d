import re

import pytest

from tests.support import openapi
from tests.support.github_server import GitHubServer


@pytest.fixture
def small_description(monkeypatch):
    """Where GitHub's API description is not installed, one of our own with a few rules."""
    if openapi.in_use():
        return
    with GitHubServer() as server:
        served = [*server._routes]
    paths = {"/repos/{owner}/{repo}/actions/runs/{run_id}": {"get": {}}}
    for operation in served:
        paths.setdefault(operation.template, {})[operation.method.lower()] = {}
    for template, verbs in paths.items():
        names = re.findall(r"\{(\w+)\}", template)
        for operation in verbs.values():
            operation["parameters"] = [{"in": "path", "name": name, "schema": {}} for name in names]
            operation["requestBody"] = json_object({"body": {"type": "string"}})
            operation["responses"] = {"200": json_object({"id": {"type": "integer"}})}
    monkeypatch.setattr(openapi, "in_use", lambda: True)
    monkeypatch.setattr(openapi, "description", lambda: {"paths": paths, "components": {}})
    monkeypatch.setattr(openapi, "operations", openapi.operations.__wrapped__)


def json_object(properties):
    return {"content": {"application/json": {"schema": {"properties": properties}}}}
