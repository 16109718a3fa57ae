"""Twin of csrc/pool.c."""

from collections.abc import Sequence
from typing import Any

from pydgann.core.pure.distributed import Genotype, Run


def tournament(run: Run, unit: int) -> Genotype:
    size = run.config.pool
    return run.pools[unit][min(run.random.below(size), run.random.below(size - 1))]


def cross(run: Run, mother: Genotype, father: Genotype) -> tuple[Genotype, Genotype]:
    first, second = mother[:], father[:]
    for start in range(0, len(mother), 32):
        coins = run.random.bits()
        for j in range(start, min(start + 32, len(mother))):
            if coins >> j - start & 1:
                first[j], second[j] = second[j], first[j]
    return first, second


def replace(run: Run, unit: int, brood: list[Genotype], keys: Sequence[Any]) -> list[int]:
    """Returns the brood's slots, best first."""
    ranking = sorted(range(len(brood)), key=keys.__getitem__)
    run.pools[unit] = [brood[slot] for slot in ranking]
    return ranking
