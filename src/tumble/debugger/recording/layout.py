"""What a .tumble-rec file holds. Every later release must still read all that is written here.

The file is `MAGIC`, the version as a uint32, and then chunks. A chunk is its payload's length, the
payload's CRC-32, the CRC-32 of those eight bytes, and the payload: a `Frame` in MessagePack. An
empty chunk ends a recording that was closed. Numbers are little-endian. The length has a checksum
of its own so that a damaged one is not taken for a file that was cut short.
"""

from __future__ import annotations

import struct
import zlib
from typing import Annotated, Literal

import msgspec
import numpy as np

MAGIC = b"\x89Tumble recording\r\n\x1a\n"  # The odd bytes show a transfer as text.
VERSION = 1
ENDING = ".tumble-rec"
START = struct.Struct(f"<{len(MAGIC)}sI")
HEAD = struct.Struct("<III")
MAX_PAYLOAD = 1 << 30  # Bytes.
FARTHEST = 1e30  # No coordinate is larger.

GONE = 255  # In place of a `Standing`.
PART = np.dtype([("id", "<u8"), ("body_id", "<u8"), ("shape", "<u4"), ("layer", "u1")])
MOVE = np.dtype([("part", "<u4"), ("pose", "<f4", 7), ("standing", "u1")])
LINE = np.dtype([("ends", "<f4", (2, 3)), ("color", "u1", 3)])

# The arguments that each kind of shape is made from, in order.
SHAPES = {
    "Sphere": ("radius",),
    "Box": ("size",),
    "Capsule": ("radius", "height"),
    "Cylinder": ("radius", "height"),
    "ConvexHull": ("vertices",),
    "Mesh": ("vertices", "triangles"),
    "HeightField": ("heights", "spacing"),
    "Plane": (),
    "Circle": ("radius",),
    "Rectangle": ("size",),
    "Capsule2D": ("radius", "height"),
    "Polygon": ("points",),
    "Chain": ("points", "loop"),
}


class _Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Numbers(_Record):
    type: Literal["<f8", "<u4"]
    columns: Annotated[int, msgspec.Meta(ge=0, le=MAX_PAYLOAD)]  # 0 for a vector.
    data: bytes


class Shape(_Record):
    kind: str
    arguments: Annotated[list[bool | float | Numbers], msgspec.Meta(max_length=2)]


class View(_Record):
    """One world. Its parts are numbered from 0 through the file, in the order that they come."""

    dimensions: Literal[2, 3]
    metre: Annotated[float, msgspec.Meta(ge=1 / FARTHEST, le=FARTHEST)] = 1.0
    is_y_down: bool = False
    parts: bytes = b""  # The new ones, as `PART`.
    names: list[bytes] = []  # Theirs, in UTF-8 with any lone surrogates kept.
    moves: bytes = b""  # As `MOVE`: parts that came, went, moved or changed their standing.
    lines: bytes | None = None  # As `LINE`: joints and debug lines. None leaves the last ones.


class Frame(_Record):
    time: Annotated[float, msgspec.Meta(ge=0, le=FARTHEST)]  # s. It falls where a run was rewound.
    views: Annotated[list[View], msgspec.Meta(min_length=1, max_length=2)]
    shapes: list[Shape] = []  # The new ones. They are numbered as parts are.
    is_whole: bool = False  # Its moves and lines tell all, so playing can start here.


def chunk(payload: bytes) -> bytes:
    described = struct.pack("<II", len(payload), zlib.crc32(payload))
    return described + struct.pack("<I", zlib.crc32(described)) + payload
