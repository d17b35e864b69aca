import gc
import sys

import numpy as np
import pytest

from tumble import (
    Box,
    Capsule,
    Cylinder,
    HeightField,
    PhysicsMaterial,
    Plane,
    Polygon,
    Rectangle,
    Scene,
    Sphere,
)

approx = pytest.approx
CUBE = Box((1, 1, 1))


def test_colliders_join_the_nearest_body_above_in_either_order():
    scene = Scene()
    truck = scene.create("Truck", position=(10, 0, 0))
    cab = scene.create("Cab", position=(0, 2, 0), parent=truck)
    wheel = scene.create("Wheel", position=(5, 0, 0), parent=truck)
    early, _ = cab.add_collider(CUBE), wheel.add_collider(CUBE)
    assert (early.rigidbody, tuple(early.position)) == (None, (10, 2, 0))
    body, wheel_body = truck.add_rigidbody(mass=5), wheel.add_rigidbody()
    (early,), (own,), late = cab.colliders, wheel.colliders, truck.add_collider(CUBE)
    assert (early.rigidbody, late.rigidbody, own.rigidbody) == (body, body, wheel_body)
    assert (cab.colliders, cab.rigidbody, len(scene.world.colliders)) == ((early,), None, 3)
    assert (body.mass, *body.center_of_mass) == approx((5, 0, 1, 0))
    assert [part.game_object for part in (early, body)] == [cab, truck]


def test_a_collider_keeps_its_settings_and_handlers_when_it_joins_a_body():
    scene, hits = Scene(), []
    floor = scene.create("Floor").add_collider(CUBE)
    ball, ice = scene.create("Ball", position=(0, 1.2, 0)), PhysicsMaterial(friction=0)
    collider = ball.add_collider(Sphere(0.5), material=ice, layer=3)
    collider.on_collision_enter(lambda collision: hits.append(collision.collider))
    ball.add_rigidbody()
    for _ in range(30):
        scene.step()
    assert (hits, collider.material, collider.layer, collider.name) == ([floor], ice, 3, "Ball")


def test_a_collider_stays_the_same_object_when_it_joins_a_body():
    hero = Scene().create()
    collider = hero.add_collider(CUBE)
    assert hero.add_rigidbody().colliders == (collider,)


def test_a_body_that_a_collider_cannot_join_is_not_added():
    scene = Scene()
    ground = scene.create(position=(0, 2, 0))
    ground.add_collider(CUBE)
    ground.add_collider(Plane())
    with pytest.raises(ValueError, match=r"(?i)plane"):
        ground.add_rigidbody()
    assert (ground.rigidbody, scene.world.rigidbodies) == (None, ())
    assert [tuple(c.position) for c in ground.colliders] == [(0, 2, 0)] * 2


def test_a_child_that_leaves_a_body_takes_its_collider_along():
    scene = Scene()
    ship = scene.create(position=(0, 5, 0))
    body = ship.add_rigidbody()
    cargo = scene.create(position=(1, 0, 0), parent=ship)
    cargo.add_collider(CUBE)
    cargo.transform.parent = None
    (collider,) = cargo.colliders
    assert (collider.rigidbody, tuple(collider.position)) == (None, (1, 5, 0))
    assert not body.colliders


def test_shapes_scale_by_unitys_rules():
    thing = Scene().create(scale=(2, -3, 4))
    shapes = Sphere(1), CUBE, Capsule(0.5, 4), Capsule(1, 2), Cylinder(1, 2)
    sphere, box, long, short, cylinder = (thing.add_collider(shape).shape for shape in shapes)
    assert (sphere.radius, tuple(box.size)) == (4, (2, 3, 4))
    assert [(s.radius, s.height) for s in (long, short, cylinder)] == [(2, 12), (4, 8), (4, 6)]
    assert tuple(thing.add_collider(CUBE, position=(1, 1, 1)).position) == (2, -3, 4)


