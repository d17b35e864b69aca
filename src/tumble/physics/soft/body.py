"""The handle to a rope, a cloth or a soft solid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble._core import ForceMode
from tumble.physics import arrays, events, pickling, touching
from tumble.physics.arrays import Floats, read_only
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.collider import checked_name
from tumble.physics.layers import Layer
from tumble.physics.material import PhysicsMaterial, checked_material
from tumble.physics.objects import Wrapper

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

T = TypeVar("T")
Kind = Literal["rope", "cloth", "solid"]
KINDS: tuple[Kind, ...] = "rope", "cloth", "solid"  # In the core's order.
Indices = NDArray[np.int64]

_FASTEST = 1e6  # m/s. The core stops a body that is much faster.
# The settings that mean something only for some kinds.
_ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "bend_stiffness": ("rope", "cloth"),
    "tear_strain": ("rope", "cloth"),
    "poisson_ratio": ("solid",),
}


def check_setting(mesh: _core.SoftMesh, name: str, value: object) -> None:
    """Refuses a setting that would do nothing for this mesh."""
    kind = KINDS[mesh.kind]
    if kind not in _ONLY_FOR.get(name, KINDS):
        raise TypeError(f"a {kind} has no {name}: it is for a {' or a '.join(_ONLY_FOR[name])}")
    if name in ("pressure", "bulk_modulus") and mesh.volume == 0 and value != 0:
        raise ValueError(
            f"{name} needs a closed surface: triangles that are all wound one way and leave no "
            "hole, or in 2D a rope with loop=True"
        )


def checked_indices(given: ArrayLike, name: str, count: int) -> NDArray[np.uint32]:
    """One index, several, or a mask. Negative ones count from the end."""
    try:
        array = np.asarray(list(given) if isinstance(given, set | frozenset) else given).reshape(-1)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if array.dtype == bool:
        if len(array) != count:
            raise ValueError(f"{name} as a mask must have {count} values, got {len(array)}")
        array = np.flatnonzero(array)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be whole numbers, got {given!r:.120}")
    outside = array[(array < -count) | (array >= count)]
    if outside.size:
        raise IndexError(f"{name} must be below {count}, got {outside[0]}")
    return (array.astype(np.int64) % count).astype(np.uint32)


class _Setting(Generic[T]):
    """A setting that the core holds, checks and describes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self.__doc__ = getattr(_core.SoftBody, name).__doc__

    @overload
    def __get__(self, body: None, kind: object = None) -> _Setting[T]: ...
    @overload
    def __get__(self, body: SoftBody, kind: object = None) -> T: ...
    def __get__(self, body: SoftBody | None, kind: object = None) -> Any:
        return self if body is None else getattr(body._native, self._name)

    def __set__(self, body: SoftBody, value: T) -> None:
        check_setting(body._native.mesh, self._name, value)
        setattr(body._native, self._name, value)


