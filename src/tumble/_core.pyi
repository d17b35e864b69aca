# Written by tools/write_stub.py.
# mypy: ignore-errors
"""Tumble's engine. Private: use the classes that `tumble` exports."""

from collections.abc import Iterable, Iterator, Sequence
import enum
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    TypeVar,
    overload
)

import numpy
import numpy.typing
from numpy.typing import NDArray


V = TypeVar("V")

R = TypeVar("R")

A = TypeVar("A")

B = TypeVar("B")

C = TypeVar("C")

class ForceMode(enum.Enum):
    """How a push is meant."""

    FORCE = 0
    """N, over the next step."""

    ACCELERATION = 1
    """m/s², over the next step, whatever the mass."""

    IMPULSE = 2
    """N·s, at once."""

    VELOCITY_CHANGE = 3
    """m/s, at once, whatever the mass."""

class Combine(enum.IntEnum):
    """How two materials' values make one. Of two modes the higher wins."""

    AVERAGE = 0

    GEOMETRIC_MEAN = 1

    MINIMUM = 2

    MULTIPLY = 3

    MAXIMUM = 4

class Constraints(enum.Flag):
    """Frozen axes: the world's for position, the body's own for rotation."""

    _boundary_: enum.FlagBoundary = enum.FlagBoundary.STRICT

    _flag_mask_: int = 63

    _singles_mask_: int = 63

    _all_bits_: int = 127

    _inverted_: None = None

    NONE = 0

    FREEZE_POSITION_X = 1

    FREEZE_POSITION_Y = 2

    FREEZE_POSITION_Z = 4

    FREEZE_ROTATION_X = 8

    FREEZE_ROTATION_Y = 16

    FREEZE_ROTATION_Z = 32

    FREEZE_POSITION = 7

    FREEZE_ROTATION = 56

    FREEZE_ALL = 63

class Interpolation(enum.Enum):
    """What `render_position` and `render_rotation` show between steps."""

    NONE = 0

    INTERPOLATE = 1
    """Between the last two steps: smooth, and one step late."""

    EXTRAPOLATE = 2
    """Ahead along the velocity."""

class CollisionDetection(enum.Enum):
    """What a fast body is kept from passing through."""

    DISCRETE = 0
    """Nothing."""

    CONTINUOUS = 1
    """Static and kinematic colliders."""

    CONTINUOUS_DYNAMIC = 2
    """Every collider."""

    CONTINUOUS_SPECULATIVE = 3
    """Every collider, by contacts made ahead of time, for spin too."""

class Phase(enum.Enum):
    """Where an event stands in a touch or an overlap."""

    ENTER = 0

    STAY = 1

    EXIT = 2

def check_size(value: object | None, name: str) -> float: ...

def check_finite(value: object | None, name: str) -> float: ...

def check_not_negative(value: object | None, name: str) -> float: ...

def check_share(value: object | None, name: str) -> float: ...

def check_point(value: object, name: str, dimensions: int) -> Any: ...

def check_limit(value: object | None, name: str) -> float: ...

def check_bound(value: object | None, name: str) -> float: ...

def check_rotation(value: object | None, name: str) -> Quaternion: ...

def check_sizes(value: object | None, name: str) -> Vector2: ...

def rounded_angle(arg: object, /) -> float:
    """What a 2D collider's rotation reads after it is set to this."""

def check_whole(value: object | None, name: str, low: int, high: int) -> int: ...

def check_flag(value: object | None, name: str) -> bool: ...

class Vector2(Sequence[float]):
    """
    An immutable vector. It is a sequence, and mixes with tuples and arrays.
    """

    def __init__(self, x: float = 0.0, y: float = 0.0) -> None: ...

    def __len__(self) -> int: ...

    @overload
    def __getitem__(self, arg: int, /) -> float: ...

    @overload
    def __getitem__(self, arg: slice, /) -> tuple[float, ...]: ...

    def __iter__(self) -> Iterator[float]: ...

    def index(self, value: float, start: int = 0, stop: int = 4) -> int: ...

    def count(self, arg: object, /) -> int: ...

    def __hash__(self) -> int: ...

    def __eq__(self, arg: object | None) -> bool: ...

    def __repr__(self) -> str: ...

    def __reduce__(self) -> tuple[object, ...]: ...

    @property
    def x(self) -> float: ...

    @property
    def y(self) -> float: ...

    __array_priority__: float = -1.0

    def __add__(self, arg: numpy.typing.ArrayLike, /) -> Vector2: ...

    def __radd__(self, arg: numpy.typing.ArrayLike, /) -> Vector2: ...

    def __sub__(self, arg: numpy.typing.ArrayLike, /) -> Vector2: ...

    def __rsub__(self, arg: numpy.typing.ArrayLike, /) -> Vector2: ...

    def __mul__(self, arg: float, /) -> Vector2: ...

    def __rmul__(self, arg: float, /) -> Vector2: ...

    def __truediv__(self, arg: float, /) -> Vector2: ...

    def __neg__(self) -> Vector2: ...

    def __abs__(self) -> float: ...

    @property
    def magnitude(self) -> float: ...

    @property
    def sqr_magnitude(self) -> float: ...

    @property
    def normalized(self) -> Vector2:
        """Of length 1; zero stays zero."""

    def dot(self, other: numpy.typing.ArrayLike) -> float: ...

    def cross(self, other: numpy.typing.ArrayLike) -> float: ...

    def scale(self, other: numpy.typing.ArrayLike) -> Vector2:
        """Component by component."""

    def distance(self, other: numpy.typing.ArrayLike) -> float: ...

    def angle(self, other: numpy.typing.ArrayLike) -> float:
        """In degrees, from 0 to 180."""

    def lerp(self, other: numpy.typing.ArrayLike, t: float) -> Vector2:
        """The point a share `t` of the way; `t` is kept within 0 and 1."""

    def move_towards(self, target: numpy.typing.ArrayLike, max_distance: float) -> Vector2: ...

    def clamp_magnitude(self, max_length: float) -> Vector2: ...

    def project(self, onto: numpy.typing.ArrayLike) -> Vector2: ...

    def project_on_plane(self, normal: numpy.typing.ArrayLike) -> Vector2: ...

    def reflect(self, normal: numpy.typing.ArrayLike) -> Vector2: ...

    def lerp_unclamped(self, other: numpy.typing.ArrayLike, t: float) -> Vector2: ...

    def min(self, other: numpy.typing.ArrayLike) -> Vector2:
        """Component by component."""

    def max(self, other: numpy.typing.ArrayLike) -> Vector2:
        """Component by component."""

    def slerp(self, other: numpy.typing.ArrayLike, t: float) -> Vector2:
        """
        Turns and stretches a share `t` of the way; `t` is kept within 0 and 1.
        """

    def rotate_towards(self, target: numpy.typing.ArrayLike, max_radians: float, max_magnitude_delta: float = 0.0) -> Vector2:
        """
        Turns towards it, or away for a negative angle. The angle is in radians, as in Unity.
        """

    def smooth_damp(self, target: numpy.typing.ArrayLike, velocity: numpy.typing.ArrayLike, smooth_time: float, delta_time: float, max_speed: float = float('inf')) -> tuple[Vector2, Vector2]:
        """
        Eases towards it in about `smooth_time`. Returns the new value, and the velocity for the next call.
        """

    zero: Vector2 = ...

    one: Vector2 = ...

    right: Vector2 = ...

    left: Vector2 = ...

    up: Vector2 = ...

    down: Vector2 = ...

    @property
    def perpendicular(self) -> Vector2:
        """A quarter turn counter-clockwise."""

    def rotated(self, degrees: float) -> Vector2: ...

    def signed_angle(self, other: numpy.typing.ArrayLike) -> float:
        """In degrees, counter-clockwise, from -180 to 180."""

    def replace(self, *, x: float | None = None, y: float | None = None) -> Vector2:
        """A copy with some components changed."""

