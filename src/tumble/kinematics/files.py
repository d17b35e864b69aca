"""Writes samples as CSV, and replaces files atomically."""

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
    """Yields a function that writes a sample, a row per body. Unknown values stay empty."""
    columns, as_text = ["time", "body"], functools.cache(_as_text)
    for name in sampler.quantities:
        axes = "xyzw"[: sampler.size(name)]
        columns += [QUANTITIES[name].prefix + axis for axis in axes] or [name]
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda time, sample, names: writer.writerows(
            (round(time, 9), as_text(name), *(f"{x:z.9g}" if x == x else "" for x in row))
            for name, row in zip(names, np.column_stack([*sample.values()]).tolist(), strict=True)
        )


def _as_text(name: str) -> str:
    """Escapes a name, because a spreadsheet would evaluate a cell that starts like a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary file that replaces `path`, with its permissions, if the block succeeds.

    If `path` is a symbolic link, the link stays and its target is replaced.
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
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    with _blaming(path):
        # Create it private, because a process that opens it now could still read it after a chmod.
        temporary.touch(0o600 if old else 0o666, exist_ok=False)
    try:
        yield temporary
        if old:
            _inherit_access(temporary, old)
        with _blaming(path):  # Windows refuses while another program has the file open.
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Makes an error name the user's file, and not the temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _inherit_access(temporary: Path, old: os.stat_result) -> None:
    """Copies the old file's group, mode and owner, as far as the user and file system allow."""
    if sys.platform != "win32":  # On Windows a file inherits its folder's rights and has no mode.
        with suppress(OSError):
            os.chown(temporary, -1, old.st_gid)
        mode = old.st_mode & 0o777
        # A different group gets only the rights of "others".
        if temporary.stat().st_gid != old.st_gid:
            mode = (mode & ~stat.S_IRWXG) | (mode & stat.S_IRWXO) << 3
        with suppress(OSError):
            temporary.chmod(mode)
        with suppress(OSError):
            os.chown(temporary, old.st_uid, -1)
