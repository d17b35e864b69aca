"""The shapes of a description's colliders."""

from tumble.scene.description.values import FrozenRecord, Points, Triangles, Vec2, Vec3, snake_case


class _Shape(FrozenRecord, frozen=True, eq=False, tag=snake_case):
    """Sizes are before the node's scale. Shapes compare by identity, and colliders share them."""


class Sphere(_Shape, frozen=True):
    radius: float


class Box(_Shape, frozen=True):
    size: Vec3


class Capsule(_Shape, frozen=True):
    radius: float
    height: float  # Along Y, with both ends.


class Cylinder(_Shape, frozen=True):
    radius: float
    height: float


class ConvexHull(_Shape, frozen=True):
    points: Points  # May be flat: the hull is then given a little thickness.
    max_vertices: int = 255


class Mesh(_Shape, frozen=True):
    vertices: Points
    triangles: Triangles


class HeightField(_Shape, frozen=True):
    heights: Points  # [z, x]
    spacing: Vec2 = (1.0, 1.0)


class Plane(_Shape, frozen=True):
    """Solid below y = 0."""


class Circle(_Shape, frozen=True):
    radius: float


class Rectangle(_Shape, frozen=True):
    size: Vec2


class Capsule2D(_Shape, frozen=True):
    radius: float
    height: float


class Polygon(_Shape, frozen=True):
    points: Points


class Chain(_Shape, frozen=True):
    points: Points
    loop: bool = False


class Tilemap(_Shape, frozen=True):
    tiles: Points  # [y, x]
    tile_size: Vec2 = (1.0, 1.0)


Shape3D = Sphere | Box | Capsule | Cylinder | ConvexHull | Mesh | HeightField | Plane
Shape2D = Circle | Rectangle | Capsule2D | Polygon | Chain | Tilemap
Shape = Shape3D | Shape2D
