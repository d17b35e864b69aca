"""What Tumble's cars and characters cost. The peers have nothing alike enough to compare."""

import math
from typing import Any

import numpy as np

from harness.judges import Check, count_not
from harness.model import Block, Body
from harness.props import floor, grid, side_for
from harness.timing import Measured, Setup, milliseconds


def travel(world: Any, movers: list[Any]) -> Measured:
    start = np.array([mover.position for mover in movers])
    times = [milliseconds(world.step) for _ in range(300)]
    x, y, z = (np.array([mover.position for mover in movers]) - start).T
    stuck = count_not((np.hypot(x, z) > 3) & (np.abs(y) < 1))
    return Measured({"bodies": len(movers)}, [Check("that stuck or fell", stuck, 0)], times)


def cars(setup: Setup) -> Measured:
    """100 cars, each driving round its own circle."""
    import tumble

    world, bodies = setup.build(floor(3, 4000)).world, []
    for x, z in grid(3, side_for(3, 100 * setup.scale), 80):
        car = tumble.Vehicle.car(world, (x, 0, z))
        car.throttle, car.steer = 0.3, 0.5
        bodies.append(car.body)
    return travel(world, bodies)


def characters(setup: Setup) -> Measured:
    """100 characters that walk outwards, over low steps."""
    import tumble

    scene, step = floor(3, 4000), Block((1.5, 0.2, 1.5))
    scene.bodies += [Body(step, (x, 0.1, z), mass=0) for x, z in grid(3, 41, 3)]
    world, walkers = setup.build(scene).world, []
    for angle in np.linspace(0, math.tau, max(1, round(100 * setup.scale)), endpoint=False):
        x, z = math.cos(angle), math.sin(angle)
        walkers.append(tumble.CharacterController(world, (25 * x, 1.3, 25 * z)))
        walkers[-1].desired_velocity = (3 * x, 0, 3 * z)
    return travel(world, walkers)
