"""copy, deepcopy and pickle."""

import copy
import gc
import pickle
import sys
import threading

import everything
import pytest
from dimensions import run
from views import things_in, trace, view

import tumble


def pickled(value):
    return pickle.loads(pickle.dumps(value))


either_way = pytest.mark.parametrize("clone", [copy.deepcopy, pickled], ids=["deepcopy", "pickle"])


class Game:
    def __init__(self, dim):
        self.world = dim.world()
        dim.floor(self.world)
        self.ball = dim.add(self.world, dim.ball(0.5), 0, 0.75, name="ball")
        self.ball.on_collision_enter(self.hit)
        self.ball.user_data = {"game": self, "ball": self.ball}
        self.all = self.world.group([self.ball])
        self.start = self.world.snapshot()
        self.hits = 0

    def hit(self, collision):
        self.hits += 1


class Arena(tumble.World):
    def __init__(self, score):
        super().__init__()
        self.score = [score]


class Hero(tumble.CharacterController):
    health = 3


def test_a_copy_goes_on_as_the_original_does_and_shares_nothing(dim):
    parts = everything.build(dim, threads=3)
    everything.run(parts, 38)
    world, twin = parts.world, parts.world.copy()
    assert (type(twin), twin.threads, view(twin)) == (type(world), 3, view(world))
    assert not set(things_in(world)) & set(things_in(twin))
    before = view(world)
    seen = trace(twin, 20)
    for body in twin.rigidbodies:
        body.name = "gone"
        twin.remove(body)
    twin.layer_names[5] = "Water"
    assert view(world) == before
    assert trace(world, 20) == seen


@either_way
@pytest.mark.parametrize("start", [0, 38, 55])
def test_bodies_joints_and_kits_come_along_with_their_world(dim, clone, start):
    parts = everything.build(dim)
    everything.run(parts, start)
    everything.act(parts)
    twin = clone(parts)
    assert twin.hero.body in twin.world.rigidbodies and twin.motor in twin.world.joints
    assert view(twin.world) == view(parts.world)
    assert trace(twin.world, 20, lambda: everything.act(twin)) == trace(
        parts.world, 20, lambda: everything.act(parts)
    )


@either_way
@pytest.mark.parametrize("first", ["game", "world", "ball"])
def test_callbacks_user_data_groups_and_snapshots_follow(dim, clone, first):
    game = Game(dim)
    head, twin = clone((getattr(game, first, game), game))
    assert head is getattr(twin, first, twin)
    assert twin.ball.user_data == {"game": twin, "ball": twin.ball}
    for hits in (1, 2):
        run(twin.world, 30)
        assert (twin.hits, game.hits) == (hits, 0)
        twin.world.restore(twin.start)
        assert twin.all.positions[0, 1] == 0.75


def test_a_plain_copy_has_no_callbacks(dim):
    game = Game(dim)
    twin = game.world.copy()
    run(twin, 30)
    assert game.hits == 0 and twin.rigidbodies[0].user_data is game.ball.user_data


@either_way
def test_removed_things_stay_removed_until_a_snapshot_brings_them_back(dim, clone):
    parts = everything.build(dim)
    saved, old, before = parts.world.snapshot(), things_in(parts.world), view(parts.world)
    for body in parts.world.rigidbodies:
        parts.world.remove(body)
    parts, saved, old = clone((parts, saved, old))
    assert parts.hero.is_removed and parts.motor.is_removed and parts.sleeper.name == "sleeper"
    parts.world.restore(saved)
    assert things_in(parts.world) == old and view(parts.world) == before


@either_way
def test_a_joint_that_was_never_added_can_be_added_to_the_twin(dim, clone):
    world = dim.world()
    world, joint = clone((world, everything.joint_class(dim, "Fixed")(dim.add(world, dim.cube()))))
    world.add_joint(joint)
    run(world, 20)
    assert joint.a.position[1] == pytest.approx(0, abs=1e-3)


@either_way
def test_subclasses_keep_their_class_and_attributes(clone):
    world = Arena(7)
    hero = Hero(world)
    hero.health = 1
    twin, double = clone((world, hero))
    assert (type(twin), twin.score, type(double), double.health) == (Arena, [7], Hero, 1)
    assert twin.score is not world.score