class _Given:
    """A part of the definition, which the handle keeps after the body's removal."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name.removeprefix("_")

    def __get__(self, body: SoftBody | None, kind: object = None) -> Any:
        return self if body is None else getattr(body._native, self._name)

    def __set__(self, body: SoftBody, value: object) -> None:
        setattr(body._native, self._name, value)


class SoftBody(Wrapper):
    """A rope, a cloth or a soft solid, in 3D or 2D.

    Made by `world.add_rope`, `world.add_cloth` and `world.add_soft_body`. Its arrays are read-only
    copies with a row for each vertex; assign a whole array to change one.
    """

    _native_type = _core.SoftBody
    _native: _core.SoftBody
    _world: AnyWorld
    _table = "_soft_bodies"
    _definition = "_name", "_material"
    _links = ()
    _body = None  # As for a static collider.
    _game_object: Any = None
    _handlers: events.Handlers | None = None
    user_data: Any = None
    # In hits and events it stands as its own collider.
    rigidbody: None = property(lambda _: None, doc="Always None.")  # type: ignore[assignment]
    is_trigger: bool = property(lambda _: False, doc="Always False.")  # type: ignore[assignment]

    def __init__(self) -> None:
        raise TypeError("use world.add_rope, world.add_cloth or world.add_soft_body")

    mass = _Setting[float]()
    stretch_stiffness = _Setting[float]()
    bend_stiffness = _Setting[float]()
    poisson_ratio = _Setting[float]()
    damping = _Setting[float]()
    pressure = _Setting[float]()
    bulk_modulus = _Setting[float]()
    tear_strain = _Setting[float]()
    thickness = _Setting[float]()
    drag = _Setting[float]()
    drag_coefficient = _Setting[float]()
    gravity_scale = _Setting[float]()
    include_layers = _Setting[int]()
    exclude_layers = _Setting[int]()
    self_collision = _Setting[bool]()
    enabled = _Setting[bool]()
    allow_sleep = _Setting[bool]()
    _name = _Given()
    _material = _Given()

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""
        return self._native.id

    @property
    def is_removed(self) -> bool:
        return self._native.is_removed

    @property
    def game_object(self) -> Any:
        """The GameObject that owns it; None outside a scene."""
        return self._game_object

    @property
    def kind(self) -> Kind:
        return KINDS[self._native.mesh.kind]

    @property
    def name(self) -> str:
        return self._native.name or f"soft body {self.id}"

    @name.setter
    def name(self, name: str | None) -> None:
        self._native._require_alive()
        self._native.name = checked_name(name)

    @property
    def layer(self) -> int:
        """0 to 31. A layer's name can be assigned too."""
        return self._native.layer

    @layer.setter
    def layer(self, layer: Layer) -> None:
        self._native.layer = self._world._layer_names.index(layer)

    @property
    def material(self) -> PhysicsMaterial:
        """Its friction. It bounces by its own elasticity, whatever the material's bounciness."""
        return self._native.material  # type: ignore[no-any-return]

    @material.setter
    def material(self, material: PhysicsMaterial | None) -> None:
        material = checked_material(material)
        self._native.set_material(material._surface, material)

    # Its vertices.

    def _rows(
        self, given: ArrayLike, name: str, count: int | None = None, **limit: float
    ) -> Floats:
        count = self._native.mesh.vertex_count if count is None else count
        return arrays.rows(given, name, (count, self._world._dimensions), **limit)

    def _vertices(self, given: ArrayLike | None) -> NDArray[np.uint32]:
        count = self._native.mesh.vertex_count
        return checked_indices(np.arange(count) if given is None else given, "vertices", count)

    @property
    def positions(self) -> Floats:
        """In the world. Assigning teleports the vertices, and their pins with them."""
        return read_only(self._native.positions())

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        if np.ndim(given := arrays.numbers(positions, "positions")) != 2:  # One row would crush it.
            raise ValueError(f"positions must have shape {self.positions.shape}, got {given.shape}")
        self._native.set_positions(self._rows(given, "positions"))

    @property
    def velocities(self) -> Floats:
        """One row may be assigned for all."""
        return read_only(self._native.velocities())

    @velocities.setter
    def velocities(self, velocities: ArrayLike) -> None:
        self._native.set_velocities(self._rows(velocities, "velocities", largest=_FASTEST))

    @property
    def render_positions(self) -> Floats:
        """Where to draw the vertices between steps, as with `Interpolation.INTERPOLATE`."""
        share = min(self._world._unspent_time / self._world.fixed_delta_time, 1)
        before: Floats = self._native.previous_positions()
        return read_only(before + (self.positions - before) * share)

    @property
    def rest_positions(self) -> Floats:
        """The shape in which it is not strained: the one that it was made in."""
        return read_only(self._native.mesh.points())

    @property
    def masses(self) -> Floats:
        """Each vertex's share of the mass. kg"""
        shares: Floats = self._native.mesh.mass_shares()
        return read_only(shares * self.mass)

    @property
    def center_of_mass(self) -> Any:
        """In the world."""
        return self._mean(self.positions)

    @property
    def velocity(self) -> Any:
        """Of its centre of mass."""
        return self._mean(self.velocities)

    def _mean(self, rows: Floats) -> Any:
        mean = (rows * self._native.mesh.mass_shares()[:, None]).sum(axis=0)
        return (_core.Vector3 if len(mean) == 3 else _core.Vector2)(*mean)

    @property
    def volume(self) -> float:
        """What its surface encloses now, or 0 if that is open or torn. In 2D it is an area."""
        mesh = self._native.mesh
        if mesh.volume == 0 or self._native.is_torn().any():
            return 0.0
        positions = self.positions
        corners = (positions - positions[0])[mesh.facets()]
        return float(np.linalg.det(corners).sum() / (6 if corners.shape[1] == 3 else 2))

    def add_force(
        self,
        force: ArrayLike,
        mode: ForceMode = ForceMode.FORCE,
        *,
        vertices: ArrayLike | None = None,
    ) -> None:
        """Pushes these vertices, or all of them, in the next step.

        One force or impulse is shared among them by mass. With a row for each, each gets its own.
        """
        if not isinstance(mode, ForceMode):
            raise TypeError(f"mode must be a ForceMode, got {mode!r}")
        chosen, masses = self._vertices(vertices), self.masses[:, None]
        rows = self._rows(force, "force", len(chosen))
        if mode in (ForceMode.ACCELERATION, ForceMode.VELOCITY_CHANGE):
            rows = rows * masses[chosen]
        elif np.ndim(force) == 1 and len(chosen):
            rows = rows * (masses[chosen] / masses[chosen].sum())
        total = np.zeros((len(masses), self._world._dimensions))
        np.add.at(total, chosen, rows)
        if mode in (ForceMode.IMPULSE, ForceMode.VELOCITY_CHANGE):
            velocities = self.velocities + total / masses
            self.velocities = arrays.require_finite(velocities, "the speed from force", _FASTEST)
        else:
            self._native.add_forces(total)

    # Pins.

    @property
    def pinned(self) -> Indices:
        """The vertices that are pinned, in ascending order."""
        return read_only(np.array([pin[0] for pin in self._native.pins()], dtype=np.int64))

    def pin(
        self, vertices: ArrayLike, to: AnyBody | Any = None, *, at: ArrayLike | None = None
    ) -> None:
        """Holds vertices to the world, or to a body, a character or a vehicle.

        They are held where they are, or `at` these points of the world, to which the next step
        takes them. So pinning a vertex again in each step drags it along.
        """
        chosen = self._vertices(vertices)
        if to is not None:
            to = self._world._own(getattr(to, "body", to), "to", (BodyBase,))
        points = self.positions[chosen] if at is None else self._rows(at, "at", len(chosen))
        self._native.pin(chosen, to, points, False)

    def unpin(self, vertices: ArrayLike | None = None) -> None:
        """Lets go of these vertices, or of all. They keep their velocities."""
        self._native.unpin(self._vertices(vertices))

    # Its elements.

    @property
    def elements(self) -> Indices:
        """The corners of a rope's segments, a cloth's triangles or a solid's cells."""
        return read_only(self._native.mesh.elements().astype(np.int64))

    @property
    def torn(self) -> Indices:
        """The rows of `elements` that have torn."""
        return read_only(np.flatnonzero(self._native.is_torn()))

    @property
    def surface(self) -> Indices:
        """What to draw: a rope's or a cloth's whole elements, or the outside of a solid.

        That is triangles which are counter-clockwise from outside, or in 2D its outline's segments.
        """
        if self.kind == "solid":
            return read_only(self._native.mesh.facets().astype(np.int64))
        return read_only(np.delete(self.elements, self.torn, axis=0))

    def tear(self, elements: ArrayLike) -> None:
        """Cuts these segments of a rope, or these triangles out of a cloth."""
        if self.kind == "solid":
            raise TypeError("a solid cannot tear: only a rope or a cloth can")
        self._native.tear(checked_indices(elements, "elements", self._native.mesh.element_count))

    # Its place in the world.

    @property
    def is_sleeping(self) -> bool:
        return self._native.is_sleeping

    def wake_up(self) -> None:
        self._native.wake_up()

    @property
    def touching(self) -> tuple[Any, ...]:
        """The colliders and the other soft bodies that it touched in the last step."""
        found = (self._world._living(key) for key in self._native.touching)
        return tuple(thing for thing in found if thing is not None)

    def get_contacts(self) -> list[events.Collision[Any, Any, Any]]:
        """Its collisions as the last step left them, also while it sleeps."""
        return touching.collisions(self)

    def is_touching(self, other: object) -> bool:
        """Whether the last step left it touching or overlapping a body or a collider."""
        return touching.is_touching(self, other)

    on_collision_enter = events.COLLISION_ENTER
    on_collision_stay = events.COLLISION_STAY
    on_collision_exit = events.COLLISION_EXIT
    on_trigger_enter = events.TRIGGER_ENTER
    on_trigger_stay = events.TRIGGER_STAY
    on_trigger_exit = events.TRIGGER_EXIT
    on_tear = events.SOFT_TEAR

    def off(self, handler: events.Handler) -> None:
        """Stops calling a handler."""
        events.remove_handler(self, handler)

    def _listen(self, bits: int) -> None:
        self._native.listen(bits)

    def _handlers_changed(self) -> None:
        if not self.is_removed:
            self._listen(events.listening_bits(self._handlers))

    def _require_alive(self) -> None:
        self._native._require_alive()

    def _remove(self) -> None:
        self._native._require_alive()
        self._before_removal()
        self._native.remove()
        self._world._soft_just_removed[self.id] = self._world._soft_bodies.pop(self.id)

    __reduce__ = pickling.reduce
    __deepcopy__ = pickling.deep_copy

    def __repr__(self) -> str:
        return f"<SoftBody {self.name!r}{', removed' if self.is_removed else ''}>"
