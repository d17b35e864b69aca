"""The things that a node can follow, behind one set of functions."""

from typing import Any, TypeAlias

from tumble.adapters._scene_graph import axes
from tumble.adapters._scene_graph.axes import Pose
from tumble.kits import CharacterController, Vehicle, Wheel
from tumble.physics import Collider, Rigidbody, Vector3
from tumble.scene import GameObject, Transform

Target: TypeAlias = (
    Rigidbody | Collider | CharacterController | Vehicle | Wheel | GameObject | Transform
)
Leader: TypeAlias = Rigidbody | Collider | Wheel | GameObject


def leader_of(target: Target, name: str) -> Leader:
    if isinstance(target, CharacterController | Vehicle):
        return target.body
    if isinstance(target, Transform):
        return target.game_object
    if isinstance(target, Leader):
        return target
    raise TypeError(
        f"{name} must be a Rigidbody, a Collider, a CharacterController, a Vehicle, a Wheel or a "
        f"GameObject, got {target!r}"
    )


def body_of(leader: Leader) -> Any:
    """The body that carries it, or None."""
    if isinstance(leader, GameObject):
        return leader.transform._body()
    if isinstance(leader, Wheel):
        return leader._owner().body
    return leader.rigidbody if isinstance(leader, Collider) else leader


def is_removed(leader: Leader) -> bool:
    if isinstance(leader, Wheel):
        return leader._owner().is_removed
    return leader.is_destroyed if isinstance(leader, GameObject) else leader.is_removed


def is_present(leader: Leader) -> bool:
    """Whether it is in the world, and its GameObject is active."""
    if is_removed(leader):
        return False
    if isinstance(leader, Wheel):
        leader = body_of(leader)
    owner = leader if isinstance(leader, GameObject) else leader.game_object
    return owner is None or bool(owner.active_in_hierarchy)


def model_pose(leader: Leader) -> Pose:
    """Where a model in the framework's axes goes, in the leader's frame.

    The bodies of vehicles and characters have Y as their own up, whatever the world's is.
    """
    body = leader.rigidbody if isinstance(leader, GameObject) else leader
    if isinstance(leader, Wheel) or (isinstance(body, Rigidbody) and body._vehicle):
        return Pose(rotation=axes.facing())
    if isinstance(leader, Rigidbody) and (character := leader._character):
        return Pose(rotation=character.collider.rotation * axes.upright().inverse)
    return Pose()


def shown_pose(leader: Leader) -> Pose:
    """Between steps."""
    if isinstance(leader, Rigidbody):
        return Pose(leader.render_position, leader.render_rotation)
    if isinstance(leader, GameObject):
        return Pose(*leader.transform._world_frame(True)[:2])
    if isinstance(leader, Wheel):
        return Pose(*leader.get_world_pose())
    own, body = Pose(leader.position, leader.rotation), leader.rigidbody
    return own if body is None else shown_pose(body).then(own)


def teleport(leader: Leader, before: Pose, after: Pose) -> None:
    """Gives it those coordinates, and the rotation, in which the poses differ.

    The rest stay, because what is drawn lags behind: a body that was turned in each frame would
    otherwise be put back along its fall each time. A wheel stays on its vehicle.
    """
    if isinstance(leader, Wheel):
        return
    thing: Any = leader.transform if isinstance(leader, GameObject) else leader
    if isinstance(leader, Collider) and (body := leader.rigidbody) is not None:
        before, after = (shown_pose(body).inverse.then(pose) for pose in (before, after))
    if before.rotation != after.rotation:
        thing.rotation = after.rotation
    if isinstance(leader, Rigidbody) and leader._character:
        thing = leader._character
    if before.position != after.position:
        rows = zip(thing.position, before.position, after.position, strict=True)
        thing.position = Vector3(*(own if old == new else new for own, old, new in rows))
