"""Matches the layers of a description to those of the scene that it is added to."""

import functools
import itertools
from collections.abc import Iterator

from tumble.physics import Collider
from tumble.scene import description as d
from tumble.scene.conversion.catalogue import Catalogue
from tumble.scene.conversion.filtering import LAYERS, apply_filters, label_of
from tumble.scene.scene import Scene

_Layered = d.Node | d.Body | d.Collider | d.SoftBody
_ALL = 2**LAYERS - 1
_PAIRS = list(itertools.combinations_with_replacement(range(LAYERS), 2))


class LayerMatch:
    """Renumbers the description's layers at once. The scene's own change only in `commit`.

    A layer that is new to the scene brings its name and its row of the layer matrix. Between two
    layers that the scene already has, the scene's matrix stands.
    """

    def __init__(
        self, scene: Scene, description: d.Description, catalogue: Catalogue, warnings: list[str]
    ) -> None:
        self._scene, self._warnings = scene, warnings
        self._names = dict(scene.world.layer_names)  # The scene's, with those that it will get.
        self._numbers: dict[int, int] = {}  # From the description's to the scene's.
        self._new: set[int] = set()  # Of the scene's.
        self._homeless: set[int] = set()  # Of the description's: those for which none was free.
        self._ignored: set[tuple[int, int, int]] = set()  # Dimensions, and two layers.
        items = [x for x, _ in catalogue.items if isinstance(x, _Layered)]
        used = {item.layer or 0 for item in items}
        self._match(description.layer_names or {}, used)
        self._match_matrix(3, description.world, used)
        self._match_matrix(2, description.world2d, used)
        if self._homeless or any(old != new for old, new in self._numbers.items()):
            for item in items:
                self._renumber(item)
            for wheel in (wheel for vehicle in description.vehicles for wheel in vehicle.wheels):
                wheel.include_layers = self._mask(wheel.include_layers)
                wheel.exclude_layers = self._mask(wheel.exclude_layers)

    def apply_filters(self, colliders: dict[d.Filter, list[Collider]]) -> None:
        """Gives collision filters layers of their own, which their names bring together again."""
        for filter_, members in colliders.items():
            if filter_.only is not None and not filter_.only:  # Nor does it accept the scene's.
                for collider in members:
                    collider.exclude_layers = _ALL
        apply_filters(self._scene.world, colliders, self._layer_of_filter, self._ignore_filters)

    def commit(self) -> None:
        self._scene.world.layer_names = self._names
        for dimensions, a, b in sorted(self._ignored):
            self._scene._world_for(dimensions).ignore_layer_collision(a, b)

    @functools.cached_property
    def _free(self) -> list[int]:
        """The layers that the scene neither names, uses nor ignores."""
        scene = self._scene
        taken = {0, *scene.world.layer_names, *(thing._layer for thing in scene._objects.values())}
        for world in scene._worlds:
            taken.update(part._layer for part in (*world.rigidbodies, *world.colliders))
            taken.update(body.layer for body in world.soft_bodies)
            taken.update(*(pair for pair in _PAIRS if world._are_layers_ignored(*pair)))
        return [layer for layer in range(LAYERS) if layer not in taken]

    def _claim(self, layer: int) -> bool:
        if is_free := layer not in self._names and layer != 0 and layer in self._free:
            self._free.remove(layer)
            self._new.add(layer)
        return is_free

    def _claim_any(self) -> int | None:
        """From the top, because programs number their own layers from the bottom."""
        return next((layer for layer in reversed(self._free) if self._claim(layer)), None)

    def _match(self, names: dict[int, str], used: set[int]) -> None:
        known = {name: layer for layer, name in self._names.items()}
        homeless = []
        for layer in sorted({0, *used, *names}, key=lambda layer: (layer in names, layer)):
            name = names.get(layer)
            if name in known:
                self._numbers[layer] = known[name]
            elif not name or layer == 0:
                self._claim(layer)
                self._numbers[layer] = layer
            elif self._claim(layer):
                self._numbers[layer], self._names[layer] = layer, name
            else:
                homeless.append(layer)
        for layer in sorted(homeless, key=lambda layer: layer not in used):
            if (free := self._claim_any()) is not None:
                self._numbers[layer], self._names[free] = free, names[layer]
            else:
                self._homeless.add(layer)
                self._warnings.append(
                    f"no layer is free for {names[layer]!r}, so it became layer 0"
                )
        for layer in sorted(used & self._numbers.keys()):
            if (number := self._numbers[layer]) != layer:
                self._warnings.append(
                    f"layer {names[layer]!r} is {number} here, not {layer}: "
                    "numbers and masks in scripts' fields were not changed"
                )

    def _counterparts(self) -> Iterator[tuple[int, int]]:
        """Each layer of the description that has one, with the scene's number for it."""
        yield from self._numbers.items()
        taken = {*self._numbers, *self._numbers.values(), *self._homeless}
        yield from ((layer, layer) for layer in range(LAYERS) if layer not in taken)

    def _match_matrix(self, dimensions: int, item: d.World | None, used: set[int]) -> None:
        ignored = {frozenset(pair) for pair in item.ignored_layers} if item else set()
        world = next((w for w in self._scene._worlds if w._dimensions == dimensions), None)
        if item is None and dimensions == 2:
            return
        pairs = itertools.combinations_with_replacement(self._counterparts(), 2)
        for (old_a, a), (old_b, b) in pairs:
            if old_a not in self._numbers:  # Nor is the other, which comes later.
                break
            is_ignored = frozenset((old_a, old_b)) in ignored
            if a in self._new or b in self._new:
                if is_ignored:
                    self._ignored.add((dimensions, a, b))
            elif old_a in used or old_b in used:
                is_known = is_ignored or old_b in self._numbers
                if is_known and is_ignored != bool(world and world._are_layers_ignored(a, b)):
                    one, other = (self._names.get(layer, layer) for layer in (a, b))
                    verb = "collide" if is_ignored else "ignore each other"
                    self._warnings.append(
                        f"{dimensions}D layers {one!r} and {other!r} {verb} here, unlike in it"
                    )

    def _renumber(self, item: _Layered) -> None:
        if item.layer is not None:
            item.layer = self._numbers.get(item.layer, 0)
        elif isinstance(item, d.Node):
            item.layer = self._numbers[0] or None
        if not isinstance(item, d.Node):
            item.include_layers = self._mask(item.include_layers)
            item.exclude_layers = self._mask(item.exclude_layers)
        if isinstance(item, d.Collider):
            item.force_send_layers = self._mask(item.force_send_layers)
            item.force_receive_layers = self._mask(item.force_receive_layers)
            item.callback_layers = self._mask(item.callback_layers)
            item.contact_capture_layers = self._mask(item.contact_capture_layers)

    def _mask(self, mask: int) -> int:
        mask &= _ALL
        if mask == 0:
            return 0
        # A mask that says "all but these" takes in the layers that the description does not know.
        result = _ALL if mask.bit_count() > LAYERS / 2 else 0
        for old, new in self._counterparts():
            result = result & ~(1 << new) | (mask >> old & 1) << new
        return result

    def _layer_of_filter(self, filter_: d.Filter) -> int | None:
        name, world = label_of(filter_), self._scene.world
        layer = next((layer for layer, known in self._names.items() if known == name), None)
        if layer is not None:
            return layer
        if (layer := self._claim_any()) is None:
            self._warnings.append(
                "too few layers are free for its collision filters, so some became ignored pairs, "
                "which do not hold between copies"
            )
            return None
        self._names[layer] = name
        # To the scene's own layers, it is as layer 0 is.
        rows = (other for other in range(LAYERS) if world._are_layers_ignored(0, other))
        self._ignored.update((3, layer, other) for other in rows)
        return layer

    def _ignore_filters(self, a: int, b: int) -> None:
        self._ignored.add((3, a, b))
