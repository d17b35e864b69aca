"""The models and sprites of a scene's objects, loaded when they are first seen."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tumble.errors import FormatError, TumbleError
from tumble.formats.files import Source
from tumble.formats.gltf.document import Document
from tumble.formats.gltf.hierarchy import Hierarchy
from tumble.formats.gltf.meshes import Meshes
from tumble.formats.robots.meshes import KINDS, read_meshes
from tumble.physics import Box, Rectangle
from tumble.physics.arrays import Floats
from tumble.physics.warning import warn
from tumble.rendering.meshes import Surface, faceted, surface
from tumble.rendering.palette import parsed
from tumble.scene import GameObject, Scene
from tumble.window.batches import Instances
from tumble.window.display import ffi, rl
from tumble.window.gpu import Model

_PIXELS_PER_METRE = 100  # Of a sprite, as in Unity.
_MOST_VERTICES = 65535  # That raylib can index in one mesh.
_WHITE, _MAGENTA = (1.0, 1.0, 1.0, 1.0), (1.0, 0.0, 1.0, 1.0)


class Piece(NamedTuple):
    model: Model
    texture: int = 0
    color: tuple[float, ...] = _WHITE
    is_sprite: bool = False


class Assets:
    def __init__(self, metre: float, is_y_down: bool) -> None:
        self._metre, self._is_y_down = metre, is_y_down
        self._seen: tuple[Scene, int] | None = None
        self._users: dict[Path, list[GameObject]] = {}
        self._pieces: dict[Path, list[Piece]] = {}

    def current(self, scene: Scene) -> Iterator[tuple[Piece, Instances]]:
        if self._seen != (scene, scene._revision):
            self._seen, self._users = (scene, scene._revision), defaultdict(list)
            for thing in scene.objects:
                if thing.active_in_hierarchy and not thing.hidden:
                    for path in filter(None, (thing.model, thing.sprite)):
                        self._users[path].append(thing)
        for path, things in self._users.items():
            if path not in self._pieces:
                self._pieces[path] = self._load(path, things[0])
            instances = np.array([t.transform._frame(True).matrix for t in things], np.float32)
            tints = np.divide([parsed(thing.color or "white") for thing in things], 255)
            for piece in self._pieces[path]:
                instances[:, 3] = tints * piece.color
                yield piece, instances.copy()

    def _load(self, path: Path, user: GameObject) -> list[Piece]:
        try:
            return _model(path) if path == user.model else [self._sprite(path)]
        except (OSError, TumbleError) as error:
            warn(f"{user.path} is drawn as a magenta box, as its file cannot be used: {error}")
            return [Piece(Model.solid(surface(Box((self._metre,) * 3))), color=_MAGENTA)]

    def _sprite(self, path: Path) -> Piece:
        data = Source(path).read()
        image = rl.LoadImageFromMemory(path.suffix.lower().encode(), data, len(data))
        if not image.data:
            raise FormatError(f"{path}: not a picture that can be read")
        size = np.array((image.width, image.height)) * self._metre / _PIXELS_PER_METRE
        texture = ffi.new("Texture *", rl.LoadTextureFromImage(image))
        rl.UnloadImage(image)
        rl.GenTextureMipmaps(texture)
        rl.SetTextureWrap(texture[0], rl.TEXTURE_WRAP_CLAMP)
        rl.rlTextureParameters(texture.id, rl.RL_TEXTURE_MAG_FILTER, rl.RL_TEXTURE_FILTER_NEAREST)
        card = surface(Rectangle(size))
        uvs = 0.5 + card.vertices[:, :2] / size * (1, 1 if self._is_y_down else -1)
        return Piece(Model.solid(card, uvs), texture.id, is_sprite=True)


def _model(path: Path) -> list[Piece]:
    if path.suffix.lower() not in KINDS:
        return _gltf(path)
    if not (meshes := read_meshes(path)):
        raise FormatError(f"{path}: it has no triangles")
    return [Piece(Model.solid(faceted(mesh.vertices, mesh.triangles))) for mesh in meshes]


def _gltf(path: Path) -> list[Piece]:
    """Our reader goes first, as raylib's trusts the file. raylib's adds materials and normals."""
    document = Document(Source(path))
    tree = Hierarchy(document)
    meshes = Meshes(document, tree)
    found = [(meshes.of_node(index), tree.world[index].matrix) for index in tree.in_scene]
    if not any(len(mesh.triangles) for mesh, _ in found):
        raise FormatError(f"{path}: it has no triangles")
    meshes.draco.close()
    # raylib knows neither compression nor instances, and would read data that is not there.
    loaded = None if document.is_compressed or tree.origins else rl.LoadModel(os.fsencode(path))
    parts = [loaded.meshes[i] for i in range(loaded.meshCount)] if loaded else []
    if (
        loaded
        and parts
        and all(part.vertices and part.vertexCount <= _MOST_VERTICES for part in parts)
    ):
        materials = (loaded.materials[loaded.meshMaterial[i]] for i in range(len(parts)))
        pieces = list(map(_piece, parts, materials))
    else:
        warn(f"{path} is drawn without its materials, which raylib cannot load from it.")
        placed = (faceted(m.vertices @ at[:3, :3].T + at[:3, 3], m.triangles) for m, at in found)
        pieces = [Piece(Model.solid(part)) for part in placed]
    if loaded:
        rl.UnloadModel(loaded)  # Its textures stay.
    return pieces


def _piece(mesh: Any, material: Any) -> Piece:
    def column(pointer: Any, width: int) -> Floats:
        data = ffi.buffer(pointer, 4 * width * mesh.vertexCount)
        return np.frombuffer(data, np.float32).reshape(-1, width).astype(float)

    indices = np.arange(mesh.vertexCount // 3 * 3)
    if mesh.indices:
        indices = np.frombuffer(ffi.buffer(mesh.indices, 6 * mesh.triangleCount), np.uint16)
    solid = faceted(column(mesh.vertices, 3), indices.reshape(-1, 3))
    if mesh.normals:
        solid = Surface(solid.vertices, column(mesh.normals, 3)[indices], solid.triangles)
    uvs = column(mesh.texcoords, 2)[indices] if mesh.texcoords else None
    albedo = material.maps[rl.MATERIAL_MAP_ALBEDO]
    # glTF's colour factors are linear, and ours are as on the screen.
    color = (*((getattr(albedo.color, c) / 255) ** (1 / 2.2) for c in "rgb"), 1.0)
    return Piece(Model.solid(solid, uvs), albedo.texture.id, color)
