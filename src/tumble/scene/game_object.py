"""The things in a scene, and the bodies, colliders and scripts that they own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from numpy.typing import ArrayLike

from tumble import _core
from tumble.errors import RemovedError
from tumble.kits import CharacterController, CharacterController2D, Ragdoll
from tumble.physics.body import AnyBody
from tumble.physics.collider import AnyCollider
from tumble.physics.layers import Layer
from tumble.physics.shapes import AnyShape
from tumble.physics.soft import making
from tumble.physics.soft.body import SoftBody
from tumble.physics.soft.making import SoftSettings
from tumble.scene import bodies, characters, grids, mounts, ragdolls, soft_bodies
from tumble.scene.appearance import Appearance
from tumble.scene.frame import ORIGIN
from tumble.scene.scripts import event_dispatch
from tumble.scene.scripts.behaviour import Behaviour, Script
from tumble.scene.transform import Transform
from tumble.scene.values import as_rotation, as_vector
from tumble.unity_names import refusing

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

B = TypeVar("B", bound=Behaviour)


@refusing(
    active_self="use active",
    hide_flags="use hidden",
    is_static="an object without a rigidbody is static",
)
class GameObject(Appearance):
    """A named thing with a transform, made by `Scene.create` or by loading a file."""

    user_data: Any = None
    _rigidbody: AnyBody | None = None
    _is_body_undecided = False
    # Each of its colliders' shapes before scaling. `mounts.mount` replaces this empty one.
    _shapes: dict[AnyCollider, AnyShape] = {}  # noqa: RUF012
    _is_compound = False  # Whether colliders below it report as its own, as one trigger's parts.
    _rig: ragdolls.Rig | None = None  # On a ragdoll's root and on its limbs.
    _soft: soft_bodies.SoftMount | None = None
    _scripts: tuple[Script, ...] = ()
    _tag: str | None = None
    _layer: int | None = None
    _is_destroyed = False
    _transform: Transform

    def __init__(self, scene: Scene, name: str) -> None:
        """It is part of the scene once `_enter` is called, so a bad setting leaves nothing."""
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, got {name!r}")
        self._scene, self._name = scene, name

    def _enter(self, transform: Transform) -> None:
        self._transform, transform._game_object = transform, self
        self._scene._objects[transform._id] = self
        self._scene._names.update(self)
        self._changed()

    def __repr__(self) -> str:
        return f"<GameObject {self.path!r}{', destroyed' * self._is_destroyed}>"

    @property
    def name(self) -> str:
        """Its bodies and colliders share it, unless they were given names of their own."""
        return self._name

    @name.setter
    def name(self, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"name must be a str, got {value!r}")
        for part in (self._rigidbody, *self.colliders, self.soft_body):
            if part is not None and part.name == self._name:
                part.name = value
        self._name = value
        self._scene._names.update(self)
        self._changed()

    @property
    def path(self) -> str:
        """The names from the root down, as in "Truck/Wheel"."""
        return "/".join(reversed([t.game_object.name for t in self._transform._lineage()]))

    @property
    def tag(self) -> str | None:
        return self._tag

    @tag.setter
    def tag(self, value: str | None) -> None:
        self._tag = checked_tag(value)
        self._scene._names.update(self)
        self._changed()

    @property
    def layer(self) -> int:
        """Setting it, by number or by name, sets that of its colliders and its soft body."""
        parts = self._layered()
        return int(parts[0].layer) if parts else self._layer or 0

    @layer.setter
    def layer(self, value: Layer) -> None:
        self._layer = self._scene.world.layer_names.index(value)
        for part in self._layered():
            part.layer = self._layer
        self._changed()

    def _layered(self) -> tuple[Any, ...]:
        return self.colliders if self.soft_body is None else (*self.colliders, self.soft_body)

    @property
    def active(self) -> bool:
        """False takes it and all below it out of the physics, the scripts' loop and the picture."""
        return self._transform._is_active

    @active.setter
    def active(self, value: bool) -> None:
        scene = self._scene
        changed = self._transform._set_active(_core.check_flag(value, "active"))
        scene._revision += 1
        for key in changed:
            if scene._objects[key]._soft is not None:
                soft_bodies.review_activity(scene._objects[key])
        if scripts := [script for key in changed for script in scene._objects[key]._scripts]:
            with scene._loop:  # They hear of it when all is in place.
                for script in scripts:
                    scene._loop.review(script)

    @property
    def active_in_hierarchy(self) -> bool:
        """Whether it and all above it are active."""
        return self._transform._is_live

    @property
    def is_destroyed(self) -> bool:
        """A destroyed object still answers `name`, `path`, `tag` and `user_data`."""
        return self._is_destroyed

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def transform(self) -> Transform:
        return self._transform

    @property
    def rigidbody(self) -> Any:
        """Its own Rigidbody or Rigidbody2D, or None. See also `collider.rigidbody`."""
        return self._rigidbody

    @property
    def character_controller(self) -> Any:
        """Its CharacterController or CharacterController2D, or None."""
        return characters.controller_of(self._rigidbody)

    @property
    def vehicle(self) -> Any:
        """The Vehicle on its rigidbody, or None."""
        body = self._rigidbody
        return None if body is None or body.is_removed else body._vehicle

    @property
    def ragdoll(self) -> Any:
        """The Ragdoll whose root or limb it is, or None."""
        rig = self._rig
        return None if rig is None or rig.doll.is_removed else rig.doll

    @property
    def soft_body(self) -> Any:
        """The SoftBody that is its rope, its cloth or its soft solid, or None."""
        return None if self._soft is None or self._soft.body.is_removed else self._soft.body

    @property
    def colliders(self) -> tuple[Any, ...]:
        """Its own, without those of its children."""
        return tuple(collider for collider in self._shapes if not collider.is_removed)

    @property
    def behaviours(self) -> tuple[Behaviour, ...]:
        return tuple(script.behaviour for script in self._scripts)

    def add_collider(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike = ORIGIN.position,
        rotation: ArrayLike = ORIGIN.rotation,
        **options: Any,
    ) -> Any:
        """Add a collider to the nearest rigidbody here or above, or a static one if there is none.

        The shape, 3D or 2D, and its pose are in this object's space, and scale with it. The options
        are those of `World.add_collider`.
        """
        self._require_alive()
        if not isinstance(shape, AnyShape):
            raise TypeError(f"shape must be a shape such as Sphere(0.5), got {shape!r}")
        pose = as_vector(position, "position"), as_rotation(rotation, "rotation")
        if self._layer is not None:
            options.setdefault("layer", self._layer)
        bodies.fit_body(self._transform, shape._dimensions, self._name)
        body = self._transform._body()
        collider = mounts.add_collider(self, body, shape, *pose, {"name": self._name, **options})
        event_dispatch.connect(self)
        return collider

    def add_rigidbody(self, **options: Any) -> Any:
        """Let physics move this object. Colliders here and below join it, now and later.

        The options are those of `World.add_rigidbody`; the pose is the transform's. It is 2D if the
        colliders are. If they come later it may be replaced then: fetch it from `rigidbody`.
        """
        return bodies.add_body(self, options)

    def add_rigidbody2d(self, **options: Any) -> Any:
        """As `add_rigidbody`, but always a Rigidbody2D."""
        return bodies.add_body(self, options, 2)

    def add_character_controller(self, **options: Any) -> CharacterController:
        """Let this object walk. It gets a kinematic body and a capsule, which scales with it.

        The options are those of `CharacterController`, and `center`: the capsule's, in this
        object's space. The position is the transform's.
        """
        return characters.add_character(self, CharacterController, options)

    def add_character_controller2d(self, **options: Any) -> CharacterController2D:
        """As `add_character_controller`, in the scene's 2D world."""
        return characters.add_character(self, CharacterController2D, options)

    def add_rope(
        self,
        points: ArrayLike,
        *,
        mass: float = 1,
        loop: bool = False,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """As `World.add_rope`, in this object's space. It is 2D if the points are.

        The `pinned` vertices follow the object.
        """
        rest = soft_bodies.scaled_points(self, points, "points")
        mesh = making.rope_mesh(rest, _core.check_flag(loop, "loop"))
        return soft_bodies.add(self, mesh, mass, dict(settings))

    def add_cloth(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        mass: float = 1,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """As `World.add_cloth`, in this object's space. It is 2D if the vertices are.

        The `pinned` vertices follow the object.
        """
        rest = soft_bodies.scaled_points(self, vertices, "vertices")
        mesh = making.mesh_of("cloth", rest, triangles, "triangles")
        return soft_bodies.add(self, mesh, mass, dict(settings))

    def add_soft_body(
        self,
        shape: AnyShape,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        mass: float | None = None,
        density: float | None = None,
        resolution: int = 6,
        **settings: Unpack[SoftSettings],
    ) -> SoftBody:
        """As `World.add_soft_body`, in this object's space. The `pinned` vertices follow it."""
        pose = position, rotation
        return soft_bodies.add_solid(self, shape, pose, resolution, mass, density, dict(settings))

    def adopt_rigidbody(self, body: AnyBody) -> None:
        """Take over a body of the scene's world, with its colliders. The object moves to it."""
        bodies.adopt_body(self, body)

    def adopt_ragdoll(self, doll: Ragdoll) -> None:
        """Take over a ragdoll of the scene's world. Each limb gets a child, named after its bone.

        The object moves to the origin of the doll's skeleton, which is between a humanoid's feet.
        """
        ragdolls.adopt_ragdoll(self, doll)

    def add_behaviour(self, behaviour: B | type[B]) -> B:
        """Attach a script, or a new one of a class, and return it."""
        self._require_alive()
        if isinstance(behaviour, type) and issubclass(behaviour, Behaviour):
            behaviour = behaviour()
        if not isinstance(behaviour, Behaviour):
            raise TypeError(f"behaviour must be a Behaviour, got {behaviour!r}")
        if behaviour._tumble_script is not None:
            raise ValueError(f"behaviour is already attached: {behaviour!r}; make another")
        for world in self._scene._worlds:
            world._require_idle()
        self._scene._loop.add(self._attach(behaviour))
        return behaviour

    def get_behaviour(self, kind: type[B]) -> B | None:
        """Its first script of this class or a subclass."""
        return next((b for b in self.behaviours if isinstance(b, kind)), None)

    def get_behaviours(self, kind: type[B]) -> list[B]:
        return [behaviour for behaviour in self.behaviours if isinstance(behaviour, kind)]

    def get_behaviour_in_children(self, kind: type[B], include_inactive: bool = False) -> B | None:
        """The first such script on it or below it, depth first."""
        return next(iter(self.get_behaviours_in_children(kind, include_inactive)), None)

    def get_behaviours_in_children(self, kind: type[B], include_inactive: bool = False) -> list[B]:
        """Its own, and those of the active objects below it, depth first."""
        found, stack = [], [self._transform]
        while stack:
            transform = stack.pop()
            found += transform._game_object.get_behaviours(kind)
            stack += (
                child
                for child in reversed(transform.children)
                if include_inactive or child._is_live
            )
        return found

    def get_behaviour_in_parent(self, kind: type[B], include_inactive: bool = False) -> B | None:
        """The nearest such script on it or above it."""
        return next(iter(self.get_behaviours_in_parent(kind, include_inactive)), None)

    def get_behaviours_in_parent(self, kind: type[B], include_inactive: bool = False) -> list[B]:
        """Its own, and those of the active objects above it, nearest first."""
        line = (transform._game_object for transform in self._transform._lineage())
        chosen = (
            thing
            for thing in line
            if include_inactive or thing.active_in_hierarchy or thing is self
        )
        return [behaviour for thing in chosen for behaviour in thing.get_behaviours(kind)]

    def compare_tag(self, tag: str) -> bool:
        return self._tag == tag

    def set_active(self, value: bool) -> None:
        """The same as setting `active`."""
        self.active = value

    def _attach(self, behaviour: Behaviour) -> Script:
        script = behaviour._tumble_script = Script(behaviour, self)
        self._scripts += (script,)
        self._changed()
        event_dispatch.connect(self)
        return script

    def _character_moved(self) -> None:
        characters.tell_hits(self)

    def _character_resized(self) -> None:
        characters.follow_size(self)

    def _set_unscaled(self, collider: AnyCollider, shape: AnyShape) -> None:
        self._shapes[collider] = shape
        self._scene._scene_state.note(self)

    def _mounted_grid(self, collider: Any) -> Any:
        return grids.mounted_grid(self, collider)

    def _kinematic_changed(self) -> None:
        self._transform._review_body()

    def _body_leaving(self, body: AnyBody) -> None:
        if body is self._rigidbody and not self._is_destroyed:
            bodies.let_go_of_body(self)

    def _require_alive(self) -> None:
        if self._is_destroyed:
            raise RemovedError(f"{self.path!r} was destroyed")


def checked_tag(tag: str | None) -> str | None:
    if tag is not None and not isinstance(tag, str):
        raise TypeError(f"tag must be a str or None, got {tag!r}")
    return tag
