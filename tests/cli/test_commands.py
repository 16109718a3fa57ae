"""The commands do what they say, and a mistake costs one line and no file."""

import io
import random
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.sample_models import both_and_either, larger, mean_plus_one
from support.targets import ROOT

import pydgann
from pydgann.cli import main
from pydgann.errors import Interrupted

SAMPLE = ROOT / "tests" / "samples" / "classes_v1.json"


def write_log(path, seed, rows=300):
    """A pump is worn when it runs hot for its speed."""
    rng = random.Random(seed)
    lines = ["time,temp,rpm,state"]
    for second in range(rows):
        temp, rpm = rng.randint(20, 90), rng.randint(500, 3000)
        lines.append(f"{second},{temp},{rpm},{'worn' if temp > 30 + rpm / 60 else 'ok'}")
    Path(path).write_text("\n".join(lines))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with a log and a model, and returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    write_log("log.csv", seed=0)
    larger().save("larger.json")

    def run(command):
        return main(shlex.split(command)), *capsys.readouterr()

    return run


def test_fit_writes_every_form_and_reports_honestly(run, c_core):
    write_log("new.csv", seed=1)
    status, out, err = run(
        "fit log.csv --max-bytes 256 --effort 1 --test new.csv -o m.json -o pump.h -o m.svg"
    )
    assert (status, err) == (0, "")
    model = pydgann.load("m.json")
    assert (Path("pump.h").read_text(), Path("m.svg").read_text()) == (model.to_c("pump"), model.to_svg())
    assert f"{model.flash_bytes} bytes on a Cortex-M0+" in out
    assert f"{model.report.score:.1%} on held-out rows" in out
    assert "'time' behaves as a counter or a clock does" in out
    assert float(re.search(r"([\d.]+)% on the 300 rows of new.csv", out)[1]) > 90
    assert run("score m.json new.csv")[1] in out


def test_the_manuals_commands_run(run, c_core):
    root = ROOT
    shutil.copytree(root / "examples", "examples")
    commands = re.findall(r"^pydgann (.*)", (root / "docs" / "command-line.md").read_text(), re.MULTILINE)
    assert [run(command)[0] for command in commands] == [0, 0, 0]


def test_the_test_file_never_changes_the_model(run, c_core):
    write_log("new.csv", seed=1)
    run("fit log.csv --effort 1 -o plain.json")
    run("fit log.csv --effort 1 -o tested.json --test new.csv")
    assert Path("plain.json").read_text() == Path("tested.json").read_text()


def test_the_summary_gives_the_baseline_recall_and_other_budgets(run):
    words = " ".join(run(f"show {shlex.quote(str(SAMPLE))}")[1].split())
    assert "25 of 100 rows: contiguous blocks" in words
    assert "88.0% on held-out rows; always giving the commonest answer gets 60.0%" in words
    assert "défaut 4 75.0% 3 0 1 ok 15 93.3% 0 14 1" in words
    assert "bytes 96 148 weighted accuracy 71.0% 85.0%" in words


@pytest.mark.parametrize(
    "text",
    ["a,b\n1,2\n4,3\n", "note;B;larger;a\nx;2;;1\ny;3;;4\n", "1,2\n4,3\n", "1,2,b\n4,3,a\n"],
    ids=["plain", "reordered, with extras", "no header", "no header, with the target"],
)
def test_predict_finds_the_columns(run, text):
    Path("rows.csv").write_text(text)
    assert run("predict larger.json rows.csv") == (0, "b\na\n", "")


@pytest.mark.parametrize(
    ("model", "text", "answers"),
    [
        (larger, "1,1,2\n2,4,3\n", None),
        (larger, "1,2,?\n4,3,?\n", "b\na\n"),
        (mean_plus_one, "1,20,40\n2,10,0\n3,50,70\n", None),
        (mean_plus_one, "1,20,11\n2,10,7\n3,50,28\n", "11.5\n7.0\n27.5\n"),
    ],
)
def test_an_extra_column_is_not_taken_for_the_target_if_it_may_be_an_id(run, model, text, answers):
    model().save("m.json")
    Path("rows.csv").write_text(text)
    status, out, err = run("predict m.json rows.csv")
    assert (status, out, "in doubt" in err) == ((0, answers, False) if answers else (2, "", True))


def test_a_file_without_a_header_is_read_as_the_training_file_was(run):
    model = larger()
    replace(model, schema=replace(model.schema, left_out=(1,), target_position=0)).save("m.json")
    Path("rows.csv").write_text("b,1,99,2\na,4,99,3\nb,1,99,1\n")
    assert "100.0% on the 3 rows" in run("score m.json rows.csv")[1]


def test_numbers_and_bits_are_predicted_and_scored(run):
    mean_plus_one().save("mean.json")
    both_and_either().save("bits.json")
    Path("rows.csv").write_text("a,b,either,both,y\n0,1,1,0,1.5\n1,1,1,0,2\n")
    assert run("predict mean.json rows.csv")[1] == "1.5\n2.0\n"
    assert run("predict bits.json rows.csv")[1] == "False,True\nTrue,True\n"
    assert "1.0000 on the 2 rows" in run("score mean.json rows.csv --target y")[1]
    assert "50.0% on the 2 rows" in run("score bits.json rows.csv")[1]


