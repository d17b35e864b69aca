"""`world.remove` on the parts of an object takes them from it, and leaves it whole."""

import pytest

import tumble

approx = pytest.approx


def truck(dim):
    """It has fallen for a while, with a collider on a child and a body on another."""
    scene = tumble.Scene()
    top = scene.create("Truck", position=(0, 10, 0))
    cab = scene.create("Cab", parent=top)
    cab.transform.local_position = (2, 0, 0)
    load = scene.create("Load", parent=top)
    load.transform.local_position = (-5, 0, 0)
    for thing in (top, cab, load):
        thing.add_collider(dim.cube())
    body = top.add_rigidbody()
    load.add_rigidbody()
    for _ in range(10):
        scene.step()
    return scene, top, cab, load, body._world


def goes_on(scene, top, dim, tmp_path):
    top.transform.position = (1, 2, 0)
    twin = scene.instantiate(top)
    assert len(twin.colliders) == len(top.colliders)
    scene.step()
    tumble.doctor(scene)
    assert tumble.save(scene, tmp_path / "scene.tumble.json") == []
    top.add_collider(dim.cube())
    scene.destroy(top)
    scene.run_frame(0.02)
    assert top.is_destroyed


def test_an_object_outlives_its_collider(dim, tmp_path):
    scene, top, cab, _, world = truck(dim)
    world.remove(top.colliders[0])
    assert top.colliders == () and top.rigidbody.colliders == cab.colliders
    goes_on(scene, top, dim, tmp_path)


def test_an_object_outlives_its_characters_capsule(tmp_path):
    scene = tumble.Scene()
    hero = scene.create("Hero")
    scene.world.remove(hero.add_character_controller().collider)
    assert hero.character_controller is None
    hero.transform.position = (1, 2, 3)
    scene.step()
    assert hero.transform.position == approx((1, 2, 3))
    assert tumble.save(scene, tmp_path / "scene.tumble.json") == []


def test_an_object_stays_where_its_body_left_it(dim, tmp_path):
    scene, top, cab, load, world = truck(dim)
    places = [thing.transform.position for thing in (top, cab, load)]
    body, saved = top.rigidbody, scene.world.snapshot()
    world.remove(body)
    assert (top.rigidbody, top.colliders, cab.colliders) == (None, (), ())
    assert world.colliders == load.colliders
    scene.step()
    assert (top.transform.position, cab.transform.position) == tuple(map(approx, places[:2]))
    assert load.transform.position.y < places[2].y

    scene.world.restore(saved)
    assert top.rigidbody is body and body.colliders == top.colliders + cab.colliders
    world.remove(body)
    top.add_rigidbody()
    goes_on(scene, top, dim, tmp_path)


def test_an_object_outlives_its_character_or_its_vehicle():
    scene = tumble.Scene()
    hero, cart = scene.create("Hero", position=(9, 1, 0)), scene.create("Cart")
    car = tumble.Vehicle.car(scene.world, (0, 1, 0))
    cart.adopt_rigidbody(car.body)
    place = cart.transform.position
    scene.world.remove(hero.add_character_controller())
    scene.world.remove(car)
    scene.step()
    assert (hero.rigidbody, hero.character_controller, cart.rigidbody, cart.vehicle) == (None,) * 4
    assert (hero.transform.position, cart.transform.position) == (approx((9, 1, 0)), approx(place))
