"""The real window on a virtual screen, with real key presses."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread, imsave

import tumble
from tumble import Box, Circle, Rectangle, Sphere
from tumble.cli import main

SIZE = (400, 300)
EXAMPLES = Path(__file__).parents[2] / "examples"


def act(screen, scene, script, **options):
    """Plays until the coroutine `script` ends, and then presses escape."""
    ended = []

    def direct():
        yield
        yield script
        ended.append(True)
        screen("key Escape")

    scene.start_coroutine(direct())
    tumble.play(scene, size=SIZE, seconds=60, **options)
    assert ended and scene.time.unscaled_time < 60


def frames(count=3):
    for _ in range(count):
        yield


@pytest.fixture
def shot(screen, tmp_path):
    def take(subject, **options):
        path = tmp_path / "shot.png"
        tumble.play(subject, size=SIZE, seconds=0, screenshot=path, **options)
        return imread(path)[..., :3]

    return take


def where(picture, channel):
    """The pixels, as rows of x and y, in which red (0), green (1) or blue (2) stands out."""
    rest = np.delete(picture, channel, axis=2).max(axis=2)
    return np.argwhere(picture[..., channel] > rest + 0.35)[:, ::-1]


def box_round(pixels):
    return pytest.approx([*pixels.min(axis=0), *(pixels.max(axis=0) + 1)], abs=2)


def test_a_tap_between_two_frames_is_seen_once(screen):
    scene, seen = tumble.Scene(), []
    keys = {"space": "space", "a": "a", "left": "Left", "left shift": "Shift_L", "/": "slash"}

    class Listener(tumble.Behaviour):
        def update(self):
            seen.extend(key for key in (*keys, "mouse 1") if self.input.get_key_down(key))

    def script():
        screen(f"key --delay 0 {' '.join(keys.values())} click 3")  # All within this frame.
        yield frames()
        screen("keydown d mousemove 30 40")
        yield frames()
        assert scene.input.get_axis("Horizontal") == 1
        assert tuple(scene.input.mouse_position) == (30, 40)
        screen("keyup d")
        yield frames()
        assert scene.input.get_axis("Horizontal") == 0

    scene.create().add_behaviour(Listener)
    act(screen, scene, script())
    assert sorted(seen) == sorted([*keys, "mouse 1"])


@pytest.mark.parametrize("shape", [Sphere(0.5), Circle(0.5)], ids=["3D", "2D"])
def test_the_mouse_drags_a_body_to_the_pointer(screen, shape):
    scene = tumble.Scene()
    ball = scene.create("Ball")
    ball.add_collider(shape)
    body = ball.add_rigidbody(use_gravity=False)

    def script():
        screen("mousemove 200 150 mousedown 1")
        yield frames()
        screen("mousemove 290 90")  # At 30 pixels to the metre.
        yield frames()
        yield 1
        [joint] = body.joints
        assert joint.anchor[:2] == pytest.approx((3, 2), abs=0.05)
        screen("mouseup 1")
        yield frames()
        assert not body.joints and body.angular_drag == pytest.approx(0.05)

    view = {"span": 10} if isinstance(shape, Circle) else {"eye": (0, 0, 15.9)}
    act(screen, scene, script(), target=(0, 0), **view)


def test_a_locked_cursor_turns_without_limit_or_jump_until_escape(screen):
    scene, moved = tumble.Scene(), np.zeros(2)
    keys = scene.input

    class Listener(tumble.Behaviour):
        def update(self):
            moved[:] += keys.get_axis("Mouse X"), keys.get_axis("Mouse Y")

    def script():
        screen("mousemove 30 40")
        yield frames()
        moved[:] = 0
        scene.camera.look_at((9, 1, 10))
        keys.cursor_locked = True
        yield frames()
        assert not moved.any() and tuple(keys.mouse_position) == (200, 150)
        for _ in range(4):
            screen("mousemove_relative -- 500 -70")  # More than the screen is wide.
            yield frames()
        assert tuple(moved) == (2000, 280) and keys.mouse_ray[1] == pytest.approx((1, 0, 0))
        screen("key Escape")
        yield frames()
        assert not keys.cursor_locked and tuple(keys.mouse_position) == (30, 40)
        assert tuple(moved) == (2000, 280)
        screen("mousemove 35 40")
        yield frames()
        assert tuple(moved) == (2005, 280)

    scene.create().add_behaviour(Listener)
    act(screen, scene, script())


def test_losing_the_focus_frees_the_cursor(screen):
    scene = tumble.Scene()
    scene.input.cursor_locked = True

    def script():
        rl = sys.modules["raylib"]
        window = rl.glfwGetCurrentContext()
        yield frames()
        assert rl.glfwGetInputMode(window, rl.GLFW_CURSOR) == rl.GLFW_CURSOR_DISABLED
        other = rl.glfwCreateWindow(16, 16, b"Other", rl.ffi.NULL, rl.ffi.NULL)
        rl.glfwFocusWindow(other)
        yield frames()
        assert not scene.input.cursor_locked
        assert rl.glfwGetInputMode(window, rl.GLFW_CURSOR) == rl.GLFW_CURSOR_NORMAL
        rl.glfwDestroyWindow(other)
        rl.glfwFocusWindow(window)
        yield frames()

    act(screen, scene, script())


def test_gamepads_are_read_as_they_come_and_go(screen, monkeypatch):
    from tumble.window.display import rl

    scene, plugged = tumble.Scene(), {}  # GLFW's buttons and axes, by its joystick.
    keys, rest = scene.input, (0, 0, 0, 0, -1, -1)

    def read(joystick, state):
        if joystick in plugged:
            buttons, state.axes = plugged[joystick]
            state.buttons = [int(button in buttons) for button in range(15)]
        return joystick in plugged

    def script():
        plugged[5] = (), rest
        yield
        assert keys.gamepads == (1,) and repr(keys) == "<Input holding []>"
        plugged[2] = [rl.GLFW_GAMEPAD_BUTTON_A], (0, -1, -0.6, 0, -1, 1)
        yield
        assert keys.gamepads == (1, 2) and keys.get_button_down("Jump")
        axes = "Horizontal", "Vertical", "Look X", "Left Trigger", "Right Trigger"
        assert [keys.get_axis(name) for name in axes] == pytest.approx([0, 1, -0.5, 0, 1])
        del plugged[5]
        yield
        assert keys.gamepads == (2,) and keys.get_key("gamepad 2 a")
        names = {name: name for name in ("a", "b", "x", "y", "start")}
        names |= {f"dpad {way}": f"dpad_{way}" for way in ("left", "right", "up", "down")}
        for side in "left", "right":
            names |= {f"{side} bumper": f"{side}_bumper", f"{side} stick": f"{side}_thumb"}
        for name, code in names.items():
            plugged[2] = [getattr(rl, f"GLFW_GAMEPAD_BUTTON_{code.upper()}")], rest
            yield
            assert [n for n in names if keys.get_key(f"gamepad 2 {n}")] == [name]
        plugged.update(dict.fromkeys(range(8, 13), ((), (1, 0, 0, 0, -1, -1))))
        yield
        assert keys.gamepads == (1, 2, 3, 4)
        plugged[2] = [rl.GLFW_GAMEPAD_BUTTON_BACK], rest

    monkeypatch.setattr(rl, "glfwGetGamepadState", read)
    task = scene.start_coroutine(script())
    tumble.play(scene, size=SIZE, seconds=60, quit_key="gamepad back")
    assert task.is_done and scene.time.unscaled_time < 60
    assert keys.gamepads == () and repr(keys) == "<Input holding []>"


def test_real_keys_roll_the_ball_onto_a_gem(screen):
    game = runpy.run_path(EXAMPLES / "roll_a_ball.py")

    def script():
        screen("keydown Right")
        while not game["player"].score:
            yield
        screen("keyup Right")

    act(screen, game["scene"], script(), follow=game["ball"])
    assert game["ball"].transform.position.x > 4


@pytest.mark.parametrize(
    "name", ["roll_a_ball", "catapult", "bullets", "four_ways_to_move", "first_person"]
)
def test_an_example_opens_and_draws(name, shot, monkeypatch):
    calls = []
    with monkeypatch.context() as patch:
        patch.setattr(tumble, "play", lambda scene, **options: calls.append((scene, options)))
        runpy.run_path(EXAMPLES / f"{name}.py", run_name="__main__")
    [(scene, options)] = calls
    assert (np.ptp(shot(scene, **options), axis=2) > 0.3).sum() > 100  # Colourful pixels.


def test_a_2d_view_puts_shapes_and_lines_at_their_pixels(shot):
    scene = tumble.Scene()
    scene.create(position=(2, 1), rotation=90, color="red").add_collider(Rectangle((4, 2)))
    scene.create(position=(-3, 0), color="red", hidden=True).add_collider(Circle(1))
    scene.draw.line((-5, -2), (-1, -2), "lime", duration=9)
    scene.draw.text("Größe", (300, 200), "blue", duration=9)
    picture = shot(scene, target=(0, 0), span=10)
    assert box_round(where(picture, 0)) == [230, 60, 290, 180]
    assert box_round(where(picture, 1)) == [50, 209, 170, 211]
    assert (abs(where(picture, 2) - (330, 210)) < (35, 12)).all() and len(where(picture, 2)) > 30


@pytest.mark.parametrize("color", ["red", None])
@pytest.mark.parametrize("kind", ["rectangles", "boxes", "cylinders", "balls"])
def test_a_line_parts_touching_things_of_one_colour(shot, kind, color):
    scene, eye = tumble.Scene(), (0, 0, 5 / np.tan(np.radians(18)))
    shape, places = {
        "rectangles": (Rectangle((4, 4)), [(0, -2), (0, 2)]),
        "boxes": (Box((4, 4, 4)), [(0, -2, -2), (0, 2, -2)]),
        "cylinders": (tumble.Cylinder(2, 4), [(0, -2, -2), (0, 2, -2)]),
        "balls": (Sphere(2), [(0, -2, 0), (0, 0, -5)]),  # The top of one is before the other.
    }[kind]
    for place in places:
        scene.create(position=place, color=color).add_collider(shape)
    view = {"span": 10} if kind == "rectangles" else {"eye": eye}
    brightness = shot(scene, target=(0, 0), **view)[144:156, 203].sum(axis=1)
    sides, seam = brightness[[0, -1]], brightness[3:-3]
    assert seam.min() < 0.85 * sides.min() or seam.max() > 1.15 * sides.max()


def test_a_camera_inside_a_box_does_not_see_its_edges(shot):
    scene = tumble.Scene()
    scene.camera.position, scene.camera.field_of_view = (0, 0, 0), 120
    empty = shot(scene, status=False)
    scene.create(color="red").add_collider(Box((2, 2, 2)))
    assert np.array_equal(shot(scene, status=False), empty)


def test_ropes_are_drawn(shot):
    world = tumble.World2D()
    bob = world.add_rigidbody(position=(-4, 2))
    world.add_joint(tumble.DistanceJoint2D(bob, None, (-4, 2), (3, 2)))
    picture = shot(world, target=(0, 0), span=10, status=False)
    bright = np.argwhere(picture.max(axis=2) > 0.5)[:, ::-1]
    assert box_round(bright[bright[:, 0] >= 90]) == [90, 89, 290, 91]
    assert box_round(bright[bright[:, 0] < 90]) == [76, 86, 90, 94]  # With the dot of its body.


def test_a_bare_world_in_pixels_is_drawn_with_y_down(shot):
    world = tumble.World2D(gravity=(0, 981), units_per_metre=100)
    world.add_rigidbody(Circle(20), position=(100, 60))
    picture = shot(world, target=(200, 150), span=300)
    assert box_round(np.argwhere(picture[:240].max(axis=2) > 0.4)[:, ::-1]) == [80, 40, 120, 80]


def test_a_3d_view_has_perspective_light_and_shadow(shot):
    scene = tumble.Scene()
    scene.create(color="white").add_collider(tumble.Plane())
    scene.create(position=(0, 1, 0), color="red").add_collider(Box((2, 2, 2)))
    picture = shot(scene, target=(0, 2, 0), eye=(0, 12, 0))
    half = 150 / np.tan(np.radians(18)) / 10
    assert box_round(where(picture, 0)) == [200 - half, 150 - half, 200 + half, 150 + half]
    assert picture[130, 260, 1] < 0.8 * picture[130, 140, 1]  # The sun is on the left.


@pytest.mark.parametrize("size", [0.02, 2])
def test_a_scenes_camera_shows_the_shadow_of_a_small_thing_as_of_a_large_one(shot, size):
    scene = tumble.Scene()
    scene.create(color="white").add_collider(tumble.Plane())
    scene.create(position=(0, size / 2, 0), color="red").add_collider(Box((size,) * 3))
    scene.camera.position, scene.camera.near_clip_plane = (0, 6 * size, 0), size
    scene.camera.rotation, scene.camera.field_of_view = tumble.Quaternion.euler(-90, 0, 0), 36
    picture = shot(scene)
    assert picture[130, 260, 1] < 0.8 * picture[130, 140, 1]


def test_the_window_goes_on_from_a_3d_scene_to_a_2d_one(screen, tmp_path):
    first, second, path = tumble.Scene(), tumble.Scene(), tmp_path / "shot.png"
    first.create(color="lime").add_collider(Sphere(1))
    second.create(color="red").add_collider(Rectangle((4, 2)))
    second.camera.orthographic_size = 5
    first.invoke(lambda: setattr(first, "next_scene", second), 0)
    second.invoke(lambda: screen("key Escape"), 0)
    tumble.play(first, size=SIZE, seconds=60, screenshot=path)
    picture = imread(path)[..., :3]
    assert box_round(where(picture, 0)) == [140, 120, 260, 180] and not len(where(picture, 1))


@pytest.mark.parametrize("is_orthographic", [False, True])
def test_a_first_person_camera_sees_out_of_its_player(shot, is_orthographic):
    scene = tumble.Scene()
    scene.create(position=(6, 1, 1), color="red").add_collider(Box((2, 2, 2)))
    player = scene.create(rotation=tumble.Quaternion.euler(0, -90, 0), color="lime")
    player.add_character_controller()
    camera = scene.camera
    camera.transform.parent = player
    camera.position, camera.forward = (0, 0, 0), player.transform.forward
    camera.field_of_view, camera.orthographic = 90, is_orthographic
    picture = shot(scene, eye=(0, 50, 0))  # Both show 5 m above the middle, at the box's face.
    assert box_round(where(picture, 0)) == [200, 90, 260, 150] and not len(where(picture, 1))


def test_a_2d_camera_moves_turns_and_zooms_the_view(shot):
    scene = tumble.Scene()
    scene.create(position=(12, 1), color="red").add_collider(Rectangle((4, 2)))
    camera = scene.camera
    camera.position, camera.rotation, camera.orthographic_size = (10, 0), 90, 7.5
    assert box_round(where(shot(scene), 0)) == [200, 150, 240, 230]


def test_sprites_stand_upright_and_bad_files_are_named(shot, tmp_path):
    pixels = np.zeros((200, 100, 3))
    pixels[:100, :, 0] = pixels[100:, :, 1] = 1
    imsave(tmp_path / "flag.png", pixels)
    (tmp_path / "bad.glb").write_bytes(b"glTF and then nonsense")
    scene = tumble.Scene()
    scene.create(sprite=tmp_path / "flag.png", scale=(2, 2)).add_collider(Circle(3))
    scene.create("Tree", position=(5, 0), model=tmp_path / "bad.glb")
    with pytest.warns(tumble.PhysicsWarning, match="Tree is drawn as a magenta box.*bad.glb"):
        picture = shot(scene, target=(0, 0), span=10)
    assert box_round(where(picture, 0)) == [170, 90, 230, 150]
    assert box_round(where(picture, 1)) == [170, 150, 230, 210]


def test_a_model_is_drawn_in_its_colour(shot, tmp_path):
    np.array([(0, 0, 0), (3, 0, 0), (0, 2, 0)], "<f4").tofile(tmp_path / "sail.bin")
    (tmp_path / "sail.gltf").write_text("""{
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "translation": [1, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "sail.bin", "byteLength": 36}]}""")
    scene = tumble.Scene()
    scene.create(position=(0, 1, 0), model=tmp_path / "sail.gltf")
    picture = shot(scene, target=(0, 0, 0), eye=(0, 0, 5 / np.tan(np.radians(18))))
    assert box_round(where(picture, 1)) == [230, 60, 320, 120]


def test_an_obj_file_is_drawn_in_place_of_its_parents_colliders(shot, tmp_path):
    (tmp_path / "sail.obj").write_text("v 1 0 0\nv 4 0 0\nv 1 2 0\nf 1 2 3\n")
    scene = tumble.Scene()
    (mast := scene.create(position=(0, 1, 0), color="lime")).add_collider(tumble.Sphere(0.9))
    scene.create(parent=mast, model=tmp_path / "sail.obj", tag="Visual", color="lime")
    picture = shot(scene, target=(0, 0, 0), eye=(0, 0, 5 / np.tan(np.radians(18))))
    assert box_round(where(picture, 1)) == [230, 60, 320, 120]


def test_a_compressed_model_is_drawn_without_raylibs_loader(shot, tmp_path):
    import DracoPy

    data = DracoPy.encode(np.array([(0, 0, 0), (3, 0, 0), (0, 2, 0)], "f4"), np.array([(0, 1, 2)]))
    (tmp_path / "sail.bin").write_bytes(data)
    (tmp_path / "sail.gltf").write_text(
        """{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "extensions":
            {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}}]}],
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": SIZE}],
        "buffers": [{"uri": "sail.bin", "byteLength": SIZE}]}""".replace("SIZE", str(len(data)))
    )
    view = {"target": (0, 0, 0), "eye": (0, 0, 5 / np.tan(np.radians(18)))}
    scene = tumble.Scene()
    empty = shot(scene, **view)
    scene.create(position=(1, 1, 0), model=tmp_path / "sail.gltf")
    with pytest.warns(tumble.PhysicsWarning, match="without its materials"):
        picture = shot(scene, **view)
    assert (picture[110, 240] != empty[110, 240]).any()


def test_a_scripts_error_closes_the_window(screen):
    scene = tumble.Scene()
    scene.invoke(lambda: tumble.play(scene), 0)
    for _ in range(2):
        with pytest.raises(tumble.TumbleError, match="open already"):
            tumble.play(scene, size=SIZE, seconds=60)
        scene.invoke(lambda: tumble.play(scene), 0)
    assert not sys.modules["raylib"].IsWindowReady()


def test_the_command_plays_a_demo(screen, tmp_path):
    path = tmp_path / "out.png"
    with pytest.raises(SystemExit) as end:
        main(["play", "bridge-2d", "--follow", "Car", "--seconds", "0", "--screenshot", str(path)])
    assert end.value.code == 0
    picture = imread(path)
    middle = picture[picture.shape[0] // 2, picture.shape[1] // 2, :3]
    assert middle * 255 == pytest.approx((0xE4, 0x57, 0x2E), abs=1)  # The car.


def test_a_z_up_world_looks_as_a_y_up_one_does(shot):
    pictures = []
    for turn in (tumble.Quaternion.identity, tumble.Quaternion.euler(90, 0, 0)):
        world = tumble.World(gravity=turn * (0, -9.81, 0))
        world.add_collider(tumble.Plane(), rotation=turn)
        world.add_rigidbody(Box((1, 2, 1)), position=turn * (0, 1, 0), rotation=turn)
        pictures.append(shot(world, status=False))
    assert (abs(pictures[0] - pictures[1]) > 0.02).mean() < 0.005


def test_black_bricks_have_light_edges_and_a_body_with_no_collider_is_a_dot(shot, dim):
    scene = tumble.Scene()
    for x, y, color in ((-1, 0, "black"), (1, 0, "black"), (0, 2, "red")):
        thing = scene.create("Thing", position=(x, y, 0), color=color)
        if color == "black":
            thing.add_collider(dim.cube(2))
        thing.add_rigidbody() if dim.n == 3 else thing.add_rigidbody2d()
    view = {"eye": (0, 0, 9)} if dim.n == 3 else {"span": 6}
    picture = shot(scene, status=False, target=(0, 0, 0), **view)
    row = picture[150, 190:210].mean(axis=1)
    assert row[9:11].max() > row[[0, -1]].max() + 0.15
    assert where(picture, 0).mean(axis=0) == pytest.approx((200, 48), abs=4)


def test_soft_bodies_are_drawn_as_they_move_and_tear(screen, dim, tmp_path):
    scene, path = tumble.Scene(gravity=(0, 0, 0)), tmp_path / "shot.png"
    grid = tumble.cloth_grid(dim.vec(-5, 1), dim.vec(2, 0), dim.vec(0, -2), 3, 3)
    cloth = scene.create(color="#ff0000").add_cloth(*grid)
    scene.create(color="#00ff00").add_rope([dim.vec(-1, -1.5), dim.vec(1, -1.5)], thickness=0.4)

    def script():
        yield from frames()
        cloth.positions = cloth.positions + dim.vec(4, 0)
        cloth.tear(range(4))
        yield from frames()

    act(screen, scene, script(), screenshot=path, target=dim.vec(0, 0), span=6)
    picture = imread(path)[..., :3]
    red, green = np.ptp(where(picture, 0), axis=0), np.ptp(where(picture, 1), axis=0)
    assert where(picture, 0).mean(axis=0) == pytest.approx((200, 175), abs=10)
    assert green[0] / red[0] == pytest.approx(2.4 / 2, rel=0.1)
    if dim.n == 2:
        assert [*red, green[1]] == pytest.approx([100, 50, 20], abs=4)
