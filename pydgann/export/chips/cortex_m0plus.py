"""Sizes on a Cortex-M0+, from a table that ships with the package, so that users need no compiler."""

import functools
import json
from pathlib import Path

from pydgann.export.c.stage import Stage, Trait

TABLE = Path(__file__).with_suffix(".json")  # written by pydgann.export.chips.measure

_TRAIT_BYTES = {Trait.LONG_COUNT: 12, Trait.HANDS_ON_OUTPUTS: 8, Trait.ADDS_OFFSET: 12, Trait.FEW_SAMPLES: 4}
_FRAME_BYTES = ((240, 16), (480, 24))  # arrays above these sizes stop gcc inlining, and need long offsets


@functools.cache
def measured() -> dict[str, int]:
    """The most code that any build of each key took."""
    table: dict[str, int] = json.loads(TABLE.read_text(encoding="utf-8"))["code_bytes"]
    return table


class CortexM0Plus:
    name = "Cortex-M0+"
    compiler = "arm-none-eabi-gcc 12.2 -Os, with --gc-sections"

    def code_bytes(self, stage: Stage) -> int:
        frame = sum([more for size, more in _FRAME_BYTES if stage.stack_bytes > size])
        return measured()[stage.key] + frame + sum(map(_TRAIT_BYTES.__getitem__, stage.traits))
