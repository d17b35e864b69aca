"""Films of a run, made without a display."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble.errors import RemovedError
from tumble.kinematics.files import replacing
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.observers import Observer
from tumble.physics.soft.body import SoftBody
from tumble.physics.warning import warn
from tumble.physics.world import AnyWorld, WorldBase
from tumble.rendering import image_files, motion
from tumble.rendering.camera import RenderCamera
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import RenderFrame, body_keys, soft_vertex_count
from tumble.rendering.legend import with_legend
from tumble.rendering.motion import BODY, Arrow
from tumble.rendering.palette import Colors, Kit, bodies_of
from tumble.rendering.pictures import SIZE, Instant, PictureOptions, Shot, capture, measure_all
from tumble.rendering.software import Pixels
from tumble.rendering.trails import StepLog
from tumble.scene import GameObject, Scene
from tumble.scene.colors import Color
from tumble.scene.shown_world import main_world

FPS = 30.0
MAX_POSES = 50_000_000  # Frames times colliders. They are kept until the end, in 1.5 GB.

_MAX_FPS = 50  # A GIF can play no faster.
_LONGEST_FRAME = 600  # s. A GIF counts hundredths in 16 bits.
_PALETTE_SAMPLES = 6  # Pictures from which a GIF's colours are chosen.

Progress = Callable[[Iterator[Pixels], int], Iterable[Pixels]]


def film(
    subject: Scene | AnyWorld | Iterable[RenderFrame],
    path: str | os.PathLike[str] | None = None,
    *,
    size: tuple[int, int] = SIZE,
    follow: GameObject | AnyBody | SoftBody | Kit | None = None,
    target: ArrayLike | None = None,
    eye: ArrayLike | None = None,
    span: float | None = None,
    camera: RenderCamera | None = None,
    trails: bool | float = False,
    arrows: Arrow | Iterable[Arrow] = (),
    joints: bool = True,
    background: Color | None = None,
    colors: Colors | None = None,
    speed: float = 1,
    fps: float = FPS,
) -> Film:
    """Films the steps of a world or a scene until it is closed, and then writes `path`.

    That is a .gif or .mp4 file, or a .png file of the run's end. The view takes in the whole run,
    or keeps up with `follow`; see `render` for the other ways to aim it. `trails` is True, or how
    many seconds of each body's path to show. `speed` is the seconds of the run in one of the film,
    which has at most `fps` frames. Given a recording's `render_frames()`, it is finished at once.
    """
    options = PictureOptions(
        *(size, target, eye, span, camera, arrows, joints, background),
        trails=trails,
        follow=followed_id(subject, follow),
    )
    made = Film(options, path, speed, fps)
    if isinstance(subject, Scene | WorldBase):
        made._observe(subject, colors)
    elif colors is not None:
        raise ValueError("frames have their colours already, so they take no colors")
    else:
        made._replay(_each_alone(subject))
    return made


class Film:
    """The result of `film`. The end of a `with` closes it, and a notebook plays it inline."""

    def __init__(
        self, options: PictureOptions, path: str | os.PathLike[str] | None, speed: float, fps: float
    ) -> None:
        if not 0 < _core.check_finite(fps, "fps") <= _MAX_FPS:
            raise ValueError(f"fps must be above 0 and at most {_MAX_FPS}, got {fps!r}")
        if _core.check_finite(speed, "speed") <= 0:
            raise ValueError(f"speed must be above 0, got {speed!r}")
        self._options, self._speed = options, speed
        self._path = None if path is None else image_files.checked_output(path, options.size)
        self._interval = speed / fps  # s of the run between frames, at least.
        self._instants: list[Instant] = []
        self._steps = StepLog()
        self._poses = 0
        self._is_full = False
        self._observer: _StepObserver | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """After an error no file is written, but `save` can still write what was filmed."""
        if error is not None:
            self._path = None
        self.close()

    def __len__(self) -> int:
        return len(self._instants)

    def __iter__(self) -> Iterator[Pixels]:
        """Draws each frame, as `render` would."""
        return Shot(self._so_far(), self._options, self._steps.samples).pictures()

    def close(self) -> None:
        """Stops filming, and writes the file if one was named."""
        if self._observer:
            self._observer.stop()
            self._instants, self._observer = self._so_far(), None
        path, self._path = self._path, None
        if path:
            self.save(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes what has been filmed as a .gif or .mp4 file, or its last frame as a .png file."""
        self._save(path, lambda pictures, count: pictures)

    def _repr_html_(self) -> str:
        file = io.BytesIO()
        self._write(file, Path("notebook.gif"), lambda pictures, count: pictures)
        return f'<img src="data:image/gif;base64,{base64.b64encode(file.getvalue()).decode()}">'

    def __repr__(self) -> str:
        return f"<Film of {len(self):,} frames>"

    def _observe(self, subject: Scene | AnyWorld, colors: Colors | None = None) -> None:
        world = main_world(subject._worlds) if isinstance(subject, Scene) else subject
        self._options.check_dimensions(
            world._dimensions, not (world._colliders or world._soft_bodies)
        )
        self._observer = _StepObserver(self, subject, colors)

    def _replay(self, run: Iterable[Sequence[RenderFrame]]) -> None:
        """Takes a finished run, with each world's frame for each time, and closes the film."""
        if "force" in self._options.arrows:
            raise ValueError("a recording holds no forces, so it can have only velocity arrows")
        last, step = None, 0.0
        for frames in run:
            if last and frames[0].time > last.frames[0].time:  # Or else it was rewound.
                step = frames[0].time - last.frames[0].time
            last = Instant(last.time + step if last else 0, tuple(frames), np.empty(0, BODY), None)
            if self._is_step_due():
                self._steps.add(last.time, motion.locate_bodies(frames))
            if self._is_due(last.time):
                self._add(last)
            if self._is_full:
                break
        if last is None:
            raise ValueError("there are no frames to film")
        if last is not self._instants[-1] and not self._is_full:
            self._instants.append(last)
        self._steps.estimate_velocities()
        if self._options.needs_bodies:
            times = [instant.time for instant in self._instants]
            tables = motion.estimate_bodies([i.frames for i in self._instants], times)
            pairs = zip(self._instants, tables, strict=True)
            self._instants = [instant._replace(bodies=bodies) for instant, bodies in pairs]
        self.close()

    def _is_due(self, time: float) -> bool:
        since = time - self._instants[-1].time if self._instants else np.inf
        return not self._is_full and since > 0 and since > self._interval * (1 - 1e-6)

    def _is_step_due(self) -> bool:
        """Call once for each step. Trails need those between the frames too."""
        return bool(self._options.trails) and not self._is_full and self._steps.count_step()

    def _add(self, instant: Instant) -> None:
        self._instants.append(instant)
        self._poses += sum(len(f.poses) + len(f.particles.body_ids) for f in instant.frames)
        self._poses += sum(map(soft_vertex_count, instant.frames)) // 2  # Half a pose's bytes.
        limit = image_files.frame_limit(self._path, self._options.size)
        if len(self) >= limit or self._poses > MAX_POSES:
            self._is_full = True
            warn(f"The film ends at {instant.time:g} s, as it can hold only {len(self):,} frames.")

    def _so_far(self) -> list[Instant]:
        """The instants, and the present if that is later than the last of them."""
        observer, instants = self._observer, self._instants
        if observer and not self._is_full and (not instants or observer.time > instants[-1].time):
            return [*instants, observer.capture()]
        return list(instants)

    def _save(self, path: str | os.PathLike[str], progress: Progress) -> None:
        checked = image_files.checked_output(path, self._options.size)
        with replacing(checked) as draft, draft.open("wb") as file:
            self._write(file, checked, progress)

    def _write(self, file: IO[bytes], path: Path, progress: Progress) -> None:
        instants, size = self._so_far(), self._options.size
        if len(instants) > (limit := image_files.frame_limit(path, size)):
            raise ValueError(f"a GIF of this size holds {limit:,} frames, not {len(instants):,}")
        shot, last = Shot(instants, self._options, self._steps.samples), len(instants) - 1
        is_still = path.suffix.lower() == ".png"
        has_squares = any(map(shot.shows_squares, {last} if is_still else {0, last}))

        def pictures(numbers: Iterable[int] = range(last + 1)) -> Iterator[Pixels]:
            wanted = sorted(set(numbers))
            for number, picture in zip(wanted, shot.pictures(wanted), strict=True):
                yield with_legend(picture, shot, shot.cameras[number], has_squares)

        times = [instant.time / self._speed for instant in instants]
        times.append(times[-1] + (times[1] if last else self._interval / self._speed))
        if not is_still and np.diff(times).max() > _LONGEST_FRAME:
            raise ValueError(f"a frame would last over {_LONGEST_FRAME} s; raise speed or fps")
        match path.suffix.lower():
            case ".png":
                image_files.write_png(file, next(pictures([last])))
            case ".gif":
                samples = pictures(np.linspace(0, last, _PALETTE_SAMPLES).round().astype(int))
                image_files.write_gif(file, progress(pictures(), last + 1), times, samples)
            case _:
                image_files.write_mp4(file, progress(pictures(), last + 1), times, size)


