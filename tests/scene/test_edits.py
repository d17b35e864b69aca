"""Any sequence of edits leaves the physics in agreement with the hierarchy."""

import random

import pytest

from tumble import Circle, Quaternion, Scene, Sphere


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
