"""What is particular to pygame, and its example."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from frameworks_2d import Pygame, assert_alike, box_of, colliding, lit, rgba

import tumble
from tumble.adapters.pygame import Adapter

approx = pytest.approx
BAR = rgba(np.ones((10, 40)), (255, 0, 0))


@pytest.fixture
def fw():
    with Pygame().opened() as framework:
        yield framework


@pytest.fixture
def world():
    return tumble.World2D(gravity=(0, 0), units_per_metre=50)


@pytest.mark.parametrize("depth", [8, 24, 32])
@pytest.mark.parametrize("has_key", [False, True])
def test_images_without_alpha_are_traced_and_turned_with_clear_corners(fw, world, depth, has_key):
    adapter, sprite = Adapter(world), pygame.sprite.Sprite()
    sprite.image = pygame.Surface((60, 30), depth=depth)
    if depth == 8:
        sprite.image.set_palette([(255, 255, 255), (255, 0, 255)])
    sprite.image.fill("white")
    sprite.image.fill("magenta", (20, 0, 40, 15))
    sprite.image.set_colorkey("magenta" if has_key else None)
    body = adapter.rigidbody_from_sprite(sprite, position=(100, 80), rotation=35)
    assert body.shape.area == 60 * 30 - has_key * 40 * 15
    assert_alike(lit(fw.shot(adapter)), colliding(fw, adapter, world))


def test_turning_starts_from_the_upright_image_and_a_new_image_replaces_that(fw, world):
    adapter, sprite = Adapter(world), fw.sprite(BAR, (100, 80))
    upright, body = sprite.image, adapter.rigidbody_from_sprite(sprite)
    for body.rotation in range(0, 361, 10):
        adapter.update()
    assert sprite.image is upright
    body.rotation = 90
    adapter.update()
    turned = sprite.image
    adapter.update()
    assert sprite.image is turned
    sprite.image = pygame.Surface((20, 6))
    adapter.update()
    assert sprite.rect == (97, 70, 6, 20)


@pytest.mark.parametrize("has_alpha", [False, True])
def test_a_fade_outlasts_turning_and_spares_the_shared_image(fw, world, has_alpha):
    adapter, sprite = Adapter(world), fw.sprite(BAR, (100, 80))
    upright = sprite.image = sprite.image if has_alpha else sprite.image.convert()
    body = adapter.rigidbody_from_sprite(sprite, rotation=10)
    sprite.image.set_alpha(100)
    for body.rotation in 20, 0, 30:
        adapter.update()
        assert fw.shot(adapter)[80, 100, 0] == approx(100, abs=1)
    assert upright.get_alpha() != 100


def test_a_dirty_sprite_is_marked_only_when_it_moves(fw, world):
    adapter, sprite = Adapter(world), pygame.sprite.DirtySprite()
    sprite.image = pygame.Surface((10, 10))
    body = adapter.rigidbody_from_sprite(sprite)
    for body.position, dirty in ((5, 5), 0), ((9, 5), 1):
        sprite.dirty = 0
        adapter.update()
        assert sprite.dirty == dirty


def test_zooming_and_centring_move_sprites_drawing_and_picking_alike(fw, world):
    adapter = Adapter(world)
    body = adapter.rigidbody_from_sprite(fw.sprite(BAR, (900, 700)))
    adapter.zoom = 3
    adapter.center_on(body.position)
    adapter.update()
    assert box_of(lit(fw.shot(adapter))) == (40, 65, 160, 95)
    assert box_of(lit(fw.shot(adapter, debug=True))) == approx((40, 65, 160, 95), abs=1)
    assert adapter.pick((155, 90)).rigidbody is body
    assert adapter.shapes_from_sprite(fw.sprite(BAR))[0].area == 400
    adapter.center_on(body.position, pygame.Surface((220, 100)))
    shifted = fw.shot(adapter, debug=True, offset=(-40, 50))
    assert box_of(lit(shifted)) == approx((10, 85, 130, 115), abs=1)


def test_events_reach_a_scenes_input(fw):
    scene = tumble.Scene()
    adapter = Adapter(scene)
    keys = {"a": "a", "enter": "RETURN", "left shift": "LSHIFT", "page up": "PAGEUP", "/": "SLASH"}
    for kind in pygame.KEYDOWN, pygame.KEYUP:
        for name, constant in keys.items():
            adapter.feed_input(pygame.event.Event(kind, key=getattr(pygame, f"K_{constant}")))
            scene.run_frame(0.02)
            assert scene.input.get_key(name) == (kind == pygame.KEYDOWN)
    adapter.feed_input(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_PRINT))  # It has no name.
    adapter.feed_input(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=3, pos=(150, 30)))
    adapter.feed_input(pygame.event.Event(pygame.MOUSEWHEEL, y=2))
    scene.run_frame(0.02)
    assert scene.input.get_mouse_button(1) and scene.input.get_axis("Mouse ScrollWheel") == 2
    assert scene.input.mouse_position == (150, 30) and scene.input.mouse_ray[0] == (1, 1, 0)
    adapter.center_on((10, 0))
    adapter.update()
    assert scene.input.mouse_ray[0] == (11, 1, 0)


def test_what_is_missing_is_named(world):
    with pytest.raises(ValueError, match="no window is open"):
        Adapter(tumble.World2D())
    adapter, sprite = Adapter(world), pygame.sprite.Sprite()
    with pytest.raises(TypeError, match=r"sprite\.image must be"):
        adapter.rigidbody_from_sprite(sprite)
    sprite.image = pygame.Surface((0, 5))
    with pytest.raises(ValueError, match="transparent"):
        adapter.rigidbody_from_sprite(sprite)
    sprite.rect = (0, 0)
    with pytest.raises(TypeError, match=r"sprite\.rect must be"):
        adapter.rigidbody_from_sprite(sprite)
    with pytest.raises(TypeError, match="surface must be"):
        adapter.draw(world)
    with pytest.raises(TypeError, match="only a Scene"):
        adapter.feed_input(pygame.event.Event(pygame.QUIT))


def play(player, monkeypatch):
    """Runs the example's own loop at 60 frames a second, with a frame for each `yield`."""
    path = Path(__file__).parents[2] / "examples" / "pygame_platformer.py"
    example = SimpleNamespace(**runpy.run_path(path))
    game = example.Game()
    frames = player(game)

    def flip():
        if next(frames, "done") == "done":
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(pygame.display, "flip", flip)
    monkeypatch.setattr(pygame.time, "Clock", lambda: SimpleNamespace(tick=lambda rate: 1000 / 60))
    example.main(game)
    assert tumble.doctor(game.world) == []


