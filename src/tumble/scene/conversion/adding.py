"""The ways to bring something into a scene: as a level, as a prefab, or as one copy."""

from numpy.typing import ArrayLike

from tumble import _core
from tumble.scene.cloning import clone
from tumble.scene.conversion.binding import Classes
from tumble.scene.conversion.differences import different_settings
from tumble.scene.conversion.excerpts import Excerpt
from tumble.scene.conversion.merging import Merger, Source
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.game_object import GameObject
from tumble.scene.lifetime import PREFABS, destroy_now, holds_prefabs
from tumble.scene.scene import Scene
from tumble.scene.transform import Transform
from tumble.scene.values import as_rotation, as_vector


def place_in(
    parent: Transform | None, position: ArrayLike | None, rotation: ArrayLike | None
) -> Frame:
    """The pose in the world. What is left out is the parent's."""
    above = parent._frame() if parent else ORIGIN
    return Frame(
        above.position if position is None else as_vector(position, "position", above.position.z),
        above.rotation if rotation is None else as_rotation(rotation, "rotation"),
        ORIGIN.scale,
    )


def add_level(
    scene: Scene,
    source: Source,
    name: str,
    classes: Classes,
    *,
    place: Frame,
    parent: Transform | None,
    has_defaults: bool,
) -> Merger:
    """No script has run until the caller starts them."""
    merger = Merger(scene, source, place)
    with merger.merging(name, classes) as top:
        if parent is not None:
            top._transform.set_parent(parent)
        merger.warnings += different_settings(
            scene, merger.description, merger.dimensions, has_defaults
        )
        top.active = True
        merger.put_to_sleep()
        merger.attach()
    return merger


def add_prefab(scene: Scene, source: Source, name: str, classes: Classes) -> GameObject:
    merger = Merger(scene, source)
    holder = next(filter(_is_holder, scene._objects.values()), None)
    with merger.merging(PREFABS, classes) as top:
        prefab = _single_root(top, name)
        prefab.active = True
        if holder is not None:
            for child in top._transform.children:
                child.set_parent(holder, False)
        merger.attach()
    if holder is not None:
        destroy_now(scene, top)
    merger.start_scripts()
    return prefab


def _is_holder(thing: GameObject) -> bool:
    is_root = holds_prefabs(thing) and thing._transform.parent is None
    return is_root and thing._transform._frame() == ORIGIN


def _single_root(top: GameObject, name: str) -> GameObject:
    """Puts the objects below one of them, if only that one has anything, or else below a new one.

    The prefabs that its scripts refer to stay beside it, so that its copies share them.
    """
    children = (child._game_object for child in top._transform.children)
    roots = [thing for thing in children if not holds_prefabs(thing)]
    chosen = roots if len(roots) == 1 else list(filter(_has_anything, roots))
    prefab = chosen[0] if len(chosen) == 1 else top._scene.create(name, parent=top)
    for other in roots:
        if other is not prefab:
            other._transform.set_parent(prefab, len(chosen) == 1)
    return prefab


def _has_anything(thing: GameObject) -> bool:
    """Whether it is more than a marker, as a light or the far end of a joint is in a glTF file."""
    parts = thing._rigidbody, thing._shapes, thing.soft_body, thing._model, thing._sprite
    return any(parts) or bool(thing._transform.children)


def instantiate(
    original: GameObject,
    copy: GameObject,
    parent: Transform | None,
    position: ArrayLike | None,
    rotation: ArrayLike | None,
    active: bool | None,
) -> GameObject:
    """Makes `copy` a copy of another scene's object, by way of a prefab that is then destroyed."""
    merger = Merger(copy._scene, Excerpt(original))
    is_active = original.active if active is None else _core.check_flag(active, "active")
    frame = original._transform._frame()
    if parent is not None:
        frame = parent._frame().child(*original._transform._current_local()[:3])
    place = (
        frame.position if position is None else as_vector(position, "position", frame.position.z),
        frame.rotation if rotation is None else as_rotation(rotation, "rotation"),
    )
    with merger.merging(PREFABS, {}) as top:
        merger.attach()
        clone(top._transform.children[0]._game_object, copy, parent, *place, False)
    destroy_now(copy._scene, top)
    copy.active = is_active
    return copy
