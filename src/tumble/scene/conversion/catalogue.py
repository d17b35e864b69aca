"""An index of a description's items: their creation order, and what each key refers to."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tumble.physics.body import AnyBody, BodyBase
from tumble.scene import description as d
from tumble.scene.game_object import GameObject

MAX_NODES = 1_000_000
MAX_DEPTH = 10_000  # Of the node hierarchy.


class Part(NamedTuple):
    """A body, collider, soft body or script, with its owner and its place in the file."""

    item: d.Body | d.Collider | d.SoftBody | d.Script | d.ConstantForce
    owner: d.Node | d.Body | None
    place: str


def place_of(node: d.Node) -> str:
    return node.place or f"node {node.id or node.name!r}"


def parts_as_written(description: d.Description) -> list[Part]:
    parts: list[Part] = []

    def add(items: Iterable[Any], owner: d.Node | d.Body | None, place: str) -> None:
        for item in items:  # A generator would take as long as all the rest.
            parts.append(Part(item, owner, place))

    def add_body(body: d.Body, node: d.Node | None, place: str) -> None:
        parts.append(Part(body, node, place))
        add(body.colliders, body, place)

    for node in description.nodes:
        place = place_of(node)
        if node.body:
            add_body(node.body, node, place)
        add(node.colliders, node, place)
        if node.soft_body:
            parts.append(Part(node.soft_body, node, place))
        if node.body and node.body.constant_force:
            parts.append(Part(node.body.constant_force, node, place))
        add(node.scripts, node, place)
    parts += (Part(c, None, f"colliders[{i}]") for i, c in enumerate(description.colliders))
    for i, body in enumerate(description.bodies):
        add_body(body, None, f"bodies[{i}]")
    parts += (Part(x, None, f"soft_bodies[{i}]") for i, x in enumerate(description.soft_bodies))
    return parts


def _items_of(description: d.Description, parts: list[Part]) -> list[tuple[Any, str]]:
    """Every item that can have an id or `user_data`, with its place in the file."""
    items: list[tuple[Any, str]] = [(node, place_of(node)) for node in description.nodes]
    items += ((item, place) for item, _, place in parts)
    for name in ("joints", "characters", "vehicles", "ragdolls"):
        for i, item in enumerate(getattr(description, name)):
            items += ((x, f"{name}[{i}]") for x in (item, *getattr(item, "wheels", ())))
    if (running := description.running) is not None:
        scripts = (script for _, script in running.destroyed_scripts)
        items += (
            (x, "running") for x in (*running.destroyed_nodes, *running.removed_parts, *scripts)
        )
    return items


class Catalogue:
    """A description's items by key, and the engine object that was built from each."""

    def __init__(self, description: d.Description) -> None:
        self._description = description
        self._parts = parts_as_written(description)
        self._by_id: dict[str, Any] = {}
        self._built: dict[int, Any] = {}  # By the item's identity.
        self.items = _items_of(description, self._parts)
        for item, _ in self.items:
            if (key := getattr(item, "id", "")) and self._by_id.setdefault(key, item) is not item:
                raise ValueError(f"two things have the id {key!r}")

    def item(self, key: d.Key) -> Any:
        nodes = self._description.nodes
        if isinstance(key, int) and 0 <= key < len(nodes):
            return nodes[key]
        if isinstance(key, str) and key in self._by_id:
            return self._by_id[key]
        raise ValueError(f"nothing has the id {key!r}")

    def register(self, item: object, thing: object) -> None:
        self._built[id(item)] = thing

    def built(self, item: object) -> Any:
        """The object built from an item, or None if it was left out or is not built yet."""
        return self._built.get(id(item))

    def lookup(self, key: d.Key, kind: Any, noun: str) -> Any:
        """The built object for a key, which must be a `kind`. A node can stand for its body."""
        found = self.built(self.item(key))
        if isinstance(found, GameObject) and not isinstance(found, kind):
            found = found.rigidbody
        if not isinstance(found, kind):
            raise ValueError(f"{key!r} is not {noun}")
        return found

    def body(self, key: d.Key) -> AnyBody:
        return self.lookup(key, BodyBase, "a body")  # type: ignore[no-any-return]

    def parent(self, node: d.Node) -> d.Node | None:
        found = None if node.parent is None else self.item(node.parent)
        if found is not None and not isinstance(found, d.Node):
            raise ValueError(f"its parent {node.parent!r} is not a node")
        return found

    def parts_in_order(self) -> list[Part]:
        if not self._description.creation_order:
            return self._parts
        items = map(self.item, self._description.creation_order)
        ranks = {id(x.body if isinstance(x, d.Node) else x): i for i, x in enumerate(items)}
        last = len(self._description.creation_order)
        return sorted(self._parts, key=lambda part: ranks.get(id(part.item), last))
