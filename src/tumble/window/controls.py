"""What keys, the mouse and gamepads do: to the game's input, the camera, and bodies."""

from typing import Any, Literal, NamedTuple

import numpy as np

from tumble.physics import Vector3
from tumble.physics.arrays import Floats
from tumble.rendering import RenderCamera
from tumble.scene.camera import Layout
from tumble.scene.keys import GAMEPAD_KEYS
from tumble.window.camera_rig import CameraRig
from tumble.window.game import Game
from tumble.window.picking import Picker
from tumble.window.view import View


class Event(NamedTuple):
    """`Controls` has a method for each kind, which takes the value."""

    kind: Literal[
        "press",
        "release",
        "move",
        "motion",
        "scroll",
        "focus",
        "connect",
        "disconnect",
        "stick",
        "trigger",
    ]
    value: Any


class Controls:
    def __init__(self, game: Game, rig: CameraRig, may_drag: bool) -> None:
        self._game, self.rig = game, rig
        self._attach()
        self._input._mouse = None  # Where the window first finds the pointer is no movement.
        self.may_drag = may_drag
        self.pointer = np.zeros(2)
        self.shows_help = self.wants_to_quit = False
        self._held: set[str] = set()
        self._gamepads: set[int] = set()
        self._was_freed = False  # The cursor, by the player, while the game asks to lock it.

    def _attach(self) -> None:
        self._input, self._main_camera = self._game.scene.input, self._game.scene._main_camera
        self._main_camera.window_layout = Layout.of(self._game.world)
        self._input.screen_size = self.rig.camera.size
        self.picker = Picker(self._game.world)

    def switch_scene(self) -> bool:
        """Go on with the scene's `next_scene`, if it has one."""
        game = self._game
        scene, game.scene.next_scene = game.scene.next_scene, None
        if scene is None or scene is game.scene:
            return False
        layout, held, gamepads = Layout.of(game.world), set(self._held), set(self._gamepads)
        scene.input._take_over(self._input)
        self.let_go()
        self._held, self._gamepads = held, gamepads
        leader = game.switch_to(scene)
        if Layout.of(game.world) == layout:
            self.rig.leader = leader
        else:
            self.rig = CameraRig(game.subject, self.rig.camera.size, leader)
        self._attach()
        return True

    def view(self) -> View:
        """Through the scene's camera if that is in use, or else through the window's own."""
        camera = RenderCamera.of_scene(self._game.scene, self.rig.camera.size)
        return View(camera, is_in_scene=True) if camera else View(self.rig.camera)

    def handle(self, kind: str, value: Any) -> None:
        getattr(self, f"_{kind}")(value)

    def before_frame(self) -> None:
        """The camera may have moved under a still pointer."""
        self._input.screen_size = self.rig.camera.size
        origin, direction = self.rig.camera.rays(np.array(self._input.mouse_position))
        self._input._set_window_ray((Vector3(*origin), Vector3(*direction)))
        if self.picker.picked is not None:
            self.picker.move(self.view().camera, self.pointer)

    def after_frame(self) -> None:
        if self._was_freed:  # A script that locks the cursor in every frame must not trap it.
            self._was_freed = self._input.cursor_locked
            self._input.cursor_locked = False
        if self._input.cursor_locked:
            self.picker.drop()

    def let_go(self) -> None:
        """Leave the game with nothing held, so that it can go on without the window."""
        for key in list(self._held):
            self._release(key)
        for number in list(self._gamepads):
            self._disconnect(number)
        self._main_camera.window_layout = None

    @property
    def _may_move_camera(self) -> bool:
        return not (self._input.cursor_locked or self._main_camera.in_use())

    def _press(self, key: str) -> None:
        self._was_freed = key == "escape" and self._input.cursor_locked
        if self._was_freed:
            self._input.cursor_locked = False
        if self._is_quit_key(key):
            self.wants_to_quit |= not self._was_freed
            return
        self._held.add(key)
        if not self._game.is_paused:
            self._input.press(key)
        if key == "mouse 0" and self.may_drag and not self._input.cursor_locked:
            self.picker.grab(self.view().camera, self.pointer)
        elif key == "f1":
            self.shows_help = not self.shows_help
        elif key == "f2":
            self._game.toggle_pause()
        elif key == "f3":
            self._game.step_once()

    def _is_quit_key(self, key: str) -> bool:
        on_any_gamepad = f"gamepad {GAMEPAD_KEYS[key][1]}" if key in GAMEPAD_KEYS else key
        return self._game.quit_key in (key, on_any_gamepad)

    def _release(self, key: str) -> None:
        self._held.discard(key)
        self._input.release(key)
        if key == "mouse 0":
            self.picker.drop()

    def _move(self, pixel: Floats) -> None:
        moved, self.pointer = pixel - self.pointer, pixel
        self._input.move_mouse(pixel)
        if not self._may_move_camera:
            return
        is_free = self.may_drag and self.picker.picked is None
        if "mouse 2" in self._held:
            self.rig.pan(moved)
        elif "mouse 1" in self._held or ("mouse 0" in self._held and is_free):
            self.rig.turn(moved)

    def _motion(self, pixels: Floats) -> None:
        """Of a captured pointer, which has no position."""
        if not self._game.is_paused:
            self._input._add_mouse_motion(*pixels.tolist())

    def _scroll(self, notches: float) -> None:
        self._input.scroll(notches)
        if self._may_move_camera:
            self.rig.zoom(notches, self.pointer)

    def _focus(self, has_focus: bool) -> None:
        if not has_focus and self._input.cursor_locked:
            self._was_freed, self._input.cursor_locked = True, False

    def _connect(self, number: int) -> None:
        self._gamepads.add(number)
        self._input.connect_gamepad(number)

    def _disconnect(self, number: int) -> None:
        self._gamepads.discard(number)
        self._input.disconnect_gamepad(number)

    def _stick(self, state: tuple[str, tuple[float, float]]) -> None:
        if not self._game.is_paused:
            self._input.move_stick(*state)

    def _trigger(self, state: tuple[str, float]) -> None:
        if not self._game.is_paused:
            self._input.pull_trigger(*state)
