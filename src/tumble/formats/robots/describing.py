"""Turns a robot into a description, with +Y up.

Every link becomes a node. Links that are welded together share one body, and a link with several
joints hangs from nearly massless bodies, one for each joint but the last.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from tumble.formats.files import Source
from tumble.formats.robots import model
from tumble.formats.robots.documents import MAX_DEPTH, MAX_LINKS
from tumble.formats.robots.model import ALONG_Z, MASSLESS, Geometry, Inertial, Link, Pose, Robot
from tumble.physics import Quaternion, Vector3
from tumble.scene import description as d
from tumble.scene.appearance import VISUAL
from tumble.scene.conversion.values import described

UPRIGHT = Pose(rotation=ALONG_Z.inverse)
MAX_IGNORED_PAIRS = 100_000
# A massless link gets this share of the mass and inertia that hang from it. It is far below what
# shows in a mass matrix, and far above what the solver loses to rounding.
_TOKEN_SHARE = 1e-6
_LEAST_MASS = 1e-12  # kg
_POINT_RADIUS = 0.01  # m. A mass with neither shape nor inertia turns like a ball this large.

# Given the geometry of two bodies, says for each pair whether it collides.
Collides = Callable[[list[Geometry], list[Geometry]], Any]


@dataclass(eq=False)
class _Body:
    """Links that are welded together. The world's has no node."""

    node: d.Node | None
    pose: Pose  # In the world, at the start.
    parent: "_Body | None" = None  # The one that its link hangs from by joints.
    top: "_Body | None" = None  # The first of its tree.
    is_dynamic: bool = False
    anchor: Vector3 = Vector3.zero  # Of its joint.
    weighed: float = 0.0  # Its links' masses, each times its gravity scale. kg
    inertial: Inertial = MASSLESS
    shapes: list[tuple[Geometry, Pose, d.Collider]] = field(default_factory=list)
    children: "list[_Body]" = field(default_factory=list)

    @property
    def key(self) -> str | None:
        return self.node.id if self.node else None


