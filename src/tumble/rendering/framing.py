"""Chooses the part of a world that is worth seeing, for every renderer.

Boxes are shaped (n, 2, 3): the low corners and the high ones. They are on the world's upright axes,
so that y is a height whichever way gravity points.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.arrays import Floats
from tumble.rendering.boxes import LocalBoxes
from tumble.rendering.frame import RenderFrame, is_filled, row_keys
from tumble.rendering.lines import rotation_axes, upright_axes
from tumble.rendering.soft_shapes import soft_box

_MAX_BOXES = 200_000  # Of a longer or larger run, only some frames are looked at.
_LEAST_VIEW = 1.8  # Times the size of the largest moving collider.
_SHEET_SIZE = 0.6  # A rope or a cloth is mostly air, so it counts as this share of its size.
_NEAR_SCENERY = 12  # In that size: how far off the ground may be, and still be shown.
_SMALL_SCENERY = 1.6  # Scenery up to this many times as large as the action is framed,
_SURROUND = 0.15  # as far as this share of the action's size beyond it.
_STRAYS = 0.15  # The share of the moving bodies that may run out of view on each side.
_ALLOWANCE = 0.3  # How far strays and falling bodies are followed, in sizes of all the rest.
_ROOM = 4.0  # m across, at least, of a view that leaves room, or of one with nothing to go by.
_BACKDROP = 6  # Such a view takes in all scenery up to this many times as large as the action.
_CORNERS = np.array([(-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)])


class ViewBounds(NamedTuple):
    """A box to be seen, and how its world is laid out."""

    centre: Floats  # (3,), in the world.
    size: Floats  # (3,), along the upright axes. In 2D its z is 0.
    dimensions: int
    is_y_down: bool
    up: tuple[float, float, float]
    parts: Floats  # The boxes in it that must be seen, in shares of its size from its centre.
    extent: Floats  # Of the action along each axis, which decides the side that it is seen from.
    is_centred: bool = False  # Whether a camera must look at its centre, so as to orbit about that.

    @property
    def boxes(self) -> Floats:
        return np.asarray(upright_axes(self.up) @ self.centre + self.parts * self.size)

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        offsets = abs((points - self.centre) @ upright_axes(self.up).T)
        return np.asarray((offsets <= self.size / 2 + 1e-6 * self.size.max()).all(axis=-1))

    def including(self, points: Floats) -> "ViewBounds":
        """Grown to hold these points of the world, and seen from the same side."""
        boxes = np.concatenate([self.boxes, _as_boxes(points @ upright_axes(self.up).T)])
        return _enclosing(boxes, self)._replace(extent=self.extent)


def view_bounds(
    frames: RenderFrame | Iterable[RenderFrame],
    max_growth: float = math.inf,
    *,
    leaves_room: bool = True,
) -> ViewBounds:
    """All that moves in some frames of a run, of one world or of both, and the scenery near it.

    Bodies that fall for ever, and a few strays of a crowd, are followed only a little way. To take
    in where things go later, it grows on each side by at most `max_growth` times its first size.
    With `leaves_room` it also takes in where they may go next, and suits a camera that will be
    moved. A finished film needs neither, and fits more closely.
    """
    is_many = isinstance(frames, Iterable) and not isinstance(frames, RenderFrame)
    every: list[Any] = list(frames) if is_many else [frames]
    if not every or not all(isinstance(frame, RenderFrame) for frame in every):
        raise TypeError("frames must be a RenderFrame, or one or more of them")
    run = list(filter(is_filled, every)) or every[:1]
    worlds = [[frame for frame in run if frame.dimensions == n] for n in (3, 2)]
    worlds = [_sampled(world) for world in worlds if world]
    boxes = _worth_seeing(worlds, leaves_room)
    if max_growth < math.inf:
        starts = [next(([f] for f in world if row_keys(f).any()), world[:1]) for world in worlds]
        first = _worth_seeing(starts, leaves_room)
        low, high = _bounds(first)
        margin = max_growth * (high - low).max()
        if (boxes < low - margin).any() or (boxes > high + margin).any():
            boxes = np.concatenate([first, boxes.clip(low - margin, high + margin)])
    return _enclosing(boxes, worlds[0][0])._replace(is_centred=leaves_room)


def body_bounds(frames: Sequence[RenderFrame], key: int, path: Floats) -> ViewBounds:
    """A body at the start of its path, with room about it for a camera that follows."""
    main = max(list(filter(is_filled, frames)) or frames, key=lambda frame: frame.dimensions)
    along = upright_axes(main.up)
    found = (_contents(frame, LocalBoxes(), along, False) for frame in frames)
    own = np.concatenate([each.moving[each.owners == key] for each in found])
    size = (np.ptp(own, axis=(0, 1)).max() if len(own) else 0) or main.units_per_metre
    room = size * _CORNERS * ((1.4, 1, 1.4) if main.dimensions == 3 else (3.4, 3.4, 0))
    bounds = _enclosing((along @ path[0] + room)[None], main)
    return bounds._replace(extent=np.ptp(path @ along.T, axis=0) + size)


class _Contents(NamedTuple):
    moving: Floats  # The boxes of what is on bodies, of particles and of soft bodies.
    owners: NDArray[np.int64]  # Those bodies' keys.
    sizes: Floats  # How large each of those looks.
    attached: Floats  # The boxes of joints, ropes and wheels.
    scenery: Floats
    planes: Floats  # (n, 2, 3): a point, and the normal.


def _contents(frame: RenderFrame, local: LocalBoxes, along: Floats, has_assets: bool) -> _Contents:
    boxes, keys = local.world_boxes(frame, along), row_keys(frame)
    owners, particles, soft = np.split(keys, [len(boxes), len(keys) - len(frame.soft_bodies)])
    # A live view may draw a model or a sprite in the place of what is not `visible`.
    is_solid = ~local.is_plane & (frame.visible | has_assets)
    is_moving = is_solid & (owners != 0)
    links = np.sort(np.concatenate([frame.joints, frame.ropes]) @ along.T, axis=1)
    hubs, radii = frame.wheels.poses[:, :3] @ along.T, frame.wheels.sizes[:, :1]
    planes = frame.poses[local.is_plane].astype(float)
    shown = [body for body in frame.soft_bodies if body.visible]
    rigid = np.concatenate([boxes[is_moving], _as_boxes(frame.particles.positions @ along.T)])
    moving = np.concatenate([rigid, *(soft_box(body, along)[None] for body in shown)])
    sizes = np.ptp(moving, axis=1).max(axis=1)
    sizes[len(rigid) :] *= [1 if body.shape.kind == "solid" else _SHEET_SIZE for body in shown]
    return _Contents(
        moving,
        np.r_[owners[is_moving], particles, soft[[body.visible for body in frame.soft_bodies]]],
        sizes,
        np.concatenate([links, np.stack([hubs - radii, hubs + radii], axis=1)]),
        boxes[is_solid & (owners == 0)],
        np.stack([planes[:, :3], rotation_axes(planes)[:, 1]], axis=1) @ along.T,
    )


def _sampled(frames: list[RenderFrame]) -> list[RenderFrame]:
    rows = max(len(f.colliders) + len(f.particles.body_ids) + len(f.soft_bodies) for f in frames)
    count = min(max(_MAX_BOXES // max(rows, 1), 8), len(frames))
    return [frames[int(n)] for n in np.unique(np.linspace(0, len(frames) - 1, count).round())]


def _worth_seeing(worlds: list[list[RenderFrame]], leaves_room: bool) -> Floats:
    """`worlds` has each world's frames in order of time, and the 3D one first."""
    main = worlds[0][0]
    along, room = upright_axes(main.up), _ROOM * main.units_per_metre
    local: dict[int, LocalBoxes] = defaultdict(LocalBoxes)
    runs = [[_contents(f, local[f.dimensions], along, leaves_room) for f in run] for run in worlds]
    columns = zip(*itertools.chain(*runs), strict=True)
    moving, owners, sizes, attached, _, _ = map(np.concatenate, columns)
    scenery = np.concatenate([each.scenery for run in runs for each in (run[0], run[-1])])
    planes = np.concatenate([run[-1].planes for run in runs])
    if len(moving):
        fixtures = np.append(scenery[..., 1], planes[:, 0, 1])
        low, high = _limits(moving, owners, fixtures, 1 if main.is_y_down else -1)
        boxes = np.concatenate([moving, attached])
        boxes = boxes[((boxes[:, 1] >= low) & (boxes[:, 0] <= high)).all(axis=1)].clip(low, high)
        boxes = np.concatenate([boxes, *(run[0].attached for run in runs)])
        # Particles have no size, so their paths give the scale.
        extent = np.ptp(boxes, axis=(0, 1)).max()
        body_size = float(sizes.max() or extent / _NEAR_SCENERY or room / 2)
        if leaves_room:
            beside = _surroundings(boxes, max(extent, room), scenery, planes)
        else:
            beside = _near_scenery(boxes, body_size, scenery, planes)
        boxes = np.concatenate([boxes, beside])
        least = _LEAST_VIEW * body_size * _CORNERS * (1, 1, 0)
        boxes = np.concatenate([boxes, [_bounds(boxes).mean(axis=0) + least]])
    elif len(scenery):
        boxes = scenery
    else:
        boxes = ((planes[0, 0] if len(planes) else 0) + room * _CORNERS)[None]
    if leaves_room:
        boxes = np.concatenate([boxes, [_bounds(boxes).mean(axis=0) + room * _CORNERS]])
    return np.asarray(boxes * (1, 1, main.dimensions == 3))


