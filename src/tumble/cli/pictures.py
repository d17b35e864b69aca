"""`--image` and `--video`, of a run or of a recording."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path

from rich.progress import track

from tumble.cli.terminal import InputError, console
from tumble.debugger.recording.reader import Recording
from tumble.formats import checked_ending
from tumble.rendering.filming import FPS, MAX_POSES, Film, followed_id
from tumble.rendering.frame import body_keys
from tumble.rendering.image_files import checked_output, frame_limit
from tumble.rendering.pictures import SIZE, PictureOptions
from tumble.rendering.software import Pixels
from tumble.scene import Scene

IMAGES, VIDEOS = (".png",), (".gif", ".mp4")

_IMAGE_INSTANTS = 1000  # The most from which an image alone gets its view and its trails.


@dataclass(frozen=True)
class PictureFlags:
    """The options that say how pictures look, as they were typed."""

    size: str | None = None
    trails: bool = False
    arrows: str | None = None
    follow: str | None = None
    target: str | None = None
    eye: str | None = None
    span: float | None = None
    background: str | None = None
    speed: float | None = None

    def check_unused(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None and value is not False:
                raise InputError(f"--{field.name} is for an image or a video, and none is written")


@contextmanager
def filmed(
    scene: Scene, flags: PictureFlags, image: Path | None, video: Path | None, steps: int
) -> Iterator[None]:
    with _as_input_errors():
        try:
            follow = None if flags.follow is None else followed_id(scene, scene.find(flags.follow))
        except KeyError as error:
            raise InputError(f"--follow: {error.args[0]}") from None
        colliders = sum(len(world._colliders) for world in scene._worlds)
        made = _new_film(
            flags, follow, image, video, steps, scene.world.fixed_delta_time, colliders
        )
        made._observe(scene)
    with made:
        yield
    _save(made, image, video)


def film_recording(recording: Recording, flags: PictureFlags, output: Path) -> None:
    if not len(recording):
        raise InputError(f"{recording.path} holds no whole frame, so there is nothing to show")
    image, video = (output, None) if output.suffix.lower() in IMAGES else (None, output)
    follow = None if flags.follow is None else _recorded_body(recording, flags.follow)
    steps, colliders = len(recording) - 1, len(recording[0].ids)
    with _as_input_errors():
        step_time = float(recording._clock()[-1]) / max(steps, 1) or 1.0
        made = _new_film(flags, follow, image, video, steps, step_time, colliders)
        made._replay(map(recording._world_frames, range(len(recording))))
    _save(made, image, video)


def _new_film(
    flags: PictureFlags,
    follow: int | None,
    image: Path | None,
    video: Path | None,
    steps: int,
    step_time: float,
    colliders: int,
) -> Film:
    """Refuses before the run what could not be written after it."""
    options = PictureOptions(
        size=SIZE if flags.size is None else _size(flags.size),
        target=_point(flags.target, "--target"),
        eye=_point(flags.eye, "--eye"),
        span=flags.span,
        camera=None,
        arrows=() if flags.arrows is None else flags.arrows.split(","),  # type: ignore[arg-type]
        joints=True,
        background=flags.background,
        trails=flags.trails,
        follow=follow,
    )
    for path, endings in ((image, IMAGES), (video, VIDEOS)):
        if path:
            checked_ending(path, endings)
            checked_output(path, options.size)
    most = min(frame_limit(video, options.size), MAX_POSES // max(colliders, 1))
    made = Film(options, None, 1 if flags.speed is None else flags.speed, FPS)
    if video is None:
        made._interval = steps * step_time / max(min(_IMAGE_INSTANTS, most - 2), 1)
    elif steps / max(math.ceil(made._interval / step_time - 1e-6), 1) + 2 > most:
        raise InputError(
            f"{video} can hold {most:,} frames of this scene at this size; "
            "give a higher --speed, or a shorter run"
        )
    return made


def _save(made: Film, image: Path | None, video: Path | None) -> None:
    errors = console(stderr=True)

    def progress(pictures: Iterator[Pixels], count: int) -> Iterable[Pixels]:
        if not errors.is_terminal:
            return pictures
        return track(pictures, "Drawing", count, console=errors, transient=True)

    with _as_input_errors():
        for path in filter(None, (image, video)):
            made._save(path, progress)


def _recorded_body(recording: Recording, name: str) -> int:
    for number in range(len(recording)):
        for frame in recording._world_frames(number):
            for collider in frame.colliders:
                if collider.body_id and collider.name == name:
                    return int(body_keys(collider.body_id, frame.dimensions))
            for body in frame.soft_bodies:
                if body.name == name:
                    return int(body_keys(body.id, frame.dimensions))
    raise InputError(f"--follow: the recording has no body's collider called {name!r}")


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", text)):
        raise InputError(f"--size must be a width and a height, such as 640x360, got {text!r}")
    return int(match[1]), int(match[2])


def _point(text: str | None, option: str) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} must be numbers, such as 0,2,5, got {text!r}") from None


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(str(error)) from None
