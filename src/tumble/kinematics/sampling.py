"""Defines the quantities that can be measured on bodies, and samples them."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from tumble import _core
from tumble.kinematics.contact_forces import ContactForces
from tumble.kinematics.ghost_body import checked_body, gravity_on
from tumble.physics.arrays import Floats
from tumble.physics.body import AnyBody, BodyBase

Sample = dict[str, Floats]  # By quantity, with a row for each body.


class Quantity(NamedTuple):
    unit: str
    prefix: str  # The prefix of its components' CSV columns.
    sizes: tuple[int, int]  # Components in 2D and in 3D; 0 for a number.


QUANTITIES = {
    "position": Quantity("m", "", (2, 3)),
    "rotation": Quantity("degrees", "q", (0, 4)),
    "velocity": Quantity("m/s", "v", (2, 3)),
    "angular_velocity": Quantity("rad/s", "w", (0, 3)),
    "speed": Quantity("m/s", "", (0, 0)),
    "kinetic_energy": Quantity("J", "", (0, 0)),
    "potential_energy": Quantity("J", "", (0, 0)),
    "energy": Quantity("J", "", (0, 0)),
    "acceleration": Quantity("m/s²", "a", (2, 3)),
    "momentum": Quantity("kg·m/s", "p", (2, 3)),
    "angular_momentum": Quantity("kg·m²/s", "l", (0, 3)),
    "normal_force": Quantity("N", "normal_", (2, 3)),
    "friction_force": Quantity("N", "friction_", (2, 3)),
}
_FORCES = ("normal_force", "friction_force")
_GROUP_ATTRIBUTES = {
    "position": "positions",
    "rotation": "rotations",
    "angular_velocity": "angular_velocities",
}


def velocity_of(body: AnyBody) -> Any:
    """Returns a body's velocity. A character's body is teleported, so its controller is asked."""
    character = body._character
    return character.velocity if character and not character.is_removed else body.velocity


def _is_free(body: AnyBody) -> bool:
    """Whether a body has energy and momentum to exchange: it is dynamic, with a finite mass."""
    return not body.is_kinematic and body.mass < math.inf


def _potential_energy(body: AnyBody) -> Any:
    return -body.mass * gravity_on(body).dot(body.world_center_of_mass)


_FREE_BODY_GETTERS: dict[str, Callable[[AnyBody], Any]] = {
    "kinetic_energy": lambda body: body.kinetic_energy,
    "potential_energy": _potential_energy,
    "energy": lambda body: body.kinetic_energy + _potential_energy(body),
    "momentum": lambda body: body.momentum,
    "angular_momentum": lambda body: body.angular_momentum,
}


def chosen_quantities(names: Iterable[str] | str, among: Iterable[str]) -> tuple[str, ...]:
    chosen, known = tuple(dict.fromkeys([names] if isinstance(names, str) else names)), list(among)
    if not chosen or any(name not in known for name in chosen):
        raise ValueError(f"quantities must be among {', '.join(known)}; got {chosen}")
    return chosen


class Sampler:
    def __init__(
        self,
        bodies: AnyBody | Iterable[AnyBody],
        quantities: Iterable[str] | None = None,
        world: Any = None,
    ) -> None:
        given = [bodies] if isinstance(bodies, BodyBase) or not np.iterable(bodies) else bodies
        self.bodies = tuple(dict.fromkeys(checked_body(body, "bodies") for body in given))
        if world is None and not self.bodies:
            raise ValueError("bodies must hold at least one rigidbody")
        self.world = self.bodies[0]._world if world is None else world
        self.quantities = chosen_quantities(
            QUANTITIES if quantities is None else quantities, QUANTITIES
        )
        self._group = self.world.group(self.bodies)
        self._forces = ContactForces(self.bodies)
        self._last_time = -math.inf

    def add(self, bodies: Iterable[AnyBody]) -> None:
        self.bodies += tuple(bodies)
        self._group = self.world.group(body for body in self.bodies if not body.is_removed)
        self._forces = ContactForces(self.bodies)

    def size(self, quantity: str) -> int:
        return QUANTITIES[quantity].sizes[len(self.world.gravity) - 2]

    def sample(self, dt: float | None = None) -> Sample:
        """Measures every quantity now. Removed bodies give NaN."""
        if dt is not None:
            _core.check_size(dt, "dt")
        alive = [row for row, body in enumerate(self.bodies) if not body.is_removed]
        if len(alive) != len(self._group):
            self._group = self.world.group(self.bodies[row] for row in alive)
        group, found = self._group, {}
        forces = self._contact_forces(dt) if any(q in self.quantities for q in _FORCES) else None
        for name in self.quantities:
            shape = (self.size(name),) if self.size(name) else ()
            values: Any
            if name in _GROUP_ATTRIBUTES:
                values = getattr(group, _GROUP_ATTRIBUTES[name])
            elif name == "velocity":
                values = self._velocities()
            elif name == "speed":
                values = np.linalg.norm(self._velocities(), axis=1)
            elif name == "acceleration":
                values = [body.acceleration for body in group]
            elif forces is not None and name in _FORCES:
                values = forces[_FORCES.index(name), alive]
            else:
                read, zero = _FREE_BODY_GETTERS[name], np.zeros(shape).tolist()
                values = [read(body) if _is_free(body) else zero for body in group]
            found[name] = np.full((len(self.bodies), *shape), np.nan)
            found[name][alive] = np.reshape(values, (len(alive), *shape))
        return found

    def _velocities(self) -> Floats:
        velocities = np.array(self._group.velocities)
        for row, body in enumerate(self._group):
            if body._character:
                velocities[row] = velocity_of(body)
        return velocities

    def _contact_forces(self, dt: float | None) -> Floats:
        now, fixed = self.world.time, self.world.fixed_delta_time
        elapsed, self._last_time = now - self._last_time, now
        # If the elapsed time is not a multiple of the fixed step, assume that it was one step.
        if dt is None:
            is_whole = elapsed == math.inf or abs(math.remainder(elapsed, fixed)) < 1e-6 * fixed
            dt = fixed if is_whole else elapsed
        return self._forces.measure(self.world, dt, elapsed < 1.5 * dt)
