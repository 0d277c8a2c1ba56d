"""Reuse where a config's `inputs` select it, and there is no changelog."""

import pytest

from tests.support.act_example import CHANGELOG, SMALL_CONFIG


@pytest.fixture
def world(empty_world):
    origin = empty_world.origin
    config = SMALL_CONFIG.replace("small:\n", "small:\n  inputs: [src]\n")
    settings = origin.read("infx.yaml") + "\nproject: {configs: [configs/small.yaml]}\n"
    files = {"infx.yaml": settings, "configs/small.yaml": config}
    origin.commit(files | {CHANGELOG: None, "src/engine.c": "1\n"})
    origin.git("branch", "-f", "change")
    empty_world.push({"src/engine.c": "2\n"})
    empty_world.sweep(50)
    empty_world.ask()
    return empty_world


def test_a_run_is_reused_until_an_input_changes(world):
    world.push({"docs/engine.md": "Words\n"})
    assert world.resolve().usable
    world.push({"src/engine.c": "3\n"})
    choice = world.resolve()
    assert not choice.usable
    assert "jobs read" in choice.reason


def test_the_merge_reuses_it(world):
    done = world.push_event(world.merge())
    assert (done.code, done.json["reused-run-id"]) == (0, "50")
