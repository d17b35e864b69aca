"""Ready-made assemblies of bodies and joints."""

from tumble.kits.ragdoll.doll import Ragdoll
from tumble.kits.ragdoll.skeleton import Bone, BoneTransform

__all__ = ["Bone", "BoneTransform", "Ragdoll"]
