"""`fit` calibrates: with curves, to within a largest error, and for several targets at once."""

import math
import pickle
import re
from random import Random

import numpy as np
import pandas as pd
import pytest
from support.exported import c_answers, python_answers
from support.strategies import hard_rows

import pydgann
from pydgann.bodies.curves import Curves, Sum
from pydgann.cli import main
from pydgann.core.pure.network import predict_rows
from pydgann.sklearn import TinyRegressor
from pydgann.train.fit.families.curves.inputs import smooth_logarithm
from pydgann.train.fit.families.curves.simplify import Polyline
from pydgann.train.fit.families.curves.smoothing import Spline

pytestmark = pytest.mark.usefixtures("c_core")

COUNTS = np.arange(100, 4000)[:, None]
CELSIUS = 1 / (1 / 298.15 + np.log(COUNTS[:, 0] / (4095 - COUNTS[:, 0])) / 3950) - 273.15


def largest_error(model, X, y):
    return abs(model.predict(X) - y).max()


@pytest.mark.parametrize("seed", range(20))
def test_a_simplified_polyline_stays_within_its_tolerance(seed):
    random = Random(seed)
    places = sorted(random.sample(range(-3000, 3000, 50), 30))
    heights = np.cumsum([random.gauss(0, 100) for _ in places])
    tolerance = random.uniform(2, 100)
    traced = Polyline(0, places, heights.tolist()).simplified(tolerance, 8, random.choice([1, 2]))
    inputs = list(range(places[0], places[-1] + 1))
    (outputs,) = predict_rows(
        Curves(1, (Sum((traced.curve,), traced.bias, 0),)).as_network(), [inputs], len(inputs)
    )
    assert not traced.strays
    assert abs(np.array(outputs) / 256 - np.interp(inputs, places, heights)).max() <= tolerance + 1e-6


def test_a_spline_passes_through_clean_rows_and_smooths_noisy_ones():
    places, random = list(range(0, 2000, 4)), Random(0)
    clean = [100 * math.sin(place / 300) for place in places]
    for noise, allowed in (0, 0.1), (10, 2.5):
        values = [value + random.gauss(0, noise) for value in clean]
        spline = Spline(places, range(len(places)), values, 64)
        spline.fit(values, 1.4)
        assert np.std(np.array(spline.values()) - clean) < allowed


def test_between_few_rows_a_spline_follows_a_parabola_and_keeps_a_corner():
    places = list(range(0, 1001, 100))
    for curve in (lambda x: x * x / 100, lambda x: 20 * abs(x - 500)):
        values = list(map(curve, places))
        spline = Spline(places, range(len(places)), values, 64)
        spline.fit(values, 0)
        assert max(abs(spline.at(x) - curve(x)) for x in range(1000)) < 2


def test_the_smooth_logarithm_is_one():
    levels = np.arange(2048, 8192)
    octaves, fractions = divmod(levels - 2048, 1024)
    smooth = np.array([smooth_logarithm(int(level)) - smooth_logarithm(2048) for level in levels])
    assert abs(smooth / (7 * 1024**3) - octaves - np.log2(1 + fractions / 1024)).max() < 0.005
    assert 0 < smooth_logarithm(2048) - smooth_logarithm(2047) == smooth_logarithm(1)


def test_a_line_is_small_and_exact_and_goes_on_beyond_its_rows():
    model = pydgann.fit(COUNTS, COUNTS[:, 0] * 0.0806 - 50)
    assert (model.hidden, model.flash_bytes <= 64) == (0, True)
    assert largest_error(model, 2 * COUNTS, COUNTS[:, 0] * 0.1612 - 50) < 0.1


def test_a_thermistor_takes_a_few_hundred_bytes_and_offers_all_that_a_model_does(tmp_path):
    model = pydgann.fit(COUNTS, CELSIUS, max_bytes=256)
    assert model.flash_bytes <= 256
    assert largest_error(model, COUNTS, CELSIUS) < 0.03
    assert "knots" in model.summary() and "relu" in model.describe().lower() and "<svg" in model.to_svg()
    assert "dgann" in model.to_c(trainable=True)
    assert (model.with_bytes(model.to_bytes()).predict(COUNTS) == model.predict(COUNTS)).all()
    assert pickle.loads(pickle.dumps(model)) == model
    rows = hard_rows(model, 64)
    assert c_answers([(model, rows)], tmp_path) == [python_answers(model, rows)]


def test_a_curve_over_decades_is_close_between_its_rows():
    celsius = np.arange(-40, 150.01, 0.1)
    ohms = 1e4 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))[:, None]
    assert largest_error(pydgann.fit(ohms[::10], celsius[::10], max_bytes=384), ohms, celsius) < 0.1


