"""GameObjects in a hierarchy over a world, and the plain-data description that files become."""

from functools import partial
from importlib import import_module

from tumble.scene.game_object import GameObject
from tumble.scene.scene import Scene
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.scripts.constant_force import ConstantForce
from tumble.scene.transform import Transform

__all__ = ["Behaviour", "ConstantForce", "GameObject", "Scene", "Transform"]

Scene._adding = partial(import_module, "tumble.scene.conversion.adding")
