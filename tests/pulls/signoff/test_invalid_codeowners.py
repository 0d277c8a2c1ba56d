import pytest

from infx_actions.pulls.signoff.codeowners import parse_codeowners

CONFIG = "configs/amd-master.yaml"


@pytest.mark.parametrize(
    "line",
    [
        f"{CONFIG} @ana, @ben",
        f"{CONFIG} @ana,@ben",
        f"{CONFIG} @ana，@ben",
        f"{CONFIG} ana",
        f"{CONFIG} @ ana",
        f"{CONFIG} ana@example.invalid, @ben",
        f"{CONFIG}@ana",
        "configs/[an]*-master.yaml @ana",
        "configs/*** @ana",
        f"{CONFIG}: @ana",
        f"./{CONFIG} @ana",
        f"{CONFIG}, configs/other.yaml @ana",
        f"{CONFIG},configs/other.yaml @ana",
        "configs/{amd,nvidia}-master.yaml @ana",
    ],
)
def test_an_invalid_line_leaves_only_its_own_paths_in_doubt(line):
    owners = parse_codeowners(f"* @core\n{line}\n")
    assert (owners.invalid_line_for(CONFIG), owners.invalid_line_for("README.md")) == (2, None)


@pytest.mark.parametrize(
    "line",
    [
        "!docs/ @ana",
        "  @ana @ben",
        f"- {CONFIG} @ana",
        f'"{CONFIG}" @ana',
        f"`{CONFIG}` @ana",
        f"\u200b{CONFIG} @ana",
        "configs\\amd-master.yaml @ana",
    ],
)
def test_a_line_with_no_readable_path_leaves_every_path_in_doubt(line):
    assert parse_codeowners(f"* @core\n{line}\n").invalid_line_for(CONFIG) == 2


def test_a_later_sound_line_ends_the_doubt():
    owners = parse_codeowners(f"configs/ @ana, @ben\n{CONFIG} @ana\nlib/@types @ben\n")
    assert (owners.invalid_line_for(CONFIG), owners.skipped) == (None, (1,))
