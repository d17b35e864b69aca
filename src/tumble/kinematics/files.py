"""Samples as CSV, in files that appear whole or not at all."""

import csv
import errno
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tumble.kinematics.sampling import QUANTITIES, Sample, Sampler
from tumble.text import printable


@contextmanager
def csv_writer(
    path: Path, sampler: Sampler
) -> Iterator[Callable[[float, Sample, Sequence[str]], None]]:
    """Gives a function that writes a row for each body. What is unknown is an empty cell."""
    columns, as_text = ["time", "body"], functools.cache(_as_text)
    for name in sampler.quantities:
        columns += [QUANTITIES[name].prefix + axis for axis in "xyzw"[: sampler.size(name)]] or [
            name
        ]
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda time, sample, names: writer.writerows(
            (round(time, 9), as_text(name), *(f"{x:z.9g}" if x == x else "" for x in row))
            for name, row in zip(names, np.column_stack([*sample.values()]).tolist(), strict=True)
        )


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if all goes well."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
