"""Makes render frames of a world or a scene."""

from __future__ import annotations

import functools
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble import _core
from tumble.physics import Mesh
from tumble.physics.arrays import read_only
from tumble.physics.shapes import AnyShape, solid_hull
from tumble.physics.world import AnyWorld, WorldBase
from tumble.rendering.frame import (
    COLOR_CLASSES,
    NO_LINES,
    NO_PARTICLES,
    NO_SEGMENTS,
    NO_WHEELS,
    Y_UP,
    ColliderState,
    DebugLines,
    Particles,
    RenderCollider,
    RenderFrame,
    following,
)
from tumble.rendering.lines import paths, to_3d
from tumble.rendering.palette import Colors, by_body, checked_colors, color_of, is_shown, parsed
from tumble.rendering.soft_extractor import extract_soft_body
from tumble.rendering.soft_shapes import RenderSoftBody
from tumble.rendering.springs import with_coils
from tumble.rendering.wheels import wheels_of
from tumble.scene import Scene
from tumble.scene.shown_world import is_y_down, main_world, metre

_SHORTEST_JOINT = 1e-3  # m. Shorter parts of a joint's path are left out.
_SPAN = np.array([False, True, True, True, False])  # The parts of that path between the anchors.


class FrameExtractor:
    """Makes frames of a world or a scene, without changing it. Keep one for a whole run.

    With `interpolate`, bodies are where their `render_position` and `render_rotation` say, and
    otherwise where the last step left them. With `hulls`, a convex mesh on a dynamic body is the
    hull that collides. Without `assets`, an object's model or sprite does not hide its
    colliders, for a renderer that cannot draw those. `colors` maps bodies and colliders to colours,
    and is read when each is first seen. No other thread may be editing the subject.
    """

    def __init__(
        self,
        subject: Scene | AnyWorld,
        *,
        interpolate: bool = True,
        hulls: bool = True,
        assets: bool = True,
        colors: Colors | None = None,
    ) -> None:
        if not isinstance(subject, Scene | WorldBase):
            raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
        self._scene = subject if isinstance(subject, Scene) else None
        self._subject = subject
        self._interpolate = _core.check_flag(interpolate, "interpolate")
        self._hulls = _core.check_flag(hulls, "hulls")
        self._assets = _core.check_flag(assets, "assets")
        self._colors = checked_colors(colors)
        self._extractors: dict[int, _WorldExtractor] = {}  # By dimensions.
        self._last: RenderFrame | None = None  # What `extract` last returned.

    def extract(self, *, islands: bool = False) -> RenderFrame:
        """The frame of now. Of a scene, that of its 3D world, or if that is empty of its 2D one."""
        frame = self._frame_of(main_world(self._worlds), islands, has_lines=True)
        if self._last and self._last.dimensions != frame.dimensions:
            frame = following(self._last, frame)
        self._last = frame
        return frame

    def extract_all(self, *, islands: bool = False) -> tuple[RenderFrame, ...]:
        """A frame for each world of a scene that mixes 3D and 2D, the 3D one first."""
        main = main_world(self._worlds)
        return tuple(self._frame_of(world, islands, world is main) for world in self._worlds)

    @property
    def _worlds(self) -> list[AnyWorld]:
        return self._subject._worlds if isinstance(self._subject, Scene) else [self._subject]

    def _frame_of(self, world: AnyWorld, islands: bool, has_lines: bool) -> RenderFrame:
        if world._dimensions not in self._extractors:
            self._extractors[world._dimensions] = _WorldExtractor(
                world, self._interpolate, self._hulls, self._assets, self._colors
            )
        lines = _debug_lines(self._scene) if self._scene and has_lines else NO_LINES
        return self._extractors[world._dimensions].extract(lines, islands)


