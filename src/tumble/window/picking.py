"""Picking a body with the mouse, and pulling it about."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble.physics import Circle, SoftBody, Sphere
from tumble.physics.arrays import Floats
from tumble.physics.world import AnyWorld
from tumble.rendering import RenderCamera
from tumble.rendering.mouse_joint import MouseJoint, can_be_pulled

_REACH = 3  # Pixels by which a click may miss in 2D, or miss a rope.


class Picker(MouseJoint):
    def __init__(self, world: AnyWorld) -> None:
        super().__init__()
        self._world = world
        self._depth = 0.0  # From the eye, along the line of sight.

    def grab(self, camera: RenderCamera, pixel: ArrayLike) -> None:
        self.drop()
        origin, direction = camera.rays(pixel)
        body, point = self._under(camera, origin, direction)
        if body is None:
            return
        if self._world._dimensions == 3:
            self._depth = float((point - origin) @ camera.axes[2])
        self.hold(body, point)

    def move(self, camera: RenderCamera, pixel: ArrayLike) -> None:
        if self.picked is None:
            return
        origin, direction = camera.rays(pixel)
        point = origin + direction * (self._depth / (direction @ camera.axes[2]))
        self.pull_to(point[: self._world._dimensions])

    def _under(self, camera: RenderCamera, origin: Floats, direction: Floats) -> tuple[Any, Floats]:
        """The body there that can be pulled, if any. A hidden wall is not in the way."""
        reach = _REACH * camera.span / camera.size[1]
        if self._world._dimensions == 2:
            tip = Circle(reach)
            found = [(c, origin[:2]) for c in reversed(self._world.overlap(tip, origin[:2]))]
        else:
            hits = list(self._world.raycast_all(origin, direction))
            if self._world._soft_bodies:  # A rope may be thinner than a pixel.
                near = self._world.shape_cast_all(Sphere(reach), origin, direction)
                hits += (hit for hit in near if hit.soft_body and hit.soft_body.kind == "rope")
                hits.sort(key=lambda hit: hit.distance)
            found = [(hit.collider, np.array(hit.point)) for hit in hits]
        for collider, point in found:
            body = collider if isinstance(collider, SoftBody) else collider.rigidbody
            owner = collider.game_object
            if can_be_pulled(body):
                return body, point
            if self._world._dimensions == 3 and not (owner and owner.hidden):
                break
        return None, origin