def test_errors_are_printed_as_plain_amounts(run):
    mean_plus_one().save("mean.json")
    Path("rows.csv").write_text("a,b,y\n0,0,1.25\n0,0,0.75\n0,0,3175\n")
    assert "median 0.25, largest 3,170" in run("score mean.json rows.csv --target y")[1]


def test_export_names_the_c_after_the_file_unless_told(run):
    assert (
        run("export larger.json -o first-try.h")[0] == run("export larger.json -o m.h --name other")[0] == 0
    )
    assert "first_try_predict" in Path("first-try.h").read_text()
    assert "other_predict" in Path("m.h").read_text()


def test_solve_takes_several_outputs(run):
    Path("adder.csv").write_text("a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n")
    assert run("solve adder.csv --target sum --target carry -o m.json")[0] == 0
    assert run("predict m.json adder.csv")[1] == "0,0\n1,0\n1,0\n0,1\n"
    status, _, err = run("solve adder.csv --target sum --target carry --hidden 0 --effort 1 -o no.json")
    assert (status, err.count("\n"), Path("no.json").exists()) == (1, 1, False)


def test_vendor_copies_the_core(run):
    assert run("vendor lib")[0] == 0
    assert Path("lib/dgann.h").is_file()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("fit log.csv", "-o"),
        ("fit log.csv --max-bytes lots -o old.h", "--max-bytes"),
        ("fit log.csv --max-bytes 1 --effort 1 -o old.h", "bytes"),
        ("fit log.csv --seed -1 -o old.h", "seed"),
        ("fit log.csv --target nope -o old.h", "no column 'nope'"),
        ("fit log.csv --encoding nope -o old.h", "encoding"),
        ("fit log.csv --test larger.json -o old.h", "larger.json"),
        ("fit absent.csv -o old.h", "absent.csv: No such file"),
        ("fit . -o old.h", "error: ."),
        ("fit absent.csv -o old.h -o m.txt", "m.txt"),
        ("fit absent.csv -o old.h -o absent/m.h", "folder does not exist"),
        ("fit absent.csv -o old.h --name 2fast", "2fast"),
        ("export log.csv -o old.h", "not a model file"),
        ("predict larger.json log.csv", "lacks the model's column 'a', 'b'"),
        ("score larger.json log.csv", "lacks the target"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, command, cause):
    Path("old.h").write_text("/* Made by pydgann. */")
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert Path("old.h").read_text() == "/* Made by pydgann. */"


def test_users_text_cannot_command_the_terminal(run):
    larger(("\x1b[2Jwipe", "two\nlines")).save("m.json")
    Path("rows.csv").write_text('a,b,larger\n2,1,\x1b[2Jwipe\n1,2,"two\nlines"\n')
    assert run("predict m.json rows.csv")[1] == "\\x1b[2Jwipe\ntwo\\nlines\n"
    for command in ("score m.json rows.csv", "show m.json", "show \x1b.json"):
        text = "".join(run(command)[1:])
        assert "\\x1b" in text
        assert "\x1b" not in text


def test_ctrl_c_saves_under_a_new_name(run, monkeypatch):
    def interrupted(*_, **__):
        raise Interrupted(larger())

    monkeypatch.setattr(sys.modules["pydgann.train.fit"], "fit_dataset", interrupted)
    mean_plus_one().save("m.json")
    for name in ("m.interrupted-1.json", "m.interrupted-2.json"):
        status, _, err = run("fit log.csv -o m.json")
        assert (status, name in err, pydgann.load(name)) == (130, True, larger())
    assert pydgann.load("m.json") == mean_plus_one()


def test_a_terminal_gets_a_progress_bar(run, monkeypatch, c_core):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    run("fit log.csv --effort 1 -o m.json")
    assert "%|" in sys.stderr.getvalue()


def test_a_closed_pipe_is_quiet(tmp_path):
    larger().save(tmp_path / "m.json")
    (tmp_path / "rows.csv").write_text("a,b\n" + "1,2\n" * 50_000)
    command = [
        sys.executable,
        "-m",
        "pydgann",
        "predict",
        "--backend=python",
        tmp_path / "m.json",
        tmp_path / "rows.csv",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_the_version_is_printed():
    output = subprocess.check_output([sys.executable, "-m", "pydgann", "--version"], text=True)
    assert output == f"pydgann {pydgann.__version__}\n"


def test_an_extra_column_that_could_be_left_out_or_the_target_is_refused(run):
    model = larger()
    replace(model, schema=replace(model.schema, left_out=(0,))).save("m.json")
    Path("numbers.csv").write_text("7,2,1\n8,1,2\n")
    status, _, err = run("predict m.json numbers.csv")
    assert (status, "in doubt" in err) == (2, True)

    Path("dated.csv").write_text("2026-01-01,2,1\n2026-01-02,1,2\n")
    assert run("predict m.json dated.csv")[1].split() == list(map(str, model.predict([[2, 1], [1, 2]])))
