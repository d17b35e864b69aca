"""Any sequence of edits leaves the physics in agreement with the hierarchy."""

import random

import pytest
from scripting import script

from tumble import Circle, Quaternion, Scene, Sphere
from tumble.scene.records import compared
from tumble.scene.scene_state import holders_in


def edit(scene, rng, is_flat):
    def point():
        return [rng.uniform(-3, 3) for _ in range(3)]

    def turn():
        return rng.uniform(-180, 180) if is_flat else Quaternion.euler(*(60 * x for x in point()))

    thing, other = (rng.choice(scene.objects or [None]) for _ in range(2))
    match rng.randrange(12) if thing else 0:
        case 0 | 1:
            scene.create(position=point(), rotation=turn(), parent=rng.choice([thing, None]))
        case 2 | 3:
            thing.add_collider(Circle(0.3) if is_flat else Sphere(0.3))
        case 4 if thing.rigidbody:
            scene.destroy(thing.rigidbody)
        case 4:
            thing.add_rigidbody()
        case 5 if thing.transform not in other.transform._lineage():
            thing.transform.set_parent(other, rng.random() < 0.5)
        case 6:
            thing.active = not thing.active
        case 7:
            thing.transform.position, thing.transform.rotation = point(), turn()
        case 8:
            thing.transform.local_scale = [rng.choice([0.7, 1, -1, 1.4]) for _ in range(3)]
        case 9 if len(scene.objects) < 15:
            scene.instantiate(thing, point(), parent=rng.choice([other, None]))
        case 10 if len(scene.objects) > 6:
            scene.destroy(thing)
        case _:
            scene.step()


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_colliders_follow_their_objects_through_random_edits(seed, is_flat):
    scene, rng = Scene(), random.Random(seed)
    world, probe = (scene.world2d, Circle(1e4)) if is_flat else (scene.world, Sphere(1e4))
    size = 2 if is_flat else 3
    for _ in range(150):
        edit(scene, rng, is_flat)
        in_play = world.overlap(probe, (0,) * size)
        assert len(world.colliders) == sum(len(thing.colliders) for thing in scene.objects)
        for thing in scene.objects:
            above = [transform.game_object for transform in thing.transform._lineage()]
            body = next((o.rigidbody for o in above if o.rigidbody), None)
            assert thing.active_in_hierarchy == all(o.active for o in above)
            for collider in thing.colliders:
                assert collider.rigidbody is body
                assert (collider in in_play) == thing.active_in_hierarchy
                place = thing.transform.position[:size]
                assert tuple(collider.bounds.center) == pytest.approx(place, abs=1e-4)


def decorate(scene, rng):
    thing = rng.choice(scene.objects or [scene.create()])
    match rng.randrange(6):
        case 0:
            thing.name = rng.choice(["a", "b", "a/b", ""])
        case 1:
            thing.tag, thing.color = rng.choice([("x", "red"), ("y", None), (None, "blue")])
        case 2:
            thing.add_behaviour(script(update=lambda self: None)).invoke(lambda: None, 0.03)
        case 3 if thing.behaviours:
            thing.behaviours[0].enabled = not thing.behaviours[0].enabled
        case 4 if thing.behaviours:
            scene.destroy(thing.behaviours[-1])


@pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning")
@pytest.mark.parametrize("seed", range(6))
def test_snapshots_and_searches_follow_random_edits(seed):
    """Both go by what they are told of, so they are checked against reading every object."""
    scene, rng, saved = Scene(), random.Random(seed), []

    def look():
        return [
            (
                o.path,
                o.tag,
                o.color,
                o.active,
                o.transform.position,
                o.colliders,
                o.rigidbody,
                [(b, b.enabled) for b in o.behaviours],
            )
            for o in scene.objects
        ]

    for _ in range(200):
        edit(scene, rng, seed % 2), decorate(scene, rng)
        if rng.random() < 0.3:
            saved.append((scene.snapshot(), look()))
            tables = saved[-1][0]._scene.objects
            assert tables.keys() == set(scene.objects)
            assert all(compared(holders_in(o), tables[o]) is tables[o] for o in scene.objects)
        elif saved and rng.random() < 0.1:
            snapshot, then = rng.choice(saved)
            scene.restore(snapshot)
            assert look() == then
        live = [o for o in scene.objects if o.active_in_hierarchy]
        assert scene.find_all_with_tag("x") == [o for o in live if o.tag == "x"]
        for path in ("a", "b", "a/b", "/a", "GameObject/a", "a/"):
            whole = [o for o in scene.objects if path in (o.path, f"/{o.path}")]
            ends = [
                o for o in scene.objects if o.path.endswith(f"/{path}") and path.endswith(o.name)
            ]
            if whole or ends:
                assert scene.find(path) is (whole or ends)[0]


def test_a_chain_of_ten_thousand_works_in_every_way():
    scene = Scene()
    chain = [scene.create("Link", position=(1, 0, 0))]
    for _ in range(9_999):
        chain.append(scene.create("Link", position=(1, 0, 0), parent=chain[-1]))
    for link in chain:
        link.transform.translate((0, 1, 0))
    assert chain[-1].transform.position == (10_000, 10_000, 0)
    chain[-1].add_collider(Sphere(1)), chain[0].add_rigidbody()
    twin = scene.instantiate(chain[0], (0, 0, 5))
    assert twin.rigidbody.colliders[0].bounds.center == (9_999, 9_999, 5)
    twin.active = False
    scene.destroy(chain[0]), scene.destroy(twin)
    assert scene.objects == () and chain[-1].path.count("/") == 9_999


def test_a_body_below_keeps_its_place_through_a_scale_of_zero():
    scene = Scene()
    top = scene.create()
    below = scene.create(parent=top, position=(1, 2, 3))
    below.add_rigidbody()
    top.transform.local_scale = (0, 0, 0)
    top.transform.local_scale = (1, 1, 1)
    assert below.rigidbody.position == (1, 2, 3)
