"""One node, and the thing of the physics that it goes with."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from panda3d.core import NodePath

from tumble.adapters._scene_graph import axes, leaders
from tumble.adapters._scene_graph.axes import IDENTITY, Pose
from tumble.adapters._scene_graph.leaders import Leader
from tumble.physics import Rigidbody, Vector3
from tumble.scene import GameObject
from tumble.scene.frame import matrix_rotation
from tumble.scene.values import as_rotation


@dataclass(eq=False, slots=True)
class Parent:
    """The parent of some linked nodes. Its transforms are in the root's space."""

    node: Any
    seen: Any  # When the game's edits were last read.
    written: Any  # When its children were last placed.
    children: dict[Link, None] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Link:
    node: Any
    leader: Leader
    local: Pose = IDENTITY  # The node's, in the leader's frame.
    rotates: bool = True  # If not, the node keeps its rotation, and `local` is in the world's axes.
    follows: bool = True  # If not, only the node leads, and the link costs no Python in a frame.
    owned: Any = None  # The body or collider that was made from the node, and goes with it.
    carrier: Link | None = None  # For a collider that was added to an ancestor's body.

    key: int = 0  # The node's, which a path no longer tells once it is empty.
    parent: Parent = None  # type: ignore[assignment]
    # Whether its own transform has always been the world's. Only then does a write of the position
    # and the rotation leave its size alone.
    is_plain: bool = True
    stretch: Any = None  # The node's matrix in the world, less its pose: scale, mirror and shear.
    written: Pose | None = None  # Where a link that is not in the table of bodies was last put.
    row: int = -1  # In that table.
    is_hidden: bool = False  # By the adapter, because its leader is not there.

    @property
    def is_simple(self) -> bool:
        """Whether the node has just its body's pose."""
        return isinstance(self.leader, Rigidbody) and self.rotates and self.local == IDENTITY

    @property
    def is_steered(self) -> bool:
        """Whether its leader is a kinematic body, which travels to where the node is put."""
        body = self.leader
        is_body = isinstance(body, Rigidbody) and not body.is_removed
        return is_body and body.is_kinematic and not body._character  # type: ignore[union-attr]

    @property
    def goes_with_parent(self) -> bool:
        """Whether the leader moves when the node's parent does. A dynamic body stays."""
        is_own = self.owned is not None and self.carrier is None
        return is_own and (not self.follows or self.is_steered)

    def shown_pose(self) -> Pose:
        """Where the leader would have the node."""
        pose = leaders.shown_pose(self.leader)
        return pose.then(self.local) if self.rotates else Pose(pose.position + self.local.position)

    def leader_pose(self, pose: Pose) -> Pose:
        """The inverse of `shown_pose`."""
        if self.rotates:
            return pose.then(self.local.inverse)
        return Pose(pose.position - self.local.position)

    def node_pose(self, transform: Any) -> Pose:
        """From a transform that the node has or had in the world."""
        position = Vector3(*transform.get_pos())
        if self.is_plain:
            return Pose(position, as_rotation(transform.get_quat(), "rotation"))
        inverse_stretch = np.linalg.pinv(axes.linear_part(self.stretch))
        turn = axes.linear_part(transform.get_mat()) @ inverse_stretch
        if np.linalg.det(turn) <= 0:  # It has just been mirrored, which is no rotation.
            return Pose(position, self.shown_pose().rotation)
        return Pose(position, matrix_rotation(turn))

    def note_stretch(self, transform: Any, pose: Pose) -> None:
        self.stretch = transform.get_mat() * axes.to_matrix(pose.inverse)
        self.stretch.set_row(3, (0, 0, 0))

    def place(self, pose: Pose, root: Any) -> None:
        if not self.rotates:
            NodePath.set_pos(self.node, root, *pose.position)
        elif self.is_plain:
            NodePath.set_pos_quat(self.node, tuple(pose.position), axes.to_quat(pose.rotation))
        else:  # Under a stretched parent, only a shear keeps it rigid as it turns.
            NodePath.set_mat(self.node, root, self.stretch * axes.to_matrix(pose))

    @property
    def is_enabled(self) -> bool:
        """Whether what was made from the node takes part in the physics."""
        if (owner := self.owned_object) is not None:
            return owner.active
        is_body = isinstance(self.owned, Rigidbody)
        return bool(self.owned._enabled if is_body else self.owned.enabled)

    def set_enabled(self, is_enabled: bool) -> None:
        """Takes what was made from the node out of the physics, or puts it back."""
        if self.owned is None or self.owned.is_removed:
            return
        if (owner := self.owned_object) is not None:
            owner.active = is_enabled
        elif isinstance(self.owned, Rigidbody):
            self.owned._enabled = is_enabled
        else:
            self.owned.enabled = is_enabled

    @property
    def owned_object(self) -> GameObject | None:
        """In a scene, the object that was made for `owned`."""
        return None if self.owned is None else self.owned._game_object
