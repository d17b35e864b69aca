"""The helpers of Unity's `Mathf` that `math` lacks. Angles are in degrees."""

import math

from tumble._core import Vector2

__all__ = [
    "approximately",
    "clamp",
    "clamp01",
    "delta_angle",
    "inverse_lerp",
    "lerp",
    "lerp_angle",
    "lerp_unclamped",
    "move_towards",
    "move_towards_angle",
    "ping_pong",
    "repeat",
    "sign",
    "smooth_damp",
    "smooth_damp_angle",
    "smooth_step",
]


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else min(value, high)


def clamp01(value: float) -> float:
    return clamp(value, 0.0, 1.0)


def sign(value: float) -> float:
    """1 or −1. Zero gives 1, as in Unity."""
    return -1.0 if value < 0 else 1.0


def approximately(a: float, b: float) -> bool:
    """Whether they differ by no more than a millionth of the larger."""
    return math.isclose(a, b, rel_tol=1e-6)


def lerp(a: float, b: float, t: float) -> float:
    """A share `t` of the way from `a` to `b`; `t` is kept within 0 and 1."""
    return lerp_unclamped(a, b, clamp01(t))


def lerp_unclamped(a: float, b: float, t: float) -> float:
    return a * (1 - t) + b * t


def inverse_lerp(a: float, b: float, value: float) -> float:
    """The share of the way from `a` to `b` at which `value` lies, kept within 0 and 1."""
    return 0.0 if a == b else clamp01((value - a) / (b - a))


def smooth_step(a: float, b: float, t: float) -> float:
    """As `lerp`, but slow at both ends."""
    t = clamp01(t)
    return lerp_unclamped(a, b, t * t * (3 - 2 * t))


def move_towards(current: float, target: float, max_delta: float) -> float:
    if abs(target - current) <= max_delta:
        return target
    return current + sign(target - current) * max_delta


def repeat(t: float, length: float) -> float:
    """Wraps `t` into 0 to `length`."""
    return t % length


def ping_pong(t: float, length: float) -> float:
    """Goes from 0 to `length` and back as `t` grows."""
    return length - abs(repeat(t, 2 * length) - length)


def delta_angle(current: float, target: float) -> float:
    """The shortest turn from one angle to another, from −180 to 180."""
    return 180 - (180 - (target - current)) % 360


def lerp_angle(a: float, b: float, t: float) -> float:
    """As `lerp`, the short way round."""
    return lerp(a, a + delta_angle(a, b), t)


def move_towards_angle(current: float, target: float, max_delta: float) -> float:
    """As `move_towards`, the short way round."""
    turn = delta_angle(current, target)
    return target if abs(turn) <= max_delta else current + sign(turn) * max_delta


def smooth_damp(
    current: float,
    target: float,
    velocity: float,
    smooth_time: float,
    delta_time: float,
    max_speed: float = math.inf,
) -> tuple[float, float]:
    """Eases towards `target` in about `smooth_time`.

    Returns the new value, and the velocity for the next call.
    """
    value, speed = Vector2(current).smooth_damp(
        (target, 0), (velocity, 0), smooth_time, delta_time, max_speed
    )
    return value.x, speed.x


def smooth_damp_angle(
    current: float,
    target: float,
    velocity: float,
    smooth_time: float,
    delta_time: float,
    max_speed: float = math.inf,
) -> tuple[float, float]:
    """As `smooth_damp`, the short way round."""
    nearest = current + delta_angle(current, target)
    return smooth_damp(current, nearest, velocity, smooth_time, delta_time, max_speed)
