"""Copies the poses of many bodies to their nodes. This is the adapters' hot loop."""

from collections import deque
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
from panda3d.core import LQuaternionf, LVecBase4f, NodePath, PTA_LVecBase3f, PTA_LVecBase4f

from tumble import _core
from tumble.adapters._scene_graph.axes import Pose
from tumble.adapters._scene_graph.link import Link
from tumble.physics import Quaternion, Vector3, World


class BodyTable:
    """The links whose nodes have just their bodies' poses."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.links: dict[Link, None] = {}
        self._is_stale = True
        self._quats: list[Any] = []
        self._poses = np.empty((0, 7))  # As last read: a position, and x, y, z, w.

    def add(self, link: Link) -> None:
        """Also for a link that is already here, after a change: it is then written again."""
        self.links[link], link.row, self._is_stale = None, -1, True

    def discard(self, link: Link) -> None:
        if link in self.links:
            del self.links[link]
            self._is_stale = True

    def write(self, skipped: Iterable[Link]) -> tuple[bool, list[Link]]:
        """Places the plain nodes whose bodies have moved.

        Returns whether there were any, and the other links whose bodies have. If a body has been
        removed, it raises `RemovedError` and writes nothing.
        """
        if not self.links:
            return False, []
        if self._is_stale:
            self._rebuild()
        poses = np.empty_like(self._poses)
        self._group.read_render_poses(poses)
        is_moved = (poses != self._poses).any(axis=1)
        self._poses = poses
        for row in (link.row for link in skipped if link in self.links):
            is_moved[row], poses[row] = False, np.nan
        if not is_moved.any():
            return False, []
        is_written = is_moved & self._is_plain
        moved = poses[is_written]
        # Each of Panda3D's vectors that is made costs half as much as the write. So the poses go
        # through vectors that look into arrays, and quaternions that are used again.
        count = len(moved)
        self._positions[:count], self._rotations[:count] = moved[:, :3], moved[:, [6, 3, 4, 5]]
        deque(map(LVecBase4f.assign, self._quats[:count], self._rotation_vectors), 0)
        nodes = compress(self._nodes, is_written.tolist())
        deque(map(NodePath.set_pos_quat, nodes, self._position_vectors, self._quats), 0)
        return count > 0, [self._order[row] for row in np.flatnonzero(is_moved & ~is_written)]

    def pose(self, link: Link) -> Pose:
        row = self._poses[link.row].tolist()
        return Pose(Vector3(*row[:3]), Quaternion(*row[3:]))

    def _rebuild(self) -> None:
        self._order = order = list(self.links)
        # A new link's row is −1, where it finds a pose that equals none.
        known = np.vstack([self._poses, np.full(7, np.nan)])
        self._poses = known[np.array([link.row for link in order], int)]
        for row, link in enumerate(order):
            link.row = row
        self._group = _core.Group(self._world, [link.leader for link in order])
        self._nodes = [link.node for link in order]
        self._is_plain = np.array([link.is_plain for link in order], bool)
        self._memory = [kind.empty_array(len(order)) for kind in (PTA_LVecBase3f, PTA_LVecBase4f)]
        self._position_vectors, self._rotation_vectors = (list(each) for each in self._memory)
        self._positions, self._rotations = (np.asarray(memoryview(each)) for each in self._memory)
        self._quats += (LQuaternionf() for _ in range(len(self._quats), len(order)))
        self._is_stale = False
