"""Programs, meshes and the shadow map on the graphics card. Closing the window frees them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.errors import TumbleError
from tumble.physics.arrays import Floats
from tumble.rendering.meshes import Surface
from tumble.window.batches import Instances
from tumble.window.display import ffi, rl

SHADOW_SIZE = 2048
_NOWHERE = np.zeros(3), np.zeros(3)


class Program:
    def __init__(self, sources: tuple[str, str]) -> None:
        self._id = rl.rlLoadShaderProgram(*(source.encode() for source in sources))
        if self._id in (0, rl.rlGetShaderIdDefault()):
            raise TumbleError("the graphics driver refused the window's shaders; try updating it")
        self._places: dict[str, int] = {}

    def use(self, **uniforms: ArrayLike) -> None:
        """Each is a number, a vector or a 4×4 matrix."""
        rl.rlEnableShader(self._id)
        for name, value in uniforms.items():
            numbers = np.ascontiguousarray(value, np.float32)
            if numbers.size == 16:
                rl.rlSetUniformMatrix(self._place(name), ffi.from_buffer("Matrix *", numbers)[0])
            else:  # raylib numbers the types float, vec2, vec3 and vec4 from 0.
                rl.rlSetUniform(self._place(name), ffi.from_buffer(numbers), numbers.size - 1, 1)

    def bind(self, name: str, slot: int, texture: int) -> None:
        rl.rlActiveTextureSlot(slot)
        rl.rlEnableTexture(texture)
        rl.rlSetUniform(self._place(name), ffi.new("int *", slot), rl.SHADER_UNIFORM_INT, 1)
        rl.rlActiveTextureSlot(0)

    def _place(self, name: str) -> int:
        if name not in self._places:
            self._places[name] = rl.rlGetLocationUniform(self._id, name.encode())
        return self._places[name]


class Model:
    """Triangles that are drawn many times in one call."""

    def __init__(self, corners: Floats) -> None:
        """A row for each corner of each triangle: position, normal and texture coordinates."""
        data = np.ascontiguousarray(corners, np.float32)
        self._count, self._room, self._instances = len(data), 0, 0
        low, high = (data[:, :3].min(axis=0), data[:, :3].max(axis=0)) if len(data) else _NOWHERE
        self.centre, self.extents = (low + high) / 2, (high - low) / 2  # Of a box round it.
        self._array = rl.rlLoadVertexArray()
        rl.rlEnableVertexArray(self._array)
        self._corners = rl.rlLoadVertexBuffer(ffi.from_buffer(data), data.nbytes, False)
        for index, size in enumerate((3, 3, 2)):
            rl.rlSetVertexAttribute(index, size, rl.RL_FLOAT, False, 32, 12 * index)
            rl.rlEnableVertexAttribute(index)
        rl.rlDisableVertexArray()

    @classmethod
    def solid(cls, surface: Surface, uvs: Floats | None = None) -> "Model":
        uvs = np.zeros((len(surface.vertices), 2)) if uvs is None else uvs
        return cls(np.hstack([surface.vertices, surface.normals, uvs])[surface.triangles.ravel()])

    @classmethod
    def lines(cls, segments: Floats) -> "Model":
        """Two triangles for each, which the line program widens on the screen."""
        ends = np.array([0, 0, 1, 1, 1, 0])
        sides = np.tile(((1, 0), (-1, 0), (1, 0), (1, 0), (-1, 0), (1, 0)), (len(segments), 1, 1))
        corners = np.concatenate([segments[:, ends], segments[:, 1 - ends], sides], axis=2)
        return cls(corners.reshape(-1, 8))

    def draw(self, instances: Instances) -> None:
        data: Any = np.ascontiguousarray(instances, np.float32)
        rl.rlEnableVertexArray(self._array)
        if data.nbytes > self._room:
            self._make_room(2 * data.nbytes)
        rl.rlUpdateVertexBuffer(self._instances, ffi.from_buffer(data), data.nbytes, 0)
        rl.rlDrawVertexArrayInstanced(0, self._count, len(data))
        rl.rlDisableVertexArray()

    def free(self) -> None:
        rl.rlUnloadVertexArray(self._array)
        rl.rlUnloadVertexBuffer(self._corners)
        rl.rlUnloadVertexBuffer(self._instances)

    def _make_room(self, size: int) -> None:
        rl.rlUnloadVertexBuffer(self._instances)
        self._instances, self._room = rl.rlLoadVertexBuffer(ffi.NULL, size, True), size
        for row in range(4):
            rl.rlSetVertexAttribute(3 + row, 4, rl.RL_FLOAT, False, 64, 16 * row)
            rl.rlEnableVertexAttribute(3 + row)
            rl.rlSetVertexAttributeDivisor(3 + row, 1)


class ShadowMap:
    def __init__(self) -> None:
        self._buffer = rl.rlLoadFramebuffer()
        self.texture = rl.rlLoadTextureDepth(SHADOW_SIZE, SHADOW_SIZE, False)
        rl.rlFramebufferAttach(
            self._buffer, self.texture, rl.RL_ATTACHMENT_DEPTH, rl.RL_ATTACHMENT_TEXTURE2D, 0
        )

    @contextmanager
    def drawing(self) -> Iterator[None]:
        depth = {"id": self.texture, "width": SHADOW_SIZE, "height": SHADOW_SIZE}
        target = {"id": self._buffer, "texture": depth | {"id": 0}, "depth": depth}
        rl.BeginTextureMode(ffi.new("RenderTexture *", target)[0])
        rl.rlClearScreenBuffers()
        yield
        rl.EndTextureMode()
