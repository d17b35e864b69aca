"""A game that is saved with `running=True` goes on as the original does."""

import collections
import json
import random
from pathlib import Path

import everything
import jsonschema
import numpy as np
import pytest
import saved_scenes
from saved_games import SCRIPTS, Director, Witness, as_of_another_build, game, play, reading
from saved_scenes import thing

import tumble as t


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.tumble.json"


def twin_of(scene, path, *classes):
    assert t.save(scene, path, running=True) == []
    twin = t.load(path, scripts=SCRIPTS | {kind.__name__: kind for kind in classes})
    assert twin.warnings == []
    return twin


def steps(count, *scenes):
    for scene in scenes:
        for _ in range(count):
            scene.step()


def world_of(scene, dim):
    return scene.world if dim.n == 3 else scene.world2d


def test_it_goes_on_bit_for_bit_from_between_any_two_frames(dim, path):
    scene, twins = game(dim), []
    for frame in range(0, 20, 2):
        play(scene, frame)
        twins.append(twin_of(scene, path))
        assert reading(twins[-1]) == reading(scene)
    untouched = game(dim)
    for other in (scene, untouched, *twins):
        play(other, 25)
        assert reading(other) == reading(scene)


def test_it_goes_on_bit_for_bit_from_within_any_callback(dim, tmp_path, monkeypatch):
    counts, paths = collections.Counter(), []

    def save(script, name):
        """In each script's first callbacks of each kind; for the common kinds, in a busy frame."""
        is_common = name.endswith("update") or name == "hit"
        key = id(script), name
        if (script.time.frame_count == 4 or not is_common) and counts[key] < 1 + is_common:
            counts[key] += 1
            paths.append(tmp_path / f"{len(paths)} {name}.tumble.json")
            assert t.save(script.scene, paths[-1], running=True) == []

    scene = game(dim)
    with monkeypatch.context() as patch:
        patch.setattr(Witness, "on_note", save)
        play(scene, 15)
    play(scene, 16)
    assert len({name for _, name in counts}) == 11
    for i, path in enumerate(paths):
        twin = t.load(path, scripts=SCRIPTS)
        if i % 5 == 0:  # What is left of the frame also survives another save, and a restore.
            twin = twin_of(twin, path)
        play(twin, 16)
        assert reading(twin) == reading(scene), path.name


@pytest.mark.filterwarnings("ignore:input-in-fixed-update")
def test_a_key_press_saves_once_and_the_next_press_is_not_lost(path):
    class Menu(t.Behaviour):
        saves = jumps = 0

        def fixed_update(self):
            self.jumps += self.input.get_key_down("space")
            if self.input.get_key_down("f5"):
                self.saves += 1
                t.save(self.scene, path, running=True)

    scene = t.Scene()
    scene.create("Menu").add_behaviour(Menu)
    scene.input.cursor_locked = True
    scene.input.press("f5")
    scene.step()
    twin = t.load(path, scripts={"Menu": Menu})
    assert twin.time.time == 0 and twin.input.cursor_locked
    saved, menu = twin.snapshot(), twin.find_behaviour(Menu)
    twin.input.press("space")
    for _ in range(2):
        twin.step()  # It first ends the step in which it was saved.
        assert (twin.time.time, menu.saves, menu.jumps) == (0.04, 1, 1)
        twin.restore(saved)


def test_all_of_the_engine_goes_on_bit_for_bit(dim, path):
    """Joints that break, vehicles, a character's jump and a ragdoll's modes, in a bare world."""
    parts = everything.build(dim)
    for count in (18, 34):
        everything.run(parts, count)
        everything.act(parts)
        twin, other = twin_of(parts.world, path), parts.world.copy()
        assert twin.time.time == other.time
        steps(10, twin, other)
        assert world_of(twin, dim).state_hash() == other.state_hash()


