"""The loop that runs a network. Units count down, the hidden ones first, so output n is unit n."""

from dataclasses import dataclass

from pydgann.core.network import HIDDEN_LIMIT
from pydgann.export.c_text import block, core_functions, literal, scaled_up, shifted_down
from pydgann.export.packing import Packing

TANH_FUNCTIONS = ("min32", "max32", "abs32", "clamp32", "fixed_tanh")

# What becomes of the outputs' sums: the type returned, and code for before, at and after each output.
HEADS = {
    "sign": ("int", "", "", "return sum >= 0;"),
    "value": ("int32_t", "", "", "return {value};"),
    "argmax": (
        "int",
        "int32_t top = INT32_MIN;\nint best = 0;",
        "if ({value} >= top) top = {value}, best = unit;",
        "return best;",
    ),
    "bits": ("uint32_t", "uint32_t bits = 0;", "bits = bits << 1 | (sum >= 0);", "return bits;"),
    "store": ("void", "", "outputs[unit] = {value};", ""),
    "store_bits": ("void", "", "outputs[unit] = sum >= 0;", ""),
}


def head_code(head: str, value: str, outputs: int) -> list[str]:
    """Code for before, at and after each output. A lone output is dealt with after the loop."""
    before, each, after = (part.format(value=value) for part in HEADS[head][1:])
    return [before, each, after] if outputs > 1 else ["", "", each.replace("[unit]", "[0]") + after]


def either(outputs: int, if_hidden: list[str], if_output: str) -> str:
    if outputs == 1:  # keeping the last unit as well is shorter than telling it apart
        return "\n".join(if_hidden)
    return block(f"if (unit >= {outputs}) {{", if_hidden, block("} else {", [if_output]))


