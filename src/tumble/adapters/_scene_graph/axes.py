"""Panda3D's transforms and axes in Tumble's terms. Ursina changes Panda3D's coordinate system."""

from typing import Any, NamedTuple

import numpy as np
from panda3d.core import LMatrix4f, LQuaternionf, LVector3f, NodePath

from tumble.physics import Quaternion, Vector3
from tumble.physics.arrays import Floats
from tumble.scene.frame import ORIGIN
from tumble.scene.values import as_rotation


class Pose(NamedTuple):
    position: Vector3 = Vector3.zero
    rotation: Quaternion = Quaternion.identity

    def then(self, local: "Pose") -> "Pose":
        """The outer pose of something that is at `local` in this one's frame."""
        return Pose(self.position + self.rotation * local.position, self.rotation * local.rotation)

    @property
    def inverse(self) -> "Pose":
        back = self.rotation.inverse
        return Pose(back * -self.position, back)


IDENTITY = Pose()


def up() -> Vector3:
    return Vector3(*LVector3f.up())


def is_left_handed() -> bool:
    return bool(LVector3f.right().cross(LVector3f.forward()).dot(LVector3f.up()) < 0)


def upright() -> Quaternion:
    """Turns a shape that stands along Y to stand along the framework's up."""
    return Quaternion.from_to_rotation(Vector3.up, up())


def facing() -> Quaternion:
    """Turns the framework's up and forward into a vehicle's, which are +Y and −Z."""
    return Quaternion.look_rotation(LVector3f.forward(), LVector3f.up()).inverse


def to_quat(rotation: Any) -> Any:
    x, y, z, w = as_rotation(rotation, "rotation")
    return LQuaternionf(w, x, y, z)


def from_hpr(hpr: Vector3) -> Quaternion:
    quat = LQuaternionf()
    quat.set_hpr(tuple(hpr))
    return as_rotation(quat, "rotation")


def to_matrix(pose: Pose) -> Any:
    matrix = LMatrix4f()
    to_quat(pose.rotation).extract_to_matrix(matrix)
    matrix.set_row(3, tuple(pose.position))
    return matrix


def linear_part(matrix: Any) -> Floats:
    """Of one of Panda3D's matrices, which act on rows, as a matrix that acts on columns."""
    return np.array(matrix, float)[:3, :3].T


def pose_of(node: Any, root: Any) -> Pose:
    """In the root's space.

    A matrix does not tell a mirror along X from one along Y with a half turn, so the rotation is
    put together from those of the nodes, as a scene does it.
    """
    frame = ORIGIN
    for each in list(NodePath.get_ancestors(node))[::-1][NodePath.get_num_nodes(root) :]:
        local = each.get_transform()
        rotation = as_rotation(local.get_quat(), "rotation")
        frame = frame.child(Vector3.zero, rotation, Vector3(*local.get_scale()))
    return Pose(Vector3(*NodePath.get_pos(node, root)), frame.rotation)
