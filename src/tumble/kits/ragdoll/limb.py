"""One bone in a world: its body, the joint to its parent, and that joint's muscle."""

from __future__ import annotations

from math import fsum, radians, sqrt
from typing import Any, NamedTuple, Self

from tumble import _core
from tumble.kits.ragdoll.skeleton import Bone, BoneTransform, ends, solid
from tumble.physics import BallJoint, Drive, HingeJoint, Quaternion, Rigidbody, Vector3, World
from tumble.physics.joints.joints3d import twist_and_swing

_WATER = 1000  # kg/m³
_GRAVITY = 9.81  # m/s². Muscles are sized for Earth, whatever the world's gravity.
_SAG = radians(1)  # Of a powered joint that holds out level all that hangs from it.
_FRICTION = 0.04  # Of that same torque. It lets a limp doll come to rest.
_BALANCE = 6  # A leg joint's stiffness, over the least that would keep a rigid doll upright.
_FOOTING = 0.002  # A leg bone's least inertia, over the doll's about its feet. With less, it rocks.


class Muscle(NamedTuple):
    stiffness: float  # N·m/rad, at strength 1.
    damping: float  # N·m·s/rad
    zero: Quaternion  # The bone's rotation in its parent's frame when the joint is at its zero.
    frame: Quaternion  # In its parent's frame. Its X is a hinge's axis.


class Limb:
    _frame = Quaternion.identity

    def __init__(
        self, body: Rigidbody, bone: Bone, parent: Limb | None, place: BoneTransform
    ) -> None:
        """`body` is bare, and `place` is the skeleton's in the world."""
        self.body, self.bone, self.parent, self._turn = body, bone, parent, place.rotation
        self.joint: BallJoint | HingeJoint | None = None
        self.carried = [body]  # With all that hang from it.
        start, end = ends(bone)
        own = _core.check_rotation(bone.rotation, "rotation")
        shape, lie = solid(bone, start, end)
        body.position, body.rotation = place.position + self._turn * start, self._turn * own
        body.density = _WATER
        body.add_collider(
            shape,
            position=own.inverse * (end - start) / 2,
            rotation=own.inverse * lie,
            name=body.name,
        )
        body.mass = body.mass if bone.mass is None else _core.check_size(bone.mass, "mass")
        self.offset, self.rest = self.local()
        while parent is not None:
            parent.carried.append(body)
            parent = parent.parent

    @classmethod
    def around(
        cls,
        name: str,
        body: Rigidbody,
        parent: Limb | None,
        joint: BallJoint | HingeJoint | None,
        rest: BoneTransform,
        muscle: Muscle | None,
    ) -> Self:
        """One whose body and joint exist already. `rest` is in its parent's frame.

        Its `bone` has only the names, since the rest of that serves to make the body and the joint.
        """
        limb = cls.__new__(cls)
        limb.bone = Bone(name, parent.bone.name if parent else None, Vector3.zero, Vector3.up)
        limb.body, limb.parent, limb.joint = body, parent, joint
        limb.offset, limb.rest = rest
        if muscle is not None:
            limb._stiffness, limb._damping, limb._zero, limb._frame = muscle
        return limb

    @property
    def muscle(self) -> Muscle | None:
        if self.joint is None:
            return None
        return Muscle(self._stiffness, self._damping, self._zero, self._frame)

    def skeleton_place(self) -> BoneTransform:
        """For the root: where the skeleton is, if this bone is at rest as it stands."""
        turn = self.body.rotation * _core.check_rotation(self.bone.rotation, "rotation").inverse
        return BoneTransform(self.body.position - turn * ends(self.bone)[0], turn)

    def local(self) -> BoneTransform:
        """In its parent's frame, or else the world's."""
        position, rotation = self.body.position, self.body.rotation
        if self.parent is None:
            return BoneTransform(position, rotation)
        above = self.parent.body
        return BoneTransform(
            above.inverse_transform_point(position), above.rotation.inverse * rotation
        )

    def join(self, world: World, mass: float, height: float) -> None:
        """If the doll stands on this limb, it balances `mass` at `height`; otherwise that is 0."""
        bone, body = self.bone, self.body
        # A thin bone has almost no inertia about its length, and would be flung about it.
        least = max(max(body.inertia_tensor) / 2, _FOOTING * mass * height * height)
        body.inertia_tensor, body.inertia_tensor_rotation = (
            [max(moment, least) for moment in body.inertia_tensor],
            body.inertia_tensor_rotation,
        )
        if self.parent is None:
            return
        arms = [(x, x.world_center_of_mass.distance(body.position)) for x in self.carried]
        torque = _GRAVITY * fsum(x.mass * arm for x, arm in arms)
        inertia = fsum(x.mass * arm * arm + max(x.inertia_tensor) for x, arm in arms)
        self._stiffness = max(torque / _SAG, _BALANCE * _GRAVITY * mass * height)
        self._damping = max(2 * sqrt(self._stiffness * inertia), 0.05 * self._stiffness)
        common: dict[str, Any] = {"friction": _FRICTION * torque, "name": body.name}
        if bone.hinge_axis is None:
            if bone.limits is not None:
                raise ValueError("limits need a hinge_axis; or give swing_limit and twist_limits")
            self.joint = self._ball(self.parent.body, common)
        else:
            axis = self._direction(bone.hinge_axis, "hinge_axis")
            self.joint = HingeJoint(body, self.parent.body, None, axis, bone.limits, **common)
            along = self.parent.body.rotation.inverse * axis
            self._zero, self._frame = self.rest, Quaternion.from_to_rotation(Vector3.right, along)
        world.add_joint(self.joint)

    def _direction(self, value: Any, name: str) -> Vector3:
        direction: Vector3 = _core.check_point(value, name, 3)
        if direction.magnitude == 0:
            raise ValueError(f"{name} must be a direction that is not zero, got {value!r}")
        return self._turn * direction

    def _ball(self, above: Rigidbody, common: dict[str, Any]) -> BallJoint:
        """A joint's zero is the pose that it is made in, so the bone visits its cone's middle."""
        bone, body, resting = self.bone, self.body, self.body.rotation
        start, end = ends(bone)
        along = center = self._turn * (end - start)
        if bone.swing_center is not None:
            center = self._direction(bone.swing_center, "swing_center")
        swing = Quaternion.from_to_rotation(along, center)
        if bone.swing_axis is not None:
            common["swing_axis"] = swing * self._direction(bone.swing_axis, "swing_axis")
        body.rotation = swing * resting
        self._zero = self.local().rotation
        joint = BallJoint(body, above, None, center, bone.swing_limit, bone.twist_limits, **common)
        body.rotation = resting
        return joint

    def drive(self, rotation: Quaternion, strength: float, max_torque: float) -> None:
        joint = self.joint
        if joint is None or joint.is_removed:
            return
        turn, angle = rotation * self._zero.inverse, 0.0
        if isinstance(joint, BallJoint):
            joint.target_rotation = turn
        else:
            angle = twist_and_swing(self._frame.inverse * turn * self._frame)[0]
            angle += 360 * round((joint.angle - angle) / 360)
        stiffness, damping = self._stiffness * strength, self._damping * sqrt(strength)
        drive = Drive(angle, stiffness, damping, max_torque)
        if joint.drive != drive:
            joint.drive = drive

    def relax(self) -> None:
        if self.joint is not None and not self.joint.is_removed and self.joint.drive:
            self.joint.drive = None
