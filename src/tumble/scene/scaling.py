"""Shapes under a transform's scale, by Unity's rules."""

import math

import numpy as np

from tumble.physics import (
    Box,
    Capsule,
    Capsule2D,
    Chain,
    Circle,
    ConvexHull,
    Cylinder,
    HeightField,
    Mesh,
    Polygon,
    Rectangle,
    Sphere,
    Tilemap,
    Vector3,
)
from tumble.physics.grid_edits import scaled_heights
from tumble.physics.shapes import THINNEST, AnyShape, solid_hull
from tumble.scene.frame import ORIGIN

SLIVER = 1e-3  # A scale that leaves a shape of 1 mm the least size that there is.


def scaled(shape: AnyShape, scale: Vector3, shear: tuple[float, ...] | None) -> AnyShape:
    """What shrinks or turns edge-on past the least size keeps a sliver, so an animation goes on."""
    try:
        return _exactly_scaled(shape, scale, shear)
    except ValueError:
        if min(map(abs, scale)) >= SLIVER:
            raise
    least = max(SLIVER, THINNEST * max(map(abs, scale)))
    thicker = (s if abs(s) >= SLIVER else math.copysign(least, s) for s in scale)
    return _exactly_scaled(shape, Vector3(*thicker), None)


def _exactly_scaled(shape: AnyShape, scale: Vector3, shear: tuple[float, ...] | None) -> AnyShape:
    """Round shapes take the largest scale across their radius; only those made of points shear."""
    if (scale == ORIGIN.scale and shear is None) or not any(scale):
        return shape
    stretch = ORIGIN._replace(scale=scale, shear=shear).stretch
    least = THINNEST * max(map(abs, scale))
    x, y, z = (abs(s) or least for s in scale)
    if isinstance(shape, Circle):
        return Circle(shape.radius * max(x, y))
    if isinstance(shape, Rectangle):
        return Rectangle(shape.size.scale((x, y)))
    if isinstance(shape, Capsule2D):
        return Capsule2D(shape.radius * x, max(shape.height * y, 2 * shape.radius * x))
    if isinstance(shape, Polygon | Chain):
        flat = stretch[:2, :2] if shear else np.diag((scale.x or least, scale.y or least))
        points = shape.points @ flat.T
        return Polygon(points) if isinstance(shape, Polygon) else Chain(points, shape.loop)
    if isinstance(shape, Sphere):
        return Sphere(shape.radius * max(x, y, z))
    if isinstance(shape, Box):
        return Box(shape.size.scale((x, y, z)))
    if isinstance(shape, Capsule):
        radius = shape.radius * max(x, z)
        return Capsule(radius, max(shape.height * y, 2 * radius))
    if isinstance(shape, Cylinder):
        return Cylinder(shape.radius * max(x, z), shape.height * y)
    if isinstance(shape, ConvexHull):
        return solid_hull(shape.vertices @ stretch.T)
    if isinstance(shape, Mesh):
        # A mirror would turn the triangles inside out.
        triangles = shape.triangles[:, ::-1] if np.linalg.det(stretch) < 0 else shape.triangles
        return Mesh(shape.vertices @ stretch.T, triangles)
    if isinstance(shape, HeightField):
        return HeightField(scaled_heights(shape.heights, scale), shape.spacing.scale((x, z)))
    if isinstance(shape, Tilemap):
        return Tilemap(shape.tiles, shape.tile_size.scale((scale.x or least, scale.y or least)))
    return shape
