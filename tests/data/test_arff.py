"""ARFF and KEEL files mean what their declarations say."""

import pytest
from support.logs import learned, names

from pydgann import InputError

HEADER = """\
% It's a pump, 100% made up
@RELATION 'pump log'

@ATTRIBUTE 'oil temp' REAL % in degrees
@attribute gear{1, 2, 3}
@attribute\tmode\t{ idle, 'full, load', "it's \\"on\\"" }
@attribute state {ok, '5% worn'}
@DATA
"""
ROWS = """\
21.5,1,idle,ok
0,2,'full, load','5% worn'
?,1,?,ok
-3,3,"it's \\"on\\"",'5% worn'
"""
AS_CSV = '''\
oil temp,gear,mode,state
21.5,1,idle,ok
0,2,"full, load",5% worn
,1,,ok
-3,3,"it's ""on""",5% worn
'''
KEEL = """\
@relation pump
@attribute flow real [0.1, 2.5]
@attribute rpm integer[500,3000]
@attribute site {North hall, South hall}
@attribute spare real
@inputs rpm, site
@outputs flow
@data
1.0, 900, North hall, 7
2.0, <null>, South hall, 8
"""


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        ROWS.replace("\n", " % checked, twice\r\n\r\n%\n"),
        ROWS.replace("1,idle,ok", "1 , 'idle' , ok"),
        ROWS.replace("21.5,1,idle,ok", "21.5\t1 idle ok"),
        ROWS.replace("ok\n", "ok, {1}\n"),
        "{0 21.5}\n{1 2, 2 'full, load', 3 '5% worn'}\n{0 ?,2 ?}, {1.0}\n" + ROWS.splitlines()[-1],
    ],
)
def test_an_arff_file_gives_the_table_that_it_declares(read, rows):
    assert read(HEADER + rows) == read(AS_CSV, categorical="gear")


def test_a_row_with_no_class_is_left_out(read):
    dataset = read(HEADER + ROWS * 5 + "1,1,idle,?\n")
    assert learned(dataset) == learned(read(HEADER + ROWS * 5))
    assert "line 29" in dataset.notes[0]


def test_a_keel_file_names_its_inputs_and_output(read):
    dataset = read(KEEL)
    assert (names(dataset), dataset.labels, list(dataset.targets)) == (["rpm", "site", "flow"], None, [1, 2])
    assert list(dataset.readings.words) == [900, dataset.schema.missing_word, 0, 1]
    assert names(read(KEEL, target="site")) == ["rpm", "site"]


def test_a_nominal_target_is_classes_whatever_its_numbers(read):
    assert read("@attribute x real\n@attribute y {10,50,500}\n@data\n1,10\n2,50\n3,500\n").labels == (
        10,
        50,
        500,
    )


def test_dates_are_left_out_and_strings_need_a_decision(read):
    text = "@attribute day date yyyy\n@attribute note string\n@attribute x real\n@attribute y {a,b}\n@data\n"
    text += "2023,'so, so',1,a\n2024,fine,2,b\n"
    with pytest.raises(InputError, match=r"'note' is a string.* --ignore"):
        read(text)
    assert names(read(text, ignore="note")) == ["x", "y"]
    assert names(read(text, categorical="note", keep="day")) == ["day", "note", "x", "y"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace("REAL", "relational"), "line 4: attribute 'oil temp' is relational"),
        (HEADER.replace("gear", "state"), "2 columns are named 'state'"),
        (HEADER.replace("@DATA", ""), "no @data line"),
        (HEADER.replace("@DATA\n", ROWS), "line 8: expected an @attribute"),
        (HEADER.replace(" REAL", ""), "line 4: .* needs a name and a type"),
        (HEADER, "no rows"),
        (HEADER + ROWS + "1,1,idle\n", "line 13: expected 4 cells, but found 3"),
        (HEADER + ROWS + "1,1,idle,broken\n", "line 13: .* 'broken', which its @attribute does not declare"),
        (HEADER + ROWS + "hot,1,idle,ok\n", "line 13: .* 'hot', which is not a number"),
        (HEADER + ROWS + "1,1,idle,ok,{5}\n", "line 13: weighted rows"),
        (HEADER + "{4 1}\n", "line 9: a sparse row"),
        (KEEL.replace("@outputs flow", "@outputs flow, spare"), "Pick one with --target"),
        (KEEL.replace("@outputs flow", "@outputs rate"), "no @attribute declares 'rate'"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_arff_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
