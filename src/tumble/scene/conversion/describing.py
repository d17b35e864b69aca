"""Describes a scene, or a bare world, so that it can be built again."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tumble._core import BODY_SETTINGS
from tumble.kits import Vehicle
from tumble.physics import Joint
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.effectors import is_suited
from tumble.physics.material import DEFAULT_MATERIAL, PhysicsMaterial
from tumble.physics.shapes import AnyShape
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene import description as d
from tumble.scene.characters import controller_of
from tumble.scene.conversion import exactness, fields, kits, ragdolls, soft_bodies
from tumble.scene.conversion.building import (
    COLLIDER_SETTINGS,
    FORCES,
    NODE_SETTINGS,
    WORLD_SETTINGS,
)
from tumble.scene.conversion.catalogue import parts_as_written
from tumble.scene.conversion.classes import attributes_of
from tumble.scene.conversion.engine_joints import describe_joint
from tumble.scene.conversion.omissions import Omissions
from tumble.scene.conversion.values import described, described_values
from tumble.scene.game_object import GameObject
from tumble.scene.input import Input
from tumble.scene.mounts import Mount, live_mounts
from tumble.scene.ragdolls import rig_below
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour, UnboundScript
from tumble.scene.scripts.constant_force import ConstantForce
from tumble.scene.scripts.event_dispatch import EventDispatcher
from tumble.scene.transform import Transform

_ENGINE_FIELDS = "_tumble_script", "_tumble_name", "_Behaviour__enabled"
_ID_DEPTH = 4  # How many names from the end of an object's path form its id.


class Describer:
    """Builds `description`. Whatever a description cannot hold is listed in its `warnings`."""

    def __init__(self, subject: Scene | AnyWorld) -> None:
        scene = subject if isinstance(subject, Scene) else None
        self.worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self.description = _settings(scene, self.worlds)
        self._items: list[tuple[Any, Any]] = []  # Each engine object, with its item.
        self._item_by_identity: dict[int, Any] = {}
        self._encoder = fields.Encoder(self._refer)
        self._shapes: dict[AnyShape, d.Shape | str] = {}
        self._materials: dict[PhysicsMaterial, d.Material | None] = {DEFAULT_MATERIAL: None}
        self._names: Counter[str] = Counter()
        self._classes: dict[str, type] = {}
        self._omitted = Omissions()
        self._add_all(scene)

    def _add_all(self, scene: Scene | None) -> None:
        for thing in scene.objects if scene else ():
            self._add_node(thing)
        for world in self.worlds:
            self._add_unowned(world)
        for world in self.worlds:
            self._add_joints_and_ignored_pairs(world)
            self._add_kits(world)
        self._add_ragdolls(scene.objects if scene else ())
        self._add_values()
        self._record_creation_order(scene)
        if scene is not None:
            exactness.store_exact_poses(scene, self.item_of, self._shape)
        self.description.warnings = self._omitted.texts()

    def _is_left_out(self, joint: Any) -> bool:
        return any(part.is_broken for part in (joint, *getattr(joint, "_hinges", ())))

    def item_of(self, thing: object) -> Any:
        """The item that describes an engine object, or None if the object was left out."""
        return self._item_by_identity.get(id(thing))

    def _register(self, thing: object, item: Any) -> Any:
        self._items.append((thing, item))
        self._item_by_identity[id(thing)] = item
        return item

    def _unique(self, name: str) -> str:
        key = name or "#"
        while self._names[key]:
            self._names[name] += 1
            key = f"{name}#{self._names[name]}"
        self._names[key] += 1
        return key

    def key_of(self, thing: Any) -> str:
        """Returns the id of an object's item, assigning one on first use.

        Only items that are referred to get an id. It is based on the name, so that edits elsewhere
        in the scene do not change it.
        """
        if isinstance(self.item_of(thing), d.Body) and self.item_of(thing._game_object):
            thing = thing._game_object
        item = self.item_of(thing)
        if not item.id:
            item.id = self._unique(_label(thing, item))
        return item.id  # type: ignore[no-any-return]

    def _add_node(self, thing: GameObject) -> None:
        position, rotation, scale = map(described, exactness.local_frame(thing.transform)[:3])
        node = d.Node(name=thing.name, position=position, rotation=rotation, scale=scale)
        for name in NODE_SETTINGS:
            setattr(node, name, getattr(thing, name))
        node.layer = thing._layer
        node.model, node.sprite = (str(p) if p else None for p in (thing.model, thing.sprite))
        self.description.nodes.append(self._register(thing, node))
        if (body := thing.rigidbody) is not None and not body.is_removed:
            node.body = self._body(body, None if body.name == thing.name else body.name)
        node.colliders = [self._attached_collider(thing, mount) for mount in live_mounts(thing)]
        if thing.soft_body is not None:
            node.soft_body = self._soft_body(thing.soft_body)
        scripts: list[Any] = [*thing.behaviours, *thing.scene._unbound.get(thing, ())]
        for script in scripts:
            if type(script) is ConstantForce and node.body and not node.body.constant_force:
                force = d.ConstantForce(enabled=script.enabled, **described_values(script, FORCES))
                node.body.constant_force = self._register(script, force)
            else:
                item = d.Script(name=script_name(script), enabled=script.enabled)
                node.scripts.append(self._register(script, item))

    def _body(self, body: AnyBody, name: str | None) -> d.Body:
        names = (*BODY_SETTINGS, "density", "velocity", "angular_velocity")
        item = d.Body(
            name=name,
            is_2d=body._world._dimensions == 2,
            is_independent=bool(body._game_object and body._game_object.transform._is_independent),
            mass=body.mass if body.density is None and body.mass != 1 else None,
            is_sleeping=body.is_sleeping and body._enabled,
            material=self._material(body._material),
            layer=body._layer,
            is_trigger=bool(body._is_trigger),
            **described_values(body, names),
        )
        if body._has_own_center:
            item.center_of_mass = described(body.center_of_mass)
        if body._has_own_inertia:
            item.inertia_tensor = described(body.inertia_tensor)
            if not item.is_2d:
                item.inertia_tensor_rotation = described(body.inertia_tensor_rotation)
        return self._register(body, item)  # type: ignore[no-any-return]

    def _soft_body(self, body: SoftBody) -> d.SoftBody:
        item = soft_bodies.describe_soft_body(body, self._material(body.material))
        return self._register(body, item)  # type: ignore[no-any-return]

    def _collider(self, collider: AnyCollider, shape: AnyShape) -> d.Collider:
        item = d.Collider(
            shape=self._shape(shape, collider.name),
            material=self._material(collider.material),
            **described_values(collider, COLLIDER_SETTINGS),
        )
        if any(collider.surface_velocity):
            item.surface_velocity = tuple(collider.surface_velocity)
        if is_suited(collider.effector, collider.is_trigger):
            item.effector = described(collider.effector)
        elif collider.effector is not None:
            self._omit_effector(collider)
        return self._register(collider, item)  # type: ignore[no-any-return]

    def _omit_effector(self, collider: AnyCollider) -> None:
        kind = "a trigger" if collider.is_trigger else "not a trigger"
        self._omitted.add(f"an effector on a collider that is {kind}", collider.name)

    def _attached_collider(self, owner: GameObject, mount: Mount) -> d.Collider:
        collider = mount.collider
        item = self._collider(collider, mount.shape)
        item.name = None if collider.name == owner.name else collider.name
        item.position, item.rotation = map(described, exactness.mount_pose(owner, mount))
        item.layer = None if collider.layer == (owner._layer or 0) else collider.layer
        item.enabled = collider.enabled if mount.was_enabled is None else mount.was_enabled
        return item

    def _add_unowned(self, world: AnyWorld) -> None:
        """Describes the bodies, colliders and soft bodies that belong to no game object."""
        for body in world.rigidbodies:
            if self.item_of(body) is None:
                item = self._body(body, body._name)
                item.position, item.rotation = described(body.position), described(body.rotation)
                self.description.bodies.append(item)
        for collider in world.colliders:
            if self.item_of(collider) is None:
                part, holder = self._collider(collider, collider.shape), collider.rigidbody
                part.name = collider._name
                part.position, part.rotation = exactness.pose_of(collider)
                layer, material = (holder._layer, holder._material) if holder else (0, None)
                part.layer = None if collider.layer == layer else collider.layer
                if material is not None:  # In a body's own list, None means the body's material.
                    is_same = collider.material == material
                    part.material = None if is_same else described(collider.material)
                (self.item_of(holder) or self.description).colliders.append(part)
        for soft_body in world.soft_bodies:
            if self.item_of(soft_body) is None:
                self.description.soft_bodies.append(self._soft_body(soft_body))

    def _shape(self, shape: AnyShape, user: str) -> d.Shape | str:
        """Describes a shape. One with many points goes into the shared table, and gives its key."""
        if shape not in self._shapes:
            item = self._shapes[shape] = described(shape)
            if {"points", "vertices", "heights", "tiles"} & set(shape._fields):
                key = self._shapes[shape] = self._unique(f"{user}:{item.__struct_config__.tag}")
                self.description.shapes[key] = item
        return self._shapes[shape]

    def _material(self, material: PhysicsMaterial) -> d.Material | None:
        if material not in self._materials:
            self._materials[material] = described(material)
        return self._materials[material]

    def _add_joints_and_ignored_pairs(self, world: AnyWorld) -> None:
        for joint in world.joints:
            if self._is_left_out(joint):
                self._omitted.add("a broken joint", joint.name)
            else:
                item = describe_joint(joint, self.key_of)
                self.description.joints.append(self._register(joint, item))
        pairs = sorted(
            world._ignored(), key=lambda pair: (_creation_rank(pair[0]), _creation_rank(pair[1]))
        )
        self.description.ignored_pairs += (
            (self.key_of(a), self.key_of(b))
            for a, b in pairs
            if _creation_rank(a) < _creation_rank(b)
        )

    def _add_kits(self, world: AnyWorld) -> None:
        description, bodies = self.description, world.rigidbodies
        for character in sorted(filter(None, map(controller_of, bodies)), key=lambda c: c.id):
            item = kits.describe_character(character, self.key_of)
            description.characters.append(self._register(character, item))
        tracks: dict[object, str] = {}
        for vehicle in sorted(filter(None, (b._vehicle for b in bodies)), key=lambda v: v.id):
            vehicle_item = self._register(vehicle, kits.describe_vehicle(vehicle, self.key_of))
            description.vehicles.append(vehicle_item)
            for wheel, wheel_item in zip(vehicle._members, vehicle_item.wheels, strict=True):
                self._register(wheel, wheel_item)
            if (track := vehicle._track) is not None:
                vehicle_item.track = tracks[track] = tracks.get(track) or self._unique("track")
                description.tracks[vehicle_item.track] = track.points

    def _add_ragdolls(self, objects: Iterable[GameObject]) -> None:
        for rig in filter(None, map(rig_below, objects)):
            item = ragdolls.describe_ragdoll(rig, lambda x: self.item_of(x) and self.key_of(x))
            self.description.ragdolls.append(self._register(rig.doll, item))

    def _add_values(self) -> None:
        for thing, item in self._items:  # In a saved game, a reference may add to these.
            self._add_references(thing, item)

    def _add_references(self, thing: Any, item: Any) -> None:
        """Fills in an item's references to other objects, once all of them have items."""
        if isinstance(item, d.Script):
            self._check_class(thing)
            for name, value in self._fields(thing).items():
                what, where = f"field {name!r} of script {item.name!r}", thing.game_object.name
                self._encode_into(item.fields, name, value, what, where)
        if isinstance(thing, Behaviour | UnboundScript):
            return
        self._add_user_data(thing, item)
        self._omit_callbacks(thing)
        if isinstance(thing, Vehicle):
            kits.describe_links(thing, item, lambda x: self.item_of(x) and self.key_of(x))
        elif isinstance(thing, SoftBody):
            item.pins = soft_bodies.describe_pins(thing, self.key_of)
        elif isinstance(thing, GameObject):
            if (parent := thing.transform.parent) is not None:
                item.parent = self.key_of(parent.game_object)
            for collider in thing.colliders:
                if collider._game_object is not thing and self.item_of(collider._game_object):
                    self.item_of(collider).compound = self.key_of(collider._game_object)
        elif isinstance(thing, BodyBase) and list(thing.colliders) != sorted(
            thing.colliders, key=_creation_rank
        ):
            item.collider_order = list(map(self.key_of, thing.colliders))

    def _add_user_data(self, thing: Any, item: Any) -> None:
        if thing.user_data is not None:
            found: dict[str, d.Value] = {}
            self._encode_into(found, "", thing.user_data, "user_data", thing.name)
            item.user_data = found.get("")

    def _omit_callbacks(self, thing: Any) -> None:
        if has_callbacks(thing):
            self._omitted.add("a callback, which is code", thing.name)

    def _check_class(self, script: Behaviour | UnboundScript) -> None:
        name, kind = script_name(script), type(script)
        if kind is not UnboundScript and self._classes.setdefault(name, kind) is not kind:
            self._omitted.add(f"which of two classes {name!r} is", script.game_object.name)

    def _fields(self, script: Behaviour | UnboundScript) -> dict[str, Any]:
        values = script.fields if isinstance(script, UnboundScript) else attributes_of(script)
        return {name: value for name, value in values.items() if name not in _ENGINE_FIELDS}

    def _encode_into(
        self, into: dict[str, Any], name: str, value: Any, what: str, where: str
    ) -> None:
        try:
            into[name] = self._encoder.encode(value)
        except fields.NotPlainError as found:
            self._omitted.add(f"{what}, which holds {found}", where)

    def _refer(self, value: Any) -> d.Value:
        tag, thing = "$ref", value
        if isinstance(value, Transform):
            tag, thing = "$transform", value.game_object
        elif isinstance(value, BodyBase):
            tag = "$rigidbody"
        if self.item_of(thing) is not None:
            return {tag: self.key_of(thing)}
        if isinstance(
            thing, GameObject | BodyBase | ColliderBase | Joint | SoftBody | UnboundScript
        ):
            raise fields.NotPlainError("something that is not in the scene")
        raise fields.NotPlainError(f"a {type(value).__name__}")

    def _record_creation_order(self, scene: Scene | None) -> None:
        """Records the creation order of each kind of object that is written in another order."""
        ranks = {id(item): i for i, (item, *_) in enumerate(parts_as_written(self.description))}
        lists: list[Any] = [
            x for w in self.worlds for x in (w.rigidbodies, w.colliders, w.soft_bodies)
        ]
        lists.append([script.behaviour for script in scene._loop.scripts] if scene else [])
        for things in lists:
            written = [ranks[id(self.item_of(thing))] for thing in things]
            if written != sorted(written):
                self.description.creation_order += map(self.key_of, things)


