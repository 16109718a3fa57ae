"""A linear or ReLU candidate: trained along a regularisation path, then compressed at each width."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydgann.core.descent import Loss
from pydgann.pipeline import Pipeline
from pydgann.train.fit.families.network.compression import Compressor, sparse_widths
from pydgann.train.fit.families.network.path import Point, RegularisationPath
from pydgann.train.fit.families.network.recipe import Recipe
from pydgann.train.fit.families.network.trainer import Trainer, assess
from pydgann.train.fit.family import Context, Result
from pydgann.train.fit.rows import Fold, Rows, validation_error


@dataclass(frozen=True)
class NetworkCandidate:
    recipe: Recipe

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        recipe, task, backend = self.recipe, folds[0].training.task, folds[0].training.backend
        trainers = [Trainer(fold.training, recipe.basis, context) for fold in folds]
        held_out = [fold.validation.examples(recipe.basis.training) for fold in folds]
        point = RegularisationPath(recipe, trainers, held_out).best_point()
        results = []
        for bits in recipe.widths or sparse_widths(recipe, point.folds[0], task.tuning):
            pipelines, hinge_loss = [], 0.0
            for trainer, examples, layers in zip(trainers, held_out, point.folds, strict=True):
                quantised, pipeline = Compressor(recipe, bits, trainer).compressed(layers, point.l2, point.l1)
                pipelines.append(pipeline)
                if task.loss == Loss.HINGE:  # a squared loss says nothing that the error does not
                    hinge_loss += assess(quantised, examples, backend)[1]
            result = Result(
                self._description(bits),
                pipelines,
                context.flash_bytes(pipelines[0]),
                validation_error(pipelines, folds),
                partial(self._refit, point, bits),
                hinge_loss,
                nonlinear=recipe.hidden > 0 or recipe.basis.is_binary or recipe.basis.deployed.logarithmic,
            )
            results.append(result)
        return results

    def _description(self, bits: int) -> str:
        recipe = self.recipe
        shape = f"{'sparse' if recipe.sparse else 'dense'} {'ReLU' if recipe.hidden else 'linear'}"
        kinds = {
            " on binary features": recipe.basis.is_binary,
            " on logarithms": recipe.basis.deployed.logarithmic,
        }
        return f"{shape}, {bits}-bit weights{''.join(filter(kinds.get, kinds))}"

    def _refit(self, point: Point, bits: int, rows: Rows, context: Context, attempt: int) -> Pipeline | None:
        """Each attempt goes on from another fold's network."""
        trainer, start = Trainer(rows, self.recipe.basis, context), point.folds[attempt % len(point.folds)]
        layers = trainer.train(start, rows.task.tuning.refit_sweeps, point.l2, point.l1)
        _, pipeline = Compressor(self.recipe, bits, trainer).compressed(layers, point.l2, point.l1)
        return pipeline if context.flash_bytes(pipeline) <= self.recipe.budget else None
