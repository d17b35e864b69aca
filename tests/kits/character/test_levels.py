"""A long walk at random over levels that other people made, and over rubble."""

import math
import random
from pathlib import Path

import numpy as np
import pytest
from walking import walker

import tumble

DATA = Path(__file__).resolve().parents[4] / "shared" / "data" / "gltf"
LEVELS = {  # And how many steps each gets: 100,000 in all.
    "mesannepada/SM_Ur_ZigguratTerrace.glb": 50_000,
    "game-c3/ragdoll_yard.glb": 15_000,
    "game-c3/hinge_and_chain.glb": 5_000,
    "game-c3/ragdoll_dominoes.glb": 5_000,
    "khronos/samples/ShapeTypes.gltf": 10_000,
    "khronos/samples/MotionProperties.gltf": 10_000,
    "omi/ball_pit.gltf": 5_000,
}


def roam(world, hero, steps, seed):
    """Walks, runs, jumps and crouches. Gives the number of steps that ended against something.

    The world's own queries judge each step: the capsule overlaps nothing, and nothing lies
    between its last centre and this one.
    """
    chance, n = random.Random(seed), len(hero.position)
    bounds = [collider.bounds for collider in world.colliders if collider is not hero.collider]
    floor, mine = min(b.min.y for b in bounds), hero.collider

    def drop_in():
        while True:
            box = chance.choice(bounds)
            start = [chance.uniform(*span) for span in zip(box.min, box.max, strict=True)]
            start[1] = max(b.max.y for b in bounds) + 3
            if hit := world.shape_cast(mine.shape, start, (0, -1, 0)[:n], ignore=mine):
                hero.position = (start[0], start[1] - hit.distance + 0.1, *start[2:])
                return

    blocked = 0
    for step in range(steps):
        if step % 500 == 0 or hero.position.y < floor - 2:
            drop_in()
        if step % 25 == 0:
            angle, speed = chance.uniform(0, math.tau), chance.choice((0.5, 3, 6, 12))
            hero.desired_velocity = (speed * math.cos(angle), 0, speed * math.sin(angle))[:n]
            if hero.is_grounded and chance.random() < 0.2:
                hero.jump(6)
            hero.crouch() if chance.random() < 0.2 else hero.stand()
        before = hero.position
        world.step()
        assert world.overlap(mine.shape, hero.position) == [mine], (step, before, hero.position)
        assert not world.linecast(before, hero.position, ignore=mine), (step, before)
        blocked += tumble.CollisionFlags.SIDES in hero.collision_flags
    return blocked


@pytest.mark.skipif(not DATA.is_dir(), reason=f"the sample scenes are not in {DATA}")
@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
@pytest.mark.parametrize("level", LEVELS)
def test_it_never_ends_up_in_or_through_a_real_level(level):
    world = tumble.load(DATA / level).world
    for body in world.rigidbodies:  # Props stay, as more to climb on.
        body.is_kinematic = True
        body.velocity = body.angular_velocity = (0, 0, 0)
    hero = tumble.CharacterController(world, radius=0.3, height=1.6)
    assert roam(world, hero, LEVELS[level], seed=1) > 20


@pytest.mark.parametrize("seed", range(3))
def test_it_never_ends_up_in_or_through_rubble(dim, seed):
    world, chance = dim.world(), np.random.default_rng(seed)
    dim.fix(world, dim.profile([(x, chance.uniform(0, 1.2)) for x in range(-12, 13)], depth=24))
    for i in range(20 if dim.n == 2 else 150):
        shape = dim.convex(dim.convex_kinds[i % len(dim.convex_kinds)], chance.uniform(0.3, 2.5))
        turn = chance.uniform(0, 360) if dim.n == 2 else chance.normal(size=4)
        place = dim.vec(*chance.uniform((-10, 0, -10), (10, 4, 10)))
        world.add_collider(shape, position=place, rotation=turn)
    assert roam(world, walker(dim, world), 4000, seed) > 400


def test_a_crowd_walks_the_same_on_any_number_of_threads(dim):
    def crowd(threads):
        world = dim.world(threads=threads)
        dim.floor(world, size=1000)
        for i in range(450):
            dim.add(world, dim.cube(0.6), 1.5 * (i % 90), 0.3 + 0.6 * (i // 90))
        for i in range(20):
            walker(dim, world, 6 * i + 0.75).desired_velocity = dim.vec(i % 3 - 1, 0, 0.1)
        world.advance(0.7)
        return [body.position for body in world.rigidbodies]

    assert crowd(1) == crowd(2)
