"""Draws a game's worlds: lit and shadowed in 3D, flat and outlined in 2D."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tumble.physics import (
    Box,
    Capsule,
    Chain,
    Circle,
    ConvexHull,
    Cylinder,
    HeightField,
    Mesh,
    Plane,
    Rectangle,
    Sphere,
)
from tumble.physics.arrays import Floats
from tumble.physics.shapes import AnyShape
from tumble.rendering import RenderCamera, RenderFrame
from tumble.rendering.camera import orbit_axes, view_matrix
from tumble.rendering.lines import to_3d, upright_axes
from tumble.rendering.meshes import outline, sharp_edges, surface
from tumble.rendering.palette import ROPE, parsed
from tumble.scene.shown_world import is_y_down, metre
from tumble.window import shaders
from tumble.window.assets import Assets
from tumble.window.batches import Batches, Instances
from tumble.window.display import rl
from tumble.window.game import Game
from tumble.window.gpu import SHADOW_SIZE, Model, Program, ShadowMap
from tumble.window.soft_models import SoftModels
from tumble.window.view import View, paper_square

_SUN = orbit_axes(-52, 50)  # Where +Y is up.
_DOT = 4  # Pixels: the radius of a body that has no collider.
_DOTS = {2: Circle(1), 3: Sphere(1)}
_ONCE = np.zeros((1, 4, 4), np.float32)
_SHADOW_BIAS = 2e-5  # Of the shadow map's depth, when it is as wide as the view asks.
_SHADOW_FILL = 0.8  # The share of its width within which shadows do not yet fade.
_LEAST_SHADOW_SHARE = 1 / 32  # Of that width. Any narrower, and the bias is lost in 24 bits.
_SPARE_MODELS = 256  # Kept after their last use, for shapes that come and go.


class Item(NamedTuple):
    model: Model
    instances: Instances
    shape: AnyShape | None = None
    texture: int = 0
    is_ground: bool = False
    is_clear: bool = False
    is_soft: bool = False
    outline: Model | None = None  # Of a soft body.


class Renderer:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._batches = {2: Batches(), 3: Batches()}  # By dimensions.
        # These outlast a scene, so that going on to the next loads nothing twice.
        self._assets, self._program = functools.cache(Assets), functools.cache(Program)
        self._solids = _Models(lambda shape: Model.solid(surface(shape)))
        self._outlines = _Models(lambda shape: Model.lines(outline(shape)))
        self._edges = _Models(lambda shape: Model.lines(sharp_edges(shape)))
        self._soft = SoftModels()
        self._screen = Model.solid(surface(Rectangle((1, 1))))
        self._segment = Model.lines(np.array([[(0.0, 0, 0), (1, 0, 0)]]))
        self._lines = Program(shaders.LINES)
        self._depth, self._shadows = Program(shaders.DEPTH), ShadowMap()

    def draw(self, frames: Sequence[RenderFrame], view: View, tether: Sequence[Any]) -> None:
        """`tether` is the two ends of the mouse's spring, or nothing."""
        items, camera = list(self._items(frames, view.camera)), view.camera
        rl.rlDisableBackfaceCulling()
        rl.rlClearScreenBuffers()
        self._lines.use(camera=camera.matrix, screen=camera.size, bias=view.line_bias)
        if camera.is_2d:
            self._draw_flat(camera, items)
        else:
            self._draw_lit(view, items)
        if len(lines := _line_instances(frames, tether)):
            self._lines.use(width=2, shade=1, opacity=0)
            self._segment.draw(lines)
        rl.rlDisableDepthTest()
        rl.rlDisableShader()
        for models in (self._solids, self._outlines, self._edges):
            models.tidy()

    def _items(self, frames: Sequence[RenderFrame], camera: RenderCamera) -> Iterator[Item]:
        game = self._game
        for frame in frames:
            for (shape, is_ground, is_clear), instances in self._batches[frame.dimensions].of(
                frame
            ):
                yield Item(self._solids.of(shape), instances, shape, 0, is_ground, is_clear)
            if len(frame.particles.body_ids):
                dot = _DOTS[frame.dimensions]
                yield Item(self._solids.of(dot), _dot_instances(frame, camera), dot)
        for soft in self._soft.of(frames, camera):
            item = Item(soft.solid, soft.instances, is_soft=True, outline=soft.outline)
            yield item._replace(is_clear=soft.body.color[3] < 255)
        assets = self._assets(metre(game.world), is_y_down(game.world))
        for piece, instances in assets.current(game.scene):
            is_clear = piece.is_sprite or bool((instances[:, 3, 3] < 1).any())
            yield Item(piece.model, instances, None, piece.texture, is_clear=is_clear)

    def _draw_lit(self, view: View, items: list[Item]) -> None:
        camera = view.camera
        self._paint, self._backdrop = self._program(shaders.LIT), self._program(shaders.SKY)
        solid = [item for item in items if not item.is_clear]
        casters = [item for item in solid if not isinstance(item.shape, Plane)]
        view_reach = _rounded_up(1.7 * view.shadow_span)
        upright = view_matrix(upright_axes(camera.up), np.zeros(3))
        sun = _SUN @ upright[:3, :3]
        centre, reach = _shadowed_square(sun, casters, camera.target, view_reach)
        light, matrix = _light_matrix(sun, centre, reach, 4 * view_reach), camera.matrix
        with self._shadows.drawing():
            rl.rlEnableDepthTest()
            self._depth.use(camera=light)
            for item in casters:
                item.model.draw(item.instances)
        rl.rlDisableDepthTest()
        self._backdrop.use(inverse_camera=np.linalg.inv(matrix), eye=camera.eye, upright=upright)
        self._screen.draw(_ONCE)
        rl.rlEnableDepthTest()
        self._paint.use(camera=matrix, light=light, eye=camera.eye, sun=sun[2], upright=upright)
        self._paint.use(shadow_texel=2 * reach / SHADOW_SIZE, haze=view.haze)
        self._paint.use(shadow_bias=_SHADOW_BIAS * reach / view_reach)
        self._paint.bind("shadows", 1, self._shadows.texture)
        for item in solid:
            if view.is_in_scene and _is_closed(item.shape):
                rl.rlEnableBackfaceCulling()
            self._fill(item)
            rl.rlDisableBackfaceCulling()
        rl.rlDisableDepthMask()
        self._draw_edges(view, solid)
        for item in _far_to_near([item for item in items if item.is_clear], camera.axes[2]):
            self._fill(item)
        rl.rlEnableDepthMask()
        for item in items:
            if item.is_clear or isinstance(item.shape, Chain):
                self._outline(item)

    def _draw_edges(self, view: View, items: list[Item]) -> None:
        """Parts touching solids of one colour. Curved ones get a rim as they are filled."""
        program, camera = self._program(shaders.EDGES), view.camera
        program.use(camera=camera.matrix, screen=camera.size, bias=view.line_bias, width=1.3)
        program.use(eye=camera.eye, zoom=camera.projection_matrix[1, 1], haze=view.haze)
        for item in items:
            if isinstance(item.shape, Box | ConvexHull | Cylinder):
                program.use(centre=item.model.centre, extents=item.model.extents)
                self._edges.of(item.shape).draw(item.instances)

    def _draw_flat(self, camera: RenderCamera, items: list[Item]) -> None:
        self._paint, self._backdrop = self._program(shaders.FLAT), self._program(shaders.PAPER)
        unit = metre(self._game.world)
        square = unit * paper_square(camera.span / unit)
        right, up = camera.axes[:2, :2] * (camera.span / 2 / square)
        right *= camera.size[0] / camera.size[1]
        self._backdrop.use(centre=camera.target[:2] / square % 1, right=right, up=up)
        self._screen.draw(_ONCE)
        self._paint.use(camera=camera.matrix)
        for item in _far_to_near(sorted(items, key=_flat_order), camera.axes[2]):
            self._fill(item)
            self._outline(item)

    def _fill(self, item: Item) -> None:
        self._paint.use(is_ground=item.is_ground, is_round=isinstance(item.shape, Sphere | Circle))
        self._paint.use(is_curved=isinstance(item.shape, Sphere | Capsule | Cylinder))
        self._paint.bind("picture", 0, item.texture or rl.rlGetTextureIdDefault())
        item.model.draw(item.instances)

    def _outline(self, item: Item) -> None:
        model = item.outline if item.shape is None else self._outlines.of(item.shape)
        if model is not None:
            is_chain = isinstance(item.shape, Chain)
            shade = 1.6 if item.is_ground else 1 if item.is_clear or is_chain else 0.6
            self._lines.use(width=3 if is_chain else 1.5, shade=shade, opacity=0.7)
            model.draw(item.instances)


