"""Finds mistakes in ropes, cloth and soft solids."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from tumble.diagnosis.measures import soft_bodies, solids
from tumble.physics.filter_explanation import is_dynamic, length
from tumble.physics.soft.body import SoftBody
from tumble.physics.world import AnyWorld
from tumble.scene.finding import Finding, label

SHORTEST_SUBSTEP = 2e-5  # s. The core softens a material that would need less.
# Elements times substeps in a simulated second. One core takes several real ones for this many.
MOST_WORK = 3e8
MOST_THICKNESS = 0.9  # Of the mean length of its edges.
MOST_STRETCH = 3  # Times an edge's length at rest.


def too_stiff(world: AnyWorld) -> Iterator[Finding]:
    for body in soft_bodies(world):
        name, substep = label(body), body._native.substep
        count = body._native.mesh.element_count
        if substep <= SHORTEST_SUBSTEP:
            fault = "is too stiff for its mass and its edges, so it is simulated as softer"
        elif count / substep > MOST_WORK:
            fault = (
                f"takes {world.fixed_delta_time / substep:,.0f} substeps of {count:,} elements in "
                "each step, which is likely to be slower than real time"
            )
        else:
            continue
        settings = "stretch_stiffness" + " or bend_stiffness" * (body.kind != "solid")
        fix = f"Lower its {settings}, or give it more mass or fewer vertices."
        yield Finding("too-stiff", name, f"{name} {fault}.", fix)


def too_thick(world: AnyWorld) -> Iterator[Finding]:
    for body in soft_bodies(world):
        name, spacing = label(body), body._native.mesh.spacing
        if body.self_collision and body.thickness > MOST_THICKNESS * spacing:
            yield Finding(
                "too-thick",
                name,
                f"{name} collides with itself, and is {length(world, body.thickness)} thick with "
                f"edges of {length(world, spacing)}, so each fold is stiff and costly.",
                f"Make its thickness {length(world, spacing / 2)} or less, or use fewer vertices.",
            )


def overstretched(world: AnyWorld) -> Iterator[Finding]:
    for body in soft_bodies(world):
        whole = np.delete(body.elements, body.torn, axis=0)
        edges = whole[:, list(itertools.combinations(range(whole.shape[1]), 2))].reshape(-1, 2)
        now, rest = (
            np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
            for points in (body.positions, body.rest_positions)
        )
        if (ratios := now / rest).max(initial=0) > MOST_STRETCH:
            name, (one, other) = label(body), edges[ratios.argmax()]
            yield Finding(
                "overstretched",
                name,
                f"{name} is stretched to {ratios.max():,.1f} times its length between its vertices "
                f"{one} and {other}.",
                "Raise its stretch_stiffness, lighten its load, or bring its pins closer together.",
            )


def falls_for_ever(world: AnyWorld) -> Iterator[Finding]:
    bodies = soft_bodies(world)
    loose = [body for body in bodies if not len(body.pinned) and body.gravity_scale > 0]
    if not loose or not any(world.gravity):
        return
    fixed = [collider for collider in solids(world) if not is_dynamic(collider)]
    if not fixed:  # Such a world is meant to be in free fall.
        return
    hung = [c for c in solids(world) if is_dynamic(c) and c.rigidbody.joints]
    supports = [*fixed, *hung, *(body for body in bodies if len(body.pinned))]
    down = np.array(world.gravity.normalized)
    lowest = max(_depths(part, down).max() for part in supports)
    for body in loose:
        name, layer = label(body), world.layer_names.get(body.layer, body.layer)
        if not any(_meets(world, body, part) for part in supports):
            yield Finding(
                "layers-never-collide",
                name,
                f"{name} is on layer {layer!r}, and ignores the layers of all that could hold it "
                "up.",
                "Change its layer or its exclude_layers, or undo the ignore_layer_collision.",
            )
        elif _depths(body, down).min() > lowest and np.dot(body.velocity, down) >= 0:
            yield Finding(
                "falls-for-ever",
                name,
                f"{name} is below all that could hold it up, so it falls for ever and never "
                "sleeps.",
                "Pin some of its vertices, put something under it, or remove it.",
            )


def _depths(part: Any, down: Any) -> Any:
    """How far along `down` its vertices are, or the corners of a collider's bounds."""
    if isinstance(part, SoftBody):
        return part.positions @ down
    corners = itertools.product(*zip(part.bounds.min, part.bounds.max, strict=True))
    return np.clip(list(corners), -1e30, 1e30) @ down  # A plane's are infinite.


def _meets(world: AnyWorld, body: SoftBody, other: Any) -> bool:
    """Where an inclusion and an exclusion disagree, it gives the benefit of the doubt."""
    holders = filter(None, (other, getattr(other, "rigidbody", None)))
    views = [(body, other.layer), *((holder, body.layer) for holder in holders)]
    if any(part.include_layers >> layer & 1 for part, layer in views):
        return True
    is_excluded = any(part.exclude_layers >> layer & 1 for part, layer in views)
    return not is_excluded and not world.get_ignore_layer_collision(body.layer, other.layer)
