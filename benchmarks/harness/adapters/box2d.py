"""Box2D has no default number of substeps. It gets the 4 that Box3D and Tumble take."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import pyb2d3 as b2

from harness import model as m
from harness.adapters import Adapter


class World(Adapter):
    def open(self, threads: int) -> None:
        self.pool = b2.ThreadPool(threads) if threads > 1 else None
        self.world = b2.World(gravity=(0, -self.scene.gravity), thread_pool=self.pool)
        self.world.sleeping_enabled = self.scene.sleep
        self.step = partial(self.world.step, m.DT, 4)
        self.fixture = cache(self.new_fixture)
        self.statements = {
            "position": "body.position",
            "force": "body.apply_force_to_center((1e-3, 0.0))",
            "step": f"world.step({m.DT}, 4)",
        }

    def new_fixture(self, shape: m.Shape, mass: float, friction: float, bounce: float) -> Any:
        surface = b2.surface_material(friction=friction, restitution=bounce)
        match shape:
            case m.Terrain(points):  # A chain is solid from its right-hand side.
                return b2.chain_def(points=points[::-1].astype("f4"), materials=[surface])
            case m.Block():
                outline = b2.box(*shape.half[:2])
            case m.Ball(radius):
                outline = b2.circle(radius=radius)
            case m.Pill(radius, reach):
                outline = b2.capsule((0, -reach), (0, reach), radius)
            case m.Rock(points):
                outline = b2.polygon(points)
        return b2.shape_def(density=mass / self.volume(shape), material=surface), outline

    def add(self, body: m.Body) -> Any:
        made = self.world.create_body(
            type=b2.BodyType.DYNAMIC if body.mass else b2.BodyType.STATIC,
            position=body.position[:2],
            rotation=b2.make_rot(body.angle),
            linear_velocity=body.velocity[:2],
            is_bullet=body.bullet,
        )
        fixture = self.fixture(body.shape, body.mass, body.friction, body.bounce)
        if isinstance(body.shape, m.Terrain):
            made.create_chain(fixture)
        else:
            made.create_shape(*fixture)
        return made

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        a, b = (body.local(joint.anchor)[:2] for body in self.ends(joint))
        self.world.create_revolute_joint(parent, child, local_anchor_a=a, local_anchor_b=b)

    def pose(self, handle: Any) -> Sequence[float]:
        place, rotation = handle.position, handle.rotation
        return place.x, place.y, 0, *m.about(m.Z, math.atan2(rotation.s, rotation.c))

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        result = self.world.cast_ray_closest(origin, (direction[0] * reach, direction[1] * reach))
        return result.fraction * reach if result.hit else math.inf
