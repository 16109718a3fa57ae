"""Where the C sources are. The build runs this file by path, so it imports nothing of the package."""

import hashlib
from pathlib import Path


def files() -> list[Path]:
    """The files of csrc/: inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "csrc" if (package / "csrc").is_dir() else package.parent / "csrc"
    return sorted(folder.glob("*.[ch]"))


def digest() -> str:
    """Identifies the sources, so that a binary built from others is noticed."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in files())).hexdigest()