def _enclosing(boxes: Floats, world: RenderFrame | ViewBounds) -> ViewBounds:
    low, high = _bounds(boxes)
    middle, size = (low + high) / 2, high - low
    parts = (boxes - middle) / np.where(size > 0, size, 1)
    centre = middle @ upright_axes(world.up)
    return ViewBounds(centre, size, world.dimensions, world.is_y_down, world.up, parts, size)


def _limits(boxes: Floats, owners: NDArray[np.int64], fixtures: Floats, down: int) -> Any:
    """The low and high corners beyond which bodies are let go. `boxes` are in order of time.

    `fixtures` are the heights of static things, and `down` is the sign of y in a fall.
    """
    _, firsts, which = np.unique(owners, return_index=True, return_inverse=True)
    lasts = np.zeros_like(firsts)
    np.maximum.at(lasts, which, np.arange(len(boxes)))
    depths = (boxes[..., 1] * down).max(axis=1)
    deepest = np.full(len(firsts), -np.inf)
    np.maximum.at(deepest, which, depths)

    # A body is lost if it ends at its deepest, far below all that could have caught it.
    floor = max(depths[firsts].max(), (fixtures * down).max(initial=-np.inf))
    size = np.ptp(boxes[depths <= floor], axis=(0, 1)).max()
    is_lost = (depths[lasts] >= deepest) & (deepest > floor + size)
    if len(fixtures) or not is_lost.all():  # Or else the fall is all that there is to see.
        is_kept = ~is_lost[which] | (depths <= floor + _ALLOWANCE * size)
    else:
        is_kept = np.ones(len(boxes), bool)

    lows, highs = np.full((len(firsts), 3), np.inf), np.full((len(firsts), 3), -np.inf)
    np.minimum.at(lows, which[is_kept], boxes[is_kept, 0])
    np.maximum.at(highs, which[is_kept], boxes[is_kept, 1])
    has_moved = (highs - lows).max(axis=1) > 1.5 * np.ptp(boxes[firsts], axis=1).max(axis=1)
    whole = _bounds(boxes[is_kept])
    if not (strays := int(_STRAYS * has_moved.sum())):
        return whole
    crowd = np.sort(lows[has_moved], axis=0)[strays], np.sort(highs[has_moved], axis=0)[-1 - strays]
    low, high = _bounds(np.concatenate([boxes[firsts], [crowd]]))
    allowance = _ALLOWANCE * (high - low).max()
    return whole.clip(low - allowance, high + allowance)


