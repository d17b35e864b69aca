"""The doctor, which checks a scene or a world with one small rule for each common mistake."""

from tumble.diagnosis import callbacks, objects, physical, soft_bodies
from tumble.physics.world import AnyWorld, WorldBase
from tumble.scene import Scene
from tumble.scene.finding import Finding

__all__ = ["Finding", "doctor"]

_WORLD_RULES = (
    physical.may_tunnel,
    physical.mass_ratio,
    physical.layers_never_collide,
    physical.starts_overlapping,
    soft_bodies.too_stiff,
    soft_bodies.too_thick,
    soft_bodies.overstretched,
    soft_bodies.falls_for_ever,
    callbacks.unreachable_handlers,
)
_SCENE_RULES = callbacks.unreachable_scripts, objects.non_uniform_scale, objects.missing_asset


def doctor(subject: Scene | AnyWorld) -> list[Finding]:
    """Returns the mistakes in a scene or world as it is now, and those seen while a scene ran.

    Nothing is stepped or changed.
    """
    if isinstance(subject, WorldBase):
        found = [finding for rule in _WORLD_RULES for finding in rule(subject)]
    elif isinstance(subject, Scene):
        found = [finding for world in subject._worlds for finding in doctor(world)]
        found += [finding for rule in _SCENE_RULES for finding in rule(subject)]
        found += subject._loop.checks.findings.values()
    else:
        raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
    # Namesakes with the same mistake each keep their finding.
    return list({(finding, _owner(finding._source)): finding for finding in found}.values())


def _owner(part: object) -> object:
    """Returns the object or the body that a part belongs to, or else the part itself."""
    return getattr(part, "game_object", None) or getattr(part, "rigidbody", None) or part
