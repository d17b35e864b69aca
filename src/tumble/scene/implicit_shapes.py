"""glTF's implicit shapes, from their sizes. Those without an exact form become convex hulls."""

import itertools
import math
from typing import Any

import numpy as np

from tumble.physics.shapes import THINNEST
from tumble.scene import description as d
from tumble.scene.frame import Frame

ENDLESS = 2000.0  # m, for a side of a plane that has no size and cannot be a half-space.
_MAX_SCALE_RATIO = 1.01  # Scales closer than this ratio leave a round shape round.

# A shape's `type`, and all its sizes under glTF's names. A capsule's `height` is between the
# centres of its ends, unless `includesEnds` is set.
Sizes = dict[str, Any]


def implicit_shape(sizes: Sizes) -> d.Shape | None:
    """None for a shape of no size. A plane is a rectangle."""
    kind = sizes["type"]
    if kind == "plane":
        return rectangle(sizes["sizeX"], sizes["sizeZ"])
    if kind == "sphere":
        return d.Sphere(sizes["radius"]) if sizes["radius"] else None
    if kind == "box":
        # glTF forbids a flat box, but Blender exports one for a floor that was made from a plane.
        x, y, z = (side or THINNEST * max(sizes["size"]) for side in sizes["size"])
        return d.Box((x, y, z)) if any(sizes["size"]) else None
    top, bottom, height = sizes["radiusTop"], sizes["radiusBottom"], sizes["height"]
    if top == bottom == 0:
        return None
    if kind == "cylinder":
        height = height or THINNEST * 2 * max(top, bottom)
        return d.Cylinder(top, height) if top == bottom else _cylinder_hull(top, bottom, height)
    between = max(0.0, height - top - bottom) if sizes["includesEnds"] else height
    if top != bottom:
        return _capsule_hull(top, bottom, between)
    return d.Capsule(top, between + 2 * top) if between else d.Sphere(top)


def keeps_its_type(shape: d.Shape, frame: Frame) -> bool:
    """Whether the shape keeps its type in this frame: a sphere, say, and not an ellipsoid."""
    if isinstance(shape, d.ConvexHull | d.Mesh | d.Plane):
        return True
    x, y, z = map(abs, frame.scale)
    alike = (x, z) if isinstance(shape, d.Cylinder) else (x, y, z)
    is_uniform = isinstance(shape, d.Box) or max(alike) <= _MAX_SCALE_RATIO * min(alike)
    return is_uniform and frame.shear is None


def as_hull(shape: d.Shape) -> d.Shape:
    """Approximates a shape by a convex hull, which can take any scale and shear."""
    match shape:
        case d.Box(size):
            return d.ConvexHull(np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size)
        case d.Sphere(radius):
            return _capsule_hull(radius, radius, 0.0)
        case d.Capsule(radius, height):
            return _capsule_hull(radius, radius, height - 2 * radius)
        case d.Cylinder(radius, height):
            return _cylinder_hull(radius, radius, height)
    return shape


def rectangle(size_x: float = ENDLESS, size_z: float = ENDLESS) -> d.Mesh:
    x, z = size_x / 2, size_z / 2
    corners = np.array([(-x, 0, -z), (-x, 0, z), (x, 0, z), (x, 0, -z)])
    return d.Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)]))


def _ring(radius: float, y: float, count: int) -> d.Points:
    angles = np.arange(count if radius > 1e-12 else 1) * (2 * math.pi / count)
    return np.stack([radius * np.cos(angles), np.full_like(angles, y), radius * np.sin(angles)], 1)


def _cylinder_hull(top: float, bottom: float, height: float) -> d.ConvexHull:
    return d.ConvexHull(np.vstack([_ring(top, height / 2, 32), _ring(bottom, -height / 2, 32)]))


def _capsule_hull(top: float, bottom: float, between: float) -> d.ConvexHull:
    """The hull of two spheres, in under 255 points that include the ends of all three axes."""
    # If the radii differ the side is a cone, which is tangent to the spheres at this latitude.
    slope = (bottom - top) / max(between, abs(bottom - top), 1e-300)
    tangent = math.asin(slope)
    latitudes = [math.radians(degrees) for degrees in range(-90, 91, 15)]
    rings = [(top, between / 2, a) for a in (tangent, *(a for a in latitudes if a > tangent))]
    rings += [(bottom, -between / 2, a) for a in (tangent, *(a for a in latitudes if a < tangent))]
    points = np.vstack([_ring(r * math.cos(a), y + r * math.sin(a), 16) for r, y, a in rings])
    return d.ConvexHull(np.unique(points, axis=0))
