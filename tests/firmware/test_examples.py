"""The firmware examples, the benchmark and the C in the docs all run."""

import re
import sys
from pathlib import Path

import pytest
from support.parts import assembled
from support.targets import CORE, ROOT, board, call, need_arduino, reported, run_c

import pydgann
from pydgann.core.encoding import Encoding, Feature, InputType
from pydgann.core.network import Activation, Network, Unit
from pydgann.data.schema import Column, Numbers, Quantity, Schema


@pytest.fixture(autouse=True)
def scripts_import_the_package_under_test(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(pydgann.__file__).parent.parent))


def run_example(name):
    return call([sys.executable, ROOT / "examples" / "firmware" / "run.py", name])


def test_the_classifier_answers_from_its_reloaded_network():
    board("cortex-m0")
    assert re.findall(r"\d (\w+)$", run_example("classifier"), re.MULTILINE) == ["idle", "running", "worn"]


def test_the_controller_stops_the_cart_at_the_mark():
    board("cortex-m0")
    assert abs(reported(run_example("controller"))["from 3000, it stops at"]) < 200


def test_the_sketch_calibrates_its_curve(c_core):
    need_arduino()
    printed = run_example("arduino")
    factory, calibrated = map(int, re.findall(r"at 40 C: (.+)", printed))
    assert "calibrated and stored" in printed
    assert abs(calibrated - 400) < 10 < abs(factory - 400)


def test_the_benchmark_solves_its_tasks():
    board("cortex-m0")
    assert call([sys.executable, ROOT / "benchmarks" / "firmware.py", "--seeds", "3"]).count("3 of 3") == 4


@pytest.mark.parametrize("page", ["firmware.md", "c-api.md"])
def test_each_c_block_runs_on_an_atmega(page, tmp_path):
    (tmp_path / "curve.h").write_text(one_input_line().to_c("curve", trainable=True))
    blocks = re.findall(r"^```c\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    for block in blocks:
        run_c("avr", block, tmp_path, core=True)


def test_the_reference_names_every_public_function():
    public = (CORE / "dgann.h").read_text()
    declared = set(re.findall(r"^\w[\w ]* \**(dgann_\w+)\(", public, re.MULTILINE))
    assert "dgann_predict" in declared
    assert declared - set(re.findall(r"dgann_\w+", (ROOT / "docs" / "c-api.md").read_text())) == set()


def one_input_line():
    schema, encoding = Schema((Column("adc"),), InputType.INT16), Encoding(InputType.INT16, (Feature(0),))
    network = Network(1, (), (Unit((3,), 0, Activation.LINEAR),))
    return assembled(schema, encoding, network, Numbers((Quantity("degrees", 5),)))
