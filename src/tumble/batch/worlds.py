"""Many copies of one world, stepped in one call."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.batch import sensors
from tumble.batch.articulations import BatchArticulation
from tumble.batch.bodies import BatchBodies, BatchColliders, material_row
from tumble.batch.ignored_callbacks import warn_of_ignored_callbacks
from tumble.batch.joints import BatchJoints
from tumble.batch.kits import BatchCharacters, BatchVehicles
from tumble.batch.rows import Flags, Range, Rows, checked, chosen_by
from tumble.batch.soft_bodies import BatchSoftBody
from tumble.kits import Vehicle
from tumble.kits.character.controller import AnyController, ControllerBase
from tumble.physics import arrays
from tumble.physics.arrays import Floats, read_only
from tumble.physics.articulations.articulation import Articulation
from tumble.physics.articulations.tree import Mount
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import AnyCollider, ColliderBase
from tumble.physics.hits import Hits
from tumble.physics.joints.base import AnyJoint, Joint
from tumble.physics.queries import Filter
from tumble.physics.snapshot import Snapshot
from tumble.physics.soft.body import SoftBody
from tumble.physics.warning import warn
from tumble.physics.world import AnyWorld, WorldBase

_MAX_WORLDS = 1_000_000
_DISTANCE = Range(0, inf, "zero or more")
_NOUNS: dict[type, str] = {
    BodyBase: "bodies",
    ColliderBase: "colliders",
    Joint: "joints",
    ControllerBase: "characters",
    Vehicle: "vehicles",
    SoftBody: "soft bodies",
}


@dataclass(frozen=True, eq=False)
class Contacts:
    """The contacts on each object in each world. Its vectors are zero if it touches nothing."""

    touching: Flags
    impulse: Floats  # N·s over the last step, friction included.
    point: Floats  # The mean of the contact points.
    normal: Floats  # The mean of their normals, normalized.


class WorldBatch:
    """`count` copies of a world in its current state. They share its geometry and nothing else.

    Use the original world's objects to refer to their copies. Arrays are shaped (worlds, n, ...),
    and a `mask` is either a boolean for each world or a list of indices.
    """

    def __init__(self, world: AnyWorld, count: int, *, threads: int | None = None) -> None:
        if not isinstance(world, WorldBase):
            raise TypeError(f"world must be a World or a World2D, got {world!r}")
        self._count = _core.check_whole(count, "count", 1, _MAX_WORLDS)
        warn_of_ignored_callbacks(world)
        self._world, self._dimensions = world, world._dimensions
        self._origin: AnyWorld = world.copy()
        self._native = _core.Batch(self._origin, self._count)
        # The world that each copy was last reset to, which supplies its `user_data`.
        self._sources = np.full(self._count, self._origin, object)
        self._step_lengths = np.full(self._count, world.fixed_delta_time)
        self._shared_step_length: float | None = world.fixed_delta_time  # None if they differ.
        self._warned: set[int] = set()  # The bodies that have ever run away.
        self.threads = threads

    def __len__(self) -> int:
        return self._count

    @property
    def threads(self) -> int:
        """The most threads that a call uses; set None for the default. Results are the same."""
        return self._native.threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._native.threads = threads

    @property
    def fixed_delta_time(self) -> float:
        """That of the first world. Each world steps by its own."""
        return float(self._step_lengths[0])

    @property
    def times(self) -> Floats:
        """Each world's `time`."""
        return read_only(self._world_rows()[:, 0])

    @property
    def has_runaway(self) -> Flags:
        """Whether each world has had to stop a runaway body since its last reset."""
        return read_only(self._runaways())

    def _runaways(self) -> Flags:
        return self._world_rows()[:, 1] > 0 if self._warned else np.zeros(self._count, bool)

    def _world_rows(self) -> Floats:
        out = np.empty((self._count, 2))
        self._native.read_worlds(out)
        return out

    def step(self, dt: float | None = None, *, mask: ArrayLike | None = None) -> None:
        """Takes one step in every world, or in those of `mask`, and clears their forces."""
        chosen = None if mask is None else chosen_by(mask, self._count)
        length = self._shared_step_length if dt is None else dt
        if length is None:
            indices = np.arange(self._count) if chosen is None else chosen
            lengths = self._step_lengths[indices]
            for own in np.unique(lengths):
                self.step(float(own), mask=indices[lengths == own])
            return
        for index, key in self._native.step(chosen, length):
            if key not in self._warned:
                self._warned.add(key)
                body = self._origin._living(key)
                limit = "1e7 m/s" if isinstance(body, SoftBody) else "1e9 m/s or rad/s, or 1e12 m"
                warn(
                    f"{body.name} of world {index} passed {limit}, so it was stopped where it "
                    "last was. Check the forces on it against its mass. batch.has_runaway tells "
                    "of every such world."
                )

    def reset(
        self, mask: ArrayLike | None = None, *, to: AnyWorld | Snapshot | None = None
    ) -> None:
        """Returns every world, or those of `mask`, to the batch's initial state.

        With `to` they become copies of that world or snapshot, which must have the same objects:
        the original world at another time, or one from `batch.world`. Masses and materials that
        were set through the batch are kept.
        """
        chosen = None if mask is None else chosen_by(mask, self._count)
        if not isinstance(to, WorldBase | Snapshot | None):
            raise TypeError(f"to must be a world or a Snapshot, got {to!r}")
        source = None if to is None else to.to_world() if isinstance(to, Snapshot) else to.copy()
        self._native.reset(chosen, source)
        rows, source = slice(None) if chosen is None else chosen, source or self._origin
        self._sources[rows] = source
        if source.fixed_delta_time != self._shared_step_length:
            self._step_lengths[rows] = source.fixed_delta_time
            is_shared = self._step_lengths.min() == self._step_lengths.max()
            self._shared_step_length = self.fixed_delta_time if is_shared else None

    def world(self, index: int) -> Any:
        """Returns an ordinary world that is a copy of one in the batch, to draw, save or debug.

        Its objects have the same ids, names and order as those of the original world.
        """
        if not -self._count <= operator.index(index) < self._count:
            raise IndexError(f"index must be one of {self._count} worlds, got {index}")
        index %= self._count
        world: AnyWorld = self._sources[index].copy()
        self._native.export(index, world)
        colliders_view = BatchColliders(self, list(world._colliders)).where(index)
        for collider, material in zip(world.colliders, colliders_view.materials[0], strict=True):
            if material_row(material) != material_row(collider._material):
                collider._material = material
        return world

    def group(self, bodies: Iterable[AnyBody] | AnyBody) -> BatchBodies:
        """Returns a view of these bodies' state, forces and masses in every world."""
        return BatchBodies(self, self._ids(bodies, "bodies", BodyBase))

    def colliders(self, colliders: Iterable[AnyCollider] | AnyCollider) -> BatchColliders:
        """Returns a view of these colliders' materials in every world."""
        return BatchColliders(self, self._ids(colliders, "colliders", ColliderBase))

    def joints(self, joints: Iterable[AnyJoint] | AnyJoint) -> BatchJoints:
        """Returns a view of these joints' angles, speeds, targets and torques in every world."""
        return BatchJoints(self, self._checked_objects(joints, "joints", Joint))

    def articulation(self, articulation: Articulation) -> BatchArticulation:
        """Returns a view of this articulation's joint space in every world."""
        if not isinstance(articulation, Articulation):
            raise TypeError(f"articulation must be an Articulation, got {articulation!r}")
        keys = self._ids(articulation.joints, "the articulation's joints", Joint)
        return BatchArticulation(self, keys)

    def characters(self, characters: Iterable[AnyController] | AnyController) -> BatchCharacters:
        """Returns a view of these characters in every world."""
        return BatchCharacters(self, self._ids(characters, "characters", ControllerBase))

    def vehicles(self, vehicles: Iterable[Vehicle] | Vehicle) -> BatchVehicles:
        """Returns a view of these vehicles in every world."""
        chosen = self._checked_objects(vehicles, "vehicles", Vehicle)
        if self._world._dimensions == 2:
            raise TypeError("vehicles exist only in 3D, and this is a batch of 2D worlds")
        return BatchVehicles(self, chosen)

    def soft_body(self, body: SoftBody) -> BatchSoftBody:
        """Returns a view of this soft body's vertices in every world."""
        if not isinstance(body, SoftBody):
            raise TypeError(f"body must be a soft body, got {body!r}")
        return BatchSoftBody(self, self._ids(body, "body", SoftBody)[0])

    def contacts(self, objects: Any, against: Any = None) -> Contacts:
        """Returns the contacts of these bodies, soft bodies or colliders in the last step.

        With `against`, only contacts with those count. An overlap with a trigger counts if the
        trigger itself is in either list.
        """
        kinds = BodyBase, ColliderBase, SoftBody
        ids = self._ids(objects, "objects", *kinds)
        others = None if against is None else self._ids(against, "against", *kinds)
        n = self._dimensions
        out = np.empty((self._count, len(ids), 1 + 3 * n))
        self._native.contacts(ids, others, out)
        vectors = np.split(read_only(out)[..., 1:], 3, axis=-1)
        return Contacts(read_only(out[..., 0] > 0), *vectors)

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        *,
        relative_to: AnyBody | None = None,
        **which: Unpack[Filter],
    ) -> Hits:
        """Casts n rays in every world: either the same rays in all, or different ones in each.

        With `relative_to`, the rays are in that body's local space. Hits are always in world space.
        """
        n = self._dimensions
        starts, axes = arrays.numbers(origins, "origins"), arrays.numbers(directions, "directions")
        limits = arrays.numbers(max_distance, "max_distance")
        leading_shapes = starts.shape[:-1], axes.shape[:-1], limits.shape
        count = next((leading[-1] for leading in leading_shapes if leading and leading[-1] != 1), 1)
        shape = (self._count if max(map(len, leading_shapes)) > 1 else 1, count)
        starts = checked(starts, "origins", (*shape, n))
        axes = checked(axes, "directions", (*shape, n))
        arrays.require_nonzero_rows(axes.reshape(-1, n), "directions")
        limits = checked(limits, "max_distance", shape, _DISTANCE)
        frame = (
            None if relative_to is None else self._ids([relative_to], "relative_to", BodyBase)[0]
        )
        out = np.empty((self._count, count, 3 + 2 * n))
        rays = np.concatenate([starts, axes, limits[..., None]], -1)
        self._native.raycast(self._world._filter(**which), frame, rays, out)
        ids, pieces = out[..., 0].astype(np.int64), out[..., 1].astype(np.int32)
        columns: list[Any] = [ids >= 0, out[..., 2], *np.split(out[..., 3:], 2, -1), ids, pieces]
        return Hits(*map(read_only, columns))

    def imu(
        self, body: Mount, position: ArrayLike | None = None, rotation: ArrayLike | None = None
    ) -> sensors.Imu:
        """Returns what an inertial measurement unit reads that has this pose on the body.

        In 3D it may also be on an object that is fixed to a body, such as a robot's welded link.
        """
        body, position, rotation = sensors.mounted(self._dimensions, body, position, rotation)
        bodies = BatchBodies(self, self._ids([body], "body", BodyBase))
        return sensors.read_imu(bodies, position, rotation)

    def images(
        self,
        size: tuple[int, int],
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0, 1),
        *,
        relative_to: Mount | None = None,
        field_of_view: float = 60,
        max_distance: float = inf,
        **which: Unpack[Filter],
    ) -> sensors.Images:
        """Returns the depths and colours that a camera of (width, height) sees in every world.

        It looks along its −Z, with its +Y up. With `relative_to`, its pose is on that body,
        or on that object of one. `field_of_view` is in degrees from bottom to top.
        """
        body, position, rotation = sensors.mounted(
            self._dimensions, relative_to, position, rotation
        )
        pose, lens = (position, rotation), (field_of_view, max_distance)
        return sensors.take_images(self, size, *pose, *lens, relative_to=body, **which)

    @cached_property
    def _colors(self) -> Any:
        """The origin is a copy, which has no GameObjects to give colours."""
        return sensors.collider_colors(self._origin, self._world)

    def __getstate__(self) -> dict[str, Any]:
        """Each world goes as an ordinary one, with what the batch knows about it besides."""
        bodies, colliders = list(self._origin._bodies), list(self._origin._colliders)
        overrides = [
            Rows(self, bodies)._read("has_own_mass"),
            Rows(self, colliders)._read("has_own_material"),
        ]
        state = {name: value for name, value in vars(self).items() if name != "_native"}
        return state | {
            "_colors": self._colors,
            "worlds": [self.world(index) for index in range(self._count)],
            "overridden": [
                np.array(bodies + colliders, np.int64)[row] for row in np.hstack(overrides) > 0
            ],
            "stopped": Rows(self, bodies)._read("has_run_away"),
            "stopped_soft_bodies": {
                key: BatchSoftBody(self, key)._read("soft_body_has_run_away")
                for key in self._warned & self._origin._soft_bodies.keys()
            },
            "threads": self.threads,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name[0] == "_"})
        self._sources, self._step_lengths = self._sources.copy(), self._step_lengths.copy()
        self._warned = set(self._warned)  # A shallow copy must not share these three.
        self._native = _core.Batch(self._origin, self._count)
        self.threads = state["threads"]
        for index, world in enumerate(state["worlds"]):
            self._native.reset(np.array([index], np.int64), world)
            self._native.keep_overrides(np.array([index], np.int64), state["overridden"][index])
        Rows(self, list(self._origin._bodies))._write("has_run_away", state["stopped"])
        for key, rows in state.get("stopped_soft_bodies", {}).items():
            BatchSoftBody(self, key)._write("soft_body_has_run_away", rows)

    def _ids(self, objects: Any, name: str, *kinds: type) -> list[int]:
        return [item.id for item in self._checked_objects(objects, name, *kinds)]

    def _checked_objects(self, objects: Any, name: str, *kinds: type) -> list[Any]:
        """Returns the objects as a list, after checking that each is one that the batch copied."""
        found: dict[int, Any] = {}
        for item in objects if isinstance(objects, Iterable) else (objects,):
            if not isinstance(item, kinds):
                wanted = " or ".join(_NOUNS[kind] for kind in kinds)
                raise TypeError(f"{name} must be {wanted}, got {item!r}")
            member: Any = item
            if member._world is not self._world:
                raise ValueError(f"{name} must be of the world that the batch copied: {item!r}")
            if not self._native.has(member.id):
                raise ValueError(f"{item!r} was not in the world when the batch was made")
            if member.id in found:
                raise ValueError(f"{name} has the same one twice: {item!r}")
            found[member.id] = item
        return list(found.values())

    def __repr__(self) -> str:
        return f"<WorldBatch of {self._count} worlds with {len(self._origin._bodies)} bodies each>"
