"""The chips that a model can be sized for."""

from pydgann.export.c.stage import Chip
from pydgann.export.chips.cortex_m0plus import CortexM0Plus

DEFAULT_CHIP: Chip = CortexM0Plus()
