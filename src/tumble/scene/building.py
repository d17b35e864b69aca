"""From a description to a scene, by the same calls that a user would make."""

import functools
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import asdict

from tumble import physics
from tumble.errors import FormatError, PhysicsWarning
from tumble.scene import description as d
from tumble.scene.filtering import apply_filters
from tumble.scene.game_object import GameObject
from tumble.scene.joints import build_joint
from tumble.scene.scaling import solid_hull
from tumble.scene.scene import Scene


def build_scene(description: d.Description) -> Scene:
    """A value that the engine refuses becomes a `FormatError` that names its node."""
    with warnings.catch_warnings():  # The same advice goes into scene.warnings, with its place.
        warnings.simplefilter("ignore", PhysicsWarning)
        return _Builder(description).build()


class _Builder:
    def __init__(self, description: d.Description) -> None:
        self._description = description
        self._scene = Scene()
        self._objects: list[GameObject] = []
        self._filtered: dict[d.Filter, list[physics.Collider]] = defaultdict(list)
        self._shape = functools.cache(_shape)
        self._material = functools.cache(_material)

    def build(self) -> Scene:
        scene, nodes = self._scene, self._description.nodes
        scene.warnings += self._description.warnings
        for node in nodes:
            with self._blaming(node.place):
                self._add(node)
        for node, game_object in zip(nodes, self._objects, strict=True):
            if node.body and game_object.rigidbody is not None:
                with self._blaming(node.place):
                    _finish(game_object.rigidbody, node.body)
        with self._blaming("collision filters"):
            apply_filters(scene.world, self._filtered)
        for joint in self._description.joints:
            with self._blaming(f"joint {joint.name!r}"):
                made = build_joint(joint, lambda i: self._objects[i].rigidbody, scene.warnings)
                scene.world.add_joint(made)
        return scene

    @contextmanager
    def _blaming(self, place: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise FormatError(f"{self._description.source}: {place}: {error}") from error

    def _add(self, node: d.Node) -> None:
        game_object = self._scene.create(
            node.name,
            position=node.position,
            rotation=node.rotation,
            scale=node.scale,
            parent=None if node.parent is None else self._objects[node.parent],
        )
        self._objects.append(game_object)
        if body := node.body:
            game_object.add_rigidbody(
                mass=body.mass,
                is_kinematic=body.is_kinematic,
                gravity_scale=body.gravity_scale,
                drag=body.drag,
                angular_drag=body.angular_drag,
            )
        for collider in node.colliders:
            self._add_collider(game_object, node, collider)

    def _add_collider(self, game_object: GameObject, node: d.Node, item: d.Collider) -> None:
        body, warn = game_object.transform._body(), self._scene.warnings.append
        if body is not None and not body.is_kinematic:
            if isinstance(item.shape, d.Plane):
                warn(f"{node.place}: an endless plane cannot be dynamic, so it was left out")
                return
            if isinstance(item.shape, d.Mesh):
                warn(f"{node.place}: its body is dynamic, so its mesh collides as its convex hull")
        collider = game_object.add_collider(
            self._shape(item.shape),
            position=item.position,
            rotation=item.rotation,
            material=self._material(item.material or d.Material()),
            is_trigger=item.is_trigger,
        )
        if item.compound is not None:
            collider._game_object = self._objects[item.compound]
        self._filtered[item.filter].append(collider)


def _finish(body: physics.Rigidbody, item: d.Body) -> None:
    """Set what adding a collider might disturb."""
    if item.center_of_mass is not None:
        body.center_of_mass = item.center_of_mass
    if item.inertia_tensor is not None:
        body.inertia_tensor = item.inertia_tensor
        body.inertia_tensor_rotation = item.inertia_tensor_rotation
    body.velocity, body.angular_velocity = item.velocity, item.angular_velocity


def _shape(shape: d.Shape) -> physics.Shape:
    match shape:
        case d.Sphere(radius):
            return physics.Sphere(radius)
        case d.Box(size):
            return physics.Box(size)
        case d.Capsule(radius, height):
            return physics.Capsule(radius, height)
        case d.Cylinder(radius, height):
            return physics.Cylinder(radius, height)
        case d.ConvexHull(points):
            return solid_hull(points)
        case d.Mesh(vertices, triangles):
            return physics.Mesh(vertices, triangles)
        case d.Plane():
            return physics.Plane()


def _material(material: d.Material) -> physics.PhysicsMaterial:
    values = asdict(material)
    for key in ("friction_combine", "bounce_combine"):
        values[key] = physics.Combine[values[key].upper()]
    return physics.PhysicsMaterial(**values)
