"""The streaming stage: both cores against a plain evaluation, and against each other."""

from array import array
from dataclasses import replace
from random import Random

import pytest
from support.recordings import as_recordings, plain_totals, random_model, random_samples

from pydgann import InputError
from pydgann.core.columns import columns_of
from pydgann.core.encoding import Encoding, Feature, InputType, Missing
from pydgann.core.stream import HIGHEST_FREQUENCIES, SAMPLE_LIMIT, Distortion, Pool, Signal, Stream

ONE_CHANNEL = Encoding(InputType.INT16, (Feature(0),), SAMPLE_LIMIT, missing=Missing.NEVER)


def rows_of(totals):
    return [list(row) for row in zip(*map(totals.column, range(totals.columns)), strict=True)]


def some_recordings(seed, count):
    model, random = random_model(seed), Random(seed)
    length = model.pipeline.stream.length
    lengths = sorted((random.randint(1, length + 3) for _ in range(count)), reverse=seed % 2)
    return model.pipeline.stream, [random_samples(random, model, own) for own in lengths]


@pytest.mark.parametrize("seed", range(16))
def test_totals_equal_a_plain_evaluation(seed, backend):
    stream, recordings = some_recordings(seed, 35 if seed < 6 else 3)
    totals = stream.totals(as_recordings(recordings), backend)
    assert rows_of(totals) == [plain_totals(stream, rows) for rows in recordings]


@pytest.mark.parametrize("seed", range(8))
def test_copies_are_distorted_alike_by_both_cores_and_all_kernels(seed, c_core, monkeypatch):
    stream, recordings = some_recordings(seed, 18)
    arguments = (as_recordings(recordings), [0, *range(2**32 - 17, 2**32)], Distortion(60, 255, 255))
    c, python = (rows_of(stream.totals(arguments[0], name, *arguments[1:])) for name in ("c", "python"))
    monkeypatch.setenv("PYDGANN_KERNELS", "portable")
    assert c == python == rows_of(stream.totals(arguments[0], "c", *arguments[1:]))
    plain = [plain_totals(stream, rows) for rows in recordings]
    assert c[0] == plain[0]
    assert c != plain or len(stream.pools) == 1


@pytest.mark.parametrize("damping", range(4))
def test_no_input_can_take_a_filter_past_16_bits(damping):
    """A linear filter's peak is its input's limit times the sum of its impulse response, plus rounding's."""

    def reach(turn, sample=0.0, into_low=0.0, into_high=0.0, into_band=0.0):
        low = band = 0.0
        sums = [0.0] * 4
        while sample or into_low or into_high or into_band or abs(low) + abs(band) > 1e-6:
            low += band * turn + into_low
            lead = sample - band
            high = lead / 2**damping - low + into_high
            band += high * turn + into_band
            sums = [total + abs(value) for total, value in zip(sums, (low, band, lead, high), strict=True)]
            sample = into_low = into_high = into_band = 0
        return sums

    for frequency in range(1, HIGHEST_FREQUENCIES[damping] + 1):
        turn = frequency / 128
        causes = [reach(turn, SAMPLE_LIMIT), *(reach(turn, 0, *one) for one in ((1,), (0, 1), (0, 0, 1)))]
        assert max(map(sum, zip(*causes, strict=True))) < 2**15 - 256


@pytest.mark.parametrize("damping", range(4))
def test_a_filter_that_is_driven_at_its_resonance_stays_exact(damping, backend):
    low, band = (Signal(0, HIGHEST_FREQUENCIES[damping], damping, is_band) for is_band in (False, True))
    pools = tuple(
        Pool(band, other, subtracts, True, 11, 0, 255) for other in (low, band) for subtracts in (False, True)
    )
    stream, rows = Stream(ONE_CHANNEL, pools, 60, 31), []
    for _ in range(60):  # each sample is the one that swings the band furthest
        tried = [[], []]
        for sign, peaks in zip((1, -1), tried, strict=True):
            plain_totals(stream, [*rows, [sign * 30_000]], peaks)
        rows.append([30_000 if abs(tried[0][-3]) > abs(tried[1][-3]) else -30_000])
    assert max(map(abs, tried[0] + tried[1])) > 2**14
    assert rows_of(stream.totals(as_recordings([rows] * 20), backend)) == [plain_totals(stream, rows)] * 20


def test_the_loudest_and_longest_recording_fills_a_total_and_no_more(backend):
    stream = Stream(ONE_CHANNEL, (Pool(Signal(0), Signal(0), False, False, 1, 127, 255),), 1057, 31)
    assert rows_of(stream.totals(as_recordings([[[32767]] * 5000]), backend)) == [[32767]]
    with pytest.raises(InputError, match="ceiling"):
        replace(stream, length=1058)


@pytest.mark.parametrize("rows", [1, 17, 200])
def test_arithmetic_on_columns_is_alike_in_both_cores(rows, c_core):
    random = Random(rows)
    totals = [random.choice([0, 32767, random.randrange(32768)]) for _ in range(3 * rows)]
    found = []
    for columns in (columns_of(rows, "c"), columns_of(rows, "python")):
        cells = array("h", totals)
        squares = columns.centre(cells)
        assert squares[0] == sum(cell * cell for cell in cells[:rows]) and abs(sum(cells[:rows])) <= rows / 2
        mixed = [columns.combine(cells, [-32767, 16000, 385], shift) for shift in (0, 14, 29)]
        found.append((cells, squares, columns.products(cells, cells[rows:]), mixed))
    assert found[0] == found[1]
