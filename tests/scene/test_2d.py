import pickle

import pytest
from scripting import recorder, script

from tumble import (
    Box,
    Capsule2D,
    Chain,
    Circle,
    HingeJoint2D,
    Interpolation,
    PhysicsWarning,
    Polygon,
    Quaternion,
    Rectangle,
    RemovedError,
    Rigidbody,
    Rigidbody2D,
    Scene,
    Sphere,
    doctor,
)

approx = pytest.approx


def disc_on_floor(scene, height=0.5, **options):
    scene.create("Floor", position=(0, -0.5)).add_collider(Rectangle((100, 1)))
    disc = scene.create("Disc", position=(0, height, 7))
    disc.add_collider(Circle(0.5))
    disc.add_rigidbody(**options)
    return disc


def test_both_worlds_step_and_callbacks_come_in_order():
    scene, log = Scene(gravity=(0, -5)), []
    disc, ball = disc_on_floor(scene), scene.create()
    ball.add_collider(Sphere(0.5))
    ball.add_rigidbody()
    scene.create().add_collider(Circle(2), is_trigger=True)
    disc.add_behaviour(recorder(log))
    scene.world2d.fixed_delta_time = 0.01
    assert scene.run_frame(0.01) == 1
    assert log[2:] == [
        *("fixed_update", "on_trigger_enter", "on_collision_enter", "update", "late_update")
    ]
    assert (ball.rigidbody.velocity.y, *scene.world2d.gravity) == approx((-0.05, 0, -5))
    assert tuple(disc.transform.position) == approx((0, 0.5, 7), abs=0.01)


def test_the_colliders_choose_the_dimension_whichever_comes_first():
    scene, hits = Scene(), []
    early = scene.create(position=(0, 1))
    guess = early.add_rigidbody(mass=3, drag=0.5)
    guess.on_collision_enter(hits.append)
    collider = scene.create(parent=early).add_collider(Circle(0.5))
    body = early.rigidbody
    assert (type(body), body.mass, body.drag, body.colliders) == (Rigidbody2D, 3, 0.5, (collider,))
    assert scene.world.rigidbodies == ()
    with pytest.raises(RemovedError, match=r"use game_object\.rigidbody"):
        guess.add_force((1, 0))
    scene.create().add_collider(Circle(0.5))
    scene.step()
    assert len(hits) == 1
    late = scene.create()
    assert type(late.add_rigidbody()) is Rigidbody2D  # All else here is 2D.
    late.add_collider(Sphere(1))
    assert type(late.rigidbody) is Rigidbody


def test_dimensions_do_not_mix_on_one_body():
    scene = Scene()
    flat, solid = scene.create("Flat"), scene.create("Solid")
    body, collider = flat.add_rigidbody2d(), solid.add_collider(Box((1, 1, 1)))
    with pytest.raises(ValueError, match="3D collider cannot join a 2D"):
        flat.add_collider(Sphere(1))
    with pytest.raises(ValueError, match="3D collider cannot join a 2D"):
        solid.transform.parent = flat
    with pytest.raises(ValueError, match="3D collider cannot join a 2D"):
        solid.add_rigidbody2d()
    assert (scene.world2d.rigidbodies, solid.transform.parent) == ((body,), None)
    assert (solid.rigidbody, collider.rigidbody) == (None, None)


def test_poses_of_nested_scaled_and_turned_objects():
    scene = Scene(gravity=(0, 0))
    ship = scene.create(position=(1, 2, 3), rotation=90, scale=(2, 2))
    wing = scene.create(position=(1, 0, 1), parent=ship)
    collider = wing.add_collider(Rectangle((1, 0.5)), position=(0, 1), rotation=30)
    body = ship.add_rigidbody(interpolation=Interpolation.INTERPOLATE)
    assert (*body.position, body.rotation) == approx((1, 2, 90))
    assert (*collider.position, collider.rotation, *collider.shape.size) == approx((2, 2, 30, 2, 1))
    assert tuple(wing.transform.position) == approx((1, 4, 4))
    ship.transform.rotate(90)
    ship.transform.position = (0, 0)
    body.velocity = (1, 0)
    scene.run_frame(0.03)
    assert tuple(wing.transform.position) == approx((-1.99, 0, 4), abs=1e-6)


@pytest.mark.parametrize("flip", [{"scale": (-1, 1)}, {"rotation": Quaternion.euler(0, 180, 0)}])
def test_a_flipped_object_mirrors_its_colliders_and_stays_upright(flip):
    scene = Scene(gravity=(0, 0))
    hero = scene.create(**flip)
    collider = hero.add_collider(Polygon([(0, 0), (3, 0), (0, 1)]), position=(1, 0))
    body = hero.add_rigidbody()
    scene.step()
    assert (*collider.bounds.min, *collider.bounds.max) == approx((-4, 0, -1, 1), abs=0.02)
    assert body.rotation == approx(0)
    assert tuple(hero.transform.transform_point((1, 1))) == approx((-1, 1, 0))


