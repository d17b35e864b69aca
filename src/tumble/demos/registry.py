"""The list of built-in scenes."""

from collections.abc import Callable
from dataclasses import dataclass

from tumble.scene import Scene

Point = tuple[float, ...]
Build = Callable[[Scene], None]


@dataclass(frozen=True)
class Demo:
    name: str
    summary: str
    build: Build
    seconds: float  # Long enough for it to play out.
    target: Point  # What a camera looks at.
    eye: Point | None  # In 3D, the camera's position.
    span: float | None  # In 2D, the height of the view in metres.

    def scene(self) -> Scene:
        scene = Scene()
        self.build(scene)
        return scene


DEMOS: dict[str, Demo] = {}


def demo(
    *, target: Point, eye: Point | None = None, span: float | None = None, seconds: float = 5
) -> Callable[[Build], Build]:
    """List a function that fills a scene, under its name and with its docstring as the summary."""

    def register(build: Build) -> Build:
        name = build.__name__.replace("_", "-")
        DEMOS[name] = Demo(name, build.__doc__ or "", build, seconds, target, eye, span)
        return build

    return register
