"""The files that `-o` names."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from pydgann.errors import InputError, Interrupted
from pydgann.files import check_writable, replace_file
from pydgann.model import Model

_FORMS = (".json", ".h", ".svg")


def check_outputs(options: Namespace) -> None:
    for path in map(Path, options.output):
        if path.suffix.lower() not in _FORMS:
            raise InputError(
                f"cannot tell what to write to {path}: end its name with one of {', '.join(_FORMS)}"
            )
        check_writable(path)
    if options.name is not None and (nearest := _c_name(options.name)) != options.name:
        raise InputError(f"--name must be a C identifier, such as {nearest}, not {options.name!r}")


def _c_name(text: str) -> str:
    from pydgann.export.c.names import c_name

    return c_name(text)


def write_outputs(model: Model, options: Namespace) -> None:
    def contents(path: Path) -> str:
        if path.suffix.lower() == ".h":
            return model.to_c(
                _c_name(options.name or path.stem), trainable=getattr(options, "trainable", False)
            )
        return model.to_svg() if path.suffix.lower() == ".svg" else model.to_json()

    # Everything is made before anything is written, so that a refusal changes no file.
    for path, text in [(path, contents(path)) for path in map(Path, options.output)]:
        replace_file(path, text)


@contextmanager
def saving_if_interrupted(output: str) -> Iterator[None]:
    try:
        yield
    except Interrupted as interruption:
        if interruption.model is None:
            raise KeyboardInterrupt("interrupted before there was a model to save") from None
        names = (Path(output).with_suffix(f".interrupted-{number}.json") for number in count(1))
        path = next(name for name in names if not name.exists())
        interruption.model.save(path)
        raise KeyboardInterrupt(f"interrupted. The best model so far is in {path}, ready to export") from None
