"""How an object looks, which has no effect on what it collides with."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tumble import _core
from tumble.scene.colors import Color, checked_color

if TYPE_CHECKING:
    from tumble.scene.scene import Scene
    from tumble.scene.transform import Transform

File = str | os.PathLike[str]

MODELS = ".glb", ".gltf", ".obj", ".stl", ".dae"
VISUAL = "Visual"  # The tag of a child whose model is drawn in place of its parent's colliders.
_SPRITES = ".png", ".jpg", ".jpeg"


class Appearance:
    """The part of a GameObject that a window reads. By default its colliders are drawn."""

    _scene: Scene
    _transform: Transform
    _color: str | None = None
    _model: Path | None = None
    _sprite: Path | None = None
    _hidden = False

    def _changed(self) -> None:
        """Call after any change to an attribute that a restore puts back."""
        scene = self._scene
        scene._revision += 1
        scene._scene_state.note(self)

    def _appearance_changed(self) -> None:
        self._scene._appearance_revision += 1
        self._changed()

    def _set_looks(
        self, color: Color | None, model: File | None, sprite: File | None, hidden: bool
    ) -> None:
        """For an object that is not yet in its scene."""
        self._color = None if color is None else checked_color(color)
        self._model = _file(model, "model", MODELS)
        self._sprite = _file(sprite, "sprite", _SPRITES)
        self._hidden = _core.check_flag(hidden, "hidden")

    @property
    def color(self) -> str | None:
        """A CSS name or "#rrggbb"; 3 or 4 numbers from 0 to 1 can be assigned too."""
        return self._color

    @color.setter
    def color(self, value: Color | None) -> None:
        self._color = None if value is None else checked_color(value)
        self._appearance_changed()

    @property
    def model(self) -> Path | None:
        """A glTF, OBJ, STL or COLLADA file, drawn in the object's space in place of colliders."""
        return self._model

    @model.setter
    def model(self, value: File | None) -> None:
        self._model = _file(value, "model", MODELS)
        self._appearance_changed()

    @property
    def sprite(self) -> Path | None:
        """A picture, drawn in the object's XY plane in place of its colliders."""
        return self._sprite

    @sprite.setter
    def sprite(self, value: File | None) -> None:
        self._sprite = _file(value, "sprite", _SPRITES)
        self._appearance_changed()

    @property
    def hidden(self) -> bool:
        """A hidden object still collides and runs its scripts, and its children are drawn."""
        return self._hidden

    @hidden.setter
    def hidden(self, value: bool) -> None:
        self._hidden = _core.check_flag(value, "hidden")
        self._appearance_changed()

    @property
    def _is_replaced(self) -> bool:
        """Whether something else, or nothing, is drawn in place of its parts."""
        if self._hidden or self._model or self._sprite:
            return True
        children = (child._game_object for child in self._transform.children)
        return any(child._model and child._tag == VISUAL for child in children)


def _file(value: File | None, name: str, endings: tuple[str, ...]) -> Path | None:
    if value is None:
        return None
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a file's path or None, got {value!r}")
    if Path(value).suffix.lower() not in endings:
        raise ValueError(f"{name} must be a {' or '.join(endings)} file, got {value!r}")
    return Path(value)
