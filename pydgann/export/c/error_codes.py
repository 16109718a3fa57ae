"""The stage that turns a sensor's error codes into missing readings, before any other stage sees them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from pydgann.core.encoding import Encoding, InputType
from pydgann.export.c.encoder import READING_TYPES
from pydgann.export.c.stage import Form, Stage, Trait
from pydgann.export.c.text import Table, block, comment, function, literal, type_bytes
from pydgann.pipeline import Pipeline


class Span(NamedTuple):
    """An error code, as a word, and the columns from `first` to `last` in which it is one."""

    word: int
    first: int
    last: int


def spans(encoding: Encoding, used: Collection[int]) -> list[Span]:
    """As few as cover the columns in use. It does not matter what becomes of the others."""
    found: list[Span] = []
    for code in encoding.error_codes:
        word, columns, is_open = code.word(encoding.input_type), set(code.columns), False
        for column in sorted(used):
            if column in columns:
                found.append(Span(word, found.pop().first if is_open else column, column))
            is_open = column in columns
    return found


@dataclass(frozen=True)
class Mended:
    """Another form, which reads a mended copy of x[]."""

    inner: Form
    input_type: InputType
    missing: int  # the word that stands for a missing reading
    columns: int  # that are copied
    spans: list[Span]

    @property
    def result_type(self) -> str:
        return self.inner.result_type

    @property
    def output_type(self) -> str:
        return self.inner.output_type

    @property
    def stages(self) -> list[Stage]:
        cell, traits = type_bytes(self._word_type), [Trait.FEW_SAMPLES]
        if self.columns > 255 or len(self.spans) > 31:
            traits.append(Trait.LONG_COUNT)
        if self.result_type == "void":
            traits.append(Trait.HANDS_ON_OUTPUTS)
        key = f"error codes {self.input_type.name.lower()}"
        table_bytes = (cell + 4) * len(self.spans) + 2  # the other tables may leave it unaligned
        return [Stage(key, table_bytes, cell * self.columns, tuple(traits)), *self.inner.stages]

    def definitions(self) -> list[str]:
        rows = ["{" + ", ".join(map(literal, span)) + "}" for span in self.spans]
        remark = "Each error code, and the first and the last column of x[] that it can occur in."
        outputs = f", {self.output_type} *outputs" if self.result_type == "void" else ""
        answer = f"static M_APART {self.result_type} m_answer(const m_input_t *x{outputs})"
        return [
            block("typedef struct {", [f"{self._word_type} word;", "uint16_t first, last;"], "} m_code_t;"),
            Table("m_codes", "m_code_t", type_bytes(self._word_type), rows, remark).definition(),
            *self.inner.definitions(),
            f"{comment('Copies x[], with a missing reading in place of each error code.')}\n{self._mend()}",
            function(answer, self.inner.predict_body()),
        ]

    def predict_body(self) -> list[str]:
        call = "m_answer(mended, outputs);" if self.result_type == "void" else "return m_answer(mended);"
        return [self._mended, call]

    def scores_body(self) -> list[str]:
        return [self._mended, "x = mended;", *self.inner.scores_body()]

    @property
    def _word_type(self) -> str:
        return "int32_t" if self.input_type == InputType.FLOAT else READING_TYPES[self.input_type]

    @property
    def _mended(self) -> str:
        return f"m_input_t mended[{self.columns}];\nm_mend(mended, x);"

    def _mend(self) -> str:
        word = self._word_type
        is_code = (
            f"cell.word == M_READ({word}, &code->word) && i >= M_READ(uint16_t, &code->first) &&\n"
            "    i <= M_READ(uint16_t, &code->last)"
        )
        each_code = ["M_OPAQUE(code);", f"if ({is_code})\n    cell.word = {literal(self.missing)};"]
        each_column = [
            f"union {{ m_input_t reading; {word} word; }} cell;",
            "M_OPAQUE(i);",
            "cell.reading = x[i];",
            "const m_code_t *code = m_codes;",
            block("do {", each_code, f"}} while (++code != m_codes + {len(self.spans)});"),
            "mended[i] = cell.reading;",
        ]
        loop = [f"unsigned i = {self.columns - 1};", block("do {", each_column, "} while (i--);")]
        return function("static M_APART void m_mend(m_input_t *mended, const m_input_t *x)", loop)


def with_error_codes(form: Form, pipeline: Pipeline) -> Form:
    encoding = pipeline.encoding
    if not encoding.error_codes or not (found := spans(encoding, used := pipeline.used_columns)):
        return form
    assert encoding.missing_word is not None
    return Mended(form, encoding.input_type, encoding.missing_word, used[-1] + 1, found)
