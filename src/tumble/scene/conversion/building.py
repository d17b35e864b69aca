"""Builds a scene from a description, through the same calls that a user would make."""

import functools
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from msgspec.structs import astuple, replace

from tumble import _core, physics
from tumble.errors import FormatError, PhysicsWarning
from tumble.kits.vehicle.track import Track
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.material import DEFAULT_MATERIAL
from tumble.physics.shapes import AnyShape
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene import bodies, mounts
from tumble.scene import description as d
from tumble.scene.conversion import binding, fields, kits, ragdolls, soft_bodies
from tumble.scene.conversion.catalogue import MAX_DEPTH, Catalogue, Part, place_of
from tumble.scene.conversion.classes import TAGS, ClassFinder
from tumble.scene.conversion.engine_joints import make_joint
from tumble.scene.conversion.filtering import apply_filters
from tumble.scene.conversion.game_building import GameBuilder
from tumble.scene.conversion.six_axis_joints import build_joint
from tumble.scene.conversion.values import (
    axial_vector_in,
    engine_values,
    rotation_in,
    to_engine,
    vector_in,
)
from tumble.scene.game_object import GameObject
from tumble.scene.planar import heading, is_near
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour, Script, UnboundScript
from tumble.scene.scripts.constant_force import ConstantForce
from tumble.scene.values import as_rotation, as_vector

NODE_SETTINGS = "tag", "active", "color", "hidden"
# The time step belongs to the scene, and vectors must be converted to each world's dimensions.
WORLD_SETTINGS = tuple(
    name for name in _core.WORLD_SETTINGS if name not in ("fixed_delta_time", "gravity", "wind")
)
# A collider's layer may be inherited, and its surface velocity may have the other dimension.
COLLIDER_SETTINGS = tuple(
    name for name in _core.COLLIDER_SETTINGS if name not in ("layer", "surface_velocity")
)
_body_values = attrgetter(*_core.BODY_SETTINGS)
_collider_values = attrgetter(*COLLIDER_SETTINGS)
_DEFAULT_COLLIDER = _collider_values(d.Collider(shape=""))
_PRIMITIVES = d.Sphere, d.Box, d.Capsule, d.Cylinder, d.Circle, d.Rectangle, d.Capsule2D
FORCES = "force", "relative_force", "torque", "relative_torque"


def build_scene(description: d.Description, classes: binding.Classes) -> Scene:
    """Builds the scene. A value that the engine rejects raises a `FormatError` naming its node."""
    builder = Builder(description)
    builder.build()
    builder.bind(classes)
    return builder.scene


