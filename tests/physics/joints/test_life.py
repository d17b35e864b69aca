"""Making, changing, breaking and removing joints; sleep; and refusals."""

import gc
import math

import pytest
from dimensions import G
from joint_maker import join, make, play, wheel
from pytest import approx

from tumble import Axis, Drive, Motor, RemovedError, Spring, TumbleError


def hanging_pair(dim, **settings):
    world = dim.world()
    upper, lower = dim.add(world, dim.cube(), 0, -1), dim.add(world, dim.cube(), 0, -3)
    top = join(dim, world, "Hinge", upper, None, dim.vec(0, 0))
    link = join(dim, world, "Hinge", lower, upper, dim.vec(0, -2), **settings)
    return world, upper, lower, top, link


def geared(dim):
    world = dim.world(0)
    first, second = (join(dim, world, "Hinge", wheel(dim, world, x)) for x in (0, 1))
    return world, first, second, join(dim, world, "Gear", first, second)


def test_removing_a_body_removes_its_joints(dim):
    world = dim.world(0)
    a, b = dim.add(world, dim.cube()), dim.add(world, dim.cube(), 2)
    joint = join(dim, world, "Fixed", a, b, name="weld")
    world.remove(a)
    c = dim.add(world, dim.cube(), 5)
    other = join(dim, world, "Slider", c)
    for use in (
        lambda: a.add_force(dim.vec(1, 0)),
        lambda: joint.reaction_force,
        lambda: joint.anchor,
        lambda: setattr(joint, "break_force", 0),
        lambda: world.remove(joint),
        lambda: world.add_joint(joint),
        lambda: make(dim, "Fixed", a, b),
    ):
        with pytest.raises(RemovedError):
            use()
    play(world, 1)
    assert [*b.position, *c.position] == approx([*dim.vec(2, 0), *dim.vec(5, 0)], abs=1e-6)
    assert world.joints == (other,) and b.joints == ()
    assert joint.is_removed and joint.id != other.id and "'weld', removed" in repr(joint)


