"""Gives a wheel the sizes, the spring and the material that an animation plays."""

from dataclasses import replace

from tumble.kits import Wheel
from tumble.physics import Vector3
from tumble.scene import description as d

THINNEST_WHEEL = 1e-3  # m
_LEAST = {"travel": 0.0, "stiffness": 1e-6, "damping": 0.0, "rebound_damping": 0.0}


def tyre_friction(static_friction: float) -> float:
    """That of a tyre that grips so on the default ground."""
    return static_friction / d.Material().static_friction


def play_wheel(wheel: Wheel, now: dict[str, float]) -> None:
    """`now` has fields of the wheel and of its suspension. Its `material` is a number, and
    "friction/3" is the static friction of the material 3.
    """
    spring = wheel.suspension
    played = replace(spring, **{k: max(now[k], least) for k, least in _LEAST.items() if k in now})
    values: dict[str, object] = {"suspension": played}
    if played.travel != spring.travel:  # The middle of the travel stays where it is.
        rise = (played.travel - spring.travel) / 2
        values["position"] = wheel.position + wheel.rotation * Vector3.up * rise
    values |= {name: max(now[name], THINNEST_WHEEL) for name in ("radius", "width") if name in now}
    if "material" in now:
        friction = tyre_friction(max(now[f"friction/{int(now['material'])}"], 0.0))
        values["tyre"] = replace(wheel.tyre, friction=friction)
    for name, value in values.items():
        if getattr(wheel, name) != value:  # What does not change leaves it asleep.
            setattr(wheel, name, value)
