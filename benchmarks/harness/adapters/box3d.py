"""robox3d has no meshes, ball joints, bullets or batched rays, so those use its C layer."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import robox3d
from robox3d._ffi import ffi, lib, shim

from harness import model as m
from harness.adapters import Adapter

CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


class World(Adapter):
    def open(self, threads: int) -> None:
        gravity = (0, -self.scene.gravity, 0)
        self.world = robox3d.World(gravity, worker_count=threads, enable_sleep=self.scene.sleep)
        self.step = partial(self.world.step, m.DT)
        self.statements = {
            "position": "body.position",
            "force": "body.apply_force((1e-3, 0.0, 0.0))",
            "step": f"world.step({m.DT})",
        }

    def add(self, body: m.Body) -> Any:
        made = self.world.create_body(body.position, body.rotation, body.kind)
        matter = {
            "density": body.mass / self.volume(body.shape),
            "friction": body.friction,
            "restitution": body.bounce,
        }
        match body.shape:
            case m.Block() as block:
                made.add_box(block.half, **matter)
            case m.Ball(radius):
                made.add_sphere(radius, **matter)
            case m.Pill(radius, reach):
                made.add_capsule((0, -reach, 0), (0, reach, 0), radius, **matter)
            case m.Rock(points):
                made.add_hull(points, **matter)
            case m.Assembly(parts):
                for block, place, angle in parts:
                    corners = m.turn(m.about(m.Z, angle), CORNERS * block.half)
                    made.add_hull(corners + place, **matter)
                made.angular_velocity = (0, 0, body.spin)
            case m.Terrain(points, triangles):
                corners = ffi.new("b3Vec3[]", points.tolist())
                indices = ffi.new("int32_t[]", triangles.ravel().tolist())
                layout = {"vertices": corners, "vertexCount": len(points), "identifyEdges": True}
                layout |= {"indices": indices, "triangleCount": len(triangles)}
                mesh = lib.b3CreateMesh(ffi.new("b3MeshDef*", layout), ffi.NULL, 0)
                surface = made._shape_def(**matter)
                lib.b3CreateMeshShape(made.id, ffi.addressof(surface), mesh, (1, 1, 1))
        if body.velocity is not m.STILL:
            made.linear_velocity = body.velocity
        if body.bullet:
            lib.b3Body_SetBullet(made.id, True)
        return made

    def join(self, joint: m.Joint, parent: Any, child: Any) -> None:
        limit = joint.limit or 0
        if joint.hinge:
            plan, create = lib.b3DefaultRevoluteJointDef(), lib.b3CreateRevoluteJoint
            plan.enableLimit, plan.lowerAngle, plan.upperAngle = limit > 0, -limit, limit
        else:
            plan, create = lib.b3DefaultSphericalJointDef(), lib.b3CreateSphericalJoint
            plan.enableConeLimit, plan.coneAngle = limit > 0, limit
        plan.base.bodyIdA, plan.base.bodyIdB = parent.id, child.id
        for name, body in zip(("localFrameA", "localFrameB"), self.ends(joint), strict=True):
            place, (*vector, scalar) = m.joint_frame(body, joint, m.Z)
            setattr(plan.base, name, {"p": place, "q": {"v": vector, "s": scalar}})
        create(self.world.id, ffi.addressof(plan))

    def pose(self, handle: Any) -> Sequence[float]:
        return np.concatenate(handle.pose).tolist()

    def ray(self, origin: m.Vector, direction: m.Vector, reach: float) -> float:
        span = direction[0] * reach, direction[1] * reach, direction[2] * reach
        hit = self.world.cast_ray_closest(origin, span)
        return hit[2] * reach if hit else math.inf

    def ray_batch(self, origins: m.Array, directions: m.Array, reach: float) -> m.Array:
        count = len(origins)
        shares, hit = np.zeros(count, "f4"), np.zeros(count, bool)
        floats = partial(ffi.from_buffer, "float[]")
        rays = floats(origins), floats(directions * reach)
        flags = ffi.from_buffer("uint8_t[]", hit)
        shim.rxCastRaysClosest(self.world.id, *rays, count, floats(shares), flags)
        return np.where(hit, shares * reach, np.inf)
