"""The core owns the state, so no copy of it is torn, and none holds anything else."""

import collections
import copy
import gc
import os
import pickle
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import everything
import pytest
from dimensions import run
from joint_maker import join

import tumble
from tumble import kinematics

WRITE_BYTES = """
import sys, everything, dimensions
junk = [bytes([int(sys.argv[1])]) * size for size in range(50, 9000, 7)]
del junk
for dim in dimensions.DIMENSIONS.values():
    world = everything.build(dim).world
    world.threads = int(sys.argv[2])
    for step in range(60):
        world.step()
        if step % int(sys.argv[2]) == 1:
            world.snapshot()
    sys.stdout.buffer.write(bytes(world.snapshot()))
"""


def test_equal_worlds_give_equal_bytes_in_any_process():
    def written(filler, threads):
        # glibc then fills all memory that it hands out or takes back.
        dirty = os.environ | {"MALLOC_PERTURB_": filler}
        command = [sys.executable, "-c", WRITE_BYTES, filler, threads]
        folder = Path(everything.__file__).parent
        return subprocess.run(
            command, env=dirty, cwd=folder, capture_output=True, check=True
        ).stdout

    assert written("17", "1") == written("201", "2")


def test_copies_give_the_bytes_of_their_original(dim):
    world = everything.build(dim).world
    for _ in range(3):
        data = bytes(world.snapshot())
        assert bytes(world.snapshot()) == data
        assert bytes(world.copy().snapshot()) == data
        run(world, 20)


def test_a_world_takes_its_own_bytes_from_before_and_after_its_first_step(dim):
    world = dim.world()
    kept = [(bytes(world.snapshot()), world.state_hash())]
    for x in range(3):
        dim.add(world, dim.cube(), 2 * x)
        kept.append((bytes(world.snapshot()), world.state_hash()))
        world.step()
    for target in (world, pickle.loads(pickle.dumps(world)), world.copy()):
        for data, expected in kept:
            target.restore(data)
            assert target.state_hash() == expected


def test_a_snapshot_beside_a_setter_is_whole(dim):
    world, shapes, stop = dim.world(), (dim.ball(1), dim.ball(2)), threading.Event()
    collider = world.add_collider(shapes[0])

    def flip():
        while not stop.is_set():
            for shape in shapes:
                collider.shape = shape

    interval, thread = sys.getswitchinterval(), threading.Thread(target=flip)
    sys.setswitchinterval(1e-6)
    thread.start()
    try:
        snapshots = [world.snapshot() for _ in range(3000)]
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)
    for snapshot in snapshots:
        world.restore(snapshot)
        assert collider.bounds.extents.x == pytest.approx(collider.shape.radius)


def test_a_shape_is_freed_with_the_last_state_that_holds_it(dim):
    world, shape = dim.world(), dim.ball(1)
    collider, held = world.add_collider(shape), weakref.ref(shape)
    snapshot = world.snapshot()
    collider.shape = dim.cube()
    del shape
    assert snapshot.to_world().colliders[0].shape is held()
    del snapshot, collider, world
    gc.collect()
    tumble.World().add_rigidbody()
    assert held() is None


def test_a_scene_with_scripts_is_freed_and_its_bodies_keep_their_class():
    scene = tumble.Scene()
    body = scene.create().add_rigidbody()
    scene.create().add_behaviour(tumble.Behaviour)
    assert type(body) is tumble.Rigidbody
    held = weakref.ref(scene.world)
    del scene, body
    gc.collect()
    assert held() is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_the_exit_of_a_removed_body_names_its_copy(dim, clone):
    world = dim.world()
    dim.floor(world)
    body = dim.add(world, dim.cube(), 0, 0.5)
    body.user_data = "crate"
    world.step()
    world.remove(body)
    world, body = clone((world, body))
    world.step()
    (event,) = world.collision_events()
    assert event.this_collider.rigidbody is body and body.user_data == "crate"


def saved_and_loaded(scene, folder):
    tumble.save(scene, folder / "a.tumble.json")
    return tumble.load(folder / "a.tumble.json")


