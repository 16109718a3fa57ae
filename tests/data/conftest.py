import pytest

from pydgann.data.training_file import read_dataset


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads a dataset from text or bytes."""
    path = tmp_path_factory.mktemp("csv") / "log.csv"

    def read(text, **options):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_dataset(path, **options)

    return read
