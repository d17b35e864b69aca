"""Ways to spoil a good value."""

import decimal
import fractions
import math

import numpy as np

import tumble as t

NOT_FINITE = math.nan, math.inf, -math.inf, 1e308, -1e31, 10**400
# Most of these are at the edge of a range, and are often accepted.
EXTREME = 0, -0.0, -1, 5e-324, 1e-40, 1e-15, 1e-6, 1e3, 1e9, -1e12, 1e19, 1e30, 2**31, 2**63, True
WRONG = (
    *(None, "", "up", "1", b"\1\2\3", 1j, (), [[]], {}, {1: 2}, {1, 2, 3}, object(), lambda *_: 0),
    *((1,), (1, 2), (1, 2, 3), (0, 0), (0, 0, 0), (0, 0, 0, 0), (1, 2, 3, 4, 5), [(1, 2), (3,)]),
    *(np.array(1.0), np.zeros((0, 3)), np.ones((3, 3)), np.array(["a", "b", "c"]), np.float32(2)),
    *(decimal.Decimal(1), fractions.Fraction(1, 3), range(3), t.ForceMode.IMPULSE),
    *(t.Sphere(1), t.Circle(1), t.Vector2(1, 1), t.Vector3(1, 1, 1), t.Quaternion.identity),
)
BLANK_KINDS = (
    *(t.World, t.World2D, t.Rigidbody, t.Rigidbody2D, t.Collider, t.Collider2D, t.HingeJoint),
    *(t.Vector2, t.Vector3, t.Quaternion, t.Sphere, t.Circle, t.PhysicsMaterial, t.Snapshot),
    *(t.CharacterController, t.Vehicle, t.Wheel, t.BodyGroup, t.Motor, t.WorldBatch),
    t.SoftBody,
)


class Planted(Exception):
    """Raised by the test's own callbacks and values."""


class Meddling:
    """Stands for a value, and calls `meddle` the first time that it is read."""

    def __init__(self, value, meddle):
        self._value, self._pending = value, [meddle]

    def read(self):
        if self._pending:
            self._pending.pop()()
        return self._value


class MeddlingNumber(Meddling):
    def __float__(self):
        return float(self.read())

    def __bool__(self):
        return bool(self.read())


class MeddlingWhole(MeddlingNumber):
    def __index__(self):
        return int(self.read())


class MeddlingSequence(Meddling):
    def __len__(self):
        return len(self._value)

    def __getitem__(self, index):
        return self.read()[index]


def is_listed(value):
    return isinstance(value, tuple | list | np.ndarray | t.Quaternion) and len(value) > 0


def meddling(value, meddle, rng):
    if not is_listed(value):
        return (MeddlingWhole if isinstance(value, int) else MeddlingNumber)(
            value if isinstance(value, int | float) else 1.0, meddle
        )
    if rng.random() < 0.5:
        return MeddlingSequence(value, meddle)
    return with_one_changed(value, lambda item: meddling(item, meddle, rng), rng)


def with_one_changed(value, change, rng):
    if not is_listed(value):
        return change(value)
    items, at = list(value), rng.randrange(len(value))
    items[at] = with_one_changed(items[at], change, rng)
    return tuple(items)


def scaled(value, factor):
    if is_listed(value):
        return [scaled(item, factor) for item in value]
    return float(value) * factor if isinstance(value, int | float) else factor


def blank(value, rng):
    """An instance whose constructor never ran."""
    kind = type(value) if isinstance(value, BLANK_KINDS) else rng.choice(BLANK_KINDS)
    return kind.__new__(kind)