class Builder:
    def __init__(self, description: d.Description, scene: Scene | None = None) -> None:
        """Without a scene, it makes one with the description's settings."""
        self._description = description
        self._filtered: dict[d.Filter, list[Any]] = defaultdict(list)
        self._shapes: dict[object, AnyShape] = {}
        self._material = functools.cache(to_engine)
        # The angles of 2D colliders as they were set, because they are rounded when read back.
        self._angles: dict[AnyCollider, float] = {}
        self._refused: dict[str, None] = {}  # Says which fields of scripts could not be set.
        self._finder = ClassFinder({}, ())
        with self._errors_at("ids"):
            self.catalogue = Catalogue(description)
            parts = self.catalogue.parts_in_order()
        self._bodies: list[Part] = []
        self._colliders: list[Part] = []
        self._soft_bodies: list[Part] = []
        self._script_parts: list[Part] = []
        by_kind = {d.Body: self._bodies, d.Collider: self._colliders, d.SoftBody: self._soft_bodies}
        for part in parts:
            by_kind.get(type(part.item), self._script_parts).append(part)
        with self._errors_at("settings"):
            self.scene = scene or _empty_scene(description)
        self.warnings = self.scene.warnings
        self._game: GameBuilder | None = None
        if description.running is not None:
            self._game = GameBuilder(
                description.running, self.scene, self.catalogue, self._errors_at
            )

    def build(self) -> None:
        """Builds everything except the scripts and `user_data`, which `bind` adds."""
        with warnings.catch_warnings():  # These warnings go into scene.warnings, with their place.
            warnings.simplefilter("ignore", PhysicsWarning)
            self._add_objects()
            if self._game:
                self._game.order_siblings()
            self._each(self._bodies, self._add_body)
            self._each(self._colliders, self._add_collider)
            self._each(self._bodies, self._finish_body)
            with self._errors_at("collision filters"):
                self._apply_filters()
            for i, joint in enumerate(self._description.joints):
                with self._errors_at(
                    f"joints[{i}] {joint.name!r}" if joint.name else f"joints[{i}]"
                ):
                    self._add_joint(joint)
            self._add_kits()
            self._each(self._soft_bodies, self._add_soft_body)
            with self._errors_at("ignored_pairs"):
                for keys in self._description.ignored_pairs:
                    kinds, noun = (BodyBase, ColliderBase, SoftBody), "a body or a collider"
                    a, b = (self.catalogue.lookup(key, kinds, noun) for key in keys)
                    a._world.ignore_collision(a, b)
            self.put_to_sleep()
            if self._game:
                self._game.restore_physics()

    def put_to_sleep(self) -> None:
        for item, _, _ in self._bodies:
            if isinstance(item, d.Body) and item.is_sleeping:
                self.catalogue.built(item).sleep()
        for item, _, _ in self._soft_bodies:
            body = self.catalogue.built(item)
            if isinstance(item, d.SoftBody) and item.is_sleeping and body.enabled:
                _core.put_soft_body_to_sleep(body._world, body.id)

    def _apply_filters(self) -> None:
        apply_filters(self.scene.world, self._filtered)

    def _before_create(self, item: Any) -> None:
        """A hook that runs before each part that has an id in its world is created."""
        if self._game:
            self._game.reserve(item)

    @contextmanager
    def _errors_at(self, place: str | Callable[[], str]) -> Iterator[None]:
        """Turns a rejected value into a `FormatError` that names `place`, or what that returns."""
        try:
            yield
        except (ValueError, TypeError, OverflowError) as error:
            where = place() if callable(place) else place
            raise FormatError(f"{self._description.source}: {where}: {error}") from error

    def _each(self, parts: list[Part], make: Callable[[Any, Any, str], None]) -> None:
        with self._errors_at(lambda: part.place):
            for part in parts:
                make(*part)

    def _add_objects(self) -> None:
        """Creates the objects as roots, and then gives them their parents, which may come later."""
        catalogue, nodes = self.catalogue, self._description.nodes
        links: list[tuple[d.Node, d.Node]] = []
        with self._errors_at(lambda: place_of(node)):
            for node in nodes:
                thing = self.scene.create(
                    node.name,
                    position=node.position,
                    rotation=node.rotation,
                    scale=node.scale,
                    tag=node.tag,
                    layer=node.layer,
                    color=node.color,
                    model=node.model,
                    sprite=node.sprite,
                    hidden=node.hidden,
                )
                catalogue.register(node, thing)
                if parent := catalogue.parent(node):
                    links.append((node, parent))
        if lost := _too_deep(links):
            with self._errors_at(place_of(lost)):
                raise ValueError(f"its parents form a cycle, or are over {MAX_DEPTH:,} deep")
        for child, parent in links:
            transform = catalogue.built(child)._transform
            transform._set_parent(catalogue.built(parent)._transform, False)
        for node in nodes:
            if not node.active:
                catalogue.built(node).active = False

    def _add_body(self, item: d.Body, node: d.Node | None, place: str) -> None:
        dimensions = 2 if item.is_2d else 3
        options = {
            "is_kinematic": item.is_kinematic,
            "mass": item.mass,
            "density": item.density,
            "layer": item.layer,
            "is_trigger": item.is_trigger,
            "material": self._material(item.material),
            "angular_drag": item.angular_drag,  # Left out, it would be the world's.
        }
        if item.name is not None:
            options["name"] = item.name
        self._before_create(item)
        if node is None:
            if item.constant_force:
                raise ValueError("only a node's body can have a constant force")
            options["position"], options["rotation"] = _pose(item, dimensions)
            body = self.scene._world_for(dimensions).add_rigidbody(**options)
        elif any(item.position) or item.rotation != d.IDENTITY:
            raise ValueError("a node's body stands where the node does: give the node the pose")
        else:
            body = bodies.add_body(self.catalogue.built(node), options, dimensions)
            if item.is_independent:
                self.catalogue.built(node)._transform._is_independent = True
        if item.exact and (exact := _exact_pose(body, item.exact)):
            body.position, body.rotation = exact
        for name, value in _unusual_settings(_body_values(item)):
            setattr(body, name, value)
        self.catalogue.register(item, body)

    def _shape(self, item: d.Shape) -> AnyShape:
        """Colliders share it if it is the same item, or an equal one that has no arrays.

        A description that never leaves memory may hold the engine's own shape as an item.
        """
        key = (type(item), astuple(item)) if isinstance(item, _PRIMITIVES) else item
        if (shape := self._shapes.get(key)) is None:
            shape = self._shapes[key] = to_engine(item)
        return shape

    def _add_collider(self, item: d.Collider, owner: d.Node | d.Body | None, place: str) -> None:
        given = item.shape
        if isinstance(given, str) and given not in self._description.shapes:
            raise ValueError(f"there is no shape {given!r} among the file's shapes")
        shape = self._shape(self._description.shapes[given] if isinstance(given, str) else given)
        holder, dimensions = self.catalogue.built(owner), shape._dimensions
        is_on_node = isinstance(owner, d.Node)
        body = holder._transform._body() if is_on_node else holder
        if body is not None and body._world._dimensions != dimensions and is_on_node:
            raise mounts.mixed_dimensions(holder.name, dimensions)
        if isinstance(shape, physics.Plane) and body is not None and not body.is_kinematic:
            self.warnings.append(f"{place}: an endless plane cannot be dynamic, so it was left out")
            return
        options = self._collider_options(item, owner, dimensions)
        self._before_create(item)
        if is_on_node:
            options.setdefault("name", holder._name)
            offset, turn = (
                as_vector(item.position, "position"),
                as_rotation(item.rotation, "rotation"),
            )
            collider = mounts.add_collider(holder, body, shape, offset, turn, options)
            pose = None
            if not item.is_scaled:
                collider.shape = shape
        else:
            pose = _pose(item, dimensions)
            holder = holder or self.scene._world_for(dimensions)
            collider = holder.add_collider(shape, position=pose[0], rotation=pose[1], **options)
        if item.exact and (exact := _exact_pose(collider, item.exact)):
            collider.position, collider.rotation = pose = exact
        if item.compound is not None:
            collider._game_object = self.catalogue.lookup(item.compound, GameObject, "a node")
            collider._game_object._is_compound = True
        if dimensions == 3:
            self._filtered[item.filter].append(collider)
        if dimensions == 2 and item.id:
            self._angles[collider] = pose[1] if pose else _angle_on(holder, item)
        self.catalogue.register(item, collider)

    def _collider_options(self, item: d.Collider, owner: Any, dimensions: int) -> dict[str, Any]:
        layer = owner.layer if item.layer is None and owner is not None else item.layer
        default = owner.material if isinstance(owner, d.Body) else None
        material = self._material(item.material or default) or DEFAULT_MATERIAL
        options = {"material": material, "layer": layer or 0, "is_trigger": False}
        if (values := _collider_values(item)) != _DEFAULT_COLLIDER:
            options.update(zip(COLLIDER_SETTINGS, values, strict=True))
        if item.name is not None:
            options["name"] = item.name
        if item.surface_velocity is not None:
            options["surface_velocity"] = vector_in(item.surface_velocity, dimensions)
        if effector := item.effector:
            for name in ("force", "flow"):
                if isinstance(vector := getattr(effector, name, None), tuple):
                    effector = replace(effector, **{name: vector_in(vector, dimensions)})
            options["effector"] = to_engine(effector)
        return options

    def _finish_body(self, item: d.Body, node: d.Node | None, place: str) -> None:
        """Sets the properties that adding a collider could change."""
        body, dimensions = self.catalogue.built(item), 2 if item.is_2d else 3
        for key in item.collider_order:
            collider = self.catalogue.lookup(key, ColliderBase, "a collider")
            if collider.rigidbody is body:
                collider._move_to(
                    body, collider.position, self._angles.get(collider, collider.rotation)
                )
        if item.center_of_mass is not None:
            body.center_of_mass = vector_in(item.center_of_mass, dimensions)
        if item.inertia_tensor is not None:
            moments = axial_vector_in(item.inertia_tensor, dimensions)
            if dimensions == 2:
                body.inertia_tensor = moments
            else:
                body.inertia_tensor = _completed(moments, item.inertia_tensor_rotation, body)
                body.inertia_tensor_rotation = item.inertia_tensor_rotation
        if item.velocity != d.ZERO or item.angular_velocity != d.ZERO:
            body.velocity = vector_in(item.velocity, dimensions)
            body.angular_velocity = axial_vector_in(item.angular_velocity, dimensions)

    def _add_joint(self, item: d.AnyJoint) -> None:
        catalogue = self.catalogue
        joint: physics.Joint[Any, Any]
        if isinstance(item, d.Joint):
            joint = build_joint(item, self._body_3d, self.warnings)
        else:
            earlier = functools.partial(
                catalogue.lookup, kind=physics.Joint, noun="an earlier joint"
            )
            joint = make_joint(item, catalogue.body, earlier)
        self._before_create(item)
        catalogue.register(item, joint._world.add_joint(joint))
        if isinstance(item, d.HingeJoint) and item.angle:
            catalogue.built(item)._set_turns(item.angle)

    def _add_kits(self) -> None:
        description, catalogue = self._description, self.catalogue

        @functools.cache
        def track(key: str) -> Track:
            if key not in description.tracks:
                raise ValueError(f"there is no track {key!r} among the file's tracks")
            return Track(description.tracks[key], is_smooth=True)

        steps: list[tuple[str, Callable[[Any, Catalogue], None]]] = [
            ("characters", kits.add_character),
            ("vehicles", functools.partial(kits.add_vehicle, tracks=track)),
            ("vehicles", kits.link_vehicle),
            ("ragdolls", ragdolls.add_ragdoll),
        ]
        for name, step in steps:
            for i, item in enumerate(getattr(description, name)):
                with self._errors_at(f"{name}[{i}]"):
                    if name != "ragdolls":  # A ragdoll is made of parts that exist.
                        self._before_create(item)
                    step(item, catalogue)

    def _add_soft_body(self, item: d.SoftBody, node: d.Node | None, place: str) -> None:
        self._before_create(item)
        body = soft_bodies.add_soft_body(
            item, self.catalogue.built(node), self.scene, self.catalogue
        )
        self.catalogue.register(item, body)

    def _body_3d(self, key: d.Key) -> physics.Rigidbody:
        return self.catalogue.lookup(key, physics.Rigidbody, "a 3D body")  # type: ignore[no-any-return]

    def bind(self, classes: binding.Classes) -> None:
        """Attaches the scripts. All fields and `user_data` are set before any `on_enable` runs."""
        self.make_scripts(classes)
        attached = self.attach_scripts()
        if self._game:
            self._game.start(attached)
        elif attached:
            self.scene._loop.add(*attached)

    def make_scripts(self, classes: binding.Classes) -> None:
        """Makes the scripts, with their fields, and sets all `user_data`."""
        built = self.catalogue.built
        for item, node, place in self._script_parts:
            if isinstance(item, d.Script):
                self.catalogue.register(item, binding.make_script(item, built(node), classes))
            elif isinstance(item, d.ConstantForce):
                with self._errors_at(place):
                    self.catalogue.register(item, ConstantForce(**engine_values(item, FORCES)))
                built(item).enabled = item.enabled
        gone = self._game.add_what_is_gone(classes) if self._game else []
        scripts = (built(part.item) for part in self._script_parts)
        self._finder = ClassFinder(classes, [*scripts, *gone])
        if self._game:
            self._game.add_shared_values(lambda x: fields.decode(x, self._resolve), self._finder)
        self._set_values()

    def attach_scripts(self) -> list[Script]:
        """They hear nothing until the scene's loop is given them."""
        scene, built = self.scene, self.catalogue.built
        self.warnings += self._refused
        unbound: dict[str, list[GameObject]] = {}
        attached = []
        for item, node, _ in self._script_parts:
            if isinstance(script := built(item), Behaviour):
                attached.append(built(node)._attach(script))
            elif isinstance(script, UnboundScript):
                scene._unbound.setdefault(script.game_object, []).append(script)
                unbound.setdefault(script.name, []).append(script.game_object)
        if unbound:
            self.warnings.append(_unbound_warning(unbound))
        return attached

    def _set_values(self) -> None:
        decode = functools.partial(fields.decode, resolve=self._resolve)
        for item, place in self.catalogue.items:
            data = getattr(item, "user_data", None)
            if data is None and not isinstance(item, d.Script):
                continue
            thing = self.catalogue.built(item)
            if thing is not None and data is not None:
                with self._errors_at(f"{place}: user_data"):
                    thing.user_data = decode(data)
                for cause in self._finder.take_missing():
                    self._refused[f"user_data holds a stand-in: {cause}"] = None
            if isinstance(item, d.Script):
                self.set_fields(item, item.fields, decode, place)

    def set_fields(
        self, item: d.Script, values: dict[str, Any], convert: Callable[[Any], Any], place: str
    ) -> None:
        script = self.catalogue.built(item)
        for name, value in values.items():
            with self._errors_at(f"{place}: {item.name}.{name}"):
                if fault := binding.set_field(script, name, convert(value), self._finder):
                    text = f"script {item.name!r}: field {name!r} was not set: {fault}"
                    self._refused[text] = None

    def _resolve(self, tag: str, key: Any) -> object:
        if tag in TAGS:
            return self._finder.make(tag, key)
        if tag in fields.GAME_TAGS:
            if self._game is None:
                raise ValueError(f"only a saved game can hold a {tag}")
            return self._game.resolve(tag, key)
        if tag == "$transform":
            return self.catalogue.lookup(key, GameObject, "a node").transform
        if tag == "$rigidbody":
            return self.catalogue.body(key)
        return self.catalogue.built(self.catalogue.item(key))


