"""The things in a scene, and the bodies and colliders that they own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tumble.physics import Collider, Quaternion, Rigidbody, Shape, Vector3, World
from tumble.scene.frame import ORIGIN, Frame
from tumble.scene.transform import Transform
from tumble.scene.values import as_rotation, as_vector

if TYPE_CHECKING:
    from tumble.scene.scene import Scene


@dataclass(slots=True)
class _Mount:
    """A collider, and what it was made from before any transform applied."""

    collider: Collider
    shape: Shape
    position: Vector3
    rotation: Quaternion
    placed: Frame  # Where it was last put, relative to its body or the world.
    was_enabled: bool = True  # What to go back to when a scale of zero ends.


class GameObject:
    """A named thing with a transform, made by `Scene.create` or by loading a file."""

    def __init__(self, scene: Scene, name: str, parent: Transform | None, local: Frame) -> None:
        self.tag: str | None = None
        self.color: str | None = None
        self.user_data: Any = None
        self._scene = scene
        self._rigidbody: Rigidbody | None = None
        self._mounts: list[_Mount] = []
        self._name = ""
        self.name = name
        self._transform = Transform(self, parent, local)

    def __repr__(self) -> str:
        return f"<GameObject {self.path!r}>"

    @property
    def name(self) -> str:
        """Its rigidbody and colliders share it, unless they were given names of their own."""
        return self._name

    @name.setter
    def name(self, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"name must be a str, got {value!r}")
        for part in (self._rigidbody, *self.colliders):
            if part is not None and part.name == self._name:
                part.name = value
        self._name = value

    @property
    def path(self) -> str:
        """The names from the root down, as in "Truck/Wheel"."""
        return "/".join(reversed([t.game_object.name for t in self._transform._lineage()]))

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def transform(self) -> Transform:
        return self._transform

    @property
    def rigidbody(self) -> Rigidbody | None:
        """Its own. `collider.rigidbody` gives the one above that a collider has joined."""
        return self._rigidbody

    @property
    def colliders(self) -> tuple[Collider, ...]:
        """Its own, without those of its children."""
        return tuple(mount.collider for mount in self._mounts if not mount.collider.is_removed)

    def add_collider(
        self,
        shape: Shape,
        *,
        position: ArrayLike = ORIGIN.position,
        rotation: ArrayLike = ORIGIN.rotation,
        **options: Any,
    ) -> Collider:
        """Add a collider to the nearest rigidbody here or above, or a static one if there is none.

        The shape and its pose are in this object's space, and scale with it. The options are those
        of `World.add_collider`.
        """
        position, rotation = as_vector(position, "position"), as_rotation(rotation, "rotation")
        frame = self._transform._offset.child(position, rotation, ORIGIN.scale)
        body = self._transform._body()
        collider = (self._scene.world if body is None else body).add_collider(
            self._scene._scaled(shape, frame.scale, frame.shear),
            position=frame.position,
            rotation=frame.rotation,
            **{"name": self._name, **options},
        )
        if not any(frame.scale):
            collider.enabled = False
        self._mounts.append(_Mount(collider, shape, position, rotation, frame))
        collider._game_object = self
        return collider

    def add_rigidbody(self, **options: Any) -> Rigidbody:
        """Let physics move this object. Colliders here and below join it, now and later.

        The options are those of `World.add_rigidbody`; the pose is the transform's. A collider that
        joins is replaced by a copy with its settings and handlers: fetch it from `colliders`.
        """
        if self._rigidbody is not None:
            raise ValueError(f"{self.path!r} already has a rigidbody")
        for key in sorted(options.keys() & {"shape", "position", "rotation"}):
            raise TypeError(f"{key} comes from the object's transform and colliders; set it there")
        transform, world = self._transform, self._scene.world
        frame = transform._frame()
        self._rigidbody = body = world.add_rigidbody(
            position=frame.position, rotation=frame.rotation, **{"name": self._name, **options}
        )
        body._game_object, velocity = self, body.velocity
        transform._carrier = transform
        try:
            transform._move(transform._local)
        except ValueError:  # A plane cannot join a dynamic body, say.
            self._rigidbody, transform._carrier = None, None
            transform._move(transform._local)
            world.remove(body)
            raise
        body.velocity = velocity  # Of the centre of mass, wherever the colliders have put that.
        for key in sorted(options.keys() & {"material", "layer", "is_trigger"}):
            setattr(body, key, options[key])
        return body

    def _place_colliders(self) -> None:
        """Follow a change to this transform or one above it."""
        body, offset = self._transform._body(), self._transform._offset
        for mount in self._mounts:
            collider, old = mount.collider, mount.placed
            if collider.is_removed:
                continue
            new = offset.child(mount.position, mount.rotation, ORIGIN.scale)
            if (new.scale, new.shear) != (old.scale, old.shear):
                collider.shape = self._scene._scaled(mount.shape, new.scale, new.shear)
                if not any(new.scale):
                    mount.was_enabled, collider.enabled = collider.enabled, False
                elif not any(old.scale):
                    collider.enabled = mount.was_enabled
            if collider.rigidbody is not body:
                mount.collider = _moved(self._scene.world, collider, body, new)
            elif (new.position, new.rotation) != (old.position, old.rotation):
                collider.position, collider.rotation = new.position, new.rotation
            mount.placed = new


def _moved(world: World, old: Collider, body: Rigidbody | None, frame: Frame) -> Collider:
    """A copy on another body, in place of the original: the engine cannot move one across."""
    new = (world if body is None else body).add_collider(
        old.shape,
        position=frame.position,
        rotation=frame.rotation,
        material=old.material,
        is_trigger=old.is_trigger,
        layer=old.layer,
        name=old.name,
        surface_velocity=old.surface_velocity,
    )
    new.enabled, new.user_data, new._game_object = old.enabled, old.user_data, old._game_object
    new._handlers = old._handlers
    new._handlers_changed()
    world.remove(old)
    return new