def test_shapes_scale_by_unitys_rules():
    thing = Scene().create(scale=(-2, 3, 9))
    shapes = Circle(1), Capsule2D(0.5, 2), Chain([(0, 0), (1, 1)])
    circle, capsule, chain = (thing.add_collider(shape).shape for shape in shapes)
    assert (circle.radius, capsule.radius, capsule.height) == (3, 1, 6)
    assert sorted(chain.points.tolist()) == [[-2, 3], [0, 0]]


def test_a_kinematic_body_is_carried_by_its_transform():
    scene = Scene()
    lift = scene.create()
    body = lift.add_rigidbody2d(is_kinematic=True)
    lift.transform.translate((0.1, 0, 5))
    assert (tuple(body.position), tuple(lift.transform.position)) == ((0, 0), (0.1, 0, 5))
    scene.step()
    assert tuple(lift.transform.position) == approx((0.1, 0, 5))


def test_a_jointed_copy_swings_as_the_original_does():
    scene = Scene()
    bob = scene.create(position=(1, 0))
    bob.add_collider(Circle(0.1), one_way=True)
    scene.world2d.add_joint(HingeJoint2D(bob.add_rigidbody(), None, (0, 0)))
    copy = scene.instantiate(bob, (11, 5))
    for _ in range(20):
        scene.step()
    assert bob.transform.position.y < -0.5
    assert tuple(copy.transform.position - bob.transform.position) == approx((10, 5, 0), abs=1e-4)
    assert copy.colliders[0].one_way


def test_the_doctor_sees_2d():
    scene = Scene()
    disc = disc_on_floor(scene)
    assert (doctor(scene), scene.world2d.why(disc, scene.find("Floor")).code) == ([], "touching")
    disc.transform.local_scale = (2, 1)
    disc.add_behaviour(script(update=lambda self: self.rigidbody.add_force((1, 0))))
    with pytest.warns(PhysicsWarning, match="force-in-update"):
        scene.run_frame(0)
    codes = [finding.code for finding in doctor(scene)]
    assert codes == ["starts-overlapping", "non-uniform-scale", "force-in-update"]


@pytest.mark.parametrize(("height", "count"), [(45, 0), (35, 1)])
def test_the_doctors_lengths_follow_the_units(height, count):
    scene = Scene(units_per_metre=100)
    scene.create(position=(0, -50)).add_collider(Rectangle((900, 100)))
    scene.world2d.add_rigidbody(Circle(50), position=(0, height))
    assert len(doctor(scene)) == count


@pytest.mark.parametrize(
    "made", ["late", "on enter", "in pre-solve", "after a snapshot", "after bytes"]
)
def test_the_2d_world_keeps_the_scenes_clock(made):
    scene = Scene()
    scene.world.add_collider(Box((9, 1, 9)))
    stone = scene.world.add_rigidbody(Sphere(0.5), position=(0, 2, 0))
    if made == "on enter":
        stone.on_collision_enter(lambda _: scene.world2d)
    if made == "in pre-solve":
        stone.colliders[0].on_pre_solve(lambda _: scene.world2d)
    for _ in range(40):
        scene.step()
    if made.startswith("after"):
        early = scene.snapshot()
        scene.step()
        scene.world2d.add_rigidbody(Circle(1), position=(-9, 0))
        scene.step()
        scene.restore(bytes(early) if made == "after bytes" else early)
    flat, began, heard = scene.world2d, scene.time.time, []
    assert flat.time == began > 0
    flat.add_collider(Rectangle((1, 9)), position=(2, 0))
    flat.add_rigidbody(Circle(0.5), velocity=(4, 0)).on_collision_enter(heard.append)
    for _ in range(20):
        scene.step()
    assert flat.time == scene.time.time
    assert heard[0].time == pytest.approx(began + 1 / 4, abs=0.005)


def test_a_late_2d_world_is_new_until_its_first_step():
    """So what was removed before then leaves no mark on the order of its bodies."""

    def pile(steps_before):
        scene = Scene()
        for _ in range(steps_before):
            scene.step()
        flat = scene.world2d
        flat.add_collider(Rectangle((9, 1)))
        bodies = [flat.add_rigidbody(Circle(0.5), position=(i / 9, 1 + i)) for i in range(4)]
        flat.remove(bodies[0])
        flat.add_rigidbody(Circle(0.5), position=(0, 1))
        for _ in range(60):
            scene.step()
        assert pickle.loads(pickle.dumps(flat)).state_hash() == flat.state_hash()
        return [body.position for body in flat.rigidbodies]

    assert pile(5) == pile(0)
