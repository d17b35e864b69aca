"""`max_linear_velocity`."""

import math

import pytest
from dimensions import DT, RUBBER, run
from joint_maker import join
from pytest import approx


def test_a_body_has_no_limit_unless_it_is_given_one(dim):
    body = dim.add(dim.world(), None)
    assert body.max_linear_velocity == math.inf
    with pytest.raises(ValueError, match="max_linear_velocity must be zero or more"):
        body.max_linear_velocity = -1


def test_a_fall_goes_on_at_the_limit(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    body.max_linear_velocity = 3
    run(world, 60)
    height = body.position.y
    run(world, 60)
    assert body.velocity.y == approx(-3)
    assert height - body.position.y == approx(3 * 60 * DT, rel=1e-5)


def test_a_faster_body_keeps_its_direction(dim):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), vx=30, vy=40)
    body.max_linear_velocity = 5
    world.step()
    assert (body.position.x, body.position.y) == approx((3 * DT, 4 * DT))


@pytest.mark.parametrize("speed", [5, 100])
@pytest.mark.parametrize("is_jointed", [False, True])
def test_no_impact_leaves_a_body_faster_than_its_limit(dim, speed, is_jointed):
    world = dim.world(0)
    ball = dim.add(world, dim.ball(0.1), material=RUBBER)
    ball.max_linear_velocity = 2
    if is_jointed:
        join(dim, world, "Slider", ball, None, axis=dim.vec(1, 0))
    dim.add(world, dim.ball(0.1), -1, 0.0 if is_jointed else 0.1, vx=speed, material=RUBBER)
    fastest = 0
    for _ in range(30):
        world.step()
        fastest = max(fastest, ball.velocity.magnitude)
    assert fastest == approx(2, rel=1e-6)
