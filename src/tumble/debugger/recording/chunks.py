"""Reads a recording's chunks, and tells a truncated file from a damaged one."""

import os
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tumble.debugger.recording.layout import ENDING, HEAD, MAGIC, MAX_PAYLOAD, START, VERSION
from tumble.formats.files import Source


class Chunk(NamedTuple):
    payload: bytes
    checksum: int


def is_recording(path: Path) -> bool:
    """Whether a file is a recording, by its extension or else by its first bytes."""
    if path.suffix.lower() == ENDING or not path.is_file():
        return path.suffix.lower() == ENDING
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def skip_start(file: BinaryIO, source: Source) -> None:
    """Checks the file's magic bytes and version, and seeks to its first chunk."""
    place = "start of the file"
    start = source.checked(file.read(64), place)[: START.size]
    if not MAGIC.startswith(start[: len(MAGIC)]):
        raise source.error(place, "this is not a Tumble recording")
    if len(start) < START.size:
        raise source.error(place, "the file ends before the recording begins")
    if not 1 <= (version := START.unpack(start)[1]) <= VERSION:
        raise source.error(
            place, f"the recording is of version {version}, and this Tumble reads 1 to {VERSION}"
        )
    file.seek(START.size)


def read_chunk(file: BinaryIO, source: Source, place: str) -> Chunk | None:
    """Returns the next chunk, or None if the file is truncated here."""
    head = file.read(HEAD.size)
    if len(head) < HEAD.size:
        return None
    length, checksum, head_checksum = HEAD.unpack(head)
    if zlib.crc32(head[:8]) == head_checksum:
        if length > MAX_PAYLOAD:
            raise source.error(place, f"its length of {length:,} bytes is more than a frame has")
        if length > os.fstat(file.fileno()).st_size - file.tell():
            return None
        payload = file.read(length)
        if zlib.crc32(payload) == checksum:
            return Chunk(payload, checksum)
    if _ends_in_zeros(file):
        return None
    raise source.error(place, "it is damaged: the checksum is wrong")


def _ends_in_zeros(file: BinaryIO) -> bool:
    """Whether the file is all zeros from the last byte read onwards.

    A power cut can leave zeros in place of the last writes.
    """
    file.seek(-1, os.SEEK_CUR)
    while block := file.read(1 << 20):
        if block.count(0) != len(block):
            return False
    return True
