"""What the core and exported headers need from a toolchain, and what they cost in a link."""

import re

import pytest
from support.exported import caller
from support.needs import need
from support.strategies import random_model
from support.targets import BARE_METAL, CORE, STRICT, TARGETS, board, build_c, call, run_c

import pydgann
from pydgann.core.encoding import InputType
from pydgann.core.network import Activation

CORE_FILES = sorted(CORE.glob("*.c"))


def symbols(target, *arguments):
    """The (type, name) pairs that nm lists."""
    return set(
        re.findall(r" ([A-Za-z]) (\S+)$", call([f"{board(target).prefix}nm", *arguments]), re.MULTILINE)
    )


@pytest.mark.parametrize("target", BARE_METAL)
def test_the_core_needs_no_libc_no_floating_point_and_no_ram_of_its_own(target, tmp_path):
    call([*board(target).compiler, "-ffreestanding", "-c", *CORE_FILES], tmp_path)
    found = symbols(target, *tmp_path.iterdir())
    outside = {name for kind, name in found if kind == "U" and not name.startswith("dgann_")}
    integer_helpers = {name for name in outside if re.fullmatch("__(?!.*(mem|[sd]f|aeabi_[fd])).*", name)}
    assert outside == integer_helpers
    assert {name for kind, name in found if kind in "bBCdDgGsS"} == set()
    assert not {"__do_copy_data", "__do_clear_bss"} & outside  # on AVR, constants would take RAM too


ENTRY_POINTS = {
    "dgann_distributed_init": {"distributed_fast"},
    "dgann_distributed_init_scores": {"distributed_scores"},
    "dgann_distributed_init_paper": {"distributed_paper", "paper_fitness"},
    "dgann_aggregation_init_fast": {"aggregation_fast"},
    "dgann_aggregation_init_paper": {"aggregation_paper"},
    "dgann_fit_step": {"descent", "descent_increment", "descent_rows"},
    "dgann_load": {"storage"},
}


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_what_is_not_called_takes_no_flash(entry, tmp_path):
    shared = ["dgann_distributed_step", "dgann_aggregation_ask", "dgann_aggregation_tell", "dgann_predict"]
    flags = [f"-Wl,--require-defined={name}" for name in (entry, *shared)] + [f"-Wl,-Map={tmp_path / 'map'}"]
    build_c("cortex-m0", "int main(void) { return 0; }", tmp_path, core=True, flags=flags)
    _, kept = (tmp_path / "map").read_text().split("Linker script and memory map")
    linked = set(re.findall(r"^ \.(?:text|rodata)\S*\s+0x\w+\s+0x\w+ .*/(\w+)\.o$", kept, re.MULTILINE))
    assert linked & set().union(*ENTRY_POINTS.values()) == ENTRY_POINTS[entry]


def test_the_core_builds_for_windows(tmp_path):
    need("x86_64-w64-mingw32-gcc")
    call(["x86_64-w64-mingw32-gcc", *STRICT, "-shared", *CORE_FILES, "-o", "dgann.dll"], tmp_path)
    assert (tmp_path / "dgann.dll").read_bytes().startswith(b"MZ")


def test_the_core_uses_nothing_that_msvc_lacks():
    need("clang")
    as_msvc = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", *STRICT, "-Wvla"]
    call([*as_msvc, "-fsyntax-only", *CORE_FILES])
    # Clang still accepts GNU's words in this mode, so look for them in the core's own lines.
    pieces = re.split(r'^# \d+ "(.*)".*$', call([*as_msvc, "-E", *CORE_FILES]), flags=re.MULTILINE)
    own = "".join(text for file, text in zip(pieces[1::2], pieces[2::2], strict=True) if str(CORE) in file)
    assert "dgann_predict" in own
    assert re.findall(r"\b__(?!restrict)\w+|\brestrict\b|\btypeof\b", own) == []


