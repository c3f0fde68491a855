import json
import sys

import pytest

from flywheel.cli.main import main


@pytest.fixture
def flywheel(monkeypatch, capsys):
    """Runs a command as a user does, and gives its JSON or all that it printed."""

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["flywheel", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return json.loads(out) if "--json" in arguments else out + err

    return call
