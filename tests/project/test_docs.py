"""The manual's code runs, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.targets import ROOT, call, run_c

import pydgann

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def run_command(line):
    program, *arguments = shlex.split(line)
    return call([sys.executable, *(["-m", "pydgann"] if program == "pydgann" else []), *arguments])


@pytest.fixture
def checkout(c_core, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_runs(page, checkout):
    """The pages hold their own assertions."""
    variables = {}
    for block in blocks(page, "python"):
        exec(block, variables)


def test_the_readmes_header_gives_pythons_answers_on_a_cortex_m0(checkout):
    readme = ROOT / "README.md"
    printed = run_command(blocks(readme, "sh")[0].splitlines()[0].split(" && ")[1] + " -o digits.json")
    assert set(blocks(readme, "text")[0].splitlines()) - {"..."} <= set(
        printed.replace(", digits.json", "").splitlines()
    )

    lines = (checkout / "examples" / "pendigits_test.csv").read_text().splitlines()[1:]
    rows = [list(map(int, line.split(",")[:-1])) for line in lines] + [[-32767] * 16, [32767] * 16]
    include, _, usage = blocks(readme, "c")[0].partition("\n")
    source = f"""{include}
        #include "board.h"
        static const int16_t rows[][16] = {str(rows).replace("[", "{").replace("]", "}")};
        int main(void) {{
            {usage}
            board_print(digit);
            for (int r = 0; r < {len(rows)}; r++) board_print(digits_labels[digits_predict(rows[r])]);
            return digits_self_test();
        }}"""
    assert run_c("cortex-m0", source, checkout) == "8" + "".join(
        map(str, pydgann.load("digits.json").predict(rows))
    )


def test_the_tutorial_runs_as_printed(checkout):
    page = ROOT / "docs" / "tutorial.md"
    printed = "".join(run_command(line) for block in blocks(page, "sh") for line in block.splitlines())
    log, summary = blocks(page, "text")
    assert Path("pump.csv").read_text().startswith(log)
    assert summary in printed
    run_c("cortex-m0", *blocks(page, "c"), checkout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
