"""GameObjects in a hierarchy over a world, and the plain-data description that files become."""

from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.transform import Transform

__all__ = ["GameObject", "Scene", "Transform"]
