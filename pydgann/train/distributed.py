"""The distributed genetic algorithm, as a search that can be watched, paused and resumed."""

import copy
import threading
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydgann.checks import one_of, real_number, whole_number
from pydgann.core.distributed import (
    FAST_POOL,
    MAX_HIDDEN,
    SCORE_MARGIN,
    BitTable,
    Config,
    Rules,
    highest_weight_limit,
    iterations_per_call,
    needed_weight_limit,
    start_distributed,
)
from pydgann.core.encoding import LEVEL, Encoding, encoder
from pydgann.core.network import Network
from pydgann.data.prediction import read_readings
from pydgann.data.schema import Classes, Schema
from pydgann.data.table import as_column, as_columns
from pydgann.data.target import true_classes
from pydgann.data.training import build_dataset
from pydgann.data.truth_table import Contradiction, NotBits, TruthTable, as_truth_table
from pydgann.errors import InputError, InputTypeError, Interrupted
from pydgann.model import Model
from pydgann.pipeline import Pipeline
from pydgann.train import threshold
from pydgann.train.features import Features
from pydgann.train.fit.probes import settle_doubt
from pydgann.train.fit.settings import Settings
from pydgann.train.workers import Workers

RULES = ("fast", "paper", "restricted")
MAX_ITERATIONS = 2**31

_PAPER_POOL = 40
_PAPER_WEIGHT_LIMIT = 16
_EXACT_HIDDEN = 2
_NOISY_HIDDEN = 16
_ITERATIONS_PER_PRICE = 4
_ITERATIONS_AT_LAST_PRICE = 20


@dataclass(frozen=True)
class _NoisyTable:
    classes: threshold.ClassTable
    schema: Schema
    encoding: Encoding
    answer: Classes

    @property
    def bits(self) -> BitTable:
        return self.classes.bits


def _noisy_table(X: Any, y: Any, start: Model | None, hidden: int, backend: str | None) -> _NoisyTable:
    if start is None:
        dataset = settle_doubt(
            build_dataset(X, y, task="classes"), Settings(backend=backend), Workers(None, 1)
        )
        schema, readings, encoding, classes = (
            dataset.schema,
            dataset.readings,
            Features(dataset).binary(),
            dataset.targets,
        )
        answer = Classes(dataset.target, dataset.labels or (), SCORE_MARGIN)
    else:
        schema, encoding = start.schema, start.encoding
        if (
            not isinstance(start.answer, Classes)
            or encoding.on != 1
            or any(f.test == LEVEL for f in encoding.features)
        ):
            raise InputError("the starting model must be one that the distributed GA made for a noisy table")
        answer, readings = start.answer, read_readings(schema, X)
        classes = true_classes(as_column(y, "Y", readings.rows), answer.labels)
        if len(answer.labels) in classes:
            raise InputError("Y has a label that the starting model does not know")
    if not encoding.features or not readings.rows:
        raise InputError("X has no column that varies, so there is nothing to learn from")
    inputs = encoder(encoding, backend).encode(readings)
    table = threshold.class_table(
        inputs, classes, readings.rows, len(answer.labels), hidden, threshold.WEIGHT_LIMIT
    )
    return _NoisyTable(table, schema, encoding, answer)


def _exact_table(X: Any, Y: Any, noisy: bool | None) -> TruthTable | None:
    """None if the table is noisy: by the user's word, or as it is a column of labels and no truth table."""
    try:
        return None if noisy else as_truth_table(X, Y)
    except (NotBits, Contradiction):
        if noisy is None and len(as_columns(Y, "Y", len(X))[0]) == 1:
            return None
        raise


def _paper_config(
    config: Config, pressure: float | None, mutation_rate: float | None, restart_after: int | None
) -> Config:
    if not config.rules.follow_paper and (pressure, mutation_rate, restart_after) != (None, None, None):
        raise InputError('pressure, mutation_rate and restart_after are for rules="paper" or "restricted"')
    if pressure is not None:
        config = replace(config, pressure=round(100 * real_number("pressure", pressure, 1, 2)))
    if mutation_rate is not None:
        config = replace(config, mutation=round(1000 * real_number("mutation_rate", mutation_rate, 0, 1)))
    return config if restart_after is None else replace(config, patience=restart_after)


def _usual_config(rules: Rules, table: BitTable, hidden: int, seed: int, start: Network | None) -> Config:
    highest = highest_weight_limit(rules, table.inputs + hidden)
    if rules == Rules.FAST:
        return Config(rules, hidden, seed, FAST_POOL, highest, start=start)
    pool, limit = (
        (_PAPER_POOL, _PAPER_WEIGHT_LIMIT) if rules.follow_paper else (threshold.POOL, threshold.WEIGHT_LIMIT)
    )
    limit = max(limit, needed_weight_limit(start, rules)) if start else limit
    return Config(rules, hidden, seed, pool, min(limit, highest), start=start)


