"""Draws a scene's parameters, and builds it in either dimension.

Points are given in 3D, with the scene in the x-y plane. 2D drops z, and 3D turns the whole scene
about the vertical, so that nothing lines up with the world's axes.
"""

import itertools
import math
import zlib

import numpy as np

import tumble
from families.motion import Motion, norm

X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)
STEPS = (1 / 30, 1 / 50, 1 / 50, 1 / 60, 1 / 60, 1 / 120)  # s


def heading(degrees):
    """A unit vector in the x-y plane, anticlockwise from x."""
    return np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])


class Stage:
    def __init__(self, name, seed, refinement=1):
        self.name, self.seed = name, seed
        self.random = np.random.default_rng([zlib.crc32(name.encode()), seed])
        self.is_3d = seed % 2 == 0
        self.dt = self.choice(STEPS)
        self.refinement = refinement
        self.yaw = tumble.Quaternion.euler(0, self.uniform(0, 360) * self.is_3d, 0)
        self.bodies, self.pins, self.rods = [], [], []

    def finer(self):
        """A stage that draws the same scene, and takes a twentieth of the step."""
        return Stage(self.name, self.seed, 20)

    def uniform(self, low, high):
        return float(self.random.uniform(low, high))

    def spread(self, low, high):
        """Each decade is as likely as the next."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def count(self, low, high):
        return int(self.random.integers(low, high + 1))

    def chance(self, share=0.5):
        return self.random.random() < share

    def choice(self, options):
        return options[self.random.integers(len(options))]

    def scatter(self, size):
        """A vector with each component within ±size."""
        return self.random.uniform(-size, size, 3) * (1, 1, self.is_3d)

    def open(self, gravity=9.81, lossless=False):
        """Makes the world, at default settings. A lossless one has no drag and no sleep."""
        kind = tumble.World if self.is_3d else tumble.World2D
        settings = {"gravity": self.vector(-gravity * Y), "threads": 1}
        if not self.is_3d:
            settings["units_per_metre"] = 1  # Large bodies are meant.
        make = kind.textbook if lossless else kind
        self.world = make(fixed_delta_time=self.dt / self.refinement, **settings)
        self.gravity = gravity

    def vector(self, v):
        return tuple(self.yaw * tuple(v)) if self.is_3d else tuple(v[:2])

    def angular(self, v):
        return self.vector(v) if self.is_3d else float(v[2])

    def rotation(self, degrees, about_y=0):
        if not self.is_3d:
            return degrees
        return (
            self.yaw
            * tumble.Quaternion.euler(0, about_y, 0)
            * tumble.Quaternion.euler(0, 0, degrees)
        )

    def box(self, width, height, depth):
        return (
            tumble.Box((width, height, depth)) if self.is_3d else tumble.Rectangle((width, height))
        )

    def ball(self, radius):
        return tumble.Sphere(radius) if self.is_3d else tumble.Circle(radius)

    def capsule(self, radius, height):
        return (tumble.Capsule if self.is_3d else tumble.Capsule2D)(radius, height)

    def solid(self, size):
        """Any kind of shape, of any proportions, about `size` across at most."""
        width, height, depth = (
            self.random.permutation([1, *(self.spread(0.05, 1) for _ in "ab")]) * size
        )
        kind = self.choice(["box", "capsule", "cylinder", "hull"])
        if kind == "capsule":
            return self.capsule(size * self.spread(0.03, 0.4), size)
        if kind == "cylinder" and self.is_3d:
            return tumble.Cylinder(width / 2, height)
        if kind != "hull":
            return self.box(width, height, depth)
        points = self.random.normal(size=(12, 2 + self.is_3d))
        points *= (np.array([width, height, depth]) / 2)[: 2 + self.is_3d] / norm(points)[:, None]
        if self.is_3d:
            return tumble.ConvexHull(points)
        return tumble.Polygon(points[np.argsort(np.arctan2(points[:, 1], points[:, 0]))])

    def attitude(self):
        """Any rotation."""
        if not self.is_3d:
            return self.uniform(0, 360)
        parts = self.random.normal(size=4)
        return tumble.Quaternion(*parts / norm(parts))

    def track(self, line, width, **settings):
        """A surface along a line, facing its left: a mesh or a chain, or a row of blocks."""
        line = np.asarray(line)
        if self.chance(0.3):
            thickness = self.uniform(0.1, 1)
            for start, end in itertools.pairwise(line):
                degrees = math.degrees(math.atan2(*(end - start)[1::-1]))
                middle = (start + end) / 2 - heading(degrees + 90) * thickness / 2
                self.fix(
                    self.box(float(norm(end - start)), thickness, width),
                    middle,
                    degrees,
                    **settings,
                )
        elif self.is_3d:
            across = np.linspace(-width / 2, width / 2, self.count(2, 5))
            n = len(across)
            corners = [i * n + k for i in range(len(line) - 1) for k in range(n - 1)]
            faces = [t for c in corners for t in ((c, c + 1, c + n), (c + 1, c + n + 1, c + n))]
            self.fix(
                tumble.Mesh([p + Z * z for p in line for z in across], faces), ORIGIN, **settings
            )
        else:
            self.fix(tumble.Chain(line[:, :2]), ORIGIN, **settings)

    def floor(self, **settings):
        return self.fix(self.box(400, 2, 400), -Y, **settings)

    def fix(self, shape, at, degrees=0, **settings):
        place = {"position": self.vector(at), "rotation": self.rotation(degrees)}
        return self.world.add_collider(shape, **place, **settings)

    def add(self, shape, at, mass, degrees=0, about_y=0, velocity=ORIGIN, spin=ORIGIN, **settings):
        body = self.world.add_rigidbody(
            shape,
            position=self.vector(at),
            rotation=self.rotation(degrees, about_y),
            velocity=self.vector(velocity),
            angular_velocity=self.angular(spin),
            mass=mass,
            **settings,
        )
        self.bodies.append(body)
        return body

    def bar(self, start, end, mass, thickness, depth=None, is_round=False, **settings):
        """A box or a capsule from one point to another."""
        x, y, z = end - start
        length = math.hypot(x, y, z)
        degrees = math.degrees(math.atan2(y, math.hypot(x, z)))
        about_y = math.degrees(math.atan2(-z, x))
        if not self.is_3d:
            degrees = math.degrees(math.atan2(y, x))
        if is_round:
            shape, degrees = self.capsule(min(thickness, length) / 2, length), degrees - 90
        else:
            shape = self.box(length, thickness, depth or thickness)
        return self.add(shape, (start + end) / 2, mass, degrees, about_y, **settings)

    def wheel(self, at, radius, mass, **settings):
        """A disc that turns about z."""
        if not self.is_3d:
            return self.add(tumble.Circle(radius), at, mass, **settings)
        return self.add(tumble.Cylinder(radius, radius / 2), at, mass, 90, 90, **settings)

    def join(self, kind, *args, **settings):
        name = f"{kind}Joint{'' if self.is_3d else '2D'}"
        return self.world.add_joint(getattr(tumble, name)(*args, **settings))

    def _ends(self, *pairs):
        return [
            (body, body.inverse_transform_point(self.vector(at)) if body else self.vector(at))
            for body, at in pairs
        ]

    def _pinned(self, kind, a, b, at, **settings):
        self.pins.append(self._ends((a, at), (b, at)))
        return self.join(kind, a, b, self.vector(at), **settings)

    def pin(self, a, b, at, **settings):
        """A ball joint, or in 2D a hinge."""
        return self._pinned("Ball" if self.is_3d else "Hinge", a, b, at, **settings)

    def hinge(self, a, b, at, axis=Z, **settings):
        if self.is_3d:
            settings["axis"] = self.vector(axis)
        return self._pinned("Hinge", a, b, at, **settings)

    def weld(self, a, b, at, **settings):
        return self._pinned("Fixed", a, b, at, **settings)

    def slider(self, a, b, at, axis, **settings):
        return self.join("Slider", a, b, self.vector(at), self.vector(axis), **settings)

    def rod(self, a, b, at_a, at_b, is_rope=False):
        length = float(np.linalg.norm(at_a - at_b))
        self.rods.append((self._ends((a, at_a), (b, at_b)), 0 if is_rope else length, length))
        limits = (0, length) if is_rope else None
        return self.join("Distance", a, b, self.vector(at_a), self.vector(at_b), limits=limits)

    def pass_through_each_other(self):
        """As a machine's parts do, which lie side by side. Bodies added later still collide."""
        self.world.ignore_layer_collision(1, 1)
        for body in self.bodies:
            for collider in body.colliders:
                collider.layer = 1

    def run(self, seconds, read=lambda: 0, before_step=lambda: None):
        """Records the bodies, and what `read` gives, now and after every step."""
        group = self.world.group(self.bodies)
        frames = []
        for step in range(round(seconds / self.dt) + 1):
            for _ in range(self.refinement if step else 0):
                before_step()
                self.world.step()
            frames.append(
                (
                    group.positions,
                    group.rotations,
                    group.velocities,
                    group.angular_velocities,
                    read(),
                )
            )
        return Motion(self, *(np.array(column, float) for column in zip(*frames, strict=True)))
