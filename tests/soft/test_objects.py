"""Soft bodies on GameObjects."""

import pickle

import numpy as np
import pytest
from dimensions import run

import tumble
from tumble.rendering import FrameExtractor


def world_of(dim, scene):
    return scene.world if dim.n == 3 else scene.world2d


def hang(dim, owner, **settings):
    """A rope of 1 m that hangs from the object's origin."""
    return owner.add_rope(np.linspace(dim.vec(0, 0), dim.vec(0, -1), 5), pinned=[0], **settings)


def near(points, tolerance=1e-9):
    return pytest.approx(np.array(points, float), abs=tolerance)


def test_vertices_are_in_the_objects_space(dim):
    scene = tumble.Scene()
    arm = scene.create("Arm", position=(1, 2, 0), rotation=90, scale=(2, 3, 1))
    rope = scene.create("Rope", parent=arm, position=(1, 0, 0)).add_rope(
        [dim.vec(0, 0), dim.vec(0, 1)]
    )
    assert rope.positions == near([dim.vec(1, 4), dim.vec(-2, 4)])
    assert (
        world_of(dim, scene).soft_bodies == (rope,) and rope.game_object.name == rope.name == "Rope"
    )
    scene.world.gravity = scene.world2d.gravity.x, 0, 0
    scene.world2d.gravity = 0, 0
    run(scene, 10)
    assert rope.positions == near([dim.vec(1, 4), dim.vec(-2, 4)], 1e-4)  # It is not strained.


@pytest.mark.parametrize("is_round", [False, True])
def test_a_solid_takes_an_uneven_scale_and_its_mass_from_it(dim, is_round):
    shape = dim.ball(0.5) if is_round else dim.cube()
    plain = tumble.Scene().create().add_soft_body(shape, density=100)
    thing = tumble.Scene().create(position=(5, 0, 0), scale=(-2, 1, 1))
    body = thing.add_soft_body(shape, density=100)
    assert np.ptp(body.positions, axis=0) == near(
        np.ptp(plain.positions, axis=0) * dim.vec(2, 1, 1)
    )
    assert body.mass == pytest.approx(2 * plain.mass)
    assert body.volume == pytest.approx(2 * plain.volume)


@pytest.mark.parametrize("carrier", ["transform", "kinematic", "dynamic", "character"])
def test_pins_follow_the_object_and_the_rest_trails(dim, carrier):
    scene = tumble.Scene(gravity=(0, 0, 0))
    hero = scene.create("Hero")
    rope = hang(dim, scene.create("Cape", parent=hero, position=(-1, 0, 0)), mass=0.01)
    if carrier == "character":
        (hero.add_character_controller if dim.n == 3 else hero.add_character_controller2d)()
    elif carrier != "transform":
        hero.add_rigidbody(is_kinematic=carrier == "kinematic", mass=1e4)
    scene.step()
    for _ in range(5):
        if carrier == "character":
            hero.character_controller.move(dim.vec(0.04, 0))
        elif carrier == "dynamic":
            hero.rigidbody.velocity = dim.vec(2, 0)
        else:
            hero.transform.translate((0.04, 0, 0))
        scene.step()
    assert rope.positions[0] == near(dim.vec(-0.8, 0), 5e-3)
    assert rope.positions[-1][0] < -0.9


def test_a_write_moves_all_of_one_that_is_new_inactive_or_unpinned(dim):
    scene = tumble.Scene(gravity=(0, 0, 0))
    thing = scene.create()
    rope = hang(dim, thing)
    thing.transform.set_position_and_rotation((0.2, 0, 0), 90)
    assert rope.positions[-1] == near(dim.vec(1.2, 0))
    scene.step()
    thing.active = False
    thing.transform.position = 0.4, 0, 0
    thing.active = True
    thing.transform.position = 0.6, 0, 0
    scene.step()
    assert rope.positions[[0, -1]] == near([dim.vec(0.6, 0), dim.vec(1.6, 0)], 1e-3)
    rope.unpin()
    thing.transform.translate((0, 7, 0), "world")
    assert rope.positions[-1] == near(dim.vec(1.6, 7), 1e-3)


def test_a_pin_to_another_body_stays_there(dim):
    scene = tumble.Scene()
    thing = scene.create()
    rope = hang(dim, thing)
    rope.pin(-1, dim.add(world_of(dim, scene), None, 0, -1, is_kinematic=True))
    thing.transform.position = 0, -0.5, 0
    scene.step()
    assert rope.positions[[0, -1]] == near([dim.vec(0, -0.5), dim.vec(0, -1)], 1e-5)


