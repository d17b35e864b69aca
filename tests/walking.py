"""What the tests of characters share."""

import math

import tumble

SKIN = 0.005


def walker(dim, world, x=0, feet=0, radius=0.4, height=1.8, z=0, **settings):
    """A character with its feet at (x, feet)."""
    kind = tumble.CharacterController if dim.n == 3 else tumble.CharacterController2D
    return kind(world, dim.vec(x, feet + height / 2 + SKIN, z), radius, height, **settings)


def on_floor(dim, ground="box", **settings):
    """A world with a floor, and a character that stands on it."""
    world = dim.world()
    dim.floor(world, ground)
    hero = walker(dim, world, **settings)
    hero.simple_move(dim.vec(0, 0))
    return world, hero


def feet(hero):
    return hero.position.y - hero.height / 2 - hero.skin_width


def walk(world, hero, velocity, steps):
    """Its feet's height and whether it was grounded, after each step."""
    hero.desired_velocity = (*velocity, 0, 0)[: len(hero.position)]
    heights, grounded = [], []
    for _ in range(steps):
        world.step()
        heights.append(feet(hero))
        grounded.append(hero.is_grounded)
    return heights, grounded


def ledge(dim, world, kind, height, x=3):
    """40 m long, from x on."""
    if kind == "mesh":
        return dim.fix(world, dim.profile([(x, 0), (x, height), (x + 40, height)]))
    return dim.fix(world, dim.box(40, height), x + 20, height / 2)


def ramp(dim, world, kind, degrees, x=3):
    """40 m long, rising from (x, 0)."""
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if kind == "mesh":
        return dim.fix(world, dim.profile([(x + c * d, s * d) for d in range(41)]))
    middle = x + 20 * c + s / 2, 20 * s - c / 2
    return dim.fix(world, dim.box(40, 1), *middle, rotation=dim.rotation(degrees))
