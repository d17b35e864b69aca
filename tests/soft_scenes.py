"""Small soft bodies for tests, alike in 3D and 2D. In 2D a sheet is a rope."""

import numpy as np

import tumble


def sheet(dim, world, start, end, count=9, depth=2, **settings):
    """From one (x, y) point to another, and in 3D `depth` wide along z."""
    if dim.n == 2:
        return world.add_rope(np.linspace(start, end, count), **settings)
    across = (*np.subtract(end, start), 0)
    mesh = tumble.cloth_grid((*start, -depth / 2), across, (0, 0, depth), count, count)
    return world.add_cloth(*mesh, **settings)


def taut_sheet(dim, world, start, end, count=9, depth=2, **settings):
    """The same, pinned all round."""
    body = sheet(dim, world, start, end, count, depth, **settings)
    places = np.indices((count,) * (dim.n - 1)).reshape(dim.n - 1, -1)
    body.pin(np.isin(places, (0, count - 1)).any(axis=0))
    return body


def jelly(dim, world, x=0, y=0, size=1, **settings):
    settings = {"resolution": 2} | settings
    return world.add_soft_body(dim.cube(size), position=dim.vec(x, y), **settings)
