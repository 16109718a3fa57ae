"""The part of an exported header that lets the core refine the model on the device."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Template

from pydgann.core.encoding import Encoding, Feature, InputType
from pydgann.core.network import HIDDEN_LIMIT
from pydgann.data.schema import Answer, Classes, Numbers, Schema
from pydgann.errors import InputError
from pydgann.export.c.error_codes import spans
from pydgann.export.c.stream import plan_feed
from pydgann.export.c.text import literal, with_prefix, wrapped
from pydgann.export.rescale import is_trainable, rescaled
from pydgann.export.stored import encoding_hash, pack_network
from pydgann.pipeline import Pipeline

_TEMPLATE = Path(__file__).parent.parent / "templates" / "trainable.h.in"
_TOTALS = """/* To the learner, a row of readings is a recording's M_TOTALS totals. */
#define M_TOTALS {count}
static inline const int16_t *m_totals(const m_state *state)
{{
    return {totals};
}}

"""
_READ_INTEGER = "reading = *cell;"
_READ_FLOAT_BITS = """for (size_t b = 0; b < sizeof reading; b++)
            ((unsigned char *)&reading)[b] = ((const unsigned char *)cell)[b];"""


def _table(items: Iterable[object]) -> str:
    return textwrap.indent(wrapped(map(str, items)), "    ")


def _core_type(encoding: Encoding) -> str:
    options = {
        f"MISSING_{encoding.missing.name}": bool(encoding.missing),
        "LOGARITHMIC": encoding.logarithmic,
    }
    return " + ".join(f"DGANN_{name}" for name in [encoding.input_type.name, *filter(options.get, options)])


def _read_cell(encoding: Encoding) -> Iterator[str]:
    yield _READ_FLOAT_BITS if encoding.input_type == InputType.FLOAT else _READ_INTEGER
    for word, first, last in spans(encoding, {feature.column for feature in encoding.features}):
        is_code = f"reading == {literal(word)} && cell >= x + {first} && cell <= x + {last}"
        yield f"if ({is_code}) reading = {literal(encoding.missing_word or 0)}; /* an error code */"


def _task(answer: Answer, outputs: int) -> dict[str, object]:
    """The parts of the template that depend on what is learned."""
    match answer:
        case Classes(labels=labels):
            return {
                "loss": "DGANN_HINGE",
                "targets": 1,
                "lowest_target": 0,
                "highest_target": len(labels) - 1,
                "offsets": _table([0] * outputs),
                "answer": f"dgann_class(outputs, {outputs})",
            }
        case Numbers(quantities=quantities):
            if any(abs(quantity.offset) > 2**30 for quantity in quantities):
                raise InputError("this model's answers are too far from zero to train in 32 bits")
            return {
                "loss": "DGANN_SQUARED_ERROR",
                "targets": outputs,
                "lowest_target": -HIDDEN_LIMIT,
                "highest_target": HIDDEN_LIMIT,
                "offsets": _table(quantity.offset for quantity in quantities),
                "answer": "outputs[0]",
            }
    raise InputError("a truth table's network is exact, and cannot be exported as trainable")


def trainable_section(schema: Schema, pipeline: Pipeline, name: str) -> str:
    """C to follow the declarations of the header whose prefix is `name`."""
    pipeline = rescaled(pipeline)
    encoding, network = pipeline.encoding, pipeline.network
    task = _task(pipeline.answer, len(network.outputs))
    if not is_trainable(network.hidden, network.outputs):
        raise InputError("this model has a unit whose weights or shift are too large to train")
    features = encoding.features or (Feature(0),)  # C has no empty arrays
    template = _TEMPLATE.read_text(encoding="utf-8")
    if pipeline.stream:
        totals = _TOTALS.format(count=len(pipeline.stream.pools), totals=plan_feed(pipeline.stream)[0].totals)
        template = totals + template.replace("m_input_t", "int16_t").replace("M_INPUTS", "M_TOTALS")
    return Template(with_prefix(template, name)).substitute(
        task,
        hash=f"0x{encoding_hash(schema, pipeline):08X}",
        features=network.inputs,
        hidden=len(network.hidden),
        weights=sum(len(unit.weights) for unit in network.units),
        output_weights=sum(len(unit.weights) for unit in network.outputs),
        stored=_table(pack_network(network, encoding_hash(schema, pipeline))),
        feature_table=_table(f"{{{f.centre}, {f.column}, {f.scale}, {f.test}}}" for f in features),
        limit=encoding.limit,
        on=encoding.on,
        input_type=_core_type(encoding),
        read_cell="\n        ".join(_read_cell(encoding)),
    )
