"""What a model's exported C costs, known without a compiler."""

from pydgann.core.encoding import Encoding
from pydgann.core.network import Network
from pydgann.data.schema import Answer, Bits, Classes
from pydgann.export.c.network.forms import THRESHOLDS, plan


def flash_bytes(encoding: Encoding, network: Network, answer: Answer) -> int:
    """An upper bound on the text and data that calling m_predict links into a Cortex-M0+ image."""
    return plan(encoding, network, answer).flash_bytes


def multiplies(encoding: Encoding, network: Network, answer: Answer | None = None) -> bool:
    """Whether the code multiplies. It need not when inputs are tests, and hidden units are thresholds."""
    if answer is None:
        is_table = all(unit.activation in THRESHOLDS for unit in network.outputs)
        answer = Bits(()) if is_table else Classes("", ())
    return plan(encoding, network, answer).program.loop.multiplies
