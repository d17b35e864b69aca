"""Soft bodies as meshes, and in frames, pictures, recordings and the adapters for 2D."""

import math

import msgspec
import numpy as np
import pytest
from dimensions import DIMENSIONS, run
from frameworks_2d import Arcade, Pygame, box_of, lit, needs_egl
from pytest import approx

import tumble
from tumble.debugger import properties
from tumble.debugger.recording import layout
from tumble.rendering import (
    ColliderState,
    FrameExtractor,
    RenderCamera,
    debug_draw,
    soft_outline,
    soft_surface,
)
from tumble.rendering.lines import to_3d
from tumble.rendering.mouse_joint import MouseJoint
from tumble.window.game import Game
from tumble.window.picking import Picker

SOLID = DIMENSIONS["3D"]
SIZE = 200, 200


def drawn(world):
    return FrameExtractor(world, interpolate=False).extract().soft_bodies[0]


def add_sheet(dim, world, columns=5, **settings):
    """A square of 2 m about the origin, in the x-y plane."""
    grid = tumble.cloth_grid(dim.vec(-1, 1), dim.vec(2, 0), dim.vec(0, -2), columns, columns)
    return world.add_cloth(*grid, **settings)


def add_line(dim, world, **settings):
    return world.add_rope(np.linspace(dim.vec(-1, 0), dim.vec(1, 0), 5), **settings)


def areas(mesh):
    a, b, c = mesh.vertices[mesh.triangles.T]
    return np.cross(b - a, c - a) / 2


def measure(dim, mesh):
    """The volume that it encloses, or its area, which are negative if it faces the wrong way."""
    if dim.n == 2:
        return areas(mesh)[:, 2].sum()
    return (areas(mesh) * mesh.vertices[mesh.triangles[:, 0]]).sum() / 3


def length(segments):
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1).sum()


def red_pixels(dim, subject, side=1, **options):
    """Of a view that is 4 m across at the origin, from +Z or from behind."""
    camera = RenderCamera.planar((0, 0), 4, SIZE)
    if dim.n == 3:
        camera = RenderCamera.looking_at((0, 0, 0), (0, 0, 50 * side), SIZE)
        camera = camera.zoomed(camera.span / 4)
    picture = tumble.render(subject, SIZE, camera=camera, background="black", **options).astype(int)
    return picture[..., 0] > picture[..., 1] + 30


def test_a_rope_is_a_tube_of_its_thickness_and_each_piece_is_closed(dim):
    world, r = dim.world(), 0.01
    rope = add_line(dim, world, thickness=2 * r)
    section = 2 * r if dim.n == 2 else 2 * math.sqrt(2) * r * r  # An octagon's area.
    for metres in (2, 1.5):
        mesh = soft_surface(drawn(world))
        assert measure(dim, mesh) == approx(section * metres, rel=0.02)  # The ends add a little.
        assert areas(mesh).sum(axis=0)[: dim.n * (dim.n == 3)] == approx(0, abs=1e-9)
        rope.tear([1])
    assert not ((mesh.vertices[:, 0] > -0.48) & (mesh.vertices[:, 0] < -0.02)).any()
    rope.tear([0, 2, 3])
    assert len(soft_surface(drawn(world)).triangles) == 0
    assert not red_pixels(dim, world, colors={rope: "red"}).any()


def test_a_tube_is_not_twisted_where_its_rope_winds():
    world, turn = SOLID.world(), np.linspace(0, 4 * math.pi, 120)
    world.add_rope(np.stack([np.cos(turn), np.sin(turn), 0.3 * turn], axis=1), thickness=0.02)
    body = drawn(world)
    vertices, normals, _ = soft_surface(body)
    assert vertices - body.positions[body.shape.sources] == approx(0.01 * normals, abs=1e-6)
    rings = normals.reshape(-1, 8, 3)[2:-2]
    assert np.linalg.norm(np.diff(rings, axis=0), axis=2).max() < turn[1]  # The helix's own turn.


def test_a_solid_encloses_its_volume_and_keeps_its_sharp_edges(dim):
    world = dim.world()
    world.add_soft_body(dim.box(1, 2, 3), resolution=6)
    body = drawn(world)
    mesh = soft_surface(body)
    assert measure(dim, mesh) == approx(6 if dim.n == 3 else 2, rel=1e-3)
    assert abs(mesh.normals).max(axis=1) == approx(1, abs=1e-3)
    assert length(soft_outline(body)) == approx(24 if dim.n == 3 else 6, rel=1e-3)