def _empty_scene(description: d.Description) -> Scene:
    world3d = description.world or d.World()
    if world3d.units_per_metre is not None:
        raise ValueError("units_per_metre is only for world2d")
    scene = Scene(
        fixed_delta_time=description.fixed_delta_time,
        layer_names=description.layer_names,
        **engine_values(world3d, ("gravity", "wind", *WORLD_SETTINGS)),
    )
    scene.warnings += description.warnings
    scene.time.time_scale = description.time_scale
    scene.time.maximum_delta_time = description.maximum_delta_time
    for name, (negative, positive) in description.input_axes.items():
        scene.input.bind_axis(name, negative, positive)
    for name, keys in description.input_buttons.items():
        scene.input.bind_button(name, keys)
    _configure_world(scene.world, world3d)
    if world2d := description.world2d:
        _configure_world(scene.world2d, world2d)
        if world2d.units_per_metre is not None:
            scene.world2d.units_per_metre = world2d.units_per_metre
    return scene


def _configure_world(world: AnyWorld, item: d.World) -> None:
    for name in WORLD_SETTINGS:
        setattr(world, name, getattr(item, name))
    world.gravity = vector_in(item.gravity, world._dimensions)
    world.wind = vector_in(item.wind, world._dimensions)
    world._default_angular_drag = item.default_angular_drag
    for a, b in item.ignored_layers:
        world.ignore_layer_collision(a, b)


