"""Destroying objects and their parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tumble.kits import Ragdoll, Vehicle
from tumble.kits.character.controller import ControllerBase
from tumble.physics import Joint
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.physics.soft.body import SoftBody
from tumble.scene.bodies import remove_body
from tumble.scene.game_object import GameObject
from tumble.scene.ragdolls import limb_objects
from tumble.scene.scripts.behaviour import Behaviour, script_of

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

PREFABS = "Prefabs"  # The name of an inactive object below which prefabs wait.


def holds_prefabs(thing: GameObject) -> bool:
    return thing._name == PREFABS and not thing._transform._is_active


def check_target(scene: Scene, target: object) -> None:
    if isinstance(target, GameObject):
        is_ours = target._scene is scene
    elif isinstance(target, Behaviour):
        is_ours = target.scene is scene
    elif isinstance(target, ControllerBase | Vehicle):
        is_ours = target.body._world in scene._worlds
    elif isinstance(target, BodyBase | ColliderBase | Joint | Ragdoll | SoftBody):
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
        owner = script.game_object
        owner._scripts = tuple(other for other in owner._scripts if other is not script)
        owner._changed()
    elif isinstance(target, ControllerBase):
        destroy_now(scene, target.collider)
        destroy_now(scene, target.body)
    elif isinstance(target, Vehicle) and not target.is_removed:
        made, target._made = target._made, ()
        target._remove()
        for part in [part for body in made for part in (*body.colliders, body)]:
            destroy_now(scene, part)
    elif isinstance(target, Ragdoll):
        for limb in limb_objects(target):
            _destroy_object(limb)
        if not target.is_removed:
            target.remove()
    elif isinstance(target, BodyBase) and target._game_object and not target.is_removed:
        remove_body(target._game_object)
    elif not target.is_removed:
        target._world.remove(target)
    scene._revision += 1


def _destroy_object(top: GameObject) -> None:
    if top._is_destroyed:
        return
    scene, root = top._scene, top._transform
    objects = scene._objects
    while True:  # `on_destroy` sees everything whole, and may add to it or rescue children from it.
        doomed = [objects[key] for key in root._subtree_ids()]
        revision = scene._revision
        for thing in doomed:
            for script in thing._scripts:
                # Only a change to the scene can have rescued it.
                if scene._revision == revision or _is_below(thing, top):
                    scene._loop.remove(script, is_silent=_is_prefab(thing))
                if top._is_destroyed:  # The script has restored a snapshot from before it was made.
                    return
        if scene._revision == revision:
            break
        if all(s.is_removed for key in root._subtree_ids() for s in objects[key]._scripts):
            doomed = [objects[key] for key in root._subtree_ids()]
            break
    for thing in doomed:
        mark_destroyed(thing)
        for part in (thing.soft_body, thing._rigidbody, *thing._shapes):
            if part is not None and not part.is_removed:
                part._world.remove(part)
    root._remove()
    for thing in doomed:
        del objects[thing._transform._id]
        scene._unbound.pop(thing, None)
        if thing._rig is not None and thing._rig.doll.is_removed:
            thing._rig.doll._set_mode("limp")  # The world keeps any other.
        scene._names.update(thing)
        scene._scene_state.note(thing)


def _is_prefab(thing: GameObject) -> bool:
    transform = thing._transform
    return not transform._is_live and any(
        holds_prefabs(t._game_object) for t in transform._lineage()
    )


def _is_below(thing: GameObject, top: GameObject) -> bool:
    return not thing._is_destroyed and top._transform._contains(thing._transform)


def mark_destroyed(thing: GameObject) -> None:
    thing._transform._last_parent = thing._transform.parent
    thing._is_destroyed = True