def test_cloth_stays_smooth_as_it_is_rolled_up():
    world = SOLID.world()
    sheet = add_sheet(SOLID, world, 9)
    x, y, _ = sheet.positions.T
    sheet.positions = np.stack([np.sin(2.5 * x), y, np.cos(2.5 * x)], axis=1)
    vertices, normals, _ = soft_surface(drawn(world))
    is_inner = (abs(x) < 1) & (abs(y) < 1)
    assert len(vertices) == 81
    inner = is_inner[drawn(world).shape.sources]
    assert normals[inner] == approx(vertices[inner] * (1, 0, 1), abs=1e-5)


def test_cloth_that_is_wound_both_ways_has_whole_normals(dim):
    world = dim.world()
    vertices, triangles = tumble.cloth_grid(dim.vec(0, 1), dim.vec(1, 0), dim.vec(0, -1), 3, 3)
    triangles[::2] = triangles[::2, ::-1]
    world.add_cloth(vertices, triangles)
    mesh = soft_surface(drawn(world))
    assert (mesh.normals[mesh.triangles[:, 0]] * areas(mesh)).sum() == approx(1)


@pytest.mark.parametrize("side", [1, -1])
def test_a_picture_shows_both_sides_of_cloth_and_its_tears(dim, side):
    world = dim.world()
    sheet = add_sheet(dim, world)
    assert red_pixels(dim, world, side, colors={sheet: "red"}).mean() == approx(4 / 16, rel=0.04)
    sheet.tear(np.flatnonzero((abs(sheet.positions[sheet.elements]) < 0.6).all(axis=(1, 2))))
    shown = red_pixels(dim, world, side, colors={sheet: "red"})
    assert shown.mean() == approx(3 / 16, rel=0.06) and not shown[80:120, 80:120].any()
    assert length(soft_outline(drawn(world))) == approx(8 + 4)


def test_a_picture_shows_a_ropes_thickness_and_loses_no_thread(dim):
    world = dim.world()
    rope = add_line(dim, world, thickness=0.4)
    assert red_pixels(dim, world, colors={rope: "red"})[:, 100].sum() == approx(20, abs=2)
    rope.thickness = 1e-4
    assert red_pixels(dim, world, colors={rope: "red"})[:, 52:148].any(axis=0).all()


def test_frames_share_what_has_not_changed(dim):
    world = dim.world()
    sheet, extractor = add_sheet(dim, world, name="Sheet"), FrameExtractor(world)
    first = extractor.extract().soft_bodies[0]
    assert (first.id, first.name, first.state) == (sheet.id, "Sheet", ColliderState.AWAKE)
    assert extractor.extract().soft_bodies[0] is first
    saved = world.snapshot()
    world.advance(1.25 * world.fixed_delta_time)
    moved = extractor.extract().soft_bodies[0]
    assert moved.shape is first.shape
    fall = first.positions[:, 1] - sheet.positions[:, 1]
    assert fall.min() > 1e-3
    assert (first.positions - moved.positions)[:, 1] == approx(fall / 4, abs=1e-6)
    sheet.tear([0])
    assert len(extractor.extract().soft_bodies[0].shape.indices) == 31
    world.restore(saved)
    assert len(extractor.extract().soft_bodies[0].shape.indices) == 32
    sheet.enabled = False
    assert extractor.extract().soft_bodies == ()


def test_the_view_takes_in_soft_bodies_wherever_they_are(dim):
    scene = tumble.Scene()
    world = scene.world if dim.n == 3 else scene.world2d
    world.add_rope(np.linspace(dim.vec(100, 50), dim.vec(110, 50), 9))
    frame = FrameExtractor(scene).extract()
    pixels = RenderCamera.framing(frame, SIZE).project(frame.soft_bodies[0].positions)[:, :2]
    assert frame.dimensions == dim.n
    assert ((pixels > 0) & (pixels < SIZE)).all() and np.ptp(pixels, axis=0).max() > 100


