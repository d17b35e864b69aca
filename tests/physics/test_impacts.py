"""What fast impacts tell, and what they do to jointed things."""

import math

import numpy as np
import pytest
from dimensions import DT, ICE, RUBBER, G, run
from pytest import approx

import tumble


@pytest.mark.parametrize("speed", [2, 9, 150])
@pytest.mark.parametrize("is_static", [True, False])
def test_a_collision_tells_its_time(dim, speed, is_static):
    world, heard = dim.world(0), []
    (dim.fix if is_static else dim.add)(world, dim.cube(1), 4.21)
    dim.add(world, dim.ball(0.2), vx=speed).on_collision_enter(heard.append)
    run(world, 120)
    assert heard[0].time == approx(3.51 / speed, abs=DT / 50)


def test_a_falling_body_tells_when_it_landed_and_then_the_end_of_each_step(dim):
    world, heard = dim.world(), []
    dim.floor(world)
    box = dim.add(world, dim.cube(1), 0, 1.3)
    box.on_collision_enter(heard.append)
    run(world, 30)
    assert heard[0].time == approx(math.sqrt(1.6 / G), abs=DT / 50)
    assert [stay.time for stay in world.collision_events()] == [approx(world.time)]


@pytest.mark.parametrize("speed", [3, 12, 100])
def test_a_trigger_sees_a_bounce_within_one_step(dim, speed):
    for start in np.linspace(1, 1 + speed * DT, 9):
        world, heard = dim.world(0), []
        dim.fix(world, dim.box(1, 4, 4), 0.5, material=RUBBER)
        dim.fix(world, dim.box(0.02, 4, 4), -0.01, is_trigger=True).on_trigger_enter(heard.append)
        dim.add(world, dim.ball(0.3), -start, 0, speed, material=RUBBER)
        run(world, 30)
        assert len(heard) == 1


@pytest.mark.parametrize("speed", [20, 300])
def test_a_bullet_gives_its_momentum_to_all_of_an_assembly(dim, speed):
    world = dim.world(0)
    light = dim.add(world, dim.box(0.02, 1, 1), 5, mass=0.1, material=ICE)
    heavy = dim.add(world, dim.cube(0.5), 6, mass=9, material=ICE)
    world.add_joint((tumble.FixedJoint if dim.n == 3 else tumble.FixedJoint2D)(light, heavy))
    bullet = dim.add(world, dim.ball(0.02), vx=speed, mass=0.9, material=ICE)
    run(world, 30)
    assert bullet.position.x < light.position.x
    assert [body.velocity.x for body in (bullet, light, heavy)] == approx(
        [0.09 * speed] * 3, rel=0.02
    )


@pytest.mark.parametrize("start", np.linspace(0.3, 0.3 + 5 * DT, 5))
def test_a_bounce_at_the_very_end_of_a_substep_is_not_lost(dim, start):
    world = dim.world(0)
    dim.add(world, dim.ball(0.05), -start - 0.08 - 1 / 30, 0, 5, is_kinematic=True, material=RUBBER)
    puck = dim.add(world, dim.ball(0.03), material=RUBBER)
    run(world, 20)
    assert puck.velocity.x == approx(10)


def test_an_elastic_plank_that_lands_almost_flat_keeps_its_energy(dim):
    for degrees in np.linspace(-12, 12, 25):
        world = dim.world()
        dim.floor(world, material=RUBBER)
        plank = dim.add(
            world,
            dim.box(0.5, 0.15),
            0,
            0.17,
            0,
            -5,
            rotation=dim.rotation(degrees),
            material=RUBBER,
        )
        energy = plank.kinetic_energy + G * 0.17
        run(world, 4)
        assert plank.kinetic_energy + G * plank.position.y == approx(energy, rel=0.02)


@pytest.mark.parametrize("gap", [0.002, 0.02])
def test_a_plunger_that_starts_at_rest_shoots_its_ball(dim, gap):
    world, stiffness, stroke = dim.world(0), 600, 0.06
    plunger = dim.add(world, dim.cube(0.02), mass=0.1, material=ICE)
    slider = tumble.SliderJoint if dim.n == 3 else tumble.SliderJoint2D
    spring = tumble.Drive(stroke, stiffness, 0)
    world.add_joint(slider(plunger, None, axis=dim.vec(1, 0), drive=spring, limits=(0, stroke)))
    ball = dim.add(world, dim.ball(0.015), 0.025 + gap, mass=0.1, material=ICE)
    run(world, 10)
    # The impact takes half of the energy that the spring has given by then.
    left = stiffness * (stroke - gap) ** 2 / 2
    energy = left + (stiffness * stroke**2 / 2 - left) / 2
    assert ball.velocity.x == approx(math.sqrt(energy / 0.1), rel=0.08)


@pytest.mark.parametrize("mode", list(tumble.CollisionDetection)[1:])
def test_every_mode_keeps_time_between_two_walls(dim, mode):
    world = dim.world(0)
    for x in (-0.6, 0.6):
        dim.fix(world, dim.box(0.1, 4, 4), x, material=RUBBER)
    ball = dim.add(world, dim.ball(0.05), vx=80.2, material=RUBBER, collision_detection=mode)
    run(world, 60)
    assert ball.position.x == approx(0.2, abs=0.001 * 80.2)
