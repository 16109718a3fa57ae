"""Picks spells out of an endless stream that is mostly rest, where nobody marks their starts.

The spells are real recordings. What lies between them is simulated: a hand that holds the wand, and now and
then moves it about. Run: python examples/spotting.py
"""

import csv
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import pydgann

WAND = Path(__file__).resolve().parent / "wand"
RATE = 119  # samples a second
WINDOW, STEP = 120, 20
Cast = tuple[int, str]  # the sample at which a spell starts, and its name


def takes(part: str) -> list[tuple[str, Any]]:
    found = []
    for path in sorted((WAND / part).glob("*.csv")):
        with path.open(newline="") as file:
            for _, rows in groupby(list(csv.reader(file))[1:], lambda row: row[0]):
                found.append((path.stem, np.array([row[1:] for row in rows], float)))
    return found


def smooth_noise(random: np.random.Generator, count: int, samples_a_swing: int) -> Any:
    knots = random.normal(size=(6, count // samples_a_swing + 2))
    times = np.arange(count) / samples_a_swing
    return np.column_stack([np.interp(times, np.arange(len(own)), own) for own in knots])


def rest(random: np.random.Generator, before: Any, after: Any, count: int) -> Any:
    """It dies away from the last spell's end, and gathers pace into the next one's start."""
    pose = random.normal(size=3)
    still = np.r_[500 * pose / np.linalg.norm(pose), 0, 0, 0]  # gravity alone
    fade = np.exp(-np.arange(count) / 15)[:, None]
    handling = np.maximum(smooth_noise(random, count, 3 * RATE)[:, :1] - 0.5, 0)
    movement = 5 * smooth_noise(random, count, 5) + 200 * handling * smooth_noise(random, count, 25)
    return still + fade * (before - still) + fade[::-1] * (after - still) + movement


def stream(spells: list[tuple[str, Any]], seconds_apart: int, seed: int) -> tuple[Any, list[Cast]]:
    random, parts, casts, length = np.random.default_rng(seed), [np.zeros((1, 6))], [], 1
    for name, samples in (spells[index] for index in random.permutation(len(spells))):
        pause = int(RATE * seconds_apart * random.uniform(0.5, 1.5))
        parts += [rest(random, parts[-1][-1], samples[0], pause), samples]
        casts.append((length + pause, name))
        length += pause + len(samples)
    parts.append(rest(random, parts[-1][-1], 0, 2 * WINDOW))
    return np.rint(np.concatenate(parts)), casts


def train(spells: list[tuple[str, Any]]) -> pydgann.Model:
    """The chip sees each spell slide past, so a window that holds only part of one is taught as rest."""
    samples, casts = stream(spells, seconds_apart=20, seed=0)
    random, windows, names, groups = np.random.default_rng(0), [], [], []
    for number, (start, name) in enumerate(casts):
        whole = range(start - STEP // 2, start + STEP // 2 + 1, STEP // 5)
        partial = [start + side * away for side in (-1, 1) for away in range(2 * STEP, WINDOW + 1, STEP)]
        resting = start - WINDOW - random.integers(8 * RATE, size=30)
        for first in (*whole, *partial, *resting):
            windows.append(samples[first : first + WINDOW])
            names.append(name if first in whole else "rest")
            groups.append(number)
    return pydgann.fit(
        windows, names, group=groups, window=WINDOW, step=STEP, max_bytes=1024, class_weight="none"
    )


def reports(answers: list[str]) -> list[Cast]:
    """What firmware would do: report a spell, and then keep quiet until it has gone by."""
    found: list[Cast] = []
    for start, answer in zip(range(0, STEP * len(answers), STEP), answers, strict=True):
        if answer != "rest" and (not found or start - found[-1][0] >= WINDOW):
            found.append((start, answer))
    return found


model = train(takes("train"))
Path("spotter.h").write_text(model.to_c("spotter"), encoding="utf-8")

samples, casts = stream(takes("test"), seconds_apart=60, seed=1)
reported = reports(list(model.predict(samples)))
heard = [[name for at, name in reported if abs(at - start) < WINDOW] for start, _ in casts]
right = sum(names[:1] == [name] for names, (_, name) in zip(heard, casts, strict=True))
missed = heard.count([])
hours = len(samples) / RATE / 3600
false_reports = len(reported) - (len(casts) - missed)
print(f"{model.flash_bytes:,} bytes of flash and {model.ram_bytes:,} of RAM")
mistaken = len(casts) - right - missed
print(f"{len(casts)} spells in {hours:.1f} hours: {right} right, {mistaken} mistaken, {missed} missed")
print(f"{false_reports / hours:.1f} false reports an hour")
