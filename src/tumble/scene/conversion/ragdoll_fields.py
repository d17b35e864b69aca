"""A `Ragdoll` that a field holds, to and from values. Its bodies and joints are saved as such."""

from typing import Any

from tumble import _core
from tumble.kits import Bone, Ragdoll
from tumble.kits.ragdoll.limb import Limb
from tumble.physics import BallJoint, HingeJoint, Quaternion, Rigidbody, Vector3, World
from tumble.physics.collider import checked_name


def describe_ragdoll(doll: Ragdoll) -> dict[str, Any]:
    bones = {name: _describe_limb(limb) for name, limb in doll._limbs.items()}
    return {"name": doll.name, "bones": bones, "user_data": doll.user_data}


def _describe_limb(limb: Limb) -> dict[str, Any]:
    values: dict[str, Any] = {"body": limb.body, "offset": limb.offset, "rest": limb.rest}
    if limb.joint is not None:
        values.update(parent=limb.bone.parent, joint=limb.joint, zero=limb._zero)
        values.update(stiffness=limb._stiffness, damping=limb._damping)
    if isinstance(limb.joint, HingeJoint):
        values["frame"] = limb._frame
    return values


def make_ragdoll(values: Any, world: World) -> Ragdoll:
    bones = values.get("bones") if isinstance(values, dict) else None
    if not bones or not isinstance(bones, dict):
        raise ValueError("a $ragdoll needs its bones")
    doll = Ragdoll.__new__(Ragdoll)
    doll.name = checked_name(values.get("name")) or "Ragdoll"
    doll.user_data = values.get("user_data")
    doll._world, doll._limbs = world, {}
    for name, given in bones.items():
        doll._limbs[name] = _make_limb(name, given, doll._limbs)
    doll._bodies = {name: limb.body for name, limb in doll._limbs.items()}
    doll._root = next(iter(bones))
    return doll


def _make_limb(name: str, values: Any, earlier: dict[str, Limb]) -> Limb:
    """It has what a limb needs once it is joined, so its bone has no size."""

    def get(key: str, kind: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(values.get(key), kind):
            raise ValueError(f"the bone {name!r} of a $ragdoll has no usable {key!r}")
        return values[key]

    limb = Limb.__new__(Limb)
    limb.body, limb.offset = get("body", Rigidbody), get("offset", Vector3)
    limb.rest = get("rest", Quaternion)
    parent = get("parent", str) if earlier else None
    if earlier and parent not in earlier:
        raise ValueError(f"the bone {name!r} of a $ragdoll must come after its parent {parent!r}")
    limb.bone = Bone(name, parent, Vector3.zero, Vector3.zero)
    limb.parent = limb.joint = None
    if parent is not None:
        limb.parent, limb.joint = earlier[parent], get("joint", BallJoint | HingeJoint)
        limb._zero = get("zero", Quaternion)
        limb._stiffness = _core.check_not_negative(values.get("stiffness"), "stiffness")
        limb._damping = _core.check_not_negative(values.get("damping"), "damping")
    if isinstance(limb.joint, HingeJoint):
        limb._frame = get("frame", Quaternion)
    return limb
