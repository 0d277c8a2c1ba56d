import contextlib
import random
import struct
import zipfile

import pytest

from infx_actions.github.archive import BadArchive, json_members
from infx_actions.sweeps.stored import artifacts
from tests.support.reuse_routes import zipped


@pytest.mark.parametrize("name", ["../x.json", "a/../../x", "/x.json", "..\\x.json", "C:x.json"])
def test_a_path_that_leaves_its_folder_is_refused(name):
    with pytest.raises(BadArchive, match="outside its folder"):
        json_members(zipped({"agg_bmk.json": [], name: b"{}"}))


def test_only_json_is_read_and_only_within_the_limit():
    data = zipped({"a.json": b"0" * 600, "deep/b.JSON": b"0" * 400, "trace.log": b"0" * 10**6})
    assert sorted(json_members(data, 1000)) == ["a.json", "deep/b.JSON"]
    with pytest.raises(BadArchive, match="past the limit"):
        json_members(data, 999)


def test_a_header_that_understates_the_size_is_caught():
    size = 10**7
    data = zipped({"a.json": b"0" * size}).replace(struct.pack("<I", size), struct.pack("<I", 10))
    with pytest.raises(BadArchive, match="no readable zip"):
        json_members(data, 1000)


def test_unbounded_methods_and_crowds_are_refused():
    with pytest.raises(BadArchive, match="method"):
        json_members(zipped({"a.json": b"0"}, zipfile.ZIP_BZIP2))
    with pytest.raises(BadArchive, match="10,000 files"):
        json_members(zipped(dict.fromkeys(map(str, range(10_001)), b""), zipfile.ZIP_STORED))


def test_any_damage_gives_the_true_content_or_a_refusal():
    chance, content = random.Random(6), b'{"conc": 4}' * 20
    sound = zipped({"a.json": content})
    for _ in range(5000):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        with contextlib.suppress(BadArchive):
            assert set(json_members(bytes(data)).values()) <= {content}


def test_a_hostile_artifact_fails_the_request_and_writes_nothing(world):
    files = world.artifacts()
    files["results_bmk"] |= {"../../escaped.json": {}, str(world.folder / "escaped.json"): {}}
    world.sweep(50, files)
    world.ask("/use 50")
    world.merge()
    done = world.infx("fetch", "--pr-number", 7, "--output", world.folder / "a/b/out")
    assert done.code == 1
    assert "outside its folder" in done.stderr
    assert not [*world.folder.rglob("escaped.json"), *world.folder.glob("a")]


@pytest.mark.parametrize("stated", [10, 10**9])
def test_a_download_stops_at_the_limit_whatever_its_listing_says(world, monkeypatch, stated):
    monkeypatch.setattr(artifacts, "ARCHIVE_BYTES", 2**20)
    world.sweep(50, {})
    world.routes.add_artifact(50, "results_bmk", b"0" * (2**20 + 1), size_in_bytes=stated)
    world.ask("/use 50")
    assert "larger than the limit of 1 MiB" in world.resolve().reason
    assert any("zip" in request.path for request in world.server.requests) == (stated == 10)


def test_the_artifacts_of_a_run_share_one_limit(world, monkeypatch):
    monkeypatch.setattr(artifacts, "UNPACKED_BYTES", 1000)
    world.sweep(50, {f"bmk_agentic_{n}": {"a.json": b" " * 400} for n in range(3)})
    world.ask("/use 50")
    assert "unpacks past the limit" in world.resolve().reason


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        ({"sweep-plan": {"plan.json": {}}}, "damaged `plan.json`"),
        ({"results_bmk": {"a.json": b"[{"}, "eval_results_all": {"a.json": []}}, "not valid JSON"),
        ({"results_bmk": b"not a zip"}, "no readable zip"),
    ],
)
def test_damaged_artifacts_are_named(world, damage, why):
    world.sweep(50, world.artifacts() | damage)
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.unmet
    assert why in choice.reason


@pytest.mark.parametrize(("items", "why"), [(20_001, "20,000 result rows"), (10**6, "JSON values")])
def test_small_json_that_would_fill_the_memory_is_refused(world, items, why):
    rows = {"results_bmk": {"agg_bmk.json": b"[" + b"{}," * items + b"{}]"}}
    world.sweep(50, world.artifacts() | rows)
    world.ask("/use 50")
    choice = world.resolve()
    assert choice.unmet
    assert why in choice.reason


def test_downloads_that_hold_no_json_count_too(world, monkeypatch):
    monkeypatch.setattr(artifacts, "ARCHIVE_BYTES", 2**20)
    noise = {"trace.bin": random.Random(6).randbytes(400_000)}
    world.sweep(50, {f"bmk_agentic_{n}": noise for n in range(3)})
    world.ask("/use 50")
    assert "limit of 1 MiB for a run" in world.resolve().reason