class Describer:
    def __init__(self, source: Source, robot: Robot) -> None:
        self._source, self._robot = source, robot
        self._description = d.Description(source=str(source.path))
        self._world = _Body(None, Pose())
        self._bodies = [self._world]
        # Each link's node, its body, its pose on that, and how deep it is.
        self._places: dict[Link | None, tuple[d.Node | None, _Body, Pose, int]] = {
            None: (None, self._world, UPRIGHT, 0)
        }
        self._joints: dict[model.Joint, tuple[Any, _Body]] = {}
        self._carriers = {link.parent for link in robot.links if link.joints}
        for link in reversed(robot.links):
            if link in self._carriers and not link.joints and not link.is_free:
                self._carriers.add(link.parent)
        self._shape_count = 0

    def describe(self, collides: Collides) -> d.Description:
        robot, description = self._robot, self._description
        if len(robot.links) > MAX_LINKS:
            raise self._source.error(robot.name, f"it has more than {MAX_LINKS:,} links")
        couplings = {x.follower: x for x in robot.couplings}
        for follower, leader, multiplier, offset in (
            model.leader_of(x, couplings) for x in couplings
        ):
            follower.start = offset + multiplier * leader.start
        for geometry in robot.geometry:
            node = self._add_node(geometry.name or "Ground", None, UPRIGHT)
            node.color = geometry.color
            self._add_geometry(geometry, node, self._world, UPRIGHT)
        for link in robot.links:
            self._add_link(link)
        for body in reversed(self._bodies[1:]):
            self._finish(body)
        self._name_articulations()
        for follower, leader, multiplier, _ in robot.couplings:
            name = f"{follower.name} follows {leader.name}"
            self._add_gear(model.Tendon(name, follower, leader, -multiplier, d.FREE))
        for tendon in robot.tendons:
            self._add_gear(tendon)
        for loop in robot.loops:
            self._add_loop(loop)
        self._ignore_pairs(collides)
        self._add_visuals()
        if robot.gravity is not None:
            x, y, z = robot.gravity
            description.world = d.World(gravity=(x, z, 0 - y))
        description.warnings = self._source.warnings
        return description

    def _add_node(self, name: str, parent: d.Node | None, pose: Pose) -> d.Node:
        nodes = self._description.nodes
        node = d.Node(name=name, id=f"node {len(nodes)}", place=repr(name))
        node.parent = parent.id if parent else None
        node.position, node.rotation = map(described, pose)
        nodes.append(node)
        return node

    def _add_link(self, link: Link) -> None:
        above, body, on_body, depth = self._places[link.parent]
        if (depth := depth + max(len(link.joints), 1)) > MAX_DEPTH:
            raise self._source.error(repr(link.name), f"it is over {MAX_DEPTH} links deep")
        local, on_body = link.pose if above else UPRIGHT.then(link.pose), on_body.then(link.pose)
        parent = body
        for joint in link.joints:
            name = link.name if joint is link.joints[-1] else f"{link.name} ({joint.name})"
            motion = _motion(joint, joint.start - joint.reference)
            above = self._add_node(name, above, local.then(motion))
            child = self._add_body(above, body.pose.then(on_body).then(motion), True)
            child.parent, child.top, child.anchor = parent, body.top or child, joint.anchor
            body.children.append(child)
            self._add_joint(joint, child, body, on_body)
            body, local, on_body = child, Pose(), Pose()
        if not link.joints:
            above = self._add_node(link.name, above, local)
            is_base = body is self._world and (link.is_kinematic or link in self._carriers)
            if link.is_free or is_base:
                body = self._add_body(above, body.pose.then(on_body), link.is_free)
                body.top, on_body = body, Pose()
        assert above
        above.color = link.color
        self._places[link] = above, body, on_body, depth
        for geometry in link.geometry:
            self._add_geometry(geometry, above, body, on_body)
        if body is not self._world:
            body.inertial = body.inertial.joined(link.inertial.moved(on_body))
            body.weighed += link.inertial.mass * link.gravity_scale

    def _add_visuals(self) -> None:
        if sum(len(link.visuals) for link in self._robot.links) > MAX_LINKS:
            self._source.warn("looks", f"its visual meshes are left out, being over {MAX_LINKS:,}")
            return
        for link in self._robot.links:
            for path, pose, scale, color in link.visuals:
                node = self._add_node(f"{link.name} ({path.name})", self._places[link][0], pose)
                node.tag, node.model, node.scale = VISUAL, str(path), described(scale)
                node.color = color

    def _add_body(self, node: d.Node, pose: Pose, is_dynamic: bool) -> _Body:
        node.body = d.Body(is_kinematic=not is_dynamic, angular_drag=0.0)
        self._bodies.append(_Body(node, pose, is_dynamic=is_dynamic))
        return self._bodies[-1]

    def _add_geometry(self, geometry: Geometry, node: d.Node, body: _Body, on_body: Pose) -> None:
        self._shape_count += 1
        collider = d.Collider(id=f"shape {self._shape_count}", shape=geometry.shape)
        collider.name, collider.material = geometry.name, geometry.material
        collider.position, collider.rotation = map(described, geometry.pose)
        node.colliders.append(collider)
        body.shapes.append((geometry, on_body.then(geometry.pose), collider))

    def _add_joint(self, joint: model.Joint, child: _Body, parent: _Body, link: Pose) -> None:
        """`link` is where the file places the child, in the parent's frame."""
        on_child = Pose(joint.anchor, Quaternion.from_to_rotation(Vector3.right, joint.axis))
        on_parent = link.then(_motion(joint, -joint.reference)).then(on_child)
        unit, limits = _unit(joint), _limits(joint.limits, joint)
        item: Any
        if joint.kind == "ball":
            item = d.BallJoint()
            if limits and limits[1] < 180:
                item.swing_limit, item.twist_limits = limits[1], (-limits[1], limits[1])
        else:
            item = d.SliderJoint(limits=limits)
            if joint.kind == "hinge":
                item = d.HingeJoint(limits=limits, angle=joint.start * unit)
        item.id, item.name = f"joint {len(self._joints)}", joint.name
        item.a, item.b, item.friction = child.key, parent.key, joint.friction
        item.point_on_a, item.frame_on_a = map(described, on_child)
        item.point_on_b, item.frame_on_b = map(described, on_parent)
        item.drive = joint.drive and replace(joint.drive, target=joint.start * unit)
        if joint.armature or joint.damping or joint.stiffness:
            spring = {"stiffness": joint.stiffness, "rest": joint.rest * unit}
            item.passive = d.Passive(armature=joint.armature, damping=joint.damping, **spring)
        self._description.joints.append(item)
        self._joints[joint] = item, child

    def _add_gear(self, tendon: model.Tendon) -> None:
        name, first, second, ratio, axis = tendon
        ends = {"hinge_a": self._joints[first][0].id, "hinge_b": self._joints[second][0].id}
        item, unit = d.GearJoint(name=name, ratio=ratio, **ends, **asdict(axis)), _unit(first)
        item.limits = _limits(axis.limits, first)
        start = first.start + ratio * second.start
        item.drive = axis.drive and replace(axis.drive, target=start * unit)
        item.passive = axis.passive and replace(axis.passive, rest=axis.passive.rest * unit)
        self._description.joints.append(item)

    def _name_articulations(self) -> None:
        """A file's only one takes the robot's name."""
        tops = {child.top for _, child in self._joints.values()}
        for item, child in self._joints.values():
            assert child.top and child.top.node
            item.articulation = self._robot.name if len(tops) == 1 else child.top.node.name

    def _finish(self, body: _Body) -> None:
        """Sets its mass. Its children have theirs."""
        assert body.node and body.node.body
        mass, center, tensor = body.inertial
        gravity_scale = body.weighed / mass if mass else 1.0
        if mass == 0:
            carried = max(
                (child.inertial for child in body.children), key=lambda x: x.mass, default=None
            )
            mass, _, tensor = carried or Inertial(1, center, np.eye(3) * _POINT_RADIUS**2)
            tensor = np.eye(3) * tensor.trace() / 3
            body.inertial = Inertial(mass, center, tensor)  # For a massless one above it.
            share = max(_TOKEN_SHARE, _LEAST_MASS / mass)
            mass, tensor = mass * share, tensor * share
            # Its joint's anchor, so that the loads that it passes on have no lever on it.
            center = np.array(body.anchor)
        elif np.linalg.eigvalsh(tensor)[0] <= 1e-9 * tensor.trace():
            if body.is_dynamic:
                fault = (
                    "its inertia is zero or negative about an axis, so it is taken from its shapes"
                )
                self._source.warn(body.node.place, fault)
            solid = model.solid([(x.shape, pose) for x, pose, _ in body.shapes])
            ball = np.eye(3) * 0.4 * _POINT_RADIUS**2
            tensor = (solid.tensor / solid.mass if solid.mass else ball) * mass
            body.inertial = Inertial(mass, center, tensor)
        moments, axes = np.linalg.eigh(tensor)
        axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
        item = body.node.body
        item.mass, item.gravity_scale = float(mass), gravity_scale
        item.center_of_mass, item.inertia_tensor = tuple(center.tolist()), tuple(moments.tolist())
        item.inertia_tensor_rotation = described(model.rotation_of(axes))

    def _add_loop(self, loop: model.Loop | model.Cable) -> None:
        ends = [self._places[link][1:3] for link in loop.links]
        if ends[0][0] is ends[1][0] or not any(body.is_dynamic for body, _ in ends):
            return
        item: Any = d.BallJoint() if loop.points else d.FixedJoint()
        if isinstance(loop, model.Cable):
            item = d.DistanceJoint(enable_collision=True, **asdict(loop.axis))
        order = (0, 1) if ends[0][0].is_dynamic else (1, 0)
        for side, k in zip("ab", order, strict=True):
            body, link = ends[k]
            frame = link.then(Pose(loop.points[k])) if loop.points else None
            frame = frame or body.pose.inverse.then(ends[0][0].pose).then(ends[0][1])
            setattr(item, side, body.key)
            setattr(item, f"point_on_{side}", described(frame.position))
            setattr(item, f"frame_on_{side}", described(frame.rotation))
        item.name = loop.name
        self._description.joints.append(item)

    def _ignore_pairs(self, collides: Collides) -> None:
        """A body never collides with the one that it hangs from, unless that is the world."""
        solid = [body for body in self._bodies if body.shapes]
        starts = np.cumsum([0, *(len(body.shapes) for body in solid)])
        everything = [geometry for body in solid for geometry, _, _ in body.shapes]
        joined = {(item.a, item.b) for item, _ in self._joints.values()}
        pairs = self._description.ignored_pairs
        for i, body in enumerate(solid):
            own = everything[starts[i] : starts[i + 1]]
            table = np.array(collides(own, everything[: starts[i]]), bool)
            apart = np.searchsorted(starts, np.flatnonzero(~table.all(axis=0)), "right") - 1
            others = {solid[k]: False for k in apart}
            if body.parent and body.parent.node and body.parent.shapes:
                others[body.parent] = True
            for other, is_parent in others.items():
                if not (body.is_dynamic or other.is_dynamic):
                    continue
                first = starts[solid.index(other)]
                part = table[:, first : first + len(other.shapes)]
                if body.key and other.key and (is_parent or not part.any()):
                    pairs += [(body.key, other.key)] * ((body.key, other.key) not in joined)
                else:
                    found = np.argwhere(~part)
                    pairs += ((body.shapes[a][2].id, other.shapes[b][2].id) for a, b in found)
                if len(pairs) > MAX_IGNORED_PAIRS:
                    fault = f"over {MAX_IGNORED_PAIRS:,} pairs of its parts must not collide"
                    raise self._source.error(self._robot.name, fault)


def _unit(joint: model.Joint) -> float:
    """A description's degrees or metres for each of the joint's radians or metres."""
    return 1 if joint.kind == "slider" else math.degrees(1)


def _limits(limits: tuple[float, float] | None, joint: model.Joint) -> tuple[float, float] | None:
    return limits and (limits[0] * _unit(joint), limits[1] * _unit(joint))


def _motion(joint: model.Joint, amount: float) -> Pose:
    """How the joint moves its link, in the link's frame."""
    if joint.kind == "slider":
        return Pose(joint.axis * amount)
    turn = Quaternion.angle_axis(math.degrees(amount), joint.axis)
    return Pose(joint.anchor - turn * joint.anchor, turn)
