"""Logs as loggers, monitors and instruments write them give the tidy table's dataset."""

import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import NAMES, learned, lines, names, sensor_rows

from pydgann import InputError
from pydgann.data.cell import is_timestamp
from pydgann.data.training_file import read_dataset

HEADER = "tilt,load,hum,state\n"
BODY = lines()
CLEAN = HEADER + BODY
ROWS = sensor_rows()
NUMBERS = lines("{3},{2},{1},{0}")  # with a number as the target


def commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


WRAPPINGS = [
    "{clock}.137 -> %s",
    "{clock}.137 > %s",
    "{n}000 -> %s",
    "[{clock}] %s",
    "[{clock}:250]%s",
    "[2024-03-11 {clock}.123] %s",
    "[Mon Mar 11 {clock}.123 2024] %s",
    "[   {n}.000123] %s",
    "{clock}.137 %s",
    "{clock}: %s",
    "{clock} => %s",
    "{clock} | %s",
    "{clock} [RX] %s",
    "Mar 11 {clock} %s",
    "2024-03-11T{clock}Z %s",
    "2024-03-11 {clock}\t%s",
    "2024-03-11 {clock},123 - INFO - %s",
    "\x1b[0;32mI ({n}0) main: %s\x1b[0m",
    "(%s)",
    "[%s],",
    "<%s>",
    '"%s"',
    "b'%s'",
    r"b'%s\r\n'",
    r"{clock}.137 -> b'(%s);\n'",
    "%s;",
    "%s,;",
    "%s*4F",
    "%s<CR><LF>",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("header", ["wrapped", "bare", "none"])
def test_a_line_is_unwrapped(read, wrapping, header):
    top = {"wrapped": lines(wrapping % HEADER.strip(), [[]]), "bare": HEADER, "none": ""}[header]
    dataset = read(top + lines(wrapping % "{0},{1},{2},{3}"))
    assert learned(dataset) == learned(read(CLEAN))
    assert names(dataset) == (NAMES if top else ["x0", "x1", "x2", "x3"])


@pytest.mark.parametrize(
    "template",
    [
        "tilt:{0},load:{1},hum:{2},state:{3}",
        "tilt:{0}\tload:{1}\thum:{2}\tstate:{3}",
        "tilt:{0} load:{1} hum:{2} state:{3}",
        "tilt: {0} load: {1} hum: {2} state: {3}",
        "tilt = {0} | load = {1} | hum = {2} | state = {3}",
        "tilt={0};load={1};hum={2};state={3};",
        "tilt: {0}°  load: {1} N  hum: {2} %  state: {3}",
        "tilt: {0} m/s^2, load: {1} *C\thum: {2}%, state: {3}",
        "{clock}.000 -> tilt:{0}, load:{1}, hum:{2}, state:{3}",
        "2024-03-11 {clock} tilt={0} load={1} hum={2} state={3}",
        "{clock},tilt={0},load={1},hum={2},state={3}",
        '{{"tilt": {0}, "load": {1}, "hum": {2}, "state": "{3}"}}',
        '{{"time":"{clock}","tilt":{0},"load":{1},"hum":{2},"state":"{3}"}}',
        "{{'tilt': {0}, 'load': {1}, 'hum': {2}, 'state': '{3}'}}",
    ],
)
def test_pairs_name_their_columns(read, template):
    dataset = read("Sensor ready\n" + lines(template))
    assert (learned(dataset), names(dataset)) == (learned(read(CLEAN)), NAMES)


HEADED = {
    "units on cells": HEADER + lines("{0}°, {1} kg, {2}%, {3}"),
    "units with digits": HEADER + lines("{0} m/s²,{1}µg/m3,{2}℃,{3}"),
    "units and decimal commas": HEADER.replace(",", ";") + commas(lines("{0} °;{1} N;{2} %;{3}")),
    "pairs and decimal commas": commas(lines("tilt: {0}; load: {1}; hum: {2}; state: {3}")),
    "a tag": HEADER + lines("DATA:{0},{1},{2},{3}"),
    "a row of units": HEADER + "deg,N,%,\n" + BODY,
    "bracketed units": HEADER + "[deg],[kgf],[% RH],[-]\n" + BODY,
    "dashes for units": HEADER + "-,-,-,\n" + BODY,
    "few units": HEADER + ",N,,\n" + BODY,
    "types": HEADER + "float,float,float,text\n" + BODY,
    "a rule": HEADER + "-----------\n" + BODY,
    "a title as wide as the table": "Bench,north,second,try\n" + CLEAN,
    "a title wider than the table": "Bench,north,second,try,again,now\n" + CLEAN,
    "many settings": "".join(f"gain_{i},{i}\n" for i in range(400)) + HEADER + BODY,
    "settings as wide as the table": "Rate,1,1,1\nGain,2,2,8\n\n" + CLEAN,
    "a table of settings": "gain,offset,rate,mode\n1.5,0.2,50,idle\n\n" + CLEAN,
    "datalogger": '"TOA5","Mast","CR1000","5123","Std.32","CPU:a.CR1","771","Fast"\n'
    '"TIMESTAMP","tilt","load","hum","state"\n"TS","deg","N","%",""\n"","Smp","Avg","Avg","Smp"\n'
    + lines('"2024-03-11 {clock}",{0},{1},{2},"{3}"'),
    "measurement file": "Measurement\t\nWriter_Version\t2.1\n***End_of_Header***\t\n\t\nChannels\t4\t\t\t\t\n"
    "X0\t0,0\t0,0\t0,0\t0,0\t\n***End_of_Header***\t\t\t\t\t\nX_Value\ttilt\tload\thum\tstate\tComment\n"
    + commas(lines("\t{0}\t{1}\t{2}\t{3}")),
    "room occupancy": '"date","tilt","load","hum","state"\n'
    + lines('"14{n}","2015-02-04 {clock}",{0},{1},{2},{3}'),
    "air quality": "Date;Time;tilt;load;hum;state;;\n"
    + commas(lines("10/03/2004;{clock};{0};{1};{2};{3};;")).replace(":", ".")
    + ";;;;;;;\n" * 114,
    "row names": HEADER + lines("{n},{0},{1},{2},{3}"),
    "row names between spaces": '"tilt" "load" "hum" "state"\n' + lines('"{n}" {0} {1} {2} "{3}"'),
    "names that no row fills": "tilt,load,hum,state,lat,lon,note\n" + BODY,
    "empty columns": "tilt,spare,load,hum,state,lat,lon\n" + lines("{0},,{1},{2},{3},,"),
    "a timestamp last": "tilt,load,hum,state,at\n" + lines("{0},{1},{2},{3},2024-03-11 {clock}"),
    "a clock with a zone": "at," + HEADER + lines("2024-03-11 {clock} +0100,{0},{1},{2},{3}"),
    "a clock with a year": "at," + HEADER + lines("Mon Mar 11 {clock} 2024,{0},{1},{2},{3}"),
    "a clock before its date": "at," + HEADER + lines("{clock} 11/03/2024,{0},{1},{2},{3}"),
    "a clock with a month": "at," + HEADER + lines("Mar 11 09:05,{0},{1},{2},{3}"),
    "a clock with a zone's name": "at," + HEADER + lines("2024-03-11 {clock} UTC,{0},{1},{2},{3}"),
    "a clock in brackets between tabs": ("at," + HEADER + lines("[{clock}],{0},{1},{2},{3}")).replace(
        ",", "\t"
    ),
    "a morning clock": "at," + HEADER + lines("{clock} AM,{0},{1},{2},{3}"),
    "a clock in brackets": "at," + HEADER + lines("[{clock}],{0},{1},{2},{3}"),
    "a clock between tabs": ("at," + HEADER).replace(",", "\t")
    + commas(lines("{clock}\t{0}\t{1}\t{2}\t{3}")),
    "a clock between spaces": ("at," + HEADER).replace(",", " ") + lines("{clock} {0} {1} {2} {3}"),
    "a terminal's banner": "=~=~=~= PuTTY log 2024.02.03 10:00:00 =~=~=~=\nInitializing SD card, wait\n"
    + CLEAN,
    "a monitor's banner": "--- Terminal on COM3 | 9600 8-N-1\n--- Quit: Ctrl+C | Menu: Ctrl+T\n" + CLEAN,
    "NUL bytes": "\0\0" + CLEAN + "\0" * 500,
    "a header after the first row": BODY.replace("\n", "\nReady\n" + HEADER, 1),
    "a header after a restart": lines(rows=ROWS[:20]) + "Ready\n" + HEADER + lines(rows=ROWS[20:]),
    "units after a restart": HEADER
    + "deg,N,%,\n"
    + BODY.replace("running\n", f"running\n{HEADER}deg,N,%,\n", 9),
    "names and units as comments": "# " + HEADER + "# deg,N,%,-\n" + BODY,
}


@pytest.mark.parametrize("form", HEADED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_log_gives_the_tidy_table_and_its_names(read, form, newline):
    dataset = read(HEADED[form].replace("\n", newline))
    assert (learned(dataset), names(dataset)) == (learned(read(CLEAN)), NAMES)


@pytest.mark.parametrize(
    "template",
    [
        "({0}, {1}, {2}, '{3}')",
        "['{0}', '{1}', '{2}', '{3}']",
        "(np.float64({0}), np.float64({1}), {2}, '{3}')",
        "[ {0}  {1} {2} {3}]",
        "{clock}.500 -> {0} {1} {2} {3}",
        "{clock}.500 {0}\t{1}\t{2}\t{3}",
        "Accel X: {0}, Y: {1}, Z: {2} m/s^2, {3}",
        "('{clock}', {0}, {1}, {2}, '{3}')",
        '"{clock}.000 -> {0}","{1}","{2}","{3}"',
        "{clock} RX: {0},{1},{2},{3}",
        "{0},{1},{2},{3},2024-03-11",
        "A0:{0},A1:{1},A2:{2},{3}",
        "x:{0},x:{1},x:{2},{3}",
        "acc: {0} {1} gyro: {2} is: {3}",
        "{0},{1},{2},{3},{clock}",
    ],
)
def test_a_capture_without_a_header_gives_the_tidy_table(read, template):
    assert learned(read(lines(template))) == learned(read(CLEAN))


@pytest.mark.parametrize("template", ["0x{0:04X},0x{1:x},{2}", "a:0x{0:X} b:0X{1:02X} y:{2}"])
def test_hexadecimal_readings_are_numbers(read, template):
    rows = [[37 * i % 1024, i % 11, "ab"[i % 2]] for i in range(800)]
    assert learned(read(lines(template, rows))) == learned(read(lines("{0},{1},{2}", rows)))


def test_a_rare_label_on_the_last_line_is_not_taken_for_damage(read):
    assert read("x,fault\n" + lines("{0},none") + "9.00,leak").labels == ("leak", "none")


def test_labels_keep_their_units_and_colons(read):
    dataset = read("x,supply,y\n" + "1,5V,fault:belt\n2,12V,fault:gear\n" * 9, categorical="supply")
    assert (dataset.schema.columns[1].categories, dataset.labels) == (
        ("12V", "5V"),
        ("fault:belt", "fault:gear"),
    )
    assert read("x,y\n" + "1,0x1F\n2,0x20\n" * 9).labels == ("0x1F", "0x20")


@pytest.mark.parametrize(
    "template",
    [
        "T{0},{1},{3}",
        "COM3 at {clock} said {0},{1},{3}",
        "${1},{2},{3}",
        "{2},{0} at {1},{3}",
        "{2},({0},{1}),{3}",
    ],
)
def test_numbers_in_a_form_that_is_not_read_never_become_categories(read, template):
    with pytest.raises(InputError, match=r"line 1: .* not a plain number"):
        read(lines(template), header=False)


@pytest.mark.parametrize("failed", ["ovf", "inf", "-inf", "INF", "nan", "-nan(ind)", "#DIV/0!"])
@pytest.mark.parametrize("template", ["{0},{1},{2},{3}", "a:{0},b:{1} N,c:{2},d:{3}"])
@pytest.mark.parametrize("count", [90, 6000])
def test_a_failed_reading_is_missing(read, failed, template, count):
    def with_cell(cell):
        return [[a, cell if i % 7 == 0 else b, c, d] for i, (a, b, c, d) in enumerate(sensor_rows(count))]

    assert learned(read(lines(template, with_cell(failed)))) == learned(read(lines(rows=with_cell(""))))


BOOT = "ets Jul 29 2019 12:21:46\n\nrst:0x1 (POWERON_RESET),boot:0x13\nconfigsip: 0, SPIWP:0xee\n" + (
    "clk_drv:0x00,q_drv:0x00,d_drv:0x00,cs0_drv:0x00\n" + "load:0x3fff0030,len:1184\n" * 7
)


@pytest.mark.parametrize(
    "misfit",
    [
        "1.25,22",
        "1.25,22.10,41.0,idle1.30,22.51,40.2,idle",
        "1.25,22.1.30,40.2,idle",
        "1.25,2\0\0\x0022.51,40.2,idle",
        "1.25,22.10,41.0,",
        "1.25,22.10,41.0,nan",
        "1.25,22.10,41.0,idStarting card... ready",
        "1.25,22.10,41.0,runn\n" + HEADER.strip(),
        "Failed to read from sensor!",
        "ERR,ERR,ERR,ERR",
        BOOT + HEADER.strip(),
    ],
)
@pytest.mark.parametrize("row", [0, 1, 45, 90])
def test_a_line_that_does_not_fit_is_left_out_and_named(read, misfit, row):
    top = "Starting card... ready\n" + HEADER + lines(rows=ROWS[:row])
    dataset = read(top + misfit + "\n" + lines(rows=ROWS[row:]))
    assert (learned(dataset), names(dataset)) == (learned(read(CLEAN)), NAMES)
    if row:
        assert re.search(rf"not fit: lines? {row + 3}\b", dataset.notes[0])


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{0},{1},{2},{3}", "3.25,22.10,41.0,running"),
        ("{3},{2},{1},{0}", "running,41.0,22.10,3.25"),
        ('"{3}",{2},{1},"{0}"', '"running",41.0,22.10,"3.25"'),
        ("({0}, {1}, {2}, '{3}')", "(3.25, 22.10, 41.0, 'running')"),
        ("a:{0},b:{1},c:{2},d:{3}", "a:3.25,b:22.10,c:41.0,d:running"),
        ("{clock}.000 -> {0},{1},{2},{3}", "10:00:00.000 -> 3.25,22.10,41.0,running"),
    ],
)
def test_a_capture_may_stop_at_any_character(read, template, line):
    whole = learned(read(lines(template)))
    for end in range(1, len(line)):
        assert learned(read(lines(template) + line[:end])) == whole, line[:end]
    assert len(read(lines(template) + line).targets) == 91


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{0},{1},{2},{3}", "3.25,22.10,41.0,running"),
        ("{3},{2},{1},{0}", "running,41.0,22.10,3.25"),
        ("({0}, {1}, {2}, '{3}')", "(3.25, 22.10, 41.0, 'running')"),
        ("tilt:{0},load:{1},hum:{2},state:{3}", "tilt:3.25,load:22.10,hum:41.0,state:running"),
    ],
)
def test_a_capture_may_start_at_any_character(read, template, line):
    whole = learned(read(lines(template)))
    for start in set(range(1, len(line))) - {line.index(",")}:  # that one is a row with a missing reading
        assert learned(read(f"{line[start:]}\n{lines(template)}")) == whole, line[start:]


