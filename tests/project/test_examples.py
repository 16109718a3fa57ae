import runpy
from pathlib import Path

import matplotlib
import pytest
from support.targets import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(c_core, tmp_path, monkeypatch):
    """Runs an example in an empty folder, checks that it drew its figure, and returns its variables."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(name):
        variables = runpy.run_path(EXAMPLES / f"{name}.py")
        assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return variables

    return run


def test_the_sine_is_learned(run):
    assert run("sine")["model"].predict([[0.25], [0.5]]) == pytest.approx([1, 0], abs=0.05)


def test_the_plant_is_identified(run):
    assert run("plant")["model"].predict([[0.5]]) == pytest.approx([0.6 - 0.3 + 0.1], abs=0.05)


def test_the_poles_stay_up(run):
    assert len(run("pole_balancing")["states"]) == 1000
    assert "controller_predict" in Path("controller.h").read_text()


def test_the_thermistor_is_calibrated_within_its_largest_error(run):
    variables = run("calibration")
    assert variables["model"].flash_bytes <= 160
    assert max(map(abs, variables["errors"])) < 0.6
    assert "thermistor_predict" in Path("thermistor.h").read_text()


def test_spells_are_picked_out_of_a_stream(c_core, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = runpy.run_path(EXAMPLES / "spotting.py")
    assert variables["right"] >= 42 and variables["missed"] <= 4
    assert variables["false_reports"] / variables["hours"] < 30
    assert "int spotter_push" in Path("spotter.h").read_text()
