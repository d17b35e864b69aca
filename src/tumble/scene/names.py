"""Finds a scene's objects by name, path and tag."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject
    from tumble.scene.scene import Scene


class NameIndex:
    """It is built by the first search, so that a scene which is never searched does not pay."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.reset()

    def reset(self) -> None:
        # Objects by id, under each of: a name; a parent's id and a name; and a tag, in a tuple.
        self._groups: dict[Hashable, dict[int, GameObject]] = {}
        self._keys: dict[int, tuple[Hashable, ...]] | None = None  # Each object's groups.
        self._unsorted: set[Hashable] = set()

    def update(self, thing: GameObject) -> None:
        """Call after an object is made or destroyed, or changes its name, tag or parent."""
        if self._keys is None:
            return
        number = thing._transform._id
        for key in self._keys.pop(number, ()):
            del self._groups[key][number]
            if not self._groups[key]:
                del self._groups[key]
                self._unsorted.discard(key)
        if thing._is_destroyed:
            return
        self._keys[number] = thing._name, (thing._transform._parent_id, thing._name), (thing._tag,)
        for key in self._keys[number]:
            group = self._groups.setdefault(key, {})
            if number < next(reversed(group), 0):
                self._unsorted.add(key)
            group[number] = thing

    def with_tag(self, tag: str) -> Iterable[GameObject]:
        """The active ones, oldest first."""
        return (thing for thing in self._group((tag,)) if thing._transform._is_live)

    def find(self, path: str) -> GameObject:
        """The oldest object that has this whole path, or else one that ends with it."""
        found = self._below(0, path) + (self._below(0, path[1:]) if path.startswith("/") else [])
        if not (found := found or self._below(None, path)):
            raise KeyError(f"no object is called {path!r}{self._suggestions(path)}")
        return min(found, key=lambda thing: thing._transform._id)

    def _below(self, top: int | None, path: str) -> list[GameObject]:
        """Some objects at this path from the id `top`, the oldest among them. None is anywhere."""
        found, stack = [], [(top, path)]
        while stack:
            parent, rest = stack.pop()
            end = -1
            while end < len(rest):  # A name may itself hold a slash.
                end = rest.find("/", end + 1) % (len(rest) + 1)
                name = rest[:end]
                group = self._group(name if parent is None else (parent, name))
                if end < len(rest):
                    stack += ((thing._transform._id, rest[end + 1 :]) for thing in group)
                elif (first := next(iter(group), None)) is not None:
                    found.append(first)
        return found

    def _group(self, key: Hashable) -> Iterable[GameObject]:
        if self._keys is None:
            self._keys = {}
            for thing in self._scene._objects.values():
                self.update(thing)
        if key in self._unsorted:
            self._unsorted.remove(key)
            self._groups[key] = dict(sorted(self._groups[key].items()))
        return self._groups.get(key, {}).values()

    def _suggestions(self, name: str) -> str:
        import difflib

        names = [o.path if "/" in name else o.name for o in self._scene.objects]
        known = {text.lower(): text for text in names}
        if close := difflib.get_close_matches(name.lower(), known):
            return f"; did you mean {' or '.join(repr(known[text]) for text in close)}?"
        first = ", ".join(map(repr, list(known.values())[:8])) + ", ..." * (len(known) > 8)
        return f"; the scene has {first or 'no objects'}"
