"""Builds a scene from a description, through the same calls that a user would make."""

import functools
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from tumble import _core, physics
from tumble.errors import FormatError, PhysicsWarning
from tumble.kits.vehicle.track import Track
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.world import AnyWorld
from tumble.scene import bodies
from tumble.scene import description as d
from tumble.scene.conversion import binding, fields, kits
from tumble.scene.conversion.catalogue import MAX_DEPTH, Catalogue, items_of, place_of
from tumble.scene.conversion.engine_joints import make_joint
from tumble.scene.conversion.filtering import apply_filters
from tumble.scene.conversion.six_axis_joints import build_joint
from tumble.scene.conversion.values import (
    axial_vector_in,
    engine_values,
    rotation_in,
    to_engine,
    vector_in,
)
from tumble.scene.game_object import GameObject
from tumble.scene.planar import engine_pose, is_near
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour, UnboundScript
from tumble.scene.scripts.constant_force import ConstantForce

NODE_SETTINGS = "tag", "active", "color", "hidden"
# The time step belongs to the scene, and vectors must be converted to each world's dimensions.
WORLD_SETTINGS = tuple(
    name for name in _core.WORLD_SETTINGS if name not in ("fixed_delta_time", "gravity", "wind")
)
FORCES = "force", "relative_force", "torque", "relative_torque"


def build_scene(description: d.Description, classes: binding.Classes) -> Scene:
    """Builds the scene. A value that the engine rejects raises a `FormatError` naming its node."""
    builder = Builder(description)
    builder.build()
    builder.bind(classes)
    return builder.scene


