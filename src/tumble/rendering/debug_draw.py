"""What the engine knows and its colliders do not show, as coloured lines.

`size` is the length, in the world, of a marker that has no length of its own.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tumble import _core
from tumble.physics.joints.design import CONE, RADIAL, SWING_Y, SWING_Z, TWIST
from tumble.physics.world import AnyWorld
from tumble.rendering.frame import DebugLines, RenderFrame
from tumble.rendering.lines import (
    Points,
    arcs,
    arrows,
    boxes,
    crosses,
    paths,
    ring,
    segments,
    to_3d,
    transform_points,
)
from tumble.rendering.palette import JOINT, RIM, ROPE
from tumble.rendering.soft_extractor import extract_soft_body
from tumble.rendering.soft_shapes import soft_wireframe
from tumble.rendering.wheels import bodies_with_kits, rims

LOOK_AHEAD = 0.1  # s of travel that a velocity's arrow shows.
_STRETCHED = 1.1  # Times its rest length, from which a soft body's edge is red.
_WHITE, _RED, _YELLOW, _GREEN, _CYAN = "#ffffff", "#ff4d5e", "#ffe14d", "#5cf08a", "#4fe3ff"
_GREY, _PINK = "#8f9bb0", "#ff6bf0"


class ColoredLines(NamedTuple):
    segments: Points
    color: str


def frame_lines(frame: RenderFrame) -> DebugLines:
    """A frame's joints, ropes, wheels' rims and debug lines together."""
    groups = frame.joints, frame.ropes, rims(frame.wheels)
    colors = np.repeat(np.array([JOINT, ROPE, RIM], np.uint8), list(map(len, groups)), axis=0)
    return DebugLines(
        np.concatenate([*groups, frame.lines.segments], dtype=np.float32),
        np.concatenate([colors, frame.lines.colors]),
    )


def contacts(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    """Each point's normal, and an arrow for its impulse as a share of the largest."""
    rows = _core.inspect_contacts(world)
    points, normals, impulses = rows[:, :3], rows[:, 3:6], rows[:, 6:]
    shares = impulses / max(impulses.max(initial=0), 1e-30)
    yield ColoredLines(segments(points - normals * size / 2, points), _WHITE)
    yield ColoredLines(arrows(points, normals * shares * 3 * size, size / 3), _RED)


def _centres_and_velocities(world: AnyWorld) -> Points:
    soft = (body for body in world.soft_bodies if body.enabled)
    rows = [to_3d([body.center_of_mass, body.velocity]).ravel() for body in soft]
    return np.vstack([_core.inspect_bodies(world), *rows])


