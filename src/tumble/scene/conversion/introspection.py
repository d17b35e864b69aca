"""Reads the annotations and signatures of users' classes.

From Python 3.14 on, annotations are evaluated as they are read. One that names what only a type
checker imports would then raise, so it is read as a forward reference.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    annotations_of = partial(get_annotations, format=Format.FORWARDREF)
    _signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    annotations_of = inspect.get_annotations
    _signature = inspect.signature


def needs_arguments(function: Callable[..., object]) -> bool:
    try:
        _signature(function).bind()
    except TypeError:
        return True
    return False
