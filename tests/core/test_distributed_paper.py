"""The paper's quantities and fitness cases, on networks small enough to work out here.

These read the twin. test_distributed.py holds C to the same runs, choice for choice.
A genotype is its weights from the inputs, then from the hidden units, then its bias, on sources of +-1.
"""

import random
import runpy
import sys
from collections import Counter
from itertools import pairwise

import pytest
from support.targets import ROOT

from pydgann import problems
from pydgann.core.distributed import BitTable, Config, Rules, start_distributed
from pydgann.core.pure.paper_fitness import Analysis, distance, legal_sources
from pydgann.train.distributed import DistributedGA


def network(rows, genotypes, outputs=1, rules=Rules.PAPER, **settings):
    """A run with these genotypes installed. Rows are written in 0 and 1."""
    table = BitTable(bytes(cell for row in rows for cell in row), len(rows[0]) - outputs, outputs)
    run = start_distributed(table, Config(rules, len(genotypes) - outputs, 0, 40, 16, **settings), "python")
    for unit, genes in enumerate(genotypes):
        run.installed[unit] = list(genes)
    run.update_graph()
    run.analysis = Analysis(run)
    return run


def score(run, unit, genes, stalled=False):
    return run.analysis.score(unit, legal_sources(run, unit), list(genes), stalled)


def links(run, unit, genes):
    [(row, total)] = run.analysis.sums(list(genes))
    return run.analysis.row_links(unit, legal_sources(run, unit), list(genes), row, total)


A, B, C, OUT = range(4)


@pytest.fixture
def one_row():
    """x = +1, and the output should be +1. A, B and C are all +1, so its sum is -3 - 2 - 1 + 3 = -3.

    Inverting A gives +3, and inverting B gives +1: they are effective. Inverting C gives -1: it is neutral.
    """
    return network([(1, 1)], [(1, 0, 0, 0, 0), (1, 0, 0, 0, 0), (1, 0, 0, 0, 0), (0, -3, -2, -1, 3)])


@pytest.fixture
def two_outputs():
    """x = +1 and A = B = +1. The first output, A + B + 1, is rightly on. The second, -A, is wrongly off.

    Inverting the first output makes two errors. Inverting A mends the second, and leaves the first on.
    """
    return network([(1, 1, 1)], [(1, 0, 0, 0), (1, 0, 0, 0), (0, 1, 1, 1), (0, -1, 0, 0)], outputs=2)


def test_sums_of_0_and_minus_1_are_equally_close_to_the_threshold():
    assert [distance(total) for total in (-2, -1, 0, 1)] == [3, 1, 1, 3]


def test_a_unit_is_effective_if_inverting_it_lowers_the_error(one_row, two_outputs):
    assert one_row.analysis.errors == [1]
    assert one_row.analysis.inverted_errors == [[0], [0], [1], [0]]
    assert two_outputs.analysis.inverted_errors == [[0], [1], [2], [0]]


def test_an_inversion_runs_through_later_hidden_units():
    # B copies A, and the output copies B.
    run = network([(1, 0)], [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)])
    assert run.analysis.inverted_errors == [[0], [0], [0]]


def test_a_source_is_legal_unless_the_unit_has_a_path_to_it():
    # A reads C, and C reads B.
    run = network([(1, 1)], [(0, 0, 0, 1, 0), (1, 0, 0, 0, 0), (0, 0, 1, 0, 0), (0, 1, 0, 0, 0)])
    assert [legal_sources(run, unit) for unit in (A, B, C, OUT)] == [[B, C], [], [B], [A, B, C]]
    assert run.order == [B, C, A, OUT]


def test_inverse_and_desired_links_into_an_output(one_row):
    # The sum is -3. A and B would take it to 3 and 1, so I = 2 and tau = d(1). C takes it to -1.
    found = links(one_row, OUT, (0, -3, -2, -1, 3))
    assert (found.inverse, found.tau, found.disturbing, found.desired) == (2, 3, 0, 1)
    assert (found.beta, found.eta) == (5, 1)  # d(-3), and lambda = d(-1)