@pytest.mark.parametrize("answer", ["", "nan", "ovf", "inf", "?"])
def test_rows_without_a_number_to_learn_are_left_out(read, answer):
    assert learned(read(NUMBERS + f"idle,40.0,20.00,{answer}\n" * 4)) == learned(read(NUMBERS))


@given(st.integers(0, 999), st.sets(st.integers(0, 5999), max_size=12), st.sampled_from(["{3}", '"{3}"']))
def test_misfits_anywhere_in_a_long_log_cost_only_themselves(read, seed, places, label):
    rows = lines("{0},{1},{2}," + label, sensor_rows(6000, seed % 2)).splitlines(keepends=True)
    faults = ["1.25,2\n", "Reset\n", "1.25,22.1.30,40.2,idle\n", "1.25,22.10,40.2,\n"]
    damaged = [faults[(seed + at) % 4] if at in places else row for at, row in enumerate(rows)]
    dataset = read(HEADER + "".join(damaged))
    assert learned(dataset) == learned(read("".join(row for at, row in enumerate(rows) if at not in places)))
    assert ", ".join(str(at + 2) for at in sorted(places)) in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "1.25,22\n" * 5, "line 92: expected 4 cells, but found 2. With 5 of 95 lines"),
        (CLEAN + "1.25,22.10,41.0,\n" * 5, "line 92: column 'state' holds a missing value"),
        (CLEAN.replace("idle\n", "idle\nSensor failed\n"), "line 3: expected 4 cells"),
        (CLEAN + "1.25,22.10,41.0,worn, badly\n" * 2, "line 93: .* put it in double quotes"),
        (CLEAN + "load,tilt,hum,state\n22.10,1.25,41.0,idle\n", "line 92: another header"),
        (CLEAN.replace("idle\n", '"idle\n', 1), "line 2: a quote"),
        ("millis,tilt,load,hum\n" + lines("{n},{0},{1},{2},{3}"), "line 1: expected 5 cells"),
        ("tilt,state,ratio\n" + lines("{0},{3},1:10"), "'ratio', looks like a timestamp.* --target"),
        ("tilt,state,millis\n" + lines("{0},{3},{n}00"), "'millis', looks like a timestamp.* --target"),
        (HEADER + lines("{0}V,{1},{2},{3}") + "900mV,22.10,41.0,idle\n", "line 92: .* '900mV'"),
        (CLEAN.encode("utf-16-le"), "NUL bytes.* --encoding"),
        ((CLEAN * 9).encode() + b"\xb0C\n", "line 820: byte 0xb0"),
        (CLEAN.replace("\n", "\r").encode() + b"\xb0C\r", "line 92: byte 0xb0"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_log_in_doubt_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        *("11.Mar.2024", "11MAR2024", "11-Mar", "Mar 11", "March 11th, 2024", "11th March 2024"),
        *("Mar/11/2024", "11 août 2024", "11.03.24", "11. 3. 2024", "2024-03", "2024年3月11日"),
        *("20240311 0905", "09.05.00", "9.05.00,250", "09_05_00", "9h05", "9 AM"),
    ],
)
def test_dates_and_times_are_known_in_any_common_spelling(read, text):
    assert learned(read(lines(f'"{text}",{{0}},{{1}},{{2}},{{3}}'))) == learned(read(CLEAN))


