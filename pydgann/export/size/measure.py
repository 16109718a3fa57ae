"""Measures the code of each variant of the exported C, and rewrites the size model's table.

Run it after any change to the C that pydgann.export writes. It needs arm-none-eabi-gcc 12.2, and takes some
minutes. The variants listed here are the ones that the exporter offers. Each is built with many choices of
its constants, and its largest size is kept. Tables are only declared: the code cannot see into them.
"""

import argparse
import itertools
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

import pydgann.export
from pydgann.core.encoding import InputType
from pydgann.export.c.encoder import READING_TYPES, Encoder
from pydgann.export.c.header import PORTABILITY
from pydgann.export.c.network.general import General
from pydgann.export.c.network.loop import Loop
from pydgann.export.c.network.packing import DENSE_BITS, LINK_BITS, MOST_LEADING_BIASES, Packing
from pydgann.export.c.network.program import CODE_BYTES_FILE, Program
from pydgann.export.c.text import with_prefix

BATCH = 250
EMPTY_FUNCTION_BYTES = 4
HELPER_BYTES = {"__aeabi_lasr": 28, "__gnu_thumb1_case_uqi": 20, "__gnu_thumb1_case_sqi": 20}  # in libgcc
COMPILE = "arm-none-eabi-gcc -Os -mcpu=cortex-m0plus -mthumb -ffunction-sections -fno-ipa-icf -xc -c -"

PACKINGS = [Packing(bits) for bits in DENSE_BITS] + [
    Packing(weight, bits - weight) for bits in LINK_BITS for weight in range(2, min(bits, 17))
]
LONE_HEADS = ("sign", "value")
SEVERAL_HEADS = ("argmax", "argmax>>", "bits", "store", "store_bits")
HIDDEN_UNITS = ("adds", "adds<<", "step", "relu", "relu>>", "clamped_relu", "tanh")
WIRINGS = {
    "lone": (LONE_HEADS, ("", "adds")),
    "flat": ((*SEVERAL_HEADS, "ranked"), ("", "adds", "adds<<")),
    "streamed": (LONE_HEADS, HIDDEN_UNITS),
    "layered": (SEVERAL_HEADS, HIDDEN_UNITS),
    "cascade": (LONE_HEADS + SEVERAL_HEADS, HIDDEN_UNITS),
}
BYTE_ENCODERS: dict[str, tuple[str, dict[str, str]]] = {
    "copy": ("copy", {}),
    "gather": ("copy", {"step": "uint8_t"}),
    "test": ("above", {"centre": "uint8_t"}),
    "gather and test": ("above", {"centre": "uint8_t", "step": "uint8_t"}),
}


class Shape(NamedTuple):
    """A variant of the loop, in the words of Loop.variant, and what hands it its inputs."""

    wiring: str
    head: str
    units: str
    bias_type: str
    packing: tuple[str, str]  # its kind and its cell type
    reader: str  # "x", "wide x", "call", or one of BYTE_ENCODERS


def is_possible(shape: Shape) -> bool:
    kind, cell_type = shape.packing
    if shape.wiring == "lone":
        return not shape.bias_type
    if shape.head == "ranked" and cell_type != "uint32_t":
        return False
    if shape.wiring == "cascade" and not kind.startswith("link"):
        return False
    if kind in ("weights", "links"):
        return shape.bias_type != cell_type.removeprefix("u")
    return bool(shape.bias_type) or kind == "split_bytes"


def is_offered(shape: Shape) -> bool:
    """Rare traits get few packings. Only the shapes that win at tiny budgets read bytes."""
    wiring, head, units, bias_type, (kind, cell_type), reader = shape
    adds = units.startswith("adds")
    if head.endswith("bits") and not adds and units not in ("", "step"):
        return False
    if head in ("argmax>>", "store", "store_bits") or bias_type == "int32_t" or units == "tanh":
        return reader == "call" and kind in ("weights", "link_words")
    if reader == "call":
        return True
    if cell_type == "int16_t" or units == "clamped_relu" or (head == "bits" and not adds):
        return False
    if reader == "x":
        return wiring != "cascade"
    if bias_type == "int16_t" or head == "value":
        return False
    if reader == "wide x":
        return wiring != "cascade" and not adds
    return adds == ("test" in reader) and (wiring == "cascade" or "gather" in reader)


