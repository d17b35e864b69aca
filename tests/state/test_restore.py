"""Snapshots in memory."""

import gc
import weakref

import everything
import pytest
from dimensions import run
from views import events, things_in, trace, view

import tumble


def column(dim):
    world = dim.world()
    dim.floor(world)
    dim.add(world, dim.cube(), 4, 0.5).sleep()
    for i in range(30):
        body = dim.add(world, dim.cube(), i % 5 / 16, 1 + 1.5 * i, rotation=dim.rotation(i))
        if i % 3 == 2:
            body.add_collider(dim.cube(0.5), position=dim.vec(0.75, 0))
    return world


def recording(world, steps):
    bodies, frames = world.group(world.rigidbodies), []
    for _ in range(steps):
        world.step()
        arrays = bodies.positions, bodies.rotations, bodies.velocities, bodies.angular_velocities
        frames.append(
            ([a.tobytes() for a in arrays], [b.is_sleeping for b in bodies], events(world))
        )
    return frames


def test_a_falling_column_replays_bit_for_bit(dim):
    never_saved = recording(column(dim), 400)
    assert {event[0] for frame in never_saved[100:] for event in frame[2]} == set(tumble.Phase)
    world = column(dim)
    run(world, 100)
    saved = world.snapshot()
    assert recording(world, 300) == never_saved[100:]
    for _ in range(5):
        world.restore(saved)
        assert recording(world, 300) == never_saved[100:]


def test_everything_replays_from_any_moment_in_any_order(dim):
    parts = everything.build(dim)
    world, saved, views, seen = parts.world, {}, {}, []
    for start in range(0, 90, 6):
        saved[start], views[start] = world.snapshot(), view(world)
        seen += trace(world, 6, lambda: everything.act(parts))
    for start in (48, 0, 66, 18, 6, 84, 30):
        world.restore(saved[start])
        assert view(world) == views[start]
        assert (world.time, world.state_hash()) == (saved[start].time, saved[start].state_hash())
        count = min(24, 90 - start)
        assert trace(world, count, lambda: everything.act(parts)) == seen[start : start + count]


def test_what_was_removed_works_again_and_what_was_added_is_removed(dim):
    parts = everything.build(dim)
    world, old = parts.world, things_in(parts.world)
    before, group = world.snapshot(), world.group(parts.pile)
    for part in (*world.colliders, *world.rigidbodies):
        world.remove(part)
    new = dim.add(world, dim.cube())
    joint, collider = everything.hinge(dim, new), new.colliders[0]
    after = world.snapshot()

    world.restore(before)
    assert things_in(world) == old
    assert group.positions.shape == (9, dim.n)
    for use in (lambda: new.position, lambda: joint.angle, lambda: collider.shape):
        with pytest.raises(tumble.RemovedError):
            use()
    assert dim.add(world, dim.cube()).id > joint.id
    assert new.is_removed
    everything.run(parts, 2)

    world.restore(after)
    assert things_in(world) == [new, collider, joint]
    assert parts.hero.is_removed and joint.angle == 0


def test_callbacks_and_user_data_stay_as_they_are(dim):
    world = dim.world()
    dim.floor(world)
    ball, early, late = dim.add(world, dim.ball(0.5), 0, 0.6), [], []
    ball.on_collision_exit(early.append)
    saved = world.snapshot()
    ball.user_data = "mine"
    ball.on_collision_enter(late.append)
    for count in (1, 2, 3):
        run(world, 20)
        assert len(late) == count
        world.restore(saved)
    ball.off(late.append)
    world.restore(saved)
    run(world, 20)
    assert (len(late), early, ball.user_data) == (3, [], "mine")


def test_a_callback_may_restore(dim):
    world = dim.world()
    dim.floor(world)
    ball, skipped = dim.add(world, dim.ball(0.5), 0, 0.6), []
    start = world.snapshot()
    ball.on_collision_enter(lambda hit: world.restore(start))
    ball.on_collision_enter(skipped.append)
    run(world, 100)
    assert world.time < 0.2 and skipped == []


def test_the_exit_of_a_removed_collider_comes_again(dim):
    world = dim.world()
    dim.floor(world)
    ball = dim.add(world, dim.ball(0.5), 0, 0.5)
    run(world, 3)
    world.remove(ball)
    saved = world.snapshot()
    for _ in range(2):
        world.step()
        assert [(e.phase, e.this_collider.rigidbody) for e in world.collision_events()] == [
            (tumble.Phase.EXIT, ball)
        ]
        run(world, 3)
        world.restore(saved)


def test_wheels_fitted_later_come_off():
    world = tumble.World()
    car = tumble.Vehicle.car(world)
    saved, wheels, spare = world.snapshot(), car.wheels, tumble.Wheel((0, 0, 0))
    car.wheels = [spare, *wheels[1:]]
    wheels[1].radius = 0.5
    world.restore(saved)
    assert car.wheels == wheels and spare.vehicle is None
    assert wheels[0].vehicle is car and wheels[1].radius == wheels[0].radius


def test_what_is_not_its_snapshot_is_refused(dim):
    world, other = column(dim), column(dim)
    world.step()
    before = view(world)
    with pytest.raises(ValueError, match="another world"):
        world.restore(other.snapshot())
    with pytest.raises(TypeError, match="snapshot must be"):
        world.restore(other)
    assert view(world) == before


def test_a_dropped_snapshot_keeps_nothing_alive(dim):
    world = dim.world()
    body = dim.add(world, None)
    saved, watched = world.snapshot(), weakref.ref(body)
    world.remove(body)
    del body
    world.snapshot()
    assert watched() is not None
    del saved
    gc.collect()
    assert watched() is None


def test_nbytes_grows_with_the_world(dim):
    world = dim.world()
    empty = world.snapshot().nbytes
    world.add_rigidbodies(dim.cube(), [dim.vec(2 * i, 0) for i in range(1000)])
    assert 300 < (world.snapshot().nbytes - empty) / 1000 < 3000
