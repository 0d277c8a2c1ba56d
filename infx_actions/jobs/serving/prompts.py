"""The requests of a workload, written so that no point finds another's in a prefix cache.

The server counts the tokens, so no tokenizer is needed: a prompt is common words, which are one
token each in nearly every vocabulary. Every run sends the same words behind a tag of its own.
"""

import json
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode, read_bytes
from infx_actions.measurements.points.values import whole
from infx_actions.planning.params import PROMPTS, SHARED_PREFIX, TRACE

# One of a trace's `hash_ids` stands for this many tokens, as in Mooncake's traces.
TRACE_BLOCK_TOKENS = 512
_FILE_BYTES = 256 * 1024 * 1024
_LONGEST_TOKENS = 10_000_000
# JSON can spell one, as where an emoji was cut in two, but UTF-8 cannot.
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")
_TAG_WORDS = 5
# That is enough for a server to have run a batch of the point's size.
_WARM_UP_ANSWER_TOKENS = 32
_SAMPLE_WORDS = (8, 72)
_VOCABULARY = """
    air all and arm art back bad ball bank bed best big bird black blue boat body book box boy call
    car care case cat city class cold come cost cup cut dark day deep dog door down draw dry early
    east end eye face fact fall far farm fast field find fire first fish five floor food foot form
    four free friend full game girl give glass go gold good great green ground group grow half hand
    hard head heart help high hold home horse hot hour house ice idea job keep key kind king land
    large last late law lead left life light line list live long look love low make man map mind
    money month move music name near new night north note now office old one open page paper park
    part place plan plant play point power rain read red rest right river road rock room run school
    sea see ship short show side six sleep small snow song sound south space stand star start state
    step stone stop story street sun table take talk team ten time top town tree true turn two voice
    walk wall war watch water way week west white wind wood word work world write year young
"""
_WORDS = _VOCABULARY.split()


class PlannedRequest(NamedTuple):
    """A line of aiperf's `single_turn` data set."""

    text: str
    output_length: int


class TraceLine(NamedTuple):
    input_length: int
    output_length: int
    hash_ids: tuple[int, ...]


class Ruler(NamedTuple):
    """How a server counts a prompt."""

    template_tokens: float = 0
    tokens_a_word: float = 1

    @classmethod
    def of_server(cls, prompt_tokens: Callable[[str], int | None]) -> "Ruler":
        few, many = _SAMPLE_WORDS
        short, long = (prompt_tokens(" ".join(_words(size, size))) for size in _SAMPLE_WORDS)
        if not (short and long and long > short):
            return cls()
        tokens_a_word = (long - short) / (many - few)
        return cls(short - few * tokens_a_word, tokens_a_word)

    def words(self, tokens: float) -> int:
        return max(round(tokens / self.tokens_a_word), 0)

    def prompt_words(self, tokens: int) -> int:
        return max(self.words(tokens - self.template_tokens), _TAG_WORDS)


@dataclass(frozen=True, slots=True)
class Traffic:
    """What is asked of the server: fixed lengths, or the lines of a file."""

    isl: int
    osl: int
    shared_prefix: int = 0
    prompts: Sequence[PlannedRequest] = ()
    trace: Sequence[TraceLine] = ()

    @property
    def warm_up_share(self) -> float:
        """Roughly how long a warm-up's request takes beside a measured one."""
        return min(_WARM_UP_ANSWER_TOKENS / self.osl, 1)

    def requests(self, ruler: Ruler, warm_up: int, measured: int) -> Iterator[PlannedRequest]:
        """Those of one point: its warm-up, then what is measured."""
        requests = self._whole_requests(ruler, warm_up, measured)
        for prompt, length in islice(requests, warm_up):
            yield PlannedRequest(prompt, min(length, _WARM_UP_ANSWER_TOKENS))
        yield from requests

    def _whole_requests(
        self, ruler: Ruler, warm_up: int, measured: int
    ) -> Iterator[PlannedRequest]:
        if self.prompts or self.trace:
            for wanted in (warm_up, measured):
                yield from islice(self._passes_over_file(ruler), wanted)
            return
        # The warm-up puts the prefix into the cache, where a server in use has it.
        size = ruler.words(self.shared_prefix)
        prefix = [*_tag(), *_words("prefix", size)][:size]
        length = max(ruler.prompt_words(self.isl), size + _TAG_WORDS)
        for number in range(-warm_up, measured):
            words = [*prefix, *_tag(), *_words(number, length)][:length]
            yield PlannedRequest(" ".join(words), self.osl)

    def _passes_over_file(self, ruler: Ruler) -> Iterator[PlannedRequest]:
        """The lines of one pass have one tag, so they share what they share in the file."""
        while True:
            tag = _tag()
            for prompt in self.prompts:
                yield PlannedRequest(f"{' '.join(tag)}\n{prompt.text}", prompt.output_length)
            for number, line in enumerate(self.trace):
                words = [*tag, *_trace_words(number, line, ruler)]
                length = ruler.prompt_words(line.input_length)
                yield PlannedRequest(" ".join(words[:length]), line.output_length)


