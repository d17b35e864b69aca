"""Our own format: a saved scene is the same scene, and the file is fit for version control."""

import difflib
import json
import math
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_scenes import Pusher, everything, states, thing

import tumble as t
from tumble.demos import DEMOS
from tumble.formats.native.schema import json_schema

HERE = Path(__file__).parent
SCHEMA = json.loads((HERE.parents[1] / "docs" / "tumble.schema.json").read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "level.tumble.json"


def reloaded(scene, path, **options):
    assert t.save(scene, path) == []
    return t.load(path, **options)


def test_a_scene_with_everything_runs_bit_for_bit(path):
    scene = everything()
    copy = reloaded(scene, path, scripts={"Pusher": Pusher})
    assert copy.warnings == []
    assert [type(j) for j in copy.world.joints] == [type(j) for j in scene.world.joints]
    assert [o.path for o in copy.objects] == [o.path for o in scene.objects]
    assert np.array_equal(states(copy, 150), states(scene, 150))


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
@pytest.mark.parametrize("name", DEMOS)
def test_demos_run_bit_for_bit(name, path):
    scene = DEMOS[name].scene()
    if t.save(scene, path) or "scripts" in path.read_text():
        pytest.skip("it is driven by code")
    assert np.array_equal(states(t.load(path), 40), states(scene, 40))


def test_characters_and_vehicles_run_bit_for_bit(path):
    scene = t.Scene()
    world = scene.world
    world.add_collider(t.Plane())
    scene.world2d.add_collider(t.Rectangle((50, 1)), position=(0, -0.5))
    hero = scene.create("Hero", position=(9, 0.5, 9), scale=(1.5, 1.5, 1.5))
    walker = hero.add_character_controller(center=(0, 1, 0), slope_limit=30)
    walker.desired_velocity = (1, 0, 0)
    walker.crouch(2)
    flat = t.CharacterController2D(scene.world2d, (0, 1.5), step_offset=0.1)
    flat.desired_velocity = (2, 0)
    flat.jump(3)
    loop = [(200 + 60 * math.cos(a), 0, 60 * math.sin(a)) for a in np.linspace(0, math.tau, 9)]
    car, trailer = t.Vehicle.car(world), t.Vehicle.car(world, (0, 0, 5))
    car.tow(trailer, (0, 0.5, 2.5))
    car.wheels[0].steer_angle, trailer.wheels[1].brake_torque = 3.3, 20
    others = t.Vehicle.tank(world, (30, 0, 0)), t.Vehicle.carriage(world, (-30, 0, 0))
    vehicles = [car, *others, t.Vehicle.train(world, track=loop, wagons=2)]
    for vehicle in vehicles:
        vehicle.throttle, vehicle.steer = 0.7, 0.2
    hero.user_data = [walker, vehicles, car.wheels[2]]
    copy = reloaded(scene, path)
    assert np.array_equal(states(copy, 100), states(scene, 100))
    walker, loaded, wheel = copy.find("Hero").user_data
    assert walker.stand()
    assert (walker.height, wheel) == (3, loaded[0].wheels[2])
    assert all(vehicle.speed > 0.2 for vehicle in loaded)
    for old, new in zip(vehicles, loaded, strict=True):
        assert [len(getattr(new, n)) for n in ("bodies", "wheels", "trailers", "hitches")] == [
            len(getattr(old, n)) for n in ("bodies", "wheels", "trailers", "hitches")
        ]
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)


