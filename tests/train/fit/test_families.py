"""Each family wins on some kind of table, so that `fit` would be worse without it."""

import math
from random import Random

import pytest
from support.tables import fitted, rings

import pydgann
from pydgann.train.fit.families import FAMILIES

pytestmark = pytest.mark.usefixtures("c_core")


def many_weak_columns(count, seed):
    random = Random(seed)
    X = [[random.randrange(-99, 100) for _ in range(30)] for _ in range(count)]
    return X, [sum(row[::2]) > sum(row[1::2]) for row in X]


def a_middling_count(count, seed):
    random = Random(seed)
    X = [[random.choice(["on", "off"]) for _ in range(10)] for _ in range(count)]
    return X, [4 <= row.count("on") <= 6 for row in X]


def checkerboard(count, seed):
    random = Random(seed)
    X = [[random.uniform(0, 3), random.uniform(0, 3)] for _ in range(count)]
    return X, [(int(a) + int(b)) % 2 for a, b in X]


def a_ripple(count, seed):
    random = Random(seed)
    X = [[random.randrange(4096)] for _ in range(count)]
    return X, [math.sin(reading / 60) for (reading,) in X]


WINS = {
    "piecewise linear": (a_ripple, {"max_bytes": 256}),
    "decision tree": (checkerboard, {"max_bytes": 200}),
    "linear": (many_weak_columns, {"max_bytes": 96}),
    "ReLU": (rings, {"max_bytes": 300}),
    "threshold units": (a_middling_count, {"max_bytes": 256, "no_multiply": True}),
}


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_without_a_family_some_table_is_learned_worse(family):
    table, settings = WINS[family.name]
    others = [other for other in FAMILIES if other is not family]
    with_it, without = (
        fitted(*table(1500, 0), some, **settings).score(*table(4000, 1)) for some in (FAMILIES, others)
    )
    assert with_it > 0.93
    assert 1 - without > 1.5 * (1 - with_it) + 0.01


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_family_offers_all_that_a_model_does(family, tmp_path):
    table, settings = WINS[family.name]
    X, y = table(1500, 0)
    model = fitted(X, y, FAMILIES, **settings)
    answers = model.predict(X)
    model.save(tmp_path / "m.json")
    assert pydgann.load(tmp_path / "m.json") == model
    assert all(name in model.describe() and name in model.to_svg() for name in model.used_columns)
    assert "m_learner_refine" in model.to_c("m", trainable=True)
    on_chip = model.with_bytes(model.to_bytes()).predict(X)
    assert sum(a != b for a, b in zip(on_chip, answers, strict=True)) <= 3  # finer scores may break a tie
    if model.answer.class_labels:
        scores = (own if isinstance(own, list) else [own] for own in model.decision_function(X))
        assert list(map(model.answer.decode_row, scores)) == answers
