"""Ragdolls on objects: a root without a body, and below it an object for each limb.

The limbs are siblings, because a kinematic body follows the one above it, and because destroying a
limb should leave the others.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tumble.kits import Ragdoll
from tumble.physics import Quaternion
from tumble.scene import bodies

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject


class Rig(NamedTuple):
    """What a ragdoll's root and the objects of its limbs share."""

    doll: Ragdoll
    root: GameObject
    rest: Quaternion  # Of the root bone, relative to the root object.

    def link(self) -> None:
        for thing in (self.root, *limb_objects(self.doll)):
            thing._rig = self
            thing._changed()

    def rest_in_world(self) -> Quaternion | None:
        return (
            None if self.root._is_destroyed else self.root._transform._frame().rotation * self.rest
        )


def limb_objects(doll: Ragdoll) -> list[GameObject]:
    owners = (body._game_object for body in doll.bodies.values() if not body.is_removed)
    return list(filter(None, owners))


def rig_below(thing: GameObject) -> Rig | None:
    """That of the ragdoll whose root this is."""
    rig = thing._rig
    return rig if rig and rig.root is thing and not rig.doll.is_removed else None


def adopt_ragdoll(root: GameObject, doll: Ragdoll) -> None:
    _check(root, doll)
    scene, first = root._scene, doll._limbs[doll._root]
    place = first.skeleton_place()
    root._transform._set_pose(*place, False)
    for name, limb in doll._live().items():
        bodies.adopt_body(scene.create(name, parent=root), limb.body)
    Rig(doll, root, place.rotation.inverse * first.body.rotation).link()


def _check(root: GameObject, doll: Ragdoll) -> None:
    bodies.require_none(root)
    if not isinstance(doll, Ragdoll):
        raise TypeError(f"doll must be a Ragdoll, got {doll!r}")
    if doll._world is not root._scene.world:
        raise ValueError(f"doll belongs to a world that is not this scene's: {doll!r}")
    doll._bodies[doll._root]._require_alive()
    if root.ragdoll is not None:
        raise ValueError(f"{root.path!r} already has a ragdoll")
    if owners := limb_objects(doll):
        raise ValueError(f"a limb of the doll already belongs to {owners[0].path!r}")
    bodies.require_unscaled(root)
    doll._world._require_idle()
