"""Enums, dataclasses and named tuples in fields come back as such, and never by an import."""

from __future__ import annotations

import enum
import json
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest
import saved_games
from saved_scenes import RAMP, thing

import tumble as t


class Mood(enum.StrEnum):
    """`saved_games` has another of this name."""

    CALM = "calm"


class Rights(enum.IntFlag):
    READ = 1
    WRITE = 2


class Cell(NamedTuple):
    x: int
    y: int = 0


@dataclass(frozen=True, slots=True)
class Key:
    door: object
    cell: Cell


@dataclass
class Bag:
    keys: list[Key]
    coins: int = 0
    notes: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.coins += 1
        self.count = len(self.keys)

    def empty(self):
        self.keys.clear()


class Holder(t.Behaviour):
    value = "default"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tumble.json"


def again(path, kind, value, running=False, **classes):
    scene = t.Scene()
    scene.create("A").add_behaviour(kind).value = value
    assert t.save(scene, path, running=running) == []
    return t.load(path, scripts={kind.__name__: kind, **classes}).find_behaviour(kind)


def written(path, value):
    node = {"name": "A", "scripts": [{"name": "Holder", "fields": {"value": value}}]}
    path.write_text(json.dumps({"tumble": 1, "nodes": [node]}))
    return t.load(path, scripts={"Holder": Holder})


@pytest.mark.parametrize("running", [False, True])
def test_values_keep_their_classes(path, running):
    values = [Mood.CALM, Rights(0), Rights.READ | Rights.WRITE, Cell(1, 2), {Key(None, Cell(3)): 1}]
    values += [t.ForceMode.IMPULSE, t.Constraints.FREEZE_ROTATION_X | t.Constraints.FREEZE_POSITION]
    values += [t.Motor(2), t.Sphere(0.3), t.PhysicsMaterial(0.1), RAMP]
    loaded = again(path, Holder, values, running).value
    assert loaded == values and list(map(type, loaded)) == list(map(type, values))


def test_references_within_dataclasses_and_no_second_post_init(path):
    scene = t.Scene()
    door = thing(scene, "Door", t.Sphere(1), {})
    holder = door.add_behaviour(Holder)
    holder.value, holder.ground = Bag([Key(door, Cell(1))]), t.GroundCheck(door.rigidbody, 30)
    door.user_data = Key(holder, Cell(2))
    assert t.save(scene, path) == []
    t.save(t.load(path), path)  # Without the classes, all of it is still kept.
    door = t.load(path, scripts={"Holder": Holder}).find("Door")
    (holder,) = door.behaviours
    assert vars(holder.value) == {"keys": [Key(door, Cell(1))], "coins": 1, "notes": [], "count": 1}
    assert door.user_data == Key(holder, Cell(2))
    assert holder.ground.body is door.rigidbody and holder.ground.slope_limit == 30


def test_classes_are_found_through_defaults_annotations_and_the_mapping(path):
    a, b, c, d, given = (enum.Enum(name, "X Y") for name in ("A", "B", "C", "D", "Given"))

    @dataclass
    class Outer:
        inner: object = d.X

    class Local(t.Behaviour):
        class Nested(enum.Enum):
            X = 1

        other: dict[str, saved_games.Mood | None]
        unknown: OnlyForTheTypeChecker  # noqa: F821
        first = a.X

        def __init__(self):
            self.value = [b.X, Outer()]

    Local.__annotations__["third"] = list[c]
    values = [a.Y, b.Y, c.Y, Outer(d.Y), Local.Nested.X, given.Y, Mood.CALM, saved_games.Mood.CALM]
    assert again(path, Local, values, Given=given).value == values


def test_the_mapping_can_rename_a_class(path):
    renamed = enum.Enum("Temper", "CALM")
    assert again(path, Holder, Mood.CALM, Mood=renamed).value is renamed.CALM


@pytest.mark.parametrize(
    "name", ["this:s", "os:system", "tumble:World", "json:JSONDecoder", "Holder"]
)
def test_no_other_class_is_imported_or_made(path, name):
    scene = written(path, [{"$object": [name, {}]}])
    assert scene.find_behaviour(Holder).value == "default" and "this" not in sys.modules
    assert "field 'value' was not set: pass scripts=" in scene.warnings[0]


def test_a_field_that_the_file_lacks_takes_its_default(path):
    bag = written(path, {"$object": ["Bag", {"keys": []}]}).find_behaviour(Holder).value
    assert (bag.coins, bag.notes) == (0, [])


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ({"$enum": ["Mood", "GLAD"]}, "Mood has no member 'GLAD'"),
        ({"$enum": ["Bag", "X"]}, "cannot be of the class Bag"),
        ({"$enum": "Mood"}, "must be a list"),
        ({"$object": ["Bag", {}]}, "needs the field 'keys'"),
        ({"$object": ["Bag", {"keys": [], "empty": 1}]}, "uses the name 'empty'"),
        ({"$object": ["Bag", {"keys": [], "__class__": 1}]}, "uses the name '__class__'"),
        ({"$object": ["Key", {"door": 1, "cell": 1, "x": 1}]}, "has no field 'x'"),
        ({"$object": ["Cell", {"z": 1}]}, "has the fields"),
        ({"$object": ["tumble:Sphere", {"radius": -1}]}, "radius"),
        ({"$timer": 0}, "only a saved game"),
    ],
)
def test_data_that_does_not_fit_its_class(path, value, fault):
    with pytest.raises(t.FormatError, match=f"Holder.value: .*{fault}"):
        written(path, value)
