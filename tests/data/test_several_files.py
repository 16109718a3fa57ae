"""Several files are one table, each is a run, and their paths may give the labels."""

from pathlib import Path

import pytest
from support.logs import NAMES, STATES, learned, lines, names, sensor_rows

from pydgann import InputError
from pydgann.data.training_file import read_dataset

HEADER = "tilt,load,hum,state\n"
ROWS = sensor_rows()


@pytest.fixture
def read_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_all(files, **options):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        return read_dataset(list(files), **options)

    return read_all


def takes(path, count):
    """So many files for each state, which they do not hold."""
    size = 30 // count
    return {
        path.format(state=ROWS[at][3], take=at): "tilt,load,hum\n"
        + lines("{0},{1},{2}", ROWS[at : at + size])
        for at in range(0, 90, size)
    }


@pytest.mark.parametrize("count", [90, 9000])
def test_files_in_different_forms_are_one_table(read_all, read, count):
    rows = sensor_rows(count)
    files = {
        "a.csv": lines(rows=rows[:10]),
        "b.csv": HEADER + lines(rows=rows[10:-30]),
        "empty.csv": HEADER,
        "c.csv": "State;hum;load;tilt\n" + lines("{3};{2};{1};{0}", rows[-30:-15]).replace(".", ","),
        "d.txt": lines("tilt:{0} load:{1}N hum:{2} state:{3}", rows[-15:]),
    }
    dataset, whole = read_all(files), read(HEADER + lines(rows=rows))
    assert (learned(dataset), dataset.schema) == (learned(whole), whole.schema)


def test_whole_files_are_held_out_only_if_every_class_is_in_two(read_all):
    assert list(read_all(takes("{state}.{take}.csv", 2), label_by="name").groups) == sorted([*range(6)] * 15)
    dataset = read_all(takes("{state}.csv", 1), label_by="name")
    assert dataset.groups is None
    assert "two files or more" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("path", "label_by"), [("{state}.{take}.csv", "name"), ("{state}/{take}.csv", "folder")]
)
def test_a_path_gives_the_label(read_all, read, path, label_by):
    dataset = read_all(takes(path, 3), label_by=label_by)
    assert (learned(dataset), names(dataset)) == (learned(read(lines())), [*NAMES[:3], "label"])
    assert (dataset.schema.left_out, dataset.schema.target_position) == ((), None)


def test_one_sensor_is_enough_when_paths_give_the_labels(read_all):
    files = {f"{state}.txt": "Sensor is ready\n" + lines("{0}", ROWS[:20]) for state in STATES}
    dataset = read_all(files, label_by="name")
    assert (dataset.readings.rows, len(dataset.schema.columns)) == (60, 1)


def test_the_file_is_a_column_to_group_by(read_all):
    dataset = read_all(
        {"a.csv": HEADER + lines(rows=ROWS[:40]), "b.csv": lines(rows=ROWS[40:])}, group="file"
    )
    assert (list(dataset.groups), names(dataset)) == ([0] * 40 + [1] * 50, NAMES)


def test_runs_and_positions_hold_with_error_codes_and_a_column_in_doubt(read_all):
    text = "n,tilt,load\n" + lines("{n},{0},{1}") + "91,1.00,-127\n"
    dataset = read_all({"a.csv": text, "b.csv": text}, missing=-127)
    for each, left_out in ((dataset, (0,)), (dataset.doubt.with_them(), ())):
        assert (list(each.groups), each.schema.left_out) == ([0] * 90 + [1] * 90, left_out)


def test_misfits_are_named_with_their_files(read_all):
    dataset = read_all({"a.csv": HEADER + lines() + "1.2,3", "b.csv": HEADER + "1.2,3\n" + lines()})
    assert dataset.notes == ("Left out 2 lines that do not fit: lines 92 of a.csv; 2 of b.csv.",)


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        ("tilt,load,state\n" + lines("{0},{1},{3}"), {}, "b.csv has the columns .* but a.csv has"),
        (HEADER + lines("{0},{1}kN,{2},{3}"), {}, "'load' is in kN in b.csv, but in N in a.csv"),
        (HEADER + lines() + "ERR,1,2,idle\n", {}, "b.csv, line 92: column 'tilt' holds 'ERR'"),
        (HEADER, {"label_by": "name"}, "b.csv has no rows"),
        (HEADER + lines(), {"label_by": "name", "target": "state"}, "no --target"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_files_that_disagree_are_refused(read_all, other, options, cause):
    with pytest.raises(InputError, match=cause):
        read_all({"a.csv": HEADER + lines("{0},{1}N,{2},{3}"), "b.csv": other}, **options)


def test_nothing_leaks_into_training(read_all):
    with pytest.raises(InputError, match="named twice"):
        read_all({"a.csv": lines(), "./a.csv": lines()})
    with pytest.raises(InputError, match="'x1' holds the labels already"):
        read_all({f"{state}.csv": lines("{0}," + state) for state in STATES}, label_by="name")