def test_a_disturbing_link_comes_from_an_effective_unit_and_sets_eta(one_row):
    # A reads B with weight 2, and its sum of 9 stays on when B is inverted. The absent link from C counts.
    found = links(one_row, A, (7, 0, 2, 0, 0))
    assert (found.inverse, found.disturbing, found.desired, found.beta, found.eta) == (0, 1, 1, 19, 2)


def test_an_output_has_no_disturbing_links(one_row):
    assert links(one_row, OUT, (0, -1, 0, 0, -8)).disturbing == 0


@pytest.mark.parametrize(
    ("unit", "genes", "stalled", "key", "disturbing"),
    [
        pytest.param(A, (7, 0, 2, 0, 0), False, (1, 1, 2), 1, id="11: effective, so Z and its weight"),
        pytest.param(A, (7, 0, 0, 2, 0), False, (1, 1, 11), 0, id="11: no Z, so R and lambda = d(5)"),
        pytest.param(A, (3, 0, 0, -1, 0), False, (1, 1, 5), 0, id="11: beta = d(2) is below lambda = d(4)"),
        pytest.param(OUT, (0, -3, -2, -1, 3), False, (1, 1, 1), 0, id="11: an effective output"),
        pytest.param(C, (2, 0, 0, 0, 0), True, (1, 0, 5), 0, id="12: neutral and stalled, so only eta"),
        pytest.param(C, (9, 4, -3, 0, 0), False, (1, 2, 3), 0, id="12: other hidden, so S and its weight"),
        pytest.param(C, (-1, 0, 0, 0, 0), True, (1, 0, 0), 0, id="13: a stalled neutral unit flips freely"),
        pytest.param(C, (-1, 0, 0, 0, 0), False, (1, 3, 0), 0, id="13: any other flip costs H"),
        pytest.param(A, (-4, 0, 0, 0, 0), False, (0, 2, 7), 0, id="14: a useful flip, so Q - I and beta"),
        pytest.param(A, (0, 0, -2, 0, 0), False, (0, 1, 3), 0, id="14: with one inverse link"),
    ],
)
def test_each_case_of_the_fitness(one_row, unit, genes, stalled, key, disturbing):
    assert score(one_row, unit, genes, stalled) == (key, disturbing)


def test_an_output_that_is_right_is_scored_by_its_inverse_links(two_outputs):
    # The sum is 4. Inverting A takes it to -2, but inverting B only to 2. So I = 1 and tau = d(-2).
    assert score(two_outputs, 2, (0, 3, 1, 0)) == ((1, 1, 3), 0)


def test_the_error_counts_rows_that_are_right_now():
    # The output copies x, and is wrong only on the last row. Turning it over breaks the other two.
    run = network([(1, 1), (1, 1), (0, 1)], [(1, 0)])
    assert score(run, 0, (-1, 0))[0][0] == 2


def test_the_energy_adds_up_its_five_terms(one_row):
    # One error, and C is not effective. A, B and the output each have C as a desired link.
    # Their etas are d(1), d(1) and d(-1); C has no internal link.
    assert one_row.energy() == (1, 1, 0, 3, 3 + 3 + 1)


XNOR = [(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)]
# A is always -1, B is its opposite, and only the row (-1, -1) is wrong.
COUNTEREXAMPLE = [(0, 0, 0, 0, -1), (0, 0, -1, 0, 0), (2, 2, 2, -2, 1)]
CONSTANT_B = [0, 0, 0, 0, 1]


def test_theorem_1_is_false_as_printed():
    run = network(XNOR, COUNTEREXAMPLE, rules=Rules.RESTRICTED)
    before = run.energy()
    assert score(run, B, CONSTANT_B) < score(run, B, COUNTEREXAMPLE[B])
    assert run.analysis.is_harmless(B, CONSTANT_B)
    run.install(B, CONSTANT_B)
    after = Analysis(run).energy()
    assert (before[:2], after[:2]) == ((1, 1), (1, 2))  # inverting A no longer mends the row


