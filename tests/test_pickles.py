"""What a release pickled still opens, and goes on as it would have in that release."""

import json
import pickle

import pytest
from support.targets import ROOT

import pydgann

PICKLES = ROOT / "tests" / "samples" / "pickles_0.1.0"
EXPECTED = json.loads((PICKLES / "expected.json").read_text())
ROWS = [[i * 37 % 101, i * 11 % 53 / 4, "abc"[i % 3]] for i in range(12)]


def opened(name):
    return pickle.loads((PICKLES / f"{name}.pickle").read_bytes())


def test_a_model_opens_whole(tmp_path):
    model = opened("model")
    assert model.predict(ROWS) == EXPECTED["model"]
    assert model.report.rows == 120
    assert model.flash_bytes <= 300
    model.save(tmp_path / "model.json")
    assert pydgann.load(tmp_path / "model.json") == model


def test_a_truth_tables_model_opens():
    assert opened("truth_table_model").predict([[0, 0], [0, 1], [1, 1]]) == EXPECTED["truth_table_model"]


@pytest.mark.parametrize("name", ["classifier", "regressor"])
def test_an_estimator_opens_and_can_be_fitted_again(c_core, name):
    estimator, X = opened(name), [row[:2] for row in ROWS]
    assert estimator.predict(X).tolist() == EXPECTED[name]
    assert estimator.fit(X, EXPECTED[name]).score(X, EXPECTED[name]) > 0.8


@pytest.mark.parametrize("rules", ["fast", "paper", "noisy"])
def test_a_distributed_run_goes_on(backend, rules):
    ga = opened(f"distributed_{rules}_{backend}")
    ga.step(12)
    assert ga.trace == EXPECTED[f"distributed_{rules}_{backend}"]
    assert ga.best.flash_bytes > 0


@pytest.mark.parametrize("rules", ["fast", "paper"])
def test_an_aggregation_run_goes_on_from_between_ask_and_tell(backend, rules):
    def loss(candidate):
        return abs(candidate.predict([0.5]) - 0.25) + abs(candidate.predict([-0.5]) - 1)

    ga = opened(f"aggregation_{rules}_{backend}")
    ga.tell(map(loss, ga.pending))
    for _ in range(10):
        ga.tell(map(loss, ga.ask()))
    assert list(map(list, ga.history)) == EXPECTED[f"aggregation_{rules}_{backend}"]
    assert ga.best.predict([[0.5]])[0] == pytest.approx(0.25, abs=ga.loss)


@pytest.mark.parametrize("layout", [(2, 8, "little"), (1, 2, "little"), (1, 8, "middle")])
@pytest.mark.parametrize("name", ["distributed_fast_c", "aggregation_fast_c"])
def test_a_run_from_a_build_with_another_layout_is_refused(c_core, monkeypatch, name, layout):
    ga = opened(name)
    with monkeypatch.context() as other_build:
        other_build.setattr("pydgann.core.native.LAYOUT", layout)
        stored = pickle.dumps(ga)
    with pytest.raises(pydgann.InputError, match=f"pickled in layout {layout[0]}, with {layout[1]}-byte"):
        pickle.loads(stored)
