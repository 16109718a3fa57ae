"""Made-up recordings, random streams, and a plain evaluation of one, a sample at a time."""

import math
import struct
from array import array
from dataclasses import replace
from random import Random

from pydgann import Model
from pydgann.core.encoding import Encoding, ErrorCode, Feature, InputType, Missing, Readings, feature_value
from pydgann.core.network import Activation, Network, Unit
from pydgann.core.stream import HIGHEST_FREQUENCIES, SAMPLE_LIMIT, Pool, Recordings, Signal, Stream
from pydgann.data.schema import Classes, Column, Numbers, Quantity, Schema
from pydgann.pipeline import Pipeline

CYCLES = {"slow": 23, "medium": 11, "fast": 5}


def tone(random, name, length, offset=0):
    """Two channels: a tone at a random phase and loudness, and noise."""
    phase, size = random.uniform(0, 7), random.uniform(300, 900)
    return [
        [
            round(offset + size * math.sin(phase + 2 * math.pi * t / CYCLES[name]) + random.gauss(0, 60)),
            round(random.gauss(0, 200)),
        ]
        for t in range(length)
    ]


def tones(count, seed=0, lengths=(48, 48), offset=0):
    random = Random(seed)
    y = [list(CYCLES)[n % 3] for n in range(count)]
    return [tone(random, name, random.randint(*lengths), offset) for name in y], y


def log_of_tones(stretches, seed=0, length=200):
    """Rows, and each one's class."""
    X, y = tones(stretches, seed, (length, length))
    return [row for each in X for row in each], [name for name in y for _ in range(length)]


def random_stream(random, columns):
    input_type = random.choice(list(InputType))
    is_integer = input_type in (InputType.INT16, InputType.INT32)
    missing = random.choice([Missing.NEAR_LOWEST, Missing.NEVER]) if is_integer else Missing.LOWEST
    used = sorted(random.sample(range(columns), random.randint(1, columns)))
    scales = (3, 6) if input_type == InputType.UINT8 else random.choice([(0, 0), (-2, 3)])
    features = (Feature(column, random.randint(*scales), 256 * random.randint(-4, 9)) for column in used)
    channels = Encoding(input_type, tuple(features), SAMPLE_LIMIT, 1, missing)
    if channels.has_missing_reading and random.random() < 0.3:
        channels = replace(channels, error_codes=(ErrorCode(-127, tuple(used[::2])),))
    dampings = [random.randrange(4) for _ in range(random.choice([0, 1, 6]))]
    filters = [(random.randrange(len(used)), random.randint(1, HIGHEST_FREQUENCIES[d]), d) for d in dampings]
    signals = [*map(Signal, range(len(used))), *(Signal(*f, band) for f in filters for band in (False, True))]

    def pool():
        flags = (random.random() < 0.5, random.random() < 0.5)
        rest = (random.randint(1, 11), random.randint(-20, 30), random.choice([255, random.randint(1, 255)]))
        return Pool(random.choice(signals), random.choice(signals), *flags, *rest)

    length = random.choice([1, 5, 16, 37, 300])
    step = random.choice([None, None, random.randint(-(-length // 3), 2 * length)])
    return Stream(channels, tuple(pool() for _ in range(random.choice([1, 9, 40]))), length, 31, step)


def random_model(seed):
    random = Random(seed)
    columns = random.randint(1, 7)
    stream = random_stream(random, columns)
    pools, outputs, bits = len(stream.pools), random.choice([1, 3, 6]), random.randint(2, 7)
    weights = ([random.randint(-(2**bits), 2**bits - 1) or 1 for _ in range(pools)] for _ in range(outputs))
    units = tuple(Unit(tuple(own), 64 * random.randint(-99, 99), Activation.LINEAR) for own in weights)
    answer = Classes("y", tuple(range(max(outputs, 2))))
    if random.random() < 0.3:
        answer = Numbers(tuple(Quantity(f"y{n}", 3, 100) for n in range(outputs)))
    totals = Encoding(InputType.INT16, tuple(map(Feature, range(pools))), missing=Missing.NEVER)
    names = tuple(Column(f"x{n}") for n in range(columns))
    schema = Schema(names, stream.channels.input_type, missing=stream.channels.missing)
    return Model(schema, Pipeline(totals, Network(pools, (), units), answer, stream))


def random_samples(random, model, count):
    """Rows of words, with stretches at the ends of the type, missing readings and error codes."""
    channels = model.pipeline.stream.channels
    low, high = ((0, 255), (-(2**15), 2**15 - 1), (-(2**31), 2**31 - 1), (-3e38, 3e38))[channels.input_type]

    def word():
        kind = random.random()
        if kind < 0.05 and channels.has_missing_reading:
            return channels.missing_word
        value = random.choice([low, high, -127]) if kind < 0.2 else random.randint(-3000, 3000)
        if channels.input_type == InputType.FLOAT:
            return struct.unpack("i", struct.pack("f", value / 1.5 if kind > 0.6 else value))[0]
        return value % 256 if channels.input_type == InputType.UINT8 else value

    return [[word() for _ in model.schema.columns] for _ in range(count)]


def as_recordings(recordings):
    rows = [row for each in recordings for row in each]
    words, lengths = array("i", [word for row in rows for word in row]), list(map(len, recordings))
    starts = [sum(lengths[:n]) for n in range(len(lengths))]
    return Recordings(Readings(words, len(rows), len(rows[0]), by_row=True), starts, lengths)


def plain_totals(stream, rows, peaks=None):
    """As csrc/dgann.h words it, with integers of any size. `peaks` collects every value of a filter."""
    channels, totals = stream.channels, [0] * len(stream.pools)
    cells = {Signal(*key, band): 0 for key in stream.filters for band in (False, True)}
    cells |= dict.fromkeys(map(Signal, range(len(channels.features))), 0)
    for t, row in enumerate(rows[: stream.length]):
        for index, feature in enumerate(channels.features):
            word = row[feature.column]
            codes = [c.word(channels.input_type) for c in channels.error_codes if feature.column in c.columns]
            if word != channels.missing_word and word not in codes:
                cells[Signal(index)] = feature_value(channels, feature, word)
        for channel, frequency, damping in stream.filters:
            low, band = Signal(channel, frequency, damping), Signal(channel, frequency, damping, True)
            cells[low] += cells[band] * frequency // 128
            lead = cells[Signal(channel)] - cells[band]
            high = lead // 2**damping - cells[low]
            cells[band] += high * frequency // 128
            if peaks is not None:
                peaks += (cells[low], cells[band], lead, high)
        for index, pool in enumerate(stream.pools):
            if pool.spans & 2 ** (t * (2**23 // stream.length) // 2**20):
                value = (cells[pool.first] + cells[pool.second] * (-1) ** pool.subtracts) // 2**pool.shift
                totals[index] += max(
                    0, min((abs(value) if pool.rectifies else value) + pool.bias, stream.ceiling)
                )
    return totals
