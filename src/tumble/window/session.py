"""The window's loop: read the devices, run a frame, draw it."""

from pathlib import Path
from time import perf_counter

from tumble.window.camera_rig import CameraRig
from tumble.window.controls import Controls
from tumble.window.devices import Devices
from tumble.window.display import opened, rl, save_screen
from tumble.window.game import Game
from tumble.window.gamepads import Gamepads
from tumble.window.overlay import Overlay
from tumble.window.renderer import Renderer


def run(
    game: Game,
    rig: CameraRig,
    title: str,
    may_drag: bool,
    shows_status: bool,
    seconds: float,
    picture: Path | None,
) -> None:
    with opened(title, rig.camera.size):
        devices, gamepads, renderer = Devices(), Gamepads(), Renderer(game)
        controls = Controls(game, rig, may_drag)
        overlay = Overlay(game, controls, shows_status)
        # The first frame loads models and warms the driver up, which is not the game's time.
        elapsed, last = 0.0, None
        try:
            while True:
                has_switched = controls.switch_scene()
                size = max(rl.GetScreenWidth(), 1), max(rl.GetScreenHeight(), 1)
                controls.rig.resize(size)
                for event in (*devices.events(), *gamepads.events()):
                    controls.handle(*event)
                controls.before_frame()
                # Nor is the time that it took to make the next scene.
                game.run_frame(0 if has_switched else min(elapsed, seconds))
                controls.after_frame()
                devices.capture_pointer(game.scene.input.cursor_locked)
                controls.rig.keep_up(elapsed)
                seconds -= elapsed
                rl.BeginDrawing()
                view = controls.view()
                frames = game.frames() if view.is_in_scene else controls.rig.seen(game.frames())
                renderer.draw(frames, view, controls.picker.tether)
                overlay.draw(*size)
                if seconds <= 0 or controls.wants_to_quit or rl.WindowShouldClose():
                    break
                rl.EndDrawing()
                now = perf_counter()
                elapsed, last = now - (last or now), now
        finally:
            controls.let_go()
        if picture:
            save_screen(picture)
