"""The requests of each kind of workload."""

import json
import random

import pytest

from infx_actions.core.errors import InputError
from infx_actions.jobs.serving.prompts import Ruler, Traffic, read_traffic


def shared_words(one, other):
    pairs = zip(one.text.split(), other.text.split(), strict=False)
    return next(place for place, (a, b) in enumerate(pairs) if a != b)


@pytest.mark.parametrize("seed", range(20))
def test_a_prompt_has_its_length_by_the_servers_count(seed):
    draw = random.Random(seed)
    template, per_word, isl = draw.randrange(60), draw.choice([1, 2]), draw.randrange(100, 3000)

    def count(prompt):
        return template + per_word * len(prompt.split())

    traffic = Traffic(isl, 100, shared_prefix=draw.choice([0, 20]))
    requests = list(traffic.requests(Ruler.of_server(count), 2, 3))
    assert [each.output_length for each in requests] == [32, 32, 100, 100, 100]
    assert all(abs(count(each.text) - isl) < per_word for each in requests)


@pytest.mark.parametrize("count", [lambda _: None, lambda _: 10])
def test_a_server_that_does_not_count_gets_a_word_for_each_token(count):
    [request] = Traffic(64, 8).requests(Ruler.of_server(count), 0, 1)
    assert len(request.text.split()) == 64


def test_two_points_send_the_same_words_behind_other_tags():
    first, second = (next(Traffic(64, 8).requests(Ruler(), 0, 1)) for _ in range(2))
    assert shared_words(first, second) < 5 and first.text.split()[5:] == second.text.split()[5:]


def test_a_prefix_is_shared_within_a_point_and_not_between_points():
    traffic = Traffic(64, 8, shared_prefix=40)
    (warm_up, measured), (other, _) = (traffic.requests(Ruler(), 1, 1) for _ in range(2))
    assert 40 <= shared_words(warm_up, measured) < 45 and shared_words(warm_up, other) < 5


def test_a_trace_keeps_its_lengths_and_shared_blocks_in_each_pass(tmp_path):
    lines = [
        {"timestamp": 0, "input_length": 1100, "output_length": 50, "hash_ids": [1, 2, 3]},
        {"timestamp": 9, "input_length": 700, "hash_ids": [1, 4]},
    ]
    (tmp_path / "t").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    traffic = read_traffic(1024, 8, {"trace": "t"}, tmp_path)
    warm_up, first, second, again = traffic.requests(Ruler(), 1, 3)
    assert [(len(r.text.split()), r.output_length) for r in (first, second)] == [
        (1100, 50),
        (700, 8),
    ]
    assert 512 <= shared_words(first, second) < 530
    assert shared_words(first, again) < 5 and shared_words(first, warm_up) < 5


@pytest.mark.parametrize(
    ("param", "content", "line", "cause"),
    [
        ("prompts", "\n", 1, "is empty"),
        ("prompts", '{"text": "a"}\nplain words', 2, "not JSON"),
        ("prompts", '["a"]', 1, "has no prompt"),
        ("prompts", '{"text": "a", "output_length": 0}', 1, "`output_length` as a whole number"),
        ("trace", '{"output_length": 5}', 1, "`input_length` as a whole number"),
        ("trace", '{"input_length": 5, "hash_ids": "a"}', 1, "`hash_ids` as a list"),
    ],
)
def test_a_bad_line_is_named(tmp_path, param, content, line, cause):
    (tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=cause) as raised:
        read_traffic(64, 8, {param: "file"}, tmp_path)
    assert (raised.value.findings[0].file, raised.value.findings[0].line) == ("file", line)
