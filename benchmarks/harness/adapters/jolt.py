"""culverin cannot switch off damping, sleep, or collisions between joined bodies."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import culverin
import numpy as np

from harness import model as m
from harness.adapters import Adapter

MOTIONS = {
    "dynamic": culverin.MOTION_DYNAMIC,
    "kinematic": culverin.MOTION_KINEMATIC,
    "static": culverin.MOTION_STATIC,
}


class World(Adapter):
    def open(self, threads: int) -> None:
        room = len(self.scene.bodies)
        self.world = culverin.PhysicsWorld(
            {
                "gravity": (0, -self.scene.gravity, 0),
                # Threads beside the caller's. At 0 it counts the cores that the process may use.
                "num_threads": threads - 1,
                # Its pools do not grow. These are the defaults, or more for a large scene.
                "max_bodies": max(10_240, room + 16),
                "max_pairs": max(65_536, 2 * room),
                "max_contact_constraints": max(32_768, room * 5 // 4),
                "temp_allocator_size": max(2**25, 2000 * room),
            }
        )
        self.step = partial(self.world.step, m.DT)
        self.steps_taken = 0
        self.statements = {
            "position": "world.get_position(body)",
            "force": "world.apply_force(body, 1e-3, 0.0, 0.0)",
            "step": f"world.step({m.DT})",
        }

    def add(self, body: m.Body) -> Any:
        world, pose = self.world, (body.position, body.rotation)
        match body.shape:
            case m.Terrain(points, triangles):
                return world.create_mesh_body(*pose, points.astype("f4"), triangles.astype("u4"))
            case m.Block() as block:
                create, form = world.create_body, (block.half, culverin.SHAPE_BOX)
            case m.Ball(radius):
                create, form = world.create_body, (radius, culverin.SHAPE_SPHERE)
            case m.Pill(radius, reach):
                create, form = world.create_body, ((reach, radius), culverin.SHAPE_CAPSULE)
            case m.Rock(points):
                create, form = world.create_convex_hull, (points.astype("f4"),)
            case m.Assembly(parts):
                boxes = [(at, m.about(m.Z, a), culverin.SHAPE_BOX, b.half) for b, at, a in parts]
                create, form = world.create_compound_body, (boxes,)
        made = create(
            *pose,
            *form,
            motion=MOTIONS[body.kind],
            mass=body.mass or -1,
            friction=body.friction,
            restitution=body.bounce,
            ccd=body.bullet,
        )
        if body.velocity is not m.STILL:
            world.set_linear_velocity(made, *body.velocity)
        if body.spin:
            world.set_angular_velocity(made, 0, 0, body.spin)
        return made

    def commit(self) -> None:
        self.world.step(0)

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        kind, details = culverin.CONSTRAINT_POINT, [joint.anchor]
        if joint.hinge:
            limit = joint.limit or math.pi
            kind, details = culverin.CONSTRAINT_HINGE, [joint.anchor, joint.axis, -limit, limit]
        elif joint.limit:
            kind, details = culverin.CONSTRAINT_CONE, [joint.anchor, joint.axis, joint.limit]
        self.world.create_constraint(kind, parent, child, tuple(details))

    def keep_awake(self) -> None:
        """A body sleeps after half a second of rest, counted from when it was last woken."""
        self.steps_taken += 1
        if not self.scene.sleep and self.steps_taken % 25 == 0:
            for body, handle in zip(self.scene.bodies, self.handles, strict=True):
                if body.mass:
                    self.world.activate(handle)

    def pose(self, handle: Any) -> Sequence[float]:
        return *self.world.get_position(handle), *self.world.get_rotation(handle)

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        hit = self.world.raycast(origin, direction, reach)
        return hit[1] * reach if hit else math.inf

    def ray_batch(self, origins: m.Array, directions: m.Array, reach: float) -> m.Array:
        # Each record starts with the body's handle, 0 for a miss, and the share of the reach.
        records = self.world.raycast_batch(origins, directions, reach)
        handles = np.frombuffer(records, "u8").reshape(len(origins), -1)[:, 0]
        shares = np.frombuffer(records, "f4").reshape(len(origins), -1)[:, 2]
        return np.where(handles, shares * reach, np.inf)
