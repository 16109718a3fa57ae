"""Small models whose answers can be worked out by eye."""

from pydgann.core.encoding import IF_EQUAL, Encoding, Feature, InputType
from pydgann.core.network import Activation, Network, Unit
from pydgann.data.schema import Bits, Classes, Column, Numbers, Quantity, Schema
from support.parts import altered, assembled
from support.strategies import random_model


def model_of(answer, outputs, input_type=InputType.INT16, backend=None):
    """A model of the columns a and b, which reach the network unchanged."""
    schema = Schema((Column("a"), Column("b")), input_type)
    encoding = Encoding(input_type, (Feature(0), Feature(1)))
    return assembled(schema, encoding, Network(2, (), outputs), answer, backend=backend)


def larger(labels=("a", "b"), **options):
    """Answers the second label if b >= a."""
    return model_of(Classes("larger", labels), (Unit((-1, 1), 0, Activation.LINEAR),), **options)


def largest(**options):
    """Answers whichever is largest of a, b and 10."""
    outputs = tuple(Unit(w, bias, Activation.LINEAR) for w, bias in [((1, 0), 0), ((0, 1), 0), ((0, 0), 10)])
    return model_of(Classes("largest", ("a", "b", "ten")), outputs, **options)


def mean_plus_one(**options):
    return model_of(Numbers((Quantity("mean", 1, 2),)), (Unit((1, 1), 0, Activation.LINEAR),), **options)


def both_and_either(**options):
    outputs = (Unit((1, 1), -2, Activation.STEP), Unit((1, 1), -1, Activation.STEP))
    return model_of(Bits(("both", "either"), (False, True), flat=False), outputs, **options)


def is_red(input_type=InputType.INT16):
    """Reads the category "colour", and ignores the number "size"."""
    schema = Schema((Column("size"), Column("colour", ("2", "blue", "red"))), input_type)
    encoding = Encoding(input_type, (Feature(1, centre=2, test=IF_EQUAL),))
    network = Network(1, (), (Unit((1,), -1, Activation.LINEAR),))
    return assembled(schema, encoding, network, Classes("red", ("no", "yes")))


HOSTILE = (
    'say "hi"',
    "*/ int oops; /*",
    "back\\",
    "??/",
    "two\nlines",
    "<script>alert(1)</script>",
    "int",
    "a b",
    "a-b",
    "A_B_2",
    "m_predict",
    "größe",
    "温度",
    "\x1b[2J",
    "",
)


def hostile_model():
    model = random_model(
        1, features="categories", wiring="flat", columns=len(HOSTILE), input_type=InputType.INT16
    )
    units = (Unit((1,) * model.network.inputs, 0, Activation.LINEAR),) * len(HOSTILE)
    return altered(
        model,
        schema=Schema(tuple(Column(name, HOSTILE) for name in HOSTILE), InputType.INT16),
        body=Network(model.network.inputs, (), units),
        answer=Classes(HOSTILE[1], HOSTILE),
    )