def _trace_words(number: int, line: TraceLine, ruler: Ruler) -> list[str]:
    block = ruler.words(TRACE_BLOCK_TOKENS)
    hash_ids = line.hash_ids[: line.input_length // TRACE_BLOCK_TOKENS + 1]
    hashed = [word for hash_id in hash_ids for word in _words(f"block {hash_id}", block)]
    return hashed + _words(number, ruler.words(line.input_length) - len(hashed))


def _words(seed: int | str, length: int) -> list[str]:
    return random.Random(str(seed)).choices(_WORDS, k=length)


def _tag() -> list[str]:
    return random.SystemRandom().choices(_WORDS, k=_TAG_WORDS)


def read_traffic(isl: int, osl: int, params: Mapping[str, Any], folder: Path) -> Traffic:
    """The traffic that a row's lengths and params describe. Files are found from `folder`."""
    prompts, trace = [], []
    if name := params.get(PROMPTS):
        prompts = [_prompt(line, osl) for line in _json_lines(folder, name)]
    if name := params.get(TRACE):
        trace = [_trace_line(line, osl) for line in _json_lines(folder, name)]
    return Traffic(isl, osl, params.get(SHARED_PREFIX, 0), prompts, trace)


class _JsonLine(NamedTuple):
    file: str
    number: int
    value: object

    def fault(self, message: str) -> InputError:
        return InputError.at("workload-file", self.file, self.number, message)

    def length(self, name: str, default: int | None = None) -> int:
        stated = dig(self.value, name)
        length = default if stated is None else whole(stated)
        if not length or length > _LONGEST_TOKENS:
            raise self.fault(f"Give `{name}` as a whole number from 1 to {_LONGEST_TOKENS:,}.")
        return length


def _json_lines(folder: Path, name: str) -> Iterator[_JsonLine]:
    content = decode(read_bytes(folder / name, name, _FILE_BYTES), name)
    if not content.strip():
        raise _JsonLine(name, 1, None).fault("The file is empty. Write one request on each line.")
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (RecursionError, ValueError):
                message = "The line is not JSON. Write one object on each line."
                raise _JsonLine(name, number, None).fault(message) from None
            yield _JsonLine(name, number, value)


def _prompt(line: _JsonLine, osl: int) -> PlannedRequest:
    prompt = dig(line.value, "text") or dig(line.value, "prompt")
    if not isinstance(prompt, str):
        raise line.fault('The line has no prompt. Write it as `{"text": "..."}`.')
    if _HALF_A_CHARACTER.search(prompt):
        raise line.fault("The prompt holds half of a character, such as `\\ud83d`. Remove that.")
    return PlannedRequest(prompt, line.length("output_length", osl))


def _trace_line(line: _JsonLine, osl: int) -> TraceLine:
    hash_ids = dig(line.value, "hash_ids") or []
    if not (isinstance(hash_ids, list) and all(isinstance(each, int) for each in hash_ids)):
        raise line.fault("Give `hash_ids` as a list of whole numbers, or leave it out.")
    return TraceLine(line.length("input_length"), line.length("output_length", osl), (*hash_ids,))
