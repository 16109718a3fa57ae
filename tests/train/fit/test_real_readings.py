"""At its defaults, `fit` is right on tables that behave as sensors do, and its scores hold on new rows."""

import math

import numpy as np
import pandas as pd
import pytest
from support.exported import c_answers, python_answers
from support.strategies import hard_rows
from support.targets import run_c

import pydgann

pytestmark = pytest.mark.usefixtures("c_core")


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.mark.parametrize(("share", "wild"), [(0.005, 65535), (0.02, 3.3e35), (0.03, -4e6)])
def test_wild_cells_do_not_erase_a_column(random, share, wild):
    x = random.normal(50, 3, (2400, 2)).round(2)
    y = x[:, 0] + x[:, 1] > 101
    spoiled = random.choice(400, round(400 * share), replace=False)
    x[spoiled, 0] = wild * random.uniform(1, 1.5, len(spoiled))
    assert pydgann.fit(x[:400], y[:400], max_bytes=400).score(x[400:], y[400:]) > 0.96


def test_a_boundary_across_decades_is_learned(random):
    powers = random.uniform(-3, 4, (4000, 2))
    x, y = 10**powers, powers[:, 0] > powers[:, 1] + 0.5
    model = pydgann.fit(x[:1000], y[:1000], max_bytes=400)
    assert model.score(x[1000:], y[1000:]) > 0.985
    assert "slog(x0" in model.describe()


@pytest.mark.parametrize("whole", [False, True])
def test_the_range_that_training_saw_works(random, whole):
    x = random.normal(0, 10, (3000, 2))
    x[random.choice(3000, 15), 1] = random.uniform(-2000, -300, 15)
    x = x.round() if whole else x
    assert pydgann.fit(x, x[:, 0] - 2 * x[:, 1], max_bytes=400).predict([[10, -900]])[0] == pytest.approx(
        1810, rel=0.02
    )


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("bits", [16, 32])
def test_a_saturated_sensor_counts_as_the_low_end(random, bits, has_gaps, tmp_path):
    size, lowest = 2 ** (bits - 2) - 1, -(2 ** (bits - 1))
    x = random.integers(-size, size, (600, 1)).astype(float)
    y = abs(x[:, 0]) > size / 2
    x[: 20 * has_gaps], y[: 20 * has_gaps] = np.nan, False
    model = pydgann.fit(x, y, max_bytes=300)
    assert model.predict([[lowest], [lowest + 1], [None], [0]]) == [True, True, False, False]
    gap = "x = M_MISSING; if (m_predict(&x)) return 1;" if has_gaps else ""
    main = f"int main(void) {{ m_input_t x = INT{bits}_MIN; if (!m_predict(&x)) return 1; {gap} return 0; }}"
    assert run_c("host", model.to_c("m") + main, tmp_path) == ""


def test_a_version_1_model_still_takes_the_lowest_integer_as_missing():
    from support.sample_models import larger

    assert larger().predict([[-32768, -5], [None, -5], [-32767, -5]]) == ["a", "a", "b"]
    assert '"version": 1' in larger().to_json()


def test_every_category_counts(random):
    part = random.integers(0, 150, 4000)
    x, y = [[f"p{n}"] for n in part], random.integers(0, 3, 150)[part]
    assert pydgann.fit(x, y).score(x, y) == 1


def test_a_column_that_varies_beyond_a_floats_digits_is_refused(random):
    with pytest.raises(pydgann.InputError, match=r"'x1'.*Subtract a constant"):
        pydgann.fit(np.c_[random.normal(size=99), random.normal(4e9, 30, 99).round()], np.arange(99) % 2)