def test_a_film_follows_a_soft_body_and_trails_it(dim):
    world = dim.world(gravity=0)
    jelly = world.add_soft_body(dim.cube(), resolution=2, velocity=dim.vec(20, 0))
    looks = {"colors": {jelly: "red"}, "trails": True, "arrows": "velocity", "fps": 5}
    with tumble.film(world, size=SIZE, follow=jelly, **looks) as film:
        run(world, 30)
    last = list(film)[-1].astype(int)
    columns = np.nonzero(last[..., 0] > last[..., 1] + 60)[1]
    assert columns.min() < 5 and 100 < columns.max() < 160


def test_debug_marks_show_edges_stretch_pins_and_velocity(dim):
    world = dim.world()
    rope = add_line(dim, world, pinned=[0])
    rope.positions = rope.positions + np.outer([0, 0, 0, 0, 1], dim.vec(0.25, 0))
    slack, stretched, pins = (marks.segments for marks in debug_draw.soft_bodies(world, 1))
    assert (length(slack), length(stretched)) == approx((1.5, 0.75))
    assert pins.mean(axis=(0, 1)) == approx((-1, 0, 0))
    rope.unpin()
    rope.velocities = dim.vec(0, 3)
    arrow = next(debug_draw.velocities(world, 1)).segments
    assert arrow[..., 1].max() == approx(3 * debug_draw.LOOK_AHEAD)


@pytest.mark.parametrize("dt", [1 / 30, 1 / 240])
def test_the_mouse_lifts_a_soft_body_but_not_through_the_floor(dim, dt):
    world, mouse = dim.world(fixed_delta_time=dt), MouseJoint()
    dim.floor(world)
    jelly = world.add_soft_body(dim.cube(), position=dim.vec(0, 0.5), resolution=3)
    mouse.hold(jelly, dim.vec(0, 1))
    mouse.pull_to(dim.vec(1, 3))
    run(world, round(4 / dt))
    # A tenth of its mass is on the spring, so it sags by about 10 g / ω², which is under 0.4 m.
    assert mouse.picked is jelly and math.dist(*mouse.tether) < 0.4
    assert jelly.center_of_mass.y > 2
    mouse.pull_to(dim.vec(1, -3))
    run(world, round(1 / dt))
    assert jelly.positions[:, 1].min() > -0.01
    world.remove(jelly)
    world.step()
    assert mouse.picked is None and mouse.tether == ()
    mouse.drop()
    assert world._observers.members == ()


def test_a_recording_holds_each_frame_wherever_it_is_opened(dim, tmp_path):
    world, live = dim.world(), []
    sheet = add_sheet(dim, world, pinned=[0, 4], name="Sheet", layer=3)
    extractor = FrameExtractor(world, interpolate=False)
    with tumble.record(world, tmp_path / "run.tumble-rec") as recorder:
        live.append(extractor.extract())
        for step in range(140):  # Past the second keyframe.
            if step == 5:
                sheet.tear([30])
                rope = world.add_rope([dim.vec(5, 0), dim.vec(5, -1)], pinned=[0, 1])
                jelly = world.add_soft_body(dim.cube(), position=dim.vec(9, 0), resolution=2)
            if step in (20, 30):
                rope.enabled = step == 30
            if step == 135:
                world.remove(jelly)
            world.step()
            live.append(extractor.extract())
    order = [139, 3, 130, *range(141)]
    for number, frame in zip(order, recorder.read().render_frames(order), strict=True):
        for read, seen in zip(frame.soft_bodies, live[number].soft_bodies, strict=True):
            assert read[:2] == seen[:2] and read[4:] == seen[4:]
            assert all(map(np.array_equal, soft_surface(read), soft_surface(seen)))


def test_a_soft_body_at_rest_takes_little_room_in_a_recording(dim):
    world = dim.world(gravity=0)
    sheet = add_sheet(dim, world, 20)
    run(world, 60)
    assert sheet.is_sleeping
    with tumble.record(world) as recorder:
        world.step()
        size = recorder.path.stat().st_size
        run(world, 100)
    assert recorder.path.stat().st_size - size < 100 * 200  # Its vertices would take 4,800 a frame.


