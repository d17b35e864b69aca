"""Character controllers on objects: a kinematic body with a capsule among its colliders."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from tumble.kits.character.controller import SETTINGS, AnyController
from tumble.physics.body import AnyBody
from tumble.scene import bodies
from tumble.scene.frame import ORIGIN
from tumble.scene.mounts import live_mounts
from tumble.scene.planar import scene_pose
from tumble.scene.scripts.behaviour import CONTROLLER_HIT

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject

K = TypeVar("K", bound=AnyController)


def controller_of(body: AnyBody | None) -> AnyController | None:
    return body._character if body else None


def add_character(owner: GameObject, kind: type[K], options: dict[str, Any]) -> K:
    known = {"radius", "height", "center", "layer", "name", "interpolation", *SETTINGS}
    for key in sorted(options.keys() - known):
        raise TypeError(f"got an unexpected keyword argument {key!r}")

    def given(*keys: str) -> dict[str, Any]:
        return {key: options[key] for key in keys if key in options}

    dimensions = kind._world_type._dimensions
    world = owner._scene._world_for(dimensions)
    shape = kind._capsule(world, options.get("radius"), options.get("height"))
    bodies.add_body(owner, {"is_kinematic": True, **given("name", "interpolation")}, dimensions)
    collider = None
    try:
        center = options.get("center", ORIGIN.position)
        turn = kind._turn_in(owner.rigidbody, options.get("up"))
        collider = owner.add_collider(shape, position=center, rotation=turn, **given("layer"))
        return kind._around(collider, given(*SETTINGS))
    except BaseException:
        if collider is not None:
            world.remove(collider)
        bodies.remove_body(owner)
        raise


def tell_hits(owner: GameObject) -> None:
    scripts = [script for script in owner._scripts if hasattr(script.behaviour, CONTROLLER_HIT)]
    if scripts:
        with owner._scene._loop:
            for hit in owner.character_controller.hits:
                for script in scripts:
                    if owner.active_in_hierarchy and not script.is_removed:
                        owner._scene._loop.send(script, CONTROLLER_HIT, hit)


def follow_size(owner: GameObject) -> None:
    """Keep the unscaled capsule true after a crouch, for copies and for a change of scale."""
    collider = owner.character_controller.collider
    for item in live_mounts(owner):
        if item.collider is collider:
            x, y, z = (abs(part) or 1 for part in item.placed.scale)
            radius = collider.shape.radius / (max(x, z) if len(collider.position) == 3 else x)
            height = max(collider.shape.height / y, 2 * radius)
            owner._set_unscaled(collider, type(collider.shape)(radius, height))
            center = scene_pose(collider.position, collider.rotation)[0]
            owner._transform._shift_mount(collider, center)
