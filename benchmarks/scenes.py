"""Worlds to time. Sleep is off in each, so that every step does the full work."""

import itertools
import math

import tumble

CUBE = tumble.Box((1, 1, 1))


def level_ground() -> tumble.World:
    world = tumble.World(fixed_delta_time=1 / 60, threads=1, allow_sleep=False)
    world.add_collider(tumble.Box((4000, 2, 4000)), position=(0, -1, 0))
    return world


def pyramid() -> tumble.World:
    """1,240 cubes in 15 layers."""
    world = level_ground()
    for layer in range(15):
        side = [1.05 * (i + layer / 2) for i in range(15 - layer)]
        world.add_rigidbodies(CUBE, [(x, layer + 0.5, z) for x in side for z in side])
    return world


def stacks(count: int) -> tumble.World:
    """`count` cubes in stacks of four."""
    world = level_ground()
    places = [(i // 4 % 100 * 1.5, i % 4 + 0.5, i // 400 * 1.5) for i in range(count)]
    world.add_rigidbodies(CUBE, places)
    return world


def cars() -> tumble.World:
    """100 cars, each driving round its own circle."""
    world = level_ground()
    for x, z in itertools.product(range(10), repeat=2):
        car = tumble.Vehicle.car(world, (80 * x, 1, 80 * z))
        car.throttle, car.steer = 0.3, 0.5
    return world


def characters() -> tumble.World:
    """100 characters that walk outwards, over low steps."""
    world = level_ground()
    for x, z in itertools.product(range(-20, 21), repeat=2):
        world.add_collider(tumble.Box((1.5, 0.2, 1.5)), position=(3 * x, 0.1, 3 * z))
    for i in range(100):
        x, z = math.cos(i * math.tau / 100), math.sin(i * math.tau / 100)
        walker = tumble.CharacterController(world, (25 * x, 1.3, 25 * z))
        walker.desired_velocity = (3 * x, 0, 3 * z)
    return world
