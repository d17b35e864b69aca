import ctypes.util
import importlib.util
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def virtual_screen():
    """An X server of our own, exactly as large as the tests' windows."""
    missing = [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]
    missing += ["Mesa"] * (not ctypes.util.find_library("GLX_mesa"))
    missing += ["raylib"] * (not importlib.util.find_spec("raylib"))
    if missing:
        pytest.skip(f"needs {', '.join(missing)}; .ci/run names the packages")
    command = "Xvfb -displayfd 1 -screen 0 400x300x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@pytest.fixture
def screen(virtual_screen, monkeypatch):
    """A function that works the screen's keyboard and mouse, with xdotool's commands."""
    monkeypatch.setenv("DISPLAY", virtual_screen)
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def do(commands):
        subprocess.run(["xdotool", *commands.split()], check=True, timeout=30)

    do("mouseup 1 mousemove 390 150")
    return do
