"""Soft bodies in a WorldBatch."""

import pickle

import numpy as np
import pytest
from dimensions import DT, G, run

import tumble


def swing(dim, vertices=5):
    world = dim.world()
    dim.floor(world)
    rope = world.add_rope(np.linspace(dim.vec(0, 2), dim.vec(1, 2), vertices), pinned=[0])
    rope.pin(-1, dim.add(world, dim.ball(0.1), 1, 2))
    jelly = world.add_soft_body(dim.cube(0.4), position=dim.vec(3, 0.3), resolution=2)
    dim.add(world, dim.cube(0.2), 3, 0.7)
    return world, rope, jelly


@pytest.mark.parametrize("threads", [1, 2])
def test_each_world_ends_as_it_would_alone(dim, threads):
    world, rope, jelly = swing(dim)
    batch = tumble.WorldBatch(world, 5, threads=threads)
    speeds = np.array([dim.vec(0.3 * i, 0) for i in range(5)])
    batch.soft_body(jelly).velocities = speeds[:, None]
    lowered = rope.positions - dim.vec(0, 0.05)
    batch.soft_body(rope).where([3]).positions = lowered
    run(batch, 25)
    for i, speed in enumerate(speeds):
        alone = world.copy()
        alone.soft_bodies[1].velocities = speed
        if i == 3:
            alone.soft_bodies[0].positions = lowered
        run(alone, 25)
        assert tumble.first_difference(batch.world(i), alone) is None
        assert (batch.soft_body(rope).positions[i] == alone.soft_bodies[0].positions).all()
        assert (batch.soft_body(jelly).velocities[i] == alone.soft_bodies[1].velocities).all()


def test_a_reset_takes_back_the_chosen_worlds(dim):
    world, rope, _ = swing(dim)
    batch = tumble.WorldBatch(world, 3)
    start = rope.positions
    run(batch, 10)
    run(world, 4)
    batch.reset([0])
    batch.reset([1], to=world.snapshot())
    positions = batch.soft_body(rope).positions
    assert positions.shape == (3, 5, dim.n)
    assert (positions[0] == start).all() and (positions[1] == rope.positions).all()
    assert positions[2, -1, 1] < positions[1, -1, 1]


def test_what_does_not_fit_is_refused(dim):
    world, rope, jelly = swing(dim)
    batch = tumble.WorldBatch(world, 2)
    with pytest.raises(ValueError, match="same objects"):
        batch.reset(to=swing(dim, vertices=6)[0])
    with pytest.raises(ValueError, match="must have shape"):
        batch.soft_body(rope).positions = jelly.positions
    with pytest.raises(ValueError, match="finite"):
        batch.soft_body(rope).velocities = dim.vec(np.nan, 0)
    with pytest.raises(TypeError, match="a soft body"):
        batch.soft_body(world.rigidbodies[0])
    with pytest.raises(ValueError, match="was not in the world"):
        batch.soft_body(world.add_rope([dim.vec(0, 0), dim.vec(1, 0)]))


def test_a_runaway_marks_its_world_and_a_pickle_keeps_that(dim):
    world, rope, jelly = swing(dim)
    jelly.name = "Jelly"
    batch = tumble.WorldBatch(world, 2)
    jelly.add_force(dim.vec(1e12, 0))
    batch.reset([1], to=world)
    with pytest.warns(tumble.PhysicsWarning, match="Jelly of world 1"):
        batch.step()
    other, view = pickle.loads(pickle.dumps((batch, batch.soft_body(rope))))
    assert other.has_runaway.tolist() == batch.has_runaway.tolist() == [False, True]
    assert (view.positions == batch.soft_body(rope).positions).all()


def test_contacts_include_soft_bodies(dim):
    world = dim.world(allow_sleep=False)
    floor = dim.floor(world)
    zone = dim.fix(world, dim.cube(0.2), 0.2, 0.1, is_trigger=True)
    jelly = world.add_soft_body(dim.cube(0.4), position=dim.vec(0, 0.21), resolution=2, mass=3)
    crate = dim.add(world, dim.box(0.3, 0.1), 0, 0.47, mass=0.5)
    batch = tumble.WorldBatch(world, 2)
    run(batch, 180)
    weight = G * DT  # The impulse that holds up a kilogram for a step.
    felt = batch.contacts([crate, jelly, floor]).impulse[1, :, 1]
    assert felt == pytest.approx(np.array([0.5, 3, -3.5]) * weight, rel=0.03)
    assert batch.contacts(jelly, against=crate).impulse[1, 0, 1] == pytest.approx(-felt[0])
    assert batch.contacts([crate, zone], against=jelly).touching.all()
    assert batch.contacts(jelly, against=zone).touching.all()
    assert not batch.contacts(crate, against=floor).touching.any()


def test_a_camera_sees_a_soft_body_in_its_colour():
    scene = tumble.Scene()
    scene.create(position=(0, 0, -9), color="blue").add_collider(tumble.Box((1, 1, 1)))
    thing = scene.create(position=(0, 0, -3), color="red")
    jelly = thing.add_soft_body(tumble.Box((1, 1, 1)), resolution=1)
    images = tumble.WorldBatch(scene.world, 1).images((1, 1))
    red, green, blue = images.color[0, 0, 0]
    assert images.collider_id[0, 0, 0] == jelly.id and red > 100 and green == blue == 0
