"""A model as one C header. docs/exported-c.md states the contract."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydgann.core.encoding import InputType
from pydgann.data.schema import Answer, Classes, Numbers, Schema, answer_names
from pydgann.errors import InputError
from pydgann.export.c.encoder import READING_TYPES
from pydgann.export.c.network.forms import plan
from pydgann.export.c.network.program import Program
from pydgann.export.c.self_test import self_test
from pydgann.export.c.text import function, identifier, string_literal, with_prefix, wrapped

if TYPE_CHECKING:
    from pydgann.model import Model

PORTABILITY = """#ifdef __AVR__ /* tables stay in program memory */
#include <avr/pgmspace.h>
#define M_FLASH PROGMEM
#define M_READ(type, address) \\
    ((type)(sizeof(type) == 1 ? pgm_read_byte(address) \\
            : sizeof(type) == 2 ? pgm_read_word(address) : pgm_read_dword(address)))
#else
#define M_FLASH
#define M_READ(type, address) ((type)*(address))
#endif

#ifdef __GNUC__ /* M_OPAQUE hides a value from the optimiser, so loops stay rolled and of known size */
#define M_OPAQUE(variable) __asm__("" : "+r"(variable))
#define M_APART __attribute__((noinline))
#define M_OPTIONAL __attribute__((unused))
#else
#define M_OPAQUE(variable) (void)0
#define M_APART
#define M_OPTIONAL
#endif

typedef char m_shift_must_round_down[(-3 >> 1) == -2 ? 1 : -1];"""

_MISSING = {
    InputType.INT16: "#define M_MISSING INT16_MIN /* an empty cell, or a category not listed below */",
    InputType.INT32: "#define M_MISSING INT32_MIN /* an empty cell, or a category not listed below */",
    InputType.FLOAT: "/* Any NaN is an empty cell, or a category not listed below. */",
    InputType.UINT8: "/* For a category not listed below, pass 255. */",
}
_PREDICT_COMMENTS = {
    "sign": "The answer: 0 or 1.",
    "value": "The answer, in steps of 2^-M_SHIFT of its unit.",
    "store": "Writes M_OUTPUTS answers, each in steps of 2^-M_SHIFT_<its name> of its unit.",
    "bits": "The answer: bit M_OUT_<name> is that output.",
    "store_bits": "Writes M_OUTPUTS answers, each 0 or 1.",
}


def c_name(text: str) -> str:
    """The nearest name to `text`, such as a file's stem, that `c_header` accepts."""
    name = identifier(text)
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def c_header(model: "Model", name: str, trainable: bool = False) -> str:
    """The header, with `name` before every name. If `trainable`, the C core can refine the network."""
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise InputError(f"a C name is a letter followed by letters, digits and underscores, not {name!r}")
    chosen = plan(model.encoding, model.network, model.answer)
    program, names = chosen.program, _Names(name)
    opening = (
        f"/* Made by pydgann. Calling m_predict takes at most {chosen.flash_bytes} bytes of flash on a\n"
        " * Cortex-M0+ (arm-none-eabi-gcc 12.2 -Os, with --gc-sections). */\n"
        "#ifndef M_MODEL_H\n#define M_MODEL_H\n\n#include <stdint.h>"
    )
    *parts, predict = program.predict()
    is_class = isinstance(model.answer, Classes)
    meaning = "The class: an index into m_labels." if is_class else _PREDICT_COMMENTS[program.loop.head]
    code = [
        *program.types(),
        *(table.definition() for table in chosen.tables()),
        *parts,
        f"/* {meaning} */\n{predict}",
        *_extras(model.answer, program),
        *self_test(model, program),
    ]
    sections = [
        with_prefix(f"{opening}\n\n{PORTABILITY}", name),
        *_inputs(model.schema, names),
        *_outputs(model.answer, len(model.network.outputs), names),
        *(with_prefix(section, name) for section in code),
    ]
    if trainable:
        from pydgann.export.trainable import trainable_section

        sections.append(trainable_section(model, name).strip())
    return "\n\n".join(filter(None, sections)) + "\n\n#endif\n"


