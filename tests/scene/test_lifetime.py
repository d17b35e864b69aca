import numpy as np
import pytest
from scripting import CALLBACKS, ball_on_floor, recorder, script

from tumble import (
    Behaviour,
    Box,
    ConfigurableJoint,
    FixedJoint,
    GearJoint,
    HingeJoint,
    Quaternion,
    RemovedError,
    Scene,
    Sphere,
)

approx = pytest.approx
CUBE = Box((1, 1, 1))


def run(scene, steps):
    for _ in range(steps):
        scene.step()


def pendulum(scene, **options):
    """Two links that stick out sideways from a hinge at the origin."""
    root, bodies = scene.create("Pendulum", **options), []
    for x in (1, 2):
        link = scene.create(f"Link {x}", position=(x, 0, 0), parent=root)
        link.add_collider(Sphere(0.2))
        bodies.append(link.add_rigidbody())
    scene.world.add_joint(HingeJoint(bodies[0], None, (0, 0, 0), (0, 0, 1)))
    scene.world.add_joint(HingeJoint(bodies[1], bodies[0], (1, 0, 0), (0, 0, 1)))
    return root


def test_a_jointed_copy_moves_as_the_original_does_from_where_it_is_put():
    scene = Scene()
    original = pendulum(scene)
    copy = scene.instantiate(original, (10, 3, 5), Quaternion.euler(0, 70, 0))
    run(scene, 30)
    for old, new in zip(original.transform.children, copy.transform.children, strict=True):
        assert old.local_position.y < -0.5
        assert tuple(new.local_position) == approx(tuple(old.local_position), abs=1e-3)
    scene.destroy(original)
    assert len(scene.world.joints) == len(scene.world.rigidbodies) == 2


def test_gears_and_joints_to_outside_bodies_are_copied():
    scene = Scene(gravity=(0, 0, 0))
    world, box = scene.world, scene.create()
    frame = world.add_rigidbody(position=(0, 1, 0), is_kinematic=True)
    wheels = [scene.create(position=(x, 0, 0), parent=box) for x in (0, 2)]
    for wheel in wheels:
        wheel.add_collider(Sphere(0.5))
    hinges = [world.add_joint(HingeJoint(wheel.add_rigidbody(), frame)) for wheel in wheels]
    world.add_joint(GearJoint(*hinges, ratio=2))
    a, b = (t.game_object.rigidbody for t in scene.instantiate(box, (0, 0, 5)).transform.children)
    a.angular_velocity = (0, 5, 0)
    run(scene, 10)
    assert a.angular_velocity.y == approx(-2 * b.angular_velocity.y, rel=1e-3) != 0
    assert (tuple(a.position), a.joints[0].b) == (approx((0, 0, 5), abs=1e-4), frame)
    assert wheels[0].rigidbody.angular_velocity.magnitude == 0


def test_inactive_objects_leave_the_simulation_and_come_back_as_they_were():
    def tip(pause):
        scene = Scene()
        root = pendulum(scene)
        run(scene, 10)
        root.active = False
        assert scene.world.overlap(Sphere(5), (0, 0, 0)) == []
        run(scene, pause)
        root.active = True
        run(scene, 10)
        return tuple(scene.find("Link 2").transform.position)

    assert tip(50) == approx(tip(0), abs=1e-6)
    assert tip(0)[1] < -0.5


def test_activity_is_inherited_and_remembers_what_was_disabled():
    scene, log = Scene(), []
    top, shelf = scene.create(), scene.create(active=False)
    top.add_rigidbody()
    child = scene.create(parent=top, tag="Part")
    on, off = child.add_collider(CUBE), child.add_collider(CUBE)
    off.enabled = False
    child.add_behaviour(recorder(log))
    child.transform.parent = shelf
    assert (child.active, child.active_in_hierarchy, on.enabled) == (True, False, False)
    assert scene.find_with_tag("Part") is scene.find_behaviour(Behaviour) is None
    scene.run_frame(0.02)
    child.transform.parent = top
    assert (on.enabled, off.enabled, log) == (True, False, ["on_enable", "on_disable", "on_enable"])
    assert scene.find_all_with_tag("Part") == [child]
    child.active = False
    assert scene.world.overlap(CUBE, top.transform.position) == []


def test_a_pooled_kinematic_object_does_not_sweep_to_its_new_place():
    scene = Scene()
    thing = scene.create(active=False)
    body = thing.add_rigidbody(is_kinematic=True)
    thing.transform.position = (50, 0, 0)
    thing.active = True
    scene.step()
    assert (tuple(body.position), body.velocity.magnitude) == ((50, 0, 0), 0)


def test_a_copy_has_the_originals_settings_and_its_own_references():
    scene = Scene()
    target, gun = scene.create(), scene.create("Gun", scale=(2, 2, 2), tag="Arms", active=False)
    barrel = scene.create("Barrel", position=(0, 0, -1), parent=gun, color="red", layer=4)
    part = barrel.add_collider(CUBE)
    gun.add_rigidbody(mass=3, drag=0.5).inertia_tensor = (1, 2, 3)
    scene.world.ignore_collision(part, target.add_collider(CUBE))
    old = gun.add_behaviour(script())
    old.parts, old.target, old.ammo = {"barrel": [barrel.transform, part]}, target, np.ones(2)
    copy = scene.instantiate(gun, position=(5, 0, 0), active=True)
    new, (muzzle,), body = copy.get_behaviour(Behaviour), copy.transform.children, copy.rigidbody
    (collider,) = body.colliders
    assert (copy.name, body.name, copy.tag) == ("Gun(Clone)", "Gun(Clone)", "Arms")
    assert (body.mass, body.drag, *body.inertia_tensor) == (3, 0.5, 1, 2, 3)
    assert (tuple(muzzle.position), muzzle.game_object.color) == ((5, 0, -2), "red")
    assert (collider.layer, collider.enabled, collider.shape) == (4, True, Box((2, 2, 2)))
    assert (new.parts, new.target, new.game_object) == (
        {"barrel": [muzzle, collider]},
        target,
        copy,
    )
    assert new.ammo is not old.ammo
    assert scene.world.why(copy, target).code == "ignored"
    copy.add_collider(CUBE)
    assert tuple(body.center_of_mass) == approx((0, 0, -1))


