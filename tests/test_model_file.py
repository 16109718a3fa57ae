"""A saved model comes back the same, and any other file is refused or still safe to run."""

import contextlib
import errno
import json
import os
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.parts import assembled
from support.sample_models import larger, largest

from pydgann import InputError
from pydgann.core.encoding import Encoding, Feature, InputType
from pydgann.core.network import Activation, Network, Unit
from pydgann.data.schema import Bits, Classes, Column, Numbers, Quantity, Schema
from pydgann.model import load

SAMPLES = Path(__file__).parent / "samples"
# These files and their answers are never to be changed: every later release must open them.
VERSION_1 = {
    "classes": (
        [[21.5, "idle"], [None, "full"], [90.0, "full"], [-40.0, "new"]],
        ["ok", "worn", "défaut", "ok"],
    ),
    "numbers": ([[0, 0], [3, 4], [-9, None]], [1.0, 4.5, -3.5]),
    "bits": ([[0, 0], [0, 1], [1, 1]], [[False, False], [False, True], [True, True]]),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("model") / "m.json"


@st.composite
def models(draw):
    def several(values, count):
        return tuple(draw(st.lists(values, min_size=count, max_size=count, unique=True)))

    def unit(sources, activations=Activation):
        weights = tuple(draw(st.lists(st.integers(-(2**15), 2**15 - 1), min_size=sources, max_size=sources)))
        return Unit(weights, draw(st.integers(-(2**31), 2**31 - 1)), draw(st.sampled_from(activations)))

    input_type, (width, inputs, hidden, outputs) = (
        draw(st.sampled_from(InputType)),
        several(st.integers(1, 5), 4),
    )
    categories = st.none() | st.lists(st.text(), unique=True, max_size=3).map(tuple)
    columns = tuple(Column(name, draw(categories)) for name in several(st.text(), width))
    feature = st.builds(
        Feature, st.integers(0, width - 1), st.integers(-9, 9), st.integers(-99, 99), st.integers(0, 15)
    )
    network = Network(
        inputs,
        tuple(unit(inputs + i) for i in range(hidden)),
        tuple(unit(inputs + hidden, [Activation.STEP, Activation.SIGN]) for _ in range(outputs)),
    )
    labels = st.text() | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)
    answers = [
        Classes(draw(st.text()), several(labels, max(outputs, 2))),
        Numbers(several(st.builds(Quantity, st.text(), st.integers(-30, 30)), outputs), flat=False),
        Bits(several(st.text(), outputs), (-1, 1)),
    ]
    encoding = Encoding(input_type, several(feature, inputs))
    return assembled(Schema(columns, input_type), encoding, network, draw(st.sampled_from(answers)))


@given(models())
def test_a_saved_model_comes_back_the_same(path, model):
    model.save(path)
    assert load(path) == model
    assert repr(load(path).answer) == repr(model.answer)  # 1, 1.0 and True are equal, but not the same label


@pytest.mark.parametrize("kind", VERSION_1)
def test_version_1_still_opens(backend, kind):
    rows, answers = VERSION_1[kind]
    assert load(SAMPLES / f"{kind}_v1.json", backend=backend).predict(rows) == answers


def test_the_report_is_kept(path):
    sample = load(SAMPLES / "classes_v1.json")
    sample.save(path)
    assert load(path).report == sample.report
    assert sample.report.confusion[1] == (0, 14, 1)


def places(node):
    """Every (container, key) in a JSON document."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    3,
    40,
    2**15,
    2**31,
    -(2**40),
    10**400,
    0.5,
    1e999,
    "",
    "\ud800",
    "relu",
    "bits",
]


@settings(max_examples=300)
@given(st.sampled_from(sorted(VERSION_1)), st.randoms(use_true_random=True))
def test_a_changed_file_gives_a_working_model_or_a_clear_error(path, kind, rng):
    document = json.loads((SAMPLES / f"{kind}_v1.json").read_bytes())
    node, key = rng.choice(list(places(document)))
    node[key] = rng.choice([*ODD_VALUES, [], {}, [node[key]]])
    if rng.random() < 0.15:
        del node[key]
    path.write_text(json.dumps(document))
    with contextlib.suppress(InputError):
        model = load(path)
        assert len(model.predict(VERSION_1[kind][0])) == len(VERSION_1[kind][0])
        assert all([repr(model), model.summary(), model.describe(), model.to_c(), model.to_svg()])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "version 3.*Upgrade"),
        ("pydgann model", "other", "not a pydgann model"),
        ('"report": null\n}', "", "damaged"),
        ('"column": 1', '"column": 2', "reads no column"),
        ('"inputs": 2', '"inputs": 3', "the network's inputs"),
        ("[1, 0]", "[1, 0, 5]", "does not come before"),
        ("[1, 0]", "[1, 40000]", "a weight"),
        ("[1, 0]", "[1, 0.5]", "weights cannot be 0.5"),
        (', "ten"', "", "labels do not match"),
        ('"ten"', '"a"', "labels repeat"),
        ('"limit"', '"limits"', "unknown field"),
        ('"bias": 10, ', "", "lacks 'bias'"),
        ("{", "[" * 10_000, "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_refused_with_the_cause(path, old, new, cause):
    path.write_text(largest().to_json().replace(old, new))
    with pytest.raises(InputError, match=cause):
        load(path)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    larger().save(tmp_path / "m.json")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*m\.json"):
        largest().save(tmp_path / "m.json")
    assert list(tmp_path.iterdir()) == [tmp_path / "m.json"]
    assert load(tmp_path / "m.json") == larger()


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_saving_keeps_a_link_and_permissions(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(mode=0o600)
    link.symlink_to(real)
    larger().save(link)
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode), load(real)) == (True, 0o600, larger())
