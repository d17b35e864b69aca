"""Playable levels for the character controllers. Each plays itself until a key is pressed."""

import math
from collections.abc import Iterator
from typing import Any

from tumble.demos.props import STEEL, WOOD, add_body, add_floor, add_static, color
from tumble.demos.registry import Point, demo
from tumble.physics import (
    Box,
    Circle,
    ConvexHull,
    Cylinder,
    Interpolation,
    Polygon,
    Rectangle,
    Sphere,
    Vector3,
)
from tumble.physics.shapes import AnyShape
from tumble.scene import Behaviour, GameObject, Scene

SPEED, JUMP = 4.5, 8.5  # m/s
GRAVITY_SCALE = 2  # Real gravity feels floaty. A jump is 1.84 m high.
SMOOTH = Interpolation.INTERPOLATE
_HERO = {"radius": 0.4, "height": 1.8, "gravity_scale": GRAVITY_SCALE, "interpolation": SMOOTH}

Tour = Iterator[Vector3]  # The autopilot's desired velocity for each step.


class Player(Behaviour):
    keys = "Arrows or WASD to walk, space to jump, C to crouch"

    def start(self) -> None:
        self.hero = self.game_object.character_controller
        self.home, self.coins = self.hero.position, 0
        self.tour: Tour | None = self.autopilot()
        self.wants_to_jump = False

    def update(self) -> None:
        # A press lasts one frame, so it is kept until a fixed step can act on it.
        self.wants_to_jump |= self.input.get_button_down("Jump")
        self.scene.draw.text(f"Coins: {self.coins}", size=32)
        self.scene.draw.text(self.keys if self.scene.find_with_tag("Coin") else "That was all!")

    def fixed_update(self) -> None:
        stick = Vector3(self.input.get_axis("Horizontal"), 0, -self.input.get_axis("Vertical"))
        if any(stick) or self.wants_to_jump or self.input.get_key("c"):
            self.tour = None
        velocity = next(self.tour, Vector3.zero) if self.tour else self.follow_input(stick)
        self.hero.desired_velocity = velocity[: len(self.home)]
        if self.hero.position.y < -6:
            self.hero.position = self.home

    def follow_input(self, stick: Vector3) -> Vector3:
        if self.wants_to_jump and self.hero.is_grounded:
            self.hero.jump(JUMP)
        self.wants_to_jump = False
        if self.input.get_key("c"):
            self.hero.crouch()
        else:
            self.hero.stand()
        return stick / max(stick.magnitude, 1) * (SPEED / 2 if self.hero.is_crouching else SPEED)

    def on_trigger_enter(self, other: Any) -> None:
        if other.game_object.tag == "Coin":
            self.scene.destroy(other.game_object)
            self.coins += 1

    def autopilot(self) -> Tour:
        yield from self.walk_to(-1.5, 3)  # Up the stairs, and down the ramp.
        yield from self.walk_to(6.5, 3)
        yield from self.walk_to(6.5, -3)  # Through the crates.
        self.hero.crouch()
        yield from self.walk_to(0, -3)
        self.hero.stand()
        yield from self.walk_to(-1.2, -3)
        self.hero.jump(JUMP)
        yield from self.walk_to(-4, -3)

    def walk_to(self, x: float, z: float = 0) -> Tour:
        """Walks to a place, and waits until it has landed there."""
        while True:
            here = self.transform.position
            way = Vector3(x - here.x, 0, z - here.z)
            if way.magnitude < 0.05 and self.hero.is_grounded:
                return
            yield way.normalized * min(SPEED, way.magnitude / self.time.fixed_delta_time)

    def wait_for(self, name: str, x: float) -> Tour:
        while abs(self.scene.find(name).transform.position.x - x) > 0.1:
            yield Vector3.zero


class Player2D(Player):
    keys = "Left and right to run, space to jump, down to drop, C to crouch"

    def follow_input(self, stick: Vector3) -> Vector3:
        if stick.z > 0:
            self.hero.drop_through()
        return super().follow_input(Vector3(stick.x, 0, 0))

    def autopilot(self) -> Tour:
        yield from self.walk_to(-4)
        for _ in range(2):  # Up through the shelves.
            self.hero.jump(JUMP)
            yield Vector3.zero
            yield from self.walk_to(-4)
        yield from self.wait_for("Ferry", -0.5)
        self.hero.jump(JUMP / 2)
        yield from self.walk_to(-0.5)
        yield from self.wait_for("Ferry", 4.5)
        yield from self.walk_to(7.5)
        self.hero.drop_through()
        yield from self.walk_to(7.5)
        yield from self.walk_to(10.5)


class Shuttle(Behaviour):
    """Moves a platform to and fro, by `reach` to each side of where it starts."""

    def __init__(self, reach: Point, period: float) -> None:
        self.reach, self.period = reach, period

    def start(self) -> None:
        self.middle = self.rigidbody.position

    def fixed_update(self) -> None:
        share = math.sin(math.tau * (self.time.fixed_time + self.time.delta_time) / self.period)
        self.rigidbody.move_position(self.middle + [share * part for part in self.reach])


