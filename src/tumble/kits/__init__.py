"""Ready-made assemblies of bodies and joints."""

from tumble.kits.character.controller import (
    CharacterController,
    CharacterController2D,
    CollisionFlags,
)
from tumble.kits.character.ground import CharacterHit, GroundCheck
from tumble.kits.ragdoll.doll import Ragdoll
from tumble.kits.ragdoll.skeleton import Bone, BoneTransform
from tumble.kits.vehicle.parts import Engine, Gearbox, Suspension, Tyre
from tumble.kits.vehicle.vehicle import Vehicle
from tumble.kits.vehicle.wheel import Wheel

__all__ = [
    "Bone",
    "BoneTransform",
    "CharacterController",
    "CharacterController2D",
    "CharacterHit",
    "CollisionFlags",
    "Engine",
    "Gearbox",
    "GroundCheck",
    "Ragdoll",
    "Suspension",
    "Tyre",
    "Vehicle",
    "Wheel",
]
