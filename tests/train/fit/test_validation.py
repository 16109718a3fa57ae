"""The defaults must be right for a sensor log."""

import runpy
from collections import Counter
from itertools import chain, pairwise
from random import Random

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.targets import ROOT

import pydgann
from pydgann.data.training import build_dataset
from pydgann.train.fit.validation import split
from pydgann.train.fit.weights import class_weights, sample

write_log = runpy.run_path(str(ROOT / "examples" / "sensor_log.py"))["write_log"]


def dataset_of(labels, **options):
    return build_dataset([[i % 3] for i in range(len(labels))], labels, **options)


def recalls(confusion):
    return [row[index] / sum(row) for index, row in enumerate(confusion)]


@pytest.mark.parametrize("options", [{}, {"group": "run"}], ids=["defaults", "by run"])
def test_rare_faults_are_found_and_the_report_holds_on_new_runs(c_core, tmp_path, options):
    write_log(tmp_path / "old.csv")
    write_log(tmp_path / "new.csv", runs=30, seed=1)
    old, new = (pandas.read_csv(tmp_path / name) for name in ("old.csv", "new.csv"))
    assert 1 / 300 < (old.state == "fault").mean() < 1 / 150

    model = pydgann.fit(old.drop(columns="state"), old.state, max_bytes=512, **options)
    assert not {"time", "run"} & set(model.used_columns)
    (faults, healthy), (reported_faults, reported_healthy) = (
        recalls(scores.confusion) for scores in (model.assess(new, new.state), model.report)
    )
    assert faults > 0.85 and healthy > 0.98
    assert reported_faults == pytest.approx(faults, abs=0.08)
    assert reported_healthy == pytest.approx(healthy, abs=0.01)


def test_near_copies_of_rows_do_not_flatter(c_core):
    """Labels are random, but steady for 10 rows, as are the readings. A random split would score highly."""
    random = Random(0)
    states = [([random.gauss(0, 1) for _ in range(12)], random.choice("ab")) for _ in range(200)]
    X = [[value + random.gauss(0, 0.01) for value in state] for state, _ in states for _ in range(10)]
    y = [label for _, label in states for _ in range(10)]
    assert pydgann.fit(X, y, max_bytes=1024).report.score < 0.65


@given(st.lists(st.sampled_from("abc"), min_size=20, max_size=300).filter(lambda y: len(set(y)) > 1))
def test_folds_hold_every_row_once(labels):
    folds = split(dataset_of(labels)).folds
    assert sorted(chain(*folds)) == list(range(len(labels)))
    assert len(folds) > 1


def test_a_table_sorted_by_class_has_every_class_in_every_fold():
    labels = [f"class {i}" for i in range(30) for _ in range(20)]
    assert all({labels[row] for row in fold} == set(labels) for fold in split(dataset_of(labels)).folds)


def test_a_burst_of_a_rare_class_stays_in_one_fold():
    labels = (["ok"] * 200 + ["fault"] * 9) * 7
    fold_of = {row: index for index, fold in enumerate(split(dataset_of(labels)).folds) for row in fold}
    neighbours = [(a, b) for a, b in pairwise(range(len(labels))) if labels[a] == labels[b] == "fault"]
    assert all(fold_of[a] == fold_of[b] for a, b in neighbours)
    assert len({fold_of[a] for a, _ in neighbours}) == 5


def test_a_burst_that_is_most_of_its_class_is_shared_among_the_folds():
    labels = ["hot", "cold"] * 6 + ["hot"] * 500 + ["cold"] * 500
    for fold in split(dataset_of(labels)).folds:
        assert all(
            60 < count < 140 for count in (sum(labels[row] == name for row in fold) for name in set(labels))
        )


def test_a_group_stays_in_one_fold():
    groups = [i * 7 % 11 for i in range(200)]
    folds = split(dataset_of(["a", "b"] * 100, group=groups)).folds
    assert sum(len({groups[row] for row in fold}) for fold in folds) == 11


@pytest.mark.parametrize(
    ("counts", "mode", "expected"),
    [
        ((700, 300), "auto", {0: 700, 1: 300}),
        ((2000, 10), "auto", {0: 2000, 1: 1000}),
        ((2000, 1), "auto", {0: 2000, 1: 1}),
        ((700, 300), "balanced", {0: 700, 1: 700}),
        ((2000, 10), "none", {0: 2000, 1: 10}),
    ],
)
def test_weights_become_repeats(counts, mode, expected):
    dataset = dataset_of(["a"] * counts[0] + ["b"] * counts[1])
    rows = sample(dataset, range(sum(counts)), class_weights(dataset, mode), 10_000)
    assert Counter(dataset.targets[row] for row in rows) == expected


def test_a_rare_class_with_only_a_weak_sign_is_still_reported(c_core):
    """Even at the highest readings, only one row in five is a fault."""
    random = Random(0)
    X = [[random.random(), random.random()] for _ in range(4000)]
    y = ["fault" if random.random() < 0.2 * risk**3 else "ok" for risk, _ in X]
    faults, healthy = recalls(pydgann.fit(X, y).report.confusion)
    assert faults > 0.4 and healthy > 0.65


def test_one_group_is_refused():
    with pytest.raises(pydgann.InputError, match="same group"):
        split(dataset_of(["a", "b"] * 20, group=["run"] * 40))


def test_thinning_keeps_both_values_of_a_column_that_alternates():
    dataset = build_dataset([[i % 2] for i in range(4000)], [i / 7 for i in range(4000)])
    assert 900 < sum(row % 2 for row in sample(dataset, range(4000), None, 2000)) < 1100


def test_the_runs_of_a_class_never_all_share_a_fold():
    runs = [row // 4 for row in range(40)]
    labels = ["abcde"[run % 5] for run in runs]
    folds = split(dataset_of(labels, group=runs)).folds
    assert all(sum(label in {labels[row] for row in fold} for fold in folds) == 2 for label in "abcde")