@dataclass(frozen=True)
class Loop:
    """A compact form. Its `wiring` is one of:

    lone      one output, which reads the inputs
    flat      several outputs, which read the inputs
    streamed  one hidden layer, which is added straight into one output
    layered   one hidden layer, kept for several outputs
    cascade   any graph: each hidden unit joins the sources of all later units
    """

    wiring: str
    packing: Packing
    head: str
    source_type: str
    multiplies: bool
    activation: str  # "" without hidden units, "step", "relu", "clamped_relu" or "tanh"
    bias_type: str  # of the table m_units; "" where biases lie among the weights, or there are none
    width: int  # the inputs that a unit walks
    hidden: int
    outputs: int
    start: int = 0  # the source of the first link
    bias_shift: int = 0
    hidden_shift: int = 0
    output_shift: int = 0
    lone_bias: int = 0

    @property
    def variant(self) -> str:
        """Names all that decides the size of the code."""
        words = [
            self.wiring,
            self.packing.kind + ("16" if self.packing.cell_type == "int16_t" else ""),
            self.head + (">>" if self.head == "argmax" and self.output_shift else ""),
            self.activation + (">>" if self.activation == "relu" and self.hidden_shift else ""),
            self.bias_type and f"bias:{self.bias_type[:-2]}",
            "" if self.multiplies else "adds<<" if self.bias_shift else "adds",
        ]
        return " ".join(filter(None, words))

    @property
    def result_type(self) -> str:
        return HEADS[self.head][0]

    @property
    def room(self) -> int:
        """The cells that the array of sources needs."""
        return self.width + (self.hidden + 1 if self.wiring == "cascade" else 0)

    @property
    def helpers(self) -> str:
        return core_functions(*TANH_FUNCTIONS) if self.activation == "tanh" else ""

    def code(self, sources: str) -> list[str]:
        """The body of a function in which the array `sources` holds the inputs."""
        before, each, after = head_code(self.head, shifted_down("sum", self.output_shift), self.outputs)
        lines = [
            f"const {self.packing.cell_type} *next = m_weights;",
            "M_OPAQUE(next);",
            self.packing.state,
            f"int at = {self.start};" if self.packing.step_bits else "",
        ]
        if self.wiring in ("lone", "streamed"):
            lines.append(f"int32_t sum = {literal(self.lone_bias)};")
        else:
            lines.append("int32_t sum;")
        if self.wiring == "lone":
            return [*lines, *self._weighted_sum("sum", sources, str(self.width)), after]
        units = {
            "flat": self._flat,
            "streamed": self._streamed,
            "layered": self._layered,
            "cascade": self._cascade,
        }
        setup, body, count = units[self.wiring](sources, each)
        loop = block("do {", ["M_OPAQUE(unit);", *body], "} while (--unit >= 0);")
        return [*lines, before, *setup, f"int unit = {count - 1};", loop, after]

    def _flat(self, sources: str, each: str) -> tuple[list[str], list[str], int]:
        width = str(self.width)
        return [], [*self._unit("sum", sources, width), each, self._carry(width)], self.outputs

    def _streamed(self, sources: str, _: str) -> tuple[list[str], list[str], int]:
        width = str(self.width)
        weight = self._unit_cell(f"{self.hidden} + unit")
        if self.activation == "step":
            add = "if (hidden >= 0) sum += weight;"
        elif self.activation == "tanh":
            add = f"sum += weight * {self._activated('hidden')};"
        else:
            add = f"if (hidden > 0) sum += weight * ({self._rising('hidden')});"
        body = [*self._unit("hidden", sources, width), f"const int32_t weight = {weight};", add]
        return ["int32_t hidden;"], [*body, self._carry(width)], self.hidden

    def _layered(self, sources: str, each: str) -> tuple[list[str], list[str], int]:
        setup = [
            f"{self.source_type} hidden[{self.hidden}];",
            f"const {self.source_type} *layer = {sources};",
            f"int width = {self.width};",
        ]
        keep = [
            f"hidden[unit - {self.outputs}] = ({self.source_type})({self._activated('sum')});",
            f"if (unit == {self.outputs}) layer = hidden, width = {self.hidden};",
        ]
        body = [*self._unit("sum", "layer", "width"), either(self.outputs, keep, each), self._carry("width")]
        return setup, body, self.hidden + self.outputs

    def _cascade(self, sources: str, each: str) -> tuple[list[str], list[str], int]:
        keep = [f"{sources}[width++] = ({self.source_type})({self._activated('sum')});"]
        body = [*self._unit("sum", sources, "width"), either(self.outputs, keep, each), self._carry("width")]
        return [f"int width = {self.width};"], body, self.hidden + self.outputs

    def _unit_cell(self, index: str) -> str:
        if self.bias_type:
            return f"M_READ({self.bias_type}, &m_units[{index}])"
        return f"M_READ({self.packing.bias_type}, next++)"

    def _unit(self, total: str, sources: str, width: str) -> list[str]:
        bias = scaled_up(self._unit_cell("unit"), self.bias_shift)
        return [f"{total} = {bias};", *self._weighted_sum(total, sources, width)]

    def _weighted_sum(self, total: str, sources: str, width: str) -> list[str]:
        if self.multiplies:
            use = f"{total} += weight * {sources}[at];"
        else:
            use = f"if ({sources}[at]) {total} += weight;"
        body = ["M_OPAQUE(at);", *self.packing.read(use)]
        if self.packing.step_bits:
            return [block("do {", body, "} while (at >= 0);")]
        return [f"int at = {width} - 1;", block("do {", body, "} while (--at >= 0);")]

    def _carry(self, width: str) -> str:
        return f"at += {width};" if self.packing.step_bits else ""

    def _rising(self, total: str) -> str:
        value = shifted_down(total, self.hidden_shift)
        return (
            f"{value} > {HIDDEN_LIMIT} ? {HIDDEN_LIMIT} : {value}"
            if self.activation == "clamped_relu"
            else value
        )

    def _activated(self, total: str) -> str:
        if self.activation == "step":
            return f"{total} >= 0"
        if self.activation == "tanh":
            return f"m_fixed_tanh({shifted_down(total, self.hidden_shift)})"
        return f"{total} < 0 ? 0 : {self._rising(total)}"
