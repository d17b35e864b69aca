"""A pytest plugin that skips a test when it asks for what a browser lacks.

Tumble's own attempt to start a thread or to import a missing package still fails the test.
"""

from pathlib import Path
from traceback import walk_tb

import pytest

import tumble

PACKAGE = str(Path(tumble.__file__).parent)


def lacking(error):
    files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
    if isinstance(error, ImportError) and "Run: await micropip.install" in str(error):
        return str(error).partition(" Run:")[0]
    if any(file.startswith(PACKAGE) for file in files):
        return None
    if "can't start new thread" in str(error):
        return "the test starts a thread"
    if "does not support processes" in str(error):
        return "the test starts a process"
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except (ImportError, RuntimeError, OSError) as error:
        if reason := lacking(error):
            pytest.skip(reason)
        raise


pytest_runtest_setup = pytest_runtest_call
