"""An encoder and a network's loop, joined into functions, and the bytes that their code takes."""

import functools
import json
from dataclasses import dataclass, replace
from importlib import resources

from pydgann.export.c.encoder import Encoder
from pydgann.export.c.network.general import General
from pydgann.export.c.network.loop import Loop
from pydgann.export.c.text import function, type_bytes

CODE_BYTES_FILE = "cortex_m0plus.json"

# Bytes for what the measured variants leave out.
_UNSAMPLED_BYTES = 4  # constants can sway gcc; loops that read x[] are sampled enough to do without
_OUTPUTS_BYTES = 8  # handing `outputs` on
_LONG_COUNT_BYTES = 12  # counts beyond 255
_FRAME_BYTES = {240: 16, 480: 24}  # arrays so large that gcc stops inlining, and needs long offsets


@functools.cache
def _measured() -> dict[str, int]:
    """The most that each variant took in the links of benchmarks/code_bytes.py."""
    table: dict[str, int] = json.loads((resources.files("pydgann.export.size") / CODE_BYTES_FILE).read_text())
    return table


@dataclass(frozen=True)
class Program:
    """With no encoder, the loop reads x[]. One that gives bytes shares the loop's function; any
    other calls the loop as a function that is never inlined, so that their sizes add up."""

    encoder: Encoder | None
    loop: Loop | General

    @property
    def calls_network(self) -> bool:
        return self.loop.source_type != "uint8_t"

    @property
    def variants(self) -> list[str]:
        """The variant of each function that m_predict links."""
        if self.encoder is None:
            return [f"{'x' if self.loop.width <= 255 else 'wide x'} | {self.loop.variant}"]
        if self.calls_network:
            return [self.encoder.variant, self.loop.variant]
        return [f"{self.encoder.variant} | {self.loop.variant}"]

    @property
    def surcharge(self) -> int:
        """Bytes for rare traits, which are not worth variants of their own."""
        loop, cell = self.loop, type_bytes(self.loop.source_type)
        arrays = [loop.room * cell if self.encoder else 0, loop.own_room * cell]
        frames = arrays if self.calls_network else [sum(arrays)]
        longest = max(loop.hidden + loop.outputs, loop.width if self.encoder else loop.width // 2)
        return (
            sum(more for frame in frames for size, more in _FRAME_BYTES.items() if frame > size)
            + _LONG_COUNT_BYTES * (longest > 255)
            + _OUTPUTS_BYTES * (self.calls_network and loop.result_type == "void")
            + _UNSAMPLED_BYTES * (self.encoder is not None or (loop.width > 255 and loop.own_room > 0))
        )

    @property
    def code_bytes(self) -> int | None:
        """None for a variant that is not offered."""
        sizes = [size for variant in self.variants if (size := _measured().get(variant))]
        return sum(sizes) + self.surcharge if len(sizes) == len(self.variants) else None

    @property
    def output_type(self) -> str:
        return (self.loop.number_type if isinstance(self.loop, General) else "") or "int32_t"

    def types(self) -> list[str]:
        """What the tables and functions rest on."""
        return [self.encoder.row_type() if self.encoder else "", self.loop.helpers]

    def predict(self) -> list[str]:
        encode = self.encoder.code(self.loop.source_type) if self.encoder else ""
        result = self.loop.result_type
        outputs = f", {self.output_type} *outputs" if result == "void" else ""
        signature = f"static inline {result} m_predict(const m_input_t *x{outputs})"
        if not self.calls_network:
            return [encode, function(signature, self._body(self.loop))]
        network = f"static M_APART {result} m_network(int16_t *values{outputs})"
        call = "m_network(values, outputs);" if outputs else "return m_network(values);"
        return [
            encode,
            function(network, self.loop.code("values")),
            function(signature, [self._encoded, call]),
        ]

    def scores(self) -> str:
        signature = "static inline void m_scores(const m_input_t *x, int32_t *outputs)"
        return function(signature, self._body(replace(self.loop, head="store")))

    @property
    def _encoded(self) -> str:
        return f"{self.loop.source_type} values[{self.loop.room}];\nm_encode(values, x);"

    def _body(self, loop: Loop | General) -> list[str]:
        return [self._encoded, *loop.code("values")] if self.encoder else loop.code("x")
