"""Rapier limits a ball joint's swing about each of two axes, not to a cone."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import rapier3d as rapier

from harness import model as m
from harness.adapters import Adapter


def outlines(shape: m.Shape) -> list[Any]:
    match shape:
        case m.Block():
            return [rapier.Collider.cuboid(*shape.half)]
        case m.Ball(radius):
            return [rapier.Collider.ball(radius)]
        case m.Pill(radius, reach):
            return [rapier.Collider.capsule_y(reach, radius)]
        case m.Rock(points):
            return [rapier.Collider.convex_hull(points.astype("f4"))]
        case m.Terrain(points, triangles):
            cure = rapier.TriMeshFlags.FIX_INTERNAL_EDGES
            return [rapier.Collider.trimesh(points.astype("f4"), triangles.astype("u4"), cure)]
        case m.Assembly(parts):
            return [outlines(b)[0].position((at, m.about(m.Z, angle))) for b, at, angle in parts]


def colliders(shape: m.Shape, mass: float, friction: float, bounce: float) -> list[Any]:
    return [part.mass(mass).friction(friction).restitution(bounce) for part in outlines(shape)]


BUILDERS = {
    "dynamic": rapier.RigidBody.dynamic,
    "kinematic": rapier.RigidBody.kinematic_velocity_based,
    "static": rapier.RigidBody.fixed,
}


class World(Adapter):
    def open(self, threads: int) -> None:
        self.world = rapier.PhysicsWorld(gravity=(0, -self.scene.gravity, 0))
        self.world.integration_parameters.dt = m.DT
        self.world.set_num_threads(threads)
        self.step, self.queries = self.world.step, self.world.query_pipeline
        self.colliders = cache(colliders)
        self.statements = {
            "position": "body.translation",
            "force": "body.add_force((1e-3, 0.0, 0.0))",
            "step": "world.step()",
        }

    def add(self, body: m.Body) -> Any:
        plan = BUILDERS[body.kind]().position((body.position, body.rotation))
        plan = plan.linvel(body.velocity).can_sleep(self.scene.sleep)
        if body.spin:
            plan = plan.angvel((0, 0, body.spin))
        if body.bullet:
            plan = plan.ccd_enabled(True)
        parts = self.colliders(body.shape, body.mass, body.friction, body.bounce)
        return self.world.add_body(plan, parts)

    def subject(self) -> Any:
        return self.world.rigid_bodies[self.handles[0]]

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        mask, axes = rapier.JointAxesMask, rapier.JointAxis
        locked = mask.LOCKED_REVOLUTE_AXES if joint.hinge else mask.LOCKED_SPHERICAL_AXES
        first, second = (m.joint_frame(body, joint, m.X) for body in self.ends(joint))
        plan = rapier.GenericJointBuilder(locked).local_frame1(first).local_frame2(second)
        if joint.limit:
            for axis in [axes.ANG_X] if joint.hinge else [axes.ANG_Y, axes.ANG_Z]:
                plan = plan.limits(axis, -joint.limit, joint.limit)
        self.world.impulse_joints.insert(parent, child, plan.contacts_enabled(False).build())

    def pose(self, handle: Any) -> Sequence[float]:
        body = self.world.rigid_bodies[handle]
        place = body.translation
        return place.x, place.y, place.z, *body.rotation.quaternion

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        hit = self.queries.cast_ray_and_get_normal(rapier.Ray(origin, direction), reach, True)
        return hit[1].time_of_impact if hit else math.inf