def _pose(item: d.Body | d.Collider | d.Pose, dimensions: int) -> tuple[Any, Any]:
    return vector_in(item.position, dimensions), rotation_in(item.rotation, dimensions)


def _too_deep(links: list[tuple[d.Node, d.Node]]) -> d.Node | None:
    """A node that is not within `MAX_DEPTH` of a root, given each child with its parent."""
    children: dict[int, list[d.Node]] = defaultdict(list)  # By the parent's identity.
    for child, parent in links:
        children[id(parent)].append(child)
    level = [parent for _, parent in links if parent.parent is None]
    for _ in range(min(MAX_DEPTH - 1, len(links))):
        level = [child for above in level for child in children.pop(id(above), ())]
    return next((left[0] for left in children.values()), None)


@functools.lru_cache(256)
def _unusual_settings(values: tuple[Any, ...]) -> list[tuple[str, Any]]:
    """Those of a body's settings, converted, that a new body may not have already."""
    rows = zip(_core.BODY_SETTINGS, values, _body_values(d.Body()), strict=True)
    return [(n, to_engine(v, n)) for n, v, default in rows if v != default]


def _angle_on(owner: GameObject, item: d.Collider) -> float:
    """The angle that the object gives a 2D collider."""
    pose = as_vector(item.position, "position"), as_rotation(item.rotation, "rotation")
    return heading(owner._transform._frame_of_mount(*pose, 2)[1])


