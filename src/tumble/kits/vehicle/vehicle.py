"""The vehicle: a body, its wheels, its controls, and what it pulls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _core
from tumble.errors import RemovedError
from tumble.kits.vehicle import presets, tuning
from tumble.kits.vehicle.parts import RPM, Engine, Gearbox, or_none
from tumble.kits.vehicle.track import Track
from tumble.kits.vehicle.wheel import Wheel, WheelDefinition, instance_of
from tumble.physics import BallJoint, Rigidbody, Vector3, pickling
from tumble.physics.collider import checked_name
from tumble.physics.joints.base import AnyJoint, Setting
from tumble.physics.joints.settings import optional
from tumble.physics.objects import Wrapper

_GEARBOX = Gearbox()


def _steer_angle(value: Any, name: str) -> float:
    if _core.check_not_negative(value, name) >= 90:
        raise ValueError(f"{name} must be under 90 degrees, got {value!r}")
    return float(value)


class _Control:
    """A pedal or a lever. The core holds its value."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, vehicle: Vehicle, kind: object = None) -> float:
        if vehicle is None:
            return self
        return getattr(vehicle._driver(), self._name)  # type: ignore[no-any-return]

    def __set__(self, vehicle: Vehicle, value: float) -> None:
        setattr(vehicle._driver(), self._name, value)


class _Coupled:
    """What a vehicle refers to. The core holds their ids, so removed ones drop out."""

    def __init__(self, empty: object) -> None:
        self._empty = empty

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, vehicle: Vehicle, kind: object = None) -> Any:
        if vehicle is None:
            return self

        def find(ids: Any) -> Any:
            return tuple(map(find, ids)) if isinstance(ids, tuple) else vehicle._world._living(ids)

        found = find((vehicle._native.links or {}).get(self._name, self._empty))
        if not isinstance(found, tuple):
            return found
        return tuple(item for item in found if (item[0] if isinstance(item, tuple) else item))

    def __set__(self, vehicle: Vehicle, value: Any) -> None:
        def ids(things: Any) -> Any:
            return tuple(map(ids, things)) if isinstance(things, tuple) else things and things.id

        vehicle._native.links = (vehicle._native.links or {}) | {self._name: ids(value)}


