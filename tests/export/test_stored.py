"""Stored networks: C and Python agree on the bytes, and refuse the same bad ones."""

import shutil
import zlib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.targets import CORE, ROOT, TARGETS, call, need_sanitizers, reported, run_c

from pydgann import InputError, InputTypeError
from pydgann.core.network import Activation, Network, Unit
from pydgann.export.stored import pack_network, unpack_network

SAMPLE_PATH = ROOT / "tests" / "samples" / "network_version_1.bin"
SAMPLE_HASH = 0xC0DEFACE
SAMPLE = Network(
    inputs=2,
    hidden=(
        Unit((32767, -32768), -(2**31), Activation.TANH, shift=30),
        Unit((-2, 0), 2**31 - 1, Activation.RELU, first=1, shift=7),
    ),
    outputs=(Unit((258, -259, 3), -70000, Activation.LINEAR, first=1, shift=10),),
)
UNTRAINED = Network(2, (Unit((1, 2), 3, Activation.STEP),) * 2, (Unit((4, 5, 6), 7, Activation.STEP),))


class Device:
    """Firmware that holds UNTRAINED, and loads over it."""

    def __init__(self):
        from pydgann.core.native import ffi, lib, network

        self.ffi, self.lib, self.read_network = ffi, lib, network.read_network
        self.arena = ffi.new("uint8_t[]", 512)
        self.pointer = ffi.new("dgann_network *", (2, 2, 1))
        assert self.load(pack_network(UNTRAINED, SAMPLE_HASH)) == lib.DGANN_OK

    def load(self, data, arena_size=512):
        source = self.ffi.from_buffer("uint8_t[]", data)
        arguments = (self.arena, arena_size, source, len(data), self.ffi.NULL, SAMPLE_HASH)
        return self.lib.dgann_load(self.pointer, *arguments)

    @property
    def network(self):
        return self.read_network(self.pointer)


@pytest.fixture
def device(c_core):
    return Device()


def signed(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4, "little")


def test_python_still_reads_and_writes_version_1():
    assert unpack_network(SAMPLE_PATH.read_bytes(), SAMPLE_HASH) == SAMPLE
    assert pack_network(SAMPLE, SAMPLE_HASH) == SAMPLE_PATH.read_bytes()


ROUND_TRIP = """
#include "board.h"
#include "dgann.h"
static const uint8_t sample[] = {SAMPLE};
static uint8_t arena[1 + DGANN_NETWORK_SIZE(3, 7)], copy[DGANN_STORED_SIZE(3, 7)];
static dgann_network network = {2, 2, 1, NULL, NULL};
int main(void)
{
    if (dgann_load(&network, arena + 1, sizeof arena - 1, sample, sizeof sample, NULL, HASH)) return 1;
    if (dgann_save(copy, sizeof copy - 1, NULL, &network, HASH) != DGANN_ERR_ARENA || copy[0]) return 2;
    if (dgann_save(copy, sizeof copy, NULL, &network, HASH)) return 3;
    for (size_t i = 0; i < sizeof sample; i++)
        if (copy[i] != sample[i]) return 4;
    board_report("bias", network.units[2].bias);
    board_report("weight", network.weights[5]);
    return sizeof copy != sizeof sample;
}
"""


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_still_reads_and_writes_version_1(target, tmp_path):
    flags = [f"-DSAMPLE={','.join(map(str, SAMPLE_PATH.read_bytes()))}", f"-DHASH={SAMPLE_HASH}ul"]
    printed = run_c(target, ROUND_TRIP, tmp_path, core=True, flags=flags)
    assert reported(printed) == {"bias": -70000, "weight": -259}


def bad_copies():
    good, old = pack_network(SAMPLE, SAMPLE_HASH), pack_network(UNTRAINED, SAMPLE_HASH)
    for cut in range(len(good)):
        yield good[:cut]
        yield good[:cut] + b"\xff" * (len(good) - cut)  # torn, in erased memory
        if good[:cut] != old[:cut]:
            yield good[:cut] + old[cut:]  # torn, over an earlier copy
        for bit in range(8):
            yield good[:cut] + bytes([good[cut] ^ 1 << bit]) + good[cut + 1 :]
    yield signed(good[:3] + b"\x02" + good[4:-4])  # a later version


def test_a_torn_or_damaged_copy_is_refused_and_changes_nothing(device):
    for data in bad_copies():
        assert device.load(data) == device.lib.DGANN_ERR_DAMAGED
        assert device.network == UNTRAINED
        with pytest.raises(InputError, match="damaged"):
            unpack_network(data, SAMPLE_HASH)


def test_a_sound_copy_that_does_not_suit_is_refused_and_changes_nothing(device):
    lib = device.lib
    assert device.load(pack_network(SAMPLE, SAMPLE_HASH + 1)) == lib.DGANN_ERR_ENCODING
    assert device.load(pack_network(replace(SAMPLE, inputs=3), SAMPLE_HASH)) == lib.DGANN_ERR_CONFIG
    assert device.load(pack_network(SAMPLE, SAMPLE_HASH), arena_size=49) == lib.DGANN_ERR_ARENA
    assert device.network == UNTRAINED
    with pytest.raises(InputError, match="another encoding"):
        unpack_network(pack_network(SAMPLE, 1), 2)
    with pytest.raises(InputTypeError, match="must be bytes"):
        unpack_network("network.bin")


def test_bytes_after_a_copy_are_ignored(device):
    dump = pack_network(SAMPLE, SAMPLE_HASH).ljust(1024, b"\xff")
    assert device.load(dump) == device.lib.DGANN_OK
    assert device.network == unpack_network(bytearray(dump), SAMPLE_HASH) == SAMPLE


@given(st.dictionaries(st.integers(14, 61), st.integers(0, 7) | st.integers(0, 255), max_size=2))
def test_c_and_python_judge_forged_copies_alike(c_core, edits):
    body = bytearray(pack_network(SAMPLE, SAMPLE_HASH)[:-4])
    for position, byte in edits.items():
        body[position] = byte
    try:
        expected = (True, unpack_network(signed(body), SAMPLE_HASH))
    except InputError:
        expected = (False, UNTRAINED)
    device = Device()
    assert (device.load(signed(body)) == device.lib.DGANN_OK, device.network) == expected


def test_a_short_seeded_fuzz_finds_nothing(tmp_path):
    need_sanitizers("clang")
    files = [
        ROOT / "tests" / "support" / "c" / "fuzz_load.c",
        CORE / "storage.c",
        CORE / "network.c",
        CORE / "kernels.c",
    ]
    sanitizers = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    call(["clang", "-g", *sanitizers, f"-I{CORE}", *files, "-o", "fuzz"], tmp_path)
    (tmp_path / "corpus").mkdir()
    shutil.copy(SAMPLE_PATH, tmp_path / "corpus")
    assert "Done 30000 runs" in call(["./fuzz", "-seed=1", "-runs=30000", "-max_len=256", "corpus"], tmp_path)
