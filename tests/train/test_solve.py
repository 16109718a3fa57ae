"""`solve` is exact, or says that it is not, and what it finds is small."""

import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.threshold_cases import naive_errors

from pydgann import InputError, problems
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.pure.random import Random
from pydgann.data.truth_table import as_truth_table
from pydgann.errors import Interrupted, NotSolved
from pydgann.train.solve import search as solving
from pydgann.train.solve import solve
from pydgann.train.solve.attempt import Checker
from pydgann.train.solve.band import bands
from pydgann.train.solve.counting import as_counts
from pydgann.train.solve.cover import cover
from pydgann.train.solve.lighten import lightened


def tabulated(inputs, function):
    X = list(map(list, product((0, 1), repeat=inputs)))
    return X, [int(function(row)) for row in X]


def number(bits):
    return sum(bit << place for place, bit in enumerate(bits))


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


@pytest.mark.parametrize("bits", range(2, 7))
def test_equality_of_two_numbers_takes_one_hidden_unit(c_core, bits):
    X, y = tabulated(2 * bits, lambda row: row[:bits] == row[bits:])
    model = solve(X, y, seed=bits)
    assert (model.hidden, model.predict(X)) == (1, y)


@pytest.mark.parametrize(
    "function",
    [
        lambda row: row[::2] != row[1::2],
        lambda row: row == row[::-1],
        lambda row: abs(number(row[:6]) - number(row[6:])) <= 2,
        lambda row: number(row[:4]) + number(row[4:8]) == number(row[8:]),
    ],
    ids=["unequal", "symmetric", "close", "sum"],
)
def test_a_band_of_any_weighted_sum_takes_one_hidden_unit(c_core, function):
    X, y = tabulated(12, function)
    model = solve(X, y, hidden=1, effort=2)
    assert (model.hidden, model.predict(X)) == (1, y)


def test_tied_units_train_alike_on_both_backends(c_core):
    table = as_truth_table(*tabulated(6, lambda row: row[:3] == row[3:])).bits
    in_c, in_python = (next(bands(Checker(table, name), 1, 4, Random(0))) for name in ("c", "python"))
    assert in_c == in_python
    assert naive_errors(in_c, table) == 0


def test_inputs_that_do_not_matter_are_left_unconnected(c_core):
    assert solve(*tabulated(6, lambda row: row[1] ^ row[4])).used_columns == ("x1", "x4")


def test_the_weight_range_grows_for_a_comparator_and_no_further(c_core):
    model = solve(*tabulated(12, lambda row: row[:6] > row[6:]))
    assert weights(model) == sorted([1, 2, 4, 8, 16, 32] * 2)


def test_a_table_longer_than_the_core_takes_is_solved_through_its_wrong_rows(c_core):
    X, y = tabulated(17, lambda row: sum(row[:9]) > 4 and not row[16])
    assert solve(X, y, effort=1).predict(X) == y


def test_parity_of_15_inputs_takes_3_hidden_units(c_core):
    X, y = problems.parity(15)
    assert solve(X, y, hidden=3, effort=1).predict(X) == y


@given(st.lists(st.integers(0, 2), min_size=7, max_size=8), st.integers(0, 999))
@settings(max_examples=15)
def test_any_network_for_the_counts_of_alike_inputs_expands_to_one_for_the_inputs(group_of, seed):
    def function(row):
        counts = [
            sum(bit for bit, at in zip(row, group_of, strict=True) if at == group) for group in range(3)
        ]
        return random.Random(f"{seed} {counts}").getrandbits(1)

    table = as_truth_table(*tabulated(len(group_of), function)).bits
    counts = as_counts(table)
    assert counts.table.rows < table.rows
    assert naive_errors(counts.expanded(cover(counts.table, 255)), table) == 0


def test_inputs_are_not_counted_if_a_single_row_tells_them_apart():
    odd_one = [1, 0] * 7
    assert as_counts(as_truth_table(*tabulated(14, lambda row: sum(row) % 2 and row != odd_one)).bits) is None


def test_a_cover_has_no_input_to_spare_and_keeps_to_the_units_allowed():
    table = problems.multiplexer(3).bits
    network = cover(table, 8)
    assert (naive_errors(network, table), network.connections) == (0, 8 * 4 + 8)
    assert cover(table, 7) is None


def test_a_table_that_defeats_the_search_is_covered(c_core, monkeypatch):
    monkeypatch.setattr(solving, "_WORK_PER_EFFORT", 1)
    X, y = problems.multiplexer(3)
    assert solve(X, y, effort=1).predict(X) == y


def test_lightening_keeps_each_unit_as_it_was_with_the_least_weights():
    table = as_truth_table(*tabulated(4, lambda row: row[0] and (row[1] or row[2]))).bits
    heavy = Network(4, (), (Unit((90, 41, 47, -3), -120, Activation.STEP),))
    assert lightened(heavy, table).outputs == (Unit((2, 1, 1, 0), -3, Activation.STEP),)


def test_one_seed_gives_one_model_on_any_backend_and_any_number_of_threads(c_core):
    assert solve(problems.parity(3), effort=1, backend="python") == solve(problems.parity(3), effort=1)
    one, *others = (solve(problems.adder(3), effort=1, seed=4, jobs=jobs) for jobs in (1, 2, 5))
    assert others == [one, one]


def test_an_executor_of_other_processes_gives_the_same_model(c_core):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert solve(problems.adder(2), effort=1, executor=executor) == solve(problems.adder(2), effort=1)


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