class Builder:
    def __init__(self, description: d.Description) -> None:
        self._description = description
        self._filtered: dict[d.Filter, list[physics.Collider]] = defaultdict(list)
        self._shape = functools.cache(to_engine)
        self._material = functools.cache(to_engine)
        # Each collider's pose as it was set, because a 2D angle is rounded when read back.
        self._poses: dict[AnyCollider, tuple[Any, Any]] = {}
        self._depths: dict[int, int] = {}
        with self._errors_at("ids"):
            self.catalogue = Catalogue(description)
            self._parts = self.catalogue.parts_in_order()
        with self._errors_at("settings"):
            self.scene = _empty_scene(description)

    def build(self) -> None:
        """Builds everything except the scripts and `user_data`, which `bind` adds."""
        with warnings.catch_warnings():  # These warnings go into scene.warnings, with their place.
            warnings.simplefilter("ignore", PhysicsWarning)
            self._each(d.Body, self._add_body)
            self._add_objects()
            self._each(d.Collider, self._add_collider)
            self._each(d.Body, self._finish_body)
            with self._errors_at("collision filters"):
                apply_filters(self.scene.world, self._filtered)
            for i, joint in enumerate(self._description.joints):
                with self._errors_at(
                    f"joints[{i}] {joint.name!r}" if joint.name else f"joints[{i}]"
                ):
                    self._add_joint(joint)
            self._add_kits()
            with self._errors_at("ignored_pairs"):
                for keys in self._description.ignored_pairs:
                    kinds, noun = (BodyBase, ColliderBase), "a body or a collider"
                    a, b = (self.catalogue.lookup(key, kinds, noun) for key in keys)
                    a._world.ignore_collision(a, b)
            for item, _, _ in self._parts:
                if isinstance(item, d.Body) and item.is_sleeping:
                    self.catalogue.built(item).sleep()

    def _before_create(self, item: Any) -> None:
        """A hook that runs before each body, collider, joint, character or vehicle is created."""

    @contextmanager
    def _errors_at(self, place: str) -> Iterator[None]:
        """Turns a rejected value into a `FormatError` that names `place`."""
        try:
            yield
        except (ValueError, TypeError, OverflowError) as error:
            raise FormatError(f"{self._description.source}: {place}: {error}") from error

    def _each(self, kind: type, make: Callable[[Any, Any, str], None]) -> None:
        for part in self._parts:
            if isinstance(part.item, kind):
                with self._errors_at(part.place):
                    make(*part)

    def _add_objects(self) -> None:
        objects = self.scene._objects = dict.fromkeys(map(self._object, self._description.nodes))
        # Put siblings in the description's order, whenever they were created.
        for thing in objects:
            if (parent := thing._transform._parent) is not None:
                parent._children[thing._transform] = parent._children.pop(thing._transform)

    def _object(self, node: d.Node) -> GameObject:
        """Returns the node's object, creating it and its ancestors on first use.

        Creating objects late is faster, because a new body has to re-attach everything that is
        already below it.
        """
        built, depths = self.catalogue.built, self._depths
        pending: list[d.Node] = []
        ancestor: d.Node | None = node
        with self._errors_at(place_of(node)):
            while ancestor is not None and built(ancestor) is None and len(pending) <= MAX_DEPTH:
                pending.append(ancestor)
                ancestor = self.catalogue.parent(ancestor)
            if depths.get(id(ancestor), 0) + len(pending) > MAX_DEPTH:
                raise ValueError(f"its parents form a cycle, or are over {MAX_DEPTH:,} deep")
        for new in reversed(pending):
            names = "position", "rotation", "scale", "layer", "model", "sprite", *NODE_SETTINGS
            options = {name: getattr(new, name) for name in names}
            with self._errors_at(place_of(new)):
                self.catalogue.register(
                    new, self.scene.create(new.name, parent=built(ancestor), **options)
                )
            depths[id(new)], ancestor = depths.get(id(ancestor), 0) + 1, new
        return built(node)  # type: ignore[no-any-return]

    def _add_body(self, item: d.Body, node: d.Node | None, place: str) -> None:
        dimensions = 2 if item.is_2d else 3
        options = engine_values(item, ("is_kinematic", "density", "mass", "layer", "is_trigger"))
        options["material"] = self._material(item.material)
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
            body = bodies.add_body(self._object(node), options, dimensions)
            self._object(node)._transform._is_independent = item.is_independent
        if exact := _exact_pose(body, item.exact):
            body.position, body.rotation = exact
        for name, value in engine_values(item, tuple(_core.BODY_SETTINGS)).items():
            setattr(body, name, value)
        self.catalogue.register(item, body)

    def _add_collider(self, item: d.Collider, owner: d.Node | d.Body | None, place: str) -> None:
        given = item.shape
        if isinstance(given, str) and given not in self._description.shapes:
            raise ValueError(f"there is no shape {given!r} among the file's shapes")
        shape = self._shape(self._description.shapes[given] if isinstance(given, str) else given)
        holder, dimensions = self.catalogue.built(owner), shape._dimensions
        body = holder.transform._body() if isinstance(owner, d.Node) else holder
        if body is not None and not body.is_kinematic:
            warn = self.scene.warnings.append
            if isinstance(shape, physics.Plane):
                warn(f"{place}: an endless plane cannot be dynamic, so it was left out")
                return
            if shape._is_hollow:
                noun = d.snake_case(type(shape).__name__).replace("_", " ")
                warn(f"{place}: its body is dynamic, so its {noun} collides as its convex hull")
        options = self._collider_options(item, owner, dimensions)
        self._before_create(item)
        if isinstance(owner, d.Node):
            collider = holder.add_collider(
                shape, position=item.position, rotation=item.rotation, **options
            )
            mount = holder._mounts[-1]
            pose = engine_pose(mount.placed, dimensions)
            if not item.is_scaled:
                collider.shape = shape
            if mount.was_enabled is not None:
                mount.was_enabled = item.enabled
        else:
            pose = _pose(item, dimensions)
            holder = holder or self.scene._world_for(dimensions)
            collider = holder.add_collider(shape, position=pose[0], rotation=pose[1], **options)
        if exact := _exact_pose(collider, item.exact):
            collider.position, collider.rotation = pose = exact
        if not item.enabled:
            collider.enabled = False
        if item.compound is not None:
            collider._game_object = self.catalogue.lookup(item.compound, GameObject, "a node")
        if dimensions == 3:
            self._filtered[item.filter].append(collider)
        self._poses[collider] = pose
        self.catalogue.register(item, collider)

    def _collider_options(self, item: d.Collider, owner: Any, dimensions: int) -> dict[str, Any]:
        layer = owner.layer if item.layer is None and owner is not None else item.layer
        default = owner.material if isinstance(owner, d.Body) else None
        material = self._material(item.material or default or d.Material())
        options = {"material": material, "layer": layer or 0, "is_trigger": item.is_trigger}
        if item.name is not None:
            options["name"] = item.name
        for name in ("one_way", "include_layers", "exclude_layers"):
            if value := getattr(item, name):
                options[name] = value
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
                collider._move_to(body, *self._poses[collider])
        if item.center_of_mass is not None:
            body.center_of_mass = vector_in(item.center_of_mass, dimensions)
        if item.inertia_tensor is not None:
            body.inertia_tensor = axial_vector_in(item.inertia_tensor, dimensions)
            if dimensions == 3:
                body.inertia_tensor_rotation = item.inertia_tensor_rotation
        body.velocity = vector_in(item.velocity, dimensions)
        body.angular_velocity = axial_vector_in(item.angular_velocity, dimensions)

    def _add_joint(self, item: d.AnyJoint) -> None:
        catalogue = self.catalogue
        joint: physics.Joint[Any, Any]
        if isinstance(item, d.Joint):
            joint = build_joint(item, self._body_3d, self.scene.warnings)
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
        ]
        for name, step in steps:
            for i, item in enumerate(getattr(description, name)):
                with self._errors_at(f"{name}[{i}]"):
                    self._before_create(item)
                    step(item, catalogue)

    def _body_3d(self, key: d.Key) -> physics.Rigidbody:
        return self.catalogue.lookup(key, physics.Rigidbody, "a 3D body")  # type: ignore[no-any-return]

    def bind(self, classes: binding.Classes) -> None:
        """Attaches the scripts. All fields and `user_data` are set before any `on_enable` runs."""
        scene, built = self.scene, self.catalogue.built
        scripts = [p for p in self._parts if isinstance(p.item, d.Script | d.ConstantForce)]
        for item, node, place in scripts:
            if isinstance(item, d.Script):
                self.catalogue.register(item, binding.make_script(item, built(node), classes))
            elif isinstance(item, d.ConstantForce):
                with self._errors_at(place):
                    self.catalogue.register(item, ConstantForce(**engine_values(item, FORCES)))
                built(item).enabled = item.enabled
        self._set_values()
        unbound: dict[str, list[GameObject]] = {}
        attached = []
        for item, node, _ in scripts:
            if isinstance(script := built(item), Behaviour):
                attached.append(built(node)._attach(script))
            elif isinstance(script, UnboundScript):
                scene._unbound.setdefault(script.game_object, []).append(script)
                unbound.setdefault(script.name, []).append(script.game_object)
        for name, (first, *others) in unbound.items():
            where = repr(first.path) + f" and {len(others)} more" * bool(others)
            hint = f"pass scripts={{{name!r}: YourBehaviour}} to load"
            scene.warnings.append(f"script {name!r} on {where} does not run: {hint}")
        with scene._loop:
            for record in attached:
                scene._loop.add(record)

    def _set_values(self) -> None:
        refused: dict[str, None] = {}
        for item, place in items_of(self._description):
            thing = self.catalogue.built(item)
            if thing is not None and (data := getattr(item, "user_data", None)) is not None:
                with self._errors_at(f"{place}: user_data"):
                    thing.user_data = fields.decode(data, self._resolve)
            if not isinstance(item, d.Script):
                continue
            for name, value in item.fields.items():
                with self._errors_at(f"{place}: {item.name}.{name}"):
                    if not binding.set_field(thing, name, fields.decode(value, self._resolve)):
                        refused[f"script {item.name!r}: field {name!r} was not set"] = None
        self.scene.warnings += (f"{text}: the class uses that name" for text in refused)

    def _resolve(self, tag: str, key: d.Key) -> object:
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


def _exact_pose(part: AnyBody | AnyCollider, exact: d.Pose | None) -> tuple[Any, Any] | None:
    """Returns the exact pose if it differs from the current one only by rounding, else None."""
    if exact is None:
        return None
    position, rotation = _pose(exact, part._world._dimensions)
    pose = _core.check_point(position, "exact.position", part._world._dimensions), rotation
    return pose if is_near(pose, (part.position, part.rotation)) else None
