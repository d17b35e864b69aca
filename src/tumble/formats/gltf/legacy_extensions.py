"""Converts a node's physics from any draft of the extensions to the current layout."""

from typing import NamedTuple

from tumble.formats.gltf import schema_physics as schema
from tumble.formats.gltf.schema import NodeExtensions


class PhysicsParts(NamedTuple):
    """A node's physics. The places are for messages."""

    is_omi: bool
    place: str
    motion: schema.Motion | None
    motion_place: str
    collider: schema.Volume | None
    trigger: schema.Volume | None
    joint: schema.Joint | None
    joint_place: str
    early_shape: schema.NodeShape | None = None
    early_shape_place: str = ""


def node_parts(extensions: NodeExtensions, index: int) -> PhysicsParts | None:
    """Returns None if the node has no physics. If it has both extensions, Khronos's wins."""
    base = f"nodes[{index}].extensions"
    if khr := extensions.khr or extensions.early_khr:
        place = f"{base}.{'KHR_physics_rigid_bodies' if extensions.khr else 'KHR_rigid_bodies'}"
        return _current(khr, place, is_omi=False)
    early_shape = extensions.omi_shape or extensions.omi_collider
    if not (extensions.omi or extensions.omi_joint or early_shape):
        return None
    omi, place = extensions.omi or schema.NodePhysics(), f"{base}.OMI_physics_body"
    early_name = "OMI_physics_shape" if extensions.omi_shape else "OMI_collider"
    parts = _current(omi, place, is_omi=True)._replace(
        early_shape=early_shape,
        early_shape_place=f"{base}.{early_name}",
    )
    if omi.motion is None and omi.type is not None:
        parts = parts._replace(motion=omi, motion_place=place)
    if parts.motion and parts.motion.type == "trigger":
        parts = parts._replace(motion=None, trigger=parts.trigger or schema.Volume())
    if extensions.omi_joint:
        parts = parts._replace(joint=extensions.omi_joint, joint_place=f"{base}.OMI_physics_joint")
    return parts


def _current(physics: schema.NodePhysics, place: str, *, is_omi: bool) -> PhysicsParts:
    return PhysicsParts(
        is_omi,
        place,
        physics.motion,
        f"{place}.motion",
        physics.collider,
        physics.trigger,
        physics.joint,
        f"{place}.joint",
    )
