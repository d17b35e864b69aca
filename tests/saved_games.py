"""A small game whose scripts note every callback, and ways to compare two runs of it."""

import enum
from dataclasses import dataclass

import tumble as t
from tumble.formats import snapshots

FRAME = 0.033  # s. Some frames have one step, and some have two.


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@dataclass(frozen=True)
class Order:
    target: object
    mood: Mood


class Witness(t.Behaviour):
    """Each callback ends with `note`, so a game that is saved there loses nothing of it."""

    on_note = None

    def __init__(self):
        self.log = []

    def note(self, *what):
        self.log.append((self.time.time, self.time.frame_count, *what))
        if Witness.on_note:
            Witness.on_note(self, what[0])

    def start(self):
        self.note("start")

    def fixed_update(self):
        if self.rigidbody and not self.rigidbody.is_kinematic:
            self.rigidbody.add_force(self.transform.right[: len(self.rigidbody.position)])
        self.note("fixed_update")

    def update(self):
        self.note("update", self.transform.position, self.time.delta_time)

    def late_update(self):
        self.note("late_update")

    def on_collision_enter(self, hit):
        self.note("collision_enter", hit.game_object.name, hit.impulse, hit.contacts)

    def on_collision_exit(self, hit):
        self.note("collision_exit", hit.game_object.name, hit.game_object.is_destroyed)

    def on_trigger_enter(self, other):
        self.note("trigger_enter", other.game_object.path)

    def on_trigger_exit(self, other):
        self.note("trigger_exit", other.game_object.path, other.game_object.tag)

    def on_controller_collider_hit(self, hit):
        self.note("hit", hit.game_object.name, hit.point)


class Coin(t.Behaviour):
    def on_trigger_enter(self, other):
        self.scene.destroy(self.game_object)

    def on_destroy(self):
        self.scene.find_behaviour(Director).note("destroy", self.game_object.name)


class Director(Witness):
    def start(self):
        self.order = Order(self.scene.find("Coin"), Mood.CALM)
        self.timer = self.invoke(self.spawn, 0.1, repeat=0.2)
        self.invoke(self.calm_down, 0.1, repeat=0.1)
        self.invoke(self.stop, 0.55)
        super().start()

    def spawn(self):
        ball = self.scene.instantiate(self.scene.find("Prefab"), (0, 1.3, 0), active=True)
        ball.behaviours[0].log = []
        self.scene.destroy(ball, 0.3)
        self.order = Order(ball, Mood.ANGRY)
        self.note("timer")

    def calm_down(self):
        self.note("timer", self.order.mood, self.order.target.is_destroyed)

    def stop(self):
        self.timer.cancel()

    def update(self):
        self.scene.find("Lift").transform.translate((0.01, 0.02, 0))
        self.scene.find("Lift").transform.rotate((0, 0, 1))
        super().update()


SCRIPTS = {kind.__name__: kind for kind in (Witness, Coin, Director)}


def game(dim):
    scene = t.Scene(threads=1)

    def add(name, shape, x, y, body=None, parent=None, **options):
        thing = scene.create(name, position=(x, y, 0), parent=parent)
        thing.add_collider(shape, **options)
        if body is not None:
            thing.add_rigidbody(**body)
        return thing

    add("Floor", dim.box(40, 1), 0, -0.5)
    scene.create("Director").add_behaviour(Director)
    smooth = {"interpolation": t.Interpolation.INTERPOLATE}
    for x in (-2, 2):
        crate = add(f"Crate {x}", dim.cube(), x, 0.6, {"velocity": dim.vec(-2 * x, 0), **smooth})
        crate.add_behaviour(Witness)
    crate.add_behaviour(Witness)
    add("Mast", dim.box(0.2, 1), 0, 1.1, {"is_kinematic": True}, crate)
    coin = add("Coin", dim.ball(0.2), 1, 0.5, is_trigger=True)
    coin.tag = "Pickup"
    for thing in (coin, scene.create("Glow", parent=coin)):
        thing.add_behaviour(Coin)
    add("Zone", dim.cube(1), -2.2, 0.5, is_trigger=True)
    lift = add("Lift", dim.box(3, 0.2), 8, 1, {"is_kinematic": True, **smooth})
    add("Rail", dim.box(0.2, 1), 1.2, 0.7, {"is_kinematic": True}, lift)
    add("Cargo", dim.cube(0.5), 8.5, 1.36, {})
    prefab = add("Prefab", dim.ball(0.2), 0, 9, {})
    prefab.active = False
    prefab.add_behaviour(Witness)
    add("Wall", dim.box(1, 4), -9, 2)
    for x in (-7.8, -14):
        hero = scene.create(f"Hero {x}", position=(x, 1.01, 0))
        walk = hero.add_character_controller if dim.n == 3 else hero.add_character_controller2d
        walk().desired_velocity = dim.vec(-2, 0)
        hero.add_behaviour(Witness)
    hero.add_behaviour(Witness)
    scene.camera.transform.parent = lift
    return scene


def play(scene, last_frame):
    while scene.time.frame_count < last_frame:
        scene.run_frame(FRAME)


def reading(scene):
    """All that a game shows, in values that compare between scenes."""
    objects = [
        (
            o.path,
            o.transform.position,
            o.transform.rotation,
            [vars(b).get("log") for b in o.behaviours],
        )
        for o in scene.objects
    ]
    clock = scene.time.time, scene.time.unscaled_time, scene.time.frame_count
    return clock, objects, [world.state_hash() for world in scene._worlds]


def as_of_another_build(monkeypatch):
    """Makes saves hold caches that this core cannot use."""
    pack = snapshots.pack

    def blanked(stored):
        stored.fingerprint, stored.caches = "", b""
        return pack(stored)

    monkeypatch.setattr(snapshots, "pack", blanked)
