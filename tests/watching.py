"""Real Chromium, and a program that steps on a thread while a test works its debugger."""

import contextlib
import shutil
import threading
import time

import pytest

PATIENCE = 90  # s. Only a failure waits this long.
_FLAGS = (
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def until(condition):
    """Returns what the condition gives, once that is true."""
    end = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < end, "it never came to pass"
        time.sleep(0.005)
    return result


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium; .ci/run names the packages")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextlib.contextmanager
def running(closable, program):
    """Runs `program` on a thread, until it ends once `closable` is closed."""
    errors = []

    def guarded():
        try:
            program()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        closable.close()
        thread.join(PATIENCE)
    assert not thread.is_alive() and not errors, errors


def ask(session, question):
    """What `question` returns between two steps, after all that was asked for before it."""
    answers = []
    session.post(lambda: answers.append(question()))
    return until(lambda: answers)[0]
