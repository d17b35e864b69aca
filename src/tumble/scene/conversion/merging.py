"""Builds a description in a scene that already exists, below one new object.

That object is inactive until all is built, and the scene's layers change only then. So a failure
leaves nothing behind, and the scene's bodies and scripts never meet half a level.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec.structs import replace

from tumble.physics import Vector3
from tumble.physics.joints.base import AnyJoint
from tumble.physics.joints.shared import Hinge
from tumble.scene import description as d
from tumble.scene.camera import Camera
from tumble.scene.carrying import Move, carried_end, carried_pulleys
from tumble.scene.conversion import binding, soft_bodies
from tumble.scene.conversion.building import Builder
from tumble.scene.conversion.differences import different_units
from tumble.scene.conversion.excerpts import Excerpt
from tumble.scene.conversion.layer_matching import LayerMatch
from tumble.scene.conversion.values import described, rotation_in
from tumble.scene.frame import ORIGIN, Frame, rotation_matrix
from tumble.scene.game_object import GameObject
from tumble.scene.lifetime import destroy_now
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Script
from tumble.scene.values import as_rotation, as_vector

Source = d.Description | Excerpt


class Merger(Builder):
    """It changes the description. `place` is where the description's origin goes."""

    top: GameObject

    def __init__(self, scene: Scene, source: Source, place: Frame = ORIGIN) -> None:
        for world in scene._worlds:
            world._require_idle()
        self._excerpt = source if isinstance(source, Excerpt) else None
        description = source.description if isinstance(source, Excerpt) else source
        # A file is first built on its own, so that a bad one does not so much as use up an id.
        trial = None if self._excerpt else _trial(description)
        _give_objects_to_loose_parts(description)
        super().__init__(description, scene)
        if trial is not None:
            self._shapes = trial._shapes
        self.warnings = list(description.warnings)
        self._place, self._move = place, Move(ORIGIN, place)
        self._layers = LayerMatch(scene, description, self.catalogue, self.warnings)
        self._scripts: list[Script] = []
        if place.rotation != ORIGIN.rotation:
            self._turn_vectors()
        if place != ORIGIN:
            self._carry_kits()
            for item, _ in self.catalogue.items:
                if isinstance(item, d.SoftBody):
                    soft_bodies.carry(item, place)

    @property
    def description(self) -> d.Description:
        return self._description

    @property
    def dimensions(self) -> set[int]:
        """Those in which it has bodies."""
        rigid = {3 - item.is_2d for item, _, _ in self._bodies if isinstance(item, d.Body)}
        soft = (item for item, _, _ in self._soft_bodies if isinstance(item, d.SoftBody))
        return rigid | set(map(soft_bodies.dimensions_of, soft))

    @contextmanager
    def merging(self, name: str, classes: binding.Classes) -> Iterator[GameObject]:
        """Gives the inactive top object. If the block raises, all that was built is removed."""
        scene, camera = self.scene, self.scene._main_camera.last
        self.top = scene.create(name)
        try:
            self.build()
            if self._excerpt is not None:
                self._excerpt.copy_values(self, classes)
            else:
                self.make_scripts(classes)
            yield self.top
        except BaseException:
            built = map(self.catalogue.built, self._description.nodes)
            for thing in filter(None, (self.top, *built)):
                destroy_now(scene, thing)
            raise
        finally:
            scene._main_camera.last = camera
        self._layers.commit()
        self._report()

    def attach(self) -> None:
        """Attaches the scripts. Those on active objects hear of it in `start_scripts`."""
        self._scripts = self.attach_scripts()

    def start_scripts(self) -> None:
        if self._scripts:
            self.scene._loop.add(*self._scripts)

    def _report(self) -> None:
        scene, description = self.scene, self._description
        if 2 in self.dimensions:
            self.warnings += different_units(scene.world2d, description)
        if any(s.name == Camera._tumble_name for node in description.nodes for s in node.scripts):
            self.warnings.append("its camera does not become this scene's")
        known = set(scene.warnings)  # Each is said once, however often the same thing is added.
        texts = dict.fromkeys(f"{description.source}: {text}" for text in self.warnings)
        scene.warnings += (text for text in texts if text not in known)

    def _add_objects(self) -> None:
        super()._add_objects()
        for node in self._description.nodes:
            thing = self.catalogue.built(node)
            if node.parent is None:
                thing._transform._set_parent(self.top._transform, False)
            self.scene._names.update(thing)
        self.top.active = False

    def _apply_filters(self) -> None:
        self._layers.apply_filters(self._filtered)

    def _add_kits(self) -> None:
        # Joints are described where the bodies stood, and a train is put on its moved rails.
        if self._place != ORIGIN:
            self._move_into_place()
        super()._add_kits()

    def _move_into_place(self) -> None:
        joints: list[AnyJoint] = list(map(self.catalogue.built, self._description.joints))
        is_tilted = (self._move.turn * Vector3.back).distance(Vector3.back) > 1e-9
        if is_tilted and any(joint._dimensions == 2 for joint in joints):
            raise ValueError("rotation must be about Z, because what is added has 2D joints")
        angles = {joint: joint.angle for joint in joints if isinstance(joint, Hinge)}
        self.top._transform._set_pose(*self._place[:2], False)
        for joint in joints:
            changes = carried_pulleys(joint, self._move)
            for side in (side for side in "ab" if getattr(joint, side) is None):
                changes |= carried_end(joint, side, self._move)
            if changes:
                joint._change(changes)
            if isinstance(joint, Hinge):
                joint._set_turns(angles[joint])

    def _turn_vectors(self) -> None:
        """Turns the description's vectors that are in the world's axes."""

        def turn(item: Any, *names: str) -> dict[str, Any]:
            vectors = ((name, getattr(item, name)) for name in names)
            return {n: tuple(self._move.vector(v)) for n, v in vectors if isinstance(v, tuple)}

        for item, _ in self.catalogue.items:
            changes = {}
            if isinstance(item, d.Body):
                changes = turn(item, "velocity", "angular_velocity")
            elif isinstance(item, d.Character):
                changes = turn(item, "up", "knock_velocity", "desired_velocity")
            elif isinstance(item, d.Vehicle) and item.track is not None:
                changes = turn(item, "track_up")
            elif isinstance(item, d.Collider) and isinstance(item.effector, d.BuoyancyEffector):
                item.effector = replace(item.effector, **turn(item.effector, "flow"))
            elif isinstance(item, d.Collider) and isinstance(area := item.effector, d.AreaEffector):
                item.effector = (
                    replace(area, **turn(area, "force")) if area.space == "world" else area
                )
            for name, value in changes.items():
                setattr(item, name, value)

    def _carry_kits(self) -> None:
        description, move = self._description, self._move
        matrix, shift = rotation_matrix(move.turn), tuple(self._place.position)
        for key, points in description.tracks.items():
            # Not a matrix product, whose last digits differ between processors.
            turned = sum(
                axis[:, None] * image for axis, image in zip(points.T, matrix.T, strict=False)
            )
            description.tracks[key] = np.add(turned, shift)
        for doll in description.ragdolls:
            if (start := doll.handover) and doll.limbs[0].name in start.bones:
                position, rotation = start.bones[doll.limbs[0].name]
                turn = move.turn * as_rotation(rotation, "rotation")
                start.bones[doll.limbs[0].name] = described(move.point(position)), described(turn)
                start.velocity = tuple(move.vector(start.velocity))


def _trial(description: d.Description) -> Builder:
    builder = Builder(description)
    builder.build()
    builder.make_scripts({})
    return builder


def _give_objects_to_loose_parts(description: d.Description) -> None:
    """What was added straight to a world needs an object, to be moved, copied and destroyed."""
    for collider in description.colliders:
        collider.exact = d.Pose(collider.position, collider.rotation)
        node = d.Node(name=collider.name or "Collider", layer=collider.layer, colliders=[collider])
        description.nodes.append(node)
    for body in description.bodies:
        position = as_vector(body.position, "position")
        rotation = as_rotation(rotation_in(body.rotation, 3 - body.is_2d), "rotation")
        body.exact = d.Pose(body.position, body.rotation)  # In 2D it has the whole turns.
        body.position, body.rotation, body.is_independent = d.ZERO, d.IDENTITY, True
        node = d.Node(name=body.name or "Body", body=body)
        node.position, node.rotation = described(position), described(rotation)
        description.nodes.append(node)
    for soft in description.soft_bodies:
        description.nodes.append(d.Node(name=soft.name or "Soft Body", soft_body=soft))
    description.colliders, description.bodies, description.soft_bodies = [], [], []
