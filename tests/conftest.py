"""A dropped method fails the test in which it happens. `pyproject.toml` sees to that in this process."""

import os

import pytest

# The same for the commands that tests start. Workers pass their warnings to the process that started them.
os.environ["PYTHONWARNINGS"] = "error:Dropped the method"


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright.sync_api")
    from tests.support.browser import PROGRAM, chromium

    if not PROGRAM:
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def only_methods(monkeypatch):
    """Leave only the named methods in the table, so that no other covers for them."""
    from definable.predict import schedule

    def keep(*names):
        kept = {method: reason for method, reason in schedule.METHODS.items() if method.name in names}
        assert len(kept) == len(names)
        monkeypatch.setattr(schedule, "METHODS", kept)

    return keep