@pytest.mark.parametrize(
    ("code", "options", "digits"), [(-127, {}, 2), (65535, {}, 0), (85, {"missing": 85}, 1)]
)
def test_an_error_code_in_an_input_does_no_harm(random, code, options, digits, tmp_path):
    x = random.uniform(20, 84, (2600, 2)).round(digits)
    y = x[:, 0] - 0.5 * x[:, 1] + random.normal(0, 0.1, len(x))
    x[random.choice(600, 60), 0] = code
    model = pydgann.fit(x[:600], y[:600], max_bytes=512, **options)
    assert np.median(abs(model.predict(x[600:]) - y[600:])) < 0.15
    assert (
        model.predict([[code, 50]]) == model.predict([[None, 50], [1, 1]])[:1] == [pytest.approx(27, abs=8)]
    )
    rows = hard_rows(model, 100)
    assert c_answers([(model, rows)], tmp_path) == [python_answers(model, rows)]
    model.save(tmp_path / "m.json")
    assert pydgann.load(tmp_path / "m.json") == model


def test_a_code_that_marks_a_class_is_still_learned(random):
    x = random.uniform(15, 30, (500, 2)).round(2)
    x[:50, 1] = -127
    x = random.permutation(x)
    y = np.where(x[:, 1] == -127, "unplugged", np.where(x[:, 0] > 22, "warm", "cool"))
    assert pydgann.fit(x, y, max_bytes=400).score(x, y) > 0.99


def test_an_engine_that_is_off_is_no_error_code(random):
    x = np.c_[random.integers(1400, 1500, 300) * (random.random(300) < 0.8), random.normal(size=300)]
    assert pydgann.fit(x, x[:, 0] / 10 + x[:, 1], max_bytes=400).encoding.error_codes == ()


def test_an_error_code_in_the_target_is_asked_about(random):
    x = random.uniform(0, 10, (900, 2))
    y = 2 * x[:, 0] + x[:, 1]
    spoiled = np.where(random.random(900) < 0.05, -200, y)
    with pytest.raises(pydgann.InputError, match=r"-200.*--missing -200"):
        pydgann.fit(x, spoiled)
    model = pydgann.fit(x, spoiled, missing=-200, max_bytes=300)
    assert model.score(x, y) > 0.999
    assert model.report.rows == sum(spoiled > -200)
    assert pydgann.fit(x, spoiled, keep="y", max_bytes=300).report.rows == 900


@pytest.mark.filterwarnings("ignore:.*always giv")
@pytest.mark.parametrize("order", ["pasted", "shuffled"])
def test_copies_of_rows_do_not_flatter(random, order):
    x, y = random.normal(size=(120, 4)).round(2), random.integers(0, 2, 120)
    rows = np.tile(np.arange(120), 4)
    rows = random.permutation(rows) if order == "shuffled" else rows
    assert pydgann.fit(x[rows], y[rows], max_bytes=1024).report.score < 0.66


