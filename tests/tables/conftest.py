import pytest

from cogra.tables import read_table, sources


@pytest.fixture(params=["whole", "in chunks"])
def read(request, tmp_path, monkeypatch):
    """Read text or bytes as a file. Every test runs again with chunks of a few lines."""
    if request.param == "in chunks":
        monkeypatch.setattr(sources, "BLOCK_BYTES", 256)

    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
