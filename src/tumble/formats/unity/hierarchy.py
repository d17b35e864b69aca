"""Game objects in their order, each with its components and its place in the world."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, field

from tumble.formats.unity.items import LARGEST, Item
from tumble.formats.unity.prefabs import TRANSFORMS, Scope
from tumble.formats.unity.text import Document, Ref
from tumble.physics import Vector3
from tumble.scene.conversion.catalogue import MAX_DEPTH
from tumble.scene.frame import ORIGIN, Frame


@dataclass(eq=False, slots=True)
class Thing:
    """A game object."""

    item: Item
    transform: Item
    components: list[Item] = field(default_factory=list)
    children: list[Thing] = field(default_factory=list)
    parent: Thing | None = None
    index: int = -1  # Of its node in the description; -1 while it is not in the scene.
    depth: int = 0
    local: Frame = ORIGIN
    world: Frame = ORIGIN

    @property
    def name(self) -> str:
        return self.item.text("m_Name")

    @property
    def place(self) -> str:
        document = self.item.document
        return f"{self.name!r} ({document.path.name}, line {document.line})"

    def first(self, kind: str) -> Item | None:
        return next((item for item in self.components if item.kind == kind), None)


class Hierarchy:
    """Components of kinds that are not `wanted` are never parsed."""

    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = wanted
        self._things: dict[Item, Thing] = {}
        self._checked: set[Document] = set()

    def owner(self, item: Item | None) -> Thing | None:
        """The thing in the scene that an object is, or is a component of."""
        if item is not None and item.kind != "GameObject":
            item = item.link("m_GameObject")
        thing = self._things.get(item) if item else None
        return thing if thing and thing.index >= 0 else None

    def add(self, scope: Scope, first_index: int) -> list[Thing]:
        """The scope's things, parents first."""
        things, roots = self._gather(scope), []
        for transform, thing in things.items():
            father = transform.get("m_Father")
            if isinstance(father, Ref):
                father = transform.scope.by_id.get(father.file_id)
            if isinstance(father, Item) and father in things:
                thing.parent = things[father]
                thing.parent.children.append(thing)
            else:
                roots.append(thing)
        listed = next((item for item in scope.items if item.kind == "SceneRoots"), None)
        if listed is None:
            _check_end(scope)
        order: list[Thing] = []
        stack = _sorted(roots, listed, "m_Roots")[::-1]
        seen = set()
        while stack:
            seen.add(thing := stack.pop())
            is_cut_off = thing.parent is not None and thing.parent.index < 0
            if not (is_cut_off or thing.item.is_removed or thing.transform.is_removed):
                thing.index = first_index + len(order)
                _place(thing)
                order.append(thing)
            stack += _sorted(thing.children, thing.transform, "m_Children")[::-1]
        if lost := next((thing for thing in things.values() if thing not in seen), None):
            while lost not in seen and lost.parent:
                seen.add(lost)
                lost = lost.parent
            raise lost.transform.error("m_Father", f"{lost.name!r} is its own ancestor, a cycle")
        return order

    def _gather(self, scope: Scope) -> dict[Item, Thing]:
        things: dict[Item, Thing] = {}
        for item in scope.items:
            if item.kind in TRANSFORMS or item.kind == "GameObject":
                self._check_links(item)
            if item.kind in TRANSFORMS:
                owner = item.get("m_GameObject")
                owner = item.scope.by_id.get(owner.file_id) if isinstance(owner, Ref) else owner
                if isinstance(owner, Item) and owner not in self._things:
                    self._things[owner] = things[item] = Thing(owner, item)
        for item in scope.items:
            if item.kind == "GameObject" and item not in self._things:
                raise item.document.error("this object has no transform: the file is cut short")
            if item.kind in self._wanted and not item.is_removed:
                self._check_links(item)
                if (owner := item.link("m_GameObject")) and owner in self._things:
                    self._things[owner].components.append(item)
        for thing in things.values():
            if len(thing.components) > 1:
                listed = map(thing.item.scope.follow, _component_refs(thing.item))
                ranks = {item: rank for rank, item in enumerate(listed)}
                thing.components.sort(key=lambda item: ranks.get(item, math.inf))
        return things

    def _check_links(self, item: Item) -> None:
        """A file that is cut short between two objects shows it only by what it refers to."""
        document, scope = item.document, item.scope
        if document in self._checked:
            return
        self._checked.add(document)
        refs = [item.get("m_GameObject"), item.get("m_Father"), *item.entries("m_Children")]
        for ref in refs + _component_refs(item):
            if not isinstance(ref, Ref) or ref.guid or not ref.file_id:
                continue
            if ref.file_id not in scope.documents and ref.file_id not in scope.by_id:
                fault = f"this {item.kind} refers to object {ref.file_id}, which is not in the file"
                if not _is_gap(ref.file_id, scope):
                    raise document.error(f"{fault}: it is cut short, or was badly merged")
                scope.assets.project.warn(f"{document.path.name}, line {document.line}", fault)


