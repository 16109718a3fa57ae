import math
import pickle
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sample_models import larger, mean_plus_one

from pydgann import InputError, InputTypeError
from pydgann.errors import Interrupted
from pydgann.model import load
from pydgann.train.aggregation import AggregationGA, on_table
from pydgann.train.aggregation_rules import FastRules, PaperRules

X = [[i / 20 - 1] for i in range(41)]
Y = [math.sin(2 * math.pi * p) for (p,) in X]
SHORT_PAPER = PaperRules(steps=3, generations=4, population=10)

both_rules = pytest.mark.parametrize("rules", ["fast", SHORT_PAPER], ids=["fast", "paper"])


def squared_error(model, X=X, y=Y):
    return float(np.mean((np.array(model.predict(X)) - y) ** 2))


def miss(candidate):
    return abs(candidate.predict([[0.5]])[0] - 0.3) + abs(candidate.predict([[-1.0]])[0] + 2)


def train(ga, loss, batches):
    for _ in range(batches):
        ga.tell(map(loss, ga.ask()))
    return ga


def test_the_fast_rules_learn_the_sine_within_30000_evaluations(c_core):
    runs = [AggregationGA((1, 10, 1), seed=seed) for seed in range(9)]
    for ga in runs:
        ga.fit(X, Y, target_loss=1e-4, max_evaluations=30_000)
    assert statistics.median(ga.loss for ga in runs) <= 1e-4


def test_the_papers_rules_stop_after_all_their_steps_with_a_rough_sine(c_core):
    runs = [AggregationGA((1, 10, 1), rules="paper", seed=seed) for seed in range(9)]
    assert 0.01 < statistics.median(squared_error(ga.fit(X, Y)) for ga in runs) < 0.1
    assert all(150 * (80 + 20) <= ga.evaluations <= 150 * (80 + 20 * 8) for ga in runs)


@both_rules
def test_both_backends_fit_the_same_model(c_core, rules):
    in_c, in_python = (AggregationGA((1, 4, 1), rules=rules, backend=name) for name in ("c", "python"))
    assert in_c.fit(X, Y, max_evaluations=3000) == in_python.fit(X, Y, max_evaluations=3000)
    assert train(in_c, miss, 9).best == train(in_python, miss, 9).best
    assert in_c.history == in_python.history


@pytest.mark.parametrize("x_scale, x_zero, y_scale, y_zero", [(2000, 2048, 50, 1000), (1e-9, 0, 1e12, -1e13)])
def test_the_data_need_no_scaling(c_core, x_scale, x_zero, y_scale, y_zero):
    rows, y = np.array(X) * x_scale + x_zero, np.array(X)[:, 0] ** 2 * y_scale + y_zero
    ga = AggregationGA((1, 4, 1))
    model = ga.fit(rows, y, max_evaluations=10_000)
    assert ga.loss == pytest.approx(squared_error(model, rows, y), rel=1e-6)
    assert ga.loss < 1e-4 * y_scale**2


def test_inputs_well_beyond_the_training_range_do_not_clamp(c_core):
    model = AggregationGA((1, 1)).fit([[x] for x in range(101)], range(101), max_evaluations=500)
    assert model.predict([[-150], [250]]) == pytest.approx([-150, 250], abs=1)


def test_each_output_is_learned_on_its_own_scale(c_core):
    y = np.array([[1000 * p, p * p / 1000] for (p,) in X])
    ga = AggregationGA((1, 6, 2))
    model = ga.fit(X, y, max_evaluations=10_000)
    assert model.score(X, y) > 0.999
    assert ga.loss == pytest.approx(squared_error(model, X, y))


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "hard", ["relu", "tanh"]])
@pytest.mark.parametrize("rules", ["fast", "paper"])
def test_every_activation_learns_in_two_hidden_layers(c_core, activation, rules):
    y = [abs(p) for (p,) in X]
    runs = (AggregationGA((1, 6, 4, 1), activation, rules=rules, seed=seed) for seed in range(3))
    assert max(ga.fit(X, y, max_evaluations=20_000).score(X, y) for ga in runs) > 0.8


@pytest.mark.parametrize("output, low", [("hard", -1), ("tanh", -1), ("logistic", 0), ("relu", 0)])
def test_an_output_activation_answers_on_its_own_range(c_core, output, low):
    rows, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [low, 1, 1, low]
    model = AggregationGA((2, 4, 1), output_activation=output).fit(rows, y, target_loss=1e-3)
    assert model.predict(rows) == pytest.approx(y, abs=0.07)


