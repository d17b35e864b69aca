"""What the presets share: placing bodies, and leaving nothing behind after a mistake."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypedDict

from numpy.typing import ArrayLike

from tumble import _core
from tumble.kits.upright import upright
from tumble.kits.vehicle.wheel import Wheel
from tumble.physics import Box, Quaternion, Rigidbody, Vector3, World
from tumble.physics.collider import checked_name
from tumble.physics.layers import Layer
from tumble.physics.objects import engine_class

if TYPE_CHECKING:
    from tumble.kits.vehicle.vehicle import Vehicle

Triple = tuple[float, float, float]


class Options(TypedDict, total=False):
    """The keywords that every preset takes."""

    rotation: ArrayLike
    spring_gravity: float | None
    layer: Layer
    name: str | None


class VehicleBuilder:
    """Builds in a frame whose origin is on the ground. Use it in a `with`."""

    def __init__(
        self, kind: type, world: World, position: ArrayLike, name: str, options: Options
    ) -> None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a 3D World, got {world!r}")
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"got an unexpected keyword argument {unknown.pop()!r}")
        self.world, self.name = world, checked_name(options.get("name")) or name
        self.origin: Vector3 = _core.check_point(position, "position", 3)
        self.rotation: Quaternion = _core.check_rotation(
            options.get("rotation", upright(world)), "rotation"
        )
        self._vehicle_type = engine_class(kind)
        self._layer = options.get("layer", 0)
        self._spring_gravity = options.get("spring_gravity")
        self._bodies: list[Rigidbody] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is not None:
            for body in self._bodies:
                self.world.remove(body)

    def at(self, point: Triple) -> Vector3:
        return self.origin + self.rotation * point

    def box(
        self, part: str, size: Triple, centre: Triple, mass: float, **keywords: Any
    ) -> Rigidbody:
        """A body whose centre of mass stays in the middle of this box, whatever is added to it."""
        body = self.world.add_rigidbody(
            Box(size),
            position=self.at(centre),
            rotation=self.rotation,
            mass=_core.check_size(mass, "mass"),
            layer=self._layer,
            name=f"{self.name} {part}".strip(),
            **keywords,
        )
        self._bodies.append(body)
        body.center_of_mass = (0, 0, 0)
        return body

    def vehicle(self, body: Rigidbody, wheels: Iterable[Wheel], **settings: Any) -> Vehicle:
        vehicle: Vehicle = self._vehicle_type(
            body, wheels, spring_gravity=self._spring_gravity, **settings
        )
        vehicle._made = (body,)
        return vehicle

    def finish(self, vehicle: Vehicle) -> Vehicle:
        vehicle._made = tuple(self._bodies)
        return vehicle


def axle(
    half_track: float, body_height: float, z: float, radius: float, **settings: Any
) -> list[Wheel]:
    """A left and a right wheel that, at rest, hold their body's origin `body_height` up."""
    spring = settings["suspension"]
    y = radius + spring.travel * (1 - spring.target) - body_height
    return [Wheel((x, y, z), radius, **settings) for x in (-half_track, half_track)]
