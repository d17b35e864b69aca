"""The first-person controllers, worked with the screen's own keyboard and mouse."""

import pytest
from frameworks_3d import IS_URSINA, at, height
from panda3d.core import NodePath
from pytest import approx

from tumble import Vector3


@pytest.fixture
def player(either):
    either.floor()
    either.do("mousemove 50 60")  # Its distance from the middle must not turn the view.
    player = either.module.FirstPersonController(
        either.adapter, position=at(0, 0, 0.01), speed=4, height=1.8
    )
    either.feet = player if IS_URSINA else player.node
    either.run(0.2)
    yield player
    remove(either, player)


def remove(game, player):
    if not NodePath.is_empty(game.feet):
        game.destroy(player) if IS_URSINA else player.destroy()


def view(game):
    return Vector3(*game.root.get_relative_vector(game.app.cam, tuple(at(0, 1, 0))))


def walk(game, keys, seconds):
    start = game.position(game.feet)
    game.do(" ".join(f"keydown {key}" for key in keys))
    game.run(seconds)
    game.do(" ".join(f"keyup {key}" for key in keys))
    game.run(0.1)
    return game.position(game.feet) - start


def test_the_keys_walk_where_the_camera_looks(either, player):
    assert tuple(either.position(either.app.cam)) == approx(at(0, 0, 1.65), abs=0.01)
    assert tuple(walk(either, "w", 0.5)) == approx(at(0, 2, 0), abs=0.01)
    assert tuple(walk(either, "a", 0.5)) == approx(at(-2, 0, 0), abs=0.01)
    assert tuple(walk(either, "sd", 0.5)) == approx(at(2**0.5, -(2**0.5), 0), abs=0.01)

    either.do("mousemove_relative -- 100 -50")
    way = view(either)
    assert way.x > 0.1 and height(way) > 0.05  # To the right, and up.
    level = (way - at(0, 0, height(way))).normalized
    assert tuple(walk(either, "w", 0.5)) == approx(level * 2, abs=0.01)
    assert tuple(view(either)) == approx(way, abs=1e-5)  # A still mouse turns nothing.


def test_it_jumps_as_high_as_told_and_only_from_the_ground(either, player):
    player.jump_height, heights = 1.5, []
    for _ in range(2):
        either.do("key space")
        for _ in range(25):
            either.frame()
            heights.append(height(either.position(either.feet)))
    assert max(heights) == approx(1.5, abs=0.02)


def test_it_climbs_a_step_stops_at_a_wall_and_pushes_a_crate(either, player):
    either.collider(either.node(position=at(0, 3, 0), scale=at(4, 4, 0.4)))
    either.collider(either.node(position=at(0, 4.5, 2), scale=at(4, 1, 4)))
    crate = either.body(either.node(position=at(-1.5, 3.5, 0.7)), mass=5)
    assert tuple(walk(either, "w", 1.5)) == approx(at(0, 3.7, 0.2), abs=0.01)
    walk(either, "a", 0.6)
    assert crate.position.x < -2


def test_moving_it_teleports_and_a_crouch_lowers_the_eyes(either, player):
    NodePath.set_pos(either.feet, *at(5, 6, 3))
    either.run(1.2)
    assert tuple(player.character.position) == approx(at(5, 6, 0.9), abs=0.01)
    player.character.crouch(1)
    either.run(0.1)
    assert tuple(either.position(either.feet)) == approx(at(5, 6, 0), abs=0.01)
    assert height(either.position(either.app.cam)) == approx(0.85, abs=0.01)


def test_rays_name_it_and_its_own_look_does_not_hit_it(either, player):
    assert either.adapter.raycast(at(0, -5, 1), at(0, 1, 0))[0] is either.feet
    wall = either.node(position=at(0, 5, 1.5))
    either.collider(wall)
    assert either.adapter.pick((0, 0))[0] is wall


def test_its_own_capsule_is_not_drawn_across_the_view(either, player):
    plain = either.screenshot()
    assert (either.screenshot_with_lines() == plain)[:100].all()
    NodePath.set_pos(either.camera, *at(0, -3, 0))
    plain = either.screenshot()
    assert (either.screenshot_with_lines() != plain)[160:, 150:250].sum() > 500


def test_destroying_it_frees_the_mouse_and_leaves_the_camera(either, player):
    walk(either, "d", 0.5)
    eyes = either.position(either.app.cam)
    assert either.app.win.get_properties().cursor_hidden
    remove(either, player)
    either.run(0.1)
    assert player.character.is_removed and not either.app.win.get_properties().cursor_hidden
    assert tuple(either.position(either.app.cam)) == approx(eyes, abs=1e-5)
    assert either.root.is_ancestor_of(either.app.cam)


def test_bad_settings_leave_no_player_behind(either):
    make, count = either.module.FirstPersonController, NodePath.get_num_children(either.root)
    with pytest.raises(TypeError, match="adapter must be"):
        make(either.world)
    with pytest.raises(ValueError, match="speed"):
        make(either.adapter, speed=-1)
    with pytest.raises(ValueError, match="radius"):
        make(either.adapter, radius=-1)
    assert either.world.rigidbodies == () and NodePath.get_num_children(either.root) == count
