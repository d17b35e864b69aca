"""What must work on any world that was accepted."""

import numpy as np

import tumble


def require_finite_poses(world):
    group = world.group(world.rigidbodies)
    assert np.isfinite(group.positions).all() and np.isfinite(group.rotations).all()


def exercise(world):
    """Steps it, looks at it, copies it and empties it."""
    n = world._dimensions
    above, down = (0.1, 20, 0.2)[:n], (0, -1, 0)[:n]
    ball = tumble.Sphere(1) if n == 3 else tumble.Circle(1)
    for _ in range(3):
        world.step()
        world.collision_events(), world.trigger_events()
        tumble._core.validate(world)
        require_finite_poses(world)
    world.raycast_all(above, down), world.raycast_batch([above] * 3, down)
    world.shape_cast(ball, above, down), world.overlap(ball, down), world.closest_point(above)
    assert world.copy().state_hash() == world.state_hash()
    for body in world.rigidbodies:
        if not body.is_removed:
            world.remove(body)
    world.step()
    tumble._core.validate(world)
