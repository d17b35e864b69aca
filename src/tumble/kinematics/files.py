"""Samples as CSV, in files that appear whole or not at all."""

import csv
import errno
import functools
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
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
    """A file to write, which takes the place and the permissions of `path` if all goes well.

    A symbolic link stays, and the file that it leads to is replaced.
    """
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and stat.S_ISDIR(old.st_mode):
        raise IsADirectoryError(errno.EISDIR, "it is a folder", str(path))
    if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device is written to, never replaced.
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        # Private from the start, as whoever opens it now can still read it after a chmod.
        draft.touch(0o600 if old else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        if old:
            _inherit_access(draft, old)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _inherit_access(draft: Path, old: os.stat_result) -> None:
    """As far as this user and this file system allow."""
    if sys.platform != "win32":  # There a file has its folder's rights, and no mode.
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
        mode = old.st_mode & 0o777
        if draft.stat().st_gid != old.st_gid:  # Another group gets only what everyone had.
            mode = (mode & ~stat.S_IRWXG) | (mode & stat.S_IRWXO) << 3
        with suppress(OSError):
            draft.chmod(mode)
        with suppress(OSError):
            os.chown(draft, old.st_uid, -1)