def shapes() -> Iterator[Shape]:
    packings = sorted({(packing.kind, packing.cell_type) for packing in PACKINGS})
    biases, readers = ("", "int8_t", "int16_t", "int32_t"), ("x", "wide x", "call", *BYTE_ENCODERS)
    for wiring, (heads, units) in WIRINGS.items():
        every = itertools.starmap(Shape, itertools.product([wiring], heads, units, biases, packings, readers))
        yield from (shape for shape in every if is_possible(shape) and is_offered(shape))


def count(random: Random, low: int, high: int) -> int:
    """Instructions change with a constant's size at 1, 2, 8 and 32."""
    return random.randint(low, max(low, min(high, random.choice([2, 8, 8, 32, 32, high, high]))))


def loop_program(shape: Shape, random: Random, sample: int) -> Program:
    """Zeros and equal constants change the code the most, so samples take turns at having them."""
    wiring, head, units, bias_type, kind, reader = shape
    most = 120 if reader == "call" else 240
    hidden = 0 if wiring in ("lone", "flat") else count(random, 1, most // 4)
    outputs = 1 if head in LONE_HEADS else count(random, 2, most // 3)
    width = random.randint(256, 510) if reader == "wide x" else count(random, 1, most - hidden - outputs - 1)
    if sample % 5 == 4 and reader != "wide x":
        width = min(hidden + outputs, most - hidden - outputs - 1)
    if kind[0] == "split_bytes" and not bias_type:
        hidden = min(hidden, MOST_LEADING_BIASES // 2)
        outputs = min(outputs, MOST_LEADING_BIASES - hidden)
    adds = units.startswith("adds")
    unscaled = wiring == "lone" or units == "adds" or (sample % 4 == 3 and not adds)
    bias_shift = 0 if unscaled else count(random, 1, 20)
    loop = Loop(
        wiring,
        random.choice([packing for packing in PACKINGS if (packing.kind, packing.cell_type) == kind]),
        head.removesuffix(">>"),
        source_type="int16_t" if reader == "call" else "uint8_t",
        multiplies=not adds,
        activation="" if not hidden else "step" if adds else units.removesuffix(">>"),
        bias_type=bias_type,
        width=width,
        hidden=hidden,
        outputs=outputs,
        start=(width - 1, 0, random.randrange(width))[sample % 3],
        bias_shift=bias_shift,
        hidden_shift=0 if units == "relu" else count(random, units == "relu>>", 14),
        output_bias_shift=bias_shift if adds else count(random, 0, 20),
        output_shift=0 if head in ("argmax", "ranked") else count(random, head == "argmax>>", 30),
        lone_bias=random.choice([-1, 1]) * random.getrandbits(random.choice([7, 12, 20, 30])),
    )
    if reader.endswith("x"):
        return Program(None, loop)
    return Program(Encoder(InputType.UINT8, *BYTE_ENCODERS.get(reader, ("copy", {})), width), loop)


def general_programs(random: Random) -> Iterator[Program]:
    heads = [(head, "") for head in ("sign", "argmax", "bits", "store_bits")]
    for head, number_type in [*heads, *itertools.product(("value", "store"), ("int32_t", "int64_t"))]:
        width, outputs = count(random, 1, 50), 1 if head in LONE_HEADS else count(random, 2, 100)
        loop = General(head, width, count(random, 0, 30), outputs, number_type)
        yield Program(Encoder(InputType.UINT8, "copy", {}, width), loop)


def encoder_programs(random: Random) -> Iterator[Program]:
    kinds = ("copy", "equal", "above", "shifted", "levels", "mixed")
    centres, steps = ("uint8_t", "int8_t", "int16_t", "int32_t"), ("", "uint8_t", "uint16_t")
    for input_type, kind, centre, step, scaled in itertools.product(InputType, kinds, centres, steps, (0, 1)):
        compares, bytes_in = kind in ("equal", "above"), input_type == InputType.UINT8
        if (
            (kind in ("copy", "shifted") and not bytes_in)
            or (compares and input_type == InputType.FLOAT)
            or (scaled and (compares or kind == "copy"))
            or (centre == "uint8_t" and not (compares and bytes_in))
            or (centre != "int32_t" and (step == "uint16_t" or kind == "copy"))
        ):
            continue
        wanted = {"centre": centre * (kind != "copy"), "step": step, "scale": "uint8_t" * scaled}
        wanted["test"] = "uint8_t" * (kind == "mixed")
        fields = {name: c_type for name, c_type in wanted.items() if c_type}
        found = {}
        for size, direction in itertools.product((1, 255, 32767), (-1, 1)):
            limit, on = (random.choice([size, random.randint(size // 100 or 1, size)]) for _ in range(2))
            scale = direction * count(random, direction < 0, input_type.scales[1])
            width, centre_shift = count(random, 1, 119), 0 if compares else count(random, 0, 20)
            encoder = Encoder(input_type, kind, fields, width, scale, centre_shift, limit, on)
            found[encoder.variant, direction] = encoder
        for encoder in found.values():
            yield Program(
                encoder, Loop("lone", Packing(8), "sign", "int16_t", True, "", "", encoder.count, 0, 1)
            )


def source(program: Program, name: str) -> str:
    """The program, called as in the definition of its size."""
    loop, encoder = program.loop, program.encoder
    reading = READING_TYPES[encoder.input_type if encoder else InputType.UINT8]
    tables = {"m_features": "m_feature_t"} if encoder and encoder.fields else {}
    if isinstance(loop, General):
        tables |= {"m_units": "m_unit_t", "m_weights": "int16_t", "m_offsets": "int32_t"}
    else:
        tables |= {"m_units": loop.bias_type or "int8_t", "m_weights": loop.packing.cell_type}
    if loop.result_type == "void":
        caller = f"void m_caller(const m_input_t *x, {program.output_type} *y) {{ m_predict(x, y); }}"
    else:
        caller = f"{loop.result_type} m_caller(const m_input_t *x) {{ return m_predict(x); }}"
    declarations = [f"extern const {c_type} {table}[];" for table, c_type in tables.items()]
    parts = [f"typedef {reading} m_input_t;", *program.types(), *declarations, *program.predict(), caller]
    return re.sub(r"\bF\d+_(?=[A-Z])", "M_", with_prefix("\n".join(parts), name))


def measure(programs: list[Program]) -> list[tuple[str, int]]:
    """The size of each variant in the programs, which are compiled together."""
    sources = (source(program, f"f{number}") for number, program in enumerate(programs))
    text = "\n".join(["#include <stdint.h>", PORTABILITY, *sources])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*COMPILE.split(), "-o", "all.o"], input=text, text=True, cwd=folder, check=True)
        listing = subprocess.check_output(["arm-none-eabi-objdump", "-hr", "all.o"], text=True, cwd=folder)
    outer: Counter[int] = Counter()
    inner: Counter[int] = Counter()
    for number, name, size in re.findall(r"\.text\.f(\d+)_(\S+) +([0-9a-f]{8}) ", listing):
        (outer if name in ("caller", "predict", "encode") else inner)[int(number)] += (
            -(-int(size, 16) // 4) * 4
        )
    for number, records in re.findall(r"RECORDS FOR \[\.text\.f(\d+)_\S+\n(.*?)\n\n", listing, re.DOTALL):
        inner[int(number)] += sum(HELPER_BYTES[helper] for helper in set(re.findall(r" (__\w+)", records)))
    found = []
    for number, program in enumerate(programs):
        if not program.calls_network:
            found.append((program.variants[0], outer[number] + inner[number] - EMPTY_FUNCTION_BYTES))
            continue
        found.append((program.variants[1], inner[number]))
        if program.loop.result_type != "void":
            found.append((program.variants[0], outer[number] - EMPTY_FUNCTION_BYTES))
    return found


def drawn(samples: int, random: Random) -> Iterator[Program]:
    """Loops that read x[] get no margin in the size model, so they are sampled the most."""
    for shape in shapes():
        times = {"x": 8 if shape.wiring == "layered" else 3, "wide x": 2}.get(shape.reader, 1)
        yield from (loop_program(shape, random, sample) for sample in range(samples * times))
    for _ in range(samples):
        yield from encoder_programs(random)
        for _ in range(3):
            yield from general_programs(random)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=12)
    parser.add_argument("--only", default="", help="a pattern for the variants to measure again")
    options = parser.parse_args()
    chosen = re.compile(options.only).search
    path = Path(pydgann.export.__file__).with_name(CODE_BYTES_FILE)
    kept = {variant: size for variant, size in json.loads(path.read_text()).items() if not chosen(variant)}
    table = defaultdict(int, kept)
    programs = [p for p in drawn(options.samples, Random(0)) if any(map(chosen, p.variants))]
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(measure, [programs[i : i + BATCH] for i in range(0, len(programs), BATCH)]):
            for variant, size in found:
                table[variant] = max(size, table[variant])
    path.write_text(json.dumps(table, indent=0, sort_keys=True) + "\n")
    print(f"{len(table)} variants from {len(programs)} builds, written to {path}")


if __name__ == "__main__":
    main()
