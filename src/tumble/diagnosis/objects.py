"""Finds mistakes in a scene's objects: non-uniform scales and missing assets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tumble.physics import Circle, Sphere
from tumble.scene import GameObject, Scene
from tumble.scene.finding import Finding, label
from tumble.scene.mounts import Mount, live_mounts

SCALE_TOLERANCE = 0.01  # A fraction of the largest scale.


def non_uniform_scale(scene: Scene) -> Iterator[Finding]:
    for owner in scene.objects:
        faults = [_parent_scale_fault(owner), *map(_shape_scale_fault, live_mounts(owner))]
        for fault in filter(None, faults):
            yield Finding("non-uniform-scale", label(owner), f"{owner.path} {fault[0]}.", fault[1])


def _parent_scale_fault(owner: GameObject) -> tuple[str, str] | None:
    body, parent = owner.rigidbody, owner.transform.parent
    if body is None or parent is None or body.is_kinematic:
        return None
    if not _is_non_uniform(parent.lossy_scale[: body._world._dimensions]):
        return None
    return (
        f"is a dynamic body below a scale of {parent.lossy_scale:.3g}, so the shape that its "
        "transform describes changes as it turns",
        f"Move it out from under {parent.game_object.path}, or scale that evenly.",
    )


def _shape_scale_fault(mount: Mount) -> tuple[str, str] | None:
    """Returns the problem and its fix, if a collider's shape cannot follow its transform."""
    shape, (x, y, z), shear = mount.shape, mount.placed.scale, mount.placed.shear
    kind = type(shape).__name__
    if hasattr(shape, "radius"):
        is_2d = shape._dimensions == 2
        is_ball = isinstance(shape, Sphere | Circle)
        radial_scales = ((x, y) if is_ball else (x,)) + (() if is_2d else (z,))
        if _is_non_uniform(radial_scales):
            return (
                f"scales its {kind} by {mount.placed.scale[: shape._dimensions]}, but it stays "
                "round and takes the largest",
                f"Scale it evenly, or use a {'Polygon' if is_2d else 'ConvexHull'}.",
            )
    elif not hasattr(shape, "size"):
        return None
    skew = max(abs(shear[i]) for i in (1, 2, 3, 5, 6, 7)) if shear else 0
    if skew > SCALE_TOLERANCE * max(abs(x), abs(y), abs(z)):
        return (
            f"is turned below an uneven scale, which would skew its {kind}; that cannot be skewed",
            "Put the scale on the objects that hold the colliders, not on their parents.",
        )
    return None


def _is_non_uniform(scales: Iterable[float]) -> bool:
    sizes = [abs(scale) for scale in scales]
    return max(sizes) - min(sizes) > SCALE_TOLERANCE * max(sizes)


def missing_asset(scene: Scene) -> Iterator[Finding]:
    fix = "Put the file there, or correct its path."
    for owner in scene.objects:
        for kind, file in (("model", owner.model), ("sprite", owner.sprite)):
            if file is not None and not file.is_file():
                message = f"The {kind} of {owner.path} is missing: there is no {file.absolute()}."
                yield Finding("missing-asset", label(owner), message, fix)
    for warning in scene.warnings:
        if " is missing" in warning:  # Every file reader uses these words.
            yield Finding("missing-asset", warning.partition(": ")[0], f"{warning}.", fix)
