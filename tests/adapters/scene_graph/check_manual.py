"""Runs the examples of this framework's page, which tests/test_docs.py leaves to this process."""

import os
from pathlib import Path

import frameworks_3d  # noqa: F401
from test_docs import run_examples


def test_the_page_runs():
    run_examples(Path("docs", os.environ["TUMBLE_FRAMEWORK"] + ".md"))