def test_a_lambda_is_left_out_of_a_pickle_by_name(dim):
    game = Game(dim)
    game.ball.on_collision_exit(lambda hit: None)
    with pytest.warns(tumble.PhysicsWarning, match="<lambda> of 'ball' is left out"):
        twin = pickled(game)
    run(twin.world, 30)
    assert twin.hits == 1


def test_a_copy_takes_only_the_snapshots_from_before_it_was_made(dim):
    game = Game(dim)
    run(game.world, 5)
    twin = game.world.copy().copy()
    with pytest.raises(ValueError, match="another world"):
        twin.restore(game.world.snapshot())
    with pytest.raises(ValueError, match="another world"):
        game.world.restore(twin.snapshot())
    twin.restore(game.start)
    assert (twin.time, game.world.time > 0) == (0, True)


@either_way
def test_the_world_of_a_scene_is_copied_bare(dim, clone):
    class Listener(tumble.Behaviour):
        def on_collision_enter(self, collision):
            pytest.fail("the copy's events reached the scene")

    scene = tumble.Scene()
    scene.create("Floor").add_collider(dim.cube())
    crate = scene.create("Crate", position=(0, 1.1, 0))
    crate.add_collider(dim.cube())
    crate.add_rigidbody()
    crate.add_behaviour(Listener)
    body = clone(crate.rigidbody)
    run(body._world, 20)
    body.add_force(dim.vec(1, 0))
    assert (body.name, body.game_object) == ("Crate", None)
    with pytest.raises(TypeError, match="a Scene cannot be copied"):
        clone(scene)


class Level:
    """A coin in a zone, and a snapshot to go back to. Nothing else holds the coin."""

    def __init__(self, dim):
        self.world, self.exits = dim.world(), 0
        self.world.add_collider(dim.cube(9), is_trigger=True)
        coin = dim.add(self.world, dim.ball(0.5))
        coin.user_data = {"worth": 5}
        coin.on_trigger_exit(self.count_exit)
        self.world.step()
        self.start = self.world.snapshot()
        self.world.remove(coin)

    def count_exit(self, zone):
        self.exits += 1


def through_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


COPIERS = [lambda level: level, copy.deepcopy, through_pickle]


@pytest.mark.parametrize("copied", COPIERS)
def test_a_removed_body_hears_its_own_exit(dim, copied):
    level = copied(Level(dim))
    run(level.world, 3)
    assert level.exits == 1


@pytest.mark.parametrize("copied", COPIERS)
def test_a_copy_revives_a_body_with_its_callbacks_and_data(dim, copied):
    level = Level(dim)
    run(level.world, 3)
    level = copied(copied(level))
    gc.collect()
    level.world.restore(level.start)
    assert level.world.rigidbodies[0].user_data == {"worth": 5}
    run(level.world, 100)  # It falls out of the zone.
    assert level.exits == 2


def test_a_copy_leaves_out_a_removed_body_that_no_snapshot_holds(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    body.user_data = (step for step in ())  # It cannot be pickled.
    world.remove(body)
    run(world, 3)
    assert through_pickle(world).rigidbodies == ()


def test_a_world_from_bytes_accepts_the_originals_snapshots(dim):
    world = dim.world()
    dim.add(world, dim.cube())
    world.step()
    saved = world.snapshot()
    world.step()
    opened = tumble.Snapshot.from_bytes(world.snapshot().to_bytes()).to_world()
    opened.restore(saved)
    assert opened.state_hash() == saved.state_hash()


@pytest.mark.parametrize("make", [tumble.Vehicle.car, tumble.CharacterController])
def test_a_snapshot_is_whole_while_another_thread_adds_kits(make):
    world, snapshots, interval = tumble.World(), [], sys.getswitchinterval()
    thread = threading.Thread(target=lambda: [world.remove(make(world)) for _ in range(100)])
    sys.setswitchinterval(1e-5)
    try:
        thread.start()
        while not snapshots or (thread.is_alive() and len(snapshots) < 500):
            snapshots.append(world.snapshot())
    finally:
        thread.join()
        sys.setswitchinterval(interval)
    for snapshot in snapshots:
        opened = tumble.Snapshot.from_bytes(snapshot.to_bytes())
        assert opened.state_hash() == snapshot.state_hash()
