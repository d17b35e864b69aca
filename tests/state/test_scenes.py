"""A scene goes back with its worlds."""

import pytest

import tumble
from tumble.scene import scene_state


class Spawner(tumble.Behaviour):
    """Decides by the clock alone, so it repeats itself."""

    def __init__(self, shape):
        self.shape, self.calls = shape, []

    def start(self):
        self.calls.append("start")
        self.invoke(self.spawn, 0.1, repeat=0.1)

    def spawn(self):
        ball = self.scene.create("Ball", position=(self.time.time % 0.3, 1, 0))
        ball.add_collider(self.shape)
        ball.add_rigidbody()
        self.scene.destroy(ball, delay=0.35)

    def on_destroy(self):
        self.calls.append("destroy")


def level(dim):
    scene = tumble.Scene()
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(dim.box(20, 1))
    crate = scene.create("Crate", position=(3, 2, 0), color="red")
    crate.add_collider(dim.cube())
    crate.add_rigidbody()
    scene.create("Lid", position=(0, 0.75, 0), parent=crate).add_collider(dim.box(1, 0.5))
    return scene, scene.world if dim.n == 3 else scene.world2d


def look(scene):
    objects = [
        (o.path, o.active, o.color, o.tag, o.transform.position, o.transform.lossy_scale)
        for o in scene.objects
    ]
    parts = [(len(o.colliders), len(o.transform.children), o.behaviours) for o in scene.objects]
    return objects, parts, scene.time.time, [world.state_hash() for world in scene._worlds]


def play(scene, frames):
    return [(scene.run_frame(1 / 70), look(scene)) for _ in range(frames)]


def test_spawns_timers_and_the_clock_repeat(dim):
    scene, world = level(dim)
    spawner = scene.create("Spawner").add_behaviour(Spawner(dim.ball(0.25)))
    play(scene, 25)
    saved, before = world.snapshot(), look(scene)
    first = play(scene, 40)
    for restore in (world.restore, scene.restore):
        restore(saved)
        assert look(scene) == before
        assert play(scene, 40) == first
    assert spawner.calls == ["start"]


def test_edits_to_the_hierarchy_are_undone(dim):
    scene, _ = level(dim)
    crate, lid, floor = map(scene.find, ("Crate", "Lid", "Floor"))
    saved, before = scene.snapshot(), look(scene)
    first = play(scene, 30)
    lid.transform.parent = floor
    floor.transform.local_scale = (2, 1, 2)
    floor.name, floor.color, floor.active = "Ground", "blue", False
    scene.destroy(crate)
    new = scene.create("New")
    script = new.add_behaviour(Spawner(dim.ball(0.25)))
    task = scene.invoke(pytest.fail, 0.1)
    revision = scene._revision

    scene.restore(saved)
    assert look(scene) == before and scene._revision > revision
    assert new.is_destroyed and not crate.is_destroyed and task.is_done
    assert lid.colliders[0].rigidbody is crate.rigidbody
    assert type(crate.rigidbody) is crate.rigidbody._world._body_type
    with pytest.raises(tumble.RemovedError):
        new.transform.position = (0, 0, 0)
    assert play(scene, 30) == first
    assert script.calls == []


def test_a_destroyed_script_runs_again_with_its_attributes_as_they_are_now(dim):
    scene, _ = level(dim)
    spawner = scene.find("Crate").add_behaviour(Spawner(dim.ball(0.25)))
    scene.step()
    saved = scene.snapshot()
    spawner.enabled = False
    scene.destroy(spawner.game_object)
    scene.restore(saved)
    play(scene, 10)
    assert spawner.enabled and spawner.calls == ["start", "destroy"]
    assert scene.find("Ball")


def test_a_2d_world_that_is_younger_than_the_snapshot_is_emptied():
    scene = tumble.Scene()
    saved = scene.snapshot()
    disc = scene.create("Disc")
    disc.add_collider(tumble.Circle(1))
    body = disc.add_rigidbody()
    scene.step()
    scene.restore(saved)
    assert body.is_removed and scene.world2d.colliders == () and scene.objects == ()


def test_a_script_may_restore_its_own_scene(dim):
    class Rewinder(tumble.Behaviour):
        def update(self):
            if self.time.time > 0.2:
                self.scene.restore(saved)

    scene, _ = level(dim)
    scene.create("Rewinder").add_behaviour(Rewinder)
    saved = scene.snapshot()
    play(scene, 100)
    assert scene.time.time <= 0.2


def test_every_attribute_is_either_restored_or_known_not_to_be(dim):
    scene, _ = level(dim)
    scene.find("Crate").add_behaviour(Spawner(dim.ball(0.25)))
    scene.step()
    whole = scene_state.OBJECT, scene_state.SCRIPT, scene_state.TASK
    holders = [holder for thing in scene.objects for holder in scene_state.holders_in(thing)]
    for thing, fields in (*holders, *scene._scene_state._common_holders()):
        if fields in whole:
            names = set(getattr(thing, "__slots__", None) or vars(thing))
            assert names - {*fields.names, *fields.fixed} <= {"user_data"}


def test_a_script_may_undo_its_own_object_as_it_is_destroyed(dim):
    scene = tumble.Scene()
    saved = scene.snapshot()

    class Undo(tumble.Behaviour):
        def on_destroy(self):
            scene.restore(saved)

    crate = scene.create("Crate")
    crate.add_collider(dim.cube()), crate.add_behaviour(Undo())
    body = crate.add_rigidbody()
    scene.destroy(crate)
    scene.step()
    assert body.is_removed and not scene.objects
