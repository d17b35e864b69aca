"""What fast impacts tell, and what they do to jointed things."""

import math

import numpy as np
import pytest
from dimensions import DT, ICE, RUBBER, G, material, run
from joint_maker import join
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


@pytest.mark.parametrize("rate", [30, 60])
def test_a_motor_that_starts_from_rest_tells_when_it_struck(dim, rate):
    world = dim.world(0, fixed_delta_time=1 / rate)
    ram = dim.add(world, dim.cube(0.1))
    join(dim, world, "Slider", ram, None, motor=tumble.Motor(100, 400))
    dim.add(world, dim.ball(0.05), 0.12, mass=0.1)
    world.step()
    (collision,) = world.collision_events()
    assert collision.time == approx(
        math.sqrt(2 * 0.02 / 400), abs=0.25 / rate / 2
    )  # Half a substep.


@pytest.mark.parametrize("start", [-60, -72, -84, -96])
def test_a_bat_that_is_swung_about_its_handle_keeps_to_its_arc(dim, start):
    world, wood = dim.world(0, fixed_delta_time=1 / 30), material(0, 0.5)
    bat = world.add_rigidbody(is_kinematic=True, rotation=dim.rotation(start))
    bat.add_collider(
        dim.capsule(0.03, 0.9), position=dim.vec(0.55, 0), rotation=dim.rotation(90), material=wood
    )
    ball = dim.add(world, dim.ball(0.037), 0.8, 0.067, material=wood)
    for step in range(1, 4):
        bat.move_rotation(dim.rotation(start + math.degrees(step)))
        world.step()
    assert ball.velocity.magnitude == approx(1.5 * 30 * 0.8, rel=0.01)
    assert bat.center_of_mass == approx(dim.vec(0.55, 0))


@pytest.mark.parametrize("mode", list(tumble.CollisionDetection)[1:])
def test_a_pellet_hits_a_spinning_disc_at_any_moment_of_the_step(mode):
    for when in np.linspace(0.068, 0.099, 40):
        world = tumble.World(fixed_delta_time=1 / 30, gravity=(0, 0, 0))
        world.add_rigidbody(
            tumble.Cylinder(0.055, 0.025),
            angular_velocity=(0, 60, 0),
            mass=0.1,
            collision_detection=mode,
        )
        world.add_rigidbody(
            tumble.Sphere(0.005),
            position=(0, 0, 300 * when + 0.06),
            velocity=(0, 0, -300),
            mass=0.004,
            collision_detection=mode,
        )
        run(world, 3)
        (collision,) = world.collision_events()
        assert collision.time == approx(when, abs=1e-4)


@pytest.mark.parametrize("speed", [0.8, 1.5, 3, 8, 60])
@pytest.mark.parametrize("friction", [0, 0.3])
def test_a_ball_that_strikes_two_at_once_favours_neither(dim, speed, friction):
    world, ivory = dim.world(0), material(friction, 0.95)
    cue = dim.add(world, dim.ball(0.03), -0.77, 0, speed, material=ivory)
    pair = [dim.add(world, dim.ball(0.03), 0, y, material=ivory) for y in (-0.03, 0.03)]
    run(world, round(0.77 / speed / DT) + 3)
    assert cue.velocity.y == approx(0, abs=0.005 * speed)
    assert pair[0].velocity.x == approx(pair[1].velocity.x, rel=0.01)
    if friction == 0 and speed > 1.2:
        assert pair[0].velocity.magnitude == approx(1.95 * speed * 0.75**0.5 / 2.5, rel=0.01)


@pytest.mark.parametrize("speed", [4, 80])
@pytest.mark.parametrize("is_one_collider", [True, False])
def test_a_ball_that_hits_the_middle_of_a_groove_comes_straight_back(dim, speed, is_one_collider):
    world = dim.world(0)
    if is_one_collider:
        dim.fix(world, dim.profile([(-2, 1), (0, 0), (2, 1)]), material=RUBBER)
    else:
        for line in ([(-2, 1), (0, 0)], [(0, 0), (2, 1)]):
            dim.fix(world, dim.profile(line), material=RUBBER)
    ball = dim.add(world, dim.ball(0.1), 0, 2, 0, -speed, material=RUBBER)
    run(world, 40)
    assert ball.velocity == approx(dim.vec(0, speed), abs=0.01 * speed)


