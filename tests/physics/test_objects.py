"""Bodies, colliders, groups and layers as Python objects."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from dimensions import RUBBER, run
from pytest import approx

import tumble
from tumble import CollisionDetection, Constraints, ForceMode, Interpolation, RemovedError


def test_every_keyword_is_a_property(dim):
    world = dim.world()
    settings = {
        "position": dim.vec(1, 2),
        "velocity": dim.vec(3, 4),
        "angular_velocity": dim.about_z(5),
        "mass": 6,
        "material": RUBBER,
        "is_trigger": True,
        "layer": 7,
        "name": "Crate",
        "drag": 0.25,
        "angular_drag": 0.5,
        "drag_coefficient": 0.75,
        "drag_area": 2,
        "use_gravity": False,
        "gravity_scale": 3,
        "constraints": Constraints.FREEZE_POSITION_Z,
        "interpolation": Interpolation.EXTRAPOLATE,
        "collision_detection": CollisionDetection.DISCRETE,
    }
    made, changed = world.add_rigidbody(dim.cube(), **settings), world.add_rigidbody(dim.cube())
    for name, value in settings.items():
        setattr(changed, name, value)
    for body in (made, changed):
        assert {name: getattr(body, name) for name in settings} == settings
    assert "Crate" in repr(made)


def test_an_object_keeps_its_identity(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    body.user_data = marker = object()
    del body
    gc.collect()
    hit = world.raycast(dim.vec(0, 5), dim.vec(0, -1))
    assert hit.rigidbody is world.rigidbodies[0] is hit.collider.rigidbody
    assert hit.collider is world.colliders[0]
    assert hit.rigidbody.user_data is marker


def test_a_removed_body_never_reaches_the_one_in_its_place(dim):
    world = dim.world(0)
    old = dim.add(world, dim.cube(), name="Old")
    collider, group = old.colliders[0], world.group([old])
    world.remove(old)
    new = dim.add(world, dim.cube(), 5)
    for use in (
        lambda: old.position,
        lambda: old.add_force(dim.vec(1, 0)),
        lambda: old.add_collider(dim.cube()),
        lambda: old.on_collision_enter(print),
        lambda: setattr(old, "is_kinematic", True),
        lambda: setattr(collider, "enabled", False),
        lambda: setattr(group, "velocities", dim.vec(1, 0)),
        lambda: world.ignore_collision(old, new),
        lambda: world.closest_points(collider, new.colliders[0]),
        lambda: world.remove(old),
    ):
        with pytest.raises(RemovedError):
            use()
    run(world, 60)
    assert new.position == dim.vec(5, 0)
    assert (old.name, old.is_removed, collider.is_removed) == ("Old", True, True)
    assert old.id != new.id and "removed" in repr(old)


def test_behaviour_does_not_depend_on_python_references(dim):
    world = dim.world()
    dim.floor(world)
    cube = dim.add(world, dim.cube(), 0, 2)
    gc.collect()
    run(world, 120)
    gone = weakref.ref(world)
    del world
    gc.collect()
    assert cube.position.y == approx(0.5, abs=0.02)
    del cube
    gc.collect()
    assert gone() is None


def test_bounds_are_exact(dim):
    body = dim.add(dim.world(), dim.cube(), 3, 4, rotation=dim.rotation(45))
    bounds = body.colliders[0].bounds
    assert bounds.center == approx(dim.vec(3, 4))
    assert bounds.size == approx(dim.vec(2**0.5, 2**0.5, 1))


def test_shapes_and_materials_are_values(dim, kind):
    for value in (dim.convex(kind), dim.flat_mesh(2, 1), RUBBER):
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, hash(copy)) == (value, hash(value))
        with pytest.raises(AttributeError):
            value.radius = 3


def test_named_layers(dim):
    world = dim.world(layer_names={1: "Ghost", 2: "Ground"})
    dim.floor(world, layer="Ground")
    ghost, solid = dim.add(world, dim.cube(), 0, 1, layer="Ghost"), dim.add(world, dim.cube(), 3, 1)
    world.ignore_layer_collision("Ground", "Ghost")
    run(world, 60)
    assert ghost.position.y < -3
    assert solid.position.y == approx(0.5, abs=0.005)
    assert world.layer_mask("Ghost", 2, 31) == 0b110 + 2**31
    with pytest.raises(ValueError, match="Gost"):
        ghost.layer = "Gost"


def test_an_ignored_body_covers_its_later_colliders_and_no_one_else(dim):
    world = dim.world()
    floor = dim.floor(world)
    ignored, other = dim.add(world, None, 0, 1), dim.add(world, dim.cube(), 3, 1)
    world.ignore_collision(floor, ignored)
    ignored.add_collider(dim.cube())
    run(world, 60)
    assert ignored.position.y < -3 and other.position.y > 0.49
    world.ignore_collision(ignored, floor, False)
    ignored.position, ignored.velocity = dim.vec(0, 1), dim.vec(0, 0)
    run(world, 60)
    assert ignored.position.y > 0.49


def test_a_group_takes_one_value_or_one_for_each(dim):
    world = dim.world(0)
    places = np.array([dim.vec(3 * i, 0) for i in range(3)])
    group = world.add_rigidbodies(
        dim.ball(0.5), places, mass=np.array([1, 2, 4]), velocity=dim.vec(0, 1), name=[*"abc"]
    )
    group.add_forces(dim.vec(4, 0), ForceMode.IMPULSE)
    assert group.velocities == approx(np.array([dim.vec(4, 1), dim.vec(2, 1), dim.vec(1, 1)]))
    group.positions = places + 1
    group.rotations = dim.rotation(30)
    group.angular_velocities = [dim.about_z(i) for i in range(3)]
    assert (len(group), group[2].name, group[2].position) == (3, "c", dim.vec(7, 1, 1))
    assert dim.angle(group[1].rotation) == approx(30)
    assert dim.z_of(group[-1].angular_velocity) == 2
    assert group[1:].positions == approx(places[1:] + 1)
    with pytest.raises(ValueError, match="read-only"):
        group.positions[0] = 0
    world.remove(group[0])
    world.remove(group)
    assert world.rigidbodies == world.colliders == ()


def test_an_empty_group(dim):
    group = dim.world().add_rigidbodies(dim.cube(), [])
    group.add_forces(dim.vec(1, 0))
    assert group.positions.shape == (0, dim.n)


def test_a_runaway_is_stopped_and_named(dim):
    world = dim.world()
    body = dim.add(world, dim.cube(), name="Rocket", mass=1e-9)
    body.add_force(dim.vec(1e29, 0))
    with pytest.warns(tumble.PhysicsWarning, match="Rocket"):
        world.step()
    assert body.position == dim.vec(0, 0)
