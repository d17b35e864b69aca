"""What every renderer shares: one frame type, one camera, and shapes as meshes."""

from tumble.rendering.camera import RenderCamera
from tumble.rendering.extractor import FrameExtractor
from tumble.rendering.frame import ColliderState, RenderCollider, RenderFrame
from tumble.rendering.meshes import outline, surface
from tumble.rendering.palette import shaded

__all__ = [
    "ColliderState",
    "FrameExtractor",
    "RenderCamera",
    "RenderCollider",
    "RenderFrame",
    "outline",
    "shaded",
    "surface",
]