def test_pins_stay_with_the_object_when_its_body_goes(dim):
    scene = tumble.Scene()
    thing = scene.create(position=(0, 5, 0))
    rope = hang(dim, thing)
    thing.add_rigidbody()
    run(scene, 10)
    scene.destroy(thing.rigidbody)
    run(scene, 10)
    assert thing.transform.position.y < 4.9
    assert rope.positions[0] == near(thing.transform.position[: dim.n])


def test_a_later_scale_changes_the_rest_shape_or_is_refused_whole(dim):
    scene = tumble.Scene()
    thing = scene.create(position=(0, 5, 0))
    rope = hang(dim, thing)
    scene.step()
    thing.transform.local_scale = 2, 2, 2
    before = rope.positions
    with pytest.raises(ValueError, match="cannot take a scale"):
        thing.transform.local_scale = 1, 0, 1
    assert thing.transform.local_scale == (2, 2, 2) and (rope.positions == before).all()
    run(scene, 50)
    assert rope.positions[-1] == near(dim.vec(0, 3), 0.01)


def test_it_shares_the_objects_name_layer_and_activity(dim):
    scene = tumble.Scene()
    parent = scene.create(active=False)
    thing = scene.create("Rope", parent=parent, layer=4)
    rope = hang(dim, thing, velocity=dim.vec(1, 0))
    start = rope.positions
    run(scene, 2)
    assert (rope.positions == start).all() and not rope.enabled and rope.layer == 4
    thing.name, thing.layer = "Vine", 6
    parent.set_active(True)
    assert (rope.name, rope.layer, rope.enabled) == ("Vine", 6, True)
    rope.enabled = False
    thing.set_active(False)
    thing.set_active(True)
    assert not rope.enabled


def test_destroying_and_restoring(dim):
    scene = tumble.Scene()
    thing = scene.create()
    rope = hang(dim, thing)
    scene.step()
    snapshot = scene.snapshot()
    scene.destroy(rope)
    assert thing.soft_body is None and rope.is_removed
    other = hang(dim, thing)
    scene.destroy(thing)
    assert other.is_removed and not world_of(dim, scene).soft_bodies
    scene.restore(snapshot)
    thing.transform.position = 0.1, 0, 0
    scene.step()
    assert thing.soft_body is rope and rope.positions[0] == near(dim.vec(0.1, 0))


def test_mistakes_change_nothing(dim):
    scene = tumble.Scene()
    thing = scene.create("Rope")
    with pytest.raises(IndexError, match="pinned"):
        thing.add_rope([dim.vec(0, 0), dim.vec(1, 0)], pinned=[2])
    rope = hang(dim, thing)
    with pytest.raises(ValueError, match="'Rope' already has a soft body"):
        hang(dim, thing)
    other = scene.create()
    other.add_collider(tumble.Circle(1) if dim.n == 3 else tumble.Sphere(1))
    other.add_rigidbody()
    with pytest.raises(ValueError, match=f"a {dim.n}D soft body cannot join"):
        thing.transform.parent = other
    with pytest.raises(ValueError, match=f"a {dim.n}D soft body cannot join"):
        hang(dim, other)
    assert thing.transform.parent is None and world_of(dim, scene).soft_bodies == (rope,)


class Keeper(tumble.Behaviour):
    rope = None

    def fixed_update(self):
        self.transform.translate((0.01, 0, 0))


def lantern(dim, scene):
    """A lamp on a rope from a scaled, turned bracket. The rope's free end is torn off."""
    top = scene.create("Lantern", position=(0, 3, 0), rotation=180, scale=(2, 2, 2))
    rope = top.add_rope(np.linspace(dim.vec(0, 0), dim.vec(0, 0.75), 4), pinned=[0], damping=0.1)
    lamp = scene.create("Lamp", parent=top, position=(0, 0.5, 0))
    lamp.add_collider(dim.ball(0.05))
    rope.pin(2, lamp.add_rigidbody())
    rope.tear([2])
    rope.user_data = [lamp]
    keeper = top.add_behaviour(Keeper)
    keeper.rope, keeper.enabled = rope, False
    return top


