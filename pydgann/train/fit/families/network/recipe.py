"""What a linear or ReLU candidate is to be."""

from dataclasses import dataclass

from pydgann.train.fit.basis import Basis


@dataclass(frozen=True)
class Recipe:
    basis: Basis
    budget: int
    room: int  # about what the code leaves of the budget, for tables
    hidden: int  # units to start with
    widths: tuple[int, ...] = ()  # bits a weight to try in a dense form; none for a sparse one

    @property
    def sparse(self) -> bool:
        return not self.widths
