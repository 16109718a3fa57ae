"""Files as people save them give the clean file's dataset, or an error that names the cause."""

import contextlib
import csv
import io
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pydgann import InputError
from pydgann.data.files.tables import read_log
from pydgann.data.training import build_dataset

CLEAN = """temp,rpm,mode,state
21.5,900,idle,ok
-3.25,1500,full load,worn
7.125,1200,idle,ok
18.0,2950,full load,défaut
40.75,640,idle,worn
0.5,1800,full load,ok
"""
BODY = CLEAN.partition("\n")[2]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SAME_TABLE = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": written(
        csv.reader(CLEAN.replace(",", ";").replace(".", ",").splitlines(), delimiter=";")
    ),
    "bars": CLEAN.replace(",", "|"),
    "spaces, some trailing": CLEAN.replace("full load", '"full load"')
    .replace(",", "  ")
    .replace("ok", "ok "),
    "spaces around commas": CLEAN.replace(",", " , "),
    "all quoted": written(csv.reader(CLEAN.splitlines()), quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Pump 3, north hall\n\n" + CLEAN,
    "padded title": "Pump 3,,,\n,,,\n" + CLEAN,
    "settings": "device,A7\nrate,50,Hz\n" + CLEAN,
    "comments": '# logger 2.1, 3" pipe\n# a,b,c,d\n' + CLEAN + "# end\n",
    "header as a comment": "# " + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace(BODY, BODY.replace("\n", ",\n")),
    "trailing separator in the header": CLEAN.replace("state", "state,"),
    "joined logs": CLEAN.replace("7.125", "temp,rpm,mode,state\n7.125"),
    "case": CLEAN.replace("640,idle", "640,IDLE").replace("load,ok", "load, OK "),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "typeset minus": CLEAN.replace("-3", "\N{MINUS SIGN}3"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_saved_form_gives_the_clean_dataset(read, form):
    assert replace(read(SAME_TABLE[form]), notes=()) == read(CLEAN)


def test_a_file_equals_the_same_rows_in_python(read):
    rows = list(csv.reader(BODY.splitlines()))
    built = build_dataset([[float(a), int(b), c] for a, b, c, _ in rows], [row[-1] for row in rows])
    dataset = read(CLEAN)
    assert (dataset.readings, dataset.targets) == (built.readings, built.targets)
    assert dataset.labels == ("défaut", "ok", "worn")
    assert dataset.schema.columns[2].categories == ("full load", "idle")


@pytest.mark.parametrize("above", ["", "Pump 3\n", "Pump 3, north hall\nrate,50\n"])
@pytest.mark.parametrize("body", [BODY, BODY.replace(",", ";").replace(".", ",")])
def test_no_row_is_lost_without_a_header(read, above, body):
    dataset = read(above + body)
    assert dataset.readings == read(CLEAN).readings
    assert [column.name for column in dataset.schema.columns] == ["x0", "x1", "x2"]
    assert "--header" in dataset.notes[0]


def test_a_table_of_words_has_a_header_only_if_its_first_row_stands_out(read):
    body = "lo,red,no\nhi,red,yes\nlo,blue,yes\nhi,blue,no\n"
    assert read(body).readings.rows == read("level,colour,ok\n" + body).readings.rows == 4


def test_columns_may_be_named_by_number(read):
    body = "".join(f"{i},3,{i % 5},1,{'ab'[i % 2]}\n" for i in range(12))
    assert read("400,410,420,430,fruit\n" + body).target == "fruit"
    assert read("9,8,7,6,5\n" + body, header=True).target == "5"


@pytest.mark.parametrize("mark", ".,")
def test_between_semicolons_a_lone_mark_is_decimal_however_late_it_comes(read, mark):
    for whole_rows in (0, 400):
        text = "a,y\n" + "2,ok\n" * whole_rows + "1.500,ok\n2.250,worn\n"
        assert read(text.replace(",", ";").replace(".", mark)) == read(text)


def test_another_encoding_is_refused_until_it_is_named(read):
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(InputError, match="--encoding"):
            read(CLEAN.encode(encoding))
        assert read(CLEAN.encode(encoding), encoding=encoding) == read(CLEAN)


def test_labels_that_differ_in_case_can_be_kept_apart(read):
    text = "x,letter\n1,a\n2,A\n3,a\n4,b\n"
    assert read(text).labels == ("a", "b")
    assert "--match-case" in read(text).notes[0]
    assert read(text, match_case=True).labels == ("A", "a", "b")


def test_labels_keep_their_spelling_unless_they_are_plain_numbers(read):
    assert read("x,y\n1,10\n2,2.0\n3,2\n").labels == (2, 10)
    assert read("x,y\n1,007\n2,010\n").labels == ("007", "010")
    assert read("x,y\n1,True\n2,False\n").labels == ("False", "True")
    assert read("x,y\n1,None\n2,leak\n").labels == ("None", "leak")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        (CLEAN.replace(",1200", ""), "line 4: expected 4 cells, but found 3"),
        (CLEAN.replace(",1200", ",1200,7"), "line 4: expected 4 cells, but found 5"),
        (CLEAN.replace("rpm,", ""), "line 1: expected 4 cells"),
        (CLEAN.replace("1200", "ERR"), "line 4: column 'rpm' holds 'ERR'"),
        ("title\n\n" + CLEAN.replace("7.125", "ERR"), "line 6: column 'temp' holds 'ERR'"),
        (CLEAN.replace("idle,worn", "idle,"), "line 6: column 'state' holds a missing value"),
        (CLEAN.replace("idle,worn", 'idle,"worn'), "line 6: a quote"),
        (CLEAN.replace("1500", '"1,500"'), "line 3: .* decimal mark"),
        (SAME_TABLE["decimal commas"].replace("1500", "1.500"), "line 3: .* decimal mark"),
        ("a;y\n950;ok\n1.500;worn\n", "line 3: .* decimal mark"),
        ("a;b;y\n" + "1.125;3;ok\n" * 400 + "2;12,5;worn\n", "line 402: .* decimal mark"),
        ("a;b;y\n" + "9;3;ok\n" * 400 + "1.500;12,5;worn\n", "line 402: .* decimal mark"),
        (CLEAN.replace("rpm", "temp"), "2 columns are named 'temp'"),
        ("x,y\n" + "".join(f"{i}.5 {'k' * (i % 2)}g,{i % 2}\n" for i in range(30)), "line 2: .* unit"),
        ("x,y\n1,ok\n2,ok\n", "only one class"),
        ("y\nok\nworn\n", "no column left"),
        (",".join(map(str, range(10_001))), "the limit is 10,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("row", [0, 1, 300, 29_999])
@pytest.mark.parametrize("values", [3, 30_000])
def test_a_stray_word_is_found_anywhere_in_a_long_column(read, row, values):
    lines = [f"{'oops' if i == row else i % values},{i % 2}\n" for i in range(30_000)]
    with pytest.raises(InputError, match=f"line {row + 2}: column 'x' holds 'oops'"):
        read("x,y\n" + "".join(lines))


def test_rows_come_with_the_line_that_they_start_on(tmp_path):
    (tmp_path / "t.csv").write_text('# note\na,b\n\n1,"two\nlines"\n3,4\n')
    log = read_log(tmp_path / "t.csv")
    assert (log.table.names, list(log.lines)) == (["a", "b"], [4, 6])
    assert log.table.columns[1].distinct == ["two\nlines", "4"]


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([4, 50, 700]),
    kinds=st.lists(st.sampled_from(["whole", "decimal", "word"]), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_is_read_back(read, seed, rows, kinds, delimiter, quoting):
    rng = random.Random(seed)
    draw = {
        "whole": lambda: rng.choice([rng.randint(-9999, 9999)] * 9 + [None]),
        "decimal": lambda: rng.gauss(0, 1e3),
        "word": lambda: rng.choice(["a,b", 'say "x"', "c;d", "two\nlines", "温度", "?"]),
    }
    X, y = [[draw[kind]() for kind in kinds] for _ in range(rows)], [f"c{i % 2}" for i in range(rows)]
    table = [
        [*(f"x{i}" for i in range(len(kinds))), "y"],
        *([*row, label] for row, label in zip(X, y, strict=True)),
    ]
    dataset, built = read(written(table, delimiter=delimiter, quoting=quoting)), build_dataset(X, y)
    assert dataset.schema.columns == built.schema.columns
    assert (dataset.readings, dataset.targets) == (built.readings, built.targets)


@given(st.lists(st.lists(st.sampled_from([*',,,;\t\n\n"# 012a?.-\0', "1e999", "nan", "id"])).map("".join)))
def test_any_text_gives_a_dataset_or_a_clear_error(read, lines):
    with contextlib.suppress(InputError):
        dataset = read("\n".join(lines))
        assert len(dataset.readings.words) == len(dataset.targets) * len(dataset.schema.columns)
