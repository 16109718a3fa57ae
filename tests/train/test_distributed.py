"""DistributedGA, and the series of threshold networks that `fit` draws on."""

import pickle
import random
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.threshold_cases import naive_sums

from pydgann import InputError, InputTypeError, problems
from pydgann.errors import Interrupted
from pydgann.train.distributed import RULES, DistributedGA
from pydgann.train.threshold import threshold_networks

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def weather(rows, seed):
    """A number, a category and an idle number, with three labels, of which 1 in 20 is drawn at random."""
    chance = random.Random(seed)
    X = [[chance.uniform(-10, 30), chance.choice(["dry", "wet"]), chance.random()] for _ in range(rows)]
    y = ["fine" if air == "dry" else "snow" if heat < 5 else "rain" for heat, air, _ in X]
    return X, [chance.choice(["fine", "snow", "rain"]) if chance.random() < 0.05 else label for label in y]


@pytest.mark.parametrize("rules", ["fast", "paper"])
def test_it_learns_xor(backend, rules):
    ga = DistributedGA(*XOR, hidden=2, rules=rules, backend=backend)
    assert ga.run().predict(XOR[0]) == XOR[1]
    assert ga.errors == 0 == ga.trace[-1]
    assert len(ga.trace) == ga.iterations + 1


@pytest.mark.parametrize(
    ("table", "hidden"), [(problems.parity(7), 7), (problems.symmetry(6), 2), (problems.adder(2), 2)]
)
def test_the_fast_rules_solve_the_hardest_rows_of_the_paper(backend, table, hidden):
    X, Y = table
    assert DistributedGA(X, Y, hidden=hidden, backend=backend).run(1000).predict(X) == Y


@pytest.mark.parametrize(("off", "on"), [(0, 1), (-1, 1), (False, True)])
def test_answers_come_back_as_they_were_spelled(off, on):
    X, y = [[(off, on)[bit] for bit in row] for row in XOR[0]], [(off, on)[bit] for bit in XOR[1]]
    assert repr(DistributedGA(X, y).run().predict(X)) == repr(y)


def test_run_returns_the_best_network_seen_and_not_the_last():
    X, y = problems.parity(6)
    ga = DistributedGA(X, y, hidden=1, seed=2)
    model = ga.run(60)
    assert sum(map(int.__ne__, model.predict(X), y)) == ga.errors == min(ga.trace) < max(ga.trace[-20:])


def test_a_run_stops_at_the_desired_errors():
    ga = DistributedGA(problems.parity(5), hidden=3, rules="paper", desired_errors=6)
    ga.run()
    assert ga.trace[-1] <= 6 < min(ga.trace[:-1])


def test_restarts_free_runs_that_are_stuck(c_core):
    def solved(**options):
        runs = (DistributedGA(problems.adder(2), rules="paper", seed=seed, **options) for seed in range(10))
        return sum(ga.step(2000) == 0 for ga in runs)

    assert solved() < solved(restart_after=200)


@pytest.mark.parametrize(
    "option", [{"pool": 10}, {"pressure": 2}, {"mutation_rate": 0.3}, {"weight_limit": 4}]
)
def test_each_parameter_of_the_paper_changes_the_run(option):
    usual, changed = (DistributedGA(problems.parity(4), rules="paper", **given) for given in ({}, option))
    assert usual.run(12) != changed.run(12)


@pytest.mark.parametrize(("rules", "noisy"), [*((rules, False) for rules in RULES), ("fast", True)])
def test_a_pickled_run_goes_on_as_if_unbroken(backend, rules, noisy):
    data = weather(60, 0) if noisy else problems.parity(5)
    whole, broken = (DistributedGA(*data, hidden=1, rules=rules, backend=backend) for _ in range(2))
    broken.step(5)
    broken = pickle.loads(pickle.dumps(broken))
    assert (broken.run(9), broken.trace) == (whole.run(14), whole.trace)


def test_threads_may_share_a_run(backend):
    shared, alone = (DistributedGA(problems.parity(5), hidden=1, backend=backend) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.step, [3] * 12))
    assert (shared.best, shared.trace) == (alone.run(36), alone.trace)


