"""Converts the ragdolls of a scene's objects between a description and the engine."""

from collections.abc import Callable
from typing import Any

from tumble import _core
from tumble.kits import BoneTransform, Ragdoll
from tumble.kits.ragdoll.doll import Handover, lost_body
from tumble.kits.ragdoll.limb import Limb, Muscle
from tumble.physics import BallJoint, HingeJoint, Rigidbody, World
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import Catalogue
from tumble.scene.conversion.values import described
from tumble.scene.game_object import GameObject
from tumble.scene.ragdolls import Rig, limb_objects


def add_ragdoll(item: d.Ragdoll, catalogue: Catalogue) -> None:
    root = catalogue.lookup(item.node, GameObject, "a node")
    world = root._scene.world
    limbs: dict[str | None, Limb] = {}
    for given in item.limbs:
        if given.name in limbs:
            raise ValueError(f"it has two limbs called {given.name!r}")
        if given.parent not in limbs and (limbs or given.parent is not None):
            raise ValueError(f"the parent of {given.name!r} is not an earlier limb")
        limbs[given.name] = _make_limb(given, limbs.get(given.parent), world, catalogue)
    if not limbs:
        raise ValueError("it has no limbs")
    if len({limb.body for limb in limbs.values()}) < len(limbs):
        raise ValueError("two of its limbs have the same body")
    doll = Ragdoll._around(item.name, list(limbs.values()))
    for thing in (root, *limb_objects(doll)):
        if thing._rig is not None:
            raise ValueError(f"{thing.path!r} already has a ragdoll")
    doll._set_mode(item.mode, _handover(item, doll) if item.mode == "kinematic" else None)
    first = doll._limbs[doll._root]
    Rig(doll, root, first.rest).link()
    first.rest = root._transform._frame().rotation * first.rest
    catalogue.register(item, doll)


def _make_limb(item: d.Limb, parent: Limb | None, world: World, catalogue: Catalogue) -> Limb:
    if item.body is None:
        body = lost_body(world)
    else:
        body = catalogue.lookup(item.body, Rigidbody, "a 3D body")
    joint = muscle = None
    if given := item.muscle:
        joint = catalogue.lookup(given.joint, BallJoint | HingeJoint, "a ball joint or a hinge")
        if parent is None or joint.a is not body or joint.b is not parent.body:
            raise ValueError(f"{given.joint!r} does not join {item.name!r} to its parent")
        muscle = Muscle(
            _core.check_not_negative(given.stiffness, "stiffness"),
            _core.check_not_negative(given.damping, "damping"),
            _core.check_rotation(given.zero, "zero"),
            _core.check_rotation(given.frame, "frame"),
        )
    rest = _bone_transform(item.position, item.rotation)
    return Limb.around(item.name, body, parent, joint, rest, muscle)


def _bone_transform(position: d.Vec3, rotation: d.Quat) -> BoneTransform:
    point = _core.check_point(position, "position", 3)
    return BoneTransform(point, _core.check_rotation(rotation, "rotation"))


def _handover(item: d.Ragdoll, doll: Ragdoll) -> Handover | None:
    if (start := item.handover) is None:
        return None
    if not doll.is_removed and (missing := doll._attached().keys() - start.bones.keys()):
        raise ValueError(f"its handover lacks the bone {min(missing)!r}")
    return Handover(
        doll._world.time - _core.check_not_negative(start.elapsed, "elapsed"),
        {name: _bone_transform(*pose) for name, pose in start.bones.items()},
        _core.check_point(start.velocity, "velocity", 3),
    )


def describe_ragdoll(rig: Rig, key_of: Callable[[Any], Any]) -> d.Ragdoll:
    """`key_of` gives None for what is not in the description."""
    doll = rig.doll
    mode, start = doll._standing
    limbs = [_describe_limb(limb, key_of) for limb in doll._limbs.values()]
    limbs[0].position, limbs[0].rotation = d.ZERO, described(rig.rest)
    item = d.Ragdoll(name=doll.name, node=key_of(rig.root), limbs=limbs, mode=mode)
    if start is not None:
        item.handover = d.Handover(
            elapsed=doll._world.time - start.time,
            bones={name: (described(p), described(r)) for name, (p, r) in start.bones.items()},
            velocity=described(start.velocity),
        )
    return item


def _describe_limb(limb: Limb, key_of: Callable[[Any], Any]) -> d.Limb:
    item = d.Limb(
        name=limb.bone.name,
        parent=limb.bone.parent,
        body=key_of(limb.body),
        position=described(limb.offset),
        rotation=described(limb.rest),
    )
    muscle = limb.muscle
    if muscle and limb.parent and key_of(limb.parent.body) and (joint := key_of(limb.joint)):
        values = {name: described(value) for name, value in muscle._asdict().items()}
        item.muscle = d.Muscle(joint=joint, **values)
    return item
