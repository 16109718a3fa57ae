"""The text and the picture say what the network does, in the user's words."""

import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from support import sample_models
from support.parts import altered
from support.sample_models import HOSTILE, hostile_model
from support.strategies import models, random_model

from pydgann.core.encoding import IF_ABOVE, IF_BELOW, IF_EQUAL, IF_MISSING, Encoding, Feature, InputType
from pydgann.core.network import Activation, Network, Unit
from pydgann.data.schema import Numbers, Quantity
from pydgann.export.views.picture import MOST_LINKS

SVG = "{http://www.w3.org/2000/svg}"


def drawn(model, tag):
    return list(ElementTree.fromstring(model.to_svg()).iter(SVG + tag))


def test_text_names_columns_categories_and_labels():
    assert "score = [colour is red] - 1" in sample_models.is_red().describe()
    assert "score(ten) = 10" in sample_models.largest().describe()
    assert "both = [a + b >= 2]" in sample_models.both_and_either().describe()


def test_formulas_are_in_the_users_units():
    hidden = (
        Unit((9000, -20000), 70000, Activation.TANH, shift=10),
        Unit((3, 1), -50, Activation.RELU, shift=1),
    )
    model = altered(
        sample_models.model_of(
            Numbers((Quantity("y", 6, 100),)), (Unit((1, 1), 0, Activation.LINEAR),), InputType.FLOAT
        ),
        encoding=Encoding(InputType.FLOAT, (Feature(0, 4, 256), Feature(1, -1, -8)), limit=1000),
        body=Network(2, hidden, (Unit((2, 0, -3, 5), 40, Activation.LINEAR, shift=2),)),
    )
    text = model.describe()
    assert "a: -46.5 to 78.5" in text
    values = {"a": 30.0, "b": 4.0, "tanh": math.tanh, "relu": lambda x: max(x, 0)}
    for name, formula in re.findall(r"(\w+) = (.*)", text):
        values[name] = eval(re.sub(r"(\d) ([(a-z])", r"\1 * \2", formula), values)
    assert values["y"] == pytest.approx(model.predict([[30.0, 4.0]])[0], abs=0.1)


@pytest.mark.parametrize("input_type", [InputType.INT16, InputType.FLOAT])
@pytest.mark.parametrize("test", [IF_BELOW, IF_ABOVE, IF_BELOW | IF_EQUAL, IF_ABOVE | IF_EQUAL])
@pytest.mark.parametrize("centre", [-2, 0, 2])
def test_a_stated_threshold_is_the_one_applied(input_type, test, centre):
    base = sample_models.model_of(
        Numbers((Quantity("y", 0),)), (Unit((1,), 0, Activation.LINEAR),), input_type
    )
    model = altered(
        base, encoding=Encoding(input_type, (Feature(0, -2, centre, test), Feature(1, test=IF_MISSING)))
    )
    (condition,) = re.findall(r"y = \[(.*)\]", model.describe())
    readings = range(-16, 17)
    assert model.predict([[a, 0] for a in readings]) == [eval(condition, {"a": a}) for a in readings]


@given(models())
def test_any_model_has_text_and_a_picture(model):
    assert all(name in model.describe() for name in model.used_columns)
    assert len(drawn(model, "circle")) >= len(model.used_columns) + model.hidden + len(model.network.outputs)


def test_the_picture_shows_sign_and_strength():
    model = altered(sample_models.larger(), body=Network(2, (), (Unit((-1, 9), 0, Activation.LINEAR),)))
    weak, strong = drawn(model, "path")[:2]
    assert weak.get("stroke") != strong.get("stroke")
    assert weak.get("stroke-dasharray") and not strong.get("stroke-dasharray")
    assert float(strong.get("stroke-width")) > 2 * float(weak.get("stroke-width"))


def test_a_crowded_picture_keeps_the_strongest_links_and_says_so():
    base = random_model(0, features="raw", wiring="flat", head="numbers", columns=MOST_LINKS + 1)
    network = Network(MOST_LINKS + 1, (), (Unit((1,) * (MOST_LINKS + 1), 0, Activation.LINEAR),))
    model = altered(base, body=network, answer=Numbers((Quantity("y", 0),)))
    assert len(drawn(model, "path")) == MOST_LINKS + 2  # the legend has two
    assert "strongest" in drawn(model, "text")[0].text


def test_names_and_labels_stay_text():
    model = hostile_model()
    assert all(line.isprintable() for line in model.describe().split("\n"))
    picture = ElementTree.fromstring(model.to_svg())
    assert {element.tag.removeprefix(SVG) for element in picture.iter()} == {
        "svg",
        "rect",
        "text",
        "path",
        "circle",
    }
    assert HOSTILE[5] in [element.text for element in picture.iter()]