@pytest.mark.parametrize("scale", [(2, 3, 4), (-2, 3, 4), (2, 3, -4)])
def test_a_height_field_scales_and_mirrors(scale):
    field = HeightField(np.arange(12).reshape(3, 4) ** 2 / 100, 1)
    plain, scaled = Scene(), Scene()
    plain.create().add_collider(field)
    scaled.create(scale=scale).add_collider(field)
    point = np.multiply(plain.world.raycast((0.5, 9, 0.01), (0, -1, 0)).point, scale)
    hit = scaled.world.raycast(np.add(point, (0, 9, 0)), (0, -1, 0))
    assert hit.distance == approx(9, abs=0.02)


def test_rescaling_starts_from_the_original_shape_and_zero_switches_it_off():
    thing = Scene().create()
    collider = thing.add_collider(CUBE)
    thing.transform.local_scale = (0, 0, 0)
    assert not collider.enabled
    thing.transform.local_scale = (3, 2, 1)
    assert (collider.enabled, tuple(collider.shape.size)) == (True, (3, 2, 1))


@pytest.mark.parametrize("axes", [(1, 1, 1), (1, 0, 0), (0, 1, 0)])
def test_an_object_can_shrink_away_and_come_back(dim, kind, axes):
    thing = Scene().create()
    collider = thing.add_collider(dim.convex(kind))
    full = collider.bounds.size
    for power in range(0, 40, 3):
        thing.transform.local_scale = [0.5**power if shrinks else 1 for shrinks in axes]
    assert not all(axes) or max(collider.bounds.size) < 0.01
    thing.transform.local_scale = (1, 1, 1)
    assert collider.bounds.size == approx(full)


@pytest.mark.parametrize("shape", [Rectangle((1, 1)), Polygon([(0, 0), (1, 0), (0, 1)])])
def test_a_flat_object_can_turn_all_but_edge_on(shape):
    thing = Scene().create()
    collider = thing.add_collider(shape)
    thing.transform.euler_angles = (0, 89.99999999, 0)
    assert collider.bounds.size == approx((0, 1), abs=0.002)


def test_a_scene_takes_any_wind_that_a_world_does():
    scene = Scene(wind=(2e18, 1))
    assert (scene.world.wind, scene.world2d.wind) == ((2e18, 1, 0), (2e18, 1))


def test_a_body_is_added_once_and_a_refused_one_leaves_nothing():
    scene = Scene()
    thing = scene.create("Thing")
    with pytest.raises(ValueError, match="mass"):
        thing.add_rigidbody(mass=-1)
    with pytest.raises(TypeError, match="position"):
        thing.add_rigidbody(position=(1, 0, 0))
    assert (thing.rigidbody, len(scene.world.rigidbodies)) == (None, 0)
    thing.add_rigidbody()
    with pytest.raises(ValueError, match="'Thing' already"):
        thing.add_rigidbody()


def test_find_by_name_or_path():
    scene = Scene()
    wheels = [scene.create("Wheel", parent=scene.create(name)) for name in ("Car", "Truck")]
    nut, odd = scene.create("Nut", parent=wheels[1]), scene.create("In/Out")
    queries = "Wheel", "Truck/Wheel", "/Truck/Wheel", "Wheel/Nut", "In/Out"
    assert [scene.find(query) for query in queries] == [*wheels, wheels[1], nut, odd]
    with pytest.raises(KeyError, match="did you mean 'Truck'"):
        scene.find("truk")
    with pytest.raises(KeyError):
        scene.find("/Wheel")
    wheels[0].add_rigidbody()
    wheels[0].name = "Tyre"
    assert scene.find("Car/Tyre").rigidbody.name == "Tyre"


def test_a_step_makes_no_python_calls_per_object():
    def calls(count):
        scene, seen = Scene(), []
        for i in range(count):
            parent = scene.create(position=(3 * i, 0, 0))
            parent.add_rigidbody()
            scene.create(parent=parent).add_collider(CUBE)
        gc.collect()  # One during the step would add the calls of its callbacks.
        sys.setprofile(lambda *event: seen.append(event))
        scene.step()
        sys.setprofile(None)
        return len(seen)

    assert calls(100) == calls(1)
