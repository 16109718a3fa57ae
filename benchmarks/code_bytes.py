"""Measures the code of each variant of the exported C, and rewrites the size model's table.

Run it after any change to the C that pydgann.export writes. It needs arm-none-eabi-gcc 12.2. The variants
listed here are the ones that the exporter offers. Each is built with many choices of its constants, and
its largest size is kept. Tables are left out: the code cannot see into them.
"""

import itertools
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import pydgann.export
from pydgann.core.encoding import InputType
from pydgann.export.c_text import with_prefix
from pydgann.export.encoder import READING_TYPES, Encoder
from pydgann.export.general import General
from pydgann.export.header import PORTABILITY
from pydgann.export.loop import Loop
from pydgann.export.packing import DENSE_BITS, LINK_BITS, Packing
from pydgann.export.program import CODE_BYTES_FILE, Program

SAMPLES = 12
BATCH = 250
EMPTY_FUNCTION_BYTES = 4
HELPER_BYTES = {"__aeabi_lasr": 28, "__gnu_thumb1_case_uqi": 20, "__gnu_thumb1_case_sqi": 20}  # in libgcc
COMPILE = "arm-none-eabi-gcc -Os -mcpu=cortex-m0plus -mthumb -ffunction-sections -fno-ipa-icf -xc -c -"

PACKINGS = [Packing(bits) for bits in DENSE_BITS] + [
    Packing(weight, bits - weight) for bits in LINK_BITS for weight in range(1, min(bits, 17))
]
KINDS = sorted({(packing.kind, packing.cell_type) for packing in PACKINGS})
UNIT_TYPES = ("", "int8_t", "int16_t", "int32_t")
BYTE_ENCODERS = [
    ("copy", {}),
    ("copy", {"step": "uint8_t"}),
    ("above", {"centre": "uint8_t", "step": "uint8_t"}),
    ("above", {"centre": "uint8_t"}),
]

Maker = Callable[[Random], Program]


def count(random: Random, low: int, high: int) -> int:
    """Instructions change with a constant's size at 1, 2, 8 and 32."""
    return random.randint(low, max(low, min(high, random.choice([1, 2, 3, 8, 32, high]))))


def constant(random: Random) -> int:
    return random.choice([-1, 1]) * random.getrandbits(random.choice([7, 12, 20, 30]))


