"""`solve` is exact, or says that it is not, and what it finds is small."""

import pickle
import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threshold_cases import naive_errors

from pydgann import InputError, problems
from pydgann.core.network import Activation, Network, Unit
from pydgann.data.truth_table import as_truth_table
from pydgann.errors import Interrupted, NotSolved
from pydgann.train import solve as solving
from pydgann.train.lighten import lightened
from pydgann.train.solve import solve


def tabulated(inputs, function):
    X = list(map(list, product((0, 1), repeat=inputs)))
    return X, [int(function(row)) for row in X]


def weights(model):
    return sorted(abs(weight) for unit in model.network.units for _, weight in unit.connections)


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 999))
@settings(max_examples=20)
def test_any_partial_table_with_free_outputs_comes_out_exact(c_core, inputs, outputs, seed):
    chance = random.Random(seed)
    X = chance.sample(list(product((0, 1), repeat=inputs)), chance.randint(1, 2**inputs))
    Y = [[chance.choice([0, 1, 1, None]) for _ in range(outputs)] for _ in X]
    Y[0][0] = seed % 2
    model = solve(X, Y, seed=seed, effort=1)
    assert model.score(X, Y) == 1
    assert naive_errors(model.network, as_truth_table(X, Y).bits) == 0


def test_xor_takes_one_hidden_unit_and_the_least_weights(backend):
    model = solve(*problems.parity(2), effort=1, backend=backend)
    assert (model.hidden, weights(model)) == (1, [1, 1, 1, 1, 2])


@pytest.mark.parametrize(
    ("table", "hidden"),
    [
        (problems.parity(7), 2),
        (problems.adder(2), 2),
        (tabulated(5, lambda row: sum(row) == 2), 1),
        (tabulated(7, lambda row: sum(row) > 3), 0),
        (tabulated(3, lambda row: True), 0),
    ],
)
def test_it_finds_the_fewest_hidden_units_known(c_core, table, hidden):
    assert solve(*table).hidden == hidden


def test_inputs_that_do_not_matter_are_left_unconnected(c_core):
    assert solve(*tabulated(6, lambda row: row[1] ^ row[4])).used_columns == ("x1", "x4")


def test_the_weight_range_grows_for_a_comparator_and_no_further(c_core):
    model = solve(*tabulated(12, lambda row: row[:6] > row[6:]))
    assert weights(model) == sorted([1, 2, 4, 8, 16, 32] * 2)


def test_a_table_longer_than_the_core_takes_is_solved_through_its_wrong_rows(c_core):
    X, y = tabulated(17, lambda row: sum(row[:9]) > 4 and not row[16])
    assert solve(X, y, effort=1).predict(X) == y


def test_lightening_keeps_each_unit_as_it_was_with_the_least_weights():
    table = as_truth_table(*tabulated(4, lambda row: row[0] and (row[1] or row[2]))).bits
    heavy = Network(4, (), (Unit((90, 41, 47, -3), -120, Activation.STEP),))
    assert lightened(heavy, table).outputs == (Unit((2, 1, 1, 0), -3, Activation.STEP),)


def test_one_seed_gives_one_model_on_any_backend_and_any_number_of_threads(c_core):
    assert solve(problems.parity(3), effort=1, backend="python") == solve(problems.parity(3), effort=1)
    one, *others = (solve(problems.adder(3), effort=1, seed=4, jobs=jobs) for jobs in (1, 2, 5))
    assert others == [one, one]


def test_an_impossible_request_raises_with_the_closest_model(backend):
    X, y = problems.parity(2)
    with pytest.raises(NotSolved, match="wrong on 1 of 4 rows") as caught:
        solve(X, y, hidden=0, effort=1, backend=backend)
    assert pickle.loads(pickle.dumps(caught.value)).model.score(X, y) == 0.75


def test_ctrl_c_gives_the_exact_model_found_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(solving, "lightened", interrupt)
    with pytest.raises(Interrupted) as caught:
        solve(problems.parity(2), effort=1)
    assert caught.value.model.score(*problems.parity(2)) == 1


@pytest.mark.parametrize("option", [{"hidden": 256}, {"effort": 0}, {"jobs": 0}, {"seed": -1}])
def test_options_out_of_range_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        solve(problems.parity(2), **option)


def test_the_problems_are_the_functions_that_they_name():
    def number(bits):
        return sum(bit << place for place, bit in enumerate(bits))

    assert all(y == sum(x) % 2 for x, y in zip(*problems.parity(5), strict=True))
    assert all(y == (x == x[::-1]) for x, y in zip(*problems.symmetry(5), strict=True))
    assert all(number(y) == number(x[:3]) + number(x[3:]) for x, y in zip(*problems.adder(3), strict=True))
    assert all(
        number(y) == number(x[:3]) * number(x[3:]) for x, y in zip(*problems.multiplier(3), strict=True)
    )
    X, y = problems.multiplexer(2)
    assert y == [x[2 + number(x[:2])] for x in X]
    assert len(set(map(tuple, X))) == 64
    with pytest.raises(InputError, match="from 1 to 20"):
        problems.parity(21)
