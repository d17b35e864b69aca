"""Physics materials."""

from tumble.formats.unity.context import Context
from tumble.formats.unity.items import Item
from tumble.scene import description as d

# In the order that files number them, which is also their priority. In 3D, Tumble ranks them the
# same way itself.
_MODES: tuple[d.CombineMode, ...] = ("average", "minimum", "multiply", "maximum")
_MODES_2D: tuple[d.CombineMode, ...] = (
    *("average", "geometric_mean", "multiply", "minimum", "maximum"),
)


def material_of(context: Context, dimensions: int, *holders: Item | None) -> d.Material:
    """The material of the first holder that has one, or else the project's default."""
    fields = [(holder, "m_Material") for holder in holders if holder]
    fields.append((context.settings.physics[dimensions], "m_DefaultMaterial"))
    found = (holder.scope.follow(holder.get(key), "physics material") for holder, key in fields)
    return context.shared(_material, next(filter(None, found), None), dimensions)  # type: ignore[no-any-return]


def _material(item: Item | None, dimensions: int) -> d.Material:
    def non_negative(key: str, default: float) -> float:
        return item.non_negative(key, default) if item else default

    bounciness = min(non_negative("m_Bounciness", 0), 1.0)
    if dimensions == 3:
        return d.Material(
            static_friction=non_negative("m_StaticFriction", 0.6),
            dynamic_friction=non_negative("m_DynamicFriction", 0.6),
            bounciness=bounciness,
            friction_combine=_MODES[min(int(non_negative("m_FrictionCombine", 0)), 3)],
            bounce_combine=_MODES[min(int(non_negative("m_BounceCombine", 0)), 3)],
        )
    friction = non_negative("m_Friction", 0.4)
    friction_rank = min(int(non_negative("m_FrictionCombine", 1)), 4)
    bounce_rank = min(int(non_negative("m_BounceCombine", 4)), 4)
    return d.Material(
        static_friction=friction,
        dynamic_friction=friction,
        bounciness=bounciness,
        friction_combine=_MODES_2D[friction_rank],
        bounce_combine=_MODES_2D[bounce_rank],
        friction_priority=friction_rank,
        bounce_priority=bounce_rank,
    )
