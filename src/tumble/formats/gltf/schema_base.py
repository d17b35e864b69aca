"""The value types of glTF's JSON. msgspec checks them, and names the place of a bad one."""

from typing import Annotated

from msgspec import Meta, Struct

# Far past anything physical, yet its square fits float32. The bounds also keep out NaN.
LARGEST = 1e18

Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
NonNegative = Annotated[float, Meta(ge=0, le=LARGEST)]
Positive = Annotated[float, Meta(gt=0, le=LARGEST)]
Index = Annotated[int, Meta(ge=0)]
Vec3 = tuple[Number, Number, Number]
Quat = tuple[Number, Number, Number, Number]


class Object(Struct, rename="camel"):
    """A JSON object. Properties that are not declared are skipped unread."""
