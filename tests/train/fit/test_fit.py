"""`pydgann.fit`, as its user sees it."""

import pickle
import re
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from random import Random

import pytest
from support.exported import multiplies
from support.tables import rings, waves

import pydgann

pytestmark = pytest.mark.usefixtures("c_core")


def test_classes_are_learned_and_the_held_out_score_is_honest():
    model = pydgann.fit(*rings(2000), max_bytes=512)
    on_new_rows = model.score(*rings(4000, seed=1))
    assert on_new_rows > 0.95
    assert model.report.score == pytest.approx(on_new_rows, abs=0.03)
    assert model.report.baseline < 0.6


def test_noise_gets_no_flattering_score():
    X, y = rings(600)
    Random(0).shuffle(y)
    report = pydgann.fit(X, y, max_bytes=1024).report
    assert report.score < report.baseline + 0.05


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e12, -3e12), (1, 5000)])
def test_numbers_come_back_in_the_users_unit(scale, offset):
    model = pydgann.fit(*waves(500, 0, scale, offset), max_bytes=400)
    X, y = waves(500, 1, scale, offset)
    errors = sorted(abs(given - wanted) for given, wanted in zip(model.predict(X), y, strict=True))
    assert model.score(X, y) > 0.995
    assert errors[250] / 3 < model.report.typical_error < model.report.largest_error < 0.5 * scale


def test_categories_and_empty_cells_are_learned():
    random = Random(0)
    X = [
        [random.choice("abcd"), random.choice([None, 1.5, 2.5, 9.0]), random.choice("xy")] for _ in range(600)
    ]
    y = [(a in "ab") != (c == "x") or b is None for a, b, c in X]
    assert pydgann.fit(X, y, max_bytes=512).predict(X) == y


@pytest.mark.parametrize("no_multiply", [False, True])
@pytest.mark.parametrize("input_type", ["uint8", "int16", "int32", "float"])
@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize(("seed", "budget"), [(29, 0), (1, 0), (2, 60), (3, 130), (4, 190), (5, 400)])
def test_the_budget_is_kept_or_the_error_names_one_that_works(seed, budget, task, input_type, no_multiply):
    random = Random(seed)
    columns, kinds = random.randint(1, 12), random.choice([2, 3, 9])
    X = [
        [random.randrange(random.choice([2, 256])) for _ in range(columns)]
        for _ in range(random.randint(20, 90))
    ]
    y = [index % kinds if index < kinds else sum(row[:2]) * kinds // 511 for index, row in enumerate(X)]
    options = {"seed": seed, "task": task, "input_type": input_type, "no_multiply": no_multiply, "effort": 1}
    try:
        model = pydgann.fit(X, y, max_bytes=budget, **options)
    except pydgann.InputError as error:
        needed = int(re.search(r"takes (\d+)", str(error))[1])
        assert needed > budget
        budget, model = needed, pydgann.fit(X, y, max_bytes=needed, **options)
    assert model.flash_bytes <= budget
    assert not (no_multiply and multiplies(model))


def test_bytes_with_a_small_range_lose_nothing_at_a_tight_budget():
    X, y = rings(1500)
    X = [[value >> 4 for value in row] for row in X]
    assert pydgann.fit(X, y, max_bytes=200, input_type="uint8").report.score > 0.88


def test_a_larger_budget_is_never_clearly_worse():
    new_rows = rings(4000, seed=1)
    scores = [
        pydgann.fit(*rings(1500), max_bytes=size).score(*new_rows) for size in (100, 200, 300, 600, 3000)
    ]
    assert all(score > max(scores[: i + 1]) - 0.015 for i, score in enumerate(scores))
    assert scores[-1] > scores[0] + 0.05


def test_with_no_budget_a_simple_rule_gets_a_small_model():
    X, _ = rings(800)
    y = [a > 100 for a, _, _ in X]
    model = pydgann.fit(X, y, input_type="uint8")
    assert model.flash_bytes < 80
    assert model.score(X, y) > 0.99


def test_a_tight_budget_shows_what_a_larger_one_would_buy():
    report = pydgann.fit(*rings(1500), max_bytes=150, input_type="uint8").report
    assert any(trial.flash_bytes > 150 and trial.score > report.score for trial in report.history)


@pytest.mark.parametrize("data", [rings(900), waves(900)], ids=["classes", "numbers"])
def test_without_multiplication_a_model_still_learns(data):
    model = pydgann.fit(*data, max_bytes=600, no_multiply=True)
    assert not multiplies(model)
    assert model.report.score > 0.85


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [1]], ["a", "b"]),
        ([[5, 5]] * 10, ["a"] * 7 + ["b"] * 3),
        ([[5, 5]] * 9, ["a"] * 5 + ["b", "b", "c", "c"]),
        ([[1.5]], [2.5]),
        ([[i % 7] for i in range(30)], [0.25] * 30),
    ],
    ids=["two rows", "constant", "constant, three classes", "one row", "constant target"],
)
def test_degenerate_tables_give_the_obvious_answer(X, y):
    assert pydgann.fit(X, y, task="numbers" if isinstance(y[0], float) else None).predict(X[:1]) == y[:1]


