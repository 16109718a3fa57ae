"""Truth tables from rows, CSV files and PLA files."""

import contextlib
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pydgann import InputError
from pydgann.data.truth_table import as_truth_table
from pydgann.data.truth_table_file import read_truth_table

HALF_ADDER = """\
# A half adder
.i 2
.o 2
.ilb a b
.ob sum carry
.p 3
10 10
01 10
11 01
.e
"""
ROWS = [[0, 0], [1, 0], [0, 1], [1, 1]]
SUMS = [[0, 0], [1, 0], [1, 0], [0, 1]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(contents, name="t.pla", **options):
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_truth_table(folder / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        HALF_ADDER,
        "\ufeff" + HALF_ADDER.replace("\n", "\r\n\r\n"),
        HALF_ADDER.replace("10 10", " 1 0 | 4 3  # a remark"),
        HALF_ADDER.replace(".p 3\n", "").replace(".e\n", ""),
        HALF_ADDER.replace(".ilb a b", ".ilb a\n  b").replace(".ob sum carry", ".ob\nsum\ncarry"),
        HALF_ADDER.replace("10 10", "1\n0\n# the outputs\n10").replace("11 01", "11\n01"),
        HALF_ADDER.partition(".p")[0] + ".type r\n00 00\n11 01\n10 10\n01 ~0\n",
        HALF_ADDER + "anything may follow the end",
    ],
)
def test_a_pla_file_reads_the_same_in_any_spelling(read, text):
    table = read(text)
    assert (list(table), table.input_names, table.output_names) == (
        [ROWS, SUMS],
        ("a", "b"),
        ("sum", "carry"),
    )


def test_outputs_of_a_pla_file_can_be_picked(read):
    assert list(read(HALF_ADDER, outputs=["carry"])) == [ROWS, [0, 0, 0, 1]]
    with pytest.raises(InputError, match="not 'total'"):
        read(HALF_ADDER, outputs=["total"])


CUBES = st.lists(st.tuples(st.text("01-", min_size=3, max_size=3), st.text("01-~", min_size=2, max_size=2)))


@given(CUBES, st.sampled_from(["f", "r", "fd", "fr", "dr", "fdr"]))
def test_each_type_of_pla_file_means_what_its_cubes_say_row_by_row(read, cubes, kind):
    text = f".i 3\n.o 2\n.type {kind}\n" + "".join(f"{inputs} {outputs}\n" for inputs, outputs in cubes)
    expected, contradicts = {}, False
    for row in product((0, 1), repeat=3):
        covering = [
            o for i, o in cubes if all(mark in ("-", str(bit)) for mark, bit in zip(i, row, strict=True))
        ]
        given = {mark for name, mark in zip("fdr", "1-0", strict=True) if name in kind}
        said = [{outputs[index] for outputs in covering} & given for index in range(2)]
        unsaid = None if {"0", "1"} <= given else int("0" in given)
        contradicts |= any({"0", "1"} <= marks for marks in said)
        answers = [
            0 if "0" in marks else None if "-" in marks else 1 if "1" in marks else unsaid for marks in said
        ]
        if unsaid is not None or any(marks - {"-"} for marks in said):
            expected[row] = answers
    if contradicts or not expected:
        with pytest.raises(InputError, match="differ in" if contradicts else "sets no output"):
            read(text)
    else:
        X, Y = read(text)
        assert dict(zip(map(tuple, X), Y, strict=True)) == expected


