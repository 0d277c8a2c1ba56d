"""What a config says is what is read, or the refusal names the cause."""

import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.settings import parse_settings
from tests.support.fleets import MASTER, START, config, rows
from tests.support.repository import Repository

ITEM = "tp: 8, conc-list: [16, 32]"
RESPELT = ["1.10", "off", "Yes", "True", "010", "2.0", "+1", "1_000", ".5", "1.0e+3", "-0", "1:30"]


def test_a_param_is_text_unless_its_number_or_flag_is_spelt_the_same(tmp_path):
    text = config("alpha", ITEM, params=f"{{v: [{', '.join(RESPELT)}, 1.1, 64, false]}}")
    values = dict.fromkeys(row["params"]["v"] for row in rows(tmp_path, text))
    assert list(values) == [*RESPELT, 1.1, 64, False]


def test_a_param_keeps_its_spelling_in_an_item_and_through_an_alias(tmp_path):
    text = config("alpha", "tp: &n 8.0, conc-list: [16], params: &p {v: *n}")
    text += config("beta", "tp: 4, conc-list: [16], params: {<<: *p}")
    assert [(row["tp"], row["params"]) for row in rows(tmp_path, text)] == [
        (8, {"v": "8.0"}),
        (4, {"v": "8.0"}),
    ]


@pytest.mark.parametrize("value", RESPELT)
def test_an_extra_field_keeps_its_spelling_too(tmp_path, value):
    settings = {"infx.yaml": "matrix: {extra-fields: [of-config, of-item, usual]}"}
    text = config("alpha", f"tp: 8.0, conc-list: [1], of-item: {value}, usual: 2", of_config=value)
    [row] = rows(tmp_path, text, settings)
    assert [row[name] for name in ("of-config", "of-item", "usual", "tp")] == [value, value, 2, 8]


def test_a_change_of_spelling_is_an_edit(tmp_path):
    repository = Repository.create(tmp_path, START | {MASTER: config("alpha", params="{v: 1.1}")})
    repository.commit({MASTER: config("alpha", params="{v: 1.10}")})
    done = repository.infx("run", "--dry-run", "--base-ref", "HEAD~1")
    assert done.code == 0
    assert '"1.10"' in done.stdout


def test_a_no_break_space_is_named_wherever_it_stands(tmp_path):
    clean = config("alpha", ITEM, params="{v: [a, b]}")
    for at in (at for at, character in enumerate(clean) if character in " \n"):
        text = clean[:at] + "\u00a0" + clean[at + (clean[at] == " ") :]
        with pytest.raises(InputError, match=r"U\+00A0 \(no-break space\)"):
            rows(tmp_path, text)


def test_a_no_break_space_is_named_in_the_settings_and_not_blamed_in_a_comment():
    with pytest.raises(InputError, match=r"Line 2 .*U\+00A0"):
        parse_settings("dispatch:\n\u00a0 timeout-minutes: 5\n".encode())
    with pytest.raises(InputError) as raised:
        parse_settings("dispatch:\n  timeout-minutes: x # a\u00a0b\n".encode())
    assert "U+00A0" not in str(raised.value)