class _Models:
    def __init__(self, make: Callable[[Any], Model]) -> None:
        self._make = make
        self._models: dict[AnyShape, Model] = {}
        self._used: set[AnyShape] = set()

    def of(self, shape: AnyShape) -> Model:
        self._used.add(shape)
        return self._models.get(shape) or self._models.setdefault(shape, self._make(shape))

    def tidy(self) -> None:
        if len(self._models) > len(self._used) + _SPARE_MODELS:
            for shape in self._models.keys() - self._used:
                self._models.pop(shape).free()
        self._used.clear()


def _is_closed(shape: AnyShape | None) -> bool:
    """Whether its back faces can be seen only from inside it."""
    return shape is not None and not isinstance(shape, Mesh | HeightField | Plane)


def _flat_order(item: Item) -> tuple[bool, bool, bool]:
    """At one depth: the ground, other shapes, sprites, and then water and triggers."""
    is_asset = item.shape is None and not item.is_soft
    return item.is_clear and not is_asset, is_asset, not item.is_ground


def _far_to_near(items: list[Item], towards_viewer: Floats) -> Iterator[Item]:
    """Splits items only where another's instance comes between two of their own."""
    if not items:
        return
    instances = np.concatenate([item.instances for item in items])
    owners = np.repeat(np.arange(len(items)), [len(item.instances) for item in items])
    order = np.argsort(instances[:, :3, 3] @ towards_viewer, kind="stable")
    cuts = [0, *(np.flatnonzero(np.diff(owners[order])) + 1), len(order)]
    for start, end in itertools.pairwise(cuts):
        yield items[owners[order[start]]]._replace(instances=instances[order[start:end]])