def _exact_pose(part: AnyBody | AnyCollider, exact: d.Pose) -> tuple[Any, Any] | None:
    """Returns the exact pose if it differs from the current one only by rounding, else None."""
    position, rotation = _pose(exact, part._world._dimensions)
    pose = _core.check_point(position, "exact.position", part._world._dimensions), rotation
    return pose if is_near(pose, (part.position, part.rotation)) else None


def _completed(moments: Any, axes: d.Quat, body: physics.Rigidbody) -> list[float]:
    """Replaces each NaN by the moment that the body now has about that axis."""
    if not any(map(math.isnan, moments)):
        return list(moments)
    turn = body.inertia_tensor_rotation.inverse * physics.Quaternion(*axes)
    directions = (turn * physics.Vector3(*axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    return [
        way.scale(way).dot(body.inertia_tensor) if math.isnan(moment) else moment
        for moment, way in zip(moments, directions, strict=True)
    ]


def _unbound_warning(owners: dict[str, list[GameObject]]) -> str:
    """One line for all the scripts that have no class, given the objects that each is on."""
    name, (first, *others) = next(iter(owners.items()))
    hint = f"pass scripts={{{name!r}: YourBehaviour}} to load"
    if len(owners) == 1:
        where = repr(first.path) + f" and {len(others)} more" * bool(others)
        return f"script {name!r} on {where} does not run: {hint}"
    names = ", ".join(map(repr, owners))
    return f"each of {len(owners)} scripts does not run ({names}): {hint}"
