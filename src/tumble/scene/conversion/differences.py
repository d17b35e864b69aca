"""Tells which settings of a description do not hold in the scene that it is added to."""

from collections.abc import Iterator
from typing import Any

from tumble.physics import World2D
from tumble.scene import description as d
from tumble.scene.conversion.building import WORLD_SETTINGS
from tumble.scene.conversion.values import described, vector_in
from tumble.scene.scene import Scene


def different_settings(
    scene: Scene, description: d.Description, dimensions: set[int], has_defaults: bool
) -> Iterator[str]:
    """`dimensions` are those in which the description has bodies.

    Without `has_defaults`, a setting that has its default value counts as not given.
    """
    rows: list[tuple[str, Any, Any, Any]] = [
        (
            name,
            getattr(scene.time, name),
            getattr(description, name),
            getattr(d.Description(), name),
        )
        for name in ("fixed_delta_time", "time_scale")
    ]
    for size in sorted(dimensions, reverse=True):
        item = (description.world2d if size == 2 else None) or description.world or d.World()
        for name in ("gravity", "wind", *WORLD_SETTINGS):
            theirs, usual = getattr(item, name), getattr(d.World(), name)
            if isinstance(theirs, tuple):
                theirs, usual = (vector_in((*vector, 0.0)[:3], size) for vector in (theirs, usual))
            ours = described(getattr(scene._world_for(size), name))
            rows.append(("2D " * (size == 2) + name, ours, theirs, usual))
    for name, ours, theirs, usual in rows:
        if ours != theirs and (has_defaults or theirs != usual):
            yield f"its {name} is {theirs}, and this scene keeps {ours}"
    for name, (low, high) in description.input_axes.items():
        if tuple(map(set, scene.input._axes.get(name, ()))) != (set(low), set(high)):
            yield f"its keys for the axis {name!r} were not bound"
    for name, keys in description.input_buttons.items():
        if set(scene.input._buttons.get(name, ())) != set(keys):
            yield f"its keys for the button {name!r} were not bound"


def different_units(world: World2D, description: d.Description) -> Iterator[str]:
    theirs = (description.world2d or d.World()).units_per_metre or 1
    if theirs != (ours := world.units_per_metre):
        yield f"its units_per_metre is {theirs:g} and this scene's {ours:g}; nothing was scaled"