def test_a_sum_of_curves_takes_categories_and_missing_readings_and_drops_noise():
    random = np.random.default_rng(0)
    a, b, noise = random.uniform(0, 4, (3, 2000))
    probe = random.choice(["old", "new"], 2000)
    y = np.sin(3 * a) + np.sqrt(b + 0.1) + 0.5 * (probe == "new")
    a[::10], y[::10] = np.nan, (y - np.sin(3 * a) + 2)[::10]
    X = pd.DataFrame({"a": a, "b": b, "noise": noise, "probe": probe})
    model = pydgann.fit(X[:1500], y[:1500], max_bytes=600)
    assert isinstance(model.pipeline.body, Curves)
    assert set(model.used_columns) == {"a", "b", "probe"}
    assert np.quantile(abs(model.predict(X[1500:]) - y[1500:]), 0.99) < 0.01


def test_backends_and_threads_give_one_model():
    X, y = COUNTS[::130], CELSIUS[::130]
    models = [
        pydgann.fit(X, y, max_bytes=120, effort=1, backend=backend, jobs=jobs)
        for backend, jobs in (("c", 2), ("python", 1))
    ]
    assert isinstance(models[0].pipeline.body, Curves)
    assert models[0] == models[1]


def test_a_looser_largest_error_gives_a_smaller_model():
    X, y = COUNTS[::3], CELSIUS[::3]
    sizes = []
    for allowed in (1, 0.1):
        model = pydgann.fit(X, y, max_error=allowed, effort=1)
        assert 0.7 * allowed < largest_error(model, X, y) <= model.report.largest_error <= allowed
        sizes.append(model.flash_bytes)
    assert sizes[0] < sizes[1] < 200


def test_a_largest_error_out_of_reach_is_refused_with_one_that_is_not():
    X, y = COUNTS[::3], CELSIUS[::3]
    with pytest.raises(pydgann.InputError, match="in 128 bytes") as refusal:
        pydgann.fit(X, y, max_error=0.01, max_bytes=128, effort=1)
    reached = float(re.search(r"reached ([\d.]+),", str(refusal.value))[1])
    model = pydgann.fit(X, y, max_error=reached, max_bytes=128, effort=1)
    assert largest_error(model, X, y) <= reached and model.flash_bytes <= 128


def test_noise_is_not_learned_by_heart_to_meet_a_largest_error():
    X = COUNTS[::40]
    y = CELSIUS[::40] + np.random.default_rng(0).normal(0, 1, len(X))
    with pytest.raises(pydgann.InputError, match="the best reached"):
        pydgann.fit(X, y, max_error=0.1, effort=1)


@pytest.mark.parametrize(
    ("y", "allowed", "why"),
    [(CELSIUS > 25, 1, "holds classes"), (CELSIUS, 0, "above 0"), (CELSIUS, math.nan, "finite")],
)
def test_a_largest_error_that_means_nothing_is_refused(y, allowed, why):
    with pytest.raises(pydgann.InputError, match=why):
        pydgann.fit(COUNTS, y, max_error=allowed)


def two_targets(count):
    X = np.random.default_rng(0).uniform(0, 10, (count, 3)).round(3)
    return X, np.c_[1000 * X[:, 0] * X[:, 1], 0.001 * np.hypot(X[:, 1] - 5, X[:, 2] - 5)]


def test_each_of_several_targets_counts_by_its_own_spread(tmp_path):
    X, y = two_targets(1500)
    regressor = TinyRegressor(600, effort=1).fit(X[:1000], pd.DataFrame(y[:1000], columns=["power", "gap"]))
    model = regressor.model_
    assert model.answer.targets == ("power", "gap") and model.flash_bytes <= 600
    assert regressor.predict(X).shape == y.shape
    assert min(each.score for each in model.assess(X[1000:], y[1000:]).by_target) > 0.99
    rows = hard_rows(model, 32)
    assert c_answers([(model, rows)], tmp_path) == [python_answers(model, rows)]


def test_several_targets_must_be_numbers():
    X, y = two_targets(50)
    with pytest.raises(pydgann.InputError, match="must be numbers"):
        pydgann.fit(X, y > 1, task="classes")


def test_the_command_line_takes_several_targets_wherever_they_stand(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = np.c_[COUNTS * 0.00125, COUNTS, CELSIUS][::10]
    np.savetxt("log.csv", table, "%.6g", ",", header="volts,counts,celsius", comments="")
    np.savetxt("bare.csv", table, "%.6g", ",")
    targets = ["--target", "celsius", "--target", "volts"]
    fit = ["fit", "log.csv", *targets, "--max-error", "0.5", "--effort", "1", "--test", "log.csv"]
    assert not main([*fit, "-o", "m.json", "-o", "m.h"])
    assert len(re.findall(r"\n  volts +[01]\.\d+ ", capsys.readouterr().out)) == 2
    for command in (["show", "m.json"], ["score", "m.json", "log.csv"], ["score", "m.json", "bare.csv"]):
        assert not main(command)
        assert re.search(r"\n  celsius +(0\.99|1\.00)", capsys.readouterr().out)
    assert not main(["predict", "m.json", "log.csv"])
    answers = np.loadtxt(capsys.readouterr().out.splitlines(), delimiter=",")
    assert abs(answers - table[:, [2, 0]]).max() <= 0.501
    assert "M_SHIFT_VOLTS" in (tmp_path / "m.h").read_text()