@given(st.sampled_from(["fast", "paper"]), st.integers(1, 3000), st.integers(0, 99))
def test_fit_keeps_to_its_budget_and_its_curve_falls_to_its_loss(c_core, rules, budget, seed):
    ga = AggregationGA((1, 5, 1), rules=rules, seed=seed)
    ga.fit(X, Y, max_evaluations=budget)
    spent, losses = zip(*ga.history, strict=True)
    assert max(spent) <= ga.evaluations <= budget
    assert list(spent) == sorted(spent)
    assert list(losses) == sorted(losses, reverse=True)
    assert losses[-1] == ga.loss


@pytest.mark.parametrize("first", ["fast", "paper"])
@both_rules
def test_training_goes_on_from_a_saved_model(c_core, tmp_path, first, rules):
    AggregationGA((1, 10, 1), rules=first).fit(X, Y, max_evaluations=5000).save(tmp_path / "m.json")
    start = load(tmp_path / "m.json")
    ga = AggregationGA(start=start, rules=rules)
    assert ga.best == start
    assert squared_error(ga.fit(X, Y, max_evaluations=200)) <= 1.01 * squared_error(start)
    assert AggregationGA((1, 10, 1), start=start, rules=rules).ask()[0].predict(X) == start.predict(X)


def test_a_model_of_integers_or_classes_can_be_the_start(backend):
    rows = [[1, 5], [9, 2], [4, 4]]
    for start in (larger(), mean_plus_one()):
        candidate = AggregationGA(start=start, backend=backend).ask()[0]
        assert list(map(candidate.predict, rows)) == start.predict(rows)
    with pytest.raises(InputError, match="must be a model of numbers"):
        AggregationGA(start=larger()).fit(rows, [0, 1, 0])
    with pytest.raises(InputError, match="does not have the layers"):
        AggregationGA((2, 9, 1), start=larger())


def test_ctrl_c_keeps_the_best_so_far(c_core, monkeypatch):
    advance = on_table.DescentOptimiser.advance

    def interrupted(search, budget):
        if search.evaluations() > 1000:
            raise KeyboardInterrupt
        return advance(search, budget)

    monkeypatch.setattr(on_table.DescentOptimiser, "advance", interrupted)
    ga = AggregationGA((1, 10, 1))
    with pytest.raises(Interrupted) as stop:
        ga.fit(X, Y)
    assert stop.value.model == ga.best
    assert ga.loss == pytest.approx(squared_error(ga.best))


def test_ask_and_tell_converge_on_a_smooth_loss(c_core):
    ga = train(AggregationGA((1, 3, 1)), lambda c: squared_error(c, X, np.array(X)[:, 0] ** 2), 400)
    assert ga.loss < 1e-3


@both_rules
@pytest.mark.parametrize(
    "disguise", [lambda loss: loss - 1e3, lambda loss: -1 / loss, lambda loss: 1e-200 * loss]
)
def test_only_the_order_of_the_losses_matters(backend, rules, disguise):
    plain, disguised = (AggregationGA((1, 2, 1), rules=rules, backend=backend) for _ in range(2))
    train(plain, miss, 8)
    train(disguised, lambda candidate: disguise(miss(candidate)), 8)
    assert disguised.best == plain.best
    assert disguised.loss == disguise(plain.loss) == disguise(miss(plain.best))


@given(st.lists(st.floats(), min_size=24, max_size=24))
def test_the_best_is_the_first_lowest_finite_loss_of_all_batches(c_core, losses):
    ga, candidates = AggregationGA((1, 1)), []
    for batch in (losses[:12], losses[12:]):
        candidates += ga.ask()
        ga.tell(batch)
    lowest = min(filter(math.isfinite, losses), default=None)
    assert ga.loss == lowest
    assert ga.best == (None if lowest is None else candidates[losses.index(lowest)].model)


@given(st.lists(st.floats() | st.integers(-9, 9) | st.none(), min_size=2, max_size=2), st.integers(1, 2))
def test_a_candidate_answers_as_its_model_does(backend, row, outputs):
    candidate = AggregationGA((2, 3, outputs), backend=backend).ask()[0]
    try:
        (answer,) = candidate.model.predict([row])
    except InputError:
        with pytest.raises(InputError):
            candidate.predict(row)
        return
    assert candidate.predict(row) == candidate.predict(np.array(row)) == answer
    assert candidate.predict([row]) == pickle.loads(pickle.dumps(candidate)).predict([row]) == [answer]
    assert candidate.predict([row, row]) == [answer, answer]


def test_input_range_brings_large_inputs_to_the_usual_size(c_core):
    usual = AggregationGA((2, 3, 1)).ask()[0]
    scaled = AggregationGA((2, 3, 1), input_range=[1024, (96, 104)]).ask()[0]
    assert scaled.predict([512.0, 99.0]) == usual.predict([0.5, -0.25])


