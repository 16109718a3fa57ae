"""AggregationGA: Abu-Al-Nadi's genetic algorithm, and the two faster methods that share its interface."""

import copy
import math
import threading
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

from pydgann import core
from pydgann.checks import one_of, real_number, whole_number
from pydgann.core.aggregation import WORST_LOSS, Aggregation, start_aggregation
from pydgann.core.network import Network
from pydgann.core.pure.random import Random
from pydgann.data.prediction import read_readings
from pydgann.data.schema import Numbers
from pydgann.data.table import as_columns
from pydgann.data.target import target_numbers
from pydgann.data.training import read_numeric
from pydgann.errors import InputError, InputTypeError, Interrupted
from pydgann.model import Model
from pydgann.train.aggregation.on_table import DescentOptimiser, Optimiser, PaperOptimiser, ScaledTable
from pydgann.train.aggregation.untrained import at_shift, input_spans, layered_network, plain_model, scaled_to
from pydgann.train.aggregation_rules import FastRules, PaperRules, Rules
from pydgann.train.candidate import Candidate

DEFAULT_EVALUATIONS = 100_000
MAX_EVALUATIONS = 2**32 - 1
_RECENT_LOSSES = 24  # whose median judges a centre. With fewer it is lucky, and with more it lags

_NAMED_RULES: dict[str, Rules] = {"fast": FastRules(), "paper": PaperRules()}


