"""pandas, Polars and Arrow frames keep their names and types, in training and in prediction."""

import datetime
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.sample_models import is_red, mean_plus_one

import pydgann
from pydgann.data.schema import Column
from pydgann.data.training import build_dataset, read_numeric

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table, "arrow batch": pa.record_batch}
CATEGORIES = {
    "pandas": lambda values: pd.Series(values, dtype="category"),
    "pandas on arrow": lambda values: pd.Series(
        pd.arrays.ArrowExtensionArray(pa.array(values).dictionary_encode())
    ),
    "polars": lambda values: pl.Series(values).cast(pl.String).cast(pl.Categorical),
    "polars enum": lambda values: pl.Series(values).cast(pl.String).cast(pl.Enum(list(map(str, range(999))))),
    "arrow": lambda values: pa.chunked_array([pa.array(values).dictionary_encode()]),
}
DURATIONS = {
    "list": list,
    "numpy": lambda values: np.array(values, "timedelta64[ms]"),
    "pandas": lambda values: pd.Series(values, dtype="timedelta64[ns]"),
    "polars": pl.Series,
    "arrow": lambda values: pa.chunked_array([values]),
}
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def framed(series):
    """The series as the only column of its own library's frame."""
    if isinstance(series, list | np.ndarray):
        return [[cell] for cell in series] if isinstance(series, list) else series[:, None]
    return series.to_frame("x0") if hasattr(series, "to_frame") else pa.table({"x0": series})


def seconds(*amounts):
    return [None if amount is None else datetime.timedelta(seconds=amount) for amount in amounts]


def with_names(model, *names, left_out=()):
    return replace(model, schema=replace(model.schema, columns=tuple(map(Column, names)), left_out=left_out))


@every_frame
def test_every_library_gives_the_same_dataset(frame):
    columns = {
        "when": [datetime.datetime(2024, 3, 1, 10, minute) for minute in range(4)],
        "count": [3, None, 5, 6],
        "level": [0.5, 1.5, None, 2.0],
        "open": [True, False, None, True],
        "colour": ["red", None, "blue", "red"],
        "wait": seconds(1, 2.5, None, 90),
    }
    y, group = frame({"fault": [1, 0, 0, 1]}), frame({"rig": ["p", "p", "q", "q"]})["rig"]
    dataset = build_dataset(frame(columns), y, group=group)
    assert [column.name for column in dataset.schema.columns] == list(columns)[1:]
    assert (dataset.target, dataset.labels, list(dataset.groups)) == ("fault", (0, 1), [0, 0, 1, 1])
    rows = list(zip(*columns.values(), strict=True))
    assert dataset.readings == build_dataset(rows, [1, 0, 0, 1]).readings


@every_frame
@pytest.mark.parametrize("count", [1, 3, 40_000])
def test_columns_are_found_by_name(frame, count):
    X = frame({"note": ["x"] * count, "b": [4.0] * count, "extra": [100] * count, "a": [2] * count})
    assert mean_plus_one().predict(X).tolist() == [4] * count
    X = frame({"colour": ["red"] * count, "size": [1] * count})
    assert is_red().score(X, frame({"y": ["yes"] * count})["y"]) == 1
    with pytest.raises(pydgann.InputError, match="lacks the model's column 'b'"):
        mean_plus_one().predict(frame({"a": [1], "c": [2]}))


@every_frame
def test_a_trained_model_answers_reordered_columns_alike(c_core, frame):
    rng = random.Random(0)
    columns = {name: [rng.uniform(0, 10) for _ in range(200)] for name in ("flow", "head")}
    y = frame({"power": [3 * flow - head for flow, head in zip(*columns.values(), strict=True)]})["power"]
    model = pydgann.fit(frame(columns), y, max_bytes=400, effort=1)
    assert model.score(frame(dict(reversed(columns.items()))), y) == model.score(frame(columns), y) > 0.99