def key(code, is_down=True):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN if is_down else pygame.KEYUP, key=code))


def wait(seconds):
    yield from range(round(60 * seconds))


def hero_is_drawn_at(x, y):
    return pygame.display.get_surface().get_at((round(x), round(y))) == pygame.Color("#e4572e")


def test_the_platformers_hero_runs_jumps_through_a_plank_and_drops_back(monkeypatch):
    floor, plank = 12 * 40 - 19, 9 * 40 - 19  # The hero's centre, when it stands on each.

    def player(game):
        yield from wait(0.3)
        assert hero_is_drawn_at(140, floor)
        key(pygame.K_RIGHT)
        for _ in wait(0.5):
            yield
            assert tuple(game.hero.velocity) == approx((280, 0), abs=1)  # No kick from the tiles.
        yield from wait(0.8)
        key(pygame.K_RIGHT, False)
        assert game.crate.position.x > game.hero.position.x > 400  # It was pushed along.
        key(pygame.K_SPACE)
        yield from wait(1.2)
        assert game.hero.position.y == approx(plank, abs=1) and len(game.coins) == 5
        key(pygame.K_DOWN)
        yield from wait(1)
        assert game.hero.position.y == approx(floor, abs=1)

    play(player, monkeypatch)


def test_the_platformer_can_be_won_and_started_again(monkeypatch):
    def player(game):
        def go(x, jumps=True):
            way = pygame.K_RIGHT if x > game.hero.position.x else pygame.K_LEFT
            if jumps:
                key(pygame.K_SPACE)
            key(way)
            for _ in wait(4):
                if abs(game.hero.position.x - x) < 6:
                    break
                yield
            key(way, False)
            yield
            for _ in wait(2):
                if game.is_on_ground() and abs(game.hero.velocity.y) < 30:
                    break
                yield

        yield from wait(0.2)
        yield from go(420, jumps=False)
        for x, jumps in ROUTE:
            yield from go(x, jumps)
        assert len(game.coins) == 0
        assert hero_is_drawn_at(game.hero.position.x - 640, game.hero.position.y)  # It scrolled.
        key(pygame.K_r)
        key(pygame.K_TAB)
        yield from wait(0.1)
        assert len(game.coins) == 6 and hero_is_drawn_at(134, 461)

    play(player, monkeypatch)


# Where the hero goes next, in pixels, and whether it jumps.
ROUTE = [
    *((500, True), (410, False), (260, True), (180, False), (270, False), (380, True)),
    *((420, False), (550, False), (700, True), (780, False), (870, False), (780, False)),
    *((1000, False), (1290, False), (1460, True)),
]
