"""Force zones and water: what a trigger does to the dynamic bodies in it, in 2D and 3D."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from tumble import _core
from tumble._core import ForceMode

_FALLOFFS = ("constant", "inverse_linear", "inverse_squared")


@dataclass(frozen=True)
class Effector:
    _vector_field: ClassVar[str | None] = None

    def __post_init__(self) -> None:
        for name in ("drag", "angular_drag"):
            _core.check_not_negative(getattr(self, name), name)
        if getattr(self, "mode", ForceMode.FORCE) not in (ForceMode.FORCE, ForceMode.ACCELERATION):
            raise ValueError("mode must be ForceMode.FORCE or ForceMode.ACCELERATION")
        if self._vector_field and self._vector is not None:
            dimensions = 2 if np.shape(self._vector) == (2,) else 3
            vector = _core.check_point(self._vector, self._vector_field, dimensions)
            object.__setattr__(self, self._vector_field, vector)

    @property
    def _vector(self) -> Any:
        return getattr(self, self._vector_field) if self._vector_field else None

    def _native(self) -> dict[str, Any]:
        own = vars(self)
        return {
            "vector": self._vector,
            "ignores_mass": own.get("mode") is ForceMode.ACCELERATION,
            "drag": own["drag"],
            "angular_drag": own["angular_drag"],
        }


@dataclass(frozen=True)
class AreaEffector(Effector):
    """The same `force` (N, along the trigger's own axes) on every body, and extra drag (1/s)."""

    _vector_field = "force"

    force: ArrayLike | None = None
    _: KW_ONLY
    mode: ForceMode = ForceMode.FORCE
    drag: float = 0.0
    angular_drag: float = 0.0

    def _native(self) -> dict[str, Any]:
        return super()._native() | {"kind": 0}


@dataclass(frozen=True)
class PointEffector(Effector):
    """Pushes bodies away from the trigger's origin with `force` (N at 1 m); negative attracts."""

    force: float
    _: KW_ONLY
    falloff: Literal["constant", "inverse_linear", "inverse_squared"] = "constant"
    mode: ForceMode = ForceMode.FORCE
    drag: float = 0.0
    angular_drag: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _core.check_finite(self.force, "force")
        if self.falloff not in _FALLOFFS:
            raise ValueError(f"falloff must be one of {_FALLOFFS}, got {self.falloff!r}")

    def _native(self) -> dict[str, Any]:
        falloff = _FALLOFFS.index(self.falloff)
        return super()._native() | {"kind": 1, "strength": self.force, "falloff": falloff}


@dataclass(frozen=True)
class BuoyancyEffector(Effector):
    """Water: it lifts a body by the weight of what it displaces, and drags it towards `flow`.

    `density` is kg/m³, or kg/m² in 2D. The surface is level, at the top of the trigger or
    `surface_level` above its origin. The drags (1/s) act in proportion to the part under water.
    """

    _vector_field = "flow"

    density: float = 1000.0
    _: KW_ONLY
    surface_level: float | None = None
    flow: ArrayLike | None = None
    drag: float = 2.0
    angular_drag: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _core.check_not_negative(self.density, "density")
        if self.surface_level is not None:
            _core.check_finite(self.surface_level, "surface_level")

    def _native(self) -> dict[str, Any]:
        level = inf if self.surface_level is None else self.surface_level
        return super()._native() | {"kind": 2, "strength": self.density, "level": level}


def check_effector(effector: object, dimensions: int, is_trigger: bool) -> None:
    if effector is None:
        return
    if not isinstance(effector, AreaEffector | PointEffector | BuoyancyEffector):
        raise TypeError(f"effector must be an effector such as AreaEffector, got {effector!r}")
    if not is_trigger:
        raise ValueError("effector needs a trigger: give is_trigger=True")
    if effector._vector is not None:
        _core.check_point(effector._vector, f"effector.{effector._vector_field}", dimensions)