class Vehicle(Wrapper):
    """Wheels on a body, which faces −Z. `world.step()` drives it.

    Without an engine, only each wheel's own `motor_torque` moves it. Springs are set for the body's
    mass and the world's gravity as they are now, and again whenever a setting changes.
    """

    engine: Setting[Engine | None] = Setting(partial(optional, Engine))
    gearbox = Setting(instance_of(Gearbox))
    max_steer_angle = Setting(_steer_angle, "Of a wheel midway along the steered axle. Degrees.")
    axle_lock = Setting(_core.check_share, "Each axle's differential: 0 is open and 1 locked.")
    center_lock = Setting(_core.check_share, "The differential between the axles, likewise.")
    traction_control = Setting(_core.check_flag, "Keeps the engine from spinning the wheels.")
    anti_lock = Setting(_core.check_flag, "Keeps `brake` from locking the wheels.")
    spring_gravity = Setting(
        or_none(_core.check_not_negative),
        "The gravity that its springs are set for, as on a planet; None takes the world's. m/s²",
    )

    throttle = _Control("From −1, which reverses an automatic, to 1.")
    steer = _Control("From −1 (left) to 1 (right).")
    handbrake = _Control("From 0 to 1. Trailers do not feel it.")
    clutch = _Control("The pedal: 1 parts the engine from the wheels.")

    _native_type = _core.Vehicle
    _native: _core.Vehicle
    _table = "_kits"
    _definition = "name", "_settings"
    _links = "_body", "_track"
    _members: tuple[Wheel, ...]  # Its own wheels.
    _couplings = _Coupled(())  # Pairs of a hitch and its trailer.
    _front_axle = _Coupled(None)  # These two are a carriage's.
    _animal = _Coupled(None)
    _made = _Coupled(())  # The bodies that a preset made, which are removed with it.

    car = classmethod(presets.car)
    tank = classmethod(presets.tank)
    train = classmethod(presets.train)
    carriage = classmethod(presets.carriage)

    def __init__(
        self,
        body: Rigidbody,
        wheels: Iterable[Wheel],
        *,
        engine: Engine | None = None,
        gearbox: Gearbox = _GEARBOX,
        max_steer_angle: float = 35,
        axle_lock: float = 0,
        center_lock: float = 0,
        traction_control: bool = True,
        anti_lock: bool = True,
        spring_gravity: float | None = None,
        name: str | None = None,
        _track: Track | None = None,
        _track_up: ArrayLike = Vector3.up,
    ) -> None:
        if not isinstance(body, Rigidbody):
            raise TypeError(f"body must be a 3D Rigidbody, got {body!r}")
        name = checked_name(name) or body.name
        self.user_data = None
        self._body, self._world, self._track = body, body._world, _track
        given = {
            "engine": engine,
            "gearbox": gearbox,
            "max_steer_angle": max_steer_angle,
            "axle_lock": axle_lock,
            "center_lock": center_lock,
            "traction_control": traction_control,
            "anti_lock": anti_lock,
            "spring_gravity": spring_gravity,
        }
        settings = {k: vars(Vehicle)[k]._check(value, k) for k, value in given.items()}
        with self._world._lock.mutex:  # So that no snapshot holds the record without this object.
            self._native = _core.Vehicle(body, _track.rail if _track else None, _track_up)
            self.name, self._settings = name, settings
            try:
                self.wheels = wheels
            except BaseException:
                self._native.remove()
                raise
            self._world._kits[self.id] = self

    @property
    def name(self) -> str:
        return self._native.name  # type: ignore[no-any-return]

    @name.setter
    def name(self, name: str) -> None:
        self._native.name = checked_name(name)

    @property
    def _settings(self) -> dict[str, Any]:
        return self._native.settings  # type: ignore[no-any-return]

    @_settings.setter
    def _settings(self, settings: dict[str, Any]) -> None:
        self._native.settings = settings

    def _set_members(self, members: tuple[Wheel, ...]) -> None:
        for wheel in self._members:
            if wheel._vehicle is self and wheel not in members:
                wheel._vehicle = None
        self._members = members
        for index, wheel in enumerate(members):
            wheel._vehicle, wheel._index = self, index

    @property
    def id(self) -> int:
        return self._native.id

    @property
    def is_removed(self) -> bool:
        return self._native.is_removed

    @property
    def body(self) -> Rigidbody:
        self._require_alive()
        return self._body

    @property
    def bodies(self) -> tuple[Rigidbody, ...]:
        """Its own first, then those of all that it is coupled to."""
        towed = (body for part in self._parts() for body in part.bodies)
        return tuple(b for b in dict.fromkeys((self.body, *towed, *self._made)) if not b.is_removed)

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Without those of trailers."""
        self._require_alive()
        return (self._front_axle._members if self._front_axle else ()) + self._members

    @wheels.setter
    def wheels(self, wheels: Iterable[Wheel]) -> None:
        if not isinstance(wheels, Iterable):
            raise TypeError(f"wheels must be a list of Wheels, got {wheels!r}")
        borrowed = self.wheels[: len(self.wheels) - len(self._members)]
        new = tuple(instance_of(Wheel)(w, "each of wheels") for w in wheels if w not in borrowed)
        for wheel in new:
            if new.count(wheel) > 1:
                raise ValueError(f"wheels has the same one twice: {wheel!r}")
            if wheel._vehicle is not None and wheel._vehicle is not self:
                raise ValueError(f"wheels has one of another vehicle: {wheel!r}")
        states = [wheel._state() if wheel._vehicle else {} for wheel in new]
        # Reading their definitions lets the wheels that leave keep them.
        given = [wheel._definition() for wheel in (*new, *self._members)]
        with self._world._lock.mutex:
            self._configure(self._settings, given[: len(new)])
            self._set_members(new)
            for wheel, state in zip(new, states, strict=True):
                wheel._take_controls(state)

    @property
    def brake(self) -> float:
        """From 0 to 1. Its trailers brake with it."""
        return self._native.brake

    @brake.setter
    def brake(self, value: float) -> None:
        self._native.brake = value
        for part in self._parts():
            part.brake = value

    @property
    def gear(self) -> int:
        """−1 is reverse and 0 neutral. An automatic gearbox chooses its own."""
        return self._driver().gear

    @gear.setter
    def gear(self, value: int) -> None:
        top = len(self._motor().gearbox.ratios)
        self._driver().gear = _core.check_whole(value, "gear", -1, top)

    @property
    def rpm(self) -> float:
        """The engine's."""
        return float(self._driver().engine_speed / RPM)

    @property
    def speed(self) -> float:
        """Along the way it faces, so negative in reverse. m/s."""
        body = self.body
        return body.velocity.dot(body.rotation * Vector3.forward)

    @property
    def trailers(self) -> tuple[Vehicle, ...]:
        """What is still hitched to it, or a train's wagons; first to last."""
        self._require_alive()
        pulled = [self]
        for hitch, trailer in self._couplings:
            if not trailer or hitch.is_broken:
                continue
            if any(hitch.b is ahead._body for ahead in pulled):
                pulled.append(trailer)
        return tuple(pulled[1:])

    @property
    def hitches(self) -> tuple[AnyJoint, ...]:
        """The joint that pulls each trailer, after the one that pulls a carriage."""
        self._require_alive()
        return tuple(hitch for hitch, _ in self._couplings)

    @property
    def animal(self) -> Vehicle | None:
        """What draws a carriage. It has the carriage's throttle and steering."""
        self._require_alive()
        return self._animal  # type: ignore[no-any-return]

    @property
    def track(self) -> NDArray[np.float64] | None:
        """Points close together along a train's rails."""
        self._require_alive()
        return None if self._track is None else self._track.points

    def tow(self, trailer: Vehicle, anchor: ArrayLike) -> BallJoint:
        """Hitches a trailer by a ball at a point of the world. Remove the joint to let it go."""
        instance_of(Vehicle)(trailer, "trailer")
        if self.body in trailer.bodies:
            raise ValueError(f"trailer is this vehicle, or already pulls it: {trailer!r}")
        hitch = BallJoint(trailer.body, self.body, anchor, name=f"{trailer.name} hitch")
        self._couple(trailer, hitch)
        return hitch

    def _couple(self, trailer: Vehicle | None, hitch: AnyJoint) -> None:
        self._couplings += ((self._world.add_joint(hitch), trailer),)

    def _copy(self, body: Rigidbody) -> Vehicle:
        """One like it on another body, with its controls as they are and nothing coupled."""
        twin = Vehicle(
            body,
            map(Wheel._copy, self._members),
            name=self.name,
            _track=self._track,
            _track_up=self._native.rail_up,
            **self._settings,
        )
        for name in _core.VEHICLE_CONTROLS:
            setattr(twin._native, name, getattr(self._native, name))
        for wheel, new in zip(self._members, twin._members, strict=True):
            new._take_controls(wheel._state())
        return twin

    def _link_copy(self, copies: dict[int, Any]) -> None:
        """Couples its copy to the copies of what it is coupled to. They are listed by `id()`."""
        twin = copies[id(self)]
        twin._front_axle, twin._animal = (
            copies.get(id(p)) for p in (self._front_axle, self._animal)
        )
        twin._made = tuple(copies[id(body)] for body in self._made if id(body) in copies)
        twin._couplings = tuple(
            (copies[id(hitch)], copies.get(id(trailer)))
            for hitch, trailer in self._couplings
            if id(hitch) in copies
        )

    def _parts(self) -> list[Vehicle]:
        return list(filter(None, (self._front_axle, self._animal, *self.trailers)))

    def _motor(self) -> Vehicle:
        return self._animal or self

    def _driver(self) -> _core.Vehicle:
        return self._motor()._native

    def _require_alive(self) -> None:
        if self.is_removed:
            raise RemovedError("this vehicle was removed from its world")

    def _change(self, changes: dict[str, Any]) -> None:
        self._require_alive()
        self._configure(self._settings | changes, self._native.wheel_settings)

    def _configure(self, settings: dict[str, Any], wheels: Sequence[WheelDefinition]) -> None:
        """Sets its own settings and its wheels'; or nothing, if the core refuses them."""
        records = tuning.records(self._body, list(map(Wheel._loose, wheels)), settings)
        self._native.configure(*records, settings, tuple(wheels))

    def _before_removal(self) -> None:
        super()._before_removal()
        for wheel in self._members:
            wheel._definition()

    def _remove(self) -> None:
        made = self._made
        self._require_alive()
        with self._world._dropping_kits(self._body):
            self._native.remove()
        for body in made:
            self._world.remove(body)

    __reduce__ = pickling.reduce
    __deepcopy__ = pickling.deep_copy

    def __repr__(self) -> str:
        state = "removed" if self.is_removed else f"at {self._body.position:.4g}"
        return f"<Vehicle {self.name!r} {state}>"
