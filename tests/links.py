"""Symbolic links, which Windows allows only some users to make, and Wine only pretends to make."""

import contextlib
import sys

import pytest


def link(path, target):
    """Makes `path` a link to `target`, or skips the test."""
    if sys.platform != "win32":
        path.symlink_to(target)
        return
    with contextlib.suppress(OSError):
        path.symlink_to(target, target.is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
