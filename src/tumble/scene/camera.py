"""`scene.camera`: a script on an ordinary object, so that snapshots and files keep it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from tumble import _core
from tumble.physics import Quaternion, Vector3
from tumble.physics.world import AnyWorld
from tumble.scene.game_object import GameObject
from tumble.scene.planar import heading
from tumble.scene.scripts.behaviour import Behaviour
from tumble.scene.shown_world import is_y_down, main_world, metre
from tumble.scene.transform import Transform
from tumble.scene.values import as_vector
from tumble.unity_names import refusing

if TYPE_CHECKING:
    from tumble.scene.scene import Scene

SETTINGS = "field_of_view", "orthographic", "orthographic_size", "near_clip_plane"  # In files.

_NARROWEST, _WIDEST = 0.01, 179.0  # Degrees of the field of view.
_DEPTH = 10.0  # m behind the origin at which a new camera stands.


class Layout(NamedTuple):
    """What the world that is shown decides about a view."""

    is_2d: bool
    is_y_down: bool
    metre: float

    @classmethod
    def of(cls, world: AnyWorld) -> Layout:
        return cls(world._dimensions == 2, is_y_down(world), metre(world))


class Projection(NamedTuple):
    """A camera's view at one instant."""

    eye: Vector3
    right: Vector3
    up: Vector3
    forward: Vector3
    half_height: float  # Of what is seen: at any depth if it is orthographic, or else at depth 1.
    is_orthographic: bool


@refusing(
    fov="use field_of_view",
    far_clip_plane="the view has no far plane",
    parent="set transform.parent",
    local_position="set transform.local_position",
    local_rotation="set transform.local_rotation",
    euler_angles="set transform.euler_angles",
    local_euler_angles="set transform.local_euler_angles",
)
class Camera(Behaviour):
    """What the window shows. It looks along its transform's `forward`.

    Pixels count from the top left of a view of `input.screen_size`. In a 2D scene it always looks
    along −Z, so only its x, its y and its turn about Z matter.
    """

    _tumble_name: str = "tumble.Camera"  # In files, where a user's script may be called Camera.

    @property
    def position(self) -> Vector3:
        return self.transform.position

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.transform.position = value

    @property
    def rotation(self) -> Quaternion:
        return self.transform.rotation

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self.transform.rotation = value

    @property
    def forward(self) -> Vector3:
        return self.transform.forward

    @forward.setter
    def forward(self, value: ArrayLike) -> None:
        self.transform.forward = value

    # Each setting is stored under its public name, so a file's value passes through the setter.

    @property
    def field_of_view(self) -> float:
        """Degrees from the top of a perspective view to its bottom. The default is 60."""
        return float(vars(self).get("field_of_view", 60))

    @field_of_view.setter
    def field_of_view(self, value: float) -> None:
        degrees = _core.check_finite(value, "field_of_view")
        if not _NARROWEST <= degrees <= _WIDEST:
            limits = f"from {_NARROWEST:g} to {_WIDEST:g} degrees"
            raise ValueError(f"field_of_view must be {limits}, got {value!r}")
        vars(self)["field_of_view"] = degrees

    @property
    def orthographic(self) -> bool:
        """Whether far things look as large as near ones. It is always true in a 2D scene."""
        return bool(vars(self).get("orthographic")) or self._layout.is_2d

    @orthographic.setter
    def orthographic(self, value: bool) -> None:
        vars(self)["orthographic"] = _core.check_flag(value, "orthographic")

    @property
    def orthographic_size(self) -> float:
        """Half the height of an orthographic view, in the world's units. The default is 5 m."""
        return float(vars(self).get("orthographic_size") or 5 * self._layout.metre)

    @orthographic_size.setter
    def orthographic_size(self, value: float) -> None:
        vars(self)["orthographic_size"] = _core.check_size(value, "orthographic_size")

    @property
    def near_clip_plane(self) -> float:
        """In 3D, nothing nearer than this is drawn. The default is 0.1 m."""
        return float(vars(self).get("near_clip_plane", 0.1))

    @near_clip_plane.setter
    def near_clip_plane(self, value: float) -> None:
        vars(self)["near_clip_plane"] = _core.check_size(value, "near_clip_plane")

    def look_at(
        self, target: ArrayLike | Transform | GameObject, up: ArrayLike = (0, 1, 0)
    ) -> None:
        """Bring a place or an object to the middle of the view: by turning, or in 2D by moving."""
        if not self._layout.is_2d:
            self.transform.look_at(target, up)
            return
        place: Any = getattr(target, "transform", target)
        point = place.position if isinstance(place, Transform) else as_vector(place, "target")
        self.position = point.x, point.y

    def screen_point_to_ray(self, pixel: ArrayLike) -> tuple[Vector3, Vector3]:
        """The origin and the direction of what a pixel shows. In 2D the origin is that point."""
        point = as_vector(pixel, "pixel")
        view = self._projection()
        width, height = self.scene.input.screen_size
        across = view.right * (2 * point.x - width) + view.up * (height - 2 * point.y)
        across *= view.half_height / height
        if not view.is_orthographic:
            return view.eye, (view.forward + across).normalized
        origin = view.eye + across
        return (origin.replace(z=0) if self._layout.is_2d else origin), view.forward

    def world_to_screen_point(self, point: ArrayLike) -> Vector3:
        """The pixel that shows a point, as x and y. z is its depth, negative behind the camera."""
        place = as_vector(point, "point")
        view = self._projection()
        width, height = self.scene.input.screen_size
        offset = place - view.eye
        depth = offset.dot(view.forward)
        half_height = view.half_height * (1 if view.is_orthographic else depth)
        # A point level with the eye is on no pixel, and gets the middle one.
        scale = height / (2 * half_height) if abs(half_height) > 1e-12 else 0
        x = width / 2 + scale * offset.dot(view.right)
        y = height / 2 - scale * offset.dot(view.up)
        return Vector3(x, y, depth)

    @property
    def _layout(self) -> Layout:
        return self.scene._main_camera.layout

    def _projection(self) -> Projection:
        layout, rotation = self._layout, self.rotation
        if layout.is_2d:  # A parent that is flipped to face the other way must not mirror the view.
            rotation = Quaternion.euler(0, 0, heading(rotation))
        up = Vector3.down if layout.is_y_down else Vector3.up
        axes = rotation * Vector3.right, rotation * up, rotation * Vector3.forward
        if self.orthographic:
            return Projection(self.position, *axes, self.orthographic_size, True)
        slope = math.tan(math.radians(self.field_of_view) / 2)
        return Projection(self.position, *axes, slope, False)


