"""A plain evaluation of threshold networks, which shares nothing with either core."""

from pydgann.core.distributed import EITHER
from pydgann.core.network import Activation


def naive_sums(network, inputs):
    """The outputs' sums on one row."""
    sources, sums = list(inputs), []
    for unit in network.units:
        sums.append(unit.bias + sum(weight * sources[source] for source, weight in unit.connections))
        sources.append(sums[-1] >= 0)
    return sums[len(network.hidden) :]


def naive_errors(network, table):
    """Wrong outputs; or wrong rows, if the outputs are class scores."""
    errors = 0
    for row in map(table.row, range(table.rows)):
        sums, wanted = naive_sums(network, row[: table.inputs]), row[table.inputs :]
        if network.outputs[0].activation == Activation.LINEAR and table.outputs > 1:
            errors += not wanted[sums.index(max(sums))]
        else:
            errors += sum(bit not in (total >= 0, EITHER) for total, bit in zip(sums, wanted, strict=True))
    return errors
