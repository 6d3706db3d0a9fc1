"""Files as people save them give what a clean file gives, or a message that names the cause."""

import io
from fractions import Fraction

import numpy as np
import openpyxl
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactstat as xs
from exactstat.cli.files.columns import Columns, Source

CLEAN = "arm,time,n,seen\nZoé,1.5,12,1\nb,2.25,3,0\n"
EXPECTED = (["Zoé", "b"], [mpq(3, 2), mpq(9, 4)], [12, 3], [True, False])
DEFAULTS = Source(None, "utf-8", None, None, (), (), None, False)


def columns(content, names, **options):
    data = content.encode() if isinstance(content, str) else content
    return Columns(DEFAULTS._replace(file=io.BytesIO(data), **options), names)


def read(content, **options):
    file = columns(content, ["arm", "time", "n", "seen"], **options)
    return file.labels("arm"), file.numbers("time"), file.wholes("n"), file.events("seen")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


CELLS = [
    ["Trial"],
    [],
    [None, "Arm", "Time", "N", "Seen"],
    [None, "Zoé", 1.5, 12.0, True],
    [None, "b", 2.25, 3, False],
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN.replace("12", "１２").replace("1.5", "１．５"),
        CLEAN.replace("é", "e\u0301"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        'The arm, "time, n and seen\n\n' + CLEAN,
        '"","ARM","Time","N","Seen"\n"1","Zoé","1,5",12.0,TRUE\n"2","b","2,25",3e0,FALSE',
        'arm,note,time,n,seen\nZoé,"two\nlines",1.50,12,yes\nb,,2.250,3,No',
        '"arm" "time" "n" "seen"\n"1" "Zoé" 1.5 12 TRUE\n"2" "b" 2.25 3 FALSE\n',
        workbook(notes=[["nothing"]], data=CELLS),
    ],
    ids=range(15),
)
def test_ways_of_saving(content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (
            CLEAN.replace("12,1", "12,2").replace("3,0", "3,1"),
            "row 2, column 'seen': '2' .* --event-value 2",
            {"event_value": ("2",)},
        ),
        (
            CLEAN.replace("12,1", "12,dead").replace("3,0", "3,alive"),
            "--event-value",
            {"event_value": ("Dead",)},
        ),
        (CLEAN.replace("1.5", '"1,500"').replace("2.25", '"2,250"'), "--decimal", {"decimal": ","}),
        (CLEAN + "c,NA,1,1\n", "row 4, column 'time': 'NA' is missing", {"drop_missing": True}),
        (workbook(one=CELLS, two=CELLS), "'one', 'two' all fit: .* --sheet", {"sheet": "Two"}),
    ],
    ids=range(7),
)
def test_a_doubt_is_named_and_its_option_settles_it(content, message, options):
    with pytest.raises(xs.DomainError, match=message):
        read(content)
    assert read(content, **options) == EXPECTED


def test_labels_that_differ_only_in_case():
    content = "arm\nDrug\ndrug\n"
    with pytest.raises(xs.DomainError, match=r"row 3.*only in case.*--label-case"):
        columns(content, ["arm"]).labels("arm")
    assert columns(content, ["arm"], label_case="merge").labels("arm") == ["Drug", "Drug"]
    assert columns(content, ["arm"], label_case="keep").labels("arm") == ["Drug", "drug"]


@pytest.mark.parametrize("slip", ["north.", "north\u200b", "ｎｏｒｔｈ"])
def test_a_slip_of_typing_makes_no_new_group(slip):
    content = f"arm\nnorth\n{slip}\n"
    with pytest.raises(xs.DomainError, match=r"row 3.*only in how it is typed.*--label-case"):
        columns(content, ["arm"]).labels("arm")
    assert columns(content, ["arm"], label_case="merge").labels("arm") == ["north"] * 2


def test_a_row_of_totals_is_no_subject():
    with pytest.raises(xs.DomainError, match="row 4, column 'y': '5' is the total"):
        columns("who,y\na,2\nb,3\nTotal:,5\n", ["y"])
    assert columns("cut,y\npartial,2\npartial,3\ntotal,4\n", ["y"]).wholes("y") == [2, 3, 4]


cells = (
    st.floats(0, 1e20).map(repr)
    | st.floats(0, 9).map("{:.17g}".format)
    | st.from_regex(r"[0-9]{1,9}\.[0-9]{1,10}", fullmatch=True)
    | st.sampled_from(["9007199254740993", "0.10000000000000001", "1e-400", "1e400", ".5", "0"])
)


@given(st.lists(cells, min_size=1, max_size=4), st.sampled_from(".,"))
def test_times_stand_for_the_very_numbers_in_the_file(cells, mark):
    content = "t;x\n" + "".join(f"{cell.replace('.', mark)};1\n" for cell in cells)
    times = columns(content, ["t"], decimal=mark).times("t")
    assert [Fraction(str(t)) for t in times] == list(map(Fraction, cells))


