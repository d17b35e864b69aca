"""Serializes snapshots.

The bytes are a magic number, the format's version, a zlib stream of MessagePack, and the SHA-256 of
all three. The message has two parts. From the portable part, any later release builds the world
through the calls that a user would make. The solver's caches then replace that world's state, if
the core was built from the same sources. A new field needs a default.
"""

import hashlib
import zlib
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from tumble import _core
from tumble.errors import FormatError, TumbleError
from tumble.formats.portable import Portable, build, describe
from tumble.physics.world_state import Origin, WorldState

MARK = b"\x89Tumble snapshot"
VERSION = 1
_HEAD, _TAIL = len(MARK) + 4, hashlib.sha256().digest_size
_ROW_TYPES = "<f8", "<i8"


class Stored(Struct):
    # The world's lineage. Release 0.1.0 wrote a random id here, and used the next two fields.
    world: str
    number: int
    ancestors: dict[str, int]
    portable: Portable
    fingerprint: str
    caches: bytes


def write(state: WorldState) -> bytes:
    portable, caches = describe(state), _core.caches_of(state.native)
    name, number, ancestors = state.origin
    if name not in state.world._lineages:  # Otherwise it was read from bytes, and keeps their name.
        name, number, ancestors = f"{state.native.lineage:x}", 0, {}
    return pack(Stored(name, number, dict(ancestors), portable, _core.FINGERPRINT, caches))


def read(data: bytes, exact: bool) -> tuple[WorldState, bool]:
    """Returns the world state, and whether the caches were used."""
    stored = unpack(data)
    exact = exact and stored.fingerprint == _core.FINGERPRINT
    try:
        # Every pool slot takes room in the caches, so their size bounds the slot numbers. A damaged
        # slot number therefore cannot exhaust the memory.
        portable = stored.portable
        world = build(portable, 4096 + len(stored.caches) // 128)
        departed = {item.id: item.awaits_exit for item in portable.departed}
        departed |= {item.id: item.awaits_exit for item in portable.departed_soft_bodies}
        if exact:
            _core.take_caches(world, stored.caches, departed, portable.last_id)
        else:
            _core.take_columns(world, portable.columns, departed, portable.last_id)
    except (ValueError, TypeError, KeyError, OverflowError, TumbleError) as error:
        raise _damaged(str(error).removeprefix(": ")) from error
    world._origin = Origin(stored.world, stored.number - 1, stored.ancestors)
    world._lineages.update((stored.world, *stored.ancestors))
    return world._capture(), exact


def pack(stored: Stored) -> bytes:
    try:
        message = msgspec.msgpack.encode(stored, enc_hook=_from_table)
    except UnicodeEncodeError as error:
        raise ValueError(f"the name {error.object!r} cannot be stored: it is not Unicode") from None
    compressed = zlib.compress(message, 1)
    if len(message) > _max_message_size(compressed):
        compressed = zlib.compress(message, 0)
    content = MARK + VERSION.to_bytes(4, "little") + compressed
    return content + hashlib.sha256(content).digest()


def unpack(data: bytes) -> Stored:
    if not data.startswith(MARK):
        raise FormatError("these bytes are not a Tumble snapshot")
    if len(data) < _HEAD + _TAIL or hashlib.sha256(data[:-_TAIL]).digest() != data[-_TAIL:]:
        raise _damaged("its checksum is wrong, so it was changed or cut short")
    if (version := int.from_bytes(data[len(MARK) : _HEAD], "little")) != VERSION:
        raise FormatError(
            f"the snapshot's format is version {version}, and this Tumble reads {VERSION}: upgrade"
        )
    try:
        compressed, stream = data[_HEAD:-_TAIL], zlib.decompressobj()
        message = stream.decompress(compressed, _max_message_size(compressed) + 1)
        if not stream.eof:
            raise ValueError("its compressed part is cut short or far too large")
        return msgspec.msgpack.decode(message, type=Stored, dec_hook=_to_table)
    except (zlib.error, msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(str(error)) from error


def _max_message_size(compressed: bytes) -> int:
    """The most bytes that these may decompress to, so that a small file cannot fill the memory."""
    return 64 * len(compressed) + 2**24


def _damaged(fault: str) -> FormatError:
    return FormatError(f"the snapshot is damaged: {fault}")


def _from_table(table: Any) -> tuple[bool, int, bytes]:
    """Encodes a 2D array as whether it holds integers, its row length, and its bytes."""
    is_integer = table.dtype.kind != "f"
    return is_integer, table.shape[1], table.astype(_ROW_TYPES[is_integer]).tobytes()


def _to_table(_: type, given: Any) -> Any:
    is_integer, width, numbers = msgspec.convert(given, tuple[bool, int, bytes])
    return np.frombuffer(numbers, _ROW_TYPES[is_integer]).reshape(-1, width)