def _near_scenery(action: Floats, body_size: float, scenery: Floats, planes: Floats) -> Floats:
    """Small scenery beside the action, and the nearest point of any scenery or plane."""
    low, high = _bounds(action)
    middle, size = (low + high) / 2, (high - low).max()
    gaps = np.maximum(scenery[:, 0] - high, low - scenery[:, 1]).max(axis=1)
    is_small = np.ptp(scenery, axis=1).max(axis=1) < _SMALL_SCENERY * size
    points = _nearest_points(middle, scenery, planes)
    distances = np.maximum(points - high, low - points).max(axis=1)
    beside = scenery[is_small & (gaps < 0.1 * size)].clip(
        low - _SURROUND * size, high + _SURROUND * size
    )
    if len(points) and distances.min() < max(size, _NEAR_SCENERY * body_size):
        return np.concatenate([beside, _as_boxes(points[[distances.argmin()]])])
    return np.asarray(beside)


def _surroundings(action: Floats, size: float, scenery: Floats, planes: Floats) -> Floats:
    """All that bodies may yet reach: small scenery whole, and the nearest points of the rest."""
    is_small = np.ptp(scenery, axis=1).max(axis=1) < _BACKDROP * size
    points = _nearest_points(action.mean(axis=(0, 1)), scenery[~is_small], planes)
    return np.concatenate([scenery[is_small], _as_boxes(points)])


def _nearest_points(point: Floats, scenery: Floats, planes: Floats) -> Floats:
    heights = (planes[:, 1] * (point - planes[:, 0])).sum(axis=1, keepdims=True)
    return np.vstack([point.clip(scenery[:, 0], scenery[:, 1]), point - planes[:, 1] * heights])


def _as_boxes(points: Floats) -> Floats:
    return np.stack([points, points], axis=1)


def _bounds(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
