"""The part of a snapshot that every later release can open.

It is a description of the world, plus the state that a description leaves out. Each item's `id` in
the description is the id of its engine object, as text.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from tumble import _core
from tumble.kits import BoneTransform
from tumble.kits.ragdoll.doll import Handover
from tumble.physics import Quaternion, SoftBody, Vector3, material, objects, pickling
from tumble.physics.collider import AnyCollider
from tumble.physics.effectors import is_suited
from tumble.physics.shapes import AnyShape
from tumble.physics.world import AnyWorld
from tumble.physics.world_state import WorldState
from tumble.scene import description as d
from tumble.scene.conversion import building, describing, values

Id = Annotated[int, Meta(ge=1, lt=2**53)]
Slot = Annotated[int, Meta(ge=0, lt=2**31)]
_KINDS: dict[type, str] = {d.Body: "body", d.Collider: "collider"}


class RemovedCollider(Struct):
    """A removed collider that the last step's events name, or the next step's will."""

    id: Id
    name: str | None
    shape: str
    body: Id | None
    body_name: str | None
    awaits_exit: bool


class RemovedSoftBody(Struct):
    """Likewise."""

    id: Id
    name: str | None
    awaits_exit: bool


class RagdollState(Struct):
    """A ragdoll that is not limp. `handover` is its state when it began to follow an animation."""

    mode: Literal["powered", "kinematic"]
    handover: tuple[float, dict[str, tuple[d.Vec3, d.Quat]], d.Vec3] | None


class Portable(Struct):
    dimensions: Literal[2, 3]
    description: d.Description
    slots: dict[Id, Slot]  # Each object's slot in the core, which its Python handle relies on.
    last_id: Annotated[int, Meta(ge=0, lt=2**53)]
    columns: dict[str, bytes]  # Arrays of doubles, by name. See core/serialize/columns.h.
    departed: list[RemovedCollider] = []
    ragdolls: dict[Id, RagdollState] = {}  # By the id of the root.
    # Colliders whose `is_trigger` no longer suits their effector. They are described with its
    # opposite, so that the effector is kept.
    former_triggers: list[Id] = []
    departed_soft_bodies: list[RemovedSoftBody] = []


class _Describer(describing.Describer):
    def _register(self, thing: Any, item: Any) -> Any:
        if not isinstance(item, d.Wheel):
            item.id = str(thing.id)
        if isinstance(item, d.Body):  # The columns restore these, and accept any value.
            item.is_sleeping, item.center_of_mass, item.inertia_tensor = False, None, None
        elif isinstance(item, d.HingeJoint):
            item.angle = 0.0
        elif isinstance(item, d.Vehicle):
            item.gear = None
        elif isinstance(item, d.SoftBody):
            item.is_sleeping, item.positions, item.velocities, item.torn = False, None, None, []
        elif isinstance(item, d.Collider) and thing.effector is not None:
            item.is_trigger = is_suited(thing.effector, True)
            item.effector = values.described(thing.effector)
        return super()._register(thing, item)

    def _shape(self, shape: AnyShape, user: str = "") -> str:
        """Puts every shape in the table, so that colliders share shapes again after loading."""
        if shape not in self._shapes:
            self._shapes[shape] = key = f"shape {len(self._shapes)}"
            self.description.shapes[key] = values.described(shape)
        return str(self._shapes[shape])

    def _is_left_out(self, joint: Any) -> bool:
        return False

    def _encode_into(self, *_: Any) -> None:
        """A snapshot holds no `user_data`."""


def describe(state: WorldState) -> Portable:
    world: Any = state.world._from_state(state)
    describer = _Describer(world)
    describer.description.warnings = []
    departed, things = [], [*world.rigidbodies, *world.colliders, *world.joints]
    for removed in (*world._removed_before.values(), *world._just_removed.values()):
        body, shape = removed._body, describer._shape(removed._shape)
        key, name = (body.id, body._name) if body else (None, None)
        awaits_exit = removed.id in world._just_removed
        departed.append(RemovedCollider(removed.id, removed._name, shape, key, name, awaits_exit))
        things += filter(None, (removed, body))
    return Portable(
        world._dimensions,
        describer.description,
        {thing.id: _core.slot_of(objects.native_of(thing)) for thing in things},
        state.native.last_id,
        _core.columns_of(state.native),
        departed,
        {
            key: RagdollState(mode, start and _plain(start))
            for key, (mode, start) in world._ragdolls.items()
        },
        [c.id for c in world.colliders if c.effector and not is_suited(c.effector, c.is_trigger)],
        [
            RemovedSoftBody(key, gone._name, key in world._soft_just_removed)
            for key, gone in (world._soft_removed_before | world._soft_just_removed).items()
        ],
    )


def _plain(start: Handover) -> Any:
    bones = {
        name: (tuple(position), tuple(rotation))
        for name, (position, rotation) in start.bones.items()
    }
    return start.time, bones, tuple(start.velocity)


class _Builder(building.Builder):
    def __init__(self, portable: Portable, max_slots: int) -> None:
        super().__init__(portable.description)
        self._portable, self._max_slots = portable, max_slots
        self._ids: dict[int, Any] = {}
        self.world = self.scene._world_for(portable.dimensions)

    def _before_create(self, item: Any) -> None:
        key = int(item.id)
        if not 0 < key <= self._portable.last_id or self._ids.setdefault(key, item) is not item:
            raise ValueError(f"the id {key} is not free")
        if isinstance(item, d.Character | d.Vehicle | d.SoftBody):  # These have no slots.
            return _core.reserve(self.world, "kit", 0, key)
        if self._portable.slots[key] >= self._max_slots:
            raise ValueError(f"there is no slot {self._portable.slots[key]}")
        _core.reserve(self.world, _KINDS.get(type(item), "joint"), self._portable.slots[key], key)

    def departed(self, item: RemovedCollider) -> AnyCollider:
        if item.id in self._ids:
            raise ValueError(f"the id {item.id} is not free")
        collider = self._removed(self.world._collider_type, item.id, item.name)
        collider._shape = self._shape(self._description.shapes[item.shape])
        collider._body = self.world._bodies.get(item.body or 0)
        if item.body is not None and collider._body is None:
            collider._body = self._removed(self.world._body_type, item.body, item.body_name)
        return collider  # type: ignore[no-any-return]

    def departed_soft_body(self, item: RemovedSoftBody) -> SoftBody:
        if item.id in self._ids or self.world._find(item.id):
            raise ValueError(f"the id {item.id} is not free")
        return self._removed(SoftBody, item.id, item.name)  # type: ignore[no-any-return]

    def _removed(self, kind: type, key: int, name: str | None) -> Any:
        slot = key % 2**32 if kind is SoftBody else self._portable.slots[key]
        part = pickling.removed(self.world, kind, slot, key)
        part._name, part._material = name, material.DEFAULT_MATERIAL
        return part


def build(portable: Portable, max_slots: int) -> AnyWorld:
    """Builds the world's objects. The caller must then restore either the columns or the caches."""
    if portable.description.nodes:
        raise ValueError("it describes a scene")
    builder = _Builder(portable, max_slots)
    builder.build()
    world = builder.world
    others = (other for other in builder.scene._worlds if other is not world)
    if any(other._bodies or other._colliders or other._soft_bodies for other in others):
        raise ValueError("it mixes 2D and 3D")
    world._scene_state = None
    for key in portable.former_triggers:
        world._colliders[key].is_trigger ^= True
    for item in portable.departed:
        removed = world._just_removed if item.awaits_exit else world._removed_before
        removed[item.id] = builder.departed(item)
    for gone in portable.departed_soft_bodies:
        table = world._soft_just_removed if gone.awaits_exit else world._soft_removed_before
        table[gone.id] = builder.departed_soft_body(gone)
    for key, ragdoll in portable.ragdolls.items():
        world._ragdolls[key] = ragdoll.mode, ragdoll.handover and _handover(*ragdoll.handover)
    return world


def _handover(time: float, bones: dict[str, tuple[d.Vec3, d.Quat]], velocity: d.Vec3) -> Handover:
    placed = {
        k: BoneTransform(Vector3(*position), Quaternion(*rotation))
        for k, (position, rotation) in bones.items()
    }
    return Handover(time, placed, Vector3(*velocity))