def velocities(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    rows = _centres_and_velocities(world)
    yield ColoredLines(arrows(rows[:, :3], rows[:, 3:] * LOOK_AHEAD, size / 2), _CYAN)


def centres(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    points = _centres_and_velocities(world)[:, :3]
    yield ColoredLines(crosses(points, size / 3, world._dimensions), _YELLOW)


def bounds(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    """The broad phase's boxes, but for the endless ones of planes."""
    rows = _core.inspect_bounds(world)
    rows = rows[(rows[:, 3:] - rows[:, :3]).max(axis=1) < 1e12]
    yield ColoredLines(boxes(rows[:, :3], rows[:, 3:], world._dimensions), _GREY)


def joints(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    rows, dimensions = _core.inspect_joints(world), world._dimensions
    is_broken = rows[:, 26] > 0
    yield ColoredLines(crosses(rows[is_broken, 7:10], size / 2, dimensions), _RED)
    rows = rows[~is_broken]
    fixed, moving, limits = rows[:, :7], rows[:, 7:14], rows[:, 30:].reshape(-1, 8, 2)
    start, end, is_pulley = fixed[:, :3], moving[:, :3], rows[:, 27:28] > 0
    over = np.where(is_pulley, rows[:, 20:23], start), np.where(is_pulley, rows[:, 23:26], end)
    yield ColoredLines(segments([rows[:, 14:17], rows[:, 17:20]], [start, end]), _GREY)
    yield ColoredLines(paths(np.stack([start, *over, end], 1)), _GREEN)
    yield ColoredLines(crosses(np.vstack([start, end]), size / 4, dimensions), _GREEN)

    is_limited, reach = ~np.isnan(limits[..., 0]), 1.5 * size
    for axis in range(3):
        which = is_limited[:, axis]
        stops = np.nan_to_num(limits[which, axis], posinf=20 * size, neginf=-20 * size)
        ends = transform_points(fixed[which], stops[..., None] * np.eye(3)[axis])
        yield ColoredLines(
            np.vstack([ends, crosses(ends.reshape(-1, 3), size / 4, dimensions)]), _YELLOW
        )
    # Each angle turns one axis of the frame towards another.
    planes = (
        {TWIST: (1, 2), SWING_Y: (0, 2), SWING_Z: (0, 1)} if dimensions == 3 else {TWIST: (0, 1)}
    )
    for angle, (first, second) in planes.items():
        which = is_limited[:, angle]
        stops = np.nan_to_num(limits[which, angle], posinf=math.tau, neginf=-math.tau)
        lows, highs = stops.T * (-1 if angle == SWING_Y else 1)
        rim = arcs(lows, highs, first, second) * reach
        fan = np.pad(rim, ((0, 0), (1, 1), (0, 0)))
        yield ColoredLines(paths(transform_points(fixed[which], fan)), _YELLOW)
        yield ColoredLines(
            transform_points(moving[which], [(0, 0, 0), np.eye(3)[first] * 1.2 * reach]), _WHITE
        )

    which = is_limited[:, CONE]
    swings = ring(1, 2) * np.pad(rows[which, 28:30], ((0, 0), (1, 0)))[:, None]
    angles = np.linalg.norm(swings, axis=2, keepdims=True)
    ways = np.cos(angles) * (1, 0, 0) + np.sinc(angles / math.pi) * np.cross(swings, (1, 0, 0))
    rim = transform_points(fixed[which], ways * reach)
    yield ColoredLines(np.vstack([paths(rim), segments(start[which, None], rim[:, ::6])]), _YELLOW)
    yield ColoredLines(transform_points(moving[which], [(0, 0, 0), (1.2 * reach, 0, 0)]), _WHITE)

    which = is_limited[:, RADIAL] & ~is_pulley[:, 0]
    gaps = (end - start)[which]
    ways = gaps / np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), 1e-30)
    for lengths in limits[which, RADIAL].T:
        shown = np.isfinite(lengths) & (lengths > 0)
        stops = start[which][shown] + ways[shown] * lengths[shown, None]
        yield ColoredLines(crosses(stops, size / 2, dimensions), _YELLOW)


def impacts(rows: Points, size: float, dimensions: int) -> Iterator[ColoredLines]:
    """From rows of `inspect_impacts`: the point, the normal, and the way in."""
    points, normals, approaches = rows[:, :3], rows[:, 3:6], rows[:, 6:9]
    ways = approaches / np.maximum(np.linalg.norm(approaches, axis=1, keepdims=True), 1e-30)
    yield ColoredLines(crosses(points, size / 2, dimensions), _PINK)
    yield ColoredLines(arrows(points + ways * 4 * size, ways * -4 * size, size / 2), _PINK)
    yield ColoredLines(segments(points, points + normals * size), _WHITE)


def wheels(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    """Rims, suspensions, and the ground's force on each tyre as a share of the vehicle's weight."""
    for body in bodies_with_kits(world):
        weight = body.mass * max(math.hypot(*world.gravity), 1)
        for wheel in body._vehicle._members if body._vehicle else ():
            centre, rotation = wheel.get_world_pose()
            sides = np.array([(-0.5, 0, 0), (0.5, 0, 0)])[:, None] * wheel.width
            circles = np.pad(ring(1, 2), ((1, 0), (0, 0))) * wheel.radius + sides  # With a spoke.
            drawn = paths(
                transform_points(np.array([(*centre, *rotation)]), circles.reshape(-1, 3)).reshape(
                    circles.shape
                )
            )
            yield ColoredLines(drawn, _GREEN if wheel.is_grounded else _GREY)
            yield ColoredLines(segments(body.transform_point(wheel.position), centre), _YELLOW)
            if wheel.is_grounded:
                up, right = np.array(wheel.normal), np.array(rotation * (1, 0, 0))
                forward = np.cross(up, right)
                forces = [up * wheel.load, forward * wheel.forward_force]
                forces.append(np.cross(forward, up) * wheel.sideways_force)
                vectors = np.array(forces) * 10 * wheel.radius / weight
                yield ColoredLines(arrows(to_3d([wheel.point] * 3), vectors, size / 3), _RED)


def soft_bodies(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    """The edges of what is drawn of each, by how far they are stretched, and the pins."""
    for body in (body for body in world.soft_bodies if body.enabled):
        drawn = extract_soft_body(body, None, interpolate=False, colors={})
        edges = soft_wireframe(drawn)
        at_rest = soft_wireframe(drawn._replace(positions=drawn.shape.rest_positions))
        now, then = (np.linalg.norm(each[:, 1] - each[:, 0], axis=1) for each in (edges, at_rest))
        yield ColoredLines(edges[now <= _STRETCHED * then], _WHITE)
        yield ColoredLines(edges[now > _STRETCHED * then], _RED)
        pins = drawn.positions[body.pinned]
        yield ColoredLines(crosses(pins, size / 4, world._dimensions), _YELLOW)


def characters(world: AnyWorld, size: float) -> Iterator[ColoredLines]:
    """The ground's normal, what the last move hit, and the velocities wanted and reached."""
    for character in filter(None, (body._character for body in bodies_with_kits(world))):
        here = to_3d([character.position])
        touches = [(hit, _RED) for hit in character.hits] + [(character.ground, _GREEN)]
        for hit, color in touches:
            if hit is not None:
                normal = to_3d([hit.normal]) * character.height / 2
                yield ColoredLines(arrows(to_3d([hit.point]), normal, size / 3), color)
        for velocity, color in ((character.desired_velocity, _WHITE), (character.velocity, _CYAN)):
            if velocity is not None:
                yield ColoredLines(
                    arrows(here, to_3d([velocity]) * 3 * LOOK_AHEAD, size / 3), color
                )
        yield ColoredLines(
            crosses(here, size / 3, world._dimensions), _GREEN if character.is_grounded else _GREY
        )
