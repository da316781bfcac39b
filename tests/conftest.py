import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

from nmrdp_baselines import cli

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def nmrdp(monkeypatch, capsys):
    """Run the command in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["nmrdp", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=printed.out, err=printed.err)

    return call
