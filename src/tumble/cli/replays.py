"""Recordings on the command line: making one, converting it, and playing it."""

import sys
import warnings
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tumble.cli.outputs import opened
from tumble.cli.pictures import IMAGES, VIDEOS, PictureFlags, film_recording
from tumble.debugger.recording.reader import Recording
from tumble.debugger.recording.recorder import record
from tumble.errors import PhysicsWarning
from tumble.formats import checked_ending
from tumble.kinematics.files import replacing
from tumble.scene import Scene

_PAGES = ".html", ".htm"


@contextmanager
def recorded(scene: Scene, title: str, path: Path | None, html: Path | None) -> Iterator[None]:
    with ExitStack() as stack:
        if html:  # Before the run, which may be long.
            from tumble.debugger.recording import page

            checked_ending(html, _PAGES)
            draft = stack.enter_context(opened(replacing(html), html))
        with record(scene, path) as recorder:
            yield
        if html:
            draft.write_text(page.as_html(recorder.read(), title), encoding="utf-8")


def convert_recording(path: Path, output: Path, flags: PictureFlags) -> list[str]:
    """Writes a recording as an HTML page, an image or a video, and returns the warnings."""
    is_page = checked_ending(output, _PAGES + IMAGES + VIDEOS) in _PAGES
    recording = Recording(path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PhysicsWarning)
        if is_page:
            flags.check_unused()
            recording.save_html(output)
        else:
            film_recording(recording, flags, output)
    return recording_warnings(recording) + [str(item.message) for item in caught]


def play_recording(
    recording: Recording,
    host: str,
    port: int | None,
    paused: bool,
    browser: bool,
    seconds: float | None,
) -> None:
    from tumble.debugger.recording.player import Player

    with suppress(KeyboardInterrupt), Player(recording, host, port) as player:
        player.is_playing = not paused
        print(f"The recording plays at {player.url}", file=sys.stderr, flush=True)
        if browser:
            webbrowser.open(player.url)
        player.run(seconds)


def recording_warnings(recording: Recording) -> list[str]:
    if recording.is_complete:
        return []
    return [f"{recording.path.name} was never finished; it has {len(recording):,} whole frames."]