class AggregationGA:
    """Trains on a table by `fit`, or on any score by `ask` and `tell`. It pickles, and threads may share it.

    `layers` runs from the inputs to the outputs. `activation` is "tanh", "logistic", "relu", "hard" or
    "linear", for all hidden layers or in a list with one for each. `rules` is "fast", "paper", or a
    `FastRules` or `PaperRules` with settings of your own. `start` is a model to go on from, with its shape
    and scales.

    "paper" is the genetic algorithm as published. "fast" is not a genetic algorithm: `fit` then runs integer
    coordinate descent, and `ask` and `tell` an evolution strategy.

    `fit` scales the data itself. With `ask`, inputs should be about +-1, and they clamp at +-8. For others,
    give `input_range`: a size for all inputs, or a list with a size or a (low, high) pair for each.
    """

    _recent_keys: tuple[int, ...] = ()  # the latest losses that were told
    _centre: tuple[int, Network] | None = None  # where their median was lowest, and that median

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        activation: str | Sequence[str] = "tanh",
        *,
        output_activation: str = "linear",
        rules: str | Rules = "fast",
        seed: int = 0,
        start: Model | None = None,
        input_range: float | Sequence[float | tuple[float, float]] | None = None,
        backend: str | None = None,
    ) -> None:
        core.backend(backend)
        self._rules = (
            rules if isinstance(rules, Rules) else _NAMED_RULES[one_of("rules", rules, _NAMED_RULES)]
        )
        self._rules.config(keep_weights=False)  # checks the settings now
        self._seeds = Random(whole_number("seed", seed, 0, core.MAX_SEED))
        self._spans = None
        if start is None:
            network = layered_network(layers, activation, output_activation)
            if input_range is not None:
                self._spans = input_spans(input_range, network.inputs)
            self._model = plain_model(network, self._spans, backend)
        else:
            _check_start(start, layers, input_range)
            self._model = replace(start, report=None, backend=backend)
        self._is_trained = start is not None  # if not, the model's weights and scales are placeholders
        self._run: Aggregation | None = None  # of ask and tell
        self._model_lags = False  # whether that run has found a better network than the model's
        self._pending: list[Candidate] = []
        self._loss: float | None = None
        self._evaluations = 0
        self._history: list[tuple[int, float]] = []
        self._lock = threading.RLock()

    @property
    def best(self) -> Model | None:
        """The model with the lowest loss so far, or `start`. None before there is either."""
        with self._lock:
            self._catch_up()
            return self._model if self._is_trained else None

    @property
    def centre(self) -> Model | None:
        """The model to keep if losses are very noisy, since `best` was then partly lucky.

        Candidates scatter around a centre. This is the centre at the time when the median of the latest
        losses was lowest, so it outlasts a restart. Before any `tell`, and after `fit`, it is `best`.
        """
        with self._lock:
            return self._model.with_body(self._centre[1]) if self._centre else self.best

    @property
    def loss(self) -> float | None:
        """The loss of `best`: its mean squared error in the units of y, or the loss that was told."""
        return self._loss

    @property
    def evaluations(self) -> int:
        """How many increments have been scored, over all calls."""
        return self._evaluations

    @property
    def history(self) -> list[tuple[int, float]]:
        """The learning curve: (evaluations, loss) for each time that the loss was seen to fall."""
        with self._lock:
            return list(self._history)

    @property
    def pending(self) -> list[Candidate]:
        """The candidates that wait for `tell`, should the list from `ask` have been lost."""
        with self._lock:
            return list(self._pending)

    def fit(
        self, X: Any, y: Any, *, target_loss: float | None = None, max_evaluations: int | None = None
    ) -> Model:
        """Lower the squared error on rows X, and return the best model. Another call goes on from that.

        It stops at `target_loss`, or before this call passes `max_evaluations`. By default the fast rules
        get 100,000, and the paper's run all their steps. Ctrl-C raises `Interrupted`, with the best so far.
        """
        target = -1.0 if target_loss is None else real_number("target_loss", target_loss, 0)
        if max_evaluations is None:
            max_evaluations = DEFAULT_EVALUATIONS if isinstance(self._rules, FastRules) else MAX_EVALUATIONS
        budget = whole_number("max_evaluations", max_evaluations, 1, MAX_EVALUATIONS)
        with self._lock:
            self._require_no_pending("fit")
            self._catch_up()
            model, table = self._read(X, y)
            model = model.with_body(self._trainable_network())
            optimiser: Optimiser
            if isinstance(self._rules, PaperRules):
                optimiser = PaperOptimiser(
                    model, table.examples, self._rules, self._next_seed(), self._is_trained
                )
            else:
                optimiser = DescentOptimiser(model, table.examples, self._next_seed(), self._is_trained)

            curve: list[tuple[int, float]] = []
            try:
                _descend(optimiser, table, target, budget, curve)
            except KeyboardInterrupt:
                raise Interrupted(self._adopt(model, optimiser, table, curve)) from None
            return self._adopt(model, optimiser, table, curve)

    def ask(self) -> list[Candidate]:
        """A batch of candidates. Score each through its `predict`, and pass the losses to `tell`."""
        with self._lock:
            self._require_no_pending("ask")
            frame = self._model
            if self._run is None:
                self._run = start_aggregation(
                    self._trainable_network(),
                    self._rules.config(self._is_trained),
                    seed=self._next_seed(),
                    keep_weights=self._is_trained,
                    backend=frame.backend,
                )
            runners = self._run.candidates(frame.encoding, len(frame.schema.columns))
            self._pending = [Candidate(frame, runner) for runner in runners]
            return list(self._pending)

    def tell(self, losses: Iterable[float]) -> None:
        """Take a loss for each candidate, in order. Lower is better, and NaN or an infinity ranks last."""
        numbers = _real_losses(losses)
        with self._lock:
            if self._run is None or not self._pending:
                raise InputError("tell must follow ask: no candidates are waiting for their losses")
            if len(numbers) != len(self._pending):
                raise InputError(
                    f"ask gave {len(self._pending)} candidates, but tell got {len(numbers)} losses"
                )
            keys, record = _order_keys(numbers), self._run.loss()
            self._pending = []
            self._evaluations += len(keys)
            self._judge_centre(self._run, keys)
            self._run.tell(keys)
            if min(keys) < record:
                self._loss = numbers[keys.index(min(keys))]
                self._history.append((self._evaluations, self._loss))
                self._model_lags = True

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            # The run is copied here, since pickle reads what this returns after the lock is released.
            state = {name: value for name, value in vars(self).items() if name != "_lock"}
            return state | copy.deepcopy({name: state[name] for name in ("_run", "_seeds", "_history")})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _require_no_pending(self, call: str) -> None:
        if self._pending:
            raise InputError(
                f"{call} came out of turn: first tell the losses of the {len(self._pending)} candidates "
                "from the last ask, which are in .pending"
            )

    def _judge_centre(self, run: Aggregation, keys: list[int]) -> None:
        is_early = len(self._recent_keys) < _RECENT_LOSSES
        self._recent_keys = (*self._recent_keys, *keys)[-_RECENT_LOSSES:]
        # This batch must do as well by itself, since the others may be from before a restart.
        median = max(median_low(self._recent_keys), median_low(keys))
        if is_early or self._centre is None or median <= self._centre[0]:
            self._centre = (median, run.centre())

    def _catch_up(self) -> None:
        if self._run is not None and self._model_lags:
            self._model = self._model.with_body(self._run.best())
            self._is_trained, self._model_lags = True, False

    def _trainable_network(self) -> Network:
        return at_shift(self._model.network, self._rules.weight_shift)

    def _next_seed(self) -> int:
        """The first run gets the user's own seed, and so equals a run of the C core with that seed."""
        seed = self._seeds.state
        self._seeds.state = self._seeds.bits()
        return seed

    def _read(self, X: Any, y: Any) -> tuple[Model, ScaledTable]:
        """The examples, and the model on whose scales they are: a trained one keeps its own."""
        model = self._model
        if not isinstance(model.answer, Numbers):
            raise InputError("fit lowers a squared error, so start must be a model of numbers")
        if self._is_trained:
            readings = read_readings(model.schema, X)
            targets = tuple(map(target_numbers, as_columns(y, "y", readings.rows)[0]))
        else:
            examples = read_numeric(X, y)
            readings, targets = examples.readings, examples.targets
        if readings.rows == 0:
            raise InputError("X has no rows")
        if len(targets) != len(model.network.outputs):
            raise InputError(
                f"y has {len(targets)} columns, but the network has {len(model.network.outputs)} outputs"
            )
        if not self._is_trained:
            model = scaled_to(model, examples, self._spans)
        return model, ScaledTable(model, readings, targets)

    def _adopt(
        self, model: Model, optimiser: Optimiser, table: ScaledTable, curve: list[tuple[int, float]]
    ) -> Model:
        self._model, self._is_trained, self._run = model.with_body(optimiser.best()), True, None
        self._recent_keys, self._centre = (), None
        self._loss = table.mean_squared_error(self._model.network)
        # The curve holds estimates, so its end gives way to the exact figure.
        points = [point for point in curve[:-1] if point[1] > self._loss]
        points.append((curve[-1][0] if curve else optimiser.evaluations(), self._loss))
        self._history += [(self._evaluations + spent, loss) for spent, loss in points]
        self._evaluations += optimiser.evaluations()
        return self._model