def test_usual_times_are_read_as_doubles():
    times = columns("t,x\n0.5341250405053521,1\n3.2e-05,1\n2.50,1\n", ["t"]).times("t")
    assert isinstance(times, np.ndarray) and times.tolist() == [0.5341250405053521, 3.2e-05, 2.5]


@pytest.mark.parametrize("method", ["times", "wholes"])
def test_a_row_keeps_its_line_past_empty_dropped_and_broken_ones(method):
    file = columns('t,x\n1,"a\nb"\n\n , \nNA,c\n2\n-3,d\n-3,e\n', ["t"], drop_missing=True)
    with pytest.raises(xs.DomainError, match="row 8, column 't': '-3' must not be negative"):
        getattr(file, method)("t")


def test_thousands():
    assert columns("n;x\n1 200;\n1.000.000;\n2.500;\n", ["n"]).wholes("n") == [1200, 10**6, 2500]
    assert columns('n,x\n"1,200",\n', ["n"], decimal=".").wholes("n") == [1200]
    with pytest.raises(xs.DomainError, match="decimal or thousands"):
        columns("n;x\n1.000;\n", ["n"]).wholes("n")


@pytest.mark.parametrize(
    "content", ["3\n1\n\n2\n", "cycles\n3\n1\n2", "A title\n\ncycles\n3\n1\n2"]
)
def test_a_lone_column_needs_no_name(content):
    assert columns(content, [None]).wholes("value") == [3, 1, 2]


@pytest.mark.parametrize(
    "content", ["NA\n1\n2\n", "cycles\nthree\n1\n2\n", "3x\n1\n", "cycles\n>12\n1\n"]
)
def test_a_bad_first_value_is_not_taken_for_a_heading(content):
    with pytest.raises(xs.DomainError):
        columns(content, [None]).wholes("value")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("arm,time,n,seen\n", "no rows of data"),
        (
            CLEAN.replace("time", "weeks"),
            "no column 'time'; the columns are 'arm', 'weeks', 'n', 'seen'",
        ),
        (CLEAN.replace("seen", "seen,n"), "2 columns are called 'n'"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has more cells"),
        (CLEAN.replace("1.5", "-1"), "row 2, column 'time': '-1' must not be negative"),
        (CLEAN.replace("1.5", "1/2"), "row 2, column 'time': '1/2' is not a number"),
        (CLEAN.replace("12", "1.5"), "row 2, column 'n': '1.5' must be a whole number"),
        (CLEAN.replace(",3,0", ""), "row 3, column 'n': '' is missing"),
        ('arm,time,n,seen,note\na,1,1,1,"open\nb,1,1,1,x\n', "row 2 opens a quote"),
        (CLEAN + "Total,,15,\n", "row 4, column 'n': '15' is the total"),
    ],
    ids=range(11),
)
def test_faults_are_named(content, message):
    with pytest.raises(xs.DomainError, match=message):
        read(content)


def test_a_third_or_mistyped_event_code_is_not_guessed_at():
    for content, code in (
        ("e\n0\n1\n2\n", "2"),
        ("e\ndead\ndead\n", "died"),
        ("e\ndead\nalive\n", "died"),
    ):
        with pytest.raises(xs.DomainError, match="not a code that was named"):
            columns(content, ["e"], event_value=(code,)).events("e")
    named = columns("e\n0\n1\n2\n", ["e"], event_value=("2",), censored_value=("0", "1"))
    assert named.events("e") == [False, False, True]


def test_what_is_left_out_is_reported():
    notes = columns(CLEAN + "c,NA,1,1\n", ["time"], drop_missing=True).notes
    assert [note.text for note in notes] == [
        "Columns not used: arm, n, seen.",
        "Rows left out for a missing cell: 1 (4).",
    ]


def test_one_column_shows_the_decimal_mark_of_another():
    file = columns("time\tn\n1,5\t1.000\n2,5\t250\n", ["time", "n"])
    assert file.wholes("n") == [1000, 250] and file.has("TIME")
    with pytest.raises(xs.DomainError, match="decimal or thousands"):
        columns("time\tn\n1\t1.000\n2\t250\n", ["time", "n"]).wholes("n")
    assert columns("time\tn\n1.234\t1\n", ["time"]).numbers("time") == [mpq(1234, 1000)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('y\n1\n""\n3\n', "is missing"),
        (workbook(a=[["y"], [1], ["=A2+1"]]), "'=A2\\+1' in A3 is a formula"),
    ],
    ids=["pandas", "formula"],
)
def test_a_row_with_no_value_is_not_taken_for_an_empty_one(content, message):
    with pytest.raises(xs.DomainError, match=f"row 3, column 'y': .*{message}"):
        columns(content, ["y"]).wholes("y")