class DistributedGA:
    """Evolves a network of threshold units, in which each unit has its own pool of weights.

    X and Y are a truth table (0/1, -1/+1 or booleans; an output of None may be either), or X alone is one
    from `pydgann.problems`. The fast rules also take a noisy table: any columns, and a label for each row.
    One seed gives one run on every backend. It pickles, and threads may share it.

    hidden: by default 2, or 16 for a noisy table, or as many as `start` has.
    rules: "fast", "paper" (Oliker, Furst and Maimon), or "restricted" (that paper's section 4).
    start: a model from this class or from `solve`, to go on from.
    noisy: whether to learn classes rather than an exact table; by default, if it is no truth table.
    pool, weight_limit: genotypes for each unit, and the largest weight; 40 and 16 under the paper's rules.
    desired_errors: the run is over when no more than this many answers are wrong.
    pressure, mutation_rate, restart_after: only for the paper's rules. The pressure of linear ranking
        (1.6), each gene's chance of a mutation (0.1), and how many iterations with no new low cause a
        restart (never).
    """

    def __init__(
        self,
        X: Any,
        Y: Any = None,
        *,
        hidden: int | None = None,
        rules: str = "fast",
        seed: int = 0,
        start: Model | None = None,
        noisy: bool | None = None,
        pool: int | None = None,
        weight_limit: int | None = None,
        desired_errors: int = 0,
        pressure: float | None = None,
        mutation_rate: float | None = None,
        restart_after: int | None = None,
        backend: str | None = None,
    ) -> None:
        self._rules, self._backend = Rules(one_of("rules", rules, RULES)), backend
        if start is not None:
            if not isinstance(start, Model):
                raise InputTypeError(f"start must be a Model, not {type(start).__name__}")
            noisy = isinstance(start.answer, Classes) if noisy is None else noisy
            hidden = len(start.network.hidden) if hidden is None else hidden
        if noisy and self._rules.follow_paper:
            raise InputError("the paper's rules take only truth tables; the fast rules take noisy ones")
        X, Y = (
            list(data) if isinstance(data, Iterator) else data for data in (X, Y)
        )  # they may be read twice
        if noisy and isinstance(X, TruthTable):
            X, Y = X
        exact = _exact_table(X, Y, False if self._rules.follow_paper else noisy)
        if hidden is None:
            hidden = _NOISY_HIDDEN if exact is None else _EXACT_HIDDEN
        hidden = whole_number("hidden", hidden, 0, MAX_HIDDEN)
        self._table = exact or _noisy_table(X, Y, start, hidden, backend)

        self._prices: list[int] = []
        if exact is None:
            self._rules = Rules.SCORES
            self._prices = threshold.prices(self._table.bits.rows)[0 if start is None else -1 :]
        config = _usual_config(self._rules, self._table.bits, hidden, seed, start.network if start else None)
        config = replace(
            _paper_config(config, pressure, mutation_rate, restart_after),
            pool=config.pool if pool is None else pool,
            weight_limit=config.weight_limit if weight_limit is None else weight_limit,
            desired_errors=desired_errors,
        )
        self._run = start_distributed(self._table.bits, config, backend)
        self._per_call = iterations_per_call(self._table.bits, config)
        self._trace = array("I", [self._run.step(0).errors])
        self._lock = threading.RLock()

    def step(self, iterations: int = 1) -> int:
        """Run this many more iterations, or fewer if the run is over, and return `errors`."""
        left = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
        with self._lock:
            while left:
                asked = min(left, self._per_call)
                if self._prices:
                    stage, asked = self.iterations // _ITERATIONS_PER_PRICE, 1
                    self._run.set_price(self._prices[min(stage, len(self._prices) - 1)])
                errors = self._run.trace(asked)
                self._trace += errors
                left = left - asked if len(errors) == asked else 0
            return self.errors

    def run(self, max_iterations: int = 10_000) -> Model:
        """Run up to this many more iterations, and return the best model. See `errors` for how good it is.

        On a noisy table it also stops soon after connections have reached their lowest price.
        Ctrl-C raises `Interrupted`, with the best model so far.
        """
        count = whole_number("max_iterations", max_iterations, 0, MAX_ITERATIONS)
        with self._lock:
            if self._prices:
                scheduled = _ITERATIONS_PER_PRICE * (len(self._prices) - 1) - self.iterations
                count = min(count, max(scheduled, 0) + _ITERATIONS_AT_LAST_PRICE)
            try:
                self.step(count)
            except KeyboardInterrupt:
                raise Interrupted(self.best) from None
            return self.best

    @property
    def iterations(self) -> int:
        """How many have been run. In each, every unit has a turn."""
        with self._lock:
            return self._run.step(0).iterations

    @property
    def errors(self) -> int:
        """How many of the table's answers the best model gets wrong."""
        with self._lock:
            return self._run.step(0).best_errors

    @property
    def trace(self) -> list[int]:
        """The current network's errors at the start, and after each iteration. They can rise."""
        with self._lock:
            return self._trace.tolist()

    @property
    def best(self) -> Model:
        """The model with the fewest errors so far."""
        with self._lock:
            return self._model(self._run.best())

    @property
    def current(self) -> Model:
        """The network as it stands."""
        with self._lock:
            return self._model(self._run.current())

    @property
    def energy(self) -> tuple[int, ...]:
        """The paper's F for the current network, as terms that compare in order. The first is the error."""
        if not self._rules.follow_paper:
            raise InputError('the energy is defined only for rules="paper" or "restricted"')
        with self._lock:
            return self._run.energy()

    def _model(self, network: Network) -> Model:
        table = self._table
        body = table.classes.widened(network) if isinstance(table, _NoisyTable) else network
        return Model(table.schema, Pipeline(table.encoding, body, table.answer), backend=self._backend)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            # Copies, because pickle reads these after the lock is released.
            return vars(self) | copy.deepcopy({"_run": self._run, "_trace": self._trace}) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
