import json

import jsonschema
import pytest

from infx_actions import api
from infx_actions.core.errors import InputError
from infx_actions.core.files import write_bytes
from infx_actions.core.settings import REMOVED_SETTINGS, Settings, parse_settings
from tests.support.commands import ROOT
from tests.support.fleets import START, write

SCHEMAS = sorted((ROOT / "schemas").rglob("*.schema.json"))


@pytest.mark.parametrize("path", SCHEMAS, ids=lambda path: path.name)
def test_each_schema_is_valid_and_described(path):
    schema = json.loads(path.read_text())
    jsonschema.validators.validator_for(schema).check_schema(schema)
    assert schema["description"]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "schemas/settings").iterdir()), ids=lambda p: p.name
)
def test_a_sections_defaults_follow_its_schema(path):
    values = Settings().section(path.name.split(".")[0], dict)
    written = {key.replace("_", "-"): value for key, value in values.items() if value is not None}
    assert written
    jsonschema.validate(written, json.loads(path.read_text()))


def test_a_written_key_replaces_only_its_default():
    values = parse_settings(b"matrix:\n  dram-cap-mib: 1_000\n").section("matrix", dict)
    assert (values["dram_cap_mib"], values["eval_min_conc"]) == (1000, 16)


def test_every_fault_is_reported_with_its_line():
    with pytest.raises(InputError) as caught:
        parse_settings(b"matrx: {}\nrules:\n  no_eval: error\n  schema: fatal\n")
    found = {finding.line: finding.message for finding in caught.value.findings}
    assert "`matrix`" in found[1]
    assert "`no-eval`" in found[3]
    assert "`warning`" in found[4]


def test_removed_settings_at_their_old_defaults_change_nothing():
    removed = json.loads((ROOT / REMOVED_SETTINGS).read_text())
    settings = parse_settings(json.dumps(removed).encode())
    for name, keys in removed.items():
        values = settings.section(name, dict)
        assert values == Settings().section(name, dict)
        assert not {key.replace("-", "_") for key in keys} & set(values)


def test_a_removed_setting_with_another_value_is_refused_by_name():
    with pytest.raises(InputError) as caught:
        parse_settings(b"signoff:\n  allow-own-change: true\n  bypass-command: /thin\n")
    [finding] = caught.value.findings
    assert finding.line == 3
    assert "`signoff.bypass-command` is no longer a setting" in finding.message
    assert "/pareto-bypass" in finding.message


def test_writing_keeps_the_mode_and_the_link_and_leaves_no_draft(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o750)
    (tmp_path / "link").symlink_to("real")
    write_bytes(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o750
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"]


@pytest.mark.parametrize("folder", ["inferencex-e2e", "bench"])
def test_settings_inside_the_projects_folder_are_named(tmp_path, folder):
    files = {f"{folder}/{name}": text for name, text in (START | {"infx.yaml": "{}"}).items()}
    with pytest.raises(InputError, match=f"{folder}/infx.yaml"):
        api.load(write(tmp_path, files))