class Vector3(Sequence[float]):
    """
    An immutable vector. It is a sequence, and mixes with tuples and arrays.
    """

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> None: ...

    def __len__(self) -> int: ...

    @overload
    def __getitem__(self, arg: int, /) -> float: ...

    @overload
    def __getitem__(self, arg: slice, /) -> tuple[float, ...]: ...

    def __iter__(self) -> Iterator[float]: ...

    def index(self, value: float, start: int = 0, stop: int = 4) -> int: ...

    def count(self, arg: object, /) -> int: ...

    def __hash__(self) -> int: ...

    def __eq__(self, arg: object | None) -> bool: ...

    def __repr__(self) -> str: ...

    def __reduce__(self) -> tuple[object, ...]: ...

    @property
    def x(self) -> float: ...

    @property
    def y(self) -> float: ...

    @property
    def z(self) -> float: ...

    __array_priority__: float = -1.0

    def __add__(self, arg: numpy.typing.ArrayLike, /) -> Vector3: ...

    def __radd__(self, arg: numpy.typing.ArrayLike, /) -> Vector3: ...

    def __sub__(self, arg: numpy.typing.ArrayLike, /) -> Vector3: ...

    def __rsub__(self, arg: numpy.typing.ArrayLike, /) -> Vector3: ...

    def __mul__(self, arg: float, /) -> Vector3: ...

    def __rmul__(self, arg: float, /) -> Vector3: ...

    def __truediv__(self, arg: float, /) -> Vector3: ...

    def __neg__(self) -> Vector3: ...

    def __abs__(self) -> float: ...

    @property
    def magnitude(self) -> float: ...

    @property
    def sqr_magnitude(self) -> float: ...

    @property
    def normalized(self) -> Vector3:
        """Of length 1; zero stays zero."""

    def dot(self, other: numpy.typing.ArrayLike) -> float: ...

    def cross(self, other: numpy.typing.ArrayLike) -> Vector3: ...

    def scale(self, other: numpy.typing.ArrayLike) -> Vector3:
        """Component by component."""

    def distance(self, other: numpy.typing.ArrayLike) -> float: ...

    def angle(self, other: numpy.typing.ArrayLike) -> float:
        """In degrees, from 0 to 180."""

    def lerp(self, other: numpy.typing.ArrayLike, t: float) -> Vector3:
        """The point a share `t` of the way; `t` is kept within 0 and 1."""

    def move_towards(self, target: numpy.typing.ArrayLike, max_distance: float) -> Vector3: ...

    def clamp_magnitude(self, max_length: float) -> Vector3: ...

    def project(self, onto: numpy.typing.ArrayLike) -> Vector3: ...

    def project_on_plane(self, normal: numpy.typing.ArrayLike) -> Vector3: ...

    def reflect(self, normal: numpy.typing.ArrayLike) -> Vector3: ...

    def lerp_unclamped(self, other: numpy.typing.ArrayLike, t: float) -> Vector3: ...

    def min(self, other: numpy.typing.ArrayLike) -> Vector3:
        """Component by component."""

    def max(self, other: numpy.typing.ArrayLike) -> Vector3:
        """Component by component."""

    def slerp(self, other: numpy.typing.ArrayLike, t: float) -> Vector3:
        """
        Turns and stretches a share `t` of the way; `t` is kept within 0 and 1.
        """

    def rotate_towards(self, target: numpy.typing.ArrayLike, max_radians: float, max_magnitude_delta: float = 0.0) -> Vector3:
        """
        Turns towards it, or away for a negative angle. The angle is in radians, as in Unity.
        """

    def smooth_damp(self, target: numpy.typing.ArrayLike, velocity: numpy.typing.ArrayLike, smooth_time: float, delta_time: float, max_speed: float = float('inf')) -> tuple[Vector3, Vector3]:
        """
        Eases towards it in about `smooth_time`. Returns the new value, and the velocity for the next call.
        """

    zero: Vector3 = ...

    one: Vector3 = ...

    right: Vector3 = ...

    left: Vector3 = ...

    up: Vector3 = ...

    down: Vector3 = ...

    forward: Vector3 = ...

    back: Vector3 = ...

    def signed_angle(self, other: numpy.typing.ArrayLike, axis: numpy.typing.ArrayLike) -> float:
        """
        `angle`, negative if the turn is clockwise as seen from the tip of `axis`.
        """

    def replace(self, *, x: float | None = None, y: float | None = None, z: float | None = None) -> Vector3:
        """A copy with some components changed."""