def test_a_joint_needs_no_python_reference(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    join(dim, world, "Fixed", body)
    gc.collect()
    play(world, 1)
    assert body.position.y == approx(0, abs=1e-3)


def test_a_joint_acts_only_once_added(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    joint = make(dim, "Hinge", body)
    with pytest.raises(TumbleError, match="add_joint"):
        _ = joint.angle
    assert world.joints == ()
    assert world.add_joint(joint) is joint
    with pytest.raises(ValueError, match="already"):
        world.add_joint(joint)
    assert world.joints == body.joints == (joint,)


@pytest.mark.parametrize(
    "change",
    [
        lambda dim, world, top: world.remove(top),
        lambda dim, world, top: world.remove(top.a),
        lambda dim, world, top: setattr(top, "break_force", 1),
        lambda dim, world, top: setattr(top, "motor", Motor(2)),
        lambda dim, world, top: setattr(top, "limits", (40, 50)),
        lambda dim, world, top: setattr(top, "drive", Drive(90, 1e3, 10)),
        lambda dim, world, top: setattr(top.a, "velocity", dim.vec(5, 0)),
    ],
)
def test_a_change_wakes_all_that_hangs_from_a_joint(dim, change):
    world, upper, lower, top, _ = hanging_pair(dim)
    play(world, 2)
    assert upper.is_sleeping and lower.is_sleeping
    assert top.reaction_force.y == approx(2 * G, rel=0.01)
    change(dim, world, top)
    assert play(world, 0.5, lambda: lower.position.distance(dim.vec(0, -3))).max() > 0.2


@pytest.mark.parametrize("how", ["move", "velocity", "teleport"])
def test_a_kinematic_body_wakes_and_drags_what_is_joined_to_it(dim, how):
    world = dim.world()
    hook, load = dim.add(world, None, is_kinematic=True), dim.add(world, dim.cube(), 0, -2)
    join(dim, world, "Fixed", load, hook)
    play(world, 2)
    assert load.is_sleeping
    if how == "velocity":
        hook.velocity = dim.vec(0.02, 0)
    elif how == "teleport":
        hook.position = dim.vec(0.04, 0)
    play(world, 2, lambda: how == "move" and hook.move_position(dim.vec(0.04, 0)))
    assert tuple(load.position) == approx(dim.vec(0.04, -2), abs=0.002)


def test_bodies_turn_kinematic_and_back(dim):
    world, upper, lower, top, link = hanging_pair(dim)
    world.allow_sleep = False
    for held in ([upper], [upper, lower], [lower], []):
        for body in (upper, lower):
            body.is_kinematic = body in held
        play(world, 1)
        assert (upper.position.y, lower.position.y) == approx((-1, -3), abs=0.003)
        if len(held) == 2:
            assert link.reaction_force.magnitude == top.reaction_force.magnitude == 0
    assert (top.reaction_force.y, link.reaction_force.y) == approx((2 * G, G), rel=0.01)


def test_a_gear_follows_a_wheel_that_turns_kinematic(dim):
    world, first, second, _ = geared(dim)
    play(world, 1)
    first.a.is_kinematic = True
    first.a.angular_velocity = dim.about_z(5)
    play(world, 2)
    assert (first.angle, second.angle) == approx((573, -573), abs=1)
    first.a.is_kinematic = False
    play(world, 1)
    assert (first.speed, second.speed) == approx((5, -5), rel=0.01)


def test_a_hinge_between_kinematic_bodies_still_counts_turns(dim):
    world = dim.world(0)
    hinge = join(dim, world, "Hinge", wheel(dim, world, spin=5, is_kinematic=True))
    play(world, 2)
    assert hinge.angle == approx(573, abs=1)


def test_a_kinematic_carrier_wakes_its_gears(dim):
    world = dim.world(0)
    carrier = wheel(dim, world, is_kinematic=True)
    first = join(dim, world, "Hinge", wheel(dim, world), carrier)
    second = join(dim, world, "Hinge", wheel(dim, world, 1))
    join(dim, world, "Gear", first, second)
    play(world, 1)
    carrier.angular_velocity = dim.about_z(4)
    play(world, 1)
    assert (first.speed, second.speed) == approx((-2, 2), rel=0.01)


def test_a_gear_goes_with_either_hinge(dim):
    world, first, second, gear = geared(dim)
    world.remove(second.a)
    assert gear.is_removed and world.joints == (first,)
    world, first, second, gear = geared(dim)
    breaks = []
    for joint in world.joints:
        joint.on_break(breaks.append)
    second.break_force = 1
    second.a.add_force(dim.vec(5, 0))
    first.motor = Motor(1)
    play(world, 1)
    assert sorted(x.id for x in breaks) == [second.id, gear.id] and not first.is_broken
    with pytest.raises(ValueError, match="whole"):
        join(dim, world, "Gear", first, second)


def test_a_gear_strips_under_too_much_torque(dim):
    world, first, second, gear = geared(dim)
    gear.break_torque, first.motor = 2, Motor(100, 3)
    play(world, 1)
    assert not gear.is_broken
    first.motor = Motor(100, 5)
    play(world, 1)
    assert gear.is_broken and second.speed == approx(-1.5, abs=0.06)


def test_a_break_handler_reads_the_load_and_may_remove_things(dim):
    world, upper, lower, top, link = hanging_pair(dim, break_force=5)
    top.break_force, loads = 5, []

    def broke(joint):
        loads.append(joint.reaction_force.y)
        world.remove(upper)

    top.on_break(broke)
    link.on_break(loads.append)
    link.off(loads.append)
    play(world, 0.5)
    assert len(loads) == 1 and loads[0] > 5
    assert world.joints == () and lower.velocity.y < -4


def test_joined_bodies_collide_only_if_asked_or_parted(dim):
    for part in ("ask", "remove", "break"):
        world = dim.world(0)
        a, b = dim.add(world, dim.cube(), 0.8), dim.add(world, dim.cube())
        joint = join(dim, world, "Slider", a, b)
        play(world, 1)
        assert a.position.x - b.position.x == approx(0.8)
        if part == "ask":
            joint.enable_collision = True
        elif part == "remove":
            world.remove(joint)
        else:
            joint.break_force = 0.01
            a.add_force(dim.vec(0, 1))
        play(world, 1)
        assert a.position.x - b.position.x > 0.98


def test_turning_collision_off_drops_the_contact(dim):
    world = dim.world()
    base, box = dim.add(world, dim.cube(), is_kinematic=True), dim.add(world, dim.cube(), 0, 1)
    joint = join(dim, world, "Slider", box, base, None, dim.vec(0, 1), enable_collision=True)
    play(world, 1)
    assert joint.offset == approx(0, abs=0.01)
    joint.enable_collision = False
    play(world, 1)
    assert joint.offset < -4


def test_anchors_lengths_and_masses_change_while_it_runs(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), 0, -1, drag=3)
    rod = join(dim, world, "Distance", body, None, None, dim.vec(0, 0))
    play(world, 1)
    rod.length, rod.anchor_b, body.mass = 2, dim.vec(0, 0.5), 7
    body.center_of_mass = dim.vec(0, -0.2)
    play(world, 2)
    assert body.position.y == approx(-1.5, abs=0.003)
    assert rod.reaction_force.y == approx(7 * G, rel=0.06)


def test_a_new_axis_makes_the_present_pose_the_zero(dim):
    world = dim.world(0)
    body = dim.add(world, dim.cube(), vx=1)
    slider = join(dim, world, "Slider", body)
    play(world, 1)
    slider.axis, slider.motor = dim.vec(0, 1), Motor(2)
    play(world, 1)
    assert tuple(body.position) == approx(dim.vec(1, 2), abs=0.02)
    assert slider.offset == approx(2, abs=0.02)


def test_a_gear_that_was_idle_takes_up_where_its_wheels_are(dim):
    world, first, second, _ = geared(dim)
    first.a.is_kinematic = second.a.is_kinematic = True
    first.a.angular_velocity = dim.about_z(5)
    play(world, 2)
    first.a.angular_velocity, second.a.is_kinematic = dim.about_z(0), False
    assert abs(play(world, 1, lambda: second.angle)).max() < 0.1


def test_a_new_anchor_keeps_a_hinges_angle(dim):
    world = dim.world(0)
    hinge = join(dim, world, "Hinge", wheel(dim, world, spin=5))
    play(world, 2)
    hinge.anchor = dim.vec(1, 0)
    assert hinge.angle == approx(573, abs=1)


def test_it_works_far_from_the_origin(dim):
    world = dim.world()
    bob = dim.add(world, dim.ball(0.1), 500_001, 0)
    join(dim, world, "Hinge", bob, None, dim.vec(500_000, 0))
    radii = play(world, 2, lambda: bob.position.distance(dim.vec(500_000, 0)))
    assert radii == approx(1, abs=0.003)


@pytest.mark.parametrize("name", ["Fixed", "Hinge", "Slider", "Distance", "Spring"])
def test_bodies_that_cannot_be_joined(dim, name):
    world, other = dim.world(), dim.world()
    body, stranger = dim.add(world, dim.cube()), dim.add(other, dim.cube())
    for pair, error, text in (
        ((body, body), ValueError, "itself"),
        ((body, stranger), ValueError, "different worlds"),
        ((stranger, None), ValueError, "another world"),
        ((None, body), TypeError, "a must be"),
        ((body, dim.floor(world)), TypeError, "b must be"),
    ):
        with pytest.raises(error, match=text):
            join(dim, world, name, *pair)
    assert world.joints == other.joints == body.joints == ()


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        *[(x, "limits", (2, 1)) for x in ("Hinge", "Slider", "Distance", "Spring")],
        ("Hinge", "limits", (0, math.nan)),
        ("Hinge", "limits", 5),
        ("Hinge", "motor", 5),
        ("Hinge", "friction", -1),
        ("Hinge", "anchor", (math.inf,) * 3),
        ("Fixed", "break_force", -1),
        ("Fixed", "break_torque", math.nan),
        ("Distance", "limits", (-2, -1)),
        ("Distance", "length", -1),
        ("Spring", "stiffness", math.inf),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(dim, name, setting, value):
    world = dim.world()
    body = dim.add(world, dim.cube())
    with pytest.raises((TypeError, ValueError), match=setting):
        join(dim, world, name, body, **{setting: value})
    joint = join(dim, world, name, body)
    before = getattr(joint, setting)
    with pytest.raises((TypeError, ValueError), match=setting):
        setattr(joint, setting, value)
    assert getattr(joint, setting) == before and world.joints == (joint,)


def test_settings_that_do_not_go_together(dim):
    world, first, _, gear = geared(dim)
    rod = join(dim, world, "Distance", first.a, None, None, dim.vec(0, 1))
    for use, text in (
        (lambda: setattr(rod, "motor", Motor(1)), "rod cannot be driven"),
        (lambda: setattr(gear, "ratio", 0), "ratio"),
        (lambda: make(dim, "Gear", first, first), "same"),
        (lambda: make(dim, "Gear", first, rod), "hinge_b"),
        (lambda: make(dim, "Hinge", first.a, limit=(0, 1)), "limit"),
        (lambda: Motor(math.nan), "speed"),
        (lambda: Motor(1, -1), "max_force"),
        (lambda: Drive(stiffness=-1), "stiffness"),
        (lambda: Spring(1, -1), "damping"),
        (lambda: Axis((1, 0)), "reversed"),
    ):
        with pytest.raises((TypeError, ValueError), match=text):
            use()
    assert (rod.motor, gear.ratio) == (None, 1)


@pytest.mark.parametrize("name", ["Fixed", "Hinge", "Slider", "Distance", "Spring"])
@pytest.mark.parametrize("mass", [1e-4, 1, math.inf])
def test_particles_at_one_point_stay_finite(dim, name, mass):
    world = dim.world()
    a, b = dim.add(world, None, mass=mass), dim.add(world, None, vx=1)
    join(dim, world, name, a, b)
    play(world, 1)
    assert a.position.distance(b.position) < (2.1 if name in ("Slider", "Spring") else 0.01)
