"""What every renderer shares: one frame type, one camera, and shapes as meshes."""

from tumble.rendering.camera import RenderCamera
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import ColliderState, RenderCollider, RenderFrame
from tumble.rendering.meshes import outline, surface
from tumble.rendering.palette import shaded
from tumble.rendering.soft_shapes import RenderSoftBody, SoftShape, soft_outline, soft_surface

__all__ = [
    "ColliderState",
    "FrameExtractor",
    "RenderCamera",
    "RenderCollider",
    "RenderFrame",
    "RenderSoftBody",
    "SoftShape",
    "outline",
    "shaded",
    "soft_outline",
    "soft_surface",
    "surface",
]
