"""Mistakes in a scene's objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tumble.physics import Circle, Sphere
from tumble.scene import GameObject, Scene
from tumble.scene.finding import Finding
from tumble.scene.mounts import Mount, live_mounts

UNEVEN = 0.01  # Of the largest scale.


def non_uniform_scale(scene: Scene) -> Iterator[Finding]:
    for thing in scene.objects:
        faults = [_uneven_parent(thing), *map(_misshapen, live_mounts(thing))]
        for fault in filter(None, faults):
            yield Finding("non-uniform-scale", thing.path, f"{thing.path} {fault[0]}.", fault[1])


def _uneven_parent(thing: GameObject) -> tuple[str, str] | None:
    body, parent = thing.rigidbody, thing.transform.parent
    if body is None or parent is None or body.is_kinematic:
        return None
    if not _is_uneven(parent.lossy_scale[: body._world._dimensions]):
        return None
    return (
        f"is a dynamic body below a scale of {parent.lossy_scale:.3g}, so the shape that its "
        "transform describes changes as it turns",
        f"Move it out from under {parent.game_object.path}, or scale that evenly.",
    )


def _misshapen(item: Mount) -> tuple[str, str] | None:
    shape, (x, y, z), shear = item.shape, item.placed.scale, item.placed.shear
    kind = type(shape).__name__
    if hasattr(shape, "radius"):
        is_flat = shape._dimensions == 2
        is_ball = isinstance(shape, Sphere | Circle)
        across = ((x, y) if is_ball else (x,)) + (() if is_flat else (z,))
        if _is_uneven(across):
            return (
                f"scales its {kind} by {item.placed.scale[: shape._dimensions]}, but it stays "
                "round and takes the largest",
                f"Scale it evenly, or use a {'Polygon' if is_flat else 'ConvexHull'}.",
            )
    elif not hasattr(shape, "size"):
        return None
    skew = max(abs(shear[i]) for i in (1, 2, 3, 5, 6, 7)) if shear else 0
    if skew > UNEVEN * max(abs(x), abs(y), abs(z)):
        return (
            f"is turned below an uneven scale, which would skew its {kind}; that cannot be skewed",
            "Put the scale on the objects that hold the colliders, not on their parents.",
        )
    return None


def _is_uneven(scales: Iterable[float]) -> bool:
    sizes = [abs(scale) for scale in scales]
    return max(sizes) - min(sizes) > UNEVEN * max(sizes)


def missing_asset(scene: Scene) -> Iterator[Finding]:
    fix = "Put the file there, or correct its path."
    for thing in scene.objects:
        for kind, file in (("model", thing.model), ("sprite", thing.sprite)):
            if file is not None and not file.is_file():
                message = f"The {kind} of {thing.path} is missing: there is no {file.absolute()}."
                yield Finding("missing-asset", thing.path, message, fix)
    for warning in scene.warnings:
        if " is missing" in warning:  # As every file reader words it.
            yield Finding("missing-asset", warning.partition(": ")[0], f"{warning}.", fix)
