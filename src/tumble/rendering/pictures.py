"""Pictures of a world or a scene, made without a display."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering import motion
from tumble.rendering.camera import RenderCamera
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import NO_LINES, RenderFrame, is_filled
from tumble.rendering.framing import ViewBounds, body_bounds, view_bounds
from tumble.rendering.motion import ARROW_COLORS, BODY, Arrow, Bodies
from tumble.rendering.occlusion import SeeThrough
from tumble.rendering.palette import Colors
from tumble.rendering.software import Annotations, Pixels, SoftwareRenderer
from tumble.rendering.trails import Sample, Trails
from tumble.scene import Scene
from tumble.scene.colors import Color, checked_color, rgba
from tumble.scene.values import as_vector

SIZE = (640, 360)
LARGEST_SIDE = 4096  # Pixels.

# Arrows grow with the view that is widened for them. Each round leaves at most 0.6 of what is still
# out of view, and the last of that is well within the margin.
_ARROW_ROUNDS = 6
_MAX_ARROWS = 100_000  # Of a longer or larger run, only some instants are looked at.
_FOLLOWING_LAG = 0.2  # s before and after, over which a followed body's path is averaged.
_LEAST_SQUARES = 0.08  # The share of a picture that must be chequered to give its scale.


def render(
    subject: Scene | AnyWorld | RenderFrame,
    size: tuple[int, int] = SIZE,
    *,
    target: ArrayLike | None = None,
    eye: ArrayLike | None = None,
    span: float | None = None,
    camera: RenderCamera | None = None,
    arrows: Arrow | Iterable[Arrow] = (),
    joints: bool = True,
    background: Color | None = None,
    colors: Colors | None = None,
) -> Pixels:
    """Returns a picture as RGB bytes, shaped (height, width, 3). It needs no display and no extra.

    The camera looks at `target`. It stands at `eye`, or where it sees `span` of the world from top
    to bottom. By default it is `scene.camera` if that is used, and else it takes in all that can
    move. `arrows` may hold "velocity" and "force". `colors` gives colours to bodies and the like.
    """
    options = PictureOptions(size, target, eye, span, camera, arrows, joints, background)
    if isinstance(subject, RenderFrame):
        if options.arrows:
            raise ValueError("a frame holds no velocities or forces, so it can have no arrows")
        if colors is not None:
            raise ValueError("a frame has its colours already; give colors to its FrameExtractor")
        moment = Instant(0.0, (subject,), np.empty(0, BODY), None)
    else:
        extractor = FrameExtractor(subject, hulls=False, assets=False, colors=colors)
        moment = capture(subject, extractor, options, 0.0)
    return next(Shot([moment], options).pictures())


class PictureOptions:
    """The checked arguments of `render` and `film`."""

    def __init__(
        self,
        size: tuple[int, int],
        target: ArrayLike | None,
        eye: ArrayLike | None,
        span: float | None,
        camera: RenderCamera | None,
        arrows: Arrow | Iterable[Arrow],
        joints: bool,
        background: Color | None,
        trails: bool | float = False,
        follow: int | None = None,
    ) -> None:
        if not isinstance(size, tuple | list | np.ndarray) or len(size) != 2:
            raise TypeError(f"size must be (width, height), got {size!r}")
        width, height = (_core.check_whole(side, "size", 1, LARGEST_SIDE) for side in size)
        self.size = width, height
        self.target = None if target is None else np.array(as_vector(target, "target"))
        self.eye = None if eye is None else np.array(_core.check_point(eye, "eye", 3))
        self.span = None if span is None else _core.check_size(span, "span")
        if eye is not None and span is not None:
            raise ValueError("give eye or span, not both")
        if eye is not None and np.array_equal(self.eye, self.target):  # type: ignore[arg-type]
            raise ValueError("eye must differ from target")
        if target is not None and follow is not None:
            raise ValueError("give target or follow, not both")
        is_aimed = any(value is not None for value in (target, eye, span, follow))
        if not isinstance(camera, RenderCamera | None):
            raise TypeError(f"camera must be a RenderCamera or None, got {camera!r}")
        if camera and is_aimed:
            raise ValueError("a camera takes the place of target, eye, span and follow")
        self.camera = camera and camera.resized(self.size)
        self.uses_scene_camera = not (camera or is_aimed)
        is_one = isinstance(arrows, str) or not isinstance(arrows, Iterable)
        kinds = [arrows] if is_one else list(arrows)
        if any(kind not in list(ARROW_COLORS) for kind in kinds):
            raise ValueError(f"arrows must be 'velocity', 'force' or both, got {arrows!r}")
        self.arrows = [kind for kind in ARROW_COLORS if kind in kinds]
        self.joints = _core.check_flag(joints, "joints")
        self.background = None if background is None else rgba(checked_color(background))
        self.trails = math.inf if trails is True else _core.check_limit(trails or 0, "trails")
        self.follow = follow  # One of `body_keys`.

    @property
    def needs_bodies(self) -> bool:
        return bool(self.arrows or self.trails or self.follow)

    def check_dimensions(self, dimensions: int, is_empty: bool) -> None:
        if self.eye is not None and dimensions == 2:
            raise ValueError("a 2D view has no eye; give span")
        if self.camera and self.camera.is_2d and dimensions == 3 and not is_empty:
            raise ValueError("a 2D camera cannot show a 3D world")


class Instant(NamedTuple):
    """All that is kept of one time in a run."""

    time: float  # s since the run began. It rises even where the world was rewound.
    frames: tuple[RenderFrame, ...]  # One for each of a scene's worlds.
    bodies: Bodies  # Of all those worlds, if the options need them.
    camera: RenderCamera | None  # The scene's own.


def capture(
    subject: Scene | AnyWorld, extractor: FrameExtractor, options: PictureOptions, time: float
) -> Instant:
    camera, bodies = None, np.empty(0, BODY)
    if isinstance(subject, Scene) and options.uses_scene_camera:
        camera = RenderCamera.of_scene(subject, options.size)
    if options.needs_bodies:
        bodies = measure_all(subject)
    return Instant(time, extractor.extract_all(), bodies, camera)


def measure_all(subject: Scene | AnyWorld) -> Bodies:
    worlds = subject._worlds if isinstance(subject, Scene) else [subject]
    return np.concatenate([motion.measure_bodies(world) for world in worlds])


class Shot:
    """A run with its cameras and its arrows' scales, which depend on the whole of it."""

    def __init__(
        self, instants: Sequence[Instant], options: PictureOptions, steps: Sequence[Sample] = ()
    ) -> None:
        self._instants, self._options, self._steps = instants, options, steps
        self._frames = [frame for instant in instants for frame in instant.frames]
        filled = list(filter(is_filled, self._frames))
        main = max(filled or self._frames[:1], key=lambda frame: frame.dimensions)
        options.check_dimensions(main.dimensions, not filled)
        self.units_per_metre = main.units_per_metre
        self._see_through: SeeThrough | None = None
        given = [options.camera or instant.camera for instant in instants]
        if options.follow is not None:
            self._aim(self._following(options.follow))
        elif all(given):
            self._aim(list(filter(None, given)))
        else:
            self._frame_run(given)
        self.renderer = SoftwareRenderer(options.background, options.joints)

    def shows_squares(self, number: int) -> bool:
        """Whether that instant has paper, or enough chequered ground that nothing hides."""
        camera, frames = self.cameras[number], self._shown(self._instants[number].frames)
        if camera.is_2d:
            return True
        usual, swapped = (self.renderer.draw(frames, camera, shift=shift) for shift in (0, 1))
        return bool((usual != swapped).any(axis=2).mean() >= _LEAST_SQUARES)

    def pictures(self, numbers: Iterable[int] | None = None) -> Iterator[Pixels]:
        """Those of all instants, or of some, in order of time."""
        wanted = set(range(len(self._instants)) if numbers is None else numbers)
        trails, lines = Trails(self._options.trails, self._steps), NO_LINES
        for number, (time, frames, bodies, _) in enumerate(self._instants):
            camera = self.cameras[number]
            if self._options.trails:
                lines = trails.advance(time, frames, bodies, camera)
            if number in wanted:
                units = self.arrow_units.items()
                arrows = [motion.arrows(kind, bodies, unit, camera) for kind, unit in units]
                yield self.renderer.draw(self._shown(frames), camera, Annotations(lines, arrows))

    def _shown(self, frames: Sequence[RenderFrame]) -> Sequence[RenderFrame]:
        return tuple(map(self._see_through.applied, frames)) if self._see_through else frames

    def _aim(self, cameras: list[RenderCamera]) -> None:
        self.cameras = cameras
        run, duration = [instant.bodies for instant in self._instants], self._instants[-1].time
        self.arrow_units = {
            kind: motion.arrow_unit(kind, run, cameras, duration) for kind in self._options.arrows
        }

    def _frame_run(self, given: list[RenderCamera | None]) -> None:
        """One still camera for the instants that have none."""
        options, bounds = self._options, view_bounds(self._frames, leaves_room=False)
        fitted = self._fitted(bounds, options.target)
        self._aim([camera or fitted for camera in given])
        if options.arrows and options.eye is None and options.span is None:
            fitted = self._holding_arrows(bounds, fitted)
            self.cameras = [camera or fitted for camera in given]
        if options.eye is None and not any(given):
            self._see_through = SeeThrough(self._frames, fitted)

    def _holding_arrows(self, bounds: ViewBounds, camera: RenderCamera) -> RenderCamera:
        every = max(sum(len(i.bodies) for i in self._instants) // _MAX_ARROWS, 1)
        instants = (*self._instants[::every], self._instants[-1])
        bodies = np.concatenate([instant.bodies for instant in instants])
        bodies = bodies[bounds.holds(bodies["centre"])]
        for _ in range(_ARROW_ROUNDS):
            units = self.arrow_units.items()
            tips = [motion.arrows(kind, bodies, unit, camera)[0][:, 1] for kind, unit in units]
            camera = self._fitted(bounds.including(np.vstack(tips)), self._options.target)
        return camera

    def _fitted(self, bounds: ViewBounds, target: Floats | None) -> RenderCamera:
        options = self._options
        return RenderCamera._fitted(bounds, options.size, target, options.eye, options.span)

    def _following(self, key: int) -> list[RenderCamera]:
        """It waits where the body will appear, and stays where that was last seen."""
        times = np.array([instant.time for instant in self._instants])
        found = [i.bodies["centre"][i.bodies["id"] == key] for i in self._instants]
        seen = np.flatnonzero(list(map(len, found)))
        if not len(seen):
            raise ValueError("the body to follow is in no frame of the run")
        path = np.stack([np.interp(times, times[seen], x) for x in np.concatenate(found).T], -1)
        first = self._fitted(body_bounds(self._instants[seen[0]].frames, key, path), path[0])
        return [first.moved(point - path[0]) for point in _smoothed(path, times)]


def _smoothed(path: Floats, times: Floats) -> Floats:
    """A moving average, which leaves the ends and any steady motion as they are."""
    count = int(np.searchsorted(times, times[0] + _FOLLOWING_LAG)) - 1
    padded = np.pad(path, ((count, count), (0, 0)), "reflect", reflect_type="odd")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * count + 1, axis=0)
    return np.asarray(windows.mean(axis=-1))
