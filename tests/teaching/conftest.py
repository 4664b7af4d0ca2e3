import pytest

from pca_conformance.cli import main
from pca_conformance.tables import read_table


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `pca-conformance` in an empty directory, check its status, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        try:
            exit_status = main([str(word) for word in arguments])
        except SystemExit as stop:
            exit_status = stop.code
        printed = capsys.readouterr()
        assert exit_status == status, printed.out + printed.err
        return printed.err if status == 4 else printed.out

    return run_command


@pytest.fixture
def read_text(tmp_path):
    """Save text or bytes as a CSV file, and read it with `read_table`."""

    def save_and_read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, **options)

    return save_and_read
