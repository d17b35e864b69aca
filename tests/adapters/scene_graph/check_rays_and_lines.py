"""Rays and debug lines agree with the pixels that the framework draws."""

import numpy as np
import pytest
from frameworks_3d import HEIGHT, IS_URSINA, WIDTH, at
from panda3d.core import NodePath, OrthographicLens
from pytest import approx

import tumble


def point_of(column, row):
    """A pixel's middle, as the framework gives the mouse's position."""
    x, y = (column + 0.5) / WIDTH - 0.5, 0.5 - (row + 0.5) / HEIGHT
    return (x * WIDTH / HEIGHT, y) if IS_URSINA else (2 * x, 2 * y)


def grown(mask, pixels):
    shifts = range(-pixels, pixels + 1)
    return np.any([np.roll(mask, (y, x), (0, 1)) for y in shifts for x in shifts], axis=0)


def paint(node, color):
    NodePath.set_color(node, (*color, 1), 1)


@pytest.fixture
def still_life(game):
    """A red and a green thing, placed so that no mirror or turn maps them on to themselves."""
    red = game.node("cube", at(-2, 0, 1), (20, 30, 40), (1, 2, 3))
    green = game.node("sphere", at(2, 1, -1), (50, 10, 30), (3, 1, 2))
    paint(red, (1, 0, 0))
    paint(green, (0, 1, 0))
    game.look_from(at(4, -14, 3))
    return red, green


@pytest.mark.parametrize("lens", ["perspective", "orthographic"])
def test_a_pick_names_what_is_drawn_at_its_pixel(game, still_life, lens, request):
    red, green = still_life
    body = game.body(red, use_gravity=False, angular_velocity=(1, 2, 3))
    body.interpolation = tumble.Interpolation.NONE  # Rays meet the pose of the last step.
    game.collider(green, "mesh")
    game.run(0.3)
    if lens == "orthographic":
        camera, flat = game.app.cam.node(), OrthographicLens()
        usual = camera.get_lens()
        request.addfinalizer(lambda: camera.set_lens(usual))
        flat.set_film_size(12, 9)
        camera.set_lens(flat)
    picture = game.screenshot()
    masks = picture[..., 0] > 128, picture[..., 1] > 128
    is_edge = np.any([grown(mask, 1) & grown(~mask, 1) for mask in masks], axis=0)
    assert min(mask.sum() for mask in masks) > 2000
    for row, column in np.argwhere(~is_edge)[::97]:
        hit = game.adapter.pick(point_of(column, row))
        expected = red if masks[0][row, column] else green if masks[1][row, column] else None
        assert (hit and hit[0]) is expected, (column, row)
        assert not hit or hit.normal.dot(game.adapter.mouse_ray(point_of(column, row))[1]) < 0


def test_the_real_mouse_picks(game, still_life):
    for node in still_life:
        game.collider(node)
    picture = game.screenshot()
    for channel, node in enumerate(still_life):
        row, column = np.argwhere(picture[..., channel] > 128).mean(axis=0).astype(int)
        game.do(f"mousemove {column} {row}")
        assert game.adapter.pick()[0] is node
    game.do("mousemove 5 5")
    assert game.adapter.pick() is None


def test_a_ray_gives_the_frameworks_vectors_and_can_ignore_nodes(either):
    near, far = either.node(position=at(0, 2, 0)), either.node(position=at(0, 5, 0))
    body, collider = either.body(near), either.collider(far)
    loose = either.world.add_collider(tumble.Sphere(1), position=at(0, 9, 0))
    ray = (0, 0, 0), at(0, 1, 0)
    hit = either.adapter.raycast(*ray)
    assert hit[0] is near and hit.rigidbody is body and hit.distance == approx(1.5)
    NodePath.set_pos(either.node(None), hit.point + hit.normal * 2)
    assert tuple(hit.point + hit.normal * 2) == approx(at(0, -0.5, 0))
    hit = either.adapter.raycast(*ray, ignore=near)
    assert hit[0] is far and hit.collider is collider and hit.rigidbody is None
    hit = either.adapter.raycast(*ray, ignore=[body, far])
    assert hit[0] is None and hit.collider is loose
    assert either.adapter.raycast(*ray, 1) is None


def test_debug_lines_outline_what_is_drawn_and_last_one_frame(game, still_life):
    red, green = still_life
    game.body(red, use_gravity=False, angular_velocity=(1, 2, 3))
    game.destroy(green)
    game.screenshot_with_lines()
    game.run(0.3)
    model = game.screenshot().any(axis=2)
    NodePath.hide(red)
    lines = game.screenshot_with_lines().any(axis=2)
    assert not (lines & ~grown(model, 2)).any()
    assert not (model & grown(~model, 1) & ~grown(lines, 2)).any()
    assert not game.screenshot().any()
    game.destroy(red)
    assert not game.screenshot_with_lines().any()


def test_debug_lines_show_joints_contacts_wheels_and_a_scenes_lines(game):
    scene = game.use_scene()
    game.look_from(at(0, -14, 4))

    def count(**options):
        return game.screenshot_with_lines(**options).any(axis=2).sum()

    game.collider(game.node(None), tumble.Plane())
    box = game.body(game.node(None, at(-3, 0, 0.5)), tumble.Box((1, 1, 1)))
    game.run(0.1)
    bare = count()
    assert count(contacts=True) > bare > 0
    game.world.add_joint(tumble.DistanceJoint(box, None, anchor_b=at(-3, 0, 3)))
    assert count() > bare
    car = tumble.Vehicle.car(game.world, at(2, 0, 0))
    with_wheels = count()
    car.body.colliders[0].enabled = False
    assert with_wheels > count() > bare + 100

    scene.draw.line(at(-2, 0, 2), at(2, 0, 2), "#ff00ff", 1)
    assert (game.screenshot_with_lines() == (255, 0, 255)).all(axis=2).sum() > 100


def test_debug_lines_can_show_through_models(game):
    node = game.node(scale=4)
    paint(node, (0, 0, 0))
    game.collider(node, tumble.Sphere(1))
    assert not game.screenshot_with_lines().any() and game.screenshot_with_lines(through=True).any()


def test_a_point_in_pixels_is_refused(game):
    for point in (320, 200), (0, 200), (-320, 0):
        with pytest.raises(ValueError, match="not in pixels"):
            game.adapter.pick(point)
    assert game.adapter.pick((1.1, 0.6)) is None  # A drag may leave the window.
