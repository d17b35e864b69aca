"""Why two things do or do not collide. The checks follow the core's `should_collide`."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tumble.physics.objects import as_soft_body

if TYPE_CHECKING:
    from tumble.physics.world import AnyWorld

_TOUCH = 0.01  # m. Resting bodies keep a gap of a few millimetres at most.
# From furthest from colliding to nearest. Of two compounds, the nearest pair of parts answers.
_CODES = (
    *("same-body", "disabled", "layers-never-collide", "ignored", "joined", "no-rigidbody"),
    *("no-force", "trigger", "apart", "touching"),
)


@dataclass(frozen=True)
class Reason:
    """The answer of `world.why`: a code to test, and a sentence to read."""

    code: str
    message: str

    def __str__(self) -> str:
        return self.message


def why(world: AnyWorld, a: Any, b: Any) -> Reason:
    sides = _colliders(world, a, "a"), _colliders(world, b, "b")
    for thing, colliders in zip((a, b), sides, strict=True):
        if not colliders:
            return Reason("no-collider", f"{thing.name} has no collider. Give it one.")
    answers = [_answer(world, *pair) for pair in itertools.product(*sides)]
    return max(answers, key=lambda answer: (_CODES.index(answer[0].code), -answer[1]))[0]


def length(world: AnyWorld, value: float) -> str:
    return f"{value:.3g} {'m' if world._units_per_metre == 1 else 'units'}"


def is_dynamic(collider: Any) -> bool:
    return collider.rigidbody is not None and not collider.rigidbody.is_kinematic


def is_in_play(collider: Any) -> bool:
    return bool(collider.enabled and (collider.rigidbody is None or collider.rigidbody._enabled))


def _filter_between(world: AnyWorld, a: Any, b: Any) -> Reason | None:
    """The checks that colliders and soft bodies share."""
    body_a, body_b, both = a.rigidbody, b.rigidbody, f"{a.name} and {b.name}"
    if a is b or (body_a is body_b and body_a is not None):
        return Reason("same-body", f"{both} are parts of one body.")
    for one in (a, b):
        if not is_in_play(one):
            cause = "is disabled, on an inactive object, or scaled to nothing"
            subject = one.name if as_soft_body(one) else f"The collider of {one.name}"
            return Reason("disabled", f"{subject} {cause}.")
    for one, other in ((a, b), (b, a)):
        is_overruled = _priority(other) > _priority(one) and _naming(other, "include_layers", one)
        if (part := _naming(one, "exclude_layers", other)) and not is_overruled:
            cause = f"has the layer of {other.name} in its exclude_layers"
            return Reason("layers-never-collide", f"{part.name} {cause}.")
    is_included = _naming(a, "include_layers", b) or _naming(b, "include_layers", a)
    if world.get_ignore_layer_collision(a.layer, b.layer) and not is_included:
        x, y = (repr(world.layer_names.get(one.layer, one.layer)) for one in (a, b))
        return Reason(
            "layers-never-collide",
            f"{both} are on layers {x} and {y}, which ignore each other. "
            f"Undo that with ignore_layer_collision({x}, {y}, False).",
        )
    if any(y in (b, body_b) for x in filter(None, (a, body_a)) for _, y in world._ignored(x)):
        return Reason("ignored", f"{both} ignore each other, through ignore_collision.")
    return None


def _priority(collider: Any) -> int:
    return 0 if as_soft_body(collider) else int(collider.layer_override_priority)


def obstacle(world: AnyWorld, a: Any, b: Any) -> Reason | None:
    """What keeps two colliders from ever meeting, as solids or as triggers."""
    reason = _filter_between(world, a, b)
    if reason or as_soft_body(a) or as_soft_body(b):
        return reason
    body_a, body_b, both = a.rigidbody, b.rigidbody, f"{a.name} and {b.name}"
    for joint in body_a.joints if body_a and body_b else ():
        is_holding = joint.enabled and not joint.is_broken
        if body_b in (joint.a, joint.b) and is_holding and not joint.enable_collision:
            return Reason("joined", f"{both} are joined by {joint!r}. Set its enable_collision.")
    for joint in (body_a or body_b).joints if bool(body_a) != bool(body_b) else ():
        if joint.enabled and not joint.is_broken and joint.ignore_static_colliders:
            return Reason(
                "joined", f"{both} are kept apart by {joint!r}'s ignore_static_colliders."
            )
    if a.is_trigger or b.is_trigger:
        if body_a is body_b:
            fix = "A trigger needs a rigidbody on one side; a kinematic one will do."
            return Reason("no-rigidbody", f"{both} are both static. {fix}")
    elif not (is_dynamic(a) or is_dynamic(b)):
        kinds = " and ".join("kinematic" if body else "static" for body in (body_a, body_b))
        flag = f"reports_{'kinematic' if body_a and body_b else 'static'}_contacts"
        if any(body and getattr(body, flag) for body in (body_a, body_b)):
            return Reason("no-force", f"{both} are {kinds}, so they only report their touches.")
        fix = "A collision needs a dynamic rigidbody on one side."
        if any(body and body._character for body in (body_a, body_b)):
            fix = "A character is still blocked, and reports that in its hits, not as a collision."
        return Reason("no-rigidbody", f"{both} are {kinds}. {fix}")
    else:
        for one, other in ((a, b), (b, a)):
            allowed = one.force_receive_layers >> other.layer & other.force_send_layers >> one.layer
            if is_dynamic(one) and not allowed & 1:
                cause = "by the first's force_receive_layers or the second's force_send_layers"
                return Reason("no-force", f"{one.name} takes no force from {other.name}, {cause}.")
    return None


def _naming(collider: Any, mask: str, other: Any) -> Any:
    """The collider or its body, whichever has the other's layer in that mask; else None."""
    parts = filter(None, (collider, collider.rigidbody))
    return next((part for part in parts if getattr(part, mask) >> other.layer & 1), None)


def _answer(world: AnyWorld, a: Any, b: Any) -> tuple[Reason, float]:
    if a is b and as_soft_body(a):
        does = "collides with" if a.self_collision else "passes through"
        return Reason("same-body", f"{a.name} {does} itself, by its self_collision."), 0.0
    if reason := obstacle(world, a, b):
        return reason, 0.0
    both = f"{a.name} and {b.name}"
    if soft := as_soft_body(a) or as_soft_body(b):
        is_touching = soft.is_touching(b if soft is a else a)
        gap = float(not is_touching)
        state = f"they {'touched' if is_touching else 'did not touch'} in the last step"
    else:
        gap = world.closest_points(a, b).distance
        is_touching = gap <= _TOUCH * world._units_per_metre
        state = "they touch now" if is_touching else f"they are {length(world, gap)} apart"
    if a.is_trigger or b.is_trigger:
        trigger = a if a.is_trigger else b
        text = f"{trigger.name} is a trigger, so {both} get trigger events and no collision"
        return Reason("trigger", f"{text}; {state}."), gap
    return Reason("touching" if is_touching else "apart", f"{both} can collide; {state}."), gap


def _colliders(world: AnyWorld, thing: Any, name: str) -> list[Any]:
    if hasattr(thing, "transform"):  # A GameObject stands for its body, or else its colliders.
        thing._require_alive()
        parts = [thing.rigidbody] if thing.rigidbody else thing.colliders
        parts = [*parts, *filter(None, [getattr(thing, "soft_body", None)])]
    else:
        parts = [thing]
    for part in parts:
        (world._own_part if as_soft_body(part) else world._own)(part, name)._require_alive()
    return [collider for part in parts for collider in getattr(part, "colliders", (part,))]
