"""m_self_test: a few rows, and the answers that Python gives for them."""

import math
import struct
from array import array
from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

from pydgann.core.arithmetic import clamp
from pydgann.core.encoding import LEVEL, Encoding, Feature, InputType, Readings, encoder
from pydgann.core.network import evaluator
from pydgann.data.schema import Bits, Classes, Numbers
from pydgann.export.c.encoder import READING_RANGES, READING_TYPES
from pydgann.export.c.network.program import Program
from pydgann.export.c.text import block, function, integer_table

if TYPE_CHECKING:
    from pydgann.model import Model

_TRIED_ROWS = 32
_STORED_ROWS = 3
_FLOAT_MAX = 3.4e38


def _reading(encoding: Encoding, feature: Feature, random: Random) -> int:
    """A reading, as a 32-bit word, from the range in which the feature responds."""
    reach = encoding.limit if feature.test == LEVEL else 1
    value = math.ldexp(feature.centre + round(reach * (2 * random.random() - 1)), -feature.scale)
    if encoding.input_type == InputType.FLOAT:
        word: int = struct.unpack("i", struct.pack("f", max(-_FLOAT_MAX, min(value, _FLOAT_MAX))))[0]
        return word
    if encoding.input_type == InputType.UINT8:
        return int(abs(value)) % 256
    return clamp(int(value), READING_RANGES[encoding.input_type][1])


def _answers(model: "Model", rows: list[list[int]]) -> list[list[int]]:
    """For each row, what m_predict gives, followed by any class scores."""
    words = array("i", [word for row in rows for word in row])
    readings = Readings(words, len(rows), len(rows[0]), by_row=True)
    inputs = encoder(model.encoding, model.backend).encode(readings)
    network = evaluator(model.network, model.backend)
    columns = network.outputs(inputs, len(rows))
    outputs = [columns[row :: len(rows)].tolist() for row in range(len(rows))]
    if isinstance(model.answer, Classes):
        return [
            [best, *scores] for best, scores in zip(network.classes(inputs, len(rows)), outputs, strict=True)
        ]
    if isinstance(model.answer, Numbers):
        quantities = model.answer.quantities
        return [[value + q.offset for value, q in zip(row, quantities, strict=True)] for row in outputs]
    bits = [[int(value > 0) for value in row] for row in outputs]
    return bits if len(bits[0]) > 32 else [[sum(bit << n for n, bit in enumerate(row))] for row in bits]


def _varied(answers: Sequence[list[int]]) -> list[int]:
    """The rows to store: first those whose answer is new."""
    firsts = [answer[0] for answer in answers]
    return sorted(range(len(answers)), key=lambda row: firsts[row] in firsts[:row])[:_STORED_ROWS]


def self_test(model: "Model", program: Program) -> list[str]:
    random = Random(0)
    rows = [[0] * len(model.schema.columns) for _ in range(_TRIED_ROWS)]
    for row in rows:
        for feature in sorted(model.encoding.features, key=lambda _: random.random()):
            row[feature.column] = _reading(model.encoding, feature, random)
    answers = _answers(model, rows)
    stored = _varied(answers)

    is_float = model.encoding.input_type == InputType.FLOAT
    cell = "int32_t" if is_float else READING_TYPES[model.encoding.input_type]
    read = f"M_READ({cell}, reading++)"
    fill = ["union { int32_t bits; float number; } cell;", f"cell.bits = {read};", "x[i] = cell.number;"]
    differs = "if ((uint32_t){} != M_READ(uint32_t, answer++)) return row + 1;"
    checks = []
    if program.loop.result_type != "void":
        checks.append(differs.format("m_predict(x)"))
    if program.loop.result_type == "void" or isinstance(model.answer, Classes):
        checks += [
            f"{program.output_type} outputs[M_OUTPUTS];",
            f"m_{'predict' if isinstance(model.answer, Numbers | Bits) else 'scores'}(x, outputs);",
            block("for (int i = 0; i < M_OUTPUTS; i++) {", [differs.format("outputs[i]")]),
        ]
    body = [
        "m_input_t x[M_INPUTS];",
        block("for (int i = 0; i < M_INPUTS; i++) {", fill if is_float else [f"x[i] = {read};"]),
        *checks,
    ]
    low_words = [value & 0xFFFFFFFF for row in stored for value in answers[row]]
    return [
        integer_table("m_test_rows", cell, [word for row in stored for word in rows[row]]).definition(),
        integer_table("m_test_answers", "uint32_t", low_words).definition(),
        "/* 0 if the stored rows give the answers that Python gave, or else the first row that does not. */\n"
        + function(
            "static inline int m_self_test(void)",
            [
                f"const {cell} *reading = m_test_rows;",
                "const uint32_t *answer = m_test_answers;",
                block(f"for (int row = 0; row < {len(stored)}; row++) {{", body),
                "return 0;",
            ],
        ),
    ]
