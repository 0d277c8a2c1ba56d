"""CSV as spreadsheets save it."""

import csv
import io

import pytest

from infx_actions.core.errors import InputError
from infx_actions.measurements.points.sheets import csv_rows, csv_text

ROW = {"model": "3.10", "hw": "h200", "conc": 4, "tput_per_gpu": 1234.5, "date": "2026-03-14"}


@pytest.mark.parametrize(
    "text",
    [
        "model,hw,conc,tput_per_gpu,date\n3.10,h200,4,1234.5,2026-03-14",
        'Model , HW, Conc, Tput per GPU, Date,\n\n3.10, h200, 4, "1,234.50", 3/14/2026,\n,,,,,\n',
        "sep=;\nMarch\n\nmodel;hw;conc;tput_per_gpu;date\n3.10;h200;4;1.234,5;14.03.2026\n",
        "model\thw\tconc\ttput_per_gpu\tdate\tisl\n3.10\th200\t4\t1.2345E+03\t14/03/26\t#N/A\n",
        '"model";"hw";"conc";"tput_per_gpu";"date"\n3.10;h200;4,0;1\u202f234,5;14 Mar 2026\n',
    ],
)
def test_each_way_to_save_a_row_gives_the_same_one(text):
    assert [row for _, row in csv_rows(text, "a.csv")] == [ROW]


def test_dotted_columns_nest_and_json_cells_are_read():
    header = "hw,conc,p99.9_ttft,disagg,params.a.B-c,benchmark_outcome.failed,goals"
    [(line, row)] = csv_rows(f'{header}\nh200,1,.5,FALSE,64,2,"[""p99_ttft<=2""]"', "a.csv")
    assert (line, row["p99.9_ttft"], row["disagg"], row["goals"]) == (
        2,
        0.5,
        False,
        ["p99_ttft<=2"],
    )
    assert (row["params"], row["benchmark_outcome"]) == ({"a.B-c": 64}, {"failed": 2})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gpu,conc\nh200,1", "a.csv:1.*no header"),
        ("hw,conc,Conc\nh200,1,2", "a.csv:1.*Two columns"),
        ("hw,conc\nh200,1\nh200,1,5", "a.csv:3.*more cells"),
        ('hw,conc\n"h200,1\nh200,2', "a.csv:3.*cannot be read"),
        ("hw,conc,p99_ttft\n\nh200,1,12 ms", "a.csv:3.*no number"),
        ("hw;conc;p99_ttft\nh200;1;1,234", "a.csv:2.*decimals or thousands"),
        ("hw;conc;p99_ttft\nh200;1;0,5\nh200;2;0.5", "a.csv:3.*no number"),
        ("hw,conc,date\nh200,1,3/3/2026\nh200,1,1/2/2026", "a.csv:3.*2026-01-02 and 2026-02-01"),
        ("hw,conc,date\nh200,1,Monday", "a.csv:2.*Write dates as"),
    ],
)
def test_what_is_in_doubt_is_refused_at_its_line(text, words):
    with pytest.raises(InputError, match=words):
        list(csv_rows(text, "a.csv"))


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " \t=a", "\n=a", 'a;"=1'])
def test_text_never_becomes_a_formula(name):
    text = csv_text([{"hw": name, "conc": 1, "change": -0.5, "cost": None}])
    assert text.endswith(",1,-0.5,\n")
    for delimiter in ",;":
        _, cells = csv.reader(io.StringIO(text), delimiter=delimiter)
        assert not any(cell.strip(' "').startswith(tuple("=+@")) for cell in cells)
        assert not cells[0].startswith("-")
