"""A world together with the hierarchy of objects that gives its parts names and places."""

from __future__ import annotations

import functools
from typing import Any

from numpy.typing import ArrayLike

from tumble.physics import Collider, Rigidbody, World
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.scaling import scaled
from tumble.scene.transform import Transform
from tumble.scene.values import as_rotation, as_vector


class Scene:
    """GameObjects over a `World`, which takes the keywords given here."""

    def __init__(self, **world_settings: Any) -> None:
        self.warnings: list[str] = []  # What its file held that is not simulated as written.
        self._world = World(**world_settings)
        self._objects: list[GameObject] = []
        self._scaled = functools.lru_cache(1024)(scaled)  # Instances share their scaled shapes.

    def __repr__(self) -> str:
        return f"<Scene of {len(self._objects)} objects>"

    @property
    def world(self) -> World:
        return self._world

    @property
    def objects(self) -> tuple[GameObject, ...]:
        """All of them, in the order in which they were made."""
        return tuple(self._objects)

    def step(self) -> None:
        """Advance by one fixed step."""
        self._world.step()

    def create(
        self,
        name: str = "GameObject",
        *,
        position: ArrayLike = ORIGIN.position,
        rotation: ArrayLike = ORIGIN.rotation,
        scale: ArrayLike = ORIGIN.scale,
        parent: GameObject | Transform | None = None,
        tag: str | None = None,
        color: str | None = None,
    ) -> GameObject:
        """Make an empty object. Its position, rotation and scale are relative to its parent."""
        local = Frame(
            as_vector(position, "position"),
            as_rotation(rotation, "rotation"),
            as_vector(scale, "scale"),
        )
        game_object = GameObject(self, name, self._as_parent(parent), local)
        game_object.tag, game_object.color = tag, color
        self._objects.append(game_object)
        return game_object

    def find(self, name: str) -> GameObject:
        """The first object with this name, or with a path like "Truck/Wheel".

        A whole path wins over the end of a longer one, and a leading "/" asks for a whole path.
        """
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, got {name!r}")
        likely = [(o, f"/{o.path}") for o in self._objects if name.endswith(o.name)]
        for game_object, path in likely:
            if path in (name, f"/{name}"):
                return game_object
        for game_object, path in likely:
            if path.endswith(f"/{name}"):
                return game_object
        raise KeyError(f"no object is called {name!r}{self._suggestions(name)}")

    def object_of(self, part: Rigidbody | Collider) -> GameObject | None:
        """The object that owns a rigidbody or collider; None for one added straight to the world.

        For a part of a compound trigger it is the compound's object.
        """
        owner: GameObject | None = self._world._own(part, "part")._game_object
        return owner

    def _suggestions(self, name: str) -> str:
        import difflib

        names = [o.path if "/" in name else o.name for o in self._objects]
        known = {text.lower(): text for text in names}
        if close := difflib.get_close_matches(name.lower(), known):
            return f"; did you mean {' or '.join(repr(known[text]) for text in close)}?"
        first = ", ".join(map(repr, list(known.values())[:8])) + ", ..." * (len(known) > 8)
        return f"; the scene has {first or 'no objects'}"

    def _as_parent(self, parent: GameObject | Transform | None) -> Transform | None:
        if parent is None:
            return None
        transform = parent.transform if isinstance(parent, GameObject) else parent
        if not isinstance(transform, Transform):
            raise TypeError(f"parent must be a GameObject, a Transform or None, got {parent!r}")
        if transform.game_object.scene is not self:
            raise ValueError(f"parent {transform.game_object.path!r} belongs to another scene")
        return transform