def _rounded_up(reach: float) -> float:
    """To a quarter of an octave, so that the shadows' texels seldom change size."""
    return 2 ** (math.ceil(4 * math.log2(reach)) / 4)


def _shadowed_square(
    sun: Floats, casters: list[Item], target: Floats, reach: float
) -> tuple[Floats, float]:
    """The centre and half width of the shadow map: about the target, or less if that holds all."""
    low, high = np.full(2, math.inf), np.full(2, -math.inf)
    needed = reach
    for item in casters:
        across = sun[:2] @ item.instances[:, :3]  # From the model to the sun's picture.
        centres = across @ (*item.model.centre, 1)
        extents = np.abs(across[..., :3]) @ item.model.extents
        low = np.minimum(low, (centres - extents).min(axis=0))
        high = np.maximum(high, (centres + extents).max(axis=0))
        needed = float((high - low).max()) / 2 / _SHADOW_FILL
        if needed >= reach:
            break
    if not needed < reach:
        return target, reach
    centre = target + ((low + high) / 2 - sun[:2] @ target) @ sun[:2]
    return centre, _rounded_up(max(needed, _LEAST_SHADOW_SHARE * reach))


def _light_matrix(sun: Floats, centre: Floats, reach: float, depth: float) -> Floats:
    """It moves by whole texels, so that shadows do not shimmer under a following camera."""
    view, texel = view_matrix(sun, centre), 2 * reach / SHADOW_SIZE
    view[:3, 3] = np.round(view[:3, 3] / texel) * texel
    return np.diag((1 / reach, 1 / reach, -1 / depth, 1)) @ view


def _dot_instances(frame: RenderFrame, camera: RenderCamera) -> Instances:
    _, positions, colors = frame.particles
    radii = np.full((len(positions), 1), _DOT * camera.span / camera.size[1])
    if not camera.is_orthographic:
        radii *= abs(camera.project(positions)[:, 2:]) / camera.distance
    instances = np.zeros((len(positions), 4, 4), np.float32)
    instances[:, range(3), range(3)] = radii
    instances[:, :3, 3], instances[:, 3] = positions, colors / 255
    return instances


def _line_instances(frames: Sequence[RenderFrame], tether: Sequence[Any]) -> Instances:
    """Of debug lines, ropes and the tether. Other joints are for the debugger to show."""
    groups: list[tuple[Any, Any]] = [frame.lines for frame in frames]
    groups += [(frame.ropes, ROPE) for frame in frames]
    if tether:
        groups.append((to_3d(tether)[None], parsed("white")))
    ends = np.concatenate([segments for segments, _ in groups])
    instances = np.zeros((len(ends), 4, 4), np.float32)
    instances[:, :3, 0], instances[:, :3, 3] = ends[:, 1] - ends[:, 0], ends[:, 0]
    instances[:, 3] = np.vstack([np.broadcast_to(c, (len(s), 4)) for s, c in groups]) / 255
    return instances
