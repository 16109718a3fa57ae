"""Builds an example and runs it on an emulated chip. docs/firmware.md lists the tools that this needs."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from boards import BOARDS, BoardError, call, run_sketch

from pydgann.export.vendor import vendor

HERE = Path(__file__).resolve().parent


def run_arduino(folder: Path) -> str:
    sketch = shutil.copytree(HERE / "Calibrate", folder / "Calibrate")
    call([sys.executable, "make_curve.py"], sketch)
    vendor(folder / "dgann", arduino=True)
    return run_sketch(sketch / "Calibrate.ino", folder / "dgann")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", choices=["classifier", "controller", "arduino"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if options.example == "arduino":
                printed = run_arduino(Path(scratch))
            else:
                board = BOARDS["cortex-m0"]
                printed = board.run(board.build(Path(scratch, "image"), [HERE / f"{options.example}.c"]))
        except FileNotFoundError as error:
            sys.exit(f"{error.filename} is not installed: docs/firmware.md lists the packages")
        except BoardError as error:
            sys.exit(str(error))
    print(printed, end="")


if __name__ == "__main__":
    main()
