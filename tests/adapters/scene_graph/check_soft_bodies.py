"""Nodes and debug lines for ropes, cloth and soft solids."""

import numpy as np
import pytest
from frameworks_3d import IS_URSINA, at, height, vertices
from panda3d.core import DirectionalLight, NodePath
from PIL import Image

import tumble


def soft_node(game, body, **options):
    make = game.adapter.entity_from_soft_body if IS_URSINA else game.adapter.node_from_soft_body
    game._made.append(make(body, **options))
    return game._made[-1]


def banner(game, **settings):
    grid = tumble.cloth_grid(at(-2, 0, 2), at(4, 0, 0), at(0, 0, -4), 5, 5)
    return game.world.add_cloth(*grid, **settings)


def area(picture):
    return (picture.max(axis=2) > 100).sum()


def test_the_node_keeps_the_bodys_shape_until_that_is_gone(game):
    cloth = banner(game)
    node = soft_node(game, cloth)
    top = node if IS_URSINA else game.root
    game.run(0.5)
    shown = vertices(top, game.root)
    assert shown.mean(axis=0) == pytest.approx(cloth.render_positions.mean(axis=0), abs=1e-5)
    assert height(shown.mean(axis=0)) < -1
    saved = game.world.snapshot()
    game.world.remove(cloth)
    game.frame(0)
    assert len(vertices(top, game.root)) == 0
    game.world.restore(saved)
    game.frame(0)
    assert len(vertices(top, game.root)) == len(shown)
    game.destroy(node)
    game.frame()
    assert len(game.world.soft_bodies) == 1


def test_both_sides_of_cloth_are_lit_and_its_tears_show(game, request):
    cloth = banner(game)
    soft_node(game, cloth)
    lamp = NodePath.attach_new_node(game.camera, DirectionalLight("lamp"))
    game.root.set_light(lamp)
    request.addfinalizer(lambda: (game.root.clear_light(), lamp.remove_node()))
    front = area(game.screenshot())
    game.look_from(at(0, 12, 0))
    assert front > 5000 and area(game.screenshot()) == pytest.approx(front, rel=0.02)
    cloth.tear(range(8))
    assert area(game.screenshot()) == pytest.approx(front * 3 / 4, rel=0.02)


def test_a_solid_shows_its_outside(game):
    solid = game.world.add_soft_body(tumble.Box((3, 3, 3)), resolution=2)
    node = soft_node(game, solid)
    soft = area(game.screenshot())
    game.destroy(node)
    game.node(scale=3)
    assert soft == pytest.approx(area(game.screenshot()), rel=0.02)
    game.destroy(game._made[-1])
    soft_node(game, solid)
    game.look_from(at(0, -0.2, 0))
    assert area(game.screenshot()) == 0  # From inside, every face is a back face.


@pytest.mark.parametrize("is_flipped", [False, True])
def test_a_texture_is_upright_unless_uvs_say_otherwise(game, is_flipped, tmp_path):
    cloth, image = banner(game), Image.new("RGB", (64, 64))
    image.paste("white", (0, 0, 32, 32))
    uvs = np.indices((5, 5)).reshape(2, -1)[::-1].T / 4 if is_flipped else None
    if IS_URSINA:
        import ursina

        soft_node(game, cloth, uvs=uvs, texture=ursina.Texture(image.convert("RGBA")))
    else:
        image.save(tmp_path / "flag.png")
        texture = game.app.loader.load_texture(tmp_path / "flag.png")
        soft_node(game, cloth, uvs=uvs).set_texture(texture)
    rows, columns = np.nonzero(game.screenshot().max(axis=2) > 100)
    assert columns.mean() < 180 and (rows.mean() > 170 if is_flipped else rows.mean() < 130)


def test_debug_lines_show_a_rope(game):
    game.world.add_rope([at(-2, 0, 0), at(0, 0, 0), at(2, 0, 0)])
    rows, columns = np.nonzero(game.screenshot_with_lines().max(axis=2) > 100)
    assert np.ptp(rows) < 4 and np.ptp(columns) > 100


def test_wrong_arguments_are_refused(game):
    with pytest.raises(TypeError, match="body"):
        soft_node(game, game.world.add_rigidbody(tumble.Sphere(1)))
    with pytest.raises(ValueError, match="uvs"):
        soft_node(game, banner(game), uvs=np.zeros((3, 2)))
