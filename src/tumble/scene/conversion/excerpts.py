"""Describes a scene, or one object with all below it, for a copy in another scene.

The copy is made in memory. So it shares the shapes, and its scripts and `user_data` are copied as
`instantiate` copies them, with whatever they hold.
"""

from typing import Any, NamedTuple

from tumble.physics.collider import AnyCollider
from tumble.physics.joints.base import AnyJoint
from tumble.physics.shapes import AnyShape
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene import description as d
from tumble.scene.carrying import Move, carried_end
from tumble.scene.cloning import ValueCopier
from tumble.scene.conversion import binding, exactness
from tumble.scene.conversion.building import Builder
from tumble.scene.conversion.describing import Describer
from tumble.scene.conversion.values import described
from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour, UnboundScript
from tumble.scene.soft_bodies import pins_of


class _WorldPart(NamedTuple):
    """Stands in for a world, and has only what belongs to some of the scene's objects."""

    rigidbodies: list[Any]
    colliders: list[AnyCollider]
    soft_bodies: list[SoftBody]
    joints: list[AnyJoint]
    pairs: list[tuple[Any, Any]]

    def _ignored(self) -> list[tuple[Any, Any]]:
        return self.pairs


class Excerpt(Describer):
    """A single object is described where it stands in the world."""

    def __init__(self, subject: Scene | GameObject) -> None:
        self._top = subject if isinstance(subject, GameObject) else None
        if isinstance(subject, GameObject):
            subject._require_alive()
        super().__init__(subject._scene if isinstance(subject, GameObject) else subject)
        self.description.source = subject.path if isinstance(subject, GameObject) else "Scene"
        self.description.warnings = self._omitted.texts("left out")

    def copy_values(self, builder: Builder, classes: binding.Classes) -> None:
        """Gives what was built its scripts, which are not yet attached, and its `user_data`."""
        catalogue, copier = builder.catalogue, ValueCopier()
        pairs = []
        for thing, item in self._items:
            if isinstance(thing, Behaviour):
                catalogue.register(item, copier.shallow_copy(thing))
            elif isinstance(thing, UnboundScript):
                owner = catalogue.built(self.item_of(thing.game_object))
                catalogue.register(item, binding.make_script(item, owner, classes))
            if (made := catalogue.built(item)) is not None:
                copier.copies[id(thing)] = made
                pairs.append((thing, made))
            if isinstance(thing, GameObject):
                copier.copies[id(thing._transform)] = made._transform
        for thing, made in pairs:
            if isinstance(thing, Behaviour):
                copier.copy_fields(made)
            elif isinstance(thing, UnboundScript):
                builder.set_fields(self.item_of(thing), thing.fields, copier.value, thing.name)
            else:
                made.user_data = copier.value(thing.user_data)

    def key_of(self, thing: Any) -> Any:
        """None for what is outside, which makes a root of an object and the world of a body."""
        return None if self.item_of(thing) is None else super().key_of(thing)

    def _shape(self, shape: AnyShape, user: str) -> str:
        if shape not in self._shapes:
            self._shapes[shape] = key = str(len(self._shapes))
            self.description.shapes[key] = shape  # type: ignore[assignment]
        return str(self._shapes[shape])

    def _fields(self, script: Behaviour | UnboundScript) -> dict[str, Any]:
        return {}

    def _encode_into(self, *_: Any) -> None:
        """`copy_values` takes the values from the originals."""

    def _add_all(self, scene: Scene | None) -> None:
        top = self._top
        if top is None:
            return super()._add_all(scene)
        objects = [transform._game_object for transform in top._transform._subtree()]
        for thing in objects:
            self._add_node(thing)
        node = self.item_of(top)
        node.position, node.rotation, node.scale = map(described, top._transform._frame()[:3])
        for world in self.worlds:
            part: Any = self._part_of(world, objects)
            self._add_unowned(part)
            self._add_joints_and_ignored_pairs(part)
            self._add_kits(part)
            for joint in part.joints:
                self._anchor_to_world(joint)
        for vehicle in self.description.vehicles:
            vehicle.own_bodies = list(filter(None, vehicle.own_bodies))
        self._add_ragdolls(objects)
        self._add_values()
        exactness.store_exact_poses(top._scene, self.item_of, self._shape, [top])

    def _part_of(self, world: AnyWorld, objects: list[GameObject]) -> _WorldPart:
        owned = (thing._rigidbody for thing in objects)
        bodies = [body for body in owned if body and body._world is world and not body.is_removed]
        holders: list[Any] = [*objects, *bodies]
        colliders = {c: None for holder in holders for c in holder.colliders if c._world is world}
        soft = [x for x in (thing.soft_body for thing in objects) if x and x._world is world]
        inside: dict[Any, None] = dict.fromkeys((*bodies, *colliders, *soft))
        for body in soft:
            kept = None, body.game_object.transform._body()
            if any(pins.holder not in inside and pins.holder not in kept for pins in pins_of(body)):
                what = "the outside body of a pin, which now holds on to the world"
                self._omitted.add(what, body.name)
        pairs = []
        for a, b in (pair for part in inside for pair in world._ignored(part)):
            if b in inside:
                pairs.append((a, b))
            else:
                self._omitted.add("an ignored pair with something outside the object", a.name)
        joints: list[AnyJoint] = []
        for joint in sorted({j for body in bodies for j in body.joints}, key=lambda j: j.id):
            if all(
                (part.a or part.b) in inside for part in (joint, *getattr(joint, "_hinges", ()))
            ):
                joints.append(joint)
            else:
                self._omitted.add("a joint of a body outside the object", joint.name)
        return _WorldPart(bodies, list(colliders), soft, joints, pairs)

    def _anchor_to_world(self, joint: AnyJoint) -> None:
        """A joint to a body that is outside holds on to the world instead, at the same place."""
        item = self.item_of(joint)
        is_gear = isinstance(item, d.GearJoint)  # Its bodies are those of its hinges.
        if item is None or is_gear or joint.b is None or self.item_of(joint.b) is not None:
            return
        self._omitted.add(
            "the outside body of a joint, which now holds on to the world", joint.name
        )
        for name, value in carried_end(joint, "b", Move.out_of(joint.b)).items():
            setattr(item, name, described(value))


def scene_of(top: GameObject) -> tuple[Scene, list[str]]:
    """A scene for saving, with the same settings and only a copy of this object. No script runs.

    Also returns what the copy lacks.
    """
    excerpt = Excerpt(top)
    builder = Builder(excerpt.description)
    builder.build()
    excerpt.copy_values(builder, {})
    builder.attach_scripts()
    return builder.scene, excerpt._omitted.texts()
