"""`.tumble.json` as editors and version control leave it."""

import json
from codecs import BOM_UTF8

import pytest
from saved_scenes import thing

import tumble as t

BALL = {"shape": {"type": "sphere", "radius": 1}}


@pytest.fixture
def text(tmp_path):
    scene = t.Scene()
    thing(scene, "Größe 球", t.Sphere(1), {"mass": 2})
    t.save(scene, tmp_path / "clean.tumble.json")
    return (tmp_path / "clean.tumble.json").read_text(encoding="utf-8")


def load(tmp_path, data, name="bad.tumble.json", **options):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return t.load(tmp_path / name, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_windows_text_and_odd_names_load_like_clean_ones(tmp_path, text, encoding):
    data = text.replace("\n", "\r\n").encode(encoding)
    scene = load(tmp_path, data, "my lével.Tumble.JSON")
    assert (scene.find("Größe 球").rigidbody.mass, scene.warnings) == (2, [])


@pytest.mark.parametrize(
    ("start", "encoding", "line"), [(b"", "utf-16", 1), (b"", "cp1252", 5), (BOM_UTF8, "cp1252", 5)]
)
def test_another_encoding_is_refused_by_name(tmp_path, text, start, encoding, line):
    with pytest.raises(t.FormatError, match=f"line {line}, column .*save the file as UTF-8"):
        load(tmp_path, start + text.encode(encoding, errors="replace"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"mass": 2.0', '"mass": "heavy"', r"line 7, nodes\[0\].body.mass: expected `float"),
        ('"mass": 2.0', '"mas": 2.0', r"line 6, nodes\[0\].body: .*unknown field `mas`"),
        ('"mass": 2.0', '"mass": -2', r"line 4, nodes\[0\] 'Größe 球': mass must be"),
        ('"mass": 2.0', '"mass": "nan"', "mass must be"),
        ('"mass": 2.0', '"mass": 2,', "line 8, column .*not valid JSON"),
        ('        "mass"', '<<<<<<< HEAD\n"mass"', "line 7, column 1: it holds a merge conflict"),
        ('"sphere"', '"blob"', "invalid value 'blob'"),
        ('"tumble": 1', '"tumble": 2', "version 2.*upgrade"),
        ('"tumble": 1,', "", "not a Tumble scene"),
        ("2.0", "[" * 100_000, "line [67].*nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, old, new, message):
    with pytest.raises(t.FormatError, match=r"bad\.tumble\.json: .*" + message):
        load(tmp_path, text.replace(old, new))


def test_a_file_cut_anywhere_is_refused(tmp_path, text):
    for end in range(0, len(text) - 1, 7):
        with pytest.raises(t.FormatError, match=r"line \d"):
            load(tmp_path, text[:end])


def node(**more):
    return {"nodes": [{"name": "A", "id": "a", **more}]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (node(parent="a"), "cycle"),
        (node(parent="b"), "nothing has the id 'b'"),
        (node(colliders=[BALL | {"id": "a"}]), "two things have the id 'a'"),
        (node(colliders=[{"shape": "rock"}]), "no shape 'rock'"),
        (node(colliders=[{"shape": {"type": "chain", "points": [[0, 0], [1]]}}]), "differ"),
        (node(colliders=[BALL], body={"is_2d": True}), "cannot join"),
        (node(user_data={"$eval": "1"}), r"'\$eval' is not one of"),
        (node(user_data=json.loads("[" * 400 + "]" * 400)), "nested more than"),
        (node() | {"joints": [{"type": "hinge", "a": "a"}]}, "'a' is not a body"),
        (node(body={}) | {"joints": [{"type": "friction", "a": "a"}]}, "no FrictionJoint in 3D"),
        ({"joints": [{"type": "fixed"}]}, "needs a body"),
        ({"fixed_delta_time": 0}, "fixed_delta_time"),
    ],
)
def test_what_does_not_add_up_is_refused(tmp_path, content, message):
    with pytest.raises(t.FormatError, match=message):
        load(tmp_path, json.dumps({"tumble": 1} | content))


def test_a_model_outside_the_folder_needs_root(tmp_path):
    (folder := tmp_path / "levels").mkdir()
    data = json.dumps({"tumble": 1} | node(model="../hero.glb"))
    scene = load(folder, data)
    assert scene.find("A").model is None
    assert "outside" in scene.warnings[0]
    assert load(folder, data, root=tmp_path).find("A").model == tmp_path / "hero.glb"