class _StepObserver(Observer):
    """Gives a film the state before the first step, and after each step at which a frame is due."""

    def __init__(self, owner: Film, subject: Scene | AnyWorld, colors: Colors | None) -> None:
        self.time = 0.0  # s that have been stepped.
        self._film, self._subject = owner, subject
        self._extractor = FrameExtractor(
            subject, interpolate=False, hulls=False, assets=False, colors=colors
        )
        self._worlds = subject._worlds if isinstance(subject, Scene) else [subject]
        self._began = 0.0  # The time of the world that is being stepped, before the step.
        for observed in (subject, *self._worlds):
            observed._observers.add(self)

    def before_step(self, subject: Any) -> None:
        if self._is_filmed(subject):
            self._began = _world_of(subject).time
            if not len(self._film):
                self._film._add(self.capture())

    def after_step(self, subject: Any) -> None:
        if self._is_filmed(subject):
            self.time += max(_world_of(subject).time - self._began, 0)
            film = self._film
            instant = self.capture() if film._is_due(self.time) else None
            if film._is_step_due():
                bodies = instant.bodies if instant else measure_all(self._subject)
                film._steps.add(self.time, bodies)
            if instant:
                film._add(instant)

    def capture(self) -> Instant:
        return capture(self._subject, self._extractor, self._film._options, self.time)

    def stop(self) -> None:
        for observed in (self._subject, *self._worlds):
            observed._observers.remove(self)

    def _is_filmed(self, subject: Any) -> bool:
        """A scene's world counts only when it is stepped directly."""
        scene = self._subject
        return subject is scene or not (isinstance(scene, Scene) and scene.time._in_step)


