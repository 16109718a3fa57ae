"""Which of several results wins."""

from types import SimpleNamespace

from pydgann.data.schema import Classes
from pydgann.train.fit.family import Result
from pydgann.train.fit.selection import Selector
from pydgann.train.fit.tasks import Classification
from pydgann.train.fit.tuning import FOR_CLASSES

SELECTOR = Selector(Classification(Classes("y", (0, 1)), FOR_CLASSES), rows=1000, worst_error=1000)


def result(name, errors, size=200, loss=0.0, nonlinear=False, work=1):
    return Result(
        name, [SimpleNamespace(body=SimpleNamespace(work=work))], size, errors, None, loss, nonlinear
    )


def winner(*results):
    assert SELECTOR.best(results) == SELECTOR.best(results[::-1])
    return SELECTOR.best(results).description


def test_a_nonlinear_model_must_lead_by_more_than_chance():
    """With 100 errors, the standard error is 10."""
    assert winner(result("linear", 100), result("curved", 98, nonlinear=True)) == "linear"
    assert winner(result("linear", 100), result("curved", 90, nonlinear=True)) == "curved"


def test_of_two_faultless_models_the_faster_wins():
    assert winner(result("tree", 0, loss=None, work=4), result("linear", 0, work=60)) == "tree"


def test_a_much_slower_model_must_lead_by_a_little():
    assert winner(result("quick", 100, work=10), result("slow", 99, work=160)) == "quick"
    assert winner(result("quick", 100, work=10), result("slow", 95, work=160)) == "slow"


def test_the_loss_decides_between_nearly_equal_counts():
    assert winner(result("sure", 11, loss=20), result("lucky", 10, loss=60)) == "sure"


def test_a_result_with_no_loss_gains_nothing_by_that():
    assert winner(result("known", 10, loss=40), result("unknown", 12, loss=None)) == "known"
    assert winner(result("known", 10, loss=40), result("unknown", 7, loss=None)) == "unknown"


def test_with_no_budget_the_smallest_within_the_noise_wins():
    results = [result("best", 100, 900), result("as good", 105, 300), result("worse", 115, 100)]
    assert SELECTOR.smallest_as_good(results).description == "as good"
