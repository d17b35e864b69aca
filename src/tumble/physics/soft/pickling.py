"""How `pickle` and `copy.deepcopy` treat a soft body. Pickles name `removed`, so that stays."""

import copyreg
from typing import Any

from tumble.physics import pickling
from tumble.physics.material import PhysicsMaterial
from tumble.physics.soft.body import SoftBody


def removed(world: Any, key: int, name: str | None, material: PhysicsMaterial) -> SoftBody:
    body: SoftBody = pickling.removed(world, SoftBody, key % 2**32, key)  # As the core's slot is.
    body._native.name, body._native.material = name, material
    return body


def _reduce(body: SoftBody) -> tuple[Any, ...]:
    if not body.is_removed:
        return pickling.reduce(body)
    arguments = body._world, body.id, body._native.name, body.material
    return removed, arguments, (None, pickling.user_state(body, True))


copyreg.pickle(SoftBody, _reduce)
