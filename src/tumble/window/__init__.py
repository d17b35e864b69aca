"""A window to play in. Only `display` and the modules that import it need raylib."""

from __future__ import annotations

import os
from pathlib import Path

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics.body import AnyBody
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene import GameObject, Scene

__all__ = ["play"]


def play(
    subject: Scene | AnyWorld,
    *,
    title: str = "Tumble",
    size: tuple[int, int] = (1280, 720),
    follow: GameObject | AnyBody | SoftBody | None = None,
    target: ArrayLike | None = None,
    eye: ArrayLike | None = None,
    span: float | None = None,
    drag: bool = True,
    status: bool = True,
    quit_key: str | None = "escape",
    seconds: float | None = None,
    screenshot: str | os.PathLike[str] | None = None,
) -> None:
    """Run a scene or a world in a window, until that is closed or `seconds` have passed.

    The camera looks at `target`, or keeps up with `follow`. It stands at `eye`, or where it sees
    `span` of the world from top to bottom; by default it takes in all that moves. Once
    `scene.camera` has been used, that takes its place. With `drag=False` the left mouse button is
    left to the game, and with `status=False` the bottom of the window. `screenshot` names a PNG
    file for the last frame.
    """
    from tumble.window.camera_rig import CameraRig
    from tumble.window.game import Game

    game = Game(subject, quit_key)
    if not isinstance(title, str):
        raise TypeError(f"title must be a str, got {title!r}")
    width, height = (
        _core.check_whole(round(side), "size", 16, 16384)
        for side in _core.check_point(size, "size", 2)
    )
    rig = CameraRig(game.subject, (width, height), game.followed(follow), target, eye, span)
    may_drag, shows_status = _core.check_flag(drag, "drag"), _core.check_flag(status, "status")
    limit = float("inf") if seconds is None else _core.check_limit(seconds, "seconds")
    picture = checked_screenshot(screenshot)

    from tumble.window.session import run

    run(game, rig, title, may_drag, shows_status, limit, picture)


def checked_screenshot(screenshot: str | os.PathLike[str] | None) -> Path | None:
    """Before the game, whose last frame would otherwise be lost."""
    path = None if screenshot is None else Path(screenshot)
    if path and (path.suffix.lower() != ".png" or not path.parent.is_dir() or path.is_dir()):
        raise ValueError(f"screenshot must be a .png file in a folder that exists, got {path}")
    return path
