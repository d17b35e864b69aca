"""One node that shows a copy of a model on each body of a group."""

import numpy as np
import pytest
from frameworks_3d import IS_URSINA, at
from panda3d.core import DirectionalLight, NodePath

import tumble

SIZE, OFFSET = (1, 2, 0.5), (0.2, -0.1, 0.3)


def group_node(game, bodies, model="cube", scale=SIZE):
    if IS_URSINA:
        looks = {"model": model, "scale": scale, "position": OFFSET, "texture": "brick"}
        node = game.adapter.entity_from_group(bodies, color=(1, 0.5, 0, 1), **looks)
    else:
        template = single_node(game, model, scale)
        template.set_pos(OFFSET)
        node = game.adapter.node_from_group(bodies, template)
        template.remove_node()
    game._made.append(node)
    return node


def single_node(game, model="cube", scale=SIZE):
    node = game.node(model, scale=scale)
    if IS_URSINA:
        node.color, node.texture = (1, 0.5, 0, 1), "brick"
    elif model:
        node.set_color_scale(1, 0.5, 0, 1)
        node.get_child(0).clear_texture()  # Its own texture shows again.
    return node


@pytest.fixture
def bodies(game):
    places = [at(x, 0, z) for x in (-3, 0, 3) for z in (-2, 2)]
    spins = np.random.default_rng(0).normal(0, 3, (6, 3))
    return game.world.add_rigidbodies(
        tumble.Box(SIZE), places, angular_velocity=spins, use_gravity=False
    )


def assert_alike(picture, expected):
    """But for a few pixels on edges, as the vertices are rounded in another way."""
    is_off = (abs(picture.astype(int) - expected) > 2).any(axis=2)
    assert expected.any(axis=2).sum() > 5000 and is_off.sum() < 50


@pytest.mark.parametrize("model", ["cube", "sphere"])
def test_the_copies_look_as_a_node_for_each_body_does(game, bodies, model, request):
    sun = game.root.attach_new_node(DirectionalLight("sun"))
    sun.set_hpr(20, -30, 0)
    game.root.set_light(sun)
    request.addfinalizer(game.root.clear_light)
    node = group_node(game, bodies, model)
    game.run(0.3, rate=70)
    picture = game.screenshot()
    game.destroy(node)
    for body in bodies:
        game.adapter.follow(single_node(game, model), body, offset=OFFSET)
    assert_alike(picture, game.screenshot())


def test_a_removed_body_has_no_copy_until_a_restore(game, bodies):
    group_node(game, bodies)
    whole, saved = game.screenshot(), game.world.snapshot().to_bytes()
    game.world.remove(bodies[:2])  # The two on the left.
    picture = game.screenshot()
    assert not picture[:, :130].any() and (picture[:, 150:] == whole[:, 150:]).all()
    game.world.remove(bodies)
    assert not game.screenshot().any()
    game.world.restore(saved)
    assert (game.screenshot() == whole).all()


def test_a_ray_names_the_node_and_the_body(game, bodies):
    node = group_node(game, bodies)
    hit = game.adapter.raycast(at(3, -9, 2), at(0, 1, 0))
    assert hit[0] is node and hit.rigidbody is bodies[5]
    game.destroy(node)
    game.frame()
    assert game.node_of(bodies[5]) is None and not bodies[5].is_removed


def test_an_empty_group_shows_nothing(game):
    group_node(game, [])
    assert not game.screenshot().any()


def test_bad_groups_are_named(game, bodies):
    count = NodePath.get_num_children(game.root)
    crowd = game.world.add_rigidbodies(None, np.zeros((5000, 3)))
    for error, text, arguments in [
        (TypeError, "bodies must be", [bodies[0]]),
        (ValueError, "another world", [[tumble.World().add_rigidbody()]]),
        (ValueError, "no triangles", [bodies, None]),
        (ValueError, "the limit is 2,000,000", [crowd, "sphere"]),
    ]:
        with pytest.raises(error, match=text):
            group_node(game, *arguments)
    assert not IS_URSINA or NodePath.get_num_children(game.root) == count
