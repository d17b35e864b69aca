"""The container: a .gltf or .glb file's checked JSON, and the bytes of its buffers."""

import base64
import math
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

from tumble.formats.files import Source
from tumble.formats.gltf import schema
from tumble.formats.plain import parse_json
from tumble.scene.description import Quat

T = TypeVar("T")

# The most vertices and indices that one file may expand to. A few bytes of JSON can ask for any
# number.
MAX_ELEMENTS = 50_000_000


class Document:
    def __init__(self, source: Source) -> None:
        self.error, self.warn = source.error, source.warn
        self._source = source
        self._elements = 0
        data = source.read()
        text, self._binary = self._split(data) if data.startswith(b"glTF") else (data, None)
        self.gltf: schema.Gltf = parse_json(text, schema.Gltf, source)
        if not (version := self.gltf.asset.version).startswith("2."):
            raise self.error("asset.version", f"this is glTF {version!r}; export it as glTF 2.0")
        self._buffers: dict[int, memoryview] = {}
        # Every path is checked now, but a buffer is read only if a collider needs it.
        self._files = [self._locate(i, buffer.uri) for i, buffer in enumerate(self.gltf.buffers)]

    def item(self, items: Sequence[T] | None, index: int, what: str, place: str) -> T:
        """Looks up an index that is written at `place`, and reports one that is out of range."""
        if not items or index >= len(items):
            raise self.error(place, f"there is no {what} {index}: the file has {len(items or ())}")
        return items[index]

    def count_elements(self, elements: int, place: str) -> None:
        """Counts vertices and indices against the file's limit."""
        self._elements += elements
        if self._elements > MAX_ELEMENTS:
            raise self.error(place, f"the geometry passes {MAX_ELEMENTS:,} vertices and indices")

    def rotation(self, quaternion: Quat, place: str) -> Quat:
        length = math.hypot(*quaternion)
        if length < 1e-12:
            raise self.error(place, "a rotation cannot be all zeros")
        if abs(length - 1) > 0.01:
            self.warn(place, f"the quaternion has length {length:.3g}, and was normalised")
        x, y, z, w = quaternion
        return x / length, y / length, z / length, w / length

    def buffer(self, index: int, place: str) -> memoryview:
        length = self.item(self.gltf.buffers, index, "buffer", place).byte_length
        if index not in self._buffers:
            data = self._read_buffer(index)
            if len(data) < length:
                raise self.error(
                    f"buffers[{index}]",
                    f"byteLength is {length}, but the data ends after {len(data)} bytes",
                )
            self._buffers[index] = memoryview(data)[:length]
        return self._buffers[index]

    def _split(self, data: bytes) -> tuple[bytes, memoryview | None]:
        """The JSON chunk and the binary chunk of a .glb."""
        if len(data) < 20:
            raise self.error(f"byte {len(data)}", "the file is cut short inside its header")
        version, length = struct.unpack_from("<II", data, 4)
        if version != 2:
            raise self.error("byte 4", f"this is GLB version {version}; export it as glTF 2.0")
        if length > len(data):
            raise self.error(f"byte {len(data)}", f"the file is cut short of its {length} bytes")
        chunks: dict[bytes, memoryview] = {}
        at = 12
        while at + 8 <= length and len(chunks) < 2:  # Later chunks belong to extensions.
            size, kind = struct.unpack_from("<I4s", data, at)
            if at + 8 + size > length:
                raise self.error(f"byte {at}", f"a chunk of {size} bytes runs past the file's end")
            chunks.setdefault(kind, memoryview(data)[at + 8 : at + 8 + size])
            at += 8 + size
        if b"JSON" not in chunks:
            raise self.error("byte 12", "there is no JSON chunk")
        return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")

    def _locate(self, index: int, uri: str | None) -> Path | None:
        if uri is None or uri[:5].lower() == "data:":
            return None
        place = f"buffers[{index}].uri"
        if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+:|//", uri):
            raise self.error(place, f"{uri!r} is a URL, and Tumble fetches nothing")
        path = self._source.neighbour(unquote(uri), place)
        if not path.is_file() and "%" in uri:  # Some exporters do not encode names.
            path = self._source.neighbour(uri, place)
        if not path.is_file():
            self.warn(place, f"the file {unquote(uri)!r} is missing, but no collider needs it")
        return path

    def _read_buffer(self, index: int) -> bytes | memoryview:
        uri, path, place = self.gltf.buffers[index].uri, self._files[index], f"buffers[{index}].uri"
        if uri is None:
            if index > 0 or self._binary is None:
                raise self.error(f"buffers[{index}]", "it has no uri and no binary chunk")
            return self._binary
        if path is None:
            header, _, payload = uri.partition(",")
            try:
                data = unquote_to_bytes(payload)
                return base64.b64decode(data + b"==") if header.endswith(";base64") else data
            except ValueError:
                raise self.error(place, "the data is not valid base64") from None
        if not path.is_file():
            raise self.error(place, f"the file {unquote(uri)!r} is missing")
        try:
            return self._source.checked(path.read_bytes(), place)
        except OSError as error:
            raise self.error(place, f"cannot read {unquote(uri)!r}: {error.strerror}") from None
