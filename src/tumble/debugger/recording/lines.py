"""Collects the lines that a recording stores along with the colliders."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.debugger.recording.layout import LINE
from tumble.physics.world import AnyWorld
from tumble.rendering.lines import paths, transform_points
from tumble.rendering.meshes import outline
from tumble.rendering.palette import parsed
from tumble.rendering.wheels import Disc, discs
from tumble.scene import Scene
from tumble.scene.shown_world import metre

_JOINT, _WHEEL = (246, 201, 69), (190, 198, 210)
_SHORTEST = 1e-3  # m
_PATH = np.r_[14:17, 0:3, 20:26, 7:10, 17:20]  # Columns in the rows of `_core.inspect_joints`.
_IS_BROKEN, _IS_PULLEY = 26, 27
_NONE = np.empty(0, LINE)

_outline = functools.lru_cache(64)(outline)


def lines_of(world: AnyWorld, scene: Scene | None) -> NDArray[Any]:
    """Returns the lines of a world's joints and wheels. A scene's 3D world adds its debug lines."""
    lines = _joints(world) if world._joints else _NONE
    if world._kits:
        lines = np.concatenate([lines, *map(_rims, discs(world))])
    if scene is not None and world is scene.world and (drawn := scene.draw.lines):
        rows = [((tuple(start), tuple(end)), parsed(color)[:3]) for start, end, color in drawn]
        lines = np.concatenate([lines, np.array(rows, LINE)])
    return lines


def _rims(disc: Disc) -> NDArray[Any]:
    edges, pose = _outline(disc.shape), np.array([(*disc.position, *disc.rotation)])
    lines = np.empty(len(edges), LINE)
    lines["ends"], lines["color"] = (
        transform_points(pose, edges.reshape(-1, 3)).reshape(-1, 2, 3),
        _WHEEL,
    )
    return lines


def _joints(world: AnyWorld) -> NDArray[Any]:
    """Returns a path for each joint, from centre to centre through the anchors and any pulleys."""
    rows = _core.inspect_joints(world)
    rows = rows[rows[:, _IS_BROKEN] == 0]
    points = rows[:, _PATH].reshape(-1, 6, 3)
    is_straight = rows[:, _IS_PULLEY] == 0
    points[is_straight, 2:4] = points[is_straight, 1:2]
    ends = paths(points)
    ends = ends[abs(ends[:, 0] - ends[:, 1]).max(axis=1) > _SHORTEST * metre(world)]
    lines = np.empty(len(ends), LINE)
    lines["ends"], lines["color"] = ends, _JOINT
    return lines