class Quaternion(Sequence[float]):
    """An immutable rotation, as (x, y, z, w)."""

    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0, w: float = 1.0) -> None: ...

    def __len__(self) -> int: ...

    @overload
    def __getitem__(self, arg: int, /) -> float: ...

    @overload
    def __getitem__(self, arg: slice, /) -> tuple[float, ...]: ...

    def __iter__(self) -> Iterator[float]: ...

    def index(self, value: float, start: int = 0, stop: int = 4) -> int: ...

    def count(self, arg: object, /) -> int: ...

    def __hash__(self) -> int: ...

    def __eq__(self, arg: object | None) -> bool: ...

    def __repr__(self) -> str: ...

    def __reduce__(self) -> tuple[object, ...]: ...

    @property
    def x(self) -> float: ...

    @property
    def y(self) -> float: ...

    @property
    def z(self) -> float: ...

    @property
    def w(self) -> float: ...

    __array_priority__: float = -1.0

    @staticmethod
    def euler(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Quaternion:
        """Turns about Z, then X, then Y, in degrees."""

    @staticmethod
    def angle_axis(degrees: float, axis: numpy.typing.ArrayLike) -> Quaternion: ...

    @staticmethod
    def from_to_rotation(from_direction: numpy.typing.ArrayLike, to_direction: numpy.typing.ArrayLike) -> Quaternion:
        """The shortest turn from one direction to another."""

    @staticmethod
    def look_rotation(forward: numpy.typing.ArrayLike, up: numpy.typing.ArrayLike = (0, 1, 0)) -> Quaternion:
        """Points -Z along `forward`, with +Y as near `up` as it can be."""

    @overload
    def __mul__(self, arg: Quaternion, /) -> Quaternion: ...

    @overload
    def __mul__(self, arg: numpy.typing.ArrayLike, /) -> Vector3: ...

    @property
    def euler_angles(self) -> Vector3:
        """Degrees about X, Y and Z, each from 0 up to 360."""

    @property
    def inverse(self) -> Quaternion: ...

    @property
    def normalized(self) -> Quaternion: ...

    def to_angle_axis(self) -> tuple[float, Vector3]:
        """The shortest turn, as degrees and an axis."""

    def dot(self, other: numpy.typing.ArrayLike) -> float: ...

    def angle(self, other: numpy.typing.ArrayLike) -> float:
        """The degrees between two rotations."""

    def slerp(self, other: numpy.typing.ArrayLike, t: float) -> Quaternion:
        """A share `t` of the shortest way; `t` is kept within 0 and 1."""

    def slerp_unclamped(self, other: numpy.typing.ArrayLike, t: float) -> Quaternion: ...

    def lerp(self, other: numpy.typing.ArrayLike, t: float) -> Quaternion:
        """As `slerp`, along the same path but not at an even pace."""

    def rotate_towards(self, other: numpy.typing.ArrayLike, max_degrees: float) -> Quaternion: ...

    identity: Quaternion = ...

class Geometry:
    @staticmethod
    def sphere(arg: float, /) -> Geometry: ...

    @staticmethod
    def box(size: numpy.typing.ArrayLike | None) -> Geometry: ...

    @staticmethod
    def capsule(arg0: float, arg1: float, /) -> Geometry: ...

    @staticmethod
    def cylinder(arg0: float, arg1: float, /) -> Geometry: ...

    @staticmethod
    def plane() -> Geometry: ...

    @staticmethod
    def hull(arg0: Annotated[NDArray[numpy.float64], dict(shape=(None, 3), order='C', device='cpu', writable=False)], arg1: int, /) -> Geometry: ...

    @staticmethod
    def mesh(arg0: Annotated[NDArray[numpy.float64], dict(shape=(None, 3), order='C', device='cpu', writable=False)], arg1: Annotated[NDArray[numpy.uint32], dict(shape=(None, 3), order='C', device='cpu', writable=False)], /) -> Geometry: ...

    @staticmethod
    def capsule_2d(arg0: float, arg1: float, /) -> Geometry: ...

    @staticmethod
    def polygon(arg0: Annotated[NDArray[numpy.float64], dict(shape=(None, 2), order='C', device='cpu', writable=False)], arg1: Sequence[Sequence[int]], /) -> Geometry: ...

    @staticmethod
    def chain(arg: Annotated[NDArray[numpy.float64], dict(shape=(None, 2), order='C', device='cpu', writable=False)], /) -> Geometry: ...

    @property
    def inner_radius(self) -> float: ...

    @property
    def measure(self) -> float: ...

    @property
    def vertices(self) -> list[Vector3]: ...

    @property
    def triangles(self) -> list[list[int]]: ...

class Surface:
    def __init__(self, arg0: float, arg1: float, arg2: float, arg3: float, arg4: Combine, arg5: Combine, arg6: int, arg7: int, /) -> None: ...

def make_heights(arg0: Annotated[NDArray[numpy.float64], dict(shape=(None, None), order='C', device='cpu', writable=False)], arg1: float, arg2: float, /) -> Geometry: ...

def edit_heights(arg0: Geometry, arg1: int, arg2: int, arg3: Annotated[NDArray[numpy.float64], dict(shape=(None, None), order='C', device='cpu', writable=False)], /) -> Geometry: ...

def read_heights(shape: Geometry, x: int, y: int, into: Annotated[NDArray[numpy.float64], dict(shape=(None, None), order='C', device='cpu')]) -> None: ...

def make_tiles(arg0: Annotated[NDArray[numpy.uint8], dict(shape=(None, None), order='C', device='cpu', writable=False)], arg1: float, arg2: float, /) -> Geometry: ...

def edit_tiles(arg0: Geometry, arg1: int, arg2: int, arg3: Annotated[NDArray[numpy.uint8], dict(shape=(None, None), order='C', device='cpu', writable=False)], /) -> Geometry: ...

def read_tiles(shape: Geometry, x: int, y: int, into: Annotated[NDArray[numpy.uint8], dict(shape=(None, None), order='C', device='cpu')]) -> None: ...

def grid_digest(arg: Geometry, /) -> int: ...

def grid_differences(arg0: Geometry, arg1: Geometry, /) -> list[list[int]]:
    """
    Windows of x, y, columns and rows that together hold every value that differs.
    """

class World(Generic[V, R, A, B, C]):
    def __init__(self, arg: int, /) -> None: ...

    @property
    def gravity(self, /) -> V:
        """m/s²."""

    @gravity.setter
    def gravity(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def wind(self, /) -> V:
        """The air's velocity, felt by bodies with a `drag_coefficient`. m/s."""

    @wind.setter
    def wind(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def air_density(self, /) -> float:
        """kg/m³."""

    @air_density.setter
    def air_density(self, value: float, /) -> None: ...

    @property
    def fixed_delta_time(self, /) -> float:
        """The length of a step, in seconds."""

    @fixed_delta_time.setter
    def fixed_delta_time(self, value: float, /) -> None: ...

    @property
    def substeps(self, /) -> int:
        """The least number of parts that a step is solved in."""

    @substeps.setter
    def substeps(self, value: int, /) -> None: ...

    @property
    def allow_sleep(self, /) -> bool:
        """Whether resting bodies may leave the simulation."""

    @allow_sleep.setter
    def allow_sleep(self, value: bool, /) -> None: ...

    @property
    def sleep_threshold(self, /) -> float:
        """Bodies slower than this for half a second sleep. m/s."""

    @sleep_threshold.setter
    def sleep_threshold(self, value: float, /) -> None: ...

    @property
    def bounce_threshold(self, /) -> float:
        """Impacts slower than this do not bounce. m/s."""

    @bounce_threshold.setter
    def bounce_threshold(self, value: float, /) -> None: ...

    @property
    def _default_angular_drag(self, /) -> float: ...

    @_default_angular_drag.setter
    def _default_angular_drag(self, value: float, /) -> None: ...

    @property
    def _has_units(self, /) -> bool: ...

    @_has_units.setter
    def _has_units(self, value: bool, /) -> None: ...

    @property
    def threads(self) -> int:
        """
        The most threads that a step uses. None chooses. Results never depend on it.
        """

    @threads.setter
    def threads(self, value: int | None | None) -> None: ...

    @property
    def _units_per_metre(self) -> float: ...

    @_units_per_metre.setter
    def _units_per_metre(self, value: float | None) -> None: ...

    @property
    def time(self) -> float:
        """Seconds simulated so far."""

    @property
    def _time(self) -> float: ...

    @_time.setter
    def _time(self, value: float | None) -> None: ...

    @property
    def _unspent_time(self) -> float: ...

    @_unspent_time.setter
    def _unspent_time(self, value: float | None) -> None: ...

    def _raycast(self, arg0: numpy.typing.ArrayLike | None, arg1: numpy.typing.ArrayLike | None, arg2: float | None, arg3: tuple[int | None, bool, Sequence[int]] | None | None) -> tuple[int, float, int, bytes] | None: ...

    def _linecast(self, arg0: numpy.typing.ArrayLike | None, arg1: numpy.typing.ArrayLike | None, arg2: tuple[int | None, bool, Sequence[int]] | None | None) -> tuple[int, float, int, bytes] | None: ...

    def _raycast_all(self, arg0: numpy.typing.ArrayLike | None, arg1: numpy.typing.ArrayLike | None, arg2: float | None, arg3: tuple[int | None, bool, Sequence[int]] | None | None) -> list[tuple[int, float, int, bytes]]: ...

    def _shape_cast(self, arg0: Geometry, arg1: numpy.typing.ArrayLike | None | None, arg2: numpy.typing.ArrayLike | None, arg3: numpy.typing.ArrayLike | None, arg4: float | None, arg5: tuple[int | None, bool, Sequence[int]] | None | None) -> tuple[int, float, int, bytes] | None: ...

    def _overlap(self, arg0: Geometry, arg1: numpy.typing.ArrayLike | None, arg2: numpy.typing.ArrayLike | None | None, arg3: tuple[int | None, bool, Sequence[int]] | None | None) -> list[int]: ...

    def _closest_point(self, arg0: numpy.typing.ArrayLike | None, arg1: float | None, arg2: tuple[int | None, bool, Sequence[int]] | None | None) -> tuple[int, float, int, bytes] | None: ...

    def _shape_cast_all(self, arg0: Geometry, arg1: numpy.typing.ArrayLike | None | None, arg2: numpy.typing.ArrayLike | None, arg3: numpy.typing.ArrayLike | None, arg4: float | None, arg5: tuple[int | None, bool, Sequence[int]] | None | None) -> list[tuple[int, float, int, bytes]]: ...

    def _raycast_collider(self, collider: object, origin: object, direction: object, max_distance: float, /) -> tuple[int, float, int, bytes] | None: ...

    def _closest_point_on(self, collider: object, point: object, /) -> V: ...

    def _closest_points(self, a: object, b: object, position_a: object, rotation_a: object, position_b: object, rotation_b: object, /) -> tuple[V, V, V, float]: ...

    def _may_meet(self, a: object, b: object, /) -> bool:
        """Whether neither layers nor an ignored pair keep two colliders apart."""

    def _batch(self, arg0: tuple[int | None, bool, Sequence[int]] | None | None, arg1: Geometry | None, arg2: numpy.typing.ArrayLike | None | None, arg3: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], arg4: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)] | None, arg5: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], arg6: Annotated[NDArray[numpy.int64], dict(order='C', device='cpu')], arg7: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')], arg8: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')], arg9: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')], arg10: Annotated[NDArray[numpy.int32], dict(order='C', device='cpu')]) -> None: ...

    def _freeze(self, source: object, /) -> None: ...

    def _step(self, dt: float | None | None) -> bool: ...

    def _step_if_brief(self, dt: float | None | None) -> bool: ...

    def _require_idle(self) -> None:
        """Raises in a pre-solve handler, as any edit would."""

    def _broken(self) -> list[int]: ...

    def _runaways(self) -> list[int]: ...

    def _events(self, arg0: bool, arg1: bool, /) -> list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float, int]]: ...

    def _touches_of(self, arg: object, /) -> list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float, int]]:
        """
        A Stay for each collision and overlap of a body or a collider, asleep or not.
        """

    def _soft_touches(self) -> list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float, int]]:
        """The same for all soft bodies, each as the second of its pairs."""

    def _awaited_events(self) -> list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float, int]]: ...

    def _ignore_pair(self, arg0: object, arg1: object, arg2: bool, arg3: bool, /) -> None: ...

    def _ignored_pairs(self, of: int = 0) -> list[tuple[int, int]]:
        """The user's, both ways round: all of them, or those of one id."""

    def _ignore_layers(self, arg0: int, arg1: int, arg2: bool, /) -> None: ...

    def _are_layers_ignored(self, arg0: int, arg1: int, /) -> bool: ...

    def _stats(self) -> dict[str, Any]: ...