def test_a_pla_file_that_lists_its_rows_may_be_wide(read):
    table = read(f".i 100\n.o 1\n.type fr\n{'0' * 100} 0\n{'1' * 99}- 1\n")
    assert (table.bits.inputs, table.bits.rows) == (100, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs '.i N'"),
        ("10 1\n.i 2\n.o 1\n", "before its cubes"),
        (".i 2\n.o 1\n1x 1\n", "line 3: expected 2 inputs"),
        (".i 2\n.o 1\n11\n.e\n", "line 3: expected 2 inputs"),
        (".i 2\n.o 1\n11 1\n1", "line 4: expected 2 inputs"),
        (".i 2\n.o 1\n11\n10 1\n", "line 3: expected 2 inputs"),
        (".i 2\n.o 1\n.ilb a\n11 1\n", "gives 1 names, but 2"),
        (".i 2\n.o 1\n.i 3\n", "line 3: '.i' was given already"),
        (".i 2\n.o 1\n.ilb a\n", "gives 1 names, but 2"),
        (".i 2\n.o 1\n.ilb a a\n", "2 columns are named 'a'"),
        (".i 2\n.o 1\n.type d\n", ".type must be"),
        (".mv 3 1 4 2\n", "multiple-valued"),
        (".i 2\n.o 1\n.p 2\n11 1\n", "cut short"),
        (".i 2\n.o 1\n.type fr\n1- 1\n00 0\n-1 0\n", "lines 4 and 6 share inputs"),
        (".i 21\n.o 1\n", "20 inputs in full"),
        (".i 99999999999999999999\n.o 1\n", "from 1 to 1,000"),
        (f".i 60\n.o 1\n.type fr\n{'-' * 60} 1\n", "which is the limit"),
        (b".i 2\n\xff", "line 2: .* --encoding"),
    ],
)
def test_a_bad_pla_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_any_damage_to_a_pla_file_gives_a_table_or_a_clear_error(read):
    chance, tables = random.Random(0), 0
    pieces = [*"01-~2349 \n\r\t#.|\0\u0663\u00b2", ".i 3", ".o", ".type fr\n", ".p", ".e", ".ob", "--------"]
    for _ in range(1500):
        text = HALF_ADDER
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 0, 1, 5]) :]
        with contextlib.suppress(InputError):
            table = read(text)
            assert len(table.bits.cells) == table.bits.rows * (
                len(table.input_names) + len(table.output_names)
            )
            tables += 1
    assert 100 < tables < 1400


def test_a_csv_file_takes_several_outputs_and_free_cells(read):
    table = read("sum;a;b;carry\n0;0;0;\n1;1;0;-\n1;0;1;x\n0;1;1;1\n", "t.csv", outputs=["sum", "carry"])
    assert list(table) == [ROWS, [[0, None], [1, None], [1, None], [0, 1]]]


@given(st.sampled_from([(0, 1), (-1, 1), (False, True)]), st.lists(st.booleans(), min_size=6, max_size=6))
def test_a_csv_file_gives_the_table_that_its_rows_would(read, spelling, answers):
    X, y = list(product(spelling, repeat=3)), [spelling[answer] for answer in (False, True, *answers)]
    text = "x0,x1,x2,Y\n" + "".join(f"{a},{b},{c},{answer}\n" for (a, b, c), answer in zip(X, y, strict=True))
    assert repr(read(text, "t.csv")) == repr(as_truth_table(X, y))


def test_no_line_of_a_truth_table_is_left_out(read):
    rows = "".join(f"{','.join(row)},1\n" for row in product("01", repeat=6))
    with pytest.raises(InputError, match="line 65: expected 7 cells"):
        read(rows + "0,1\n", "t.csv")


def test_contradictory_rows_are_reported_by_line(read):
    with pytest.raises(InputError, match=r"line 2 and .*line 5 have the same inputs, but differ in 'y'"):
        read("a,b,y\n0,1,1\n1,1,0\n0,1,-\n0,1,0\n", "t.csv")


@pytest.mark.parametrize("kind", [np.uint8, float, bool])
def test_arrays_and_frames_give_the_same_bits_as_lists(kind):
    X, Y = np.array(ROWS, dtype=kind), np.array(SUMS, dtype=kind)
    assert as_truth_table(X, Y).bits == as_truth_table(ROWS, SUMS).bits
    table = as_truth_table(pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(Y, columns=["sum", "carry"]))
    assert (table.bits, table.output_names) == (as_truth_table(ROWS, SUMS).bits, ("sum", "carry"))
    assert isinstance(table.spelling[0], bool) == (kind is bool)


@pytest.mark.parametrize(
    ("X", "Y", "cause"),
    [
        ([[0], [2]], [0, 1], "row 1: column 'x0' holds '2'"),
        ([[0], [None]], [0, 1], "a missing value"),
        ([[0], [1]], [0, "yes"], "holds 'yes'"),
        ([[0], [-1], [1]], [0, 0, 1], "both 0 and -1"),
        ([[0], [1]], [None, None], "sets no output"),
        ([[], []], [0, 1], "at least one input"),
    ],
)
def test_rows_that_are_not_bits_are_refused_with_their_place(X, Y, cause):
    with pytest.raises(InputError, match=cause):
        as_truth_table(X, Y)
