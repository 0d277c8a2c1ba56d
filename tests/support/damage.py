"""Seeded damage to JSON values and to text, for fuzzing."""

import copy

# Markup for HTML, for Markdown, and for a spreadsheet.
HOSTILE = "=1+1 \"'><xss a=1>`|\n[xss](//x.invalid) ![xss](x) @xss <!-- $x^$ \n::error::xss"
NUMBERS = [0, -1, 1, 2, 0.5, 5e-324, 1e-300, 1e-9, 1e300, 1.7e308, 2**62, 10**30, 10**308, 10**400]
ODD_VALUES = [
    *NUMBERS,
    *(float(name) for name in ("nan", "inf", "-inf")),
    *(None, True, False, "", " ", "7", "²", "N/A", "\0", "\ud800", "9" * 5000, HOSTILE, HOSTILE),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "p99_ttft<=1e-320"),
    *([], [None], [[]], [{}], [HOSTILE], {}, {HOSTILE: HOSTILE}, {"value": {}}),
]
SCRAPS = [
    *"\n\r\t\0 \"'`\\,;:.|&#$<>=(){}[]-+e0²٣\ufeff\xa0\u2028\x1c",
    *("1e999", "9" * 5000, "[" * 3000, "$(" * 300, "<<E\n", "<!--", "```", "\\ud800", HOSTILE),
]


def damaged(value, chance, most=3):
    """A copy in which a few values, at any depth, are odd or gone."""
    top = [copy.deepcopy(value)]
    for _ in range(chance.randint(1, most)):
        holder, key = chance.choice(list(_places(top)))
        if holder is not top and chance.random() < 0.1:
            del holder[key]
        else:
            is_number = isinstance(holder[key], int | float) and chance.random() < 0.6
            holder[key] = copy.deepcopy(chance.choice(NUMBERS if is_number else ODD_VALUES))
    return top[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def garbled(text, chance):
    """The text with a few short stretches replaced, repeated or cut."""
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 4, 20])
        new = chance.choice([chance.choice(SCRAPS), chance.choice(SCRAPS), text[start:end] * 3, ""])
        text = text[:start] + new + text[end:]
    return text
