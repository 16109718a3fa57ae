"""Curves are exactly a network, and their C gives its answers within the bytes that are promised."""

from dataclasses import replace
from random import Random

import pytest
from support.exported import c_answers, form_of, linked_bytes, python_answers
from support.parts import altered
from support.strategies import hard_rows, random_model
from support.targets import BARE_METAL, run_c

import pydgann
from pydgann.bodies.curves import Curve, Curves, Sum
from pydgann.core.encoding import InputType
from pydgann.core.pure.network import predict_rows
from pydgann.data.schema import Numbers, Quantity
from pydgann.export.c.curves import LoneCurve, SummedCurves


def random_curve(random, inputs):
    count, step = random.choice([0, 1, 5, 40]), random.choice([1, 16, 128])
    reach = random.choice([120, 32767 // step])
    positions = sorted(random.sample(range(-reach * step, reach * step + 1, step), count))
    most = random.choice([127, 200, 12000 // (count + 1)])
    knots = tuple((at, random.choice([-1, 1]) * random.randint(1, most)) for at in positions)
    return Curve(random.randrange(inputs), random.choice([-1, 1]) * random.randint(1, 5000), knots)


def random_curves(seed):
    """Curves on any kind of encoding. Two seeds in three give a lone one."""
    random = Random(seed)
    model = random_model(seed, input_type=random.choice(list(InputType)), columns=random.choice([1, 4, 40]))
    encoding = replace(model.encoding, limit=random.choice([model.encoding.limit, 32767, 32767]))
    inputs = len(encoding.features)
    counts = [1] if seed % 3 else random.choice([[2], [3], [1, 1], [2, 0, 1]])
    sums = tuple(
        Sum(
            tuple(random_curve(random, inputs) for _ in range(count if inputs else 0)),
            random.randint(-(2**27), 2**27),
            random.randint(1, 15),
        )
        for count in counts
    )
    offsets = (random.choice([0, random.randint(-9999, 9999), random.randint(-(2**29), 2**29)]) for _ in sums)
    answer = Numbers(tuple(Quantity(f"y{n}", 3, offset) for n, offset in enumerate(offsets)))
    return altered(model, encoding=encoding, body=Curves(inputs, sums), answer=answer)


def written_as_curves(seeds):
    models = map(random_curves, seeds)
    forms = ((model, getattr(form := form_of(model), "inner", form)) for model in models)
    return [model for model, form in forms if isinstance(form, LoneCurve | SummedCurves)]


def test_the_network_follows_the_curve_from_end_to_end():
    curve = Curve(0, 3, ((-32767, 1), (-10, 2), (0, -5), (100, 7)))
    network = Curves(1, (Sum((curve,), 9, 0),)).as_network()
    inputs = [-32768, -32767, -10, 0, 1, 100, 32767]
    slopes_between = [0, 1, 3, -2, -2, 5]
    (outputs,) = predict_rows(network, [inputs], len(inputs))
    rises = [(b - a) / (v - u) for a, b, u, v in zip(outputs, outputs[1:], inputs, inputs[1:], strict=False)]
    assert (outputs[3], rises) == (9, slopes_between)


def test_c_equals_python_on_hard_rows(tmp_path):
    models = written_as_curves(range(90))
    keys = " ".join(stage.key for model in models for stage in form_of(model).stages)
    assert all(word in keys for word in ("straight", "int8", "int16", "offset", "store", "value", "log"))
    cases = [(model, hard_rows(model, 32)) for model in models]
    for (model, rows), answers in zip(cases, c_answers(cases, tmp_path), strict=True):
        assert answers == python_answers(model, rows), form_of(model).stages


@pytest.mark.parametrize("target", BARE_METAL)
def test_the_self_test_passes_on_small_chips(target, tmp_path):
    models = written_as_curves(range(100, 118))
    headers = "".join(model.to_c(f"m{n}") for n, model in enumerate(models))
    failures = " + ".join(f"m{n}_self_test()" for n in range(len(models)))
    main = f'#include "board.h"\nint main(void) {{ board_print({failures} ? "no" : "yes"); return 0; }}\n'
    assert "yes" in run_c(target, headers + main, tmp_path)


def test_the_bound_on_the_size_holds_and_is_close(tmp_path):
    models = written_as_curves(range(200, 260))
    spare = sorted(model.flash_bytes - linked_bytes(model, tmp_path) for model in models)
    assert spare[0] >= 0
    assert spare[len(spare) // 2] <= 16


def test_curves_are_saved_and_loaded(tmp_path):
    for model in map(random_curves, range(12)):
        model.save(tmp_path / "model.json")
        assert pydgann.load(tmp_path / "model.json") == model


@pytest.mark.parametrize("knots", [((5, 1), (5, 1)), ((5, 0),), ((40_000, 1),)])
def test_a_damaged_curve_is_refused(knots):
    with pytest.raises(pydgann.InputError, match="knot"):
        Curve(0, 1, knots)
