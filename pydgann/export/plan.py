"""Picks the smallest form that holds a network exactly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from pydgann.core.encoding import Encoding, InputType
from pydgann.core.network import HIDDEN_LIMIT, OUTPUT_LIMIT, Activation, Network
from pydgann.data.schema import Answer, Bits, Numbers
from pydgann.errors import InputError
from pydgann.export.c_text import Table, factored, integer_table, signed_bits, signed_type, type_bytes
from pydgann.export.encoder import Encoder, plan_encoder
from pydgann.export.general import OFFSET_BYTES, UNIT_BYTES, General, general_tables, span
from pydgann.export.graph import Graph, Node, live_graph
from pydgann.export.loop import Loop
from pydgann.export.packing import MOST_LEADING_BIASES, Packing, Row, packings
from pydgann.export.program import Program

THRESHOLDS = (Activation.STEP, Activation.SIGN)
_ACTIVATIONS = {Activation.STEP: "step", Activation.RELU: "relu", Activation.TANH: "tanh"}


@dataclass(frozen=True)
class Plan:
    program: Program
    flash_bytes: int
    features: dict[str, list[int]]  # the columns of the encoder's table
    network_tables: Callable[[], list[Table]]  # put off, as most plans are only weighed

    def tables(self) -> list[Table]:
        """Narrowest first: gcc lays them out in reverse, which then needs no padding."""
        encoder = self.program.encoder
        tables = self.network_tables() + (encoder.tables(self.features) if encoder else [])
        return sorted(tables, key=lambda table: table.alignment)


def plan(encoding: Encoding, network: Network, answer: Answer) -> Plan:
    if isinstance(answer, Bits):  # only the sign of each sum matters
        if any(unit.activation not in THRESHOLDS for unit in network.outputs):
            raise InputError("the outputs of a truth table must be threshold units")
        outputs = tuple(replace(unit, activation=Activation.LINEAR, shift=0) for unit in network.outputs)
        network = replace(network, outputs=outputs)
    offsets = [quantity.offset for quantity in answer.quantities] if isinstance(answer, Numbers) else []
    head = _head(answer, len(network.outputs))
    compact = _compact_plans(live_graph(encoding, network), head, offsets)
    best = min(compact, key=lambda plan: plan.flash_bytes, default=None)
    return best or _general_plan(live_graph(encoding, network, may_add_only=False), head, offsets)


def _head(answer: Answer, outputs: int) -> str:
    if isinstance(answer, Numbers):
        return "value" if outputs == 1 else "store"
    if outputs == 1:
        return "sign"
    if isinstance(answer, Bits):
        return "bits" if outputs <= 32 else "store_bits"
    return "argmax"


def _general_plan(graph: Graph, head: str, offsets: list[int]) -> Plan:
    encoder, features, places = plan_encoder(graph)
    places = places[: len(graph.features)] + [encoder.count + n for n in range(len(graph.hidden))]
    number_type = ""
    if offsets:
        wide = any(
            _reach(node) + abs(offset) > OUTPUT_LIMIT
            for node, offset in zip(graph.outputs, offsets, strict=True)
        )
        number_type = "int64_t" if wide else "int32_t"
    program = Program(
        encoder, General(head, encoder.count, len(graph.hidden), len(graph.outputs), number_type)
    )
    nodes = graph.hidden + graph.outputs[::-1]
    table_bytes = sum(UNIT_BYTES + 2 * len(span(node, places)) for node in nodes) + OFFSET_BYTES * len(
        offsets
    )
    assert program.code_bytes is not None
    size = program.code_bytes + encoder.table_bytes + table_bytes
    return Plan(program, size, features, partial(general_tables, nodes, places, offsets))


def _reach(output: Node) -> int:
    """How far from 0 an output can be."""
    if output.activation not in (Activation.LINEAR, Activation.RELU):
        return HIDDEN_LIMIT
    return min(max(-(output.low >> output.shift), output.high >> output.shift), OUTPUT_LIMIT)


def _with_one_shift(nodes: list[Node]) -> list[Node]:
    shift = max((node.shift for node in nodes), default=0)
    return [node.scaled(shift) for node in nodes]


def _compact_plans(graph: Graph, head: str, offsets: list[int]) -> Iterator[Plan]:
    """Every way to write the graph as a Loop: one kind of hidden unit, linear outputs, 32-bit sums."""
    kinds = {node.activation for node in graph.hidden}
    if len(kinds) > 1 or kinds - _ACTIVATIONS.keys() or any(node.activation for node in graph.outputs):
        return
    activation = _ACTIVATIONS[kinds.pop()] if kinds else ""
    hidden = graph.hidden if activation == "step" else _with_one_shift(graph.hidden)
    outputs = _with_one_shift(graph.outputs)
    if offsets:
        outputs = [node.plus(offset) for node, offset in zip(outputs, offsets, strict=True)]
    if any(max(-node.low, node.high) > OUTPUT_LIMIT for node in hidden + outputs):
        return
    peak = max((node.high >> node.shift for node in hidden), default=0) if activation == "relu" else 1
    fits_bytes = activation != "tanh" and peak <= 255
    template = partial(
        Loop,
        head=head,
        multiplies=not graph.binary,
        activation="clamped_relu" if peak > HIDDEN_LIMIT else activation,
        hidden=len(hidden),
        outputs=len(outputs),
        hidden_shift=hidden[0].shift if hidden and activation != "step" else 0,
        output_shift=outputs[0].shift,
    )
    encoder, features, array_places = plan_encoder(graph)
    for wiring in _wirings(len(graph.features), hidden, outputs):
        bytes_serve = fits_bytes or wiring == "streamed"
        for places, readers in _layouts(graph, encoder, features, array_places, wiring, bytes_serve):
            width = max(places) + 1
            units = _Units.of(wiring, places[: len(graph.features)], width, hidden, outputs)
            for packing, weight_bytes in packings(units.rows, units.weight_bits, dense=wiring != "cascade"):
                bias_type = units.table_type(packing)
                table_bytes = weight_bytes + len(units.cells) * type_bytes(bias_type or packing.cell_type)
                for reader, source_type in readers:
                    loop = template(
                        wiring,
                        packing,
                        source_type=source_type,
                        bias_type=bias_type,
                        width=width,
                        start=units.rows[0][0][0][0],
                        bias_shift=units.bias_shift,
                        lone_bias=outputs[0].bias,
                    )
                    program = Program(reader, loop)
                    if code_bytes := program.code_bytes:
                        size = code_bytes + table_bytes + (reader.table_bytes if reader else 0)
                        yield Plan(program, size, features, partial(units.tables, packing))


def _wirings(inputs: int, hidden: list[Node], outputs: list[Node]) -> list[str]:
    if not hidden:
        return ["lone" if len(outputs) == 1 else "flat"]
    one_layer = all(node.links[-1][0] < inputs for node in hidden if node.links) and all(
        node.links[0][0] >= inputs for node in outputs if node.links
    )
    if not one_layer:
        return ["cascade"]
    return ["streamed"] if len(outputs) == 1 else ["layered", "cascade"]


def _layouts(
    graph: Graph,
    encoder: Encoder,
    features: dict[str, list[int]],
    places: list[int],
    wiring: str,
    bytes_serve: bool,
) -> Iterator[tuple[list[int], list[tuple[Encoder | None, str]]]]:
    """Where the inputs may lie, and for each such layout, what puts them there and as which type."""
    if not bytes_serve or encoder.input_type != InputType.UINT8:
        yield places, [(encoder, "int16_t")]
        return
    yield (
        places,
        [
            (encoder, "int16_t"),
            *([(encoder, "uint8_t")] if encoder.on <= 255 or encoder.kind == "copy" else []),
        ],
    )
    columns = [feature.column for feature in graph.features] or [0]
    nonzero = graph.binary and encoder.kind == "above" and not any(features["centre"])
    if (encoder.kind == "copy" or nonzero) and len(set(columns)) == len(columns) and wiring != "cascade":
        yield columns, [(None, "uint8_t")]


@dataclass(frozen=True)
class _Units:
    """The units that a loop walks, in its order."""

    rows: list[Row]
    weight_bits: int
    biases: list[int]
    bias_shift: int
    output_weights: list[int]  # of a streamed layer
    cell_type: str  # holds both the biases and those weights

    @classmethod
    def of(
        cls, wiring: str, places: list[int], width: int, hidden: list[Node], outputs: list[Node]
    ) -> "_Units":
        nodes = hidden if wiring == "streamed" else hidden + outputs[::-1]
        if wiring == "cascade":
            places = places + [width + n for n in range(len(hidden))]
            widths = [width + min(n, len(hidden)) for n in range(len(nodes))]
        else:
            places = places + list(reversed(range(len(hidden))))
            widths = [width] * len(hidden) + [len(hidden) or width] * len(outputs)
        rows = [
            (
                sorted([(places[source], weight) for source, weight in node.links], reverse=True) or [(0, 0)],
                walked,
            )
            for node, walked in zip(nodes, widths, strict=False)
        ]
        weights = [weight for links, _ in rows for _, weight in links]
        biases, bias_shift = factored([node.bias for node in nodes]) if wiring != "lone" else ([], 0)
        output_weights = [weight for _, weight in outputs[0].links] if wiring == "streamed" else []
        cell_type = signed_type(biases + output_weights) if biases else ""
        return cls(
            rows, signed_bits(min(*weights, -2), max(weights)), biases, bias_shift, output_weights, cell_type
        )

    @property
    def cells(self) -> list[int]:
        """The table m_units, which the loop indexes by a number that counts down."""
        return self.biases[::-1] + self.output_weights[::-1]

    def table_type(self, packing: Packing) -> str:
        """The type of m_units, or "" if its cells can share the weights' table."""
        crowded = packing.kind == "split_bytes" and len(self.cells) > MOST_LEADING_BIASES
        return "" if self.cell_type == packing.bias_type and not crowded else self.cell_type

    def tables(self, packing: Packing) -> list[Table]:
        entries = packing.entries(self.rows)
        mask = 0xFF if packing.cell_type == "uint8_t" else -1
        tables, leading = [], []
        if self.table_type(packing):
            tables.append(integer_table("m_units", self.cell_type, self.cells))
        elif packing.kind == "split_bytes":
            leading = [cell & mask for cell in self.cells]
        else:
            for unit, bias in zip(entries, self.biases, strict=False):
                unit.insert(0, bias & mask)
            for unit, weight in zip(entries, self.output_weights, strict=False):
                unit.append(weight & mask)
        cells = leading + packing.cells([entry for unit in entries for entry in unit])
        return [*tables, integer_table("m_weights", packing.cell_type, cells)]