EDITS = st.lists(
    st.tuples(
        st.sampled_from(
            ["create"] * 3 + ["collider"] * 3 + ["body"] * 2 + ["move", "parent", "nudge"]
        ),
        st.integers(0, 50),
        st.integers(0, 10_000),
    ),
    min_size=15,
    max_size=40,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(EDITS)
def test_any_order_of_edits_runs_bit_for_bit(tmp_path_factory, edits):
    scene = t.Scene()
    scene.world.add_collider(t.Plane())
    objects = [scene.create("Part")]
    for edit, which, seed in edits:
        random, chosen = np.random.default_rng(seed), objects[which % len(objects)]
        place, turn = random.uniform(0.1, 1, 3), t.Quaternion.euler(*random.uniform(0, 360, 3))
        if edit == "create":
            parent, scale = chosen if seed % 2 else None, random.uniform(0.7, 1.3, 3)
            objects.append(scene.create("Part", position=place, scale=scale, parent=parent))
        elif edit == "collider":
            chosen.add_collider(t.Box(place) if seed % 2 else t.Sphere(0.4), rotation=turn)
        elif edit == "body" and chosen.rigidbody is None:
            chosen.add_rigidbody(velocity=place)
        elif edit == "move":
            chosen.transform.position, chosen.transform.rotation = place, turn
        elif edit == "parent" and not chosen.transform.children and chosen is not objects[0]:
            chosen.transform.parent = objects[0]
        elif edit == "nudge" and chosen.colliders:
            chosen.colliders[0].position, chosen.colliders[0].shape = place, t.Capsule(0.2, 1)
    copy = reloaded(scene, tmp_path_factory.mktemp("edits") / "a.tumble.json")
    assert np.array_equal(states(copy, 30), states(scene, 30))


def test_saving_what_was_loaded_changes_no_byte(path):
    copy = reloaded(everything(), path, scripts={"Pusher": Pusher})
    before = path.read_bytes()
    t.save(copy, path)
    assert path.read_bytes() == before


def test_unbound_scripts_survive_another_save(path):
    copy = reloaded(reloaded(everything(), path), path, scripts={"Pusher": Pusher})
    pusher = copy.find_behaviour(Pusher)
    assert (pusher.strength, pusher.target) == (2.5, copy.find("Shape 0").rigidbody)


def test_an_edit_changes_only_its_own_lines(path):
    scene = everything()
    t.save(scene, path)
    before = path.read_text().splitlines()
    scene.destroy(scene.find("Hills"))
    scene.find("Shape 1").rigidbody.mass = 7
    t.save(scene, path)
    changes = list(difflib.unified_diff(before, path.read_text().splitlines(), n=0))[2:]
    assert [line.strip("+ ") for line in changes if line[0] == "+"] == ['"mass": 7.0,']


def test_a_plain_scene_is_a_plain_file(path):
    scene = t.Scene()
    thing(scene, "Ball", t.Sphere(0.5), {"mass": math.inf}, position=(0, 2, 0))
    t.save(scene, path)
    ball = {"name": "Ball", "position": [0, 2, 0], "body": {"mass": "inf"}}
    ball["colliders"] = [{"shape": {"type": "sphere", "radius": 0.5}}]
    assert json.loads(path.read_text()) == {"tumble": 1, "nodes": [ball]}


def test_what_does_not_show_in_a_run_is_kept_too(path):
    scene = everything()
    scene.time.time_scale = 0.5
    scene.find("Cab").model = path.parent / "art" / "cab.glb"
    scene.find("Spare").colliders[0].enabled = False
    copy = reloaded(scene, path)
    floor, spare = copy.find("Floor"), copy.find("Spare")
    assert (floor.tag, floor.color) == ("Ground", "gray")
    assert floor.user_data == {"score": [1, 2.5], "über": None}
    assert (spare.active, spare.hidden, spare.rigidbody.mass) == (False, True, 3)
    spare.active = True
    assert not spare.colliders[0].enabled
    assert copy.find("Cab").model == path.parent / "art" / "cab.glb"
    assert '"art/cab.glb"' in path.read_text()
    assert (copy.time.time_scale, copy.world2d.layer_names[3]) == (0.5, "Ghosts")
    copy.input.press("x")
    assert copy.input.get_button("Dash")


@pytest.mark.parametrize("kind", [t.World, t.World2D])
def test_a_bare_world_can_be_saved(kind, path):
    world = kind.textbook(fixed_delta_time=0.01)
    ball = world.add_rigidbody(t.Sphere(1) if kind is t.World else t.Circle(1), name="Ball")
    copy = reloaded(world, path)
    same = copy.world if kind is t.World else copy.world2d
    world.step()
    copy.step()
    assert same.rigidbodies[0].position == ball.position != ball.position * 0
    assert same.add_rigidbody().angular_drag == 0


def test_a_stepped_scene_is_saved_as_it_stands(path):
    scene = everything()
    now = states(scene, 100)
    assert states(reloaded(scene, path)) == pytest.approx(now, abs=1e-6)


def test_a_shared_mesh_is_written_once(path):
    scene, rock = t.Scene(), t.ConvexHull(np.random.default_rng(1).random((30, 3)))
    for i in range(20):
        thing(scene, "Rock", rock, position=(i, 0, 0))
    copy = reloaded(scene, path)
    assert len(json.loads(path.read_text())["shapes"]) == 1
    assert len({id(collider.shape) for collider in copy.world.colliders}) == 1


def test_the_published_schema_is_current_and_tells_good_files_from_bad(path):
    assert json_schema() == SCHEMA, "run: python -m tumble.formats.native.schema"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    t.save(everything(), path)
    validator.validate(json.loads(path.read_text()))
    assert not validator.is_valid({"tumble": 1, "nodes": [{"name": "A", "body": {"mas": 1}}]})
    assert not validator.is_valid({"nodes": []})


def test_a_file_of_version_1_still_means_what_it_did():
    """The sample is never written again: later releases must read it as it is."""
    old = t.load(HERE / "version_1.tumble.json", scripts={"Pusher": Pusher})
    assert old.warnings == []
    assert states(old, 20) == pytest.approx(states(everything(), 20), abs=1e-3)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_text("precious")

    def fill_the_disk(self, data):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        t.save(t.Scene(), path)
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [(path.name, "precious")]


def test_bad_arguments_to_save(path):
    with pytest.raises(t.FormatError, match=r"must end in \.tumble\.json"):
        t.save(t.Scene(), path.with_name("level.fbx"))
    with pytest.raises(TypeError, match="scene must be"):
        t.save(path, path)
    assert list(path.parent.iterdir()) == []


def test_a_constant_force_accelerates_by_newtons_law():
    scene = t.Scene(gravity=(0, 0, 0))
    turn = t.Quaternion.euler(0, 0, 90)
    for shape in (t.Sphere(1), t.Circle(1)):
        made = thing(scene, "Ball", shape, {"mass": 2}, rotation=turn)
        made.add_behaviour(t.ConstantForce((4, 0), relative_force=(6, 0)))
    states(scene, 50)
    for made in scene.objects:
        assert made.rigidbody.velocity[:2] == pytest.approx((2, 3), rel=1e-4)


def test_what_was_removed_before_saving_leaves_no_trace(path):
    world = t.World()
    world.add_collider(t.Plane())
    for i in range(30):
        world.add_rigidbody(t.Box((1, 1, 1)), position=(i * 0.37 % 1, 1 + i * 0.6, i * 0.61 % 1))
        if i % 7 == 3:
            world.remove(world.rigidbodies[i // 3])
    loaded = reloaded(world, path).world
    for _ in range(100):
        world.step(), loaded.step()
    assert [b.position for b in loaded.rigidbodies] == [b.position for b in world.rigidbodies]


@pytest.mark.parametrize("is_teleported", [False, True])
def test_a_level_holds_kinematic_bodies_where_they_are_shown(dim, path, is_teleported):
    scene = t.Scene()
    lift = thing(scene, "Lift", dim.cube(), {"is_kinematic": True})
    thing(scene, "Rail", dim.cube(), {"is_kinematic": True}, parent=lift, position=(0, 2, 0))
    scene.step()
    if is_teleported:
        lift.rigidbody.position = dim.vec(5, 0)
    else:
        lift.transform.position = (5, 0, 0)
    t.save(scene, path)
    assert "exact" not in path.read_text()
    assert [o.rigidbody.position for o in t.load(path).objects] == [dim.vec(5, 0), dim.vec(5, 2)]