WORLD_SETTINGS: dict[str, str]

class Body(Generic[V, R, A, B, C]):
    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def position(self) -> V:
        """Setting it teleports. m."""

    @position.setter
    def position(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def rotation(self) -> R:
        """
        Setting it teleports. A quaternion; in 2D, degrees, counting whole turns.
        """

    @rotation.setter
    def rotation(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def velocity(self) -> V:
        """Of the centre of mass. m/s."""

    @velocity.setter
    def velocity(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def angular_velocity(self) -> A:
        """About world axes. rad/s."""

    @angular_velocity.setter
    def angular_velocity(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def world_center_of_mass(self) -> V: ...

    @property
    def render_position(self) -> V:
        """Where to draw it after `world.advance`."""

    @property
    def render_rotation(self) -> R:
        """How to draw it after `world.advance`."""

    @property
    def acceleration(self) -> V:
        """The change of velocity over the last step. m/s²."""

    @property
    def momentum(self) -> V:
        """kg·m/s."""

    @property
    def angular_momentum(self) -> A:
        """About its centre of mass. kg·m²/s."""

    @property
    def kinetic_energy(self) -> float:
        """Of moving and of turning. J."""

    @property
    def is_sleeping(self) -> bool: ...

    @property
    def mass(self) -> float:
        """kg. Nothing moves a body of infinite mass, not even gravity."""

    @mass.setter
    def mass(self, value: float | None) -> None: ...

    @property
    def density(self) -> float | None:
        """If set, the mass follows the colliders. kg/m³; in 2D, kg/m²."""

    @density.setter
    def density(self, value: float | None | None) -> None: ...

    @property
    def center_of_mass(self) -> V:
        """In its own frame. Once set, it no longer follows the colliders."""

    @center_of_mass.setter
    def center_of_mass(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def inertia_tensor(self) -> A:
        """
        The principal moments; one number in 2D. Once set, they no longer follow the colliders. kg·m².
        """

    @inertia_tensor.setter
    def inertia_tensor(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def inertia_tensor_rotation(self) -> R:
        """The principal axes, in its own frame."""

    @inertia_tensor_rotation.setter
    def inertia_tensor_rotation(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def _has_own_center(self) -> bool: ...

    @property
    def _has_own_inertia(self) -> bool: ...

    @property
    def _is_kinematic(self, /) -> bool:
        """A kinematic body goes where it is told, and nothing pushes it."""

    @_is_kinematic.setter
    def _is_kinematic(self, value: bool, /) -> None: ...

    @property
    def constraints(self, /) -> Constraints:
        """The frozen axes."""

    @constraints.setter
    def constraints(self, value: Constraints, /) -> None: ...

    @property
    def use_gravity(self, /) -> bool:
        """Whether gravity pulls it."""

    @use_gravity.setter
    def use_gravity(self, value: bool, /) -> None: ...

    @property
    def gravity_scale(self, /) -> float:
        """Multiplies the gravity on it."""

    @gravity_scale.setter
    def gravity_scale(self, value: float, /) -> None: ...

    @property
    def drag(self, /) -> float:
        """Each step multiplies the velocity by 1 - drag·dt. 1/s."""

    @drag.setter
    def drag(self, value: float, /) -> None: ...

    @property
    def angular_drag(self, /) -> float:
        """Each step multiplies the angular velocity by 1 - angular_drag·dt. 1/s."""

    @angular_drag.setter
    def angular_drag(self, value: float, /) -> None: ...

    @property
    def drag_coefficient(self, /) -> float:
        """C in the air's drag, ½ρ·C·A·v²."""

    @drag_coefficient.setter
    def drag_coefficient(self, value: float, /) -> None: ...

    @property
    def drag_area(self, /) -> float | None:
        """A in the air's drag; None takes the colliders' outlines. m²."""

    @drag_area.setter
    def drag_area(self, value: float | None, /) -> None: ...

    @property
    def max_angular_velocity(self, /) -> float:
        """The fastest that it turns. rad/s."""

    @max_angular_velocity.setter
    def max_angular_velocity(self, value: float, /) -> None: ...

    @property
    def max_linear_velocity(self, /) -> float:
        """The fastest that its centre of mass moves. m/s."""

    @max_linear_velocity.setter
    def max_linear_velocity(self, value: float, /) -> None: ...

    @property
    def include_layers(self, /) -> int:
        """
        A mask of layers that it meets even if the world's layers ignore each other.
        """

    @include_layers.setter
    def include_layers(self, value: int, /) -> None: ...

    @property
    def exclude_layers(self, /) -> int:
        """
        A mask of layers that it passes through. This wins over an `include_layers` of equal priority.
        """

    @exclude_layers.setter
    def exclude_layers(self, value: int, /) -> None: ...

    @property
    def reports_static_contacts(self, /) -> bool:
        """
        While kinematic, it has collision events with static colliders, which still do not stop it.
        """

    @reports_static_contacts.setter
    def reports_static_contacts(self, value: bool, /) -> None: ...

    @property
    def reports_kinematic_contacts(self, /) -> bool:
        """
        While kinematic, it has collision events with other kinematic bodies, which still do not stop it.
        """

    @reports_kinematic_contacts.setter
    def reports_kinematic_contacts(self, value: bool, /) -> None: ...

    @property
    def bare_inertia(self, /) -> float | None:
        """
        Its inertia about every axis while it has no solid collider; None takes it from its triggers. kg·m².
        """

    @bare_inertia.setter
    def bare_inertia(self, value: float | None, /) -> None: ...

    @property
    def allow_sleep(self, /) -> bool:
        """
        Whether it may fall asleep. One that may not keeps awake what it touches.
        """

    @allow_sleep.setter
    def allow_sleep(self, value: bool, /) -> None: ...

    @property
    def collision_detection(self, /) -> CollisionDetection:
        """What it is kept from passing through."""

    @collision_detection.setter
    def collision_detection(self, value: CollisionDetection, /) -> None: ...

    @property
    def interpolation(self, /) -> Interpolation:
        """Where it is drawn between steps."""

    @interpolation.setter
    def interpolation(self, value: Interpolation, /) -> None: ...

    @property
    def _name(self) -> Any: ...

    @_name.setter
    def _name(self, value: Any | None) -> None: ...

    @property
    def _material(self) -> Any: ...

    @_material.setter
    def _material(self, value: Any | None) -> None: ...

    @property
    def _layer(self) -> Any: ...

    @_layer.setter
    def _layer(self, value: Any | None) -> None: ...

    @property
    def _is_trigger(self) -> Any: ...

    @_is_trigger.setter
    def _is_trigger(self, value: Any | None) -> None: ...

    @property
    def _enabled(self) -> bool: ...

    @_enabled.setter
    def _enabled(self, value: bool | None) -> None: ...

    def _collider_ids(self, most: int = 4294967295) -> list[int]: ...

    def _joint_ids(self) -> list[int]: ...

    def _listen(self, arg: int, /) -> None: ...

    def _copy_settings(self, original: object, /) -> None: ...

    def _explain_removal(self, arg: str, /) -> None: ...

    def add_force(self, force: numpy.typing.ArrayLike | None, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """Pushes at the centre of mass, along world axes."""

    def add_torque(self, torque: numpy.typing.ArrayLike | None, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """Turns about world axes. N·m in the default mode."""

    def add_relative_force(self, force: numpy.typing.ArrayLike | None, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """Pushes at the centre of mass, along its own axes."""

    def add_relative_torque(self, torque: numpy.typing.ArrayLike | None, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """Turns about its own axes."""

    def add_force_at_position(self, force: numpy.typing.ArrayLike | None, position: numpy.typing.ArrayLike | None, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """Pushes at a point in the world, which also turns it."""

    def add_explosion_force(self, force: float | None, position: numpy.typing.ArrayLike | None, radius: float | None = 0.0, upwards_modifier: float | None = 0.0, mode: ForceMode | None = ForceMode.FORCE) -> None:
        """
        Pushes its nearest point away from `position`, fading to nothing at `radius` (0: no fading).

        The push comes as if from `upwards_modifier` metres lower, which lifts things.
        """

    def move_position(self, position: numpy.typing.ArrayLike | None) -> None:
        """
        Travels there during the next step, pushing and carrying what it touches.
        """

    def move_rotation(self, rotation: numpy.typing.ArrayLike | None) -> None:
        """Turns to it during the next step, the short way round."""

    def get_point_velocity(self, point: numpy.typing.ArrayLike | None) -> V:
        """The velocity of the body at a point in the world."""

    def transform_point(self, point: numpy.typing.ArrayLike | None) -> V:
        """A point of its own frame, in the world."""

    def inverse_transform_point(self, point: numpy.typing.ArrayLike | None) -> V:
        """A point of the world, in its own frame."""

    def drop_through(self) -> bool:
        """
        Falls through the one-way platforms that it stands on. Returns whether there were any.
        """

    def sleep(self) -> None:
        """Stops it. It sleeps at once if all that it touches is at rest too."""

    def wake_up(self) -> None:
        """Wakes it, and the bodies that sleep with it."""

    def reset_center_of_mass(self) -> None:
        """Makes it follow the colliders again."""

    def reset_inertia_tensor(self) -> None:
        """Makes it follow the colliders again."""

    def _remove(self) -> None: ...

def add_body(world: object, body_type: type, collider_type: type, geometry: Geometry | None, surface: Surface, given: tuple[object, ...], keywords: object) -> tuple[Any, int, Any, int]: ...

BODY_SETTINGS: dict[str, str]

class Collider(Generic[V, R, A, B, C]):
    def __init__(self, world: object, body: object, geometry: Geometry, surface: Surface, given: tuple[object, ...], keywords: object) -> None:
        """
        `given` has the position, rotation, name, shape and material. The keywords are its settings.
        """

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def _layer(self, /) -> int:
        """0 to 31."""

    @_layer.setter
    def _layer(self, value: int, /) -> None: ...

    @property
    def is_trigger(self, /) -> bool:
        """A trigger reports overlaps and stops nothing."""

    @is_trigger.setter
    def is_trigger(self, value: bool, /) -> None: ...

    @property
    def enabled(self, /) -> bool:
        """A disabled collider touches nothing, and queries pass it by."""

    @enabled.setter
    def enabled(self, value: bool, /) -> None: ...

    @property
    def include_layers(self, /) -> int:
        """
        A mask of layers that it meets even if the world's layers ignore each other.
        """

    @include_layers.setter
    def include_layers(self, value: int, /) -> None: ...

    @property
    def exclude_layers(self, /) -> int:
        """
        A mask of layers that it passes through. This wins over an `include_layers` of equal priority.
        """

    @exclude_layers.setter
    def exclude_layers(self, value: int, /) -> None: ...

    @property
    def layer_override_priority(self, /) -> int:
        """
        Where one collider includes the other's layer and is excluded by it, the higher priority decides.
        """

    @layer_override_priority.setter
    def layer_override_priority(self, value: int, /) -> None: ...

    @property
    def force_send_layers(self, /) -> int:
        """
        A mask of the layers that it pushes. A contact without force is still reported.
        """

    @force_send_layers.setter
    def force_send_layers(self, value: int, /) -> None: ...

    @property
    def force_receive_layers(self, /) -> int:
        """
        A mask of the layers that push it. A contact without force is still reported.
        """

    @force_receive_layers.setter
    def force_receive_layers(self, value: int, /) -> None: ...

    @property
    def callback_layers(self, /) -> int:
        """
        A mask of the layers that its collision and trigger callbacks are told of.
        """

    @callback_layers.setter
    def callback_layers(self, value: int, /) -> None: ...

    @property
    def contact_capture_layers(self, /) -> int:
        """
        A mask of the layers that its callbacks, `get_contacts` and `is_touching` know of.
        """

    @contact_capture_layers.setter
    def contact_capture_layers(self, value: int, /) -> None: ...

    @property
    def one_sided(self, /) -> bool:
        """
        A mesh, a height field or a chain stops bodies, rays and casts only from its front.
        """

    @one_sided.setter
    def one_sided(self, value: bool, /) -> None: ...

    @property
    def one_way(self, /) -> bool:
        """
        It holds only what comes down on its top: bodies pass through from below and from the sides.
        """

    @one_way.setter
    def one_way(self, value: bool, /) -> None: ...

    @property
    def surface_arc(self, /) -> float | None:
        """
        A one-way collider holds contacts whose normals are in this arc about its top; None is 145. Degrees.
        """

    @surface_arc.setter
    def surface_arc(self, value: float | None, /) -> None: ...

    @property
    def use_one_way_grouping(self, /) -> bool:
        """
        A one-way collider holds no part of a body while another part is passing through it.
        """

    @use_one_way_grouping.setter
    def use_one_way_grouping(self, value: bool, /) -> None: ...

    @property
    def side_arc(self, /) -> float:
        """
        Its sides are where the normal is in this arc about the square to its own Y. Degrees.
        """

    @side_arc.setter
    def side_arc(self, value: float, /) -> None: ...

    @property
    def use_side_friction(self, /) -> bool:
        """Whether its sides have friction."""

    @use_side_friction.setter
    def use_side_friction(self, value: bool, /) -> None: ...

    @property
    def use_side_bounce(self, /) -> bool:
        """Whether its sides bounce."""

    @use_side_bounce.setter
    def use_side_bounce(self, value: bool, /) -> None: ...

    @property
    def surface_velocity(self, /) -> V:
        """
        How fast its surface runs, like a conveyor's belt, in its own frame. m/s.
        """

    @surface_velocity.setter
    def surface_velocity(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def _name(self) -> Any: ...

    @_name.setter
    def _name(self, value: Any | None) -> None: ...

    @property
    def _shape(self) -> Any: ...

    @_shape.setter
    def _shape(self, value: Any | None) -> None: ...

    @property
    def _material(self) -> Any: ...

    @_material.setter
    def _material(self, value: Any | None) -> None: ...

    @property
    def _effector(self) -> Any: ...

    @_effector.setter
    def _effector(self, value: Any | None) -> None: ...

    @property
    def position(self) -> V:
        """In its body's frame, or in the world if it is static."""

    @position.setter
    def position(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def rotation(self) -> R:
        """In its body's frame, or in the world if it is static."""

    @rotation.setter
    def rotation(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def _body_id(self) -> int:
        """0 if it is static, and -1 if it is removed."""

    @property
    def _bounds(self) -> tuple[V, V]: ...

    def _set_shape(self, arg0: Geometry, arg1: object, /) -> None: ...

    def _edit_grid(self, arg0: Geometry, arg1: object, /) -> None: ...

    def _set_material(self, arg0: Surface, arg1: object, /) -> None: ...

    def _attach(self, body: object, position: object, rotation: object) -> None: ...

    def _set_effector(self, effector: object | None, kind: int = 0, vector: numpy.typing.ArrayLike | None | None = None, strength: float = 0.0, falloff: int = 0, ignores_mass: bool = False, drag: float = 0.0, angular_drag: float = 0.0, level: float = 0.0, is_global: bool = False, is_from_body: bool = False, is_off_center: bool = False, speed: float = 0.0, is_on_contact: bool = False) -> None: ...

    def _listen(self, arg: int, /) -> None: ...

    def _remove(self) -> None: ...

COLLIDER_SETTINGS: dict[str, str]

def frame_child(arg0: object, arg1: Vector3, arg2: Quaternion, arg3: Vector3, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

def frame_local_point(arg0: object, arg1: Vector3, /) -> Vector3: ...

def frame_flattened(arg: object, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

def heading(arg: Quaternion, /) -> float:
    """Degrees about Z, by the up axis."""

def tilt(arg: Quaternion, /) -> Quaternion:
    """What is left of a rotation after its `heading`."""

def as_vector(value: object | None, name: str, z: float = 0.0) -> Vector3:
    """`z` completes a vector of two numbers."""

def as_rotation(value: object | None, name: str) -> Quaternion:
    """One number is degrees about Z."""

class EditWatch:
    def __init__(self, arg0: object, arg1: int, arg2: int, /) -> None: ...

    def tick(self, arg: int, /) -> None: ...

    def use_clock(self, arg: int, /) -> None: ...

    def clear(self) -> None: ...

class SavedHierarchy:
    pass

class Hierarchy:
    def __init__(self, world: object, watch: EditWatch, /) -> None: ...

    def add_world2d(self, world: object, /) -> None: ...

    def watch_edits(self) -> None:
        """Makes the watch hear of direct edits to bodies and colliders too."""

    def begin_frame(self) -> None: ...

    def interpolate(self, arg: bool, /) -> None: ...

    def before_step(self) -> None: ...

    def after_step(self) -> None: ...

    def save(self) -> SavedHierarchy: ...

    def restore(self, arg: SavedHierarchy, /) -> None: ...

    def follow_worlds(self) -> None:
        """Call after a world has been restored without the hierarchy."""

class Transform:
    def __init__(self, hierarchy: Hierarchy, parent: Transform | None, position: numpy.typing.ArrayLike | None, rotation: numpy.typing.ArrayLike | None, scale: numpy.typing.ArrayLike | None, active: bool | None) -> None: ...

    @property
    def position(self) -> Vector3:
        """In the world."""

    @position.setter
    def position(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def rotation(self) -> Quaternion:
        """In the world."""

    @rotation.setter
    def rotation(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def local_position(self) -> Vector3:
        """In its parent's space."""

    @local_position.setter
    def local_position(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def local_rotation(self) -> Quaternion:
        """In its parent's space."""

    @local_rotation.setter
    def local_rotation(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def _local_scale(self) -> Vector3: ...

    @_local_scale.setter
    def _local_scale(self, value: numpy.typing.ArrayLike | None) -> None: ...

    @property
    def lossy_scale(self) -> Vector3:
        """The scale in the world, leaving out any shear."""

    def transform_point(self, point: numpy.typing.ArrayLike | None) -> Vector3:
        """From this object's space to the world's."""

    def inverse_transform_point(self, point: numpy.typing.ArrayLike | None) -> Vector3:
        """From the world's space to this object's."""

    def _set_pose(self, position: numpy.typing.ArrayLike | None, rotation: numpy.typing.ArrayLike | None, is_shown: bool) -> None: ...

    def translate(self, offset: numpy.typing.ArrayLike | None, space: Literal['self', 'world'] | None = 'self') -> None:
        """Move by so many metres along its own axes, or the world's."""

    def rotate(self, angles: numpy.typing.ArrayLike | None, space: Literal['self', 'world'] | None = 'self') -> None:
        """
        Turn by Euler angles, a quaternion, or degrees about Z, in its axes or the world's.
        """

    def _world_frame(self, arg: bool, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

    def _local_frame(self, arg: bool, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

    def _settled_frame(self, arg: bool, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]:
        """
        Its local or world frame once kinematic children have followed their parents, without interpolation.
        """

    def _offset_frame(self) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

    @property
    def _id(self) -> int: ...

    @property
    def _parent_id(self) -> int: ...

    def _body_key(self) -> tuple[bool, int]:
        """Whether the body that carries it is 2D, and its id."""

    def _child_ids(self) -> list[int]: ...

    def _subtree_ids(self) -> list[int]: ...

    def _contains(self, arg: Transform, /) -> bool:
        """Whether the other is this one, or lies below it."""

    def _set_parent(self, parent: Transform | None, stays: bool) -> None: ...

    @property
    def _is_active(self) -> bool: ...

    @property
    def _is_live(self) -> bool: ...

    @property
    def _is_independent(self) -> bool: ...

    @_is_independent.setter
    def _is_independent(self, arg: bool, /) -> None: ...

    def _set_active(self, arg: bool, /) -> list[int]:
        """Returns the nodes whose activity in the hierarchy has changed."""

    def _remove(self) -> None: ...

    def _set_body(self, body: object) -> None:
        """Gives it a body that stands where it does, or none."""

    def _watch(self) -> None:
        """
        Makes each write at or above it call `_before_write` on the transform that is written.
        """

    def _review_body(self) -> None: ...

    def _frame_of_mount(self, arg0: Vector3, arg1: Quaternion, arg2: int, /) -> tuple[Vector3, Quaternion, Vector3, tuple[float, ...] | None]: ...

    def _mount(self, collider: object, position: Vector3, rotation: Quaternion, /) -> None:
        """
        Makes it place a collider that already stands where `_frame_of_mount` says.
        """

    def _shift_mount(self, collider: object, placed: Vector3, /) -> None:
        """Records that the collider has been moved on its body."""

    def _mounts(self) -> list[Any]:
        """
        For each collider that is left: whether it is 2D, its id, its local pose, its frame, and whether it is enabled if it is off.
        """

    def _clone(self, parent: Transform | None, position: numpy.typing.ArrayLike | None | None, rotation: numpy.typing.ArrayLike | None | None, active: bool | None | None) -> tuple[list[Any], list[Any], list[Any]]: ...

def call_scripts(scripts: Iterator[object], name: str, current: list[Any], seconds: float, /) -> object:
    """
    Calls a method of each script's `due` that is not None. It stops after a call that raises, that returns something, or that ends after `seconds`.
    """

class Quantity(enum.Enum):
    POSITION = 0

    ROTATION = 1

    VELOCITY = 2

    SPIN = 3

class Group:
    def __init__(self, world: object, bodies: Iterable[object], /) -> None: ...

    def read(self, what: Quantity, out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None: ...

    def read_render_poses(self, out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None: ...

    def write(self, arg0: Quantity, arg1: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def push(self, is_torque: bool, rows: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], mode: ForceMode | None) -> None: ...

class Batch:
    def __init__(self, world: object, count: int, /) -> None: ...

    @property
    def threads(self) -> int: ...

    @threads.setter
    def threads(self, value: int | None | None) -> None: ...

    def step(self, chosen: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)] | None, dt: float | None) -> list[tuple[int, int]]:
        """Gives the world and the id of each body that newly ran away."""

    def reset(self, chosen: object, to: object) -> None: ...

    def export(self, index: int, into: object, /) -> None: ...

    def keep_overrides(self, arg0: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)], /) -> None:
        """
        Makes the present masses of these bodies, and materials of these colliders, outlast a reset.
        """

    def read(self, name: str, chosen: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)] | None, members: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)], out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None: ...

    def write(self, name: str, chosen: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)] | None, members: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)], rows: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)]) -> None: ...

    def has(self, arg: int, /) -> bool: ...

    def read_worlds(self, out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None:
        """Each one's time, and how many of its bodies ran away."""

    def contacts(self, ids: Sequence[int], others: Sequence[int] | None, out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None: ...

    def raycast(self, filter: tuple[int | None, bool, Sequence[int]] | None | None, body: int | None, rays: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')]) -> None: ...

class Joint:
    def __init__(self, a: object, b: object, design: object, hinges: object, name: object, settings: object) -> None: ...

    def redesign(self, arg0: object, arg1: object, /) -> None: ...

    def read(self, arg: object, /) -> tuple[float, float]: ...

    def push(self, arg0: object, arg1: float, /) -> None: ...

    def set_turns(self, arg: object, /) -> None:
        """
        Gives a new hinge the whole turns that bring its twist nearest to this angle. rad
        """

    def tuning(self) -> list[list[float]] | None:
        """
        Each coordinate's target, target speed and motor speed, or None if they are as designed.
        """

    def gear_ids(self) -> list[int]: ...

    def remove(self) -> None: ...

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def name(self) -> Any: ...

    @name.setter
    def name(self, value: Any | None) -> None: ...

    @property
    def settings(self) -> Any: ...

    @settings.setter
    def settings(self, value: Any | None) -> None: ...

    @property
    def is_broken(self) -> bool: ...

    @property
    def force(self) -> Any: ...

    @property
    def torque(self) -> Any: ...

class JointSpace(enum.Enum):
    BASE_POSITION = 0

    BASE_ROTATION = 1

    BASE_VELOCITY = 2

    BASE_SPIN = 3

    POSITIONS = 4

    VELOCITIES = 5

    STATE = 6

    TARGETS = 7

    TARGET_SPEEDS = 8

    FORCES = 9

    DRIVE_FORCES = 10

    MASS_MATRIX = 11

    INVERSE_DYNAMICS = 12

    JACOBIAN = 13

class Articulation:
    def __init__(self, arg0: Sequence[Joint], arg1: Sequence[int], /) -> None: ...

    def read(self, what: JointSpace, out: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu')], batch: Batch | None, chosen: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)] | None, given: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)] | None, link: int) -> None: ...

    def write(self, what: JointSpace, rows: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], batch: Batch | None, chosen: Annotated[NDArray[numpy.int64], dict(shape=(None,), order='C', device='cpu', writable=False)] | None) -> None: ...

def up_in(world: object, /) -> Any: ...

class Character:
    def __init__(self, capsule: object, /) -> None: ...

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def step_offset(self, /) -> float:
        """The highest ledge that it walks onto."""

    @step_offset.setter
    def step_offset(self, value: float, /) -> None: ...

    @property
    def skin_width(self, /) -> float:
        """The gap that it keeps between the capsule and all else."""

    @skin_width.setter
    def skin_width(self, value: float, /) -> None: ...

    @property
    def push_force(self, /) -> float:
        """The most with which it pushes a dynamic body; 0 pushes nothing."""

    @push_force.setter
    def push_force(self, value: float, /) -> None: ...

    @property
    def mass(self, /) -> float:
        """What it weighs on a dynamic body, and takes blows with. kg"""

    @mass.setter
    def mass(self, value: float, /) -> None: ...

    @property
    def gravity_scale(self, /) -> float:
        """Multiplies its gravity."""

    @gravity_scale.setter
    def gravity_scale(self, value: float, /) -> None: ...

    @property
    def min_move_distance(self, /) -> float:
        """A shorter move is not made."""

    @min_move_distance.setter
    def min_move_distance(self, value: float, /) -> None: ...

    @property
    def up(self, /) -> V: ...

    @up.setter
    def up(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def gravity(self, /) -> float | None:
        """How fast it falls; None takes the world's. m/s²"""

    @gravity.setter
    def gravity(self, value: float | None, /) -> None: ...

    @property
    def knock_threshold(self, /) -> float:
        """It stands firm against an impulse of up to this times its mass. m/s"""

    @knock_threshold.setter
    def knock_threshold(self, value: float, /) -> None: ...

    @property
    def knock_velocity(self, /) -> V:
        """How it slides or flies from a blow."""

    @knock_velocity.setter
    def knock_velocity(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def is_thrown(self, /) -> bool: ...

    @is_thrown.setter
    def is_thrown(self, value: bool, /) -> None: ...

    @property
    def standing_height(self, /) -> float | None: ...

    @standing_height.setter
    def standing_height(self, value: float | None, /) -> None: ...

    @property
    def min_ground_up(self, /) -> float: ...

    @min_ground_up.setter
    def min_ground_up(self, value: float, /) -> None: ...

    @property
    def walks(self, /) -> bool: ...

    @walks.setter
    def walks(self, value: bool, /) -> None: ...

    @property
    def desired_velocity(self, /) -> V: ...

    @desired_velocity.setter
    def desired_velocity(self, value: numpy.typing.ArrayLike, /) -> None: ...

    @property
    def rise_speed(self, /) -> float:
        """The upward speed of its jump or fall."""

    @rise_speed.setter
    def rise_speed(self, value: float, /) -> None: ...

    @property
    def position(self) -> Any: ...

    @property
    def unit_up(self) -> Any:
        """Its own up, or else the world's."""

    @property
    def velocity(self) -> Any: ...

    @property
    def is_grounded(self) -> bool: ...

    @property
    def flags(self) -> int: ...

    @property
    def ground(self) -> Any:
        """
        (collider id, point, normal) of what it stands or slides on; the id is 0 in the air.
        """

    @property
    def hits(self) -> Any:
        """The same for what the last move met."""

    @staticmethod
    def id_on(body: object, /) -> int: ...

    def move(self, displacement: numpy.typing.ArrayLike | None) -> None: ...

    def simple_move(self, arg0: numpy.typing.ArrayLike | None, arg1: float) -> None: ...

    def change_up(self, up: numpy.typing.ArrayLike | None) -> None:
        """Sets `up`, and turns its body likewise."""

    def align_capsule(self) -> None: ...

    def place(self, position: numpy.typing.ArrayLike | None) -> None: ...

    def shift(self, arg: numpy.typing.ArrayLike, /) -> None:
        """Moves it unchecked, and not as part of its velocity."""

    def has_room(self, arg: Geometry, /) -> bool:
        """Whether this capsule would fit with its feet in place."""

    @staticmethod
    def ground_under(body: object, up: object, distance: float, /) -> Any: ...

    def drop_through(self) -> bool: ...

CHARACTER_SETTINGS: dict[str, str]

class Rail:
    def __init__(self, arg0: Iterable, arg1: bool, /) -> None: ...

class Vehicle:
    def __init__(self, body: object, rail: Rail | None, rail_up: object) -> None: ...

    def configure(self, wheels: Sequence[dict], drivetrain: dict, settings: object, wheel_settings: object) -> None:
        """
        The keys of the first two are the fields of the core's WheelSettings and Drivetrain.
        """

    def remove(self) -> None: ...

    def drive_wheel(self, arg0: int, arg1: float, arg2: float, arg3: float, /) -> None: ...

    def wheel(self, arg: int, /) -> dict[str, Any]: ...

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def throttle(self, /) -> float:
        """From −1, which reverses an automatic, to 1."""

    @throttle.setter
    def throttle(self, value: float, /) -> None: ...

    @property
    def brake(self, /) -> float:
        """From 0 to 1."""

    @brake.setter
    def brake(self, value: float, /) -> None: ...

    @property
    def handbrake(self, /) -> float:
        """From 0 to 1. Trailers do not feel it."""

    @handbrake.setter
    def handbrake(self, value: float, /) -> None: ...

    @property
    def steer(self, /) -> float:
        """From −1 (left) to 1 (right)."""

    @steer.setter
    def steer(self, value: float, /) -> None: ...

    @property
    def clutch(self, /) -> float:
        """The pedal: 1 parts the engine from the wheels."""

    @clutch.setter
    def clutch(self, value: float, /) -> None: ...

    @property
    def gear(self, /) -> int:
        """−1 is reverse and 0 neutral."""

    @gear.setter
    def gear(self, value: int, /) -> None: ...

    @property
    def name(self) -> Any: ...

    @name.setter
    def name(self, value: Any | None) -> None: ...

    @property
    def settings(self) -> Any: ...

    @settings.setter
    def settings(self, value: Any | None) -> None: ...

    @property
    def wheel_settings(self) -> Any: ...

    @wheel_settings.setter
    def wheel_settings(self, value: Any | None) -> None: ...

    @property
    def links(self) -> Any: ...

    @links.setter
    def links(self, value: Any | None) -> None: ...

    @staticmethod
    def id_on(body: object, /) -> int: ...

    @property
    def rail_up(self) -> Any: ...

    @property
    def engine_speed(self) -> float:
        """rad/s."""

VEHICLE_CONTROLS: dict[str, str]

class SoftMesh:
    def __init__(self, arg0: int, arg1: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], arg2: Annotated[NDArray[numpy.uint32], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    @property
    def kind(self) -> int: ...

    @property
    def measure(self) -> float: ...

    @property
    def spacing(self) -> float: ...

    @property
    def size(self) -> float: ...

    @property
    def volume(self) -> float: ...

    @property
    def vertex_count(self) -> int: ...

    @property
    def element_count(self) -> int: ...

    def points(self) -> numpy.typing.NDArray[Any]: ...

    def elements(self) -> numpy.typing.NDArray[Any]: ...

    def mass_shares(self) -> numpy.typing.NDArray[Any]: ...

    def facets(self) -> numpy.typing.NDArray[Any]: ...

class SoftBody:
    def __init__(self, world: object, mesh: SoftMesh, settings: dict[str, Any], surface: Surface, name: str | None, material: object, shape: object) -> None: ...

    @property
    def mesh(self) -> SoftMesh: ...

    def set_material(self, arg0: Surface, arg1: object, /) -> None: ...

    def tear(self, arg: Annotated[NDArray[numpy.uint32], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def is_torn(self) -> numpy.typing.NDArray[Any]: ...

    def positions(self) -> numpy.typing.NDArray[Any]: ...

    def previous_positions(self) -> numpy.typing.NDArray[Any]: ...

    def velocities(self) -> numpy.typing.NDArray[Any]: ...

    def set_positions(self, arg: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def set_velocities(self, arg: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def add_forces(self, arg: Annotated[NDArray[numpy.float64], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def pin(self, vertices: object, to: object, points: object, are_local: bool) -> None: ...

    def unpin(self, arg: Annotated[NDArray[numpy.uint32], dict(order='C', device='cpu', writable=False)], /) -> None: ...

    def pins(self) -> list[tuple[int, int, Any]]:
        """
        Each pin's vertex, its body's id or 0, and its anchor in that body's frame.
        """

    @property
    def id(self) -> int:
        """A number that no other object of its world ever has."""

    @property
    def is_removed(self) -> bool: ...

    def _require_alive(self) -> None: ...

    @property
    def mass(self, /) -> float:
        """Of the whole, spread evenly over its material. kg."""

    @mass.setter
    def mass(self, value: float, /) -> None: ...

    @property
    def stretch_stiffness(self, /) -> float:
        """
        The load for each unit of strain: a rope's EA in N, a cloth's Et in N/m, a solid's Young's modulus in Pa.
        """

    @stretch_stiffness.setter
    def stretch_stiffness(self, value: float, /) -> None: ...

    @property
    def bend_stiffness(self, /) -> float:
        """A rope's EI in N·m², or a cloth's flexural rigidity in N·m."""

    @bend_stiffness.setter
    def bend_stiffness(self, value: float, /) -> None: ...

    @property
    def poisson_ratio(self, /) -> float:
        """How well a solid keeps its volume: near 0.5, fully."""

    @poisson_ratio.setter
    def poisson_ratio(self, value: float, /) -> None: ...

    @property
    def damping(self, /) -> float:
        """The time in which the material relaxes. It slows no rigid motion. s."""

    @damping.setter
    def damping(self, value: float, /) -> None: ...

    @property
    def pressure(self, /) -> float:
        """
        Of what fills a closed surface, at its rest volume, over that outside. Pa.
        """

    @pressure.setter
    def pressure(self, value: float, /) -> None: ...

    @property
    def bulk_modulus(self, /) -> float:
        """How hard what fills a closed surface resists a change of volume. Pa."""

    @bulk_modulus.setter
    def bulk_modulus(self, value: float, /) -> None: ...

    @property
    def tear_strain(self, /) -> float:
        """Cloth or a rope tears where it is stretched by more than this share."""

    @tear_strain.setter
    def tear_strain(self, value: float, /) -> None: ...

    @property
    def thickness(self, /) -> float:
        """Other things stay half of this from its surface. m."""

    @thickness.setter
    def thickness(self, value: float, /) -> None: ...

    @property
    def drag(self, /) -> float:
        """The rate at which each vertex loses its velocity. 1/s."""

    @drag.setter
    def drag(self, value: float, /) -> None: ...

    @property
    def drag_coefficient(self, /) -> float:
        """C in the air's drag on each part of its surface, ½ρ·C·A·v²."""

    @drag_coefficient.setter
    def drag_coefficient(self, value: float, /) -> None: ...

    @property
    def gravity_scale(self, /) -> float:
        """Multiplies the gravity on it."""

    @gravity_scale.setter
    def gravity_scale(self, value: float, /) -> None: ...

    @property
    def layer(self, /) -> int:
        """0 to 31."""

    @layer.setter
    def layer(self, value: int, /) -> None: ...

    @property
    def include_layers(self, /) -> int:
        """
        A mask of layers that it meets even if the world's layers ignore each other.
        """

    @include_layers.setter
    def include_layers(self, value: int, /) -> None: ...

    @property
    def exclude_layers(self, /) -> int:
        """A mask of layers that it passes through."""

    @exclude_layers.setter
    def exclude_layers(self, value: int, /) -> None: ...

    @property
    def self_collision(self, /) -> bool:
        """Whether it collides with itself."""

    @self_collision.setter
    def self_collision(self, value: bool, /) -> None: ...

    @property
    def enabled(self, /) -> bool:
        """A disabled one keeps its state, and takes no part in steps or queries."""

    @enabled.setter
    def enabled(self, value: bool, /) -> None: ...

    @property
    def allow_sleep(self, /) -> bool:
        """Whether it may fall asleep."""

    @allow_sleep.setter
    def allow_sleep(self, value: bool, /) -> None: ...

    @property
    def name(self) -> Any: ...

    @name.setter
    def name(self, value: Any | None) -> None: ...

    @property
    def material(self) -> Any: ...

    @material.setter
    def material(self, value: Any | None) -> None: ...

    @property
    def shape(self) -> Any: ...

    @shape.setter
    def shape(self, value: Any | None) -> None: ...

    def remove(self) -> None: ...

    def wake_up(self) -> None: ...

    @property
    def is_sleeping(self) -> bool: ...

    @property
    def substep(self) -> float:
        """s."""

    @property
    def tears(self) -> list[int]: ...

    @property
    def touching(self) -> list[int]: ...

    def listen(self, arg: int, /) -> None: ...

    def ignore(self, arg0: object, arg1: bool, /) -> None: ...

SOFT_BODY_SETTINGS: dict[str, str]

def inspect_colliders(world: World, known: int, interpolate: bool = False) -> tuple[Any, Any, int, Any]: ...

def inspect_joint_paths(arg0: World, arg1: bool, /) -> numpy.typing.NDArray[Any]: ...

def inspect_islands(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def inspect_bounds(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def inspect_bodies(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def inspect_contacts(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def inspect_impacts(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def inspect_joints(arg: World, /) -> numpy.typing.NDArray[Any]: ...

def clock_ms() -> float: ...

class Probe:
    def __init__(self, arg: World[Any, Any, Any, Any, Any], /) -> None: ...

    def close(self) -> None: ...

    def last_step(self) -> tuple[float, list[tuple[str, float]], list[tuple[float, float, bytes]]]:
        """
        Its start, each stage's end, and each thread's working, waiting and spans (pairs of doubles).
        """

    def counts(self) -> tuple[int, ...]:
        """Bodies, awake bodies, colliders, pairs, contacts, joints."""

    def memory(self) -> tuple[int, ...]:
        """Bytes of bodies, contacts, the broad phase, the solver, shapes."""

    def costs(self, meshes: bool) -> bytes:
        """Records of an id (uint64) and three doubles: contacts, solver, sweeps."""

def slot_of(arg: object, /) -> int: ...

def handle(kind: type, world: object, slot: int, id: int, like: object) -> Any: ...

class SpareStates:
    def __init__(self) -> None: ...

class SavedState:
    def __init__(self, world: object, spares: SpareStates, /) -> None: ...

    def restore(self, world: object, /) -> None: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def time(self) -> float: ...

    def hash(self) -> int: ...

    @property
    def lineage(self) -> int: ...

    @property
    def last_id(self) -> int: ...

    def fields(self) -> list[tuple[int, str, list[float]]]: ...

def state_hash(world: object, /) -> int: ...

def put_soft_body_to_sleep(world: object, id: int, /) -> None: ...

def set_rest_positions(world: object, id: int, rows: object, /) -> None: ...

FINGERPRINT: str = ...

def caches_of(arg: SavedState, /) -> bytes: ...

def columns_of(arg: SavedState, /) -> dict[str, bytes]: ...

def hierarchy_columns(arg: Hierarchy, /) -> dict[str, bytes]: ...

def take_hierarchy_columns(arg0: Hierarchy, arg1: dict[str, bytes], /) -> None: ...

def reserve(world: object, kind: str, slot: int, id: int, /) -> None: ...

def take_caches(world: object, caches: bytes, departed: dict[int, bool], last_id: int, /) -> None: ...

def take_columns(world: object, columns: dict[str, bytes], departed: dict[int, bool], last_id: int, /) -> None: ...

def validate(world: object, /) -> None: ...

class RasterMesh:
    def __init__(self, points: Annotated[NDArray[numpy.float32], dict(shape=(None, 3), order='C', device='cpu', writable=False)], normals: Annotated[NDArray[numpy.float32], dict(shape=(None, 3), order='C', device='cpu', writable=False)], triangles: Annotated[NDArray[numpy.uint32], dict(shape=(None, 3), order='C', device='cpu', writable=False)], tones: Annotated[NDArray[numpy.float32], dict(shape=(None,), order='C', device='cpu', writable=False)], is_closed: bool) -> None: ...

class Rasterizer:
    def __init__(self) -> None: ...

    def draw(self, pixels: Annotated[NDArray[numpy.uint8], dict(shape=(None, None, 3), order='C', device='cpu')], meshes: list[RasterMesh], instances: Annotated[NDArray[numpy.uint8], dict(shape=(None, 128), order='C', device='cpu', writable=False)], scale: float, is_orthographic: bool, near: float, vectors: Annotated[NDArray[numpy.float64], dict(shape=(12, 3), order='C', device='cpu', writable=False)], haze: float, shadow_size: int) -> None:
        """
        `instances` holds the bytes of `Instance`s, and `vectors` those of an `Environment` in order.
        """