def has_callbacks(part: object) -> bool:
    """Whether it has event handlers, other than those that dispatch events to scripts."""
    handlers = (getattr(part, "_handlers", None) or {}).values()
    return any(not isinstance(handler, EventDispatcher) for some in handlers for handler in some)


def _creation_rank(part: Any) -> tuple[bool, bool, int]:
    """A sort key that survives saving and loading: by kind, and then oldest first."""
    return isinstance(part, SoftBody), isinstance(part, ColliderBase), part.id


def script_name(script: Behaviour | UnboundScript) -> str:
    if isinstance(script, UnboundScript):
        return script.name
    return script._tumble_name or type(script).__name__


def _label(thing: Any, item: Any) -> str:
    if isinstance(thing, GameObject):
        lineage = itertools.islice(thing.transform._lineage(), _ID_DEPTH)
        return "/".join(reversed([transform.game_object.name for transform in lineage]))
    if isinstance(thing, Behaviour | UnboundScript):
        return f"{_label(thing.game_object, None)}:{script_name(thing)}"
    if isinstance(item, d.Character | d.Vehicle | d.Wheel | d.Ragdoll):
        return f"{thing.name}:{type(item).__name__.lower()}"
    if isinstance(thing, BodyBase):
        return thing._name or "body"
    kinds = (ColliderBase, "collider"), (SoftBody, "soft_body")
    kind = next((noun for base, noun in kinds if isinstance(thing, base)), "joint")
    owner = getattr(thing, "_game_object", None)
    return item.name or (f"{_label(owner, None)}:{kind}" if owner else kind)


def _settings(scene: Scene | None, worlds: list[AnyWorld]) -> d.Description:
    description = d.Description(fixed_delta_time=worlds[0].fixed_delta_time)
    if (names := dict(sorted(worlds[0].layer_names.items()))) != {0: "Default"}:
        description.layer_names = names
    for world in worlds:
        layers = itertools.combinations_with_replacement(range(32), 2)
        item = d.World(
            ignored_layers=[pair for pair in layers if world._are_layers_ignored(*pair)],
            default_angular_drag=world._default_angular_drag,
            **described_values(world, ("gravity", "wind", *WORLD_SETTINGS)),
        )
        if world._dimensions == 2:
            item.units_per_metre = world._units_per_metre if world._has_units else None
            description.world2d = item
        elif item != d.World():
            description.world = item
    if scene is not None:
        description.time_scale = scene.time.time_scale
        description.maximum_delta_time = scene.time.maximum_delta_time
        current, default = scene.input, Input(lambda: None)
        for name, (low, high) in current._axes.items():
            if (low, high) != default._axes.get(name):
                description.input_axes[name] = sorted(low), sorted(high)
        for name, keys in current._buttons.items():
            if keys != default._buttons.get(name):
                description.input_buttons[name] = sorted(keys)
    return description
