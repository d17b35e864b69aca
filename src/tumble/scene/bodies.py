"""Giving objects their rigidbodies, in whichever dimension, and taking them away."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

from tumble._core import BODY_SETTINGS
from tumble.physics.body import AnyBody, BodyBase
from tumble.scene.frame import ORIGIN
from tumble.scene.mounts import mixed_dimensions, mount
from tumble.scene.planar import engine_pose, scene_pose
from tumble.scene.scripts import event_dispatch
from tumble.scene.values import is_pair

if TYPE_CHECKING:
    from tumble.scene.game_object import GameObject
    from tumble.scene.transform import Transform

_NOT_OPTIONS = "shape", "position", "rotation"


def add_body(owner: GameObject, options: dict[str, Any], dimensions: int | None = None) -> AnyBody:
    require_none(owner)
    if not options.keys().isdisjoint(_NOT_OPTIONS):
        key = min(options.keys() & _NOT_OPTIONS)
        raise TypeError(f"{key} comes from the object's transform and colliders; set it there")
    chosen = dimensions or _likely_dimensions(owner, options)
    world = owner._scene._world_for(chosen)
    position, rotation = engine_pose(owner._transform._world_frame(False), chosen)
    options.setdefault("name", owner._name)
    body: AnyBody = world.add_rigidbody(position=position, rotation=rotation, **options)
    velocity = body.velocity
    try:
        _attach(owner, body)
    except ValueError:
        world.remove(body)
        raise
    if has_colliders := bool(body._collider_ids(1)):
        body.velocity = velocity  # Of the centre of mass, wherever the colliders have put that.
        for key in sorted(options.keys() & {"material", "layer", "is_trigger"}):
            setattr(body, key, options[key])
    owner._is_body_undecided = dimensions is None and not has_colliders
    return body


def adopt_body(owner: GameObject, body: AnyBody) -> None:
    require_none(owner)
    if not isinstance(body, BodyBase):
        raise TypeError(f"body must be a Rigidbody or a Rigidbody2D, got {body!r}")
    if body._world not in owner._scene._worlds:
        raise ValueError(f"body belongs to a world that is not this scene's: {body!r}")
    if body._game_object is not None:
        raise ValueError(f"body already belongs to {body._game_object.path!r}")
    transform, colliders = owner._transform, body.colliders
    require_unscaled(owner)
    position, rotation = scene_pose(body.position, body.rotation)
    if body._world._dimensions == 2:
        position += (0, 0, transform._frame().position.z)
    before = transform._frame()
    transform._set_pose(position, rotation, False)
    try:
        _attach(owner, body)
    except ValueError:
        transform._set_pose(before.position, before.rotation, False)
        raise
    for collider in colliders:
        mount(owner, collider, collider.shape, *scene_pose(collider.position, collider.rotation))
    event_dispatch.connect(owner)


def remove_body(owner: GameObject) -> None:
    """Its objects' colliders stay, and join the next body above or become static."""
    body = owner._rigidbody
    if body is not None:
        _set_body(owner, None)
        body._world.remove(body)


def let_go_of_body(owner: GameObject) -> None:
    """Before `world.remove` takes it with its colliders, while its pose can still be read."""
    for transform in owner._transform._subtree():
        if transform._body() is owner._rigidbody:
            transform._game_object._shapes = {}
            transform._game_object._changed()
    _set_body(owner, None)


def fit_body(below: Transform, dimensions: int, path: str, noun: str = "collider") -> None:
    """Make ready the body above a transform, if any, for a part of these dimensions.

    One that was added before any collider could only guess, and is replaced if it guessed wrong.
    """
    old = below._body()
    if old is None:
        return
    owner = old._game_object
    if old._world._dimensions != dimensions:
        holds = (t._game_object.soft_body for t in owner._transform._subtree() if t._body() is old)
        if not owner._is_body_undecided or old.colliders or old.joints or any(holds):
            raise mixed_dimensions(path, dimensions, noun)
        settings = _settings_of(old)
        settings["velocity"] = (*old.velocity, 0)[:dimensions]
        spin = old.angular_velocity
        settings["angular_velocity"] = spin.z if dimensions == 2 else (0, 0, spin)
        values = {name: getattr(old, name) for name in BODY_SETTINGS}
        remove_body(owner)
        new = add_body(owner, settings, dimensions)
        for name, value in values.items():
            setattr(new, name, value)
        new.user_data, new._handlers = old.user_data, old._handlers or new._handlers
        new._handlers_changed()
        old._explain_removal(
            f"the body of {old.name!r} was replaced when a collider of the other dimension "
            "joined it: use game_object.rigidbody, add the collider first, or call add_rigidbody2d"
        )


def fit_body_to_subtree(parent: Transform, top: Transform) -> None:
    """The same for the colliders that would join that body if `top` had this parent."""
    body = parent._body()
    is_undecided = body is not None and body._game_object._is_body_undecided
    if is_undecided and len(dimensions := _loose_dimensions(top)) == 1:
        fit_body(parent, dimensions.pop(), top._game_object.name)


def _settings_of(body: AnyBody) -> dict[str, Any]:
    """The keywords that would make one like it, but for the rest of its settings."""
    mass = {"mass": body.mass} if body.density is None else {"density": body.density}
    parts = {"material": body._material, "layer": body._layer, "is_trigger": body._is_trigger}
    return {"name": body.name, "is_kinematic": body.is_kinematic} | mass | parts


def _loose_dimensions(top: Transform) -> set[int]:
    """Those of the parts, here and below, that a body at or above `top` would take."""
    found, transforms = set(), [top]
    for transform in transforms:
        if transform._game_object._rigidbody is None:
            parts = *transform._game_object.colliders, transform._game_object.soft_body
            found |= {part._world._dimensions for part in parts if part is not None}
            transforms += transform.children
    return found


def _likely_dimensions(owner: GameObject, options: dict[str, Any]) -> int:
    if found := _loose_dimensions(owner._transform):
        return max(found)
    if is_pair(options.get("velocity")) or isinstance(options.get("angular_velocity"), Real):
        return 2
    world, *flat = owner._scene._worlds
    return 2 if any(other._colliders for other in flat) and not world._colliders else 3


def require_unscaled(owner: GameObject) -> None:
    if owner._transform.lossy_scale != ORIGIN.scale:
        raise ValueError(f"{owner.path!r} is scaled: adopt the body first, or scale a child")


def require_none(owner: GameObject) -> None:
    owner._require_alive()
    if owner._rigidbody is not None:
        raise ValueError(f"{owner.path!r} already has a rigidbody")


def _set_body(owner: GameObject, body: AnyBody | None) -> None:
    owner._transform._set_body(body)
    owner._rigidbody = body
    owner._changed()


def _attach(owner: GameObject, body: AnyBody) -> None:
    _set_body(owner, body)
    body._game_object = owner
    if body._enabled != (is_live := owner._transform._is_live):
        body._enabled = is_live
    event_dispatch.connect(owner)