@pytest.mark.parametrize("rules", RULES)
def test_a_run_can_start_from_a_model(rules):
    model = DistributedGA(problems.parity(4), hidden=3).run()
    ga = DistributedGA(problems.parity(4), rules=rules, start=model)
    assert (ga.run(), ga.iterations) == (model, 0)


def test_ctrl_c_gives_the_best_model_so_far(monkeypatch):
    ga = DistributedGA(problems.parity(6), hidden=1)
    best = ga.run(5)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(ga._run), "trace", interrupt)
    with pytest.raises(Interrupted) as caught:
        ga.run()
    assert caught.value.model == best


def test_it_learns_a_noisy_table_of_numbers_categories_and_labels():
    model = DistributedGA(*weather(400, 0), hidden=4).run()
    assert model.score(*weather(1000, 1)) > 0.9  # the noise allows 0.967


def test_a_noisy_run_goes_on_from_a_model_on_other_rows():
    model = DistributedGA(*weather(200, 0), hidden=2).run()
    X, y = weather(100, 1)
    ga = DistributedGA(X, y, start=model)
    assert ga.errors == round(100 * (1 - model.score(X, y)))
    assert ga.run().score(X, y) >= model.score(X, y)


def test_bits_that_contradict_each_other_are_a_noisy_table():
    X, y = XOR[0] * 20 + [[0, 0]], XOR[1] * 20 + [1]
    ga = DistributedGA(X, y)
    assert (ga.run().predict(XOR[0]), ga.errors) == (XOR[1], 1)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (XOR, {"rules": "quick"}, "rules must be one of"),
        (XOR, {"hidden": -1}, "hidden"),
        (XOR, {"seed": -1}, "seed"),
        (XOR, {"pressure": 1.6}, "are for rules"),
        (XOR, {"rules": "paper", "pressure": 3}, "pressure"),
        (XOR, {"rules": "paper", "noisy": True}, "only truth tables"),
        (XOR, {"start": "model.json"}, "must be a Model"),
        ((XOR[0], None), {}, "Y must be"),
        ((XOR[0], [0, 1]), {}, "X has 4 rows"),
        (([], []), {}, "one row"),
        (([[0.5], [1.5]], [0, 1]), {"rules": "paper"}, "a truth table holds"),
        (([[0.5], [1.5]], ["a", "a"]), {}, "only one class"),
        (([[0.5], [0.5]], ["a", "b"]), {}, "nothing to learn"),
        (([[0], [0]], [[0, 1], [1, 1]]), {}, "row 0 and X, row 1"),
    ],
)
def test_mistakes_are_named(data, options, cause):
    with pytest.raises((InputError, InputTypeError), match=cause):
        DistributedGA(*data, **options)


def series(rows, classes, backend=None, hidden=4):
    inputs = array("h", [cell for column in zip(*rows, strict=True) for cell in column])
    options = {"hidden": hidden, "effort": 1, "seed": 0, "backend": backend}
    return list(threshold_networks(inputs, array("h", classes), len(rows), max(classes) + 1, **options))


def random_bits(rows, columns):
    chance = random.Random(0)
    return [[chance.getrandbits(1) for _ in range(columns)] for _ in range(rows)]


def test_the_series_grows_until_it_has_learned_what_needs_a_hidden_unit(c_core):
    rows = random_bits(120, 6)
    classes = [2 if row[0] else row[1] ^ row[2] for row in rows]
    networks = series(rows, classes, "c")
    assert networks == series(rows, classes, "python")
    assert networks[0].connections < networks[-1].connections <= 14
    assert [(sums := naive_sums(networks[-1], row)).index(max(sums)) for row in rows] == classes


def test_a_table_wider_than_the_core_takes_keeps_its_telling_inputs():
    rows = random_bits(60, 2400)
    network = series(rows, [row[2399] for row in rows], hidden=0)[-1]
    assert (network.inputs, network.live_sources()) == (2400, [2399])


def test_a_table_longer_than_the_core_takes_is_sampled(c_core):
    rows = random_bits(1000, 2) * 70
    assert series(rows, [row[1] for row in rows], hidden=0)[-1].live_sources() == [1]
