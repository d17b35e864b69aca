"""Which of a scene's worlds is shown, at what scale, and which way up."""

from collections.abc import Sequence

from tumble.physics.world import AnyWorld


def main_world(worlds: Sequence[AnyWorld]) -> AnyWorld:
    """The first that has anything in it."""
    return next((w for w in worlds if w._colliders or w._bodies or w._soft_bodies), worlds[0])


def awake_counts(worlds: Sequence[AnyWorld]) -> tuple[int, int]:
    """How many of their rigid and soft bodies are awake, and how many there are."""
    stats = [world.stats for world in worlds]
    awake = sum(s.awake_bodies + s.awake_soft_bodies for s in stats)
    return awake, sum(s.bodies + s.soft_bodies for s in stats)


def metre(world: AnyWorld) -> float:
    """In the world's units."""
    return float(getattr(world, "units_per_metre", 1))


def is_y_down(world: AnyWorld) -> bool:
    """Whether it is laid out as a screen is: in 2D, falling towards +Y or floating in pixels."""
    fall = world.gravity.y
    return world._dimensions == 2 and (fall > 0 or (fall == 0 and metre(world) > 1))