def _world_of(subject: Scene | AnyWorld) -> AnyWorld:
    return subject.world if isinstance(subject, Scene) else subject


def _each_alone(frames: Any) -> Iterator[tuple[RenderFrame]]:
    for frame in frames if isinstance(frames, Iterable) else [frames]:
        if not isinstance(frame, RenderFrame):
            raise TypeError(
                "subject must be a Scene, a World, a World2D or a recording's render_frames(), "
                f"got {frames!r}"
            )
        yield (frame,)


def followed_id(
    subject: object, follow: GameObject | AnyBody | SoftBody | Kit | None
) -> int | None:
    if follow is None:
        return None
    if not isinstance(follow, GameObject | BodyBase | SoftBody | Kit):
        raise TypeError(
            "follow must be a GameObject, a rigidbody, a character, a vehicle, a ragdoll or a soft "
            f"body, got {follow!r}"
        )
    bodies: Sequence[AnyBody | SoftBody]
    if isinstance(follow, SoftBody):
        bodies = [] if follow.is_removed else [follow]
    else:
        bodies = [_body_of(follow)] if isinstance(follow, GameObject) else bodies_of(follow)
    if not bodies:
        raise RemovedError(f"follow has been removed: {follow!r}")
    body = bodies[0]
    worlds = subject._worlds if isinstance(subject, Scene) else [subject]
    if isinstance(subject, Scene | WorldBase) and body._world not in worlds:
        raise ValueError(f"follow is not in the world that is filmed: {follow!r}")
    return int(body_keys(body.id, body._world._dimensions))


def _body_of(thing: GameObject) -> AnyBody | SoftBody:
    """Its own, or else the first one below it, as a ragdoll has."""
    candidates = [thing]
    for candidate in candidates:
        if candidate.character_controller:
            return candidate.character_controller._body  # type: ignore[no-any-return]
        if candidate.rigidbody:
            return candidate.rigidbody  # type: ignore[no-any-return]
        candidates += (child.game_object for child in candidate.transform.children)
    for candidate in candidates:
        if candidate.soft_body:
            return candidate.soft_body  # type: ignore[no-any-return]
    raise ValueError(
        f"follow must have a rigidbody, a character or a soft body, and {thing.name!r} has none"
    )
