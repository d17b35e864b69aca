"""Warnings that point at the user's own line."""

import os
import sys
import warnings

from tumble.errors import PhysicsWarning

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn(message: str) -> None:
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, PhysicsWarning, stacklevel=level)