def loop_program(shape: tuple[str, ...], kind: tuple[str, str], reader: object, random: Random) -> Program:
    wiring, head, activation, bias_type = shape
    source_type = "int16_t" if reader == "call" else "uint8_t"
    most = 120 if reader == "call" else 240
    hidden = (
        count(random, 1, most // 3) if activation not in ("", "adds") or wiring not in ("lone", "flat") else 0
    )
    width = random.randint(256, 510) if reader == "wide" else count(random, 1, most - 2 * hidden - 1)
    outputs = 1 if head in ("sign", "value") else count(random, 2, 100)
    packing = random.choice([packing for packing in PACKINGS if (packing.kind, packing.cell_type) == kind])
    loop = Loop(
        wiring,
        packing,
        head.removesuffix(">>"),
        source_type,
        multiplies=not activation.startswith("adds"),
        activation="step"
        if activation.startswith("adds") and hidden
        else activation.removesuffix(">>")
        if hidden
        else "",
        bias_type=bias_type,
        width=width,
        hidden=hidden,
        outputs=outputs,
        start=random.choice([0, width - 1, random.randrange(width), random.randrange(width)]),
        bias_shift=0
        if wiring == "lone" or activation == "adds"
        else count(random, activation == "adds<<", 20),
        hidden_shift=0 if activation == "relu" else count(random, activation == "relu>>", 30),
        output_shift=0 if head == "argmax" else count(random, head == "argmax>>", 30),
        lone_bias=constant(random),
    )
    if isinstance(reader, tuple):
        return Program(Encoder(InputType.UINT8, reader[0], reader[1], width), loop)
    return Program(Encoder(InputType.UINT8, "copy", {}, width) if reader == "call" else None, loop)


def loop_makers() -> Iterator[Maker]:
    several = ("argmax", "argmax>>", "bits", "store", "store_bits")
    hidden = ("adds", "adds<<", "step", "relu", "relu>>", "clamped_relu", "tanh")
    wirings = {
        "lone": (("sign", "value"), ("", "adds")),
        "flat": (several, ("", "adds", "adds<<")),
        "streamed": (("sign", "value"), hidden),
        "layered": (several, hidden),
        "cascade": (("sign", "value", *several), hidden),
    }
    for wiring, (heads, activations) in wirings.items():
        readers = ("x", "wide", "call", *BYTE_ENCODERS)
        for head, activation, bias_type, kind, reader in itertools.product(
            heads, activations, UNIT_TYPES, KINDS, readers
        ):
            if offered(wiring, head, activation, bias_type, kind, reader):
                yield partial(loop_program, (wiring, head, activation, bias_type), kind, reader)


def offered(
    wiring: str, head: str, activation: str, bias_type: str, kind: tuple[str, str], reader: object
) -> bool:
    """Any loop can be called on 16-bit inputs. Only those that win at tiny budgets also read bytes."""
    sparse, inline_biases = kind[0].startswith("link"), kind[0] in ("weights", "links")
    adds = activation.startswith("adds")
    if bias_type != "" if wiring == "lone" else bias_type == "" and not inline_biases:
        return False
    if bias_type == "int8_t" and inline_biases and kind[1] != "int16_t":
        return False
    if wiring == "cascade" and not sparse:
        return False
    if head.endswith("bits") and activation not in ("", "step") and not adds:
        return reader == "call" and kind[0] == "link_words"
    if reader == "call":
        return True
    if bias_type == "int32_t" or kind[1] == "int16_t" or activation in ("tanh", "clamped_relu"):
        return False
    if head in ("argmax>>", "store", "store_bits") or (head == "bits" and not adds):
        return False
    if reader in ("x", "wide"):
        return wiring != "cascade" and (reader == "x" or head in ("sign", "argmax"))
    if reader == BYTE_ENCODERS[0]:
        return wiring == "cascade" and not adds
    if reader == BYTE_ENCODERS[3]:
        return wiring == "cascade" and adds
    return head != "value" and adds == (reader == BYTE_ENCODERS[2])


def general_program(head: str, number_type: str, random: Random) -> Program:
    width, outputs = count(random, 1, 50), 1 if head in ("sign", "value") else count(random, 2, 100)
    loop = General(head, width, count(random, 0, 30), outputs, number_type)
    return Program(Encoder(InputType.UINT8, "copy", {}, width), loop)


def encoder_program(
    input_type: InputType, kind: str, fields: dict[str, str], wide: bool, random: Random
) -> Program:
    low, high = input_type.scales
    scale = (
        random.randint(0 if "scale" in fields else low, high)
        if random.random() < 0.8
        else random.randint(0, 2)
    )
    limit, on = (
        random.choice([32767, 4096, random.randint(256, 32767)] if wide else [1, 127, 255, 100]) for _ in "lo"
    )
    width, centre_shift = count(random, 1, 119), count(random, 0, 20) if kind not in ("equal", "above") else 0
    encoder = Encoder(input_type, kind, fields, width, scale, centre_shift, limit, on)
    return Program(encoder, Loop("lone", Packing(8), "sign", "int16_t", True, "", "", width, 0, 1))


def encoder_makers() -> Iterator[Maker]:
    kinds = ("copy", "equal", "above", "shifted", "levels", "mixed")
    centres = ("uint8_t", "int8_t", "int16_t", "int32_t")
    for input_type, kind, centre, step, scaled, wide in itertools.product(
        InputType, kinds, centres, ("", "uint8_t", "uint16_t"), (False, True), (False, True)
    ):
        compares, bytes_in = kind in ("equal", "above"), input_type == InputType.UINT8
        if (
            (kind in ("copy", "shifted") and (wide or not bytes_in))
            or (compares and input_type == InputType.FLOAT)
            or (scaled and (compares or kind == "copy"))
            or (centre == "uint8_t" and not (compares and bytes_in))
            or (centre != "int32_t" and (step == "uint16_t" or kind == "copy"))
        ):
            continue
        wanted = {
            "centre": centre * (kind != "copy"),
            "step": step,
            "scale": "uint8_t" * scaled,
            "test": "uint8_t" * (kind == "mixed"),
        }
        fields = {name: c_type for name, c_type in wanted.items() if c_type}
        yield partial(encoder_program, input_type, kind, fields, wide)


def source(program: Program, name: str) -> str:
    """The program, called as in the definition of its size, with its tables declared only."""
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
    text = "\n".join(
        ["#include <stdint.h>", PORTABILITY, *(source(p, f"f{n}") for n, p in enumerate(programs))]
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*COMPILE.split(), "-o", "all.o"], input=text, text=True, cwd=folder, check=True)
        listing = subprocess.check_output(["arm-none-eabi-objdump", "-hr", "all.o"], text=True, cwd=folder)
    sizes: Counter[tuple[int, bool]] = Counter()  # by program, and by whether it is the caller's
    for number, name, size in re.findall(r"\.text\.f(\d+)_(\S+) +([0-9a-f]{8}) ", listing):
        sizes[int(number), name in ("caller", "predict", "encode")] += -(-int(size, 16) // 4) * 4
    for number, relocations in re.findall(r"RECORDS FOR \[\.text\.f(\d+)_\S+\n(.*?)\n\n", listing, re.DOTALL):
        sizes[int(number), False] += sum(
            HELPER_BYTES[helper] for helper in set(re.findall(r" (__\w+)", relocations))
        )
    found = []
    for number, program in enumerate(programs):
        outer, inner = sizes[number, True] - EMPTY_FUNCTION_BYTES, sizes[number, False]
        if not program.calls_network:
            found.append((program.variants[0], outer + inner))
        else:
            found += list(zip(program.variants, (outer, inner), strict=True))[
                program.loop.result_type == "void" :
            ]
    return found


def main() -> None:
    generals = [(head, "") for head in ("sign", "argmax", "bits", "store_bits")]
    generals += itertools.product(("value", "store"), ("int32_t", "int64_t"))
    makers = [*loop_makers(), *encoder_makers(), *(partial(general_program, *shape) for shape in generals)]
    random = Random(0)
    programs = [make(random) for make in makers for _ in range(SAMPLES)]
    table: dict[str, int] = {}
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(measure, [programs[i : i + BATCH] for i in range(0, len(programs), BATCH)]):
            for variant, size in found:
                table[variant] = max(size, table.get(variant, 0))
    path = Path(pydgann.export.__file__).with_name(CODE_BYTES_FILE)
    path.write_text(json.dumps(table, indent=0, sort_keys=True) + "\n")
    print(f"{len(table)} variants from {len(programs)} builds, written to {path}")


if __name__ == "__main__":
    main()
