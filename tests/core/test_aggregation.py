import pickle
from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pydgann.core.aggregation import MAX_RANGE, WORST_LOSS, FastConfig, PaperConfig, start_aggregation
from pydgann.core.descent import Examples, Loss
from pydgann.core.encoding import Encoding, Feature, InputType
from pydgann.core.network import Activation, Network, Unit

ENCODING = Encoding(InputType.INT16, (Feature(0), Feature(1)))
EXAMPLES = Examples(
    array("h", [-4096, 0, 900, 4096, 32767, 100, -2000, 5]), array("h", [4000, -32768, 7, 0]), 4, Loss(0)
)

ranges = st.integers(1, MAX_RANGE)
paper_configs = st.builds(
    PaperConfig,
    population=st.integers(2, 12),
    generations=st.integers(1, 5),
    pressure=st.integers(1, 65535),
    range=ranges,
    late_range=ranges,
    early_steps=st.integers(0, 3),
    crossovers=st.integers(0, 4),
    retries=st.integers(0, 3),
    mutations=st.integers(0, 4),
    shape=st.integers(0, 4),
)
configs = paper_configs | st.builds(FastConfig, ranges)


def network(shift=10, activation=Activation.TANH, weight=300, bias=0):
    hidden = (Unit((weight, -7), bias, activation, 0, shift),) * 2
    return Network(2, hidden, (Unit((5, weight), bias, Activation.LINEAR, 2, shift),))


networks = st.builds(
    network,
    st.integers(0, 30),
    st.sampled_from(Activation),
    st.integers(-32768, 32767),
    st.integers(-(2**31), 2**31 - 1),
)


def slope(candidate):
    return sum(sum(unit.weights) * 4096 + unit.bias for unit in candidate.units)


def bowl(candidate):
    return sum((weight - 777) ** 2 for unit in candidate.units for weight in unit.weights)


def flat(candidate):
    return WORST_LOSS


def play(run, loss, batches):
    seen = []
    for _ in range(batches):
        candidates = [draft.network() for draft in run.candidates(ENCODING, 2)]
        run.tell(list(map(loss, candidates)))
        seen += candidates
    return seen, run.best(), run.loss(), run.evaluations(), run.steps()


def twins(shape, config, **options):
    return [start_aggregation(shape, config, backend=name, **options) for name in ("c", "python")]


@given(networks, configs, st.integers(0, 2**32 - 1), st.booleans(), st.sampled_from([slope, bowl, flat]))
def test_c_and_python_ask_for_the_same_candidates(c_core, shape, config, seed, keep_weights, loss):
    in_c, in_python = twins(shape, config, seed=seed, keep_weights=keep_weights)
    assert play(in_c, loss, 40) == play(in_python, loss, 40)


@pytest.mark.parametrize("loss", [slope, bowl])
@pytest.mark.parametrize("keep_weights", [False, True])
def test_c_and_python_agree_through_saturation_and_restarts(c_core, loss, keep_weights):
    in_c, in_python = twins(network(), FastConfig(), keep_weights=keep_weights)
    assert play(in_c, loss, 400) == play(in_python, loss, 400)


@given(networks, configs, st.integers(1, 9))
def test_c_in_slices_fits_a_table_as_python_does_in_whole_steps(c_core, shape, config, budget):
    sliced, whole = twins(shape, config)
    while sliced.steps() < 3:
        sliced.fit(EXAMPLES, budget)
    for _ in range(3):
        whole.fit(EXAMPLES, 10_000)
    assert play(sliced, bowl, 1) == play(whole, bowl, 1)


@pytest.mark.parametrize("config", [FastConfig(), PaperConfig(population=6, generations=3)])
def test_a_run_pickled_within_a_batch_goes_on_unchanged(backend, config):
    run = start_aggregation(network(), config, backend=backend)
    play(run, bowl, 4)
    run.tell([5])
    resumed = pickle.loads(pickle.dumps(run))
    assert play(resumed, bowl, 9) == play(run, bowl, 9)


@pytest.mark.parametrize("config", [FastConfig(), PaperConfig()])
def test_weights_saturate_rather_than_wrap(backend, config):
    run = start_aggregation(network(), config, backend=backend)
    _, best, *_ = play(run, lambda candidate: -candidate.outputs[0].weights[0], 150)
    assert best.outputs[0].weights[0] == 32767


@pytest.mark.parametrize("config", [FastConfig(), PaperConfig()])
def test_the_first_candidate_is_the_given_network(backend, config):
    shape = network(bias=-12345)
    run = start_aggregation(shape, config, keep_weights=True, backend=backend)
    assert run.candidates(ENCODING, 2)[0].network() == shape


def test_c_refuses_calls_out_of_turn(c_core):
    from pydgann.core.native import lib

    owner = start_aggregation(network(), FastConfig(), backend="c")
    run = owner._run
    assert lib.dgann_aggregation_tell(run, 1) == lib.DGANN_ERR_ORDER
    assert lib.dgann_aggregation_best(run) == lib.DGANN_ERR_ORDER
    assert lib.dgann_aggregation_peek(run, lib.DGANN_BATCH) == lib.DGANN_ERR_CONFIG
    assert lib.dgann_aggregation_ask(run) == lib.DGANN_OK
    assert lib.dgann_aggregation_ask(run) == lib.DGANN_ERR_ORDER
    assert lib.dgann_aggregation_peek(run, 1) == lib.DGANN_ERR_ORDER
    assert lib.dgann_aggregation_tell(run, 1) == lib.DGANN_OK
    assert lib.dgann_aggregation_best(run) == lib.DGANN_OK
    assert owner.evaluations() == 1


@pytest.mark.parametrize(
    "field", [{"population": 1}, {"generations": 0}, {"pressure": 0}, {"range": 0}, {"late_range": 32768}]
)
def test_c_refuses_settings_outside_its_limits(c_core, field):
    with pytest.raises(ValueError, match="outside the core's limits"):
        start_aggregation(network(), PaperConfig(**field), backend="c")