@both_rules
def test_a_pickled_trainer_goes_on_unchanged(backend, rules):
    ga = train(AggregationGA((1, 2, 1), rules=rules, backend=backend), miss, 3)
    ga.ask()
    copy = pickle.loads(pickle.dumps(ga))
    for each in (ga, copy):
        each.tell(map(miss, each.pending))
        train(each, miss, 5).fit(X, Y, max_evaluations=100)
    assert (copy.best, copy.history) == (ga.best, ga.history)


def test_threads_may_share_a_candidate_and_a_trainer(c_core):
    candidate, shared, alone = (
        AggregationGA((1, 9, 1)).ask()[0],
        AggregationGA((1, 3, 1)),
        AggregationGA((1, 3, 1)),
    )
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(candidate.predict, X * 50)) == candidate.model.predict(X * 50)
        list(pool.map(lambda _: shared.fit(X, Y, max_evaluations=500), range(4)))
    for _ in range(4):
        alone.fit(X, Y, max_evaluations=500)
    assert shared.history == alone.history


def test_calls_out_of_turn_are_refused_and_harm_nothing(backend):
    ga = AggregationGA((1, 1), backend=backend)
    with pytest.raises(InputError, match="tell must follow ask"):
        ga.tell([1.0])
    candidates = ga.ask()
    for call in (ga.ask, lambda: ga.fit(X, Y)):
        with pytest.raises(InputError, match="out of turn"):
            call()
    with pytest.raises(InputError, match="12 candidates, but tell got 1 "):
        ga.tell([1.0])
    with pytest.raises(InputTypeError, match="real numbers"):
        ga.tell(["1"] * 12)
    ga.tell(range(12))
    assert (ga.best, ga.evaluations) == (candidates[0].model, 12)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"layers": None}, "layers must be a sequence"),
        ({"layers": (3,)}, "from the inputs to the outputs"),
        ({"layers": (1, 0, 1)}, "a layer's size"),
        ({"layers": (1000, 1000, 1)}, "number of weights and biases"),
        ({"activation": "gelu"}, "activation must be one of"),
        ({"activation": ["tanh", "relu"]}, "1 hidden layers, but 2 activations"),
        ({"rules": "slow"}, "rules must be one of"),
        ({"rules": PaperRules(population=1)}, "population"),
        ({"rules": FastRules(range=math.nan)}, "range must be finite"),
        ({"seed": -1}, "seed"),
        ({"input_range": 0}, "positive numbers"),
        ({"input_range": [1, 2]}, "an entry for each of 1 inputs"),
        ({"start": "m.json"}, "start must be a Model"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises((InputError, InputTypeError), match=cause):
        AggregationGA(**{"layers": (1, 2, 1)} | options)


@pytest.mark.parametrize(
    "rows, y, cause",
    [
        ([[1, 2]], [1], "2 columns, but the network has 1 inputs"),
        ([[1]], [[1, 2]], "2 columns, but the network has 1 outputs"),
        ([[1]], [math.nan], "needs its answer"),
        ([], [], "no rows"),
        ([[1]], [100], "can be trained only from"),
    ],
)
def test_bad_tables_name_their_cause(rows, y, cause):
    with pytest.raises(InputError, match=cause):
        AggregationGA((1, 2, 1), output_activation="tanh").fit(rows, y)


def test_with_very_noisy_losses_the_centre_beats_the_luckiest_candidate(c_core):
    def true_loss(policy):
        return sum((policy.predict([x]) - x * x) ** 2 for x in (-1.0, -0.5, 0.0, 0.5, 1.0))

    found = []
    for seed in range(30):
        noise, ga = np.random.default_rng(seed), AggregationGA((1, 4, 1), seed=seed)
        for _ in range(120):
            ga.tell([true_loss(candidate) + noise.normal(0, 1) for candidate in ga.ask()])
        found.append((true_loss(ga.centre), true_loss(ga.best)))
    centres, bests = map(statistics.fmean, zip(*found, strict=True))
    assert centres < 0.9 * bests


@both_rules
def test_the_centre_is_alike_on_both_backends_and_outlasts_a_pickle(c_core, rules):
    in_c, in_python = (AggregationGA((1, 4, 1), rules=rules, backend=name) for name in ("c", "python"))
    assert in_c.centre is None
    resumed = pickle.loads(pickle.dumps(train(in_c, miss, 5)))
    assert train(resumed, miss, 7).centre == train(in_python, miss, 12).centre != in_python.best
    assert resumed.fit(X, Y, max_evaluations=300) == resumed.centre


def test_the_best_takes_a_flat_row_as_a_candidate_does():
    ga = train(AggregationGA((1, 2, 1)), miss, 1)
    assert ga.best.predict([0.5]) == ga.best.predict(np.array([0.5])) == ga.best.predict([[0.5]])[0]
    with pytest.raises(InputError, match="rows of cells"):
        ga.best.predict([0.5, 0.25])