@pytest.mark.parametrize("callback", CALLBACKS)
def test_instantiate_and_destroy_are_safe_in_any_callback(callback):
    scene, log = Scene(), []
    ball, template = ball_on_floor(scene), scene.create(position=(9, 9, 9), active=False)
    template.add_rigidbody()
    template.add_behaviour(script(start=lambda self: log.append("spawned")))
    scene.create("Zone").add_collider(Box((3, 3, 3)), is_trigger=True)

    def act(self, *_):
        scene.instantiate(template, active=True)
        scene.destroy(ball)
        scene.destroy(ball)

    ball.add_behaviour(script(on_destroy=lambda self: log.append(self.rigidbody.name)))
    ball.add_behaviour(script(**{callback: act}))
    scene.run_frame(0.04)
    if not ball.is_destroyed:
        ball.transform.position = (0, 9, 0)
    scene.run_frame(0.02)
    assert ball.is_destroyed == (callback not in ("on_disable", "on_destroy"))
    scene.destroy(ball)
    scene.run_frame(0.02)
    assert (sorted(log), len(scene.world.rigidbodies)) == (["Ball", "spawned"], 2)
    with pytest.raises(RemovedError, match="Ball"):
        ball.transform.position  # noqa: B018


def test_both_sides_hear_of_a_collision_in_which_each_destroys_the_other():
    scene, log = Scene(), []
    ball_on_floor(scene)

    def hit(self, collision):
        log.append(collision.game_object.transform.position.x)
        scene.destroy(collision.game_object)

    for thing in scene.objects:
        thing.add_behaviour(script(on_collision_enter=hit))
    scene.step()
    assert (log, scene.objects, scene.world.colliders) == ([0, 0], (), ())


def test_destroying_a_part_leaves_the_rest():
    scene, log = Scene(), []
    ball = ball_on_floor(scene, 5)
    joint = scene.world.add_joint(FixedJoint(ball.rigidbody))
    scene.destroy(ball.add_behaviour(recorder(log)))
    scene.destroy(ball.rigidbody)
    scene.run_frame(0.1)
    assert (log, ball.behaviours) == (["on_enable", "on_disable", "on_destroy"], ())
    assert (ball.rigidbody, joint.is_removed) == (None, True)
    assert tuple(ball.colliders[0].position) == (0, 5, 0)
    with pytest.raises(ValueError, match="another scene"):
        Scene().destroy(ball)


def test_an_object_adopts_a_body_with_its_colliders():
    scene, log = Scene(), []
    scene.create().add_collider(CUBE)
    body, hero = scene.world.add_rigidbody(CUBE, position=(0, 1, 0)), scene.create("Hero")
    hat = scene.create(position=(0, 1, 0), parent=hero)
    hat.add_collider(Sphere(0.1))
    hero.add_behaviour(script(on_collision_enter=lambda self, hit: log.append(hit.this_collider)))
    hero.adopt_rigidbody(body)
    assert (tuple(hat.transform.position), len(body.colliders)) == ((0, 2, 0), 2)
    scene.step()
    assert log == list(hero.colliders) == [body.colliders[0]]
    with pytest.raises(ValueError, match="already belongs to 'Hero'"):
        scene.create().adopt_rigidbody(body)
    scene.destroy(hero)
    assert body.is_removed


def test_looks_are_checked_and_a_bad_one_creates_nothing():
    scene = Scene()
    for keyword, value in {"color": "rde", "model": "a.blend", "sprite": 1, "layer": 32}.items():
        with pytest.raises((ValueError, TypeError), match=keyword):
            scene.create(**{keyword: value})
    assert scene.objects == ()
    assert scene.create(color=(1, 0.5, 0)).color == "#ff8000"


def test_a_copy_can_be_put_below_its_own_original():
    scene = Scene()
    top = scene.create()
    top.add_collider(CUBE)
    child = scene.create(parent=top)
    child.add_rigidbody().add_collider(Sphere(1))
    copy = scene.instantiate(top, parent=child)
    assert [c.shape for c in child.rigidbody.colliders] == [Sphere(1), CUBE]
    assert [c.shape for c in copy.transform.children[0].game_object.rigidbody.colliders] == [
        Sphere(1)
    ]


def test_a_copy_keeps_a_joint_that_is_measured_from_its_body():
    scene = Scene()
    lamp = scene.create("Lamp")
    scene.world.add_joint(ConfigurableJoint(None, lamp.add_rigidbody()))
    copied = scene.instantiate(lamp, position=(3, 1, 0))
    for _ in range(50):
        scene.step()
    assert copied.transform.position == pytest.approx((3, 1, 0), abs=1e-3)
