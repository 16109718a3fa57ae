import math
from array import array
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import naive
from support.core_cases import ROW_COUNTS, any_network, any_rows, by_column, kernel_names

from pydgann import InputError
from pydgann.core.encoding import Encoding, ErrorCode, Feature, InputType, Missing, Readings, encoder
from pydgann.core.network import ONE, Activation, Network, Unit, evaluator
from pydgann.core.pure.activation import fixed_tanh

WORDS = {
    InputType.UINT8: st.integers(0, 255),
    InputType.INT16: st.integers(-(2**15), 2**15 - 1) | st.just(-(2**15)),
    InputType.INT32: st.integers(-(2**31), 2**31 - 1) | st.just(-(2**31)),
    InputType.FLOAT: st.floats(width=32).map(lambda value: array("i", array("f", [value]).tobytes())[0]),
}


@pytest.fixture(scope="module", params=["python", *kernel_names()])
def core(request):
    """The backend's name, with each of the C core's kernels forced in turn."""
    if request.param == "python":
        yield "python"
        return
    request.getfixturevalue("c_core")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYDGANN_KERNELS", request.param)
        yield "c"


@given(seed=st.integers(0, 2**32), count=ROW_COUNTS, largest=st.sampled_from([3, 2000, 32767]))
def test_a_network_gives_the_naive_answers(core, seed, count, largest):
    random = Random(seed)
    network = any_network(random, largest, [0, 1, 10, 30])
    rows = any_rows(random, count, network.inputs)
    expected = [naive.outputs(network, row) for row in rows]
    run = evaluator(network, core)
    assert list(run.outputs(by_column(rows), count)) == [v for c in zip(*expected, strict=True) for v in c]
    classes = [scores.index(max(scores)) if len(scores) > 1 else scores[0] >= 0 for scores in expected]
    assert list(run.classes(by_column(rows), count)) == classes


@given(data=st.data(), input_type=st.sampled_from(InputType), by_row=st.booleans())
def test_an_encoding_gives_the_naive_inputs(core, data, input_type, by_row):
    centres = st.integers(-3, 3) | st.integers(1 - 2**30, 2**30 - 1)
    tests = st.just(0) | st.integers(0, 15)
    features = st.builds(Feature, st.integers(0, 1), st.integers(*input_type.scales), centres, tests)
    sizes = st.integers(1, 32767)
    encoding = Encoding(input_type, data.draw(st.tuples(*[features] * 4)), data.draw(sizes), data.draw(sizes))
    encoding = replace(
        encoding, missing=data.draw(st.sampled_from(Missing)), logarithmic=data.draw(st.booleans())
    )
    if encoding.has_missing_reading and data.draw(st.booleans()):
        encoding = replace(encoding, error_codes=(ErrorCode(-127.0, (1,)),))
    special = [encoding.missing_word or 0, *(code.word(input_type) for code in encoding.error_codes)]
    rows = (
        data.draw(
            st.lists(st.tuples(*[WORDS[input_type] | st.sampled_from(special)] * 2), min_size=1, max_size=8)
        )
        * 9
    )
    words = array("i", [word for line in (rows if by_row else zip(*rows, strict=True)) for word in line])
    inputs = encoder(encoding, core).encode(Readings(words, len(rows), 2, by_row), start=1)
    assert list(inputs) == [
        naive.feature(encoding, f, r[f.column]) for f in encoding.features for r in rows[1:]
    ]


def test_tanh_is_close_odd_and_never_falls():
    values = {x: fixed_tanh(x) for x in range(-5 * ONE, 5 * ONE + 1)}
    assert max(abs(value / ONE - math.tanh(x / ONE)) for x, value in values.items()) < 0.0012
    assert all(values[-x] == -value for x, value in values.items())
    assert all(low <= high for low, high in pairwise(values.values()))


def test_a_unit_cannot_read_itself():
    with pytest.raises(InputError, match="does not come before it"):
        Network(1, (Unit((1, 1), 0, Activation.STEP),), (Unit((1,), 0, Activation.STEP),))


@given(seed=st.integers(0, 2**32))
def test_dropping_dead_sources_keeps_the_answers(seed):
    random = Random(seed)
    network = any_network(random, 1, [0])
    live = network.live_sources()
    for row in any_rows(random, 5, network.inputs):
        kept = [row[source] for source in live if source < network.inputs]
        assert naive.outputs(network.keeping(live), kept) == naive.outputs(network, row)
