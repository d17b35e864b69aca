"""Reads accessors into arrays, be they strided, sparse, normalised or without a buffer view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.formats.gltf import schema, schema_base
from tumble.formats.gltf.document import Document

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def read_floats(document: Document, index: int, kind: str, place: str) -> NDArray[np.float64]:
    """Returns one row of finite numbers for each element."""
    stored = _read(document, index, kind, place)
    with np.errstate(invalid="ignore"):  # Signalling NaNs are reported below.
        values = stored.astype(np.float64)
    if document.gltf.accessors[index].normalized and stored.dtype.kind != "f":
        values = np.maximum(values / np.iinfo(stored.dtype).max, -1.0)
    bad = np.flatnonzero(~(np.abs(values) <= schema_base.LARGEST).all(axis=1))
    if len(bad):
        raise document.error(
            f"accessors[{index}]",
            f"element {bad[0]} is {values[bad[0]].tolist()}, not finite or far too large",
        )
    return values


def read_indices(
    document: Document, index: int, kind: str, place: str, *, below: int
) -> NDArray[np.int64]:
    stored = _read(document, index, kind, place)
    if stored.dtype.kind == "f":
        raise document.error(place, f"accessor {index} must hold integers, not floats")
    values = stored.astype(np.int64)
    bad = values[(values < 0) | (values >= below)]
    if len(bad):
        raise document.error(place, f"accessor {index} holds index {bad[0]}, of only {below} items")
    return values


def _read(document: Document, index: int, kind: str, place: str) -> NDArray[Any]:
    accessor = document.item(document.gltf.accessors, index, "accessor", place)
    if accessor.type != kind:
        raise document.error(place, f"accessor {index} must be {kind}, not {accessor.type!r}")
    place = f"accessors[{index}]"
    if accessor.component_type not in _COMPONENTS:
        raise document.error(f"{place}.componentType", f"{accessor.component_type} is not a type")
    dtype, width = np.dtype(_COMPONENTS[accessor.component_type]), _WIDTHS[kind]
    document.count_elements(accessor.count, f"{place}.count")
    if accessor.buffer_view is None:
        values = np.zeros((accessor.count, width), dtype)
    else:
        start = schema.SparseValues(accessor.buffer_view, accessor.byte_offset)
        values = _view(document, start, (accessor.count, width), dtype, place)
    if sparse := accessor.sparse:
        place += ".sparse"
        index_type = np.dtype(_COMPONENTS[sparse.indices.component_type])
        rows = _view(document, sparse.indices, (sparse.count, 1), index_type, f"{place}.indices")
        if rows.size and rows.max() >= accessor.count:
            raise document.error(
                f"{place}.indices",
                f"index {rows.max()} is past the accessor's {accessor.count} elements",
            )
        values = values.copy()
        shape = sparse.count, width
        values[rows[:, 0]] = _view(document, sparse.values, shape, dtype, f"{place}.values")
    return values


def _view(
    document: Document,
    start: schema.SparseValues,
    shape: tuple[int, int],
    dtype: np.dtype[Any],
    place: str,
) -> NDArray[Any]:
    views, view_place = document.gltf.buffer_views, f"bufferViews[{start.buffer_view}]"
    view = document.item(views, start.buffer_view, "buffer view", f"{place}.bufferView")
    for name in view.extensions:
        if name.endswith("_meshopt_compression") and name in document.gltf.extensions_required:
            raise document.error(view_place, f"{name} is not supported; export it uncompressed")
    data = document.buffer(view.buffer, f"{view_place}.buffer")
    if view.byte_offset + view.byte_length > len(data):
        raise document.error(view_place, f"it runs past the {len(data)} bytes of its buffer")
    count, size = shape[0], shape[1] * dtype.itemsize
    stride = view.byte_stride or size
    if stride < size:
        raise document.error(
            f"{view_place}.byteStride", f"elements take {size} bytes, not {stride}"
        )
    if count == 0:
        return np.zeros(shape, dtype)
    if start.byte_offset + (count - 1) * stride + size > view.byte_length:
        raise document.error(
            place, f"{count} elements run past the {view.byte_length} bytes of {view_place}"
        )
    offset = view.byte_offset + start.byte_offset
    return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))
