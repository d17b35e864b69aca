"""The .tumble-rec file format. Every later release must still read all that is defined here.

The file is `MAGIC`, the version as a uint32, and then chunks. A chunk is its payload's length, the
payload's CRC-32, the CRC-32 of those eight bytes, and the payload: a `Frame` in MessagePack. An
empty chunk ends a recording that was closed. Numbers are little-endian. The length has its own
checksum so that a damaged length is not mistaken for a truncated file.
"""

import struct
import zlib
from typing import Annotated, Literal

import msgspec
import numpy as np

MAGIC = b"\x89Tumble recording\r\n\x1a\n"  # The control bytes detect a text-mode transfer.
VERSION = 2  # Version 1 lacks the fields of a `View` from `colors` on.
ENDING = ".tumble-rec"
START = struct.Struct(f"<{len(MAGIC)}sI")
HEAD = struct.Struct("<III")
MAX_PAYLOAD = 1 << 30  # Bytes.
FARTHEST = 1e30  # No coordinate is larger.

GONE = 255  # Replaces the `Standing` of a part that is absent.
PART = np.dtype([("id", "<u8"), ("body_id", "<u8"), ("shape", "<u4"), ("layer", "u1")])
MOVE = np.dtype([("part", "<u4"), ("pose", "<f4", 7), ("state", "u1")])
COLOR = np.dtype([("part", "<u4"), ("color", "u1", 4), ("visible", "u1")])
SEGMENT = np.dtype([("ends", "<f4", (2, 3))])
WHEEL = np.dtype([("pose", "<f4", 7), ("size", "<f4", 2)])  # Its size is its radius and width.
PARTICLE = np.dtype([("body_id", "<i8"), ("position", "<f4", 3), ("color", "u1", 4)])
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
    "Tilemap": ("tiles", "tile_size"),
}
# The kind of a height field or a tile map that is an earlier one with some values replaced. Its
# first argument is a vector of that one's number, and then x, y, columns and rows for each
# rectangle. Its second is a vector of the rectangles' values, row by row.
EDITED = "Edited"

_Cosine = Annotated[float, msgspec.Meta(ge=-1, le=1)]
_Byte = Annotated[int, msgspec.Meta(ge=0, le=255)]


class _Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Numbers(_Record):
    type: Literal["<f8", "<u4"]
    columns: Annotated[int, msgspec.Meta(ge=0, le=MAX_PAYLOAD)]  # 0 for a vector.
    data: bytes


class Shape(_Record):
    kind: str
    arguments: Annotated[list[bool | float | Numbers], msgspec.Meta(max_length=2)]


class SoftMesh(_Record):
    """What does not change of a soft body. Those of a world are numbered as its parts are."""

    id: Annotated[int, msgspec.Meta(ge=1, le=(1 << 63) - 1)]
    name: bytes
    kind: Literal["rope", "cloth", "solid"]
    rest_positions: bytes  # Three float32 for each vertex.
    elements: bytes  # Two uint32 for each segment of a rope, or else three for each triangle.


class SoftBody(_Record):
    """A soft body in one frame. None keeps the previous frame's, and is never in a keyframe."""

    mesh: Annotated[int, msgspec.Meta(ge=0)]
    thickness: Annotated[float, msgspec.Meta(ge=0, le=FARTHEST)]
    color: tuple[_Byte, _Byte, _Byte, _Byte]
    is_visible: bool = True
    is_asleep: bool = False
    layer: Annotated[int, msgspec.Meta(ge=0, le=31)] = 0
    positions: bytes | None = None  # Three float32 for each vertex.
    torn: bytes | None = None  # A bit for each element, from each byte's highest.


class View(_Record):
    """One world in one frame. Parts are numbered from 0, in the order of the file."""

    dimensions: Literal[2, 3]
    metre: Annotated[float, msgspec.Meta(ge=1 / FARTHEST, le=FARTHEST)] = 1.0
    is_y_down: bool = False
    parts: bytes = b""  # The new parts, as `PART` records.
    names: list[bytes] = []  # Their names, in UTF-8 with any lone surrogates kept.
    moves: bytes = b""  # `MOVE` records of the parts that appeared, left, moved or changed state.
    lines: bytes | None = None  # The debug lines. In version 1, joints and wheels too.
    # `COLOR` records of the parts that appeared or changed their look. None leaves each part the
    # default colour of its state.
    colors: bytes | None = None
    joints: bytes | None = None
    ropes: bytes | None = None
    wheels: bytes | None = None
    particles: bytes | None = None
    up: tuple[_Cosine, _Cosine, _Cosine] | None = None  # A unit vector, unless it is +Y.
    soft_meshes: list[SoftMesh] = []  # The new ones.
    soft_bodies: list[SoftBody] = []  # All that are in this frame.


# The fields of a `View` that are whole tables, and their records. None keeps the previous frame's.
TABLES = {
    "lines": LINE,
    "joints": SEGMENT,
    "ropes": SEGMENT,
    "wheels": WHEEL,
    "particles": PARTICLE,
}


class Frame(_Record):
    # s. It decreases where a run was rewound.
    time: Annotated[float, msgspec.Meta(ge=0, le=FARTHEST)]
    views: Annotated[list[View], msgspec.Meta(min_length=1, max_length=2)]
    shapes: list[Shape] = []  # The new shapes, which are numbered in the same way as parts.
    is_whole: bool = False  # A keyframe has the complete state, so playback can start there.


def chunk(payload: bytes) -> bytes:
    header = struct.pack("<II", len(payload), zlib.crc32(payload))
    return header + struct.pack("<I", zlib.crc32(header)) + payload
