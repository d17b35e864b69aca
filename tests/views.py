"""All that the public properties of a world and of the things in it say, as plain values."""

import functools

import numpy as np

import tumble
from tumble.physics.body import BodyBase
from tumble.physics.collider import ColliderBase
from tumble.unity_names import Absent

KITS = tumble.CharacterController, tumble.CharacterController2D, tumble.Vehicle, tumble.Wheel
THINGS = BodyBase, ColliderBase, tumble.Joint, tumble.SoftBody, *KITS
NOT_STATE = {"stats", "threads", "user_data", "game_object", "id"}


@functools.cache
def properties(kind):
    members = {name: m for base in reversed(kind.__mro__) for name, m in vars(base).items()}
    return [
        name
        for name, member in members.items()
        if name[0] != "_"
        and name not in NOT_STATE
        and hasattr(member, "__set__")
        and not isinstance(member, Absent)
    ]


def things_in(world):
    kits = [k for b in world.rigidbodies for k in (b._character, b._vehicle) if k]
    kits = [kit for kit in kits if not kit.is_removed]
    wheels = [wheel for kit in kits for wheel in getattr(kit, "_wheels", ())]
    return [*world.rigidbodies, *world.colliders, *world.joints, *kits, *wheels, *world.soft_bodies]


def events(world, label=lambda collider: collider.name):
    found = [(e.phase, label(e.this_collider), label(e.collider)) for e in world.trigger_events()]
    for e in world.collision_events():
        parties = label(e.this_collider), label(e.collider)
        found.append((e.phase, *parties, e.impulse, e.relative_velocity, e.contacts))
    return found


def places_in(world):
    """Labels that do not depend on ids, as default names do."""
    places = {thing: i for i, thing in enumerate(things_in(world))}
    return lambda thing: places.get(thing, "removed")


def view(world):
    label = places_in(world)

    def plain(value):
        if isinstance(value, THINGS):
            return label(value)
        if isinstance(value, tumble.CharacterHit):
            return plain(value.collider), value.point, value.normal
        if type(value) is tuple:
            return tuple(map(plain, value))
        return value.tolist() if isinstance(value, np.ndarray) else value

    seen = {
        (label(thing), name): plain(getattr(thing, name))
        for thing in (world, *things_in(world))
        for name in properties(type(thing))
    }
    seen["removed", "layer_names"] = dict(world.layer_names)
    ignored = {(label(a), label(b)) for a, b in world._ignored()}
    return seen | {"events": events(world, label), "ignored": ignored}


def trace(world, steps, act=lambda: None):
    """The hash and the events after each step."""
    seen = []
    for _ in range(steps):
        act()
        world.step()
        seen.append((world.state_hash(), events(world, places_in(world))))
    return seen