class MainCamera:
    """Keeps track of a scene's camera, which may be destroyed, and brought back by a restore."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.last: Camera | None = None  # None while the scene has never had one.
        self.window_layout: Layout | None = None  # A window keeps the one with which it opened.
        scene.input._ray_through_camera = self._ray

    @property
    def layout(self) -> Layout:
        return self.window_layout or Layout.of(main_world(self._scene._worlds))

    def find(self) -> Camera | None:
        if self.last is None:
            return None
        owner = self.last.game_object
        if not owner.is_destroyed and self.last in owner.behaviours:
            return self.last
        for thing in self._scene.objects:
            if camera := thing.get_behaviour(Camera):
                self.last = camera
                return camera
        return None

    def find_or_create(self) -> Camera:
        if camera := self.find():
            return camera
        height = 0 if self.layout.is_2d else 1
        owner = self._scene.create("Main Camera", position=(0, height, _DEPTH))
        self.last = owner.add_behaviour(Camera())
        return self.last

    def in_use(self) -> Camera | None:
        """The camera, if the scene is seen through it."""
        camera = self.find()
        return camera if camera and camera.enabled else None

    def rescue_from(self, doomed: object) -> None:
        """Unparent the camera if it lies below an object that is about to be destroyed."""
        if isinstance(doomed, GameObject) and not doomed.is_destroyed and (camera := self.find()):
            parent = camera.transform.parent
            if parent is not None and parent.is_child_of(doomed):
                camera.transform.set_parent(None)

    def _ray(self, pixel: ArrayLike) -> tuple[Vector3, Vector3] | None:
        camera = self.in_use()
        return None if camera is None else camera.screen_point_to_ray(pixel)