def test_the_repair_undoes_that_change():
    run = network(XNOR, COUNTEREXAMPLE, rules=Rules.RESTRICTED)
    run.install_restricted(B, CONSTANT_B)
    assert run.installed == list(map(list, COUNTEREXAMPLE))


def test_section_4_refuses_each_harmful_change(one_row):
    harmless = one_row.analysis.is_harmless
    assert harmless(OUT, [0, -3, -2, -1, 4])
    assert not harmless(C, [-1, 0, 0, 0, 0])  # it flips
    assert not harmless(OUT, [0, -3, -1, -1, 2])  # the link from B is no longer inverse
    assert not harmless(C, [1, 2, 0, 0, 0])  # the link from A, which is effective, has become inverse


@pytest.mark.parametrize("seed", range(5))
def test_the_restricted_energy_falls_with_every_change(c_core, seed):
    ga = DistributedGA(problems.adder(2), hidden=3, rules="restricted", seed=seed, backend="c")
    states = []
    for _ in range(200):
        states.append((ga.energy, ga.current.network))
        ga.step()
    assert all(after[0] < before[0] or after == before for before, after in pairwise(states))
    assert states[-1][0] < states[0][0]


@pytest.mark.parametrize("pressure", [100, 160, 200])
def test_parents_are_drawn_by_linear_ranking(pressure):
    run = network([(1, 1)], [(1, 0)], pressure=pressure)
    run.pools[0] = [[rank // 10] for rank in range(40)]
    drawn = Counter(run.select_parent(0)[0] for _ in range(20_000))
    best = pressure / 100
    weights = [best - (2 * best - 2) * rank / 39 for rank in range(40)]
    for quarter in range(4):
        expected = sum(weights[10 * quarter : 10 * quarter + 10]) / 40
        assert drawn[quarter] / 20_000 == pytest.approx(expected, abs=0.01)


def test_a_tenth_of_the_genes_mutate_by_up_to_six():
    run = network([(1, 1)], [(1, 0)])
    steps = Counter(run.mutated([0, 0], [0, 1])[0] for _ in range(20_000))
    assert set(steps) == set(range(-6, 7))
    assert steps[0] / 20_000 == pytest.approx(0.9, abs=0.01)


def test_an_isolated_unit_is_drawn_anew_every_ten_iterations():
    run = network(XNOR, [(3, 4, 0, 5), (1, 1, 0, 0)])
    history = []
    for _ in range(20):
        run.close_iteration()
        history.append(tuple(run.installed[A]))
    assert [i for i, (old, new) in enumerate(pairwise(history), 2) if old != new] == [10, 20]


def test_links_appear_vanish_and_reverse_without_a_cycle():
    chance = random.Random(0)
    table = BitTable(bytes(chance.getrandbits(1) for _ in range(24 * 4)), 3, 1)
    run = start_distributed(table, Config(Rules.PAPER, 4, 0, 10, 3), "python")
    graphs = []
    for _ in range(150):
        run.step(5)
        graphs.append({(j, u) for u in range(4) for j in range(4) if run.installed[u][3 + j]})
        assert all(run.order.index(source) < run.order.index(unit) for source, unit in graphs[-1])
    assert any(new - old for old, new in pairwise(graphs))
    assert any(old - new for old, new in pairwise(graphs))
    ever = set().union(*graphs)
    assert any((unit, source) in ever for source, unit in ever)


def test_the_example_draws_its_figures(c_core, tmp_path, monkeypatch):
    picture = tmp_path / "figures.png"
    monkeypatch.setattr(sys, "argv", ["paper_figures.py", str(picture)])
    runpy.run_path(str(ROOT / "examples" / "paper_figures.py"), run_name="__main__")
    assert picture.read_bytes().startswith(b"\x89PNG")
