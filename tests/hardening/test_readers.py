"""A damaged file gives a scene that runs, or a FormatError."""

import base64
import json
import random
import struct
from pathlib import Path

import msgspec
import pytest
import saved_scenes
from hardening import samples
from hardening.exercise import exercise
from hardening.mutation import mutated_text, mutated_tree, mutated_words

import tumble
from tumble.debugger.recording import layout
from tumble.rendering import RenderCamera

pytestmark = pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")


def loads(path):
    try:
        scene = tumble.load(path)
    except tumble.FormatError as error:
        assert len(str(error)) < 2000
        return False
    scene.step()
    for world in scene._worlds:
        exercise(world)
    return True


def mutated_json(text, rng):
    if rng.random() < 0.05:
        return mutated_text(text, rng)
    tree = json.loads(text)
    buffers = [b for b in tree.get("buffers", ()) if ";base64," in b.get("uri", "")]
    if buffers and rng.random() < 0.2:
        head, _, data = buffers[0]["uri"].partition(",")
        buffers[0]["uri"] = (
            f"{head},{base64.b64encode(mutated_words(base64.b64decode(data), rng)).decode()}"
        )
    else:
        tree = mutated_tree(tree, rng)
    return json.dumps(tree).replace("Infinity", "1e999").replace("NaN", '"nan"').encode()


def mutated_glb(data, rng):
    (length,) = struct.unpack_from("<I", data, 12)
    text, rest, way = data[20 : 20 + length], data[20 + length :], rng.random()
    if way < 0.2 and len(rest) > 16:
        rest = rest[:8] + mutated_words(rest[8:], rng)
    elif way < 0.95:
        text = mutated_json(text, rng)
        text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON")
    return (head if way < 0.95 else mutated_words(head, rng)) + text + rest


def mutated_file(path, rng):
    data = path.read_bytes()
    if data.startswith(b"glTF"):
        return mutated_glb(data, rng)
    if path.suffix in (".gltf", ".json"):
        return mutated_json(data, rng)
    return mutated_words(data, rng) if b"\0" in data else mutated_text(data, rng)


def try_file(path, rng):
    victim = path
    if path.suffix == ".unity" and rng.random() < 0.5:
        victim = rng.choice(sorted(p for p in path.parents[2].rglob("*.*") if p.is_file()))
    with samples.replaced(victim, mutated_file(victim, rng)):
        return loads(path)


def try_real_file(path, folder, rng):
    """Alone, so whatever it refers to is missing."""
    (changed := folder / f"changed{path.suffix}").write_bytes(mutated_file(path, rng))
    return loads(changed)


def saved(folder, ending):
    """Each part of `saved_scenes.everything`, as a small file loads faster than a large one."""
    parts = {
        "solids": saved_scenes.solids,
        "flats": saved_scenes.flats,
        "joints": lambda scene: saved_scenes.joints(scene.world),
        "machines": lambda scene: saved_scenes.machines(scene.world),
    }
    for name, fill in parts.items():
        fill(scene := tumble.Scene())
        tumble.save(scene, folder / f"{name}{ending}")
    return [folder / f"{name}{ending}" for name in parts]


SAMPLES = {
    "ours": lambda folder: saved(folder, ".tumble.json"),
    "exported": lambda folder: saved(folder, ".glb"),
    "gltf": samples.gltf_files,
    "unity": samples.unity_scenes,
}


def real_files(kind):
    endings = {"gltf": (".glb", ".gltf"), "unity": (".unity", ".prefab")}[kind]
    found = (p for p in sorted((samples.REAL_FILES / kind).rglob("*")) if p.suffix in endings)
    return [
        path for path in found if path.stat().st_size < 60_000 and path.read_bytes()[:1] in b"g{%"
    ]


def both_happen(outcomes, seeds):
    """Or the changes are too mild, or too wild, to test much."""
    assert not seeds.is_fixed or 0.05 < sum(outcomes) / len(outcomes) < 0.95


@pytest.mark.parametrize(
    ("kind", "count"), [("ours", 150), ("exported", 80), ("gltf", 300), ("unity", 300)]
)
def test_changed_files(kind, count, seeds, tmp_path):
    paths = SAMPLES[kind](tmp_path)
    both_happen([try_file(r.choice(paths), r) for r in map(random.Random, seeds(count))], seeds)


@pytest.mark.skipif(
    not samples.REAL_FILES.is_dir(), reason="real files are not beside the repository"
)
@pytest.mark.parametrize("kind", ["gltf", "unity"])
def test_changed_real_files(kind, seeds, tmp_path):
    paths, chances = real_files(kind), map(random.Random, seeds(100))
    both_happen([try_real_file(rng.choice(paths), tmp_path, rng) for rng in chances], seeds)


def recorded_frames(version):
    data = (Path(__file__).parents[1] / "debugger" / f"version_{version}.tumble-rec").read_bytes()
    at, frames = layout.START.size, []
    while length := layout.HEAD.unpack_from(data, at)[0]:
        at += layout.HEAD.size + length
        frames.append(msgspec.msgpack.decode(data[at - length : at]))
    return frames


def try_recording(frames, path, rng):
    frames, at = list(frames), rng.choice((0, 0, rng.randrange(len(frames))))
    frames[at] = mutated_tree(frames[at], rng)
    if rng.random() < 0.1:
        rng.shuffle(frames)
    chunks = (layout.chunk(msgspec.msgpack.encode(frame)) for frame in frames)
    path.write_bytes(layout.START.pack(layout.MAGIC, layout.VERSION) + b"".join(chunks))
    try:
        recording = tumble.Recording(path)
    except tumble.FormatError:
        return False
    assert [frame.time for frame in recording] == list(recording.times)
    recording[rng.randrange(len(recording))]
    RenderCamera.framing(recording.render_frames(), (64, 36))
    return True


@pytest.mark.parametrize("version", [1, 2])
def test_changed_recordings(version, seeds, tmp_path):
    frames, path = recorded_frames(version), tmp_path / "run.tumble-rec"
    both_happen([try_recording(frames, path, random.Random(seed)) for seed in seeds(200)], seeds)


def test_a_huge_value_is_quoted_in_part(tmp_path):
    path = tmp_path / "long.gltf"
    path.write_text('{"asset": {"version": "' + "9" * 50_000 + '"}}')
    with pytest.raises(tumble.FormatError, match=r"asset.version: .* … .*glTF 2.0$") as error:
        tumble.load(path)
    assert len(str(error.value)) < 2000
