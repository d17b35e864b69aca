"""glTF 2.0, with the Khronos and OMI physics extensions."""

from tumble.formats.gltf.reader import read_gltf

__all__ = ["read_gltf"]
