"""Chipmunk has no continuous collision."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import pymunk

from harness import model as m
from harness.adapters import Adapter

EVERYTHING = pymunk.ShapeFilter()


def outlines(owner: Any, shape: m.Shape) -> list[Any]:
    match shape:
        case m.Block(size):
            return [pymunk.Poly.create_box(owner, size[:2])]
        case m.Ball(radius):
            return [pymunk.Circle(owner, radius)]
        case m.Pill(radius, reach):
            return [pymunk.Segment(owner, (0, -reach), (0, reach), radius)]
        case m.Rock(points):
            return [pymunk.Poly(owner, points.tolist())]
        case m.Terrain(points):
            line = points.tolist()
            segments = [pymunk.Segment(owner, a, b, 0) for a, b in itertools.pairwise(line)]
            for segment, before, after in zip(segments[1:], line, line[3:], strict=False):
                segment.set_neighbors(before, after)
            return segments
    raise NotImplementedError(type(shape).__name__)


class World(Adapter):
    def open(self, threads: int) -> None:
        self.world = pymunk.Space(threaded=threads > 1)
        self.world.threads = threads
        self.world.gravity = 0, -self.scene.gravity
        self.world.collision_slop = 0.005  # m, as in Box2D. The default of 0.1 is meant as pixels.
        self.step = partial(self.world.step, m.DT)
        self.statements = {
            "position": "body.position",
            "force": "body.apply_force_at_local_point((1e-3, 0.0))",
            "step": f"world.step({m.DT})",
        }

    def add(self, body: m.Body) -> Any:
        made = pymunk.Body(body_type=pymunk.Body.DYNAMIC if body.mass else pymunk.Body.STATIC)
        made.position, made.angle, made.velocity = body.position[:2], body.angle, body.velocity[:2]
        parts = outlines(made, body.shape)
        for part in parts:
            part.mass, part.friction, part.elasticity = body.mass, body.friction, body.bounce
        self.world.add(made, *parts)
        return made

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        pivot = pymunk.PivotJoint(parent, child, joint.anchor[:2])
        pivot.collide_bodies = False
        self.world.add(pivot)

    def pose(self, handle: Any) -> Sequence[float]:
        return *handle.position, 0, *m.about(m.Z, handle.angle)

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        end = origin[0] + direction[0] * reach, origin[1] + direction[1] * reach
        hit = self.world.segment_query_first(origin, end, 0, EVERYTHING)
        return hit.alpha * reach if hit else math.inf
