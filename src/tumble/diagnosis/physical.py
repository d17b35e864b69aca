"""Finds mistakes in a world's bodies and colliders."""

import math
from collections.abc import Iterator
from typing import Any

from tumble.diagnosis.measures import dynamic_solids, neighbours, soft_bodies, solids, thickness
from tumble.physics import CollisionDetection
from tumble.physics.filter_explanation import is_dynamic, length
from tumble.physics.world import AnyWorld
from tumble.scene.finding import Finding, label

MAX_MASS_RATIO = 10_000
RESTING_DISTANCE = 0.05  # m
# An overlap is reported if it is deeper than this fraction of the thinner collider's thickness,
# clamped to this range in metres.
OVERLAP_FRACTION, OVERLAP_RANGE = 0.1, (0.01, 0.1)


def may_tunnel(world: AnyWorld) -> Iterator[Finding]:
    for body in dict.fromkeys(collider.rigidbody for collider in dynamic_solids(world)):
        own = max((c for c in body.colliders if c.enabled and not c.is_trigger), key=thickness)
        travel, width = body.velocity.magnitude * world.fixed_delta_time, thickness(own)
        if travel > width and body.collision_detection is CollisionDetection.DISCRETE:
            name = label(body)
            yield Finding(
                "may-tunnel",
                name,
                f"{name} is {length(world, width)} thick and moves {length(world, travel)}"
                " in a step with discrete collision detection, so it can pass through things.",
                "Set its collision_detection to CollisionDetection.CONTINUOUS.",
            )


def mass_ratio(world: AnyWorld) -> Iterator[Finding]:
    movable = {
        body: None
        for body in world.rigidbodies
        if body._enabled and not body.is_kinematic and body.mass < math.inf
    }
    joints = (j for j in world.joints if not j.is_broken and j.a in movable and j.b in movable)
    pairs = [(a, b, "is joined to") for j in joints for a, b in ((j.a, j.b), (j.b, j.a))]
    # A link with several joints hangs from bare bodies that are meant to weigh nothing.
    links = {link for robot in world.articulations for link in robot.links if not link.colliders}
    pairs = [pair for pair in pairs if pair[1] not in links]
    lightest = min((body.mass for body in movable), default=0)
    for collider in dynamic_solids(world):
        heavy = collider.rigidbody
        if heavy in movable and heavy.mass > MAX_MASS_RATIO * lightest and heavy.use_gravity:
            for other, nearest in neighbours(
                world, collider, RESTING_DISTANCE * world._units_per_metre
            ):
                is_below = nearest.normal.dot(world.gravity) > 0.5 * world.gravity.magnitude
                if other.rigidbody in movable and is_below:
                    pairs.append((heavy, other.rigidbody, "rests on"))
    for heavy, light, verb in pairs:
        if heavy.mass > MAX_MASS_RATIO * light.mass:
            yield Finding(
                "mass-ratio",
                label(heavy),
                f"{label(heavy)} ({heavy.mass:g} kg) {verb} {label(light)} ({light.mass:g} kg). "
                f"At {heavy.mass / light.mass:,.0f} to 1 it may sag or jitter.",
                f"Bring the masses within {MAX_MASS_RATIO:,} to 1.",
            )


def layers_never_collide(world: AnyWorld) -> Iterator[Finding]:
    everything = solids(world)
    ground = {collider.layer for collider in everything if not is_dynamic(collider)}
    bodies: dict[Any, set[int]] = {}
    users: dict[int, set[Any]] = {}
    for collider in everything:
        users.setdefault(collider.layer, set()).add(collider.rigidbody)
        if is_dynamic(collider):
            bodies.setdefault(collider.rigidbody, set()).add(collider.layer)
    for soft in soft_bodies(world):
        users.setdefault(soft.layer, set()).add(soft)
        pins = soft._native.pins()
        for _, key, _ in pins:  # It may hang from the soft body, and need touch nothing.
            bodies.pop(world._bodies.get(key), None)
        if pins and ground:
            ground.add(soft.layer)
    for body, own in bodies.items():
        falls = ground and body.use_gravity and world.gravity.magnitude > 0 and not body.joints
        others = ground if falls else {layer for layer, some in users.items() if some != {body}}
        if others and all(world.get_ignore_layer_collision(a, b) for a in own for b in others):
            name, what = label(body), "all that could hold it up" if falls else "everything else"
            a, b = (world.layer_names.get(min(layers), min(layers)) for layers in (own, others))
            yield Finding(
                "layers-never-collide",
                name,
                f"{name} is on layer {a!r}, which ignores the layers of {what}.",
                f"Change its layer, or call ignore_layer_collision({a!r}, {b!r}, False).",
            )


def starts_overlapping(world: AnyWorld) -> Iterator[Finding]:
    seen: set[frozenset[Any]] = set()
    least, most = (bound * world._units_per_metre for bound in OVERLAP_RANGE)
    for collider in dynamic_solids(world):
        for other, nearest in neighbours(world, collider, 0):
            depth = -nearest.distance
            if depth <= least:
                continue
            # A static mesh or chain is only a surface, so its thickness is left out.
            widths = [
                thickness(c) for c in (collider, other) if is_dynamic(c) or not c.shape._is_hollow
            ]
            pair = frozenset((collider.rigidbody, other.rigidbody or other))
            if depth > min(OVERLAP_FRACTION * min(widths), most) and pair not in seen:
                seen.add(pair)
                name, deep = label(collider), length(world, depth)
                yield Finding(
                    "starts-overlapping",
                    name,
                    f"{name} is {deep} inside {label(other)}, and will be pushed out.",
                    "Move them apart, or call ignore_collision if they are meant to overlap.",
                )