def test_a_scene_of_both_dimensions_goes_on_and_saves_the_same_again(path):
    scene = saved_scenes.everything()
    steps(20, scene)
    twin = twin_of(scene, path, saved_scenes.Pusher)
    first = json.loads(path.read_text())
    schema = json.loads((Path(__file__).parents[2] / "docs" / "tumble.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(first)
    t.save(twin, path, running=True)
    assert json.loads(path.read_text())["nodes"] == first["nodes"]
    steps(20, scene, twin)
    assert reading(twin) == reading(scene)


def test_another_build_goes_on_closely_and_hears_the_same_events(dim, path, monkeypatch):
    def events(scene):
        logs = (script.log for script in scene.find_behaviours(Witness))
        return [[entry[1:4] for entry in log if "_e" in entry[2]] for log in logs]

    as_of_another_build(monkeypatch)
    scene = game(dim)
    play(scene, 5)
    twin = twin_of(scene, path)
    for each in (scene, twin):
        play(each, 9)
    assert events(twin) == events(scene)
    for one, other in zip(scene.objects, twin.objects, strict=True):
        assert one.transform.position.distance(other.transform.position) < 0.005


def test_whole_turns_sleep_and_edited_terrain(dim, path):
    scene = t.Scene()
    grid = t.HeightField(np.zeros((9, 9))) if dim.n == 3 else t.Tilemap(np.ones((1, 9), int))
    land = thing(scene, "Land", grid, scale=(2, 1, 2)).colliders[0]
    thing(scene, "Crate", dim.cube(), {}, position=(1, 1.5, 1))
    wheel = thing(scene, "Wheel", dim.ball(0.5), {}, position=(0, 9, 0)).rigidbody
    hinge = everything.hinge(dim, wheel, motor=t.Motor(20, 100))

    def dig(collider, x):
        return collider.set_heights(x, 7, [[-1]]) if dim.n == 3 else collider.set_tile(x, 0, 0)

    dig(land, 7)
    steps(80, scene)
    twin = twin_of(scene, path)
    assert world_of(twin, dim).joints[0].angle == hinge.angle > 1000
    assert twin.find("Wheel").rigidbody.rotation == wheel.rotation
    assert twin.find("Crate").rigidbody.is_sleeping
    for each in (scene, twin):
        dig(each.find("Land").colliders[0], 6)
        each.find("Land").transform.local_scale = (3, 1, 3)
        each.step()
    assert twin.find("Land").colliders[0].shape == land.shape
    assert reading(twin) == reading(scene)


class Puppet(t.Behaviour):
    def start(self):
        self.world = self.scene.world
        self.doll = self.same_doll = t.Ragdoll.humanoid(self.world, (0, 0.1, 0))
        self.world.remove(self.doll.joints[-1].a)
        self.act = self.stand

    def stand(self):
        self.doll.drive_to({"head": t.Quaternion.euler(100 * self.time.time, 0, 0)})
        self.act = self.walk if self.time.time > 0.15 else self.stand

    def walk(self):
        self.doll.follow({}, (self.time.time, 1, 0))

    def fixed_update(self):
        self.act()


@pytest.mark.parametrize(("count", "mode"), [(4, "powered"), (12, "kinematic")])
def test_a_ragdoll_in_a_field_keeps_its_mode(path, count, mode):
    scene = t.Scene()
    thing(scene, "Floor", t.Plane()).add_behaviour(Puppet)
    steps(count, scene)
    twin = twin_of(scene, path, Puppet)
    puppet = twin.find_behaviour(Puppet)
    assert puppet.doll.mode == mode and puppet.doll is puppet.same_doll
    assert puppet.world is twin.world
    steps(10, scene, twin)
    assert reading(twin) == reading(scene)


class Gun(t.Behaviour):
    enables = starts = shots = 0
    task = None

    def on_enable(self):
        self.enables += 1
        self.cancel_invoke()
        self.task = self.invoke(self.__fire, 0.1, repeat=0.1)
        self.invoke(self.__fire, 0.02)

    def start(self):
        self.starts += 1

    def __fire(self):
        self.shots += 1


def test_on_enable_comes_again_but_not_start_nor_the_timers_that_it_sets(path):
    scene = t.Scene()
    scene.create("Old").add_behaviour(Gun)
    steps(8, scene)
    scene.create("New").add_behaviour(Gun)
    twin = twin_of(scene, path, Gun)
    steps(10, scene, twin)
    old, new = twin.find_behaviours(Gun)
    assert [(g.enables, g.starts, g.shots) for g in (old, new)] == [(2, 1, 4), (2, 1, 3)]
    assert [gun.shots for gun in scene.find_behaviours(Gun)] == [4, 3]
    old.task.cancel()
    twin.destroy(new)
    steps(10, twin)
    assert (old.shots, new.shots) == (4, 3)


def test_what_is_shared_stays_shared_and_what_is_gone_still_answers(dim, path):
    scene = t.Scene()
    a, b = (scene.create(name).add_behaviour(Witness) for name in "AB")
    rock = thing(scene, "Rock", dim.cube(), {}, parent=scene.create("Hill"), tag="Stone")
    rock.user_data = {"itself": rock}
    hinge = everything.hinge(dim, rock.rigidbody, name="Pivot")
    a.bag = b.bag = [[1], np.zeros(2)]
    b.inner = a.bag[0]
    a.pair = b.pair = ([], 1)
    a.gone = [rock, rock.transform, rock.rigidbody, hinge, rock.add_behaviour(Witness)]
    scene.step()
    scene.destroy(scene.find("Hill"))
    steps(3, scene)
    a, b = twin_of(twin_of(scene, path), path).find_behaviours(Witness)
    assert a.bag is b.bag and b.inner is a.bag[0] and a.pair[0] is b.pair[0]
    rock, transform, body, hinge, script = a.gone
    assert (rock.is_destroyed, rock.path, rock.tag) == (True, "Hill/Rock", "Stone")
    assert rock.user_data == {"itself": rock} and rock.behaviours == (script,)
    assert transform is rock.transform and body is rock.rigidbody and script.log
    assert body.is_removed and hinge.is_removed and (body.name, hinge.name) == ("Rock", "Pivot")
    assert "removed" in repr(body) and "Pivot" in repr(hinge)


def test_a_removed_collider_still_gives_its_object_an_exit(dim, path):
    scene = t.Scene()
    pad = thing(scene, "Pad", dim.cube(4))
    pad.colliders[0].is_trigger = True
    pad.add_behaviour(Witness)
    thing(scene, "Ball", dim.ball(0.5), {})
    scene.step()
    scene.destroy(pad.colliders[0])
    twin = twin_of(scene, path)
    steps(2, scene, twin)
    assert "trigger_exit" in str(reading(scene)) and reading(twin) == reading(scene)


def test_the_order_of_children_and_the_camera(path):
    scene = t.Scene()
    top, *children = map(scene.create, "TABC")
    for child in reversed(children):
        child.transform.parent = top
    top.add_behaviour(type(scene.camera))
    scene.camera.field_of_view = 30
    twin = twin_of(scene, path)
    assert [c.game_object.name for c in twin.find("T").transform.children] == ["C", "B", "A"]
    assert twin.camera.field_of_view == 30


def test_a_kinematic_child_follows_a_parent_that_was_just_teleported(dim, path):
    scene = game(dim)
    play(scene, 2)
    scene.find("Crate 2").rigidbody.position = dim.vec(4, 3)
    twin = twin_of(scene, path)
    steps(3, scene, twin)
    assert reading(twin) == reading(scene)


def test_what_cannot_be_saved_is_named(path):
    def patrol():
        yield 1

    scene = t.Scene()
    guard = thing(scene, "Guard", t.Sphere(1), {})
    script = guard.add_behaviour(Witness)
    script.task, script.dice, script.lives = script.start_coroutine(patrol()), iter([1]), 3
    script.invoke(lambda: None, 1)
    guard.rigidbody.on_collision_enter(print)
    guard.health = 5
    with pytest.warns(t.PhysicsWarning) as caught:
        notes = t.save(scene, path, running=True)
    for word in ("patrol", "<lambda>", "callback", "'dice'", "'health'"):
        (note,) = (note for note in notes if word in note)
        assert note.startswith("not saved") and "'Guard'" in note and note in str(caught[0].message)
    script = t.load(path, scripts=SCRIPTS).find_behaviour(Witness)
    assert script.lives == 3 and script.task.is_done


def test_without_its_classes_it_loads_and_says_what_does_not_run(dim, path):
    scene = game(dim)
    play(scene, 6)
    t.save(scene, path, running=True)
    bare = t.load(path, decompose=True)
    assert any("a timer for 'spawn'" in text for text in bare.warnings)
    bare.step()
    twin = twin_of(bare, path)
    twin.step()
    director = twin.find_behaviour(Director)
    assert [entry[2] for entry in director.log].count("start") == 1
    assert director.order.mood.name == "ANGRY"


def test_a_plain_save_of_a_loaded_game_is_a_level(path):
    scene = t.Scene()
    scene.create("A").add_behaviour(Witness)
    steps(3, scene)
    t.save(twin_of(scene, path), path)
    assert "running" not in json.loads(path.read_text())
    assert t.load(path, scripts=SCRIPTS).time.time == 0


def test_it_is_refused_where_it_cannot_be_whole(tmp_path, path):
    scene = t.Scene()
    thing(scene, "Floor", t.Plane())
    ball = thing(scene, "Ball", t.Sphere(1), {}, position=(0, 1, 0))
    with pytest.raises(t.FormatError, match=r"running=True needs a \.tumble\.json"):
        t.save(scene, tmp_path / "game.glb", running=True)
    with pytest.raises(TypeError, match="running"):
        t.save(scene, path, running="yes")
    ball.rigidbody.on_pre_solve(lambda _: t.save(scene, path, running=True))
    with pytest.raises(t.TumbleError, match="middle of a step"):
        scene.step()
    assert not list(tmp_path.iterdir())


def test_a_saved_game_is_neither_a_prefab_nor_a_level_to_add(path):
    scene = t.Scene()
    ball = thing(scene, "Ball", t.Sphere(1), {})
    with pytest.raises(ValueError, match="a whole scene"):
        t.save(ball, path, running=True)
    t.save(scene, path, running=True)
    for add in (t.load_additive, t.load_prefab):
        with pytest.raises(t.FormatError, match="saved game"):
            add(scene, path)
    assert list(scene.objects) == [ball]


class Mourner(t.Behaviour):
    doll = None


def test_a_ragdoll_on_objects_goes_on_falling(path):
    scene = t.Scene()
    thing(scene, "Floor", t.Plane())
    guard = scene.create("Guard")
    guard.adopt_ragdoll(t.Ragdoll.humanoid(scene.world))
    guard.add_behaviour(Mourner).doll = guard.ragdoll
    scene.find("head").rigidbody.add_force((0, 0, 30), t.ForceMode.IMPULSE)
    steps(10, scene)
    twin = twin_of(scene, path, Mourner)
    assert twin.find_behaviour(Mourner).doll is twin.find("Guard").ragdoll
    steps(30, scene, twin)
    assert twin.world.state_hash() == scene.world.state_hash()


class Strider(t.Behaviour):
    def update(self):
        character = self.game_object.character_controller
        self.seen = character.velocity.x
        character.move((3 * self.time.delta_time, 0, 0))


def test_a_character_that_is_moved_in_frames_keeps_its_velocity(path):
    scene = t.Scene()
    walker = scene.create("Walker")
    walker.add_character_controller()
    walker.add_behaviour(Strider)
    for _ in range(5):
        scene.run_frame(1 / 144)
    twin = twin_of(scene, path, Strider)
    twin.run_frame(1 / 144)
    assert twin.find_behaviour(Strider).seen == pytest.approx(3, rel=1e-3)


def test_a_character_that_is_made_after_a_car(path):
    scene = t.Scene()
    scene.create("Car").adopt_rigidbody(t.Vehicle.car(scene.world).body)
    scene.create("Player", position=(5, 1, 0)).add_character_controller()
    scene.create("Other", position=(9, 1, 0)).adopt_rigidbody(t.Vehicle.car(scene.world).body)
    twin = twin_of(scene, path)
    steps(5, scene, twin)
    assert twin.world.state_hash() == scene.world.state_hash()


class Hoarder(t.Behaviour):
    pass


def test_the_standard_collections_and_generators_go_on(path):
    scene = t.Scene()
    old = scene.create("A").add_behaviour(Hoarder)
    old.queue = collections.deque([1, old.game_object], maxlen=2)
    old.bag, old.order = collections.Counter("aab"), collections.OrderedDict({2: 0, 1: 0})
    old.groups = collections.defaultdict(list, a=[1])
    old.dice = old.same_dice = random.Random(5)
    old.dice.gauss()
    new = twin_of(scene, path, Hoarder).find_behaviour(Hoarder)
    new.queue.append(3)
    assert list(new.queue) == [new.game_object, 3]
    assert new.bag["z"] == 0 and new.bag == old.bag
    assert type(new.order) is collections.OrderedDict and new.order == old.order
    assert new.groups["b"] == [] and new.groups["a"] == [1]
    assert new.dice is new.same_dice
    assert [new.dice.gauss() for _ in range(3)] == [old.dice.gauss() for _ in range(3)]
