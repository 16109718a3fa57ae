"""Writes files so that a full disk or a kill leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydgann.errors import InputError

AnyPath = str | os.PathLike[str]


def check_writable(path: AnyPath) -> Path:
    """The file that `path` leads to, if it can be replaced. Call this before work whose result goes there."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return target


def is_same_file(first: AnyPath, second: AnyPath) -> bool:
    """Whether two paths lead to one file, by any kind of link. The file need not exist yet."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return Path(os.path.realpath(first)) == Path(os.path.realpath(second))


def replace_file(path: AnyPath, contents: str | bytes) -> None:
    """Write a file beside `path`, then rename it into place. Text is UTF-8."""
    replace_files({os.fspath(path): contents})


def replace_files(files: Mapping[str, str | bytes]) -> None:
    """Replace all of these files, or else none. Every one is written before any is renamed into place."""
    targets = {path: check_writable(path) for path in files}
    with ExitStack() as cleanup:
        drafts, backups = {}, {}
        for path, target in targets.items():
            with _errors_naming(path):
                drafts[path] = cleanup.enter_context(_draft(target, files[path]))
                if target.exists() and len(files) > 1:
                    backups[path] = cleanup.enter_context(_draft(target, target.read_bytes()))
        # Renaming can fail too, as it does on Windows while another program has the file open.
        with ExitStack() as undo:
            for path, target in targets.items():
                with _errors_naming(path):
                    drafts[path].replace(target)
                if path in backups:
                    undo.callback(backups[path].replace, target)
                elif len(files) > 1:
                    undo.callback(target.unlink)
            undo.pop_all()


@contextmanager
def _draft(target: Path, contents: str | bytes) -> Iterator[Path]:
    """A file beside `target`, with its permissions. It is removed afterwards, unless it was renamed."""
    draft = target.with_name(f".pydgann-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(
                contents.encode("utf-8", "backslashreplace") if isinstance(contents, str) else contents
            )
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _errors_naming(path: str) -> Iterator[None]:
    """The user knows the file by this path, and not by its draft's."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
