"""The functions and simulated machines that the examples and the benchmarks train on."""

import math
import random
from collections.abc import Callable, Sequence

Policy = Callable[[list[float]], float]  # from a machine's state, each value about +-1, to a push

GRAVITY = 9.8


def sine(p: float) -> float:
    """Equation 11 of Abu-Al-Nadi's paper."""
    return math.sin(2 * math.pi * p)


def plant_gain(u: float) -> float:
    """Equation 13: the part of the plant that is to be identified."""
    return 0.6 * math.sin(math.pi * u) + 0.3 * math.sin(3 * math.pi * u) + 0.1 * math.sin(5 * math.pi * u)


def plant_response(gains: Sequence[float]) -> list[float]:
    """Equations 12 and 14: the outputs, from rest, for the true or the learned gain of each input."""
    y = [0.0, 0.0]
    for gain in gains:
        y.append(0.3 * y[-1] + 0.6 * y[-2] + gain)
    return y[2:]


def even_inputs(count: int = 101) -> list[float]:
    return [2 * i / (count - 1) - 1 for i in range(count)]


def random_inputs(seed: int, count: int = 500) -> list[float]:
    rng = random.Random(seed)
    return [rng.uniform(-1, 1) for _ in range(count)]


def slow_wave(count: int) -> list[float]:
    return [sine(n / 250) for n in range(1, count + 1)]


def mixed_wave() -> list[float]:
    """Equation 15. In the middle it nears +-1.5, beyond any training input."""
    return [u + (0.5 * sine(n / 25) if 250 < n <= 500 else 0) for n, u in enumerate(slow_wave(700), 1)]


def rows(values: Sequence[float]) -> list[list[float]]:
    return [[value] for value in values]


def two_poles(policy: Policy, steps: int = 1000, long_angle: float = 0.07) -> int:
    """Balance a long and a short pole on one cart, at 50 steps a second. Returns the steps not survived."""
    x = speed = long_turn = short_angle = short_turn = 0.0
    for step in range(steps):
        state = [x / 2.4, speed / 2, long_angle / 0.63, long_turn / 2, short_angle / 0.63, short_turn / 5]
        force = 10 * max(-1.0, min(policy(state), 1.0))
        for _ in range(2):
            # The cart weighs 1 kg, and the poles, 1 m and 0.1 m long, weigh 0.1 kg a metre.
            long_sin, long_cos = math.sin(long_angle), math.cos(long_angle)
            short_sin, short_cos = math.sin(short_angle), math.cos(short_angle)
            long_pull = 0.1 * long_sin * (0.5 * long_turn * long_turn - 0.75 * GRAVITY * long_cos)
            short_pull = 0.01 * short_sin * (0.05 * short_turn * short_turn - 0.75 * GRAVITY * short_cos)
            mass = 1.11 - 0.075 * long_cos * long_cos - 0.0075 * short_cos * short_cos
            acceleration = (force + long_pull + short_pull) / mass
            speed += 0.01 * acceleration
            long_turn += 0.015 * (GRAVITY * long_sin - acceleration * long_cos)
            short_turn += 0.15 * (GRAVITY * short_sin - acceleration * short_cos)
            x += 0.01 * speed
            long_angle += 0.01 * long_turn
            short_angle += 0.01 * short_turn
        if abs(x) > 2.4 or abs(long_angle) > 0.63 or abs(short_angle) > 0.63:
            return steps - step
    return 0


def pendulum(policy: Policy, steps: int = 200) -> float:
    """Swing a pendulum up with a motor too weak to lift it. Returns its mean drop: 0 upright, 1 hanging."""
    angle, turn, drop = 3.0, 0.0, 0.0
    for _ in range(steps):
        sin, cos = math.sin(angle), math.cos(angle)
        torque = 2 * max(-1.0, min(policy([cos, sin, turn / 8]), 1.0))
        turn = max(-8.0, min(turn + 0.05 * (1.5 * GRAVITY * sin + 3 * torque), 8.0))
        angle += 0.05 * turn
        drop += 1 - cos
    return drop / (2 * steps)