def test_two_bullets_that_land_together_do_not_turn_a_plank(dim):
    world = dim.world(0)
    plank = dim.add(world, dim.box(0.05, 2, 0.3), 3, mass=2, material=RUBBER)
    for y in (-0.8, 0.8):
        dim.add(world, dim.ball(0.02), 0, y, 100, mass=0.5, material=RUBBER)
    run(world, 3)
    assert plank.velocity.x == approx(200 / 3, rel=0.01)
    assert np.abs(plank.angular_velocity).max() < 0.1


@pytest.mark.parametrize("hertz", [30, 60, 120])
def test_speculation_does_no_worse_where_a_blow_sets_its_target_spinning(dim, hertz):
    world = dim.world(0, fixed_delta_time=1 / hertz)
    mode = tumble.CollisionDetection.CONTINUOUS_SPECULATIVE
    pellet = dim.add(
        world, dim.ball(0.005), -29.1, 0.04, 300, mass=0.003, material=ICE, collision_detection=mode
    )
    box = dim.add(world, dim.cube(0.11), mass=0.1, material=ICE)
    world.advance(0.2)
    struck_mass = 0.1 / (1 + 6 * 0.04**2 / 0.11**2)
    left = (0.003 * 300) ** 2 / (2 * (0.003 + struck_mass))
    assert pellet.kinetic_energy + box.kinetic_energy < 1.01 * left


@pytest.mark.parametrize("hertz", [30, 60, 120])
@pytest.mark.parametrize("degrees", [2, 5, 8])
def test_a_flipper_that_starts_from_rest_strikes_a_near_ball_squarely(dim, hertz, degrees):
    world, skin = dim.world(0, fixed_delta_time=1 / hertz), material(0, 0.5)
    flipper = dim.add(world, dim.box(0.16, 0.012, 0.04), mass=2, material=skin)
    join(dim, world, "Hinge", flipper, None, limits=(0, 55), motor=tumble.Motor(30, 200))
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    place = 0.06 * cosine - 0.0195 * sine, 0.06 * sine + 0.0195 * cosine
    ball = dim.add(world, dim.ball(0.0135), *place, mass=0.08, material=skin)
    world.advance(0.2)
    inertia = 2 * (0.16**2 + 0.012**2) / 12
    speed = 1.5 * 30 * 0.06 * inertia / (inertia + 0.08 * 0.06**2)
    assert ball.velocity == approx(dim.vec(-speed * sine, speed * cosine), abs=0.02 * speed)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    "post", [(-0.017, 0), (-0.004, 0.019), (0.08, 0.04), (0.06, 0.065), (0.04, -0.016)]
)
def test_a_flipper_is_not_slowed_by_a_post_that_it_never_touches(dim, way, post):
    def angles(has_post):
        world = dim.world(0, fixed_delta_time=0.02)
        flipper = dim.add(world, dim.box(0.085, 0.012, 0.02), 0.0375, mass=0.1)
        if has_post:
            world.add_collider(dim.ball(0.005), position=dim.vec(post[0], post[1] * way))
        limits, motor = sorted((0, 55 * way)), tumble.Motor(50 * way, 0.5)
        hinge = join(
            dim, world, "Hinge", flipper, None, anchor=dim.vec(0, 0), limits=limits, motor=motor
        )
        return [world.step() or hinge.angle * way for _ in range(3)]

    assert angles(True) == approx(angles(False), abs=0.01)
    assert angles(True)[-1] == approx(55, abs=0.1)


@pytest.mark.parametrize("rows", [3, 5, 8])
@pytest.mark.parametrize("speed", [3, 4, 8])
def test_a_rack_of_any_size_breaks_evenly(dim, rows, speed):
    radius, ivory = 0.0286, material(0, 0.95)
    cells = [(row, 2 * i - row) for row in range(rows) for i in range(row + 1)]
    for start in np.linspace(0.3, 0.5, 20):
        world = dim.world(0, fixed_delta_time=0.02)
        rack = {
            (x, y): dim.add(
                world, dim.ball(radius), x * radius * 3**0.5, y * radius, material=ivory
            )
            for x, y in cells
        }
        dim.add(world, dim.ball(radius), -start, vx=speed, material=ivory)
        while rack[rows - 1, rows - 1].velocity.magnitude == 0 and world.time < 1:
            world.step()
        assert rack[rows - 1, rows - 1].velocity.magnitude > 0.1 * speed
        for (x, y), ball in rack.items():
            mirrored = np.multiply(rack[x, -y].velocity, dim.vec(1, -1))
            assert mirrored == approx(np.array(ball.velocity), abs=0.02 * speed)


