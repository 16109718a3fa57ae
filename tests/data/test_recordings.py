"""Recordings and windows, in each form that users bring them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from support.recordings import log_of_tones, tones

import pydgann
from pydgann import InputError
from pydgann.cli import main
from pydgann.data.training import build_dataset
from pydgann.data.training_file import read_dataset
from pydgann.sklearn import TinyClassifier, TinyRegressor

X, Y = tones(24, lengths=(20, 30))
QUICK = {"max_bytes": 480, "effort": 1}
QUICK_FLAGS = ["--max-bytes", "480", "--effort", "1", "-o", "m.json"]


def frame():
    rows = [(f"take {n}", a, b, Y[n]) for n, each in enumerate(X) for a, b in each]
    return pd.DataFrame(rows, columns=["take", "tone", "hiss", "kind"])


def examples_in(dataset):
    recordings = dataset.recordings
    rows = [
        list(row)
        for row in zip(*map(recordings.samples.column, range(recordings.samples.columns)), strict=True)
    ]
    stretches = zip(recordings.starts, recordings.lengths, strict=True)
    answers = (
        [dataset.labels[index] for index in dataset.targets] if dataset.labels else list(dataset.targets)
    )
    return [rows[start : start + length] for start, length in stretches], answers


@pytest.fixture(scope="module")
def model(c_core):
    table = frame()
    return pydgann.fit(table.drop(columns="kind"), table["kind"], recording="take", **QUICK)


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        lambda rows: np.array(rows, float),
        lambda rows: pd.DataFrame(rows, columns=["tone", "hiss"]),
        lambda rows: pl.DataFrame(rows, schema=["tone", "hiss"], orient="row"),
    ],
)
def test_a_list_of_recordings_may_hold_lists_arrays_or_frames(form, model):
    given = list(map(form, X))
    assert examples_in(build_dataset(given, Y)) == (X, Y)
    assert list(model.predict(given)) == model.predict(X)
    assert model.score(given, Y) == model.score(X, Y) > 0.9


def test_a_frame_is_answered_once_for_each_recording(model):
    table = frame()
    assert list(model.predict(table)) == list(model.predict(table[table.columns[::-1]])) == model.predict(X)
    assert model.score(table, table["kind"]) == model.score(table, Y) == model.score(X, Y)
    assert model.predict(X[1]) == model.predict(X)[1:2]
    with pytest.raises(InputError, match="lacks the column 'take'"):
        model.predict(table.drop(columns="take"))


def test_recordings_whose_rows_take_turns_are_gathered(model):
    table = frame()
    table = table.iloc[np.argsort(table.groupby("take").cumcount(), kind="stable")]
    assert examples_in(build_dataset(table.drop(columns="kind"), table["kind"], recording="take")) == (X, Y)
    assert list(model.predict(table)) == model.predict(X)
    assert model.score(table, table["kind"]) == model.score(X, Y)


def test_a_number_in_full_width_digits_names_the_same_recording(model):
    table = frame()
    table.loc[0, "take"] = "take \uff10"
    assert list(model.predict(table)) == model.predict(X)


def test_columns_that_describe_a_recording_are_left_out():
    table = frame()
    numbers = pd.factorize(table["take"])[0]
    table = table.assign(
        millis=np.arange(len(table)) * 20, who=np.array(["a", "b"])[numbers % 2], load=numbers % 3 * 7.5
    )
    y = table.pop("kind")
    dataset = build_dataset(table, y, recording="take")
    assert examples_in(dataset) == (X, Y)
    assert all(f"'{name}'" in " ".join(dataset.notes) for name in ("millis", "who", "load"))
    kept = build_dataset(table, y, recording="take", keep="load")
    assert [column.name for column in kept.schema.columns] == ["tone", "hiss", "load"]


def test_windows_never_span_two_files_runs_or_classes(tmp_path):
    values = [(n * n * 7) % 101 for n in range(100)]
    rows = [f"{value},{'ab'[n // 27 % 2]},{'uv'[n // 13 % 2]}" for n, value in enumerate(values)]
    for name, part in (("1.csv", rows[:45]), ("2.csv", rows[45:])):
        (tmp_path / name).write_text("\n".join(["x,run,y", *part]))
    paths = [tmp_path / "1.csv", tmp_path / "2.csv"]
    found, answers = examples_in(read_dataset(paths, group="run", window=6, step=4))
    starts = [0, 4, 13, 17, 27, 31, 39, 45, 54, 58, 65, 69, 81, 85, 91]
    assert found == [[[value] for value in values[start : start + 6]] for start in starts]
    assert answers == ["uv"[start // 13 % 2] for start in starts]


def test_a_window_of_numbers_takes_its_last_answer():
    rows, _ = log_of_tones(1, length=50)
    assert examples_in(build_dataset(rows, [t / 4 for t in range(50)], window=20, step=10))[1] == [
        4.75,
        7.25,
        9.75,
        12.25,
    ]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X, Y[1:]), {}, "X has 24 rows, but y has 23"),
        (([*X, []], [*Y, "slow"]), {}, r"X\[24\] has no samples"),
        (([*X, [[1, 2, 3]]], [*Y, "slow"]), {}, r"X\[24\] has the channels"),
        (([*X, [[1, 2], [3, "oops"]]], [*Y, "slow"]), {}, r"X\[24\], row 1"),
        (
            ([[1, 5], [1, 7], [1, 2], [2, 4]], list("aabb")),
            {"recording": 0},
            "row 2: the class changes within",
        ),
        (
            ([[1, 5], [1, 7], [2, 2], [2, 4]], list("aabb")),
            {"recording": 0, "group": [1, 2, 3, 3]},
            "the group changes",
        ),
        (log_of_tones(3, length=30), {"window": 31}, "no stretch lasts for a window of 31"),
        ((X, Y), {"window": 30}, "no stretch of "),
        ((X, Y), {"step": 3}, "needs --window"),
        ((X, Y), {"window": 100, "step": 6}, "at least 7"),
        ((X, Y), {"window": 20_000}, "window must be from 2 to 16,384"),
    ],
)
def test_a_mistake_is_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        build_dataset(*arguments, **options)


@pytest.mark.parametrize("header", ["tone,hiss\n", ""])
def test_each_file_may_be_a_recording(header, c_core, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = [f"{kind}.{n}.csv" for n, kind in enumerate(Y)]
    for name, rows in zip(names, X, strict=True):
        (tmp_path / name).write_text(header + "".join(f"{a},{b}\n" for a, b in rows))
    options = ["--label-by", "name", "--recording", "file", *QUICK_FLAGS]
    assert main(["fit", *names, *options]) == 0
    assert "24 of 24 recordings" in capsys.readouterr().out
    assert main(["predict", "m.json", *names]) == main(["predict", "m.json", names[1]]) == 0
    assert capsys.readouterr().out.split() == pydgann.load("m.json").predict([*X, X[1]])
    assert main(["score", "m.json", *names, "--label-by", "name"]) == 0
    assert "on the 24 recordings" in capsys.readouterr().out


@pytest.mark.parametrize("header", [True, False])
def test_one_file_may_hold_many_recordings(header, c_core, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("takes.csv", index=False, header=header)
    options = ["--recording", "take" if header else "x0", *QUICK_FLAGS]
    assert main(["fit", "takes.csv", *options]) == 0
    capsys.readouterr()
    assert main(["predict", "m.json", "takes.csv"]) == 0
    assert capsys.readouterr().out.split() == pydgann.load("m.json").predict(X)


def test_the_estimators_take_recordings(c_core):
    given, y = tones(45)
    classifier = TinyClassifier(max_ram=150, **QUICK)
    assert cross_val_score(classifier, np.array(given), y, cv=2).min() > 0.85
    fitted = clone(classifier).fit(list(map(np.array, X)), Y)
    assert fitted.model_.ram_bytes <= 150 and fitted.decision_function(X).shape == (24, 3)
    assert list(fitted.predict([np.array(each) + 0.25 for each in X])) == list(fitted.predict(X))
    sizes = [float(np.abs(np.array(each)[:, 0]).mean()) for each in given]
    assert TinyRegressor(**QUICK).fit(given, sizes).score(given, sizes) > 0.9


def test_the_estimators_take_logs(c_core):
    fitted = TinyClassifier(600, window=40, effort=1).fit(*log_of_tones(9))
    rows, y = log_of_tones(3, 1)
    assert len(fitted.predict(rows)) == 15 and fitted.score(rows, y) > 0.9