def _add_platform(scene: Scene, name: str, shape: AnyShape, at: Point) -> GameObject:
    return add_body(scene, name, shape, at, color=color(2), is_kinematic=True, interpolation=SMOOTH)


def _wedge(length: float, height: float, width: float) -> ConvexHull:
    side = (0, 0), (length, 0), (0, height)
    return ConvexHull([(x, y, z * width / 2) for x, y in side for z in (-1, 1)])


def _add_coins(scene: Scene, shape: AnyShape, *places: Point) -> None:
    for i, place in enumerate(places):
        coin = scene.create(f"Coin {i + 1}", position=place, tag="Coin", color="gold")
        coin.add_collider(shape, is_trigger=True)


@demo(target=(0, 0.5, 0), eye=(0, 12, 16), seconds=10)
def character(scene: Scene) -> None:
    """Playable: walk over stairs, slopes, crates, a turntable and a lift, and gather the coins."""
    add_floor(scene)
    for i in range(6):
        height = 0.25 * (i + 1)
        add_static(scene, f"Stair {i + 1}", Box((0.5, height, 2.5)), (i / 2 - 5.75, height / 2, 3))
    add_static(scene, "Landing", Box((3, 1.5, 2.5)), (-1.5, 0.75, 3))
    add_static(scene, "Ramp", _wedge(4, 1.5, 2.5), (0, 0, 3))
    add_static(scene, "Steep ramp", _wedge(1.5, 2.5, 2.5), (-8.5, 0, -6), color=color(0))
    add_static(scene, "Tower", Box((2.5, 2.5, 2.5)), (-9.75, 1.25, -6))
    add_static(scene, "Low roof", Box((2.5, 0.3, 2.6)), (2.5, 1.35, -3), color=STEEL)
    for z in (-4.15, -1.85):
        add_static(scene, "Roof wall", Box((2.5, 1.2, 0.3)), (2.5, 0.6, z))
    for i, (x, z) in enumerate(((6.1, 0.8), (7, 0), (8.5, 1))):
        crate = Box((0.8, 0.8, 0.8))
        add_body(scene, f"Crate {i + 1}", crate, (x, 0.4, z), color=WOOD, mass=10)
    table = _add_platform(scene, "Turntable", Cylinder(1.8, 0.6), (-4.5, 0.3, -3))
    table.rigidbody.angular_velocity = (0, 1, 0)
    mark = scene.create("Post", position=(-5.9, 0.9, -3), color=STEEL)
    mark.transform.parent = table
    mark.add_collider(Box((0.3, 0.6, 0.3)))
    lift = _add_platform(scene, "Lift", Box((2.4, 0.2, 2.4)), (-9.75, 1.25, -3.5))
    lift.add_behaviour(Shuttle((0, 1.15, 0), period=6))
    coins = (-1.5, 2.3, 3), (6.5, 0.8, 3), (2.5, 0.5, -3), (-4, 1.4, -3), (-9.75, 3.3, -6)
    _add_coins(scene, Sphere(0.25), *coins)
    hero = scene.create("Hero", position=(-9, 0.91, 3), color=color(1))
    hero.add_character_controller(**_HERO)
    hero.add_behaviour(Player)


@demo(target=(0, 3.5), span=14, seconds=12)
def platformer_2d(scene: Scene) -> None:
    """Playable, in 2D: jump through shelves, ride a ferry over the pit, and gather the coins."""
    for side in (-1, 1):
        add_static(scene, "Wall", Rectangle((2, 40)), (13 * side, 0))
    left = [(-12, -9), (-2, -9), (-2, 1), (-5.5, 1), (-8, 0), (-12, 0)]
    add_static(scene, "Left bank", Polygon(left), (0, 0), color=None)
    add_static(scene, "Right bank", Rectangle((6, 10)), (9, -4), color=None)
    for i, place in enumerate(((-4, 2.5), (-3.6, 4), (7.2, 4), (7.2, 2.5), (-7.5, 5.3))):
        shelf = scene.create(f"Shelf {i + 1}", position=place, color=WOOD)
        shelf.add_collider(Rectangle((3, 0.2)), one_way=True)
    ferry = _add_platform(scene, "Ferry", Rectangle((2.2, 0.3)), (2, 3.95))
    ferry.add_behaviour(Shuttle((2.5, 0), period=5))
    add_body(scene, "Crate", Rectangle((0.8, 0.8)), (10, 1.4), color=WOOD, mass=10)
    _add_coins(scene, Circle(0.25), (-7, 1.3), (-4, 6), (2, 5), (7.5, 3.2), (10.4, 2.4), (-8, 6.5))
    hero = scene.create("Hero", position=(-10.5, 0.91), color=color(1))
    hero.add_character_controller2d(**_HERO)
    hero.add_behaviour(Player2D)