@pytest.mark.parametrize("speed", [8, 20, 300])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_ball_loses_no_time_on_a_jointed_target(dim, speed, share):
    world = dim.world(0, fixed_delta_time=1 / 30)
    target = dim.add(world, dim.ball(0.25), mass=5, material=RUBBER)
    join(dim, world, "Slider", target, None, axis=dim.vec(1, 0))
    ball = dim.add(
        world, dim.ball(0.05), -0.3 - (1 + share) * speed / 30, vx=speed, mass=0.05, material=RUBBER
    )
    run(world, 3)
    assert ball.position.x == approx(-0.3 - speed * 4.95 / 5.05 * (2 - share) / 30, abs=0.005)


@pytest.mark.parametrize("is_hinged", [False, True])
def test_a_bounce_is_told_on_time_though_another_impact_follows_it(dim, is_hinged):
    world = dim.world(0, fixed_delta_time=0.02)
    wall = dim.fix(world, dim.box(0.1, 2, 2), 0.07, material=RUBBER)
    target = dim.add(world, dim.box(0.1, 0.2, 0.2), -0.17, mass=5, material=RUBBER)
    if is_hinged:
        join(dim, world, "Hinge", target, None, dim.vec(-0.17, 0.5))
    dim.add(world, dim.ball(0.02), -0.005, vx=8, mass=0.05, material=RUBBER)
    told = []
    wall.on_collision_enter(lambda collision: told.append(collision))
    world.step()
    assert target.velocity.x < 0
    assert [collision.time for collision in told] == approx([0.005 / 8], abs=0.001)
    assert told[0].impulse.magnitude == approx(2 * 8 * 0.05, rel=0.01)


@pytest.mark.parametrize("joint", ["Hinge", "Slider"])
def test_a_ricochet_does_not_undo_an_earlier_blow(dim, joint):
    world = dim.world(0, fixed_delta_time=0.02)
    dim.fix(world, dim.box(50, 1, 50), 0, -0.5, material=RUBBER)
    target = dim.add(world, dim.box(0.1, 1, 1), 0.6, 0.55, mass=50, material=RUBBER)
    if joint == "Hinge":
        join(dim, world, joint, target, None, dim.vec(0.6, 20))
    else:
        join(dim, world, joint, target, None, axis=dim.vec(1, 0))
    dim.add(world, dim.ball(0.1), 0.44, 0.55, vx=4, mass=5, material=RUBBER)
    dim.add(world, dim.ball(0.02), -0.3, 0.62, vx=100, vy=-100, mass=0.001, material=RUBBER)
    world.advance(0.04)
    assert target.velocity.x == approx(2 * 4 * 5 / 55 + 2 * 100 * 0.001 / 50, rel=0.02)


@pytest.mark.parametrize("speed", [40, 350, 600])
def test_a_shot_gong_swings_for_the_rest_of_the_step(dim, speed):
    world = dim.world(0)
    gong = dim.add(world, dim.box(0.01, 0.2, 0.2), mass=2.5, material=ICE)
    join(dim, world, "Hinge", gong, None, dim.vec(0, 0.25))
    start = -0.01 - 0.4 * speed * DT
    dim.add(world, dim.ball(0.005), start, vx=speed, mass=0.008, material=ICE)
    world.step()
    rate = 0.008 * speed * 0.25 / (dim.inertia(gong) + 2.508 * 0.25**2)
    assert math.radians(dim.angle(gong.rotation)) == approx(rate * 0.6 * DT, rel=0.02)


@pytest.mark.parametrize("torque", range(40, 300, 6))
def test_a_club_that_gathers_speed_strikes_its_ball_before_the_tee(dim, torque):
    def speed(step):
        world, face = dim.world(fixed_delta_time=step), material(0.3, 0.8)
        dim.fix(world, dim.box(0.012, 0.04), 0, 0.02)
        head = dim.add(world, dim.box(0.05, 0.06, 0.11), -1.6, 1.66, mass=0.6, material=face)
        join(dim, world, "Hinge", head, None, dim.vec(0, 1.66), motor=tumble.Motor(25, torque))
        ball = dim.add(world, dim.ball(0.0213), 0, 0.0613, mass=0.046, material=face)
        while ball.velocity.magnitude < 1 and world.time < 0.5:
            world.step()
        world.advance(0.02)
        return ball.velocity.magnitude

    assert speed(0.02) == approx(speed(0.001), rel=0.1)


