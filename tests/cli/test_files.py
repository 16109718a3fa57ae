"""Every command reads the same forms of file, and `predict` keeps its answers beside their rows."""

import shlex
from pathlib import Path

import pytest
from support.logs import STATES, lines, sensor_rows
from support.sample_models import larger

import pydgann
from pydgann.cli import _parser, main

PAIRS = [[i % 7 + 0.5, i % 5] for i in range(40)]
ANSWERS = ["a" if a > b else "b" for a, b in PAIRS]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    larger().save("larger.json")
    return lambda command: (main(shlex.split(command)), *capsys.readouterr())


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("a,b\n", "{0},{1}"),
        ("a,b\nV,V\n", "{0},{1}"),
        ("Ready\n", "{clock} -> b:{1} a:{0}V"),
        ("", "({0}, {1})"),
    ],
)
@pytest.mark.parametrize("misfit", ["3", "1,23,4", "ERR,ERR"])
@pytest.mark.parametrize("row", [1, 20, 40])
def test_predict_leaves_an_empty_line_for_a_line_that_does_not_fit(run, header, template, misfit, row):
    pairs = [[int(2 * a), 2 * b] for a, b in PAIRS]
    Path("rows.txt").write_text(
        header + lines(template, pairs[:row]) + f"{misfit}\n" + lines(template, pairs[row:])
    )
    status, out, err = run("predict larger.json rows.txt")
    assert (status, out.splitlines()) == (0, [*ANSWERS[:row], "", *ANSWERS[row:]])
    assert f"line {header.count(chr(10)) + row + 1} of rows.txt" in err


@pytest.mark.parametrize("top", ["a,b\n3\n", "a,b\nSensor failed\n", "a,b\nERR,ERR\n", "3\n"])
def test_predict_keeps_its_place_when_the_first_row_does_not_fit(run, top):
    Path("rows.txt").write_text(top + "1,2\n4,3\n" * 9)
    assert run("predict larger.json rows.txt")[1] == "\n" + "b\na\n" * 9


def test_predict_answers_rows_that_score_leaves_out(run):
    Path("one.csv").write_text("a,b,larger\n" + "1,2,b\n" * 20 + "4,3,\n")
    Path("two.csv").write_text("b,a,larger\n1,2,a\n")
    assert run("predict larger.json one.csv two.csv") == (0, "b\n" * 20 + "a\na\n", "")
    _, out, err = run("score larger.json one.csv two.csv")
    assert "100.0% on the 21 rows of one.csv and 1 other file" in out
    assert "line 22 of one.csv" in err


def test_paths_label_the_files_of_fit_test_and_score(run, c_core):
    for take in range(3):
        for state in STATES:
            rows = [row for row in sensor_rows(seed=take) if row[3] == state]
            Path(f"{state}.{take}.txt").write_text(lines("{clock},{0},{1},{2}", rows))
    old, new = (
        " ".join(f"{state}.{take}.txt" for state in STATES for take in takes) for takes in ("01", "2")
    )
    status, out, _ = run(f"fit {old} --label-by name --effort 1 -o m.json --test {new}")
    assert (status, pydgann.load("m.json").answer.labels) == (0, tuple(sorted(STATES)))
    assert "whole groups" in out
    score = run(f"score m.json {new} --label-by name")[1]
    assert "on the 90 rows" in score
    assert score in out
    assert run("predict m.json idle.2.txt")[1].split().count("idle") > 20


def test_the_test_file_may_come_before_the_data(run, c_core):
    Path("log.csv").write_text(lines())
    Path("new.csv").write_text(lines(rows=sensor_rows(30)))
    assert "the 30 rows of new.csv" in run("fit --test new.csv log.csv --effort 1 -o m.json")[1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit --test a.csv b.csv c.csv", "name the files"),
    ],
)
def test_arguments_in_doubt_are_refused(run, command, cause):
    status, _, err = run(f"{command} -o m.json")
    assert (status, cause in err) == (2, True)


def test_an_error_code_may_be_negative():
    options = _parser().parse_args(shlex.split("fit log.csv --missing -127 --missing -9.9e37 -o m.h"))
    assert options.missing == [-127, -9.9e37]