class _Names:
    """Turns users' text into names that differ from each other."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._last_number: dict[str, int] = {}

    def new(self, group: str, text: str) -> str:
        name = stem = f"{self.prefix}_{group}_{identifier(text) or 'UNNAMED'}".upper()
        while name in self._last_number:
            self._last_number[stem] += 1
            name = f"{stem}_{self._last_number[stem]}"
        self._last_number[name] = 1
        return name

    def enum(self, group: str, texts: Iterable[str]) -> str:
        """A name that does not spell its text has the text beside it."""
        lines = []
        for text in texts:
            name = self.new(group, text)
            plain = name == f"{self.prefix}_{group}_{text}".upper() and text.isascii()
            lines.append(f"    {name},{'' if plain else f' /* {string_literal(text)} */'}")
        return "\n".join(["enum {", *lines, "};"])


def _inputs(schema: Schema, names: _Names) -> list[str]:
    categorical = [column for column in schema.columns if column.categories]
    needs_missing = categorical or schema.input_type != InputType.UINT8
    declarations = [
        "/* x[] holds a raw reading for each of these columns. */",
        f"#define M_INPUTS {len(schema.columns)}",
        f"typedef {READING_TYPES[schema.input_type]} m_input_t;",
        *([_MISSING[schema.input_type]] if needs_missing else []),
    ]
    return [
        with_prefix("\n".join(declarations), names.prefix),
        names.enum("IN", (column.name for column in schema.columns)),
        *(
            f"/* The readings of {string_literal(column.name)}. */\n"
            + names.enum(f"CAT_{identifier(column.name) or 'UNNAMED'}", column.categories or ())
            for column in categorical
        ),
    ]


def _outputs(answer: Answer, outputs: int, names: _Names) -> list[str]:
    upper = names.prefix.upper()
    sections = [f"#define {upper}_OUTPUTS {outputs}"]
    if isinstance(answer, Classes):
        labels = list(map(str, answer.labels))
        return [
            f"{sections[0]} /* class scores */\n#define {upper}_CLASSES {len(labels)}",
            names.enum(
                "CLASS", (label.replace("-", "minus ", 1) if label[:1] == "-" else label for label in labels)
            ),
            f"static const char *const {names.prefix}_labels[] {upper}_OPTIONAL = {{\n"
            f"{wrapped(map(string_literal, labels))}\n}};",
        ]
    sections.append(names.enum("OUT", answer_names(answer)))
    if isinstance(answer, Numbers):
        shifts = (
            f"#define {names.new('SHIFT', q.name) if outputs > 1 else f'{upper}_SHIFT'} ({q.shift})"
            for q in answer.quantities
        )
        sections.append("\n".join(shifts))
    return sections


def _extras(answer: Answer, program: Program) -> list[str]:
    if isinstance(answer, Classes):
        comment = "/* Writes M_OUTPUTS class scores. A lone score picks the second label from zero up. */"
        return [f"{comment}\n{program.scores()}"]
    if not isinstance(answer, Numbers):
        return []
    comment = "/* In the user's units. This alone links floating-point code. */"
    steps = [_times_power_of_two(-quantity.shift) for quantity in answer.quantities]
    if len(steps) == 1:
        signature, body = (
            "float m_predict_float(const m_input_t *x)",
            [f"return (float)m_predict(x){steps[0]};"],
        )
    else:
        signature = "void m_predict_float(const m_input_t *x, float *answers)"
        body = [f"{program.output_type} outputs[M_OUTPUTS];", "m_predict(x, outputs);"]
        body += [f"answers[{n}] = (float)outputs[{n}]{step};" for n, step in enumerate(steps)]
    return [f"{comment}\n{function(f'static inline {signature}', body)}"]


def _times_power_of_two(exponent: int) -> str:
    """Factors that are each within a float's range."""
    part = max(-100, min(exponent, 100))
    return f" * {2.0**part!r}f{_times_power_of_two(exponent - part)}" if exponent else ""