@pytest.mark.parametrize("effort", [1, 3])
@pytest.mark.parametrize("seed", range(5))
def test_a_table_too_small_to_validate_is_learned_and_gets_no_score(seed, effort):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    model = pydgann.fit(X, y, seed=seed, effort=effort)
    assert (model.predict(X), model.report.held_out, model.report.history) == (y, 0, ())


@pytest.mark.parametrize("data", [rings(45), waves(30)], ids=["classes", "numbers"])
def test_both_cores_give_one_model(data):
    in_c, in_python = (pydgann.fit(*data, max_bytes=190, effort=1, backend=name) for name in ("c", "python"))
    assert (in_c, in_c.report) == (in_python, in_python.report)


def test_threads_and_processes_give_one_model():
    alone = pydgann.fit(*rings(500), max_bytes=300, jobs=1)
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        for options in ({"jobs": 4}, {"executor": processes}):
            shared = pydgann.fit(*rings(500), max_bytes=300, **options)
            assert (shared, shared.report) == (alone, alone.report)
    assert pydgann.fit(*rings(500), max_bytes=300, seed=1) != alone
    assert pickle.loads(pickle.dumps(alone)) == alone


def test_a_dask_cluster_gives_the_same_model():
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        spread = pydgann.fit(*rings(500), max_bytes=300, executor=client.get_executor(pure=False))
    assert spread == pydgann.fit(*rings(500), max_bytes=300)


def test_a_callback_sees_progress_and_can_stop_the_search():
    seen = []
    whole = pydgann.fit(*rings(300), max_bytes=300, callback=lambda *step: seen.append(step))
    assert [done for done, _, _ in seen] == list(range(1, len(seen) + 1))
    assert seen[-1] == (len(seen), len(seen), whole)
    assert not whole.report.stopped_early

    stopped = pydgann.fit(*rings(300), max_bytes=300, jobs=1, callback=lambda *_: True)
    assert stopped.report.stopped_early
    assert len(stopped.report.history) < len(whole.report.history)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_best_model_so_far_and_stops_the_threads(jobs):
    def press(done, *_):
        if done == 2:
            raise KeyboardInterrupt

    X, y = rings(1000)
    threads = threading.active_count()
    with pytest.raises(pydgann.Interrupted) as caught:
        pydgann.fit(X, y, max_bytes=400, jobs=jobs, callback=press)
    assert caught.value.model.report.stopped_early
    assert caught.value.model.score(X, y) >= caught.value.model.report.baseline - 0.02
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    "options",
    [
        {"max_bytes": -1},
        {"effort": 0},
        {"seed": 2**32},
        {"jobs": 0},
        {"class_weight": "some"},
        {"executor": 2},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises((pydgann.InputError, pydgann.InputTypeError), match=next(iter(options))):
        pydgann.fit(*rings(20), **options)


def test_a_table_keeps_to_its_ram_budget():
    X, y = rings(600)
    roomy = pydgann.fit(X, y, max_bytes=400, effort=1)
    tight = pydgann.fit(X, y, max_bytes=400, max_ram=roomy.ram_bytes - 1, effort=1)
    assert tight.ram_bytes < roomy.ram_bytes and tight.score(X, y) > 0.8
    with pytest.raises(pydgann.InputError, match="5 bytes of RAM"):
        pydgann.fit(X, y, max_bytes=400, max_ram=5, effort=1)
