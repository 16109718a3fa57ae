"""The distributed GA below the seam: C against its twin, and both against a row-by-row evaluation."""

import pickle
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.threshold_cases import naive_errors

from pydgann import InputError, problems
from pydgann.core.distributed import EITHER, BitTable, Config, Rules, start_distributed
from pydgann.core.network import Activation, Network, Unit

AROUND_WORDS = [1, 2, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 97]


@st.composite
def cases(draw, rules):
    """A random table and settings. Sources fall on both sides of 16 and 32, where vectors and coins end."""
    rows = draw(st.sampled_from(AROUND_WORDS))
    inputs = draw(st.sampled_from([1, 2, 3, 5, 8, 13, 15, 16, 31]))
    outputs = draw(st.integers(1, 4))
    chance = random.Random(draw(st.integers(0, 999)))
    cells = bytearray()
    for _ in range(rows):
        cells += bytes(chance.getrandbits(1) for _ in range(inputs))
        if rules == Rules.SCORES:
            true_class = chance.randrange(max(outputs, 2))
            cells += bytes(output == true_class for output in range(outputs))
        else:
            cells += bytes(chance.choice([0, 0, 1, 1, EITHER]) for _ in range(outputs))
    config = Config(
        rules,
        hidden=draw(st.integers(0, 5)),
        seed=draw(st.integers(0, 2**32 - 1)),
        pool=draw(st.integers(2, 7)),
        weight_limit=draw(st.sampled_from([1, 3, 7, 16, 127])),
        desired_errors=draw(st.sampled_from([0, 0, 0, 2])),
        pressure=draw(st.sampled_from([100, 160, 200])),
        mutation=draw(st.sampled_from([0, 100, 400])),
        patience=draw(st.sampled_from([0, 0, 4])),
    )
    return BitTable(bytes(cells), inputs, outputs), config


def state(run):
    return run.step(0), run.current(), run.best(), run.energy()


def start(table, config, backend):
    run = start_distributed(table, config, backend)
    if config.rules == Rules.SCORES:
        run.set_price(config.seed % 40)
    elif config.seed % 3 == 0:
        run.shrink()
    return run


@pytest.mark.parametrize("rules", Rules)
@given(data=st.data())
def test_c_and_its_twin_agree_after_every_iteration(c_core, rules, data):
    table, config = data.draw(cases(rules))
    native, twin = start(table, config, "c"), start(table, config, "python")
    for _ in range(14):
        assert state(native) == state(twin)
        assert native.trace(1) == twin.trace(1)


@pytest.mark.parametrize("rules", Rules)
@given(data=st.data())
@settings(max_examples=15)
def test_the_errors_reported_are_those_of_a_row_by_row_evaluation(backend, rules, data):
    table, config = data.draw(cases(rules))
    run = start(table, config, backend)
    for _ in range(5):
        progress = run.step(config.hidden + table.outputs)
        assert progress.errors == naive_errors(run.current(), table)
        assert progress.best_errors == naive_errors(run.best(), table) <= progress.errors
        assert (
            max(abs(weight) for unit in run.current().units for weight in unit.weights) <= config.weight_limit
        )


@pytest.mark.parametrize("rules", Rules)
@given(data=st.data())
@settings(max_examples=10)
def test_slicing_and_pickling_change_nothing(backend, rules, data):
    table, config = data.draw(cases(rules))
    whole, sliced = start(table, config, backend), start(table, config, backend)
    whole.step(21)
    for visits in (1, 0, 5, 2, 13):
        sliced.step(visits)
        sliced = pickle.loads(pickle.dumps(sliced))
    assert state(sliced) == state(whole)


@pytest.mark.parametrize("rules", Rules)
@given(data=st.data())
@settings(max_examples=10)
def test_a_run_starts_from_the_network_that_it_is_given(c_core, rules, data):
    table, config = data.draw(cases(rules))
    earlier = start(table, replace(config, weight_limit=3), "c")
    errors = earlier.step(20).best_errors
    config = replace(config, hidden=config.hidden + 1, weight_limit=127, start=earlier.best())
    native, twin = start(table, config, "c"), start(table, config, "python")
    assert native.step(0).errors == errors
    assert native.trace(4) == twin.trace(4)
    assert state(native) == state(twin)


def test_the_twins_agree_through_restarts_with_wider_weights(c_core):
    table = problems.parity(3).bits
    unsolvable = BitTable(table.cells + b"\0\0\0" + bytes([1 - table.cells[3]]), 3, 1)
    config = Config(Rules.FAST, hidden=1, seed=1, pool=2, weight_limit=127)
    native, twin = (start_distributed(unsolvable, config, backend) for backend in ("c", "python"))
    assert native.trace(2200) == twin.trace(2200)
    assert state(native) == state(twin)


@pytest.mark.parametrize("kernels", ["avx2", "avx512"])
@pytest.mark.parametrize("rules", Rules)
@given(data=st.data())
@settings(max_examples=15)
def test_each_kernel_gives_the_portable_bits(c_core, kernels, rules, data):
    from pydgann.core.native import KERNELS, lib

    table, config = data.draw(cases(rules))
    states = []
    # A processor that lacks these kernels checks its best ones instead.
    for name in ("portable", kernels if lib.dgann_kernels_available(KERNELS.index(kernels)) else "best"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYDGANN_KERNELS", name)
            run = start(table, config, "c")
        states.append((run.trace(30), state(run)))
    assert states[0] == states[1]


def test_shrinking_finds_the_fewest_connections_for_xor(backend):
    run = start_distributed(problems.parity(2).bits, Config(Rules.FAST, 3, 0, 4, 7), backend)
    run.shrink()
    assert run.step(4 * 150).best_errors == 0
    assert run.best().connections == 5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hidden": 256}, "hidden"),
        ({"pool": 1}, "pool"),
        ({"weight_limit": 0}, "weight_limit"),
        ({"hidden": 255, "weight_limit": 127}, "weight_limit"),
        ({"start": Network(3, (), (Unit((1, 1, 1), 0, Activation.STEP),))}, "3 inputs"),
        ({"start": Network(2, (), (Unit((1, 1), 0, Activation.RELU),))}, "distributed GA made"),
        ({"start": Network(2, (), (Unit((1, 9), 0, Activation.STEP),))}, "weight_limit"),
    ],
)
def test_settings_past_the_limits_are_refused_by_name(backend, change, cause):
    with pytest.raises(InputError, match=cause):
        start_distributed(problems.parity(2).bits, replace(Config(Rules.FAST, 1, 0, 4, 7), **change), backend)