def copied(way, top, scene, folder):
    path, place = folder / "lantern.tumble.json", (10, 3, 0)
    if way == "instantiate":
        return top.scene.instantiate(top, place)
    if way == "another scene":
        return scene.instantiate(top, place)
    if way == "prefab file":
        assert tumble.save(top, path) == []
        return scene.instantiate(tumble.load_prefab(scene, path, scripts={"Keeper": Keeper}), place)
    assert tumble.save(top.scene, path) == []
    source = path if way == "added file" else top.scene
    scripts = {"scripts": {"Keeper": Keeper}} if way == "added file" else {}
    tumble.load_additive(scene, source, (10, 0, 0), **scripts)
    return scene.find("Lantern")


@pytest.mark.parametrize(
    "way", ["instantiate", "another scene", "prefab file", "added file", "added scene"]
)
def test_a_copy_hangs_where_it_is_put_with_its_own_lamp(dim, way, tmp_path):
    top = lantern(dim, tumble.Scene())
    made = copied(way, top, tumble.Scene(), tmp_path)
    rope, lamp = made.soft_body, made.transform.children[0].game_object
    assert rope is not top.soft_body and rope.name == made.name and rope.damping == 0.1
    assert rope.positions == near(top.soft_body.positions + dim.vec(10, 0))
    assert rope.torn.tolist() == [2] and rope.user_data == [lamp]
    assert made.get_behaviour(Keeper).rope is rope
    run(made.scene, 40)
    assert rope.positions[0] == near(dim.vec(10, 3))
    assert tuple(lamp.transform.position) == near((10, 2, 0), 0.02)


def test_a_bare_worlds_soft_body_is_added_turned_and_on_its_named_layer(dim, tmp_path):
    world = dim.world()
    world.layer_names[1] = "Ropes"
    points = [dim.vec(0, 0), dim.vec(1, 0)]
    world.add_rope(points, pinned=[0], velocity=dim.vec(2, 0), layer=1, name="Rope")
    tumble.save(world, tmp_path / "world.tumble.json")
    scene = tumble.Scene(layer_names={5: "Ropes"})
    tumble.load_additive(scene, tmp_path / "world.tumble.json", (3, 0, 0), 90)
    rope = scene.find("Rope").soft_body
    assert rope.positions == near([dim.vec(3, 0), dim.vec(3, 1)]) and rope.layer == 5
    assert rope.velocities[1] == near(dim.vec(0, 2))
    scene.step()
    assert rope.positions[0] == near(dim.vec(3, 0))


@pytest.mark.parametrize(("steps", "running"), [(0, False), (0, True), (7, True)])
def test_a_saved_scene_goes_on_bit_for_bit(dim, steps, running, tmp_path):
    scene = tumble.Scene()
    late = scene.create("Late")  # Its soft body is the youngest, and comes first in the file.
    waiting = scene.create("Waiting", active=False, position=(4, 0, 0))
    lantern(dim, scene)
    towed = scene.create("Towed", position=(-4, 0, 0), rotation=30)
    hang(dim, towed)
    towed.add_behaviour(Keeper)
    hang(dim, waiting)
    late.add_soft_body(dim.cube(0.3), resolution=2)
    run(scene, steps)
    assert tumble.save(scene, tmp_path / "game.tumble.json", running=running) == []
    other = tumble.load(tmp_path / "game.tumble.json", scripts={"Keeper": Keeper})
    for each in (scene, other):
        run(each, 5)
        each.find("Waiting").active = True
        run(each, 5)
    assert other.find("Waiting").soft_body.enabled
    assert tumble.first_difference(world_of(dim, scene), world_of(dim, other)) is None


def test_a_saved_game_keeps_a_removed_one_in_a_field(dim, tmp_path):
    scene = tumble.Scene()
    scene.destroy(lantern(dim, scene).soft_body)
    assert tumble.save(scene, tmp_path / "game.tumble.json", running=True) == []
    other = tumble.load(tmp_path / "game.tumble.json", scripts={"Keeper": Keeper})
    rope = other.find_behaviour(Keeper).rope
    assert rope.is_removed and rope.name == "Lantern"


def test_a_copy_of_the_world_has_no_objects(dim):
    scene = tumble.Scene()
    hang(dim, scene.create())
    world = world_of(dim, scene)
    for other in (world.copy(), pickle.loads(pickle.dumps(world))):
        assert other.soft_bodies[0].game_object is None