def test_a_trainable_header_and_the_core_include_from_cpp(tmp_path):
    need("g++")
    model = random_model(
        3, features="mixed", wiring="layered", head="classes", input_type=InputType.FLOAT, columns=3
    )
    (tmp_path / "m.cpp").write_text(model.to_c("m", trainable=True) + model.to_c("other", trainable=True))
    call(["g++", "-std=c++11", *STRICT[1:], f"-I{CORE}", "-fsyntax-only", tmp_path / "m.cpp"])


FORMS = [
    {"features": "raw", "wiring": "layered", "head": "classes", "activation": Activation.RELU},
    {"features": "levels", "wiring": "layered", "head": "numbers", "input_type": InputType.FLOAT},
    {"features": "levels", "wiring": "flat", "head": "classes", "input_type": InputType.INT16},
    {"features": "mixed", "wiring": "cascade", "head": "numbers", "input_type": InputType.INT32},
    {"features": "thresholds", "wiring": "layered", "head": "classes", "activation": Activation.STEP},
    {"features": "flags", "wiring": "cascade", "head": "bits", "activation": Activation.STEP},
    {"features": "categories", "wiring": "layered", "head": "classes", "activation": Activation.TANH},
    {"features": "mixed", "wiring": "wild", "head": "numbers"},
]


@pytest.mark.parametrize("first_seed", [0, 100, 200])
@pytest.mark.parametrize("target", TARGETS)
def test_several_headers_in_one_image_pass_their_self_tests(target, first_seed, tmp_path):
    headers = [random_model(first_seed + n, columns=9, **form).to_c(f"m{n}") for n, form in enumerate(FORMS)]
    for half in (range(4), range(4, 8)):
        tests = "".join(f"if (m{n}_self_test()) return {n + 1};" for n in half)
        run_c(target, "".join(headers[n] for n in half) + f"int main(void) {{ {tests} return 0; }}", tmp_path)
        if target == "avr":  # every table is in program memory
            empty = board(target).footprint(build_c(target, "int main(void) { return 0; }", tmp_path / ".."))
            assert board(target).footprint(tmp_path / "avr.elf")[1] == empty[1]


@pytest.mark.parametrize("input_type", ["uint8", "int16", "int32", "float"])
def test_a_no_multiply_model_links_for_rv32ec_with_no_helper(c_core, input_type, tmp_path):
    need("riscv64-unknown-elf-gcc")
    rows = [[i * 37 % 251, i * 101 % 241] for i in range(300)]
    labels = [(a > 125) + (b > 120) for a, b in rows]
    model = pydgann.fit(rows, labels, no_multiply=True, input_type=input_type, effort=1, progress=False)
    assert model.score(rows, labels) > 0.8
    (tmp_path / "m.c").write_text(model.to_c("m") + caller(model))
    compiler = ["riscv64-unknown-elf-gcc", "-march=rv32ec", "-mabi=ilp32e", "-Os", "-ffreestanding", *STRICT]
    call([*compiler, "-nostdlib", "-Wl,--entry=predict", "m.c", "-o", "m.elf"], tmp_path)  # and no libgcc
    assert ("T", "predict") in symbols("rv32", tmp_path / "m.elf")


def test_tables_stay_within_a_pointers_reach_on_an_avr_with_much_else_in_flash(tmp_path):
    need("avr-gcc")
    fonts = "".join(f"const char font{n}[30000] PROGMEM = {{1}};\n" for n in range(3))
    (tmp_path / "fonts.c").write_text(f"#include <avr/pgmspace.h>\n{fonts}")
    model = random_model(3, features="mixed", wiring="layered", head="classes", columns=3)
    (tmp_path / "m.c").write_text(model.to_c("m") + "int main(void) { return m_self_test(); }\n")
    call(["avr-gcc", "-Os", "-mmcu=atmega2560", *STRICT, "fonts.c", "m.c", "-o", "m.elf"], tmp_path)
    listed = re.findall(
        r"(\w+) \w (m_weights|m_features|m_test_\w+|font\d)$", call(["avr-nm", "m.elf"], tmp_path), re.M
    )
    addresses = {name: int(address, 16) for address, name in listed}
    assert max(addresses.values()) + 30000 > 2**16
    assert all(
        addresses[name] < addresses["font0"] for name in ("m_weights", "m_test_rows", "m_test_answers")
    )
