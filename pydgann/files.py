"""Writes files so that a full disk or a kill leaves the old one whole."""

import os
import shutil
from pathlib import Path

from pydgann.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The file that `path` leads to, if it can be replaced. Call this before work whose result goes there."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return target


def replace_file(path: str | os.PathLike[str], contents: str | bytes) -> None:
    """Write a file beside `path`, then rename it into place. Text is UTF-8."""
    target = check_writable(path)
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
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