def _check_end(scope: Scope) -> None:
    """A scene whose transforms do not number themselves ends with a list of its roots."""
    documents = list(scope.documents.values())
    if documents[0].kind == "OcclusionCullingSettings":
        first = next((x for x in documents if x.kind == "Transform" and not x.is_stripped), None)
        if first and "m_LocalEulerAnglesHint" in first.fields and "m_RootOrder" not in first.fields:
            scope.assets.project.warn(first.path.name, "it has no SceneRoots, so may be cut short")


def _is_gap(file_id: int, scope: Scope) -> bool:
    """Scenes are sorted by id, so an id before the last was lost in a merge. Unity opens those."""
    last = list(itertools.islice(reversed(scope.documents), 8))
    return len(last) == 8 and file_id < last[0] and last == sorted(last, reverse=True)


def _component_refs(item: Item) -> list[object]:
    entries = item.entries("m_Component") if item.kind == "GameObject" else []
    return [ref for entry in entries if isinstance(entry, dict) for ref in entry.values()]


def _sorted(things: list[Thing], lister: Item | None, key: str) -> list[Thing]:
    if len(things) < 2:
        return things
    listed = map(lister.scope.follow, lister.entries(key)) if lister else ()
    ranks = {item: rank for rank, item in enumerate(listed)}

    def rank(thing: Thing) -> tuple[float, float]:
        return ranks.get(thing.transform, math.inf), thing.transform.limit("m_RootOrder")

    return sorted(things, key=rank)


def _place(thing: Thing) -> None:
    transform, parent = thing.transform, thing.parent
    position = transform.point("m_LocalPosition")
    if transform.kind == "RectTransform" and transform.get("m_AnchoredPosition"):
        position = Vector3(*_anchored(thing), position.z)
    thing.local = local = Frame(
        position, transform.rotation("m_LocalRotation"), transform.size("m_LocalScale")
    )
    thing.world = (parent.world if parent else ORIGIN).child(*local[:3])
    thing.depth = parent.depth + 1 if parent else 1
    if thing.depth > MAX_DEPTH:
        raise transform.document.error(f"objects are nested over {MAX_DEPTH:,} deep")
    if max(map(abs, (*thing.world.position, *thing.world.scale))) > LARGEST:
        raise transform.document.error(f"the transform of {thing.name!r} is far too large")


def _anchored(thing: Thing) -> tuple[float, float]:
    """Where a RectTransform's pivot is, in a parent whose size is its `sizeDelta`."""
    own = thing.transform
    position = own.pair("m_AnchoredPosition")
    if thing.parent and (above := thing.parent.transform).kind == "RectTransform":
        low, high = own.pair("m_AnchorMin"), own.pair("m_AnchorMax")
        anchor = low + (high - low).scale(own.pair("m_Pivot"))
        position += (anchor - above.pair("m_Pivot")).scale(above.pair("m_SizeDelta"))
    return position.x, position.y
