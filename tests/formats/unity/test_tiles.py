"""Tiles' shapes. Unless a test says otherwise, a sprite is 16 pixels square, and so is a cell."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from unity_maker import flow, ref, run, v, warned

import tumble

SPRITE, CELL = 1, 2
LOWER_HALF = [[v(-8, -8), v(-8, 0), v(8, 0), v(8, -8)]]
RAMP = [[v(-8, -8), v(8, 8), v(8, -8)]]  # It rises to the right.


def png(solid):
    """`solid` starts with the bottom row."""
    pixels = np.repeat(np.uint8(solid)[::-1, :, None] * 255, 4, axis=2)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def picture(project, name="Tile.png", data=None, shape=(), sprites=(), **settings):
    sheet = {"physicsShape": list(shape), "sprites": list(sprites)}
    settings = {"spriteMode": 2 if sprites else 1, "spritePixelsToUnits": 16, **settings}
    meta = f"TextureImporter: {flow({**settings, 'spriteSheet': sheet})}\n"
    return project.asset(name, data or png(np.ones((16, 16))), meta)


def sprite(project, **settings):
    return ref(21300000, picture(project, **settings))


def tile(x, y, kind=SPRITE, z=0, **fields):
    return {"first": v(x, y, z), "second": {"m_AllTileFlags": kind << 30 | 1, **fields}}


def load(project, tiles, sprites=(), grid=None, collider=None, **fields):
    parent = project.thing("Grid", Grid={"m_CellSize": v(1, 1, 0)} | (grid or {}))
    fields |= {"m_Tiles": tiles, "m_TileSpriteArray": [{"m_Data": s} for s in sprites]}
    project.thing("Map", parent=parent, Tilemap=fields, TilemapCollider2D=collider or {})
    return project.load()


def tops(scene, *xs):
    hits = (scene.world2d.raycast((x, 50), (0, -1)) for x in xs)
    return [hit and round(hit.point.y, 3) for hit in hits]


def corners(scene):
    (collider,) = scene.world2d.colliders
    if isinstance(collider.shape, tumble.Tilemap):
        low, high = collider.bounds.min, collider.bounds.max
        return {(round(x, 5), round(y, 5)) for x in (low.x, high.x) for y in (low.y, high.y)}
    return {tuple(point) for point in collider.shape.points.round(5).tolist()}


def test_a_ball_rests_on_a_half_tile(project):
    project.thing("Ball", (0.5, 2, 0), Rigidbody2D={}, CircleCollider2D={"m_Radius": 0.25})
    scene = run(load(project, [tile(0, 0)], [sprite(project, shape=LOWER_HALF)]), 2)
    assert scene.find("Ball").transform.position[:2] == pytest.approx((0.5, 0.75), abs=0.01)
    assert not scene.warnings


def test_ramps_flips_and_whole_cells_merge_into_one_outline(project):
    tiles = [tile(0, 0), tile(1, 0, CELL), tile(2, 0, CELL), tile(3, 0, m_TileMatrixIndex=1)]
    tiles += [tile(9, 9, 0), tile(8, 8, m_TileSpriteIndex=2**32 - 1)]  # These have no collider.
    matrices = [{"m_Data": {"e00": 1}}, {"m_Data": {"e00": -1}}]
    ramp = sprite(project, shape=RAMP, spritePixelsToUnits=16 / 0.7)
    grid = {"m_CellSize": v(0.7, 0.7, 0)}
    scene = load(project, tiles, [ramp], grid, m_TileMatrixArray=matrices)
    assert corners(scene) == {(0, 0), (0.7, 0.7), (2.1, 0.7), (2.8, 0)}


def test_a_tiles_matrix_turns_and_moves_it_about_its_anchor(project):
    quarter_turn = {"e00": 0, "e01": -1, "e10": 1, "e11": 0, "e03": 5}
    sprites = [sprite(project, shape=LOWER_HALF)]
    scene = load(project, [tile(0, 0)], sprites, m_TileMatrixArray=[{"m_Data": quarter_turn}])
    assert corners(scene) == {(5.5, 0), (6, 0), (6, 1), (5.5, 1)}


@pytest.mark.parametrize(
    ("settings", "left", "bottom", "side"),
    [
        ({"alignment": 6}, 0.5, 0.5, 1),
        ({"alignment": 2, "spritePivot": v(0, 0)}, 0, -0.5, 1),
        ({"alignment": 9, "spritePivot": v(0.25, 0.5)}, 0.25, 0, 1),
        ({"spritePixelsToUnits": 8}, -0.5, -0.5, 2),
    ],
)
def test_pivots_and_pixels_per_unit(project, settings, left, bottom, side):
    scene = load(project, [tile(0, 0)], [sprite(project, shape=RAMP, **settings)])
    assert corners(scene) == {(left, bottom), (left + side, bottom), (left + side, bottom + side)}


@pytest.mark.parametrize(
    ("own", "table", "file_id"),
    [
        ({"internalID": -7}, {}, -7),
        ({}, {"fileIDToRecycleName": {21300008: "b"}}, 21300008),
        ({"internalID": 0}, {"internalIDToNameTable": [{"first": {213: 5}, "second": "b"}]}, 5),
    ],
)
def test_a_sheets_sprite_is_traced_two_pixels_outside_its_own_part(project, own, table, file_id):
    solid = np.ones((32, 48))
    solid[22:, 16:32] = 0
    rect = {"x": 16, "y": 16, "width": 16, "height": 16}
    sprites = [{"name": "a", "rect": rect | {"x": 0}}, {"name": "b", "rect": rect, **own}]
    guid = picture(project, data=png(solid), sprites=sprites, **table)
    scene = load(project, [tile(0, 0), tile(1, 0)], [ref(file_id, guid)])
    assert (corners(scene), scene.warnings) == ({(0, 0), (2, 0), (2, 0.5), (0, 0.5)}, [])


def test_a_staircase_of_pixels_becomes_a_slope(project):
    data = png(np.tri(64).T)
    scene = load(project, [tile(0, 0)], [sprite(project, data=data, spritePixelsToUnits=64)])
    normals = [scene.world2d.raycast((x, 9), (0, -1)).normal for x in np.linspace(0.1, 0.9, 20)]
    assert np.array(normals) == pytest.approx(np.tile((-(0.5**0.5), 0.5**0.5), (20, 1)), abs=0.02)


@pytest.mark.parametrize("kinds", [(0, CELL, CELL), (0, SPRITE, CELL, CELL)])
def test_a_random_map_is_solid_exactly_where_its_tiles_are(project, kinds):
    grid = np.random.default_rng(2).choice(kinds, (20, 20))
    tiles = [tile(x - 5, y, kind.item()) for (x, y), kind in np.ndenumerate(grid)]
    scene = load(project, tiles, [sprite(project, shape=RAMP)])
    for (x, y), kind in np.ndenumerate(grid):
        points = (x - 4.8, y + 0.7), (x - 4.2, y + 0.3)
        found = [bool(scene.world2d.overlap(tumble.Circle(0.01), point)) for point in points]
        assert found == [kind == CELL, kind != 0]
    assert not scene.warnings


def test_a_box_slides_over_the_cut_through_a_room(project):
    tiles = [tile(x, y, CELL) for x in range(12) for y in range(3) if (x, y) != (5, 1)]
    ice = project.single("Ice.physicsMaterial2D", "PhysicsMaterial2D", friction=0)
    project.thing("Box", (1, 3.5, 0), Rigidbody2D={}, BoxCollider2D={"m_Material": ice})
    scene = load(project, [*tiles, tile(-1, 0)], [sprite(project, shape=RAMP)])
    box = scene.find("Box").rigidbody
    box.velocity = (5, 0)
    run(scene, 2)
    assert box.position == pytest.approx((11, 3.5), abs=0.01)


WIDE = {"m_CellSize": v(4, 2, 1)}


@pytest.mark.parametrize(
    ("grid", "anchor", "middle", "outline"),
    [
        ({"m_CellGap": v(1, 3, 0)}, 0.5, (12, 6), [(2, 1), (2, -1)]),
        ({"m_CellSwizzle": 2}, 0.5, (3, 10), [(1, 2), (1, -2)]),
        ({"m_CellLayout": 1}, 0, (10, 1.5), [(0, 1), (2, 0.5), (2, -0.5)]),
        ({"m_CellLayout": 1, "m_CellSwizzle": 2}, 0, (1.5, 10), [(1, 0), (0.5, 2), (-0.5, 2)]),
        ({"m_CellLayout": 2}, 0.5, (2, 4), [(2, 0), (0, 1)]),
        ({"m_CellLayout": 3}, 0.5, (2, 7), [(2, 0), (0, 1)]),
    ],
)
def test_the_cell_2_1_3_in_each_layout(project, grid, anchor, middle, outline):
    tiles = [tile(2, 1, CELL, z=3)]
    scene = load(project, tiles, grid=WIDE | grid, m_TileAnchor=v(anchor, anchor, 0))
    x, y = middle
    assert corners(scene) == {(x + s * dx, y + s * dy) for dx, dy in outline for s in (1, -1)}


def test_hexagons_merge(project):
    tiles = [tile(0, 0, CELL), tile(1, 0, CELL), tile(0, 1, CELL), tile(0, -1, CELL)]
    scene = load(project, tiles, grid={"m_CellLayout": 1}, m_TileAnchor=v(0, 0, 0))
    assert [len(collider.shape.points) for collider in scene.world2d.colliders] == [14]


@pytest.mark.parametrize(("in_composite", "top"), [(0, 1.5), (1, 1.6)])
def test_offset_and_extrusion(project, in_composite, top):
    collider = {"m_Offset": v(0, 0.5), "m_ExtrusionFactor": 0.1, "m_UsedByComposite": in_composite}
    scene = load(project, [tile(0, 0, CELL)], collider=collider)
    assert (tops(scene, 0.5), scene.warnings) == ([top], [])


def test_whole_cells_under_a_shear(project):
    """The grid doubles X, and the map in it is turned by 45°, with its far corner on Y."""
    grid = project.thing("Grid", scale=(2, 1, 1), Grid={})
    turn = 0, 0, np.sin(np.pi / 8), np.cos(np.pi / 8)
    tilemap = {"m_Tiles": [tile(0, 0, CELL)]}
    project.thing("Map", turn=turn, parent=grid, Tilemap=tilemap, TilemapCollider2D={})
    assert tops(project.load(), 0, 1) == pytest.approx([2**0.5, 2**0.5 - 0.5], abs=0.001)


def test_an_old_map_saves_each_cells_type_in_a_field(project):
    tiles = [{"first": v(x, 0, 0), "second": {"m_ColliderType": x}} for x in range(3)]
    scene = load(project, tiles, [sprite(project, shape=LOWER_HALF)])
    assert tops(scene, 0.5, 1.5, 2.5) == [None, 0.5, 1]


def vast_png():
    header = b"IHDR" + struct.pack(">II5B", 9000, 9000, 8, 6, 0, 0, 0)
    small = png(np.ones((1, 1)))
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"version https://git-lfs", "git lfs pull"),
        (png(np.eye(16))[:50], "damaged"),
        (vast_png(), "pixels"),
    ],
    ids=range(3),
)
def test_a_picture_that_cannot_be_traced_gives_whole_cells(project, data, advice):
    scene = load(project, [tile(0, 0)], [sprite(project, data=data)])
    assert (tops(scene, 0.5), warned(scene, "whole cells", "Tile.png", advice)) == ([1], 1)


def test_without_the_extra_tiles_are_whole_cells(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "shapely", None)
    scene = load(project, [tile(0, 0)], [sprite(project, shape=LOWER_HALF)])
    assert (tops(scene, 0.5), warned(scene, "whole cells", ".[unity]")) == ([1], 1)


# A package's sprite, and the id by which Unity refers to it.
SPRITE_ID, ITS_FILE_ID = "9f1f5715c1a7b594e936ca36eae55759", 1488604845247895568


def packaged(project, name, data, lists, x=4, y=4, shape=(), mode=2, **fields):
    """`lists` names where the sprite is."""
    rect = {"x": x, "y": y, "width": 16, "height": 16}
    outlines = [{"outline": path} for path in shape]
    own = {"spriteID": SPRITE_ID, "rect": rect, "spritePhysicsOutline": outlines}
    settings = {"spriteMode": mode, "spritePixelsToUnits": 16}
    fields |= {"textureImporterSettings": settings, f"{lists}ImportData": [own]}
    return ref(ITS_FILE_ID, project.asset(name, data, f"ScriptedImporter: {flow(fields)}\n"))


def psd(size=(64, 64), is_grouped=False):
    """The layer Step is 16 pixels square, and its right half is 6 high. Hidden covers all."""
    solid = np.ones((16, 16))
    solid[6:, 8:] = 0
    document = PSDImage.new("RGBA", size)
    padded = Image.open(io.BytesIO(png(np.pad(solid, 3))))
    step = document.create_pixel_layer(padded, "Step", top=size[1] - 19, left=-3)
    document.create_pixel_layer(Image.new("RGBA", size, "red"), "Hidden").visible = False
    if is_grouped:
        document.create_group([step], "Group")
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("lists", "layers", "name", "fields"),
    [
        ("layeredSprite", "psdLayers", "Step", {}),
        ("layeredSprite", "psdLayers", "Group", {}),
        ("rigSprite", "rigPSDLayers", "Step", {"characterMode": 1}),
        ("mosaicSprite", "mosaicPSDLayers", "Step", {}),
    ],
)
def test_a_psd_layer_is_traced_where_the_mosaic_has_it(project, lists, layers, name, fields):
    entries = [{"name": name, "mosaicPosition": v(40, 7)}, {"name": "Hidden"}]
    fields = fields | {"mosaicLayers": 1, layers: entries}
    step = packaged(project, "a.psb", psd(is_grouped=name == "Group"), lists, 40, 7, **fields)
    scene = load(project, [tile(0, 0)], [step])
    assert tops(scene, 0.2, 0.9) == pytest.approx([1, 0.5], abs=0.07) and not scene.warnings


@pytest.mark.parametrize(("hidden", "right"), [(0, 0.5), (1, 1)])
@pytest.mark.parametrize(("lists", "mode", "size"), [("multiSprite", 2, 64), ("sprite", 1, 16)])
def test_a_flattened_psd_is_traced(project, lists, mode, size, hidden, right):
    data = psd((size, size))
    step = packaged(project, "a.psb", data, lists, 0, 0, mode=mode, importHiddenLayers=hidden)
    scene = load(project, [tile(0, 0)], [step])
    assert tops(scene, 0.2, 0.9) == pytest.approx([1, right], abs=0.07) and not scene.warnings


@pytest.mark.parametrize(
    ("name", "lists", "fields"),
    [
        ("a.psb", "layeredSprite", {"mosaicLayers": 1}),
        ("a.aseprite", "spriteSheet", {"asepriteImporterSettings": {"fileImportMode": 0}}),
        ("a.ase", "animatedSprite", {"asepriteImporterSettings": {"fileImportMode": 1}}),
        ("a.ase", "tileSet", {"asepriteImporterSettings": {"fileImportMode": 2}}),
    ],
)
@pytest.mark.parametrize("shape", [RAMP, []])
def test_a_packages_custom_physics_shape_needs_no_pixels(project, name, lists, fields, shape):
    ramp = packaged(project, name, "No picture", lists, shape=shape, **fields)
    scene = load(project, [tile(0, 0)], [ramp])
    assert corners(scene) == {(0, 0), (1, 1), (1, 0)} | (set() if shape else {(0, 1)})
    advice = "damaged" if name == "a.psb" else "Custom Physics Shape"
    assert len(scene.warnings) == warned(scene, name, "whole cells", advice) == (not shape)
