import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

import tumble
from harness import model as m
from harness.adapters import Adapter


def solid(shape: m.Shape) -> Any:
    match shape:
        case m.Ball(radius):
            return tumble.Sphere(radius)
        case m.Block(size):
            return tumble.Box(size)
        case m.Pill(radius, reach):
            return tumble.Capsule(radius, 2 * (reach + radius))
        case m.Rock(points):
            return tumble.ConvexHull(points)
        case m.Terrain(points, triangles):
            return tumble.Mesh(points, triangles)


def flat(shape: m.Shape) -> Any:
    match shape:
        case m.Ball(radius):
            return tumble.Circle(radius)
        case m.Block(size):
            return tumble.Rectangle(size[:2])
        case m.Pill(radius, reach):
            return tumble.Capsule2D(radius, 2 * (reach + radius))
        case m.Rock(points):
            return tumble.Polygon(points)
        case m.Terrain(points):
            return tumble.Chain(points)


class World(Adapter):
    def open(self, threads: int) -> None:
        self.dim = dim = self.scene.dim
        self.world = (tumble.World if dim == 3 else tumble.World2D)(
            gravity=(0, -self.scene.gravity, 0)[:dim],
            fixed_delta_time=m.DT,
            threads=threads,
            allow_sleep=self.scene.sleep,
        )
        self.step = self.world.step
        self.shape = cache(solid if dim == 3 else flat)
        self.material = cache(lambda f, b: tumble.PhysicsMaterial(friction=f, bounciness=b))
        self.statements = {
            "position": "body.position",
            "force": f"body.add_force({(1e-3, 0.0, 0.0)[:dim]})",
            "step": "world.step()",
        }

    def add(self, body: m.Body) -> Any:
        material, position = self.material(body.friction, body.bounce), body.position[: self.dim]
        rotation = body.rotation if self.dim == 3 else math.degrees(body.angle)
        if body.mass:
            made = self.world.add_rigidbody(
                self.shape(body.shape),
                position=position,
                rotation=rotation,
                velocity=body.velocity[: self.dim],
                mass=body.mass,
                material=material,
                angular_drag=0,
            )
            if body.bullet:
                made.collision_detection = tumble.CollisionDetection.CONTINUOUS_DYNAMIC
            return made
        if isinstance(body.shape, m.Assembly):
            made = self.world.add_rigidbody(
                position=position, is_kinematic=True, angular_velocity=(0, 0, body.spin)
            )
            for block, place, angle in body.shape.parts:
                made.add_collider(
                    solid(block), position=place, rotation=m.about(m.Z, angle), material=material
                )
            return made
        shape = self.shape(body.shape)
        self.world.add_collider(shape, position=position, rotation=rotation, material=material)
        return None  # To a joint, that is the world.

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        limit = math.degrees(joint.limit) if joint.limit else None
        limits = (-limit, limit) if limit else None
        made: tumble.Joint[Any, Any]
        if self.dim == 2:
            made = tumble.HingeJoint2D(child, parent, joint.anchor[:2], limits=limits)
        elif joint.hinge:
            made = tumble.HingeJoint(child, parent, joint.anchor, joint.axis, limits)
        else:
            made = tumble.BallJoint(child, parent, joint.anchor, joint.axis, swing_limit=limit)
        self.world.add_joint(made)

    def pose(self, handle: Any) -> Sequence[float]:
        if self.dim == 3:
            return (*handle.position, *handle.rotation)
        return (*handle.position, 0, *m.about(m.Z, math.radians(handle.rotation)))

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        hit = self.world.raycast(origin, direction, reach)
        return hit.distance if hit else math.inf

    def ray_batch(self, origins: m.Array, directions: m.Array, reach: float) -> m.Array:
        hits = self.world.raycast_batch(origins, directions, reach)
        return np.where(hits.hit, hits.distance, np.inf)

    def allow_sleep(self) -> bool:
        self.world.allow_sleep = True
        return True
