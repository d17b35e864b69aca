"""The physics of a first-person controller, to which each framework adds its input."""

import math
from typing import Any

from panda3d.core import LVector3f, NodePath

from tumble import _core
from tumble.adapters._scene_graph import axes
from tumble.adapters._scene_graph.adapter import NodeAdapter
from tumble.adapters._scene_graph.axes import Pose
from tumble.adapters._scene_graph.checks import keywords_of
from tumble.adapters._scene_graph.link import Link
from tumble.kits import CharacterController
from tumble.kits.character import controller
from tumble.physics import Interpolation, Vector3

# A character's keywords, less those that Ursina's entities have too.
SETTINGS = {"radius", "height", "layer", "interpolation", *controller.SETTINGS} - {"up"}
STEEPEST_LOOK = 89  # Degrees up or down.
# A window takes the pointer only as a frame ends, and may move it then. Until it has been centred
# after that, its distance from the middle is no move of the mouse.
LOCKING_FRAMES = 2
NEAR_PLANE = 0.05  # m. Its corners must stay within the capsule, or one would see through walls.
_EYE_DEPTH = 0.15  # m below the top of the head.
_DEFAULTS: dict[str, Any] = {
    "height": 1.8,
    "radius": 0.3,
    "name": "player",
    "interpolation": Interpolation.INTERPOLATE,
}


class Walker:
    """A character whose feet a node follows. Moving the node teleports it."""

    @keywords_of("FirstPersonController")
    def __init__(self, adapter: NodeAdapter[Any], node: Any, options: dict[str, Any]) -> None:
        self._adapter, self._node = adapter, node
        options = _DEFAULTS | options
        height = _core.check_size(options["height"], "height")
        centre = Vector3(*NodePath.get_pos(node, adapter._root)) + axes.up() * height / 2
        self.character: CharacterController
        if adapter._scene is None:
            self.character = CharacterController(adapter.world, centre, **options)
        else:
            owner = adapter._scene.create(options["name"], position=centre)
            try:
                self.character = owner.add_character_controller(**options)
            except BaseException:
                adapter._scene.destroy(owner)
                raise
        self.character.desired_velocity = Vector3.zero
        body = self.character.body
        self._link = Link(node, body, self._feet(), rotates=False, owned=body)
        adapter._links.add(self._link)

    def walk(self, right: float, ahead: float, speed: float) -> float:
        """Goes by the node's heading. Returns the height of the eyes, which a crouch lowers."""
        wish = LVector3f.right() * right + LVector3f.forward() * ahead
        way = NodePath.get_quat(self._node, self._adapter._root).xform(wish)
        speed = _core.check_not_negative(speed, "speed")
        self.character.desired_velocity = Vector3(*way).clamp_magnitude(1) * speed
        return self.fit_height()

    def fit_height(self) -> float:
        """Keeps the node at the feet after a change of height. Returns that of the eyes."""
        self._link.local = self._feet()
        return self.character.height - _EYE_DEPTH

    def jump(self, height: float) -> None:
        """From the ground, with the speed that gravity uses up over this height: v² = 2gh."""
        character = self.character
        if not character.is_removed and character.is_grounded:
            own, world = character.gravity, self._adapter.world.gravity.magnitude
            gravity = (world if own is None else own) * character.gravity_scale
            height = _core.check_not_negative(height, "jump_height")
            character.jump(math.sqrt(2 * max(gravity, 0) * height))

    def _feet(self) -> Pose:
        return Pose(axes.up() * -self.character.height / 2)


def check_settings(adapter: object, kind: type, speed: float, jump_height: float) -> None:
    if not isinstance(adapter, kind):
        raise TypeError(f"adapter must be an Adapter of {kind.__module__}, got {adapter!r}")
    _core.check_not_negative(speed, "speed")
    _core.check_not_negative(jump_height, "jump_height")