@pytest.mark.parametrize("sunk", [-0.1, 0, 0.002])
def test_a_wall_shields_a_jointed_target(dim, sunk):
    world = dim.world(0)
    target = dim.add(world, dim.ball(0.25), 0, 0.3)
    join(dim, world, "Slider", target, None, axis=dim.vec(1, 0))
    dim.fix(world, dim.box(0.05, 2, 2), -0.5)
    dim.fix(world, dim.box(20, 1, 2), 0, -0.5, material=ICE)
    dim.add(world, dim.ball(0.1), -3, 0.1 - sunk, vx=300, material=ICE)
    run(world, 3)
    assert target.velocity.magnitude == 0


@pytest.mark.parametrize("hertz", [30, 60, 240])
def test_a_ricochet_gives_a_jointed_target_its_whole_blow_on_time(dim, hertz):
    world, glass = dim.world(0, fixed_delta_time=1 / hertz), material(0, 1)
    dim.fix(world, dim.box(50, 1, 50), 0, -0.5, material=glass)
    target = dim.add(world, dim.box(0.1, 1, 1), 0.6, 0.7, mass=5, material=glass)
    join(dim, world, "Slider", target, None, axis=dim.vec(1, 0))
    ball = dim.add(world, dim.ball(0.02), -2.3, 2.32, vx=100, vy=-100, mass=0.05, material=glass)
    world.advance(0.1)
    assert target.velocity.x == approx(100 * 0.1 / 5.05, rel=0.01)
    assert (ball.velocity.x, ball.velocity.y) == approx((-100 * 4.95 / 5.05, 100), rel=0.01)
    since = world.time - 2.83 / 100
    assert target.position.x == approx(0.6 + target.velocity.x * since, abs=0.001)
    assert ball.position.x == approx(0.53 + ball.velocity.x * since, abs=0.02)


@pytest.mark.parametrize("is_breakable", [False, True])
def test_a_ricochet_on_a_jointed_target_is_told_once_with_its_time_and_impulse(dim, is_breakable):
    world = dim.world(0, fixed_delta_time=1 / 30)
    dim.fix(world, dim.box(50, 1, 50), 0, -0.5, material=RUBBER)
    target = dim.add(world, dim.box(0.1, 1, 1), 0.6, 0.55, mass=5, material=RUBBER)
    weld = join(dim, world, "Fixed", target, None, break_force=1 if is_breakable else math.inf)
    dim.add(world, dim.ball(0.02), -2.3, 2.32, vx=100, vy=-100, mass=0.05, material=RUBBER)
    world.step()
    (event,) = [e for e in world.collision_events() if e.rigidbody]
    assert event.time == approx(2.83 / 100, abs=0.0005)
    assert event.impulse.magnitude == approx(10 * (5 / 5.05 if is_breakable else 1), rel=0.005)
    assert weld.is_broken == is_breakable
    assert target.velocity.x == approx(10 / 5.05 * is_breakable, abs=0.02)


@pytest.mark.parametrize("hertz", [30, 60, 240])
def test_a_bullet_moves_a_row_of_crates_as_one(dim, hertz):
    world = dim.world(0, fixed_delta_time=1 / hertz)
    crates = [dim.add(world, dim.box(0.5, 0.5, 0.5), i / 2, mass=2, material=ICE) for i in range(3)]
    dim.add(world, dim.ball(0.02), -5.27, vx=200, mass=0.05, material=ICE)
    world.advance(0.2)
    speed = 200 * 0.05 / 6.05
    for i, crate in enumerate(crates):
        assert crate.position.x == approx(i / 2 + speed * (0.2 - 5 / 200), abs=0.003)


@pytest.mark.parametrize("joint", ["Hinge", "Ball"])
@pytest.mark.parametrize("hertz", [30, 60, 120])
def test_a_swung_club_drives_its_ball_level(dim, joint, hertz):
    for rate in range(10, 51, 3):
        world, face = dim.world(0, fixed_delta_time=1 / hertz), material(0, 0.8)
        club = dim.add(world, dim.capsule(0.006, 0.95), 0, 0.5, mass=0.3, material=face)
        club.add_collider(dim.box(0.04, 0.03, 0.1), position=dim.vec(0, 0.5), material=face)
        join(dim, world, joint if dim.n == 3 else "Hinge", club, None, dim.vec(0, 0))
        ball = dim.add(world, dim.ball(0.02), 0.04, -1, mass=0.046, material=face)
        arm = club.world_center_of_mass.y
        club.angular_velocity, club.velocity = dim.about_z(rate), dim.vec(-rate * arm, 0)
        while ball.velocity.magnitude == 0 and world.time < 1:
            world.step()
        speed = 1.8 * rate / (1 + 0.046 / (dim.inertia(club) + 0.3 * arm**2))
        assert tuple(ball.velocity) == approx(dim.vec(speed, 0), abs=0.05 * speed), rate
