"""Chooses the view of a picture or a film. Nobody can move it afterwards, so it fits closely."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tumble.physics.arrays import Floats
from tumble.rendering.camera import FIELD_OF_VIEW, RenderCamera, orbit_axes
from tumble.rendering.frame import RenderFrame
from tumble.rendering.framing import LocalBoxes
from tumble.rendering.lines import rotation_axes

_MAX_BOXES = 200_000  # Of a longer or larger run, only some frames are looked at.
_LEAST_VIEW = 1.8  # Times the size of the largest moving collider.
_NEAR_SCENERY = 12  # In that size: how far off the ground may be, and still be shown.
_SMALL_SCENERY = 1.6  # Scenery up to this many times as large as the action is framed,
_SURROUND = 0.15  # as far as this share of the action's size beyond it.
_STRAYS = 0.15  # The share of the moving bodies that may run out of view on each side.
_ALLOWANCE = 0.3  # How far strays and falling bodies are followed, in sizes of all the rest.
_FLAT = 0.25  # Action that is less deep than this share of its size lies in an upright plane.
_ANGLES, _FLAT_ANGLES = (25.0, 24.0), (12.0, 13.0)  # Degrees of yaw and pitch.


class Subject(NamedTuple):
    """What is to be in view."""

    boxes: Floats  # (n, 2, 3): the low corners and the high ones.
    dimensions: int
    is_y_down: bool
    extent: Floats  # Of the motion along each axis, which decides the side that it is seen from.


def run_subject(frames: Sequence[RenderFrame]) -> Subject:
    """All that moves in one world's frames, and the scenery near it.

    Bodies that fall for ever, and a few strays of a crowd, are followed only a little way.
    """
    last = frames[-1]
    count = max(_MAX_BOXES // max(max(len(frame.colliders) for frame in frames), 1), 8)
    numbers = np.unique(np.linspace(0, len(frames) - 1, min(count, len(frames))).round())
    sampled, local = [frames[int(number)] for number in numbers], LocalBoxes()
    moving, owners = map(np.concatenate, zip(*(_moving(f, local) for f in sampled), strict=True))
    scenery = np.concatenate([_scenery(frame, local) for frame in (sampled[0], last)])
    planes = last.poses[local.is_plane].astype(float)
    if len(moving):
        down = 1 if last.is_y_down else -1
        links = [np.concatenate([frame.joints, frame.ropes]) for frame in sampled]
        fixtures = np.concatenate([scenery[..., 1].ravel(), planes[:, 1]])
        low, high = _limits(moving, owners, fixtures, down)
        boxes = np.concatenate([moving, np.sort(np.concatenate(links[1:] or links), axis=1)])
        boxes = boxes[((boxes[:, 1] >= low) & (boxes[:, 0] <= high)).all(axis=1)].clip(low, high)
        boxes = np.concatenate([boxes, np.sort(links[0], axis=1)])
        body_size = float(np.ptp(moving, axis=1).max())
        boxes = np.concatenate([boxes, _near_scenery(boxes, body_size, scenery, planes)])
        middle = _bounds(boxes).mean(axis=0)
        room = _LEAST_VIEW * body_size / 2 * np.array([(-1, -1, 0), (1, 1, 0)])
        boxes = np.concatenate([boxes, [middle + room]])
    elif len(scenery):
        boxes = scenery
    else:
        middle = planes[0, :3] if len(planes) else np.zeros(3)
        boxes = middle + np.array([[(-2, -2, -2), (2, 2, 2)]]) * last.units_per_metre
    return Subject(boxes, last.dimensions, last.is_y_down, np.ptp(boxes, axis=(0, 1)))


def body_subject(frame: RenderFrame, body_id: int, path: Floats) -> Subject:
    """A body at the start of its path, with room about it for a camera that follows."""
    boxes, owners = _moving(frame, LocalBoxes())
    own = boxes[owners == body_id]
    size = max(np.ptp(own, axis=(0, 1)).max() if len(own) else frame.units_per_metre, 1e-9)
    room = size * np.array([(-1.0, -1.0, -1.0), (1, 1, 1)])
    box = path[0] + room * ((0.7, 0.5, 0.7) if frame.dimensions == 3 else (1.7, 1.7, 0))
    extent = np.ptp(path, axis=0) + size
    return Subject(box[None], frame.dimensions, frame.is_y_down, extent)


def fitted_camera(
    subject: Subject,
    size: tuple[int, int],
    target: Floats | None,
    eye: Floats | None,
    span: float | None,
    margin: float,
) -> RenderCamera:
    """`target`, and either `eye` or `span`, replace what it would choose.

    It sees `margin` times as much as it must.
    """
    extent = subject.extent
    centre = _bounds(subject.boxes).mean(axis=0) if target is None else target
    if eye is not None:
        return RenderCamera.looking_at(centre, eye, size)
    aspect, axes, slope = size[0] / size[1], np.eye(3), 0.0
    if subject.dimensions == 3:
        yaw, pitch = _FLAT_ANGLES if extent[::2].min() < _FLAT * extent.max() else _ANGLES
        axes = orbit_axes(yaw + 90 * (extent[2] > 1.5 * extent[0]), pitch)  # From the side.
        slope = math.tan(math.radians(FIELD_OF_VIEW / 2))
    if span is None:
        # For each side of the picture, the half height at the centre that takes in every box.
        sides = np.array([axes[0] / aspect, axes[1], -axes[0] / aspect, -axes[1]])
        normals = margin * sides + slope * axes[2]
        offsets, halves = subject.boxes.mean(axis=1) - centre, np.ptp(subject.boxes, axis=1) / 2
        needs = (offsets @ normals.T + halves @ abs(normals).T).max(axis=0)
        if target is None:
            shift = (needs[:2] - needs[2:]) / 2
            centre = centre + (shift * (aspect, 1) / margin) @ axes[:2]
            needs = needs[:2] - shift
        span = 2 * float(needs.max()) or 1.0
    if subject.dimensions == 2:
        return RenderCamera.planar(centre * (1, 1, 0), span, size, is_y_down=subject.is_y_down)
    return RenderCamera.looking_at(centre, centre + axes[2] * span / (2 * slope), size)


def _moving(frame: RenderFrame, local: LocalBoxes) -> tuple[Floats, NDArray[np.int64]]:
    """The boxes of the colliders that are on bodies, and those bodies' ids."""
    boxes = local.world_boxes(frame)
    rows = np.flatnonzero(local.has_body & ~local.is_plane & frame.visible)
    return boxes[rows], np.array([frame.colliders[row].body_id for row in rows], np.int64)


def _scenery(frame: RenderFrame, local: LocalBoxes) -> Floats:
    boxes = local.world_boxes(frame)
    return np.asarray(boxes[~local.has_body & ~local.is_plane & frame.visible])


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
    normals = rotation_axes(planes)[:, 1]
    points = np.vstack(
        [
            middle.clip(scenery[:, 0], scenery[:, 1]),
            middle - normals * (normals * (middle - planes[:, :3])).sum(axis=1, keepdims=True),
        ]
    )
    distances = np.maximum(points - high, low - points).max(axis=1)
    beside = scenery[is_small & (gaps < 0.1 * size)].clip(
        low - _SURROUND * size, high + _SURROUND * size
    )
    if len(points) and distances.min() < max(size, _NEAR_SCENERY * body_size):
        return np.concatenate([beside, points[distances.argmin()] + np.zeros((1, 2, 3))])
    return np.asarray(beside)


def _bounds(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
