import logging

import pytest
from watching import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(autouse=True)
def no_failure_is_logged(caplog):
    """The debugger logs its own faults and goes on, so a test would not notice them."""
    yield
    failures = [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR]
    assert [record for record in failures if record.name == "tumble"] == []
