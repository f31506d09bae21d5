import pytest

from wordferry.corpus import read_corpus


@pytest.fixture
def write(tmp_path):
    """Write a file with its line ends as given, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read one file's content as a corpus."""
    return lambda name, content, **options: read_corpus([write(name, content)], **options)


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Like `write`, for the many examples of a property."""
    folder = tmp_path_factory.mktemp("examples")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save
