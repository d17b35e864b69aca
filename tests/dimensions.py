"""What differs between 3D and 2D, so that one test can run in both.

Scenes lie in the x-y plane, and turn about z.
"""

import itertools
import math

import numpy as np

import tumble

G = 9.81
DT = 1 / 60


def run(world, steps):
    for _ in range(steps):
        world.step()


def material(friction=0.6, bounciness=0, **more):
    return tumble.PhysicsMaterial(friction=friction, bounciness=bounciness, **more)


ICE = material(0)
RUBBER = material(0, 1)


class Dimension:
    n: int
    World: type
    convex_kinds: tuple[str, ...]
    ground_kinds: tuple[str, ...]

    def world(self, gravity=-G, **settings):
        """Default settings, but 60 steps a second and no angular drag. `gravity` is along y."""
        defaults = {"fixed_delta_time": DT, "allow_sleep": True, "bounce_threshold": 1}
        return self.World.textbook(gravity=self.vec(0, gravity), **defaults | settings)

    def vec(self, x, y, z=0):
        """2D drops z."""
        return (x, y, z)[: self.n]

    def cube(self, size=1):
        return self.box(size, size)

    def corners(self, size=1):
        return np.array(list(itertools.product((-size / 2, size / 2), repeat=self.n)))

    def convex(self, kind, size=1):
        """A shape that is `size` tall and at most that wide, centred on its origin."""
        return {
            "ball": lambda: self.ball(size / 2),
            "box": lambda: self.cube(size),
            "capsule": lambda: self.capsule(0.3 * size, size),
            "cylinder": lambda: tumble.Cylinder(size / 2, size),
            "hull": lambda: self.hull(self.corners(size)),
        }[kind]()

    def floor(self, world, kind="box", size=100, **settings):
        """A static collider with its top at y = 0."""
        shape = {
            "box": lambda: self.box(size, size / 10),
            "hull": lambda: self.hull(self.corners(size) * self.vec(1, 0.1, 1)),
            "mesh": lambda: self.flat_mesh(size, size / 20),
            "height field": lambda: tumble.HeightField(np.zeros((21, 21)), size / 20),
            "plane": tumble.Plane,
        }[kind]()
        y = -size / 20 if kind in ("box", "hull") else 0
        return world.add_collider(shape, position=self.vec(0, y), **settings)

    def add(self, world, shape, x=0, y=0, vx=0, vy=0, **settings):
        """A body at (x, y) that moves at (vx, vy)."""
        place, velocity = self.vec(x, y), self.vec(vx, vy)
        return world.add_rigidbody(shape, position=place, velocity=velocity, **settings)

    def fix(self, world, shape, x=0, y=0, **settings):
        """A static collider at (x, y)."""
        return world.add_collider(shape, position=self.vec(x, y), **settings)


class Three(Dimension):
    n = 3
    World = tumble.World
    convex_kinds = ("ball", "box", "capsule", "cylinder", "hull")
    ground_kinds = ("box", "hull", "mesh", "height field", "plane")
    ball_inertia = 2 / 5  # Of m r².

    ball = staticmethod(tumble.Sphere)
    capsule = staticmethod(tumble.Capsule)
    hull = staticmethod(tumble.ConvexHull)

    def box(self, width, height, depth=None):
        """As deep as it is wide, unless told."""
        return tumble.Box((width, height, width if depth is None else depth))

    def flat_mesh(self, size, cell):
        """A square at y = 0 that faces up."""
        samples = round(size / cell) + 1
        grid = tumble.HeightField(np.zeros((samples, samples)), cell)
        return tumble.Mesh(grid.vertices, grid.triangles)

    def profile(self, points, depth=20):
        """A surface through (x, y) points. Going from left to right, it faces up."""
        vertices = [(x, y, z) for x, y in points for z in (-depth / 2, depth / 2)]
        quad = np.array([0, 1, 2, 1, 3, 2])
        return tumble.Mesh(vertices, np.concatenate([quad + 2 * i for i in range(len(points) - 1)]))

    def rotation(self, degrees):
        return tumble.Quaternion.angle_axis(degrees, (0, 0, 1))

    def angle(self, rotation):
        """In degrees, from -180 to 180."""
        x, y, _ = rotation * tumble.Vector3(1, 0, 0)
        return math.degrees(math.atan2(y, x))

    def about_z(self, amount):
        """A spin or a torque."""
        return (0, 0, amount)

    def z_of(self, angular):
        return angular[2]

    def inertia(self, body):
        """About z."""
        axis = body.inertia_tensor_rotation.inverse * tumble.Vector3(0, 0, 1)
        return float(np.dot(np.square(axis), body.inertia_tensor))


class Two(Dimension):
    n = 2
    World = tumble.World2D
    convex_kinds = ("ball", "box", "capsule", "hull")
    ground_kinds = ("box", "hull", "mesh")
    ball_inertia = 1 / 2

    ball = staticmethod(tumble.Circle)
    capsule = staticmethod(tumble.Capsule2D)

    def world(self, gravity=-G, **settings):
        return super().world(gravity, units_per_metre=1, **settings)  # Large bodies are meant.

    def hull(self, points):
        """The points must all be corners."""
        x, y = (points - np.mean(points, axis=0)).T
        return tumble.Polygon(points[np.argsort(np.arctan2(y, x))])

    def box(self, width, height, depth=None):
        return tumble.Rectangle((width, height))

    def flat_mesh(self, size, cell):
        samples = round(size / cell) + 1
        return tumble.Chain([(x, 0) for x in np.linspace(-size / 2, size / 2, samples)])

    def profile(self, points, depth=None):
        return tumble.Chain(points)

    def rotation(self, degrees):
        return degrees

    angle = about_z = z_of = rotation

    def inertia(self, body):
        return body.inertia_tensor


DIMENSIONS = {"3D": Three(), "2D": Two()}