@pytest.mark.parametrize("target", [250, -700])
def test_a_saved_or_instantiated_hinge_keeps_its_turns(dim, target, tmp_path):
    scene = tumble.Scene(gravity=(0, 0, 0))
    lid = scene.create("lid")
    lid.add_collider(dim.cube())
    body = lid.add_rigidbody()
    hinge = join(dim, body._world, "Hinge", body, None, drive=tumble.Drive(target, 50, 5))
    body._world.advance(8)
    assert hinge.angle == pytest.approx(target, abs=1)
    for other in (saved_and_loaded(scene, tmp_path).find("lid"), scene.instantiate(lid)):
        assert other.rigidbody.joints[0].angle == pytest.approx(hinge.angle)


def test_copies_keep_a_centre_of_mass_that_was_set_where_it_already_was(dim, tmp_path):
    scene = tumble.Scene()
    thing = scene.create("thing")
    thing.add_collider(dim.cube())
    body = thing.add_rigidbody()
    body.center_of_mass, body.inertia_tensor = body.center_of_mass, body.inertia_tensor
    for other in (saved_and_loaded(scene, tmp_path).find("thing"), scene.instantiate(thing)):
        other.add_collider(dim.cube(), position=(4, 0, 0))
        assert other.rigidbody.center_of_mass.x == 0
        assert other.rigidbody.inertia_tensor == body.inertia_tensor


def test_instantiate_copies_containers_of_every_class():
    scene = tumble.Scene()
    template = scene.create(active=False)
    pair = collections.namedtuple("Pair", "owner items")(template, [])
    template.user_data = [
        collections.defaultdict(int, gold=1),
        collections.Counter("aab"),
        collections.OrderedDict(b=template),
        collections.deque([template], maxlen=2),
        pair,
    ]
    made = scene.instantiate(template)
    gold, letters, ordered, recent, pair = made.user_data
    assert all(a is not b for a, b in zip(made.user_data, template.user_data, strict=True))
    assert (gold["gold"], gold["none"], letters["a"], recent.maxlen) == (1, 0, 2, 2)
    assert ordered["b"] is recent[0] is pair.owner is made


@pytest.mark.parametrize("of_collider", [False, True])
def test_a_prediction_passes_through_what_the_body_ignores(dim, of_collider):
    world = dim.world()
    floor, net = dim.floor(world), dim.fix(world, dim.box(5, 0.1, 5), 0, 2)
    ball = dim.add(world, dim.ball(0.25), 0, 4)
    assert kinematics.predict(ball).hit.collider is net
    world.ignore_collision(ball.colliders[0] if of_collider else ball, net)
    assert kinematics.predict(ball).hit.collider is floor


def test_a_compound_has_its_mass_between_any_two_edits(dim):
    world = dim.world(0)
    body, other = dim.add(world, dim.cube(), density=2), dim.add(world, dim.cube(), 0, 9, density=3)
    for i in range(1, 5):
        part = body.add_collider(dim.cube(), position=dim.vec(i, 0))
        if i % 2:
            other.add_collider(dim.cube(), position=dim.vec(0, i))
        assert (body.mass, body.center_of_mass.x) == pytest.approx((2 * (i + 1), i / 2))
    part.enabled = False
    assert world.copy().rigidbodies[0].mass == pytest.approx(8)
    assert other.mass == pytest.approx(9)
    assert world.raycast(dim.vec(9, 0), dim.vec(-1, 0)).distance == pytest.approx(5.5)


def test_a_query_changes_no_bytes(dim):
    world = everything.build(dim).world
    run(world, 2)
    for i in range(3):
        dim.add(world, dim.cube(), 3 * i, 50), dim.fix(world, dim.cube(), 3 * i, 60)
        world.rigidbodies[i].velocity = dim.vec(1, 0)
    data = bytes(world.snapshot())
    assert world.raycast(dim.vec(0, 70), dim.vec(0, -1))
    assert bytes(world.snapshot()) == data