def _check_start(start: Any, layers: Any, input_range: Any) -> None:
    if not isinstance(start, Model):
        raise InputTypeError(f"start must be a Model, not {type(start).__name__}")
    if input_range is not None:
        raise InputError("start has its scales already, so leave out input_range")
    if layers is not None:
        wanted, found = (
            [(unit.first, len(unit.weights)) for unit in network.units]
            for network in (layered_network(layers, "linear", "linear"), start.network)
        )
        if wanted != found:
            raise InputError(f"start does not have the layers {layers!r}; leave them out to use its own")


def _descend(
    optimiser: Optimiser, table: ScaledTable, target: float, budget: int, curve: list[tuple[int, float]]
) -> None:
    """Advance the optimiser until it reaches the target or is done, and note each gain in `curve`."""
    lowest = None
    while True:
        if optimiser.loss() != lowest:
            lowest, estimate = optimiser.loss(), table.estimate(optimiser)
            curve.append((optimiser.evaluations(), estimate))
            if estimate <= target and table.mean_squared_error(optimiser.best()) <= target:
                return
        if not optimiser.advance(budget):
            return


def _real_losses(losses: Any) -> "array[float]":
    try:
        return array("d", list(losses))
    except (TypeError, OverflowError) as error:
        raise InputTypeError(f"losses must be real numbers, one for each candidate: {error}") from None


def _order_keys(losses: "array[float]") -> list[int]:
    """Integers in the same order as the losses. A float's bits are its sign, then an ordered magnitude."""
    return [
        WORST_LOSS if not math.isfinite(loss) else bits if bits >= 0 else -(bits & WORST_LOSS)
        for loss, bits in zip(losses, array("q", losses.tobytes()), strict=True)
    ]
