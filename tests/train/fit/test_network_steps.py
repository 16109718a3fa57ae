"""Each step that takes a linear or ReLU network into a budget."""

from itertools import chain
from random import Random

import pytest
from support.tables import CONTEXT, all_rows, rings, waves

from pydgann.core.descent import MARGIN, MAX_MASS
from pydgann.core.network import WEIGHT_SHIFT, evaluator
from pydgann.data.training import build_dataset
from pydgann.pipeline import Pipeline
from pydgann.train.features import Features
from pydgann.train.fit.basis import scaled_basis
from pydgann.train.fit.families.network.compression import Compressor
from pydgann.train.fit.families.network.deploy import deploy
from pydgann.train.fit.families.network.layers import Layers, Neuron
from pydgann.train.fit.families.network.path import RegularisationPath
from pydgann.train.fit.families.network.pruning import table_bytes, without_connections, without_sources
from pydgann.train.fit.families.network.quantisation import partly_quantised, with_grids
from pydgann.train.fit.families.network.recipe import Recipe
from pydgann.train.fit.families.network.trainer import Trainer
from pydgann.train.fit.tuning import FOR_CLASSES

pytestmark = pytest.mark.usefixtures("c_core")


def basis_of(dataset):
    return scaled_basis(Features(dataset).scaled())


def trained(data, hidden, input_type=None, **retuned):
    dataset = build_dataset(*data, input_type=input_type)
    basis, rows = basis_of(dataset), all_rows(dataset, **retuned)
    trainer = Trainer(rows, basis, CONTEXT)
    layers = trainer.train(trainer.random(Layers.blank(basis.count, hidden, rows.task.outputs)), 40, l2=0.3)
    return basis, trainer, layers


def on_grids(layers, bits, task):
    layers = with_grids(layers, bits, exact=task.needs_exact_scale)
    return layers.with_neurons([partly_quantised(neuron, 1) for neuron in layers.neurons])


@pytest.mark.parametrize("hidden", [0, 6])
@pytest.mark.parametrize(
    ("data", "input_type"), [(rings(400), "int16"), (rings(400), "uint8"), (waves(400), None)], ids=range(3)
)
def test_a_deployed_network_answers_as_the_trained_one_does(data, input_type, hidden):
    basis, trainer, layers = trained(data, hidden, input_type)
    rows, task = trainer.rows, trainer.rows.task
    layers = on_grids(layers, 6, task)
    wanted = rows.answers(Pipeline(basis.training, layers.network(), task.answer))
    given = rows.answers(deploy(layers, basis, task, narrow=False))
    assert task.error(wanted, given) <= 0.01 * task.worst_error(rows.truth)


@pytest.mark.parametrize("bits", [2, 3, 5, 8])
def test_quantised_weights_lie_on_their_grid(bits):
    _, trainer, layers = trained(rings(400), 6)
    layers = trainer.train(on_grids(layers, bits, trainer.rows.task), 3, l2=0.3)
    for neuron in layers.neurons:
        assert neuron.weights == [steps * neuron.step for steps in neuron.quantised()]
    steps = list(chain(*(neuron.quantised() for neuron in layers.neurons)))
    assert -(2 ** (bits - 1)) <= min(steps) < 0 < max(steps) < 2 ** (bits - 1)


def test_the_weights_that_matter_most_are_quantised_first():
    neuron = Neuron([100, 330, 210], 0, [1] * 3, [0] * 3, [1, 1, 9], step=64, top=8)
    assert partly_quantised(neuron, 0.5).weights == [100, 320, 192]


def test_clipping_one_large_weight_keeps_many_small_ones():
    weights = [1000, *[130, -130, 260, -260] * 20]
    layers = Layers(list(range(81)), [], [Neuron(weights, 0, [1] * 81, [0] * 81, [1] * 81)])
    whole, clipped = (with_grids(layers, 3, exact=False, clipping=c) for c in ((1,), FOR_CLASSES.clipping))
    assert whole.outputs[0].quantised()[1:5] == [0, 0, 1, -1]
    assert clipped.outputs[0].quantised()[1:5] == [1, -1, 2, -2]


