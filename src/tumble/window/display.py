"""raylib, and its window."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tumble.errors import TumbleError
from tumble.extras import missing_extra
from tumble.kinematics.files import replacing
from tumble.text import printable

logging.getLogger("raylib").setLevel(logging.ERROR)  # It announces itself as a warning.
try:
    import raylib
except ImportError as error:
    raise TumbleError(missing_extra("the window", "window", error)) from None

rl: Any = raylib
ffi: Any = raylib.ffi

_NO_DISPLAY = (
    "there is no display to open a window on. Run this on a desktop, over `ssh -X`, or under "
    "`xvfb-run`. Without a window, use `tumble run`, `tumble demo` or scene.run_frame()."
)
_NO_OPENGL = (
    "the window needs OpenGL 3.3, which this display lacks. Update the graphics driver, or on "
    "Linux install Mesa (libgl1 and libgl1-mesa-dri) and set LIBGL_ALWAYS_SOFTWARE=1."
)
_GLFW_VISIBLE, _GLFW_MAJOR, _GLFW_MINOR = 0x20004, 0x22002, 0x22003
_GLFW_PLATFORM, _GLFW_X11 = 0x50003, 0x60004
_GLFW_PROFILE, _GLFW_CORE, _GLFW_FORWARD = 0x22008, 0x32001, 0x22006


@contextmanager
def opened(title: str, size: tuple[int, int]) -> Iterator[None]:
    if rl.IsWindowReady():
        raise TumbleError("a window is open already; play cannot be called from a running game")
    rl.SetTraceLogLevel(rl.LOG_NONE)
    _try_display()
    rl.SetConfigFlags(rl.FLAG_MSAA_4X_HINT | rl.FLAG_VSYNC_HINT | rl.FLAG_WINDOW_RESIZABLE)
    rl.InitWindow(*size, printable(title).encode(errors="replace"))
    if not rl.IsWindowReady():
        raise TumbleError(_NO_OPENGL)
    try:
        # For drivers that ignore the request to wait for the screen.
        rl.SetTargetFPS(max(60, rl.GetMonitorRefreshRate(rl.GetCurrentMonitor())))
        yield
    finally:
        rl.CloseWindow()


def _try_display() -> None:
    """raylib can crash where it cannot have a window, so GLFW is asked for a hidden one first."""
    if sys.platform == "linux" and not os.environ.get("WAYLAND_DISPLAY"):
        rl.glfwInitHint(_GLFW_PLATFORM, _GLFW_X11)  # Looking for Wayland prints an error.
    if not rl.glfwInit():
        raise TumbleError(_NO_DISPLAY)
    rl.glfwWindowHint(_GLFW_VISIBLE, 0)
    for hint in (_GLFW_MAJOR, 3), (_GLFW_MINOR, 3), (_GLFW_PROFILE, _GLFW_CORE), (_GLFW_FORWARD, 1):
        rl.glfwWindowHint(*hint)
    trial = rl.glfwCreateWindow(16, 16, b"", ffi.NULL, ffi.NULL)
    if not trial:
        rl.glfwTerminate()
        raise TumbleError(_NO_OPENGL)
    rl.glfwDestroyWindow(trial)


def save_screen(path: Path) -> None:
    rl.rlDrawRenderBatchActive()
    image, size = rl.LoadImageFromScreen(), ffi.new("int *")
    data = rl.ExportImageToMemory(image, b".png", size)
    try:
        with replacing(path) as draft:
            draft.write_bytes(ffi.buffer(data, size[0])[:])
    finally:
        rl.MemFree(data)
        rl.UnloadImage(image)
