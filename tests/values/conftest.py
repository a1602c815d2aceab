import pytest

from tests.support import tickets


@pytest.fixture(autouse=True)
def _in_a_folder_of_tickets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tickets.write_schema()
    tickets.write_rows()