def test_pruning_drops_the_column_of_noise_first():
    _, _, layers = trained(rings(800), 6)
    assert without_sources(layers, 1, 6, 3, unit_discount=1).inputs == [0, 1]
    sparser = without_connections(layers, 12, 3)
    assert sparser.connections <= layers.connections - 12
    assert table_bytes(sparser, None, 3) < table_bytes(layers, None, 3)
    assert sparser.inputs == [0, 1]


def test_pruning_keeps_the_last_hidden_unit_while_an_input_can_go():
    _, _, layers = trained(rings(400), 1)
    pruned = without_sources(layers, 1, 6, 3, unit_discount=10**12)
    assert (len(pruned.inputs), len(pruned.hidden)) == (2, 1)


def test_a_wide_linear_network_trains_past_the_cores_limit_on_mass():
    random = Random(0)
    X = [[random.randrange(-99, 100) for _ in range(600)] for _ in range(2000)]
    basis, trainer, layers = trained((X, [sum(row) > 0 for row in X]), 0)
    for _ in range(2):
        layers = trainer.train(layers, 10, l2=0.3)
    assert sum(map(abs, layers.outputs[0].weights)) << WEIGHT_SHIFT - layers.shift > MAX_MASS
    rows, layers = trainer.rows, on_grids(layers, 6, trainer.rows.task)
    wanted = Pipeline(basis.training, layers.network(), rows.task.answer)
    given = deploy(layers, basis, rows.task, narrow=False)
    assert rows.task.error(rows.answers(wanted), rows.answers(given)) <= 0.01 * len(rows)
    assert given.answer.margin == round(MARGIN * 2**layers.shift / (layers.outputs[0].step * basis.gain))


def test_pruning_keeps_each_units_mean_sum():
    _, trainer, layers = trained(waves(400), 0)
    inputs = trainer.rows.examples(basis_of(build_dataset(*waves(400))).training).inputs
    before = evaluator(layers.network()).outputs(inputs, 400)
    after = evaluator(layers.keeping([0], []).network()).outputs(inputs[:400], 400)
    assert sum(after) / 400 == pytest.approx(sum(before) / 400, abs=2)


@pytest.mark.parametrize("widths", [(), (4,)], ids=["sparse", "dense"])
@pytest.mark.parametrize("budget", [4, 230, 260])
def test_compression_always_fits(budget, widths):
    basis, trainer, layers = trained(rings(400), 24)
    _, pipeline = Compressor(Recipe(basis, budget, 40, 24, widths), 4, trainer).compressed(layers, 0.3, 0)
    assert CONTEXT.flash_bytes(pipeline) <= budget
    assert bool(pipeline.used_columns) == (budget > 4)


def test_quantising_in_stages_beats_doing_it_at_once():
    def error(**retuned):
        total = 0
        for seed in range(4):
            basis, trainer, layers = trained(waves(400, seed), 10, **retuned)
            compressor = Compressor(Recipe(basis, 2000, 2000, 10, (4,)), 4, trainer)
            total += trainer.rows.error(compressor.compressed(layers, 0.01, 0)[1])
        return total

    assert error() < error(coarse_stages=1)


def best_point(X, y, hidden, widths):
    dataset = build_dataset(X, y)
    basis, rows = basis_of(dataset), all_rows(dataset)
    training, held_out = (rows.of(dataset, range(i, len(X), 2), rows.task, "c") for i in (0, 1))
    trainers, examples = [Trainer(training, basis, CONTEXT)], [held_out.examples(basis.training)]
    return RegularisationPath(Recipe(basis, 500, 300, hidden, widths), trainers, examples).best_point()


def test_the_path_penalises_noisy_numbers_more_than_clean_ones():
    random = Random(0)
    X = [[random.gauss(0, 1) for _ in range(12)] for _ in range(80)]
    clean, noisy = (best_point(X, [sum(x) + random.gauss(0, noise) for x in X], 0, (8,)) for noise in (0, 9))
    assert noisy.l2 > 30 * clean.l2


def test_the_l1_path_finds_the_few_columns_that_matter():
    random = Random(1)
    X = [[random.randrange(256) for _ in range(30)] for _ in range(400)]
    inputs = best_point(X, [a > b for a, b, *_ in X], 0, ()).folds[0].without_dead_parts().inputs
    assert inputs[:2] == [0, 1]
    assert len(inputs) < 8
