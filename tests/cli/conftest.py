import json
from typing import NamedTuple

import pytest

from definable.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder. Keywords are files to write there first."""
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        status = main(line.split())
        return Outcome(status, *capsys.readouterr())

    return command