@pytest.mark.parametrize(
    ("record", "change", "message"),
    [
        ("soft_meshes", {"elements": np.uint32([0, 9]).tobytes()}, "a vertex that it lacks"),
        ("soft_meshes", {"elements": b"abcd"}, "in the middle of one"),
        ("soft_meshes", {"rest_positions": b"abcd"}, "in the middle of one"),
        ("soft_bodies", {"mesh": 1}, "never added"),
        ("soft_bodies", {"positions": bytes(12)}, "wrong number of positions"),
        ("soft_bodies", {"positions": np.full(15, np.nan, "f4").tobytes()}, "out of range"),
        ("soft_bodies", {"torn": b""}, "tears do not match"),
        ("soft_bodies", {"thickness": -1.0}, "thickness"),
    ],
)
def test_a_recording_with_a_wrong_soft_body_is_refused(tmp_path, record, change, message):
    world, path = SOLID.world(), tmp_path / "run.tumble-rec"
    add_line(SOLID, world)
    tumble.record(world, path).close()
    data = path.read_bytes()
    payload = data[layout.START.size + layout.HEAD.size : -layout.HEAD.size]
    frame = msgspec.msgpack.decode(payload)
    frame["views"][0][record][0] |= change
    path.write_bytes(data[: layout.START.size] + layout.chunk(msgspec.msgpack.encode(frame)))
    with pytest.raises(tumble.FormatError, match=message):
        tumble.Recording(path)


@pytest.mark.parametrize("kind", [Pygame, pytest.param(Arcade, marks=needs_egl)])
def test_the_adapters_for_2d_draw_soft_bodies(kind):
    with kind().opened() as fw:
        world = tumble.World2D(gravity=(0, 0), units_per_metre=50)
        adapter = fw.Adapter(world)

        def at(column, row):
            return np.array(adapter.to_world(fw.at(column, row)))

        rope = world.add_rope([at(20, 20), at(80, 20)], thickness=10)
        assert box_of(lit(fw.shot(adapter, debug=True))) == approx((15, 15, 85, 25), abs=1.5)
        world.remove(rope)
        jelly = world.add_soft_body(tumble.Rectangle((40, 20)), position=at(60, 50))
        assert lit(fw.shot(adapter, debug=True)).sum() == approx(800, rel=0.15)
        assert not lit(fw.shot(adapter, debug=True, fill=False))[45:55, 45:75].any()
        world.add_collider(tumble.Circle(10), position=at(120, 50))
        adapter.draw = adapter.draw_soft_bodies
        picture = fw.shot(adapter, debug=True, colors={jelly: "#00ff00"})
        assert box_of(lit(picture)) == approx((40, 40, 80, 60), abs=1.5)
        assert picture[50, 60].tolist() == [0, 255, 0]


def test_a_soft_body_has_its_objects_looks_and_the_window_follows_it(dim):
    scene = tumble.Scene()
    thing = scene.create("Jelly", parent=scene.create("Shelf", color="red"))
    jelly = thing.add_soft_body(dim.cube(), position=dim.vec(0, 0, -0.5), resolution=2)
    assert red_pixels(dim, scene).mean() == approx(1 / 16, rel=0.1)
    thing.hidden = True
    assert not red_pixels(dim, scene).any()
    jelly.positions = jelly.positions + dim.vec(7, 0, 0.5)
    assert [Game(scene).followed(leader)() for leader in (thing, jelly)] == [approx((7, 0, 0))] * 2
    assert properties.item_of(thing) is jelly


@pytest.mark.parametrize("add", [add_line, add_sheet])
def test_the_window_drags_cloth_and_a_thread_that_is_barely_missed(dim, add):
    world = dim.world(gravity=0)
    body, picker = add(dim, world, thickness=1e-3, drag=2), Picker(world)
    camera = RenderCamera.planar((0, 0), 4, SIZE)
    if dim.n == 3:
        camera = RenderCamera.looking_at((0, 0, 0), (0, 0, 6), SIZE)
    picker.grab(camera, (100, 10))
    assert picker.picked is None
    picker.grab(camera, (100, 98))
    assert picker.picked is body
    picker.move(camera, (100, 48))
    run(world, 240)
    assert camera.project(to_3d([picker.tether[0]]))[0, :2] == approx((100, 48), abs=2)
    assert body.center_of_mass.y > 0.3