class Diary(tumble.Behaviour):
    """Notes what it hears. At `saves_on`, it saves the game to `path`."""

    saves_on = path = None

    def __init__(self):
        self.heard = []

    def note(self, what, about):
        self.heard.append([what, about])
        if what == self.saves_on:
            self.saves_on = None
            assert tumble.save(self.scene, self.path, running=True) == []

    def on_collision_enter(self, collision):
        self.note("collision", collision.game_object.name)

    def on_collision_exit(self, collision):
        self.note("parting", collision.game_object.name)

    def on_trigger_enter(self, other):
        self.note("trigger", other.game_object.name)

    def on_tear(self, tear):
        self.note("tear", tear.elements.tolist())


def mishaps(dim):
    """A jelly falls through a zone onto the floor, and a weight breaks its thread."""
    scene = tumble.Scene()
    scene.create("Floor", position=(0, -0.5, 0)).add_collider(dim.cube())
    scene.create("Zone", position=(0, 0.3, 0)).add_collider(dim.box(1, 0.1), is_trigger=True)
    scene.create("Jelly", position=(0, 0.7, 0)).add_soft_body(dim.cube(0.3), resolution=2)
    thread = scene.create("Thread", position=(5, 0, 0)).add_rope(
        [dim.vec(0, 0), dim.vec(0, -1)], pinned=[0], stretch_stiffness=100, tear_strain=0.1
    )
    thread.pin(1, dim.add(world_of(dim, scene), None, 5, -1, mass=10))
    for thing in scene.objects:
        thing.add_behaviour(Diary)
        thing.add_behaviour(Diary)
    return scene


def heard(scene):
    return {thing.name: thing.behaviours[1].heard for thing in scene.objects}


def test_scripts_on_both_sides_hear_of_it(dim):
    scene = mishaps(dim)
    run(scene, 20)
    notes = heard(scene)
    assert notes["Jelly"][:2] == [["trigger", "Zone"], ["collision", "Floor"]]
    assert notes["Zone"] == [["trigger", "Jelly"]] and notes["Floor"][0] == ["collision", "Jelly"]
    assert notes["Thread"] == [["tear", [0]]]


@pytest.mark.parametrize(
    ("name", "event"), [("Thread", "tear"), ("Zone", "trigger"), ("Jelly", "collision")]
)
def test_a_game_saved_in_a_callback_makes_the_calls_that_were_left(dim, name, event, tmp_path):
    scene = mishaps(dim)
    diary = scene.find(name).behaviours[0]
    diary.saves_on, diary.path = event, str(tmp_path / "game.tumble.json")
    run(scene, 20)
    other = tumble.load(diary.path, scripts={"Diary": Diary})
    run(other, round((scene.time.time - other.time.time) / 0.02))
    assert heard(other) == heard(scene)


def test_a_game_saved_just_after_a_destruction_still_tells_of_the_parting(dim, tmp_path):
    scene = mishaps(dim)
    run(scene, 150)
    scene.destroy(scene.find("Jelly"))
    assert tumble.save(scene, tmp_path / "game.tumble.json", running=True) == []
    other = tumble.load(tmp_path / "game.tumble.json", scripts={"Diary": Diary})
    count = len(heard(other)["Floor"])
    other.step()
    assert heard(other)["Floor"][count:] == [["parting", "Jelly"]]


@pytest.mark.parametrize("way", ["instantiate", "another scene", "prefab file", "added file"])
def test_an_ignored_pair_holds_between_the_copies(dim, way, tmp_path):
    top = lantern(dim, tumble.Scene())
    top.soft_body._world.ignore_collision(
        top.soft_body, top.transform.children[0].game_object.rigidbody
    )
    made = copied(way, top, tumble.Scene(), tmp_path)
    rope, lamp = made.soft_body, made.transform.children[0].game_object.rigidbody
    assert rope._world._ignored(rope) == [(rope, lamp)]
    assert rope._world._ignored(lamp) == [(lamp, rope)]
    other = tumble.Snapshot.from_bytes(bytes(rope._world.snapshot())).to_world()
    assert other.state_hash() == rope._world.state_hash()


def test_it_is_drawn_in_the_colour_of_its_object(dim):
    scene = tumble.Scene()
    hang(dim, scene.create(parent=scene.create(color="#102030")))
    (drawn,) = FrameExtractor(world_of(dim, scene)).extract().soft_bodies
    assert tuple(drawn.color) == (16, 32, 48, 255)
