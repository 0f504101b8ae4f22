import os

import pytest

from definable.runtime import forks


@pytest.fixture
def forked(monkeypatch):
    """The processes that this one forks. It does so at once, whatever threads other tests have left."""
    if not hasattr(os, "eventfd"):
        pytest.skip("only Linux forks")
    fork, processes = os.fork, []

    def noted():
        processes.append(fork())
        return processes[-1]

    monkeypatch.setattr(os, "fork", noted)
    monkeypatch.setattr(forks, "can_fork", lambda: True)
    monkeypatch.setattr(forks, "ALONE_SECONDS", 0.0)
    return processes
