"""Long runs of random edits, from callbacks too. Their main use is under the sanitizers."""

import contextlib
import math
import random
import warnings
from collections import Counter

import pytest

import tumble
from tumble import CollisionDetection, Constraints, Phase


class Editor:
    def __init__(self, dimensions, seed, threads):
        self.rng, self.n = random.Random(seed), dimensions
        self.world = (tumble.World if dimensions == 3 else tumble.World2D)(threads=threads)
        self.suffix = "" if dimensions == 3 else "2D"
        self.open_pairs = Counter()
        self.world.add_collider(self.box(60), position=(0, -30, 0)[:dimensions])

    def box(self, size):
        return tumble.Box((size,) * 3) if self.n == 3 else tumble.Rectangle((size, size))

    def vector(self, size=3):
        return [self.rng.uniform(-size, size) for _ in range(self.n)]

    def place(self):
        x, y, *z = self.vector()
        return (x, y + 3, *z)

    def shape(self):
        r = self.rng.uniform(0.1, 0.7)
        points = [self.vector(1) for _ in range(8)]
        if self.n == 3:
            makers = [
                lambda: tumble.Sphere(r),
                lambda: tumble.Capsule(r, 3 * r),
                lambda: tumble.Cylinder(r, 0.5),
                lambda: tumble.ConvexHull(points),
                lambda: tumble.Mesh(points, [(0, 1, 2), (2, 3, 4), (5, 6, 7)]),
            ]
        else:
            makers = [
                lambda: tumble.Circle(r),
                lambda: tumble.Capsule2D(r, 3 * r),
                lambda: tumble.Polygon([(-1, -r), (1, -r), (1, r), (0, 0), (-1, r)]),
                lambda: tumble.Chain(points[:4]),
            ]
        return self.rng.choice([*makers, lambda: self.box(2 * r)])()

    def add_body(self):
        body = self.world.add_rigidbody(
            self.shape(),
            position=self.place(),
            velocity=self.vector(self.rng.choice([1, 100])),
            mass=self.rng.choice([1, 1, 30]),
            material=tumble.PhysicsMaterial(bounciness=self.rng.choice([0, 0.8])),
            collision_detection=self.rng.choice(list(CollisionDetection)),
        )
        if self.rng.random() < 0.3:
            body.on_collision_enter(lambda _: self.edit())

    def add_joint(self, a):
        b = self.rng.choice([None, *(x for x in self.world.rigidbodies if x is not a)])
        hinges = [j for j in self.world.joints if "Hinge" in type(j).__name__ and not j.is_broken]
        name = self.rng.choice(["Fixed", "Hinge", "Hinge", "Slider", "Distance", "Spring", "Gear"])
        kind = getattr(tumble, f"{name}Joint{self.suffix}")
        if name != "Gear":
            self.world.add_joint(kind(a, b, break_force=self.rng.choice([300, math.inf])))
        elif len(hinges) > 1:
            self.world.add_joint(kind(*self.rng.sample(hinges, 2), 2))

    def edit(self):
        world, rng = self.world, self.rng
        if len(world.rigidbodies) < 12:
            return self.add_body()
        body, other = rng.sample(world.rigidbodies, 2)
        collider = rng.choice(world.colliders[1:] or world.colliders)
        edits = [
            self.add_body,
            lambda: self.add_joint(body),
            lambda: world.remove(body),
            lambda: world.remove(collider),
            lambda: world.joints and world.remove(rng.choice(world.joints)),
            lambda: world.add_collider(self.shape(), position=self.place(), one_way=True),
            lambda: body.add_collider(self.shape(), position=self.vector(1)),
            lambda: world.add_collider(
                self.box(2), position=self.place(), is_trigger=True,
                effector=tumble.BuoyancyEffector(2),
            ),
            lambda: setattr(body, "is_kinematic", not body.is_kinematic),
            lambda: setattr(body, "position", self.place()),
            lambda: setattr(body, "constraints", Constraints(rng.randrange(64))),
            lambda: setattr(collider, "enabled", not collider.enabled),
            lambda: setattr(collider, "is_trigger", not collider.is_trigger),
            lambda: setattr(collider, "shape", self.shape()),
            lambda: setattr(collider, "layer", rng.randrange(3)),
            lambda: body.move_position(body.position + self.vector(0.3)),
            lambda: body.sleep(),
            lambda: body.drop_through(),
            lambda: world.ignore_collision(body, other, rng.random() < 0.5),
            lambda: world.ignore_layer_collision(1, rng.randrange(3), rng.random() < 0.5),
            lambda: world.shape_cast(self.shape(), self.place(), self.vector()),
            lambda: world.raycast_batch([self.place()] * 3, self.vector()),
        ]  # fmt: skip
        rng.choice(edits)()

    def step(self):
        self.world.step()
        for event in (*self.world.trigger_events(), *self.world.collision_events()):
            pair = type(event), frozenset((event.collider.id, event.this_collider.id))
            self.open_pairs[pair] += {Phase.ENTER: 1, Phase.STAY: 0, Phase.EXIT: -1}[event.phase]
            assert self.open_pairs[pair] == (event.phase is not Phase.EXIT)

    def run(self, steps):
        for _ in range(steps):
            for _ in range(self.rng.randrange(4)):
                self.edit()
            self.step()
        return [(*b.position, *b.velocity) for b in self.world.rigidbodies]


@contextlib.contextmanager
def without_advice():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tumble.PhysicsWarning)
        yield


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_random_edits_keep_numbers_finite_and_events_paired(dimensions, seed):
    editor = Editor(dimensions, seed, 1)
    with without_advice():
        assert all(math.isfinite(x) for row in editor.run(400) for x in row)
        for body in editor.world.rigidbodies:
            editor.world.remove(body)
        editor.step()
    assert not any(editor.open_pairs.values())


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_same_edits_give_the_same_bits(dimensions):
    with without_advice():
        assert Editor(dimensions, 7, 1).run(300) == Editor(dimensions, 7, 2).run(300)