@pytest.mark.parametrize("cell", [float, str], ids=["numbers", "text"])
@pytest.mark.parametrize(
    ("trained_on", "ignore", "given"),
    [
        ([0, 1, 2], None, [2, 0, 1]),
        ([2, 0, 1], None, [0, 1, 2]),
        ([2, 0, 1], None, [1, 2, 0]),
        ([0, 1, 2], 0, [2, 1, 0]),
        ([0, 1, 2], 0, [2, 1]),
        ([1, 2, 3], None, [3, 2, 1, 0]),
        ([1, 2, 3], None, [0, 1, 2, 3]),
    ],
)
def test_columns_labelled_by_number_are_found_by_label(c_core, trained_on, ignore, given, cell):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 99, (80, 4)))
    model = pydgann.fit(table[trained_on], table[1] - 0.3 * table[2], ignore=ignore, max_bytes=300, effort=1)
    assert model.predict(table[given].map(cell)).tolist() == model.predict(table[trained_on]).tolist()


@pytest.mark.parametrize(
    ("names", "left_out", "labels"),
    [
        (("a", "b"), (), [0, 1]),
        (("1", "2"), (), [0, 1]),
        (("x0", "x1"), (), [2, 1]),
        (("x1", "x2"), (0,), [0, 1]),
    ],
)
def test_numbered_columns_that_are_not_the_models_are_read_by_position(names, left_out, labels):
    model = with_names(is_red(), *names, left_out=left_out)
    rows = [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert model.predict(pd.DataFrame(rows, columns=labels)).tolist() == model.predict(rows)
    assert model.predict(rows) != model.predict([row[::-1] for row in rows])


@pytest.mark.parametrize("series", CATEGORIES.values(), ids=CATEGORIES)
def test_a_declared_category_is_one_whatever_its_values(series):
    dataset = build_dataset(framed(series([30, None, 10, 30])), [0, 1, 0, 1])
    assert dataset.schema.columns[0].categories == ("10", "30")
    assert list(dataset.readings.words) == [1, dataset.schema.missing_word, 0, 1]
    codes = list(range(100, 900, 10))
    for y in (series(codes), framed(series(codes))):
        assert list(map(int, build_dataset([[code] for code in codes], y).labels)) == codes
    assert build_dataset([[code] for code in codes], series(codes), task="numbers").labels is None


def test_the_bands_of_pandas_cut_are_classes(c_core):
    X = pd.DataFrame({"level": range(1, 61)})
    y = pd.cut(X["level"], [0, 30, 60])
    model = pydgann.fit(X, y, max_bytes=300, effort=1)
    assert model.predict([[5], [55]]) == ["(0, 30]", "(30, 60]"]
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("series", DURATIONS.values(), ids=DURATIONS)
def test_durations_are_seconds(series):
    X, y = framed(series(seconds(1.5, None, 7200))), [0, 1, 0]
    assert build_dataset(X, y) == build_dataset([[1.5], [None], [7200]], y)
    assert list(read_numeric([[0], [1]], series(seconds(0.25, 60))).targets[0]) == [0.25, 60]


@pytest.mark.parametrize("library", list(DURATIONS)[1:])
def test_a_target_of_durations_is_numbers_though_few_and_whole(library):
    dataset = build_dataset([[0], [1], [2]], DURATIONS[library](seconds(1, 2, 3)))
    assert (dataset.labels, list(dataset.targets)) == (None, [1, 2, 3])


@every_frame
@pytest.mark.parametrize("b", [[4.0], seconds(4)])
def test_durations_are_predicted_from_as_seconds(frame, b):
    assert mean_plus_one().predict(frame({"a": seconds(2), "b": b})).tolist() == [4]


@every_frame
def test_a_truth_table_may_be_any_frame(c_core, frame):
    X = frame({"p": [False, False, True, True], "q": [False, True, False, True]})
    model = pydgann.solve(X, frame({"only_p": [0, 0, 1, 0], "both": [0, 0, 0, 1]}), effort=1)
    assert model.answer.targets == ("only_p", "both")
    assert model.predict(frame({"q": [False], "p": [True]})).tolist() == [[1, 0]]