class _WorldExtractor:
    """Spends Python's time only on the colliders that are new or have changed their look."""

    def __init__(
        self, world: AnyWorld, interpolate: bool, hulls: bool, assets: bool, colors: Colors
    ) -> None:
        self._world, self._interpolate, self._hulls = world, interpolate, hulls
        self._assets, self._given_colors = assets, colors
        self._owners: set[int] = set()  # The ids of the bodies that have an enabled collider.
        self._digest = 0
        self._colliders: tuple[RenderCollider, ...] = ()
        self._scene: Scene | None = None  # Known once a collider of one of its objects is seen.
        self._triggers: list[object] = []
        # What the colours were found for: the digest, the states, the triggers' effectors, and the
        # scene's revision.
        self._seen: tuple[int, bytes, list[object], int] = 0, b"", [], -1
        # These have a row for each collider.
        self._digests = np.empty(0, np.uint64)
        # Its record, itself, and its given shape, which must live as a digest holds its address.
        self._known: NDArray[np.object_] = np.empty((0, 3), object)
        self._color_classes = np.empty(0, np.uint8)
        self._colors = np.empty((0, 4), np.uint8)
        self._visible = np.empty(0, bool)
        self._soft: dict[int, RenderSoftBody] = {}  # Those of the last frame, by id.

    def extract(self, lines: DebugLines, islands: bool) -> RenderFrame:
        world = self._world
        poses, states, digest, keys = _core.inspect_colliders(
            world, self._digest, self._interpolate
        )
        created, destroyed = ((), ()) if keys is None else self._update_colliders(keys)
        self._digest = digest
        self._update_colors(states)
        joints, ropes = _joints(world, self._interpolate)
        return RenderFrame(
            time=world.time,
            dimensions=world._dimensions,
            units_per_metre=metre(world),
            is_y_down=is_y_down(world),
            colliders=self._colliders,
            poses=poses,
            states=states,
            colors=self._colors,
            visible=self._visible,
            joints=joints,
            ropes=ropes,
            wheels=wheels_of(world, self._interpolate, self._assets) if world._kits else NO_WHEELS,
            lines=lines,
            created=created,
            destroyed=destroyed,
            islands=_core.inspect_islands(world) if islands else None,
            particles=self._particles(),
            up=up_of(world),
            soft_bodies=self._soft_bodies(),
        )

    def _soft_bodies(self) -> tuple[RenderSoftBody, ...]:
        self._soft = {
            key: extract_soft_body(body, self._soft.get(key), self._interpolate, self._given_colors)
            for key, body in self._world._soft_bodies.items()
            if body.enabled
        }
        return tuple(self._soft.values())

    def _particles(self) -> Particles:
        table = self._world._bodies
        if len(table) == len(self._owners):
            return NO_PARTICLES
        bodies = [
            body
            for body in map(table.__getitem__, sorted(table.keys() - self._owners))
            if body._enabled and not body.colliders and is_shown(body.game_object, self._assets)
        ]
        if not bodies:
            return NO_PARTICLES
        given = by_body(self._given_colors)
        places = [tuple(b.render_position if self._interpolate else b.position) for b in bodies]
        return Particles(
            np.array([body.id for body in bodies], np.int64),
            to_3d(places).astype(np.float32),
            np.array([color_of(body, given) for body in bodies], np.uint8),
        )

    def _update_colliders(self, keys: NDArray[np.uint64]) -> tuple[Any, Any]:
        """Returns the colliders that were created, and those that were destroyed."""
        digests = keys[:, 0].copy()
        _, kept, old_rows = np.intersect1d(digests, self._digests, True, return_indices=True)

        def carried(column: NDArray[Any], blank: object) -> NDArray[Any]:
            rows = np.full((len(keys), *column.shape[1:]), blank, column.dtype)
            rows[kept] = column[old_rows]
            return rows

        known, new_rows = carried(self._known, None), np.delete(np.arange(len(keys)), kept)
        for row in new_rows:
            _, key, body_id, layer, is_hull = keys[row].tolist()
            collider = self._world._colliders[key]
            shape = _hull(collider._shape) if is_hull and self._hulls else collider._shape
            known[row, 0] = RenderCollider(key, body_id, collider.name, shape, layer)
            known[row, 1] = collider
            known[row, 2] = collider._shape
            if collider.game_object is not None:
                self._scene = collider.game_object.scene
        destroyed = tuple(np.delete(self._known[:, 0], old_rows).tolist())
        self._color_classes = carried(self._color_classes, 255)  # No class, so it gets a colour.
        self._colors = read_only(carried(self._colors, 0))
        self._visible = read_only(carried(self._visible, True))
        self._digests, self._known = digests, known
        self._owners = set(keys[:, 2].tolist()) - {0}
        self._colliders = tuple(known[:, 0].tolist())
        return tuple(known[new_rows, 0].tolist()), destroyed

    def _update_colors(self, states: NDArray[np.uint8]) -> None:
        effectors = list(map(attrgetter("_effector"), self._triggers))
        revision = self._scene._appearance_revision if self._scene else -1
        # Most frames end here. Bytes compare far faster than arrays do.
        if self._seen == (seen := (self._digest, states.tobytes(), effectors, revision)):
            return
        classes, is_trigger = COLOR_CLASSES[states], states == ColliderState.TRIGGER
        is_stale = classes != self._color_classes
        if effectors != self._seen[2]:
            is_stale |= is_trigger
        if revision != self._seen[3]:
            is_stale[:] = True
        self._color_classes, self._triggers = classes, self._known[is_trigger, 1].tolist()
        self._seen = *seen[:2], list(map(attrgetter("_effector"), self._triggers)), revision
        if not is_stale.any():
            return
        colliders = self._known[is_stale, 1].tolist()
        colors, visible = self._colors.copy(), self._visible.copy()
        given = by_body(self._given_colors)
        colors[is_stale] = [color_of(c, given) for c in colliders]
        visible[is_stale] = [is_shown(c.game_object, self._assets) for c in colliders]
        if not np.array_equal(colors, self._colors):
            self._colors = read_only(colors)
        if not np.array_equal(visible, self._visible):
            self._visible = read_only(visible)


def up_of(world: AnyWorld) -> tuple[float, float, float]:
    if world._dimensions == 2:
        return Y_UP
    x, y, z = _core.up_in(world)
    return x, y, z


def _joints(world: AnyWorld, interpolate: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the segments of a frame's `joints` and `ropes`."""
    if not world._joints:
        return NO_SEGMENTS, NO_SEGMENTS
    rows = _core.inspect_joint_paths(world, interpolate)
    segments = paths(rows[:, :18].reshape(-1, 6, 3))
    is_rope = ((rows[:, 18:] > 0) & _SPAN).ravel()
    lengths = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1)
    is_shown = lengths > _SHORTEST_JOINT * metre(world)
    return segments[is_shown & ~is_rope], with_coils(
        segments[is_shown & is_rope], world, interpolate
    )


def _debug_lines(scene: Scene) -> DebugLines:
    if not (lines := scene.draw.lines):
        return NO_LINES
    segments = np.array([(*line.start, *line.end) for line in lines], np.float32)
    colors = np.array([parsed(line.color) for line in lines], np.uint8)
    return DebugLines(segments.reshape(-1, 2, 3), colors)


@functools.lru_cache(256)
def _hull(mesh: Mesh) -> AnyShape:
    return solid_hull(mesh.vertices)