@pytest.mark.parametrize("text", ["marker 10", "decay-12", "10-19", "1.2.3", "192.168.1.20", "5 pm", "may"])
def test_other_text_is_not_a_timestamp(text):
    assert not is_timestamp(text)


PIECES = [*",;\t \n\n\"'()[]{}:=#%?-.\0", "09:00:00 -> ", "0x", "1e999", "b'", "@data\n", HEADER, "\n" * 99]


@given(
    st.sampled_from(list(HEADED.values())),
    st.randoms(use_true_random=False),
    st.sampled_from([40, 200, 9999]),
)
def test_any_damage_to_a_log_gives_a_dataset_or_a_clear_error(read, text, chance, length):
    text = text[:length]
    for _ in range(chance.randint(1, 6)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 1, 9]) :]
    with contextlib.suppress(InputError):
        dataset = read(text)
        assert len(dataset.readings.words) == len(dataset.targets) * len(dataset.schema.columns)


def test_answers_keep_their_decimal_commas_when_coded_rows_are_left_out(tmp_path):
    path = tmp_path / "log.csv"
    answers = [-200 if row % 20 == 0 else row * 37 % 101 + 0.5 for row in range(60)]
    body = "".join(f"{row * 37 % 101};{answer}\n" for row, answer in enumerate(answers))
    path.write_text("reading;level\n" + body.replace(".", ","))
    assert list(read_dataset(path, missing=-200).targets) == [each for each in answers if each != -200]
