"""Destroying objects and their parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tumble.kits import Vehicle
from tumble.kits.character.controller import ControllerBase
from tumble.physics import Joint
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.scene.bodies import remove_body
from tumble.scene.game_object import GameObject
from tumble.scene.scripts.behaviour import Behaviour, script_of

if TYPE_CHECKING:
    from tumble.scene.scene import Scene


def check_target(scene: Scene, target: object) -> None:
    if isinstance(target, ControllerBase | Vehicle):
        target = target.body
    if isinstance(target, GameObject | Behaviour):
        is_ours = target.scene is scene
    elif isinstance(target, BodyBase | ColliderBase | Joint):
        is_ours = target._world in scene._worlds
    else:
        kinds = "a GameObject, Behaviour, body, collider or joint"
        raise TypeError(f"target must be {kinds}, got {target!r}")
    if not is_ours:
        raise ValueError(f"target belongs to another scene: {target!r}")


def destroy_now(scene: Scene, target: Any) -> None:
    if isinstance(target, GameObject):
        _destroy_object(target)
    elif isinstance(target, Behaviour):
        script = script_of(target)
        scene._loop.remove(script)
        if script in script.game_object._scripts:
            script.game_object._scripts.remove(script)
    elif isinstance(target, ControllerBase):
        destroy_now(scene, target.collider)
        destroy_now(scene, target.body)
    elif isinstance(target, Vehicle) and not target.is_removed:
        made, target._made = target._made, ()
        target._remove()
        for part in [part for body in made for part in (*body.colliders, body)]:
            destroy_now(scene, part)
    elif isinstance(target, BodyBase) and target._game_object and not target.is_removed:
        remove_body(target._game_object)
    elif not target.is_removed:
        target._world.remove(target)
    scene._revision += 1


def _destroy_object(top: GameObject) -> None:
    if top._is_destroyed:
        return
    scene = top._scene
    while True:  # `on_destroy` sees everything whole, and may add to it or rescue children from it.
        doomed = [transform._game_object for transform in top._transform._subtree()]
        scripts = [s for thing in doomed for s in thing._scripts if not s.is_removed]
        if not scripts:
            break
        for script in scripts:
            if top._transform in script.game_object._transform._lineage():
                scene._loop.remove(script)
            if top._is_destroyed:  # The script has restored a snapshot from before it was made.
                return
    for thing in doomed:
        thing._is_destroyed, thing._is_live = True, False
        for part in (thing._rigidbody, *thing.colliders):
            if part is not None and not part.is_removed:
                part._world.remove(part)
        del scene._objects[thing]
    if top._transform._parent is not None:
        del top._transform._parent._children[top._transform]
