"""Measures a run from its vertices alone, in the same way for every engine."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

import tumble
from harness import model as m
from harness.soft.model import Scene, Soft

DEEPEST = 0.02  # m that a vertex may be inside something else.
HOVERING = 0.1  # m between the floor and the lowest vertex, at the end.
SAMPLING = 15  # Steps between the frames that are searched for bodies inside each other.


class Verdict(NamedTuple):
    strain: float  # The 99th percentile, over all edges and steps. For cloth, only stretch counts.
    lost_volume: float  # As a share of all that there is, in the last half second.
    depth: float  # m: the most that a vertex was inside something else.
    faults: list[str]

    def matches(self, ours: "Verdict") -> bool:
        """Whether it is sound, and gives way no more than Tumble does."""
        is_as_firm = self.strain <= ours.strain and self.lost_volume <= ours.lost_volume
        return is_as_firm and not self.faults


def strains(body: Soft, frames: m.Array) -> m.Array:
    a, b = body.edges().T
    rest = np.linalg.norm(body.points[a] - body.points[b], axis=-1)
    strain = np.linalg.norm(frames[:, a] - frames[:, b], axis=-1) / rest - 1
    return abs(strain) if body.is_solid else strain


def volume(body: Soft, points: m.Array) -> m.Array:
    return np.linalg.det(points[..., body.surface, :].astype(float)).sum(axis=-1) / 6


def depth_in_fixed(fixed: m.Body, points: m.Array) -> float:
    offsets = points - np.array(fixed.position, "f4")
    if isinstance(fixed.shape, m.Ball):
        return float(fixed.shape.radius - np.linalg.norm(offsets, axis=-1).min())
    return float((np.array(fixed.shape.half, "f4") - abs(offsets)).min(axis=-1).max())


def depth_in_solid(body: Soft, vertices: m.Array, points: m.Array) -> float:
    points = points[((points > vertices.min(axis=0)) & (points < vertices.max(axis=0))).all(axis=1)]
    if not len(points):
        return 0
    cells = vertices[body.elements].astype(float)
    cells = cells[np.linalg.det(cells[:, 1:] - cells[:, :1]) != 0]
    sides = cells[:, 1:] - cells[:, :1]
    weights = (points - cells[:, :1]) @ np.linalg.inv(sides)
    inside = points[((weights.min(axis=2) >= 0) & (weights.sum(axis=2) <= 1)).any(axis=0)]
    if not len(inside):
        return 0
    world = tumble.World(threads=1)
    world.add_collider(tumble.Mesh(vertices, body.surface))
    return max(world.closest_point(point).distance for point in inside)


def judge(scene: Scene, frames: m.Array) -> Verdict:
    if not np.isfinite(frames).all():
        return Verdict(np.inf, np.inf, np.inf, ["it blew up"])
    ends = np.cumsum([len(body.points) for body in scene.bodies])
    tracks = list(zip(scene.bodies, np.split(frames, ends[:-1], axis=1), strict=True))
    solids = [(body, track) for body, track in tracks if body.is_solid]
    strain = np.percentile(np.concatenate([strains(*track) for track in tracks], axis=1), 99)
    last = slice(-round(0.5 / m.DT), None)
    depths = {
        "a fixed body": max(depth_in_fixed(fixed, frames) for fixed in scene.fixed),
        "another soft body": max(
            (
                depth_in_solid(body, vertices, points)
                for (body, track), (_, other) in permutations(solids, 2)
                for vertices, points in zip(track[::-SAMPLING], other[::-SAMPLING], strict=True)
            ),
            default=0,
        ),
    }
    faults = [f"{d * 1e3:.0f} mm inside {what}" for what, d in depths.items() if d > DEEPEST]
    heights = frames[-1, :, 1]
    if heights.min() > HOVERING:
        faults.append("it never reached the floor")
    if heights.max() < scene.perch:
        faults.append("it slid off the ball")
    lost = 0.0
    if solids:
        now = sum(volume(body, track[last]).mean() for body, track in solids)
        lost = 1 - now / sum(volume(body, body.points) for body, _ in solids)
    return Verdict(strain, lost, max(0, *depths.values()), faults)
