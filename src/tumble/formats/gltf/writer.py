"""Writes a scene as glTF with KHR_physics_rigid_bodies, and reports what that cannot express."""

import functools
import math
from typing import Any

from msgspec.structs import replace

from tumble import physics
from tumble.formats.gltf import filter_writing, joint_writing, library
from tumble.formats.gltf.extras import KEPT, Extras, NodeExtras, kept
from tumble.formats.gltf.layout import SOFT_BODIES, Layout, is_enabled
from tumble.formats.gltf.output import Json, Output
from tumble.formats.plain import to_plain
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider
from tumble.physics.joints.base import AnyJoint
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.scene import description as d
from tumble.scene.conversion import describing, engine_joints
from tumble.scene.conversion.omissions import Omissions
from tumble.scene.conversion.values import described
from tumble.scene.scene import Scene

_PHYSICS = "KHR_physics_rigid_bodies"


def write_gltf(subject: Scene | AnyWorld, *, is_binary: bool) -> tuple[bytes, list[str]]:
    writer = _Writer(subject)
    notes = writer.lost.texts() + writer.tumble_only.texts("only Tumble will read")
    return writer.output.to_bytes(is_binary), notes


class _Writer:
    def __init__(self, subject: Scene | AnyWorld) -> None:
        self.output, self.lost, self.tumble_only = Output(), Omissions(), Omissions()
        describer = describing.Describer(subject)
        self._item = describer.item_of
        self._layout = layout = Layout(subject, self.output, self.lost)
        self._extras = Extras(settings=self._keep(describer.description, d.Description(), None))
        self._geometry = functools.cache(self._make_geometry)
        for thing in layout.objects:
            self._extras_of(thing).node = self._keep(self._item(thing), d.Node(name=""), thing.name)
            for name in ("scripts", "model", "sprite", "user_data"):
                if getattr(self._item(thing), name) not in (None, []):
                    self.lost.add(f"an object's {name}", thing.name)
        for doll in describer.description.ragdolls:
            self.lost.add("ragdolls, which become plain bodies and joints", doll.name)
        for world in layout.worlds:
            for body in world.soft_bodies:
                self.lost.add(SOFT_BODIES, body.name)
            for part in (*world.rigidbodies, *world.colliders, *world.joints):
                if part.user_data is not None:
                    self.lost.add("user_data", part.name)
                if describing.has_callbacks(part):
                    self.lost.add("a callback, which is code", part.name)
            if world._dimensions == 3:
                self._add_world(world)
            elif parts := (*world.rigidbodies, *world.colliders):
                self.lost.add("2D physics, of which only the looks are written", parts[0].name)
        self._extras.nodes = {i: x for i, x in self._extras.nodes.items() if x != NodeExtras()}
        self.output.extras["tumble"] = to_plain(self._extras)

    def _keep(self, item: Any, otherwise: Any, where: str | None) -> Json:
        changes = kept(item, otherwise)
        for what in filter(None, {KEPT[type(item)][name]: None for name in changes}):
            self.tumble_only.add(what, where)
        return changes

    def _extras_of(self, thing: object) -> NodeExtras:
        return self._extras.nodes.setdefault(self._layout.nodes[thing], NodeExtras())

    def _physics(self, index: int) -> Json:
        self.output.extensions.add(_PHYSICS)
        extensions = self.output.lists["nodes"][index].setdefault("extensions", {})
        return extensions.setdefault(_PHYSICS, {})  # type: ignore[no-any-return]

    def _key(self, part: Any) -> str:
        if isinstance(part, physics.Joint):
            return f"joint {part.id}"
        return str(self._layout.nodes[part]) + ":collider" * (not isinstance(part, BodyBase))

    def _add_world(self, world: AnyWorld) -> None:
        parts = {part: is_enabled(part) for part in (*world.rigidbodies, *world.colliders)}
        for part in (part for part, is_on in parts.items() if not is_on):
            self.lost.add("inactive bodies and disabled colliders", part.name)
        colliders = [collider for collider in world.colliders if parts[collider]]
        filters = filter_writing.collision_filters(world, colliders)
        if filters is None:
            self.tumble_only.add("layers and ignored pairs, which are too many for filters")
        for body in filter(parts.get, world.rigidbodies):
            self._add_body(body)
        for collider in colliders:
            self._add_collider(collider, (filters or {}).get(collider))
        self._report_combine_order(colliders)
        self._extras.creation_order = [self._key(part) for part in filter(parts.get, parts)]
        self._extras.ignored_pairs = sorted(
            (self._key(a), self._key(b))
            for a, b in world._ignored()
            if parts.get(a) and parts.get(b) and a.id < b.id
        )
        written: dict[AnyJoint, Any] = {}
        for joint in world.joints:
            ends = (parts[body] for body in (joint.a, joint.b) if body is not None)
            hinges = set(getattr(joint, "_hinges", ()))  # A gear needs both of its hinges.
            if all(ends) and not joint.is_broken and written.keys() >= hinges:
                written[joint] = replace(
                    engine_joints.describe_joint(joint, self._key), id=self._key(joint)
                )
                self._add_joint(joint)
            else:
                self.lost.add("broken joints, and those of inactive bodies", joint.name)
        self._extras.joints = list(written.values())

    def _add_body(self, body: AnyBody) -> None:
        if body._character or body._vehicle:
            self.lost.add("characters and vehicles, which become plain bodies", body.name)
        frame = self._layout.frame_of(body)
        inverse, item = frame.rotation.inverse, self._item(body)
        if body.is_kinematic and not item.is_independent and _is_below_a_body(body):
            self.lost.add("a kinematic body's following of the body above it", body.name)
        self._physics(self._layout.nodes[body])["motion"] = {
            "isKinematic": body.is_kinematic,
            "mass": _finite(body.mass),
            "centerOfMass": list(frame.local_point(body.world_center_of_mass)),
            "inertiaDiagonal": list(map(_finite, body.inertia_tensor)),
            "inertiaOrientation": list(frame.mirrored(body.inertia_tensor_rotation)),
            "linearVelocity": list(frame.signs.scale(inverse * body.velocity)),
            "angularVelocity": list(
                frame.signs.scale(inverse * body.angular_velocity) * frame.handedness
            ),
            "gravityFactor": body.gravity_scale * body.use_gravity,
        }
        item = replace(
            item, constant_force=item.constant_force and replace(item.constant_force, id="")
        )
        self._extras_of(body).body = self._keep(item, d.Body(angular_drag=0), body.name)

    def _add_collider(self, collider: AnyCollider, filter_: Json | None) -> None:
        share = self.output.share
        volume: Json = {"geometry": self._geometry(self._layout.shapes[collider])}
        if filter_:
            volume["collisionFilter"] = share(f"{_PHYSICS}.collisionFilters", filter_)
        material, as_read = described(collider.material), d.Material()
        if not collider.is_trigger:
            written, as_read = _material(material)
            volume["physicsMaterial"] = share(f"{_PHYSICS}.physicsMaterials", written)
        index, owner = self._layout.nodes[collider], collider._game_object
        self._physics(index)["trigger" if collider.is_trigger else "collider"] = volume
        if self._item(collider).compound is not None:
            compound = self._physics(self._layout.nodes[owner]).setdefault("trigger", {"nodes": []})
            compound.get("nodes", []).append(index)
        item = replace(self._item(collider), layer=collider.layer)
        extras = self._extras_of(collider)
        extras.collider = self._keep(item, d.Collider(shape="", layer=0), collider.name)
        if not collider.layer and "layer" in extras.node:  # Or it would inherit its node's.
            extras.collider["layer"] = 0
        extras.material = self._keep(material, as_read, collider.name)

    def _make_geometry(self, shape: AnyShape) -> Json:
        sizes: Json
        match shape:
            case physics.Sphere():
                sizes = {"radius": shape.radius}
            case physics.Box():
                sizes = {"size": list(shape.size)}
            case physics.Capsule() if shape.height == 2 * shape.radius:
                return self._make_geometry(physics.Sphere(shape.radius))
            case physics.Capsule() | physics.Cylinder():
                ends = 2 * shape.radius if isinstance(shape, physics.Capsule) else 0
                sizes = {
                    "radiusTop": shape.radius,
                    "radiusBottom": shape.radius,
                    "height": shape.height - ends,
                }
            case physics.Plane():
                sizes = {}
            case _:
                return {"mesh": self._layout.mesh(shape), "convexHull": not shape._is_hollow}
        kind = d.snake_case(type(described(shape)).__name__)
        return {
            "shape": self.output.share("KHR_implicit_shapes.shapes", {"type": kind, kind: sizes})
        }

    def _report_combine_order(self, colliders: list[AnyCollider]) -> None:
        materials = {collider.material for collider in colliders if not collider.is_trigger}
        for kind in ("friction", "bounce"):
            modes = {
                (getattr(m, f"{kind}_priority"), getattr(m, f"{kind}_combine")) for m in materials
            }
            ranked = sorted((priority, mode.value, described(mode)) for priority, mode in modes)
            theirs = [library.as_written(name, priority)[1] for priority, _, name in ranked]
            if theirs != sorted(theirs):
                self.tumble_only.add(f"which of two {kind} combine modes wins")
            if any(name == "geometric_mean" for *_, name in ranked):
                self.tumble_only.add("the geometric mean as a combine mode")

    def _add_joint(self, joint: AnyJoint) -> None:
        if not joint.enabled:
            self.tumble_only.add("a disabled joint", joint.name)
            return
        design = joint._design()
        settings = joint_writing.joint_settings(
            design, lambda what: self.tumble_only.add(what, joint.name)
        )
        if not settings:
            return
        # glTF measures the connected node from the joint's own, as Tumble does `a` from `b`.
        place, (on_a, on_b) = self._layout.place, zip(design.anchors, design.rotations, strict=True)
        self._physics(place(joint.name, joint.b, *on_b))["joint"] = {
            "connectedNode": place(f"{joint.name} (other end)", joint.a, *on_a),
            "joint": self.output.share(f"{_PHYSICS}.physicsJoints", settings),
            "enableCollision": joint.enable_collision,
        }


def _is_below_a_body(body: AnyBody) -> bool:
    above = body.game_object and body.game_object.transform.parent
    return above is not None and any(x.game_object.rigidbody is not None for x in above._lineage())


def _finite(value: float) -> float:
    """glTF writes an infinite mass or moment as 0."""
    return value if value < math.inf else 0.0


def _material(material: d.Material) -> tuple[Json, d.Material]:
    """Returns the material's JSON, and the material that a reader will get from it."""
    written: Json = {
        "staticFriction": material.static_friction,
        "dynamicFriction": material.dynamic_friction,
        "restitution": material.bounciness,
    }
    as_read: Json = {"rolling_friction": 0.0}
    for ours, theirs in (("friction", "frictionCombine"), ("bounce", "restitutionCombine")):
        names = f"{ours}_combine", f"{ours}_priority"
        mode, priority = library.as_written(*(getattr(material, name) for name in names))
        as_read.update(zip(names, (mode, priority), strict=True))
        if priority:
            written[theirs] = mode
    return written, replace(material, **as_read)
