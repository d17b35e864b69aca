"""The 32 layers of a world, and their names."""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence

from tumble import _core

Layer = int | str


class LayerNames(MutableMapping[int, str]):
    """Names for layers: `world.layer_names[8] = "Enemies"`."""

    def __init__(self, names: Mapping[int, str] | Sequence[str] = ()) -> None:
        self._names: dict[int, str] = {}
        if isinstance(names, str):
            raise TypeError(f"layer_names must be a list or a mapping of names, got {names!r}")
        for layer, name in names.items() if isinstance(names, Mapping) else enumerate(names):
            if name != "":
                self[layer] = name

    def index(self, layer: Layer) -> int:
        """The number of a layer, given by number or by name."""
        if not isinstance(layer, str):
            return _core.check_whole(layer, "layer", 0, 31)
        for number, name in self._names.items():
            if name == layer:
                return number
        known = ", ".join(map(repr, self._names.values())) or "none"
        raise ValueError(
            f"no layer is named {layer!r} (names so far: {known}); "
            f"name one with world.layer_names[number] = {layer!r}"
        )

    def __setitem__(self, layer: int, name: str) -> None:
        layer = _core.check_whole(layer, "layer", 0, 31)
        if not isinstance(name, str):
            raise TypeError(f"a layer's name must be a str, got {name!r}")
        if name in self._names.values() and self.index(name) != layer:
            raise ValueError(f"layer {self.index(name)} is already named {name!r}")
        self._names[layer] = name

    def __getitem__(self, layer: int) -> str:
        return self._names[layer]

    def __delitem__(self, layer: int) -> None:
        del self._names[layer]

    def __iter__(self) -> Iterator[int]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(self._names)
