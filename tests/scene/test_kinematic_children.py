import pytest

import tumble
from tumble import Vector3


def pair(scene, above=None, below=None, **options):
    a = scene.create("a")
    a.add_collider(above or tumble.Sphere(1))
    a.add_rigidbody(**options)
    b = scene.create("b", parent=a, position=(0.5, 0, 0))
    b.add_rigidbody(is_kinematic=True)
    b.add_collider(below or tumble.Sphere(1))
    return a, b


def run(scene, steps=50):
    for _ in range(steps):
        scene.step()


@pytest.mark.parametrize("above", [tumble.Sphere(1), tumble.Circle(1)])
@pytest.mark.parametrize("below", [tumble.Sphere(1), tumble.Circle(1)])
def test_a_kinematic_child_follows_without_shoving(above, below):
    scene = tumble.Scene()
    a, b = pair(scene, above, below)
    a.rigidbody.angular_velocity = 2 if isinstance(above, tumble.Circle) else (0, 0, 2)
    run(scene)
    assert tuple(a.transform.position) == pytest.approx((0, -9.81 / 2, 0), abs=0.05)
    assert tuple(b.transform.local_position) == pytest.approx((0.5, 0, 0))
    assert b.transform.rotation.angle(a.transform.rotation) < 1e-5
    assert b.rigidbody.position.y == pytest.approx(a.transform.transform_point((0.5, 0, 0)).y)


def test_a_written_parent_moves_its_child_once():
    scene = tumble.Scene()
    a, b = pair(scene, is_kinematic=True)
    a.transform.position = (3, 0, 0)
    run(scene, 2)
    assert b.rigidbody.position.x == pytest.approx(3.5)
    a.rigidbody.position = (7, 0, 0)
    run(scene, 1)
    assert b.rigidbody.position.x == pytest.approx(7.5)


def test_a_child_made_dynamic_collides_again_and_follows_when_kinematic():
    scene = tumble.Scene(gravity=(0, 0, 0))
    a, b = pair(scene)
    run(scene, 2)
    b.rigidbody.is_kinematic = False
    run(scene)
    assert b.transform.local_position.x > 1.9
    b.rigidbody.is_kinematic, b.rigidbody.velocity = True, Vector3.zero
    seat, a.rigidbody.velocity = b.transform.local_position, (0, 3, 0)
    run(scene)
    assert tuple(b.transform.local_position) == pytest.approx(tuple(seat), abs=1e-9)
    scene.destroy(a)
    run(scene, 1)


def test_a_child_keeps_its_place_on_a_smoothed_parent():
    scene = tumble.Scene()
    a, b = pair(scene, interpolation=tumble.Interpolation.INTERPOLATE)
    scene.run_frame(0.11)
    assert b.transform.position.y == pytest.approx(a.transform.position.y)


def test_an_independent_child_stays_so_when_copied_and_saved(tmp_path):
    scene = tumble.Scene()
    a, b = pair(scene)
    b.transform._is_independent = True  # As glTF has it.
    scene.instantiate(a, position=(9, 0, 0))
    tumble.save(scene, tmp_path / "a.tumble.json")
    scene = tumble.load(tmp_path / "a.tumble.json")
    b = [thing for thing in scene.objects if thing.name == "b"]
    for thing in b:
        thing.colliders[0].enabled = False
    run(scene)
    assert [thing.transform.position.y for thing in b] == [0, 0]