@pytest.mark.filterwarnings("ignore:.*always giv")
def test_sensors_that_only_drift_do_not_flatter(random):
    walks = (np.cumsum(random.normal(size=(1200, 4)), 0) for _ in range(4))
    assert (
        np.mean([pydgann.fit(x, np.arange(1200) // 200 % 2, max_bytes=400).report.score for x in walks]) < 0.7
    )


def test_one_burst_of_each_class_gets_no_score_but_a_sorted_table_does(random):
    y = np.arange(600) // 300
    report = pydgann.fit(np.cumsum(random.normal(size=(600, 4)), 0), y, max_bytes=300).report
    assert report.held_out == 0 and math.isnan(report.score)
    assert "Record each class several times" in report.notes[-1]
    assert pydgann.fit(random.normal(4 * y[:, None], 1, (600, 4)), y, max_bytes=300).report.score > 0.99


def test_a_log_is_also_scored_on_its_latest_rows(random):
    """The sensor's offset jumps near the end, which only a look at the latest rows shows in full."""
    y = np.arange(2000) // 50 % 2
    x = np.c_[
        y + random.normal(0, 0.1, 2000) + (np.arange(2000) >= 1600), np.cumsum(random.normal(size=2000))
    ]
    model = pydgann.fit(x, y, max_bytes=300)
    assert model.report.latest.rows == 400
    assert model.report.latest.score < 0.7 < model.report.score
    assert "on the last 400 rows" in model.summary()
    assert (
        pydgann.fit(*(part[random.permutation(2000)] for part in (x, y)), max_bytes=300).report.latest is None
    )


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_largest_error_is_the_delivered_models(random, shuffled):
    x = np.arange(1, 2000)
    x = random.permutation(x) if shuffled else x
    model = pydgann.fit(x[:, None], np.sqrt(x), max_bytes=300)
    assert model.report.largest_error == pytest.approx(abs(model.predict(x[:, None]) - np.sqrt(x)).max())


def test_a_table_too_small_to_validate_has_no_score():
    assert math.isnan(pydgann.fit([[0], [1], [2], [3]], list("aabb")).report.score)


def test_a_useless_model_says_so():
    with pytest.warns(UserWarning, match="reads no column"):
        model = pydgann.fit([[5]] * 40, list("ab") * 20)
    assert "reads no column" in model.summary()


def log_with(random, **columns):
    return pd.DataFrame({**columns, "load": random.normal(size=400)})


@pytest.mark.parametrize(
    "clock", [np.arange(1, 401), np.arange(400) % 130 * 20 + 3], ids=["counts", "restarts"]
)
def test_a_counter_under_any_name_is_left_out_where_the_result_does_not_hang_on_it(random, clock):
    x = log_with(random, lfd=clock)
    model = pydgann.fit(x, x.load > 0, max_bytes=256)
    assert model == pydgann.fit(x, x.load > 0, max_bytes=256, ignore="lfd")
    assert "'lfd' behaves as a counter" in model.report.notes[0]


@pytest.mark.parametrize("weight", [1, 0.001], ids=["most of the answer", "a hundredth"])
def test_a_rising_column_that_decides_the_result_is_asked_about(random, weight):
    x = log_with(random, dose=np.arange(400))
    y = x.load + weight * x.dose
    with pytest.raises(pydgann.InputError, match=r"'dose'.*--keep.*--ignore"):
        pydgann.fit(x, y, max_bytes=256)
    assert pydgann.fit(x, y, max_bytes=256, keep="dose").report.score > 0.999
    with pytest.warns(UserWarning, match="'x0'"):
        assert pydgann.fit(x.to_numpy(), y, max_bytes=256).report.score > 0.999


def test_a_designed_grid_keeps_its_columns_whatever_their_names():
    x = pd.DataFrame([(t, n) for t in range(1, 21) for n in range(20)], columns=["time", "sample"])
    assert pydgann.fit(x, x.time * x["sample"] / 7, max_bytes=400).report.score > 0.99


@pytest.mark.parametrize("budget", [100, 200, 600])
def test_an_empty_cell_counts_as_the_median_though_training_saw_none(random, budget):
    x = random.integers(0, 1000, (500, 3)) + np.array([0, 200, 400])
    model, medians = pydgann.fit(x, x.sum(1) > 2100, max_bytes=budget), np.sort(x, 0)[249]
    gappy, filled = (np.c_[x[:, :2], np.full(500, value)] for value in (np.nan, medians[2]))
    assert (model.predict(gappy) == model.predict(filled)).all()
    assert "M_MISSING" not in model.to_c("m")


@pytest.mark.parametrize("options", [{"keep": 0}, {"missing": ()}])
def test_the_user_can_say_that_a_value_is_no_error_code(random, options):
    x = np.where(random.random(300) < 0.1, 255, random.integers(10, 40, 300))[:, None]
    assert pydgann.fit(x, x[:, 0] > 20, max_bytes=300).encoding.error_codes
    assert not pydgann.fit(x, x[:, 0] > 20, max_bytes=300, **options).encoding.error_codes
